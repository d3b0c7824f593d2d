//! The result cache: rows of earlier runs, by everything that they depend on.
//!
//! One file holds the rows of one program under one set of terms, each by the hash of its case. A
//! file is replaced by one rename, so runs share the cache without locks. At worst one run's rows
//! are lost, and their cases run again.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::{Plan, conditions};
use crate::exec::{Limits, machine};
use crate::judge::Task;
use crate::model::units::micros;
use crate::model::{Row, Verdict};
use crate::problem::discover::Case;
use crate::program::hash::{self, Hash, Hasher};
use crate::program::{self, Program, Runnable, Solution};
use crate::text::show;

const FOLDER: &str = "results-v1";
/// Above this share of a limit, another run might well cross it.
const NEAR_A_LIMIT: f64 = 0.5;
const NEAR_THE_MEMORY_LIMIT: f64 = 0.8;
/// What a solution would see differ from one shell to the next, and has no reason to read.
const PASSING_VARIABLES: &[&str] = &["_", "OLDPWD", "PWD", "SHLVL", "TMPDIR", "COLUMNS", "LINES"];

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    row: Row,
    /// Whether the run that made it kept evidence of failures.
    kept_evidence: bool,
}

type Rows = BTreeMap<String, Stored>;

/// The stored rows of one solution.
pub(super) struct Results {
    path: PathBuf,
    limits: Limits,
    known: Rows,
    /// Those that this run has used or made.
    current: Mutex<Rows>,
}

/// A hash of all that is the same for every case; `None` if some of that cannot be known.
fn solution_key(plan: &Plan, program: &Program) -> Option<Hash> {
    let mut hasher = Hasher::default();
    let tools = [&plan.judge.checker, &plan.judge.interactor].into_iter().flatten();
    for program in tools.map(|tool| &tool.program).chain([program]) {
        hasher.add(program.digest?);
    }
    // Another build of the grader may judge differently, and another machine time differently.
    let grader = std::env::current_exe().and_then(|path| path.metadata()).ok()?;
    let grader = (grader.len(), grader.modified().ok()?, machine::describe());
    hasher.add(format!("{grader:?} {:?} {:?}", conditions::of(plan), plan.judge.limits));
    let scheme = plan.problem.scheme.as_ref();
    let points = scheme
        .map(|it| (it.checker_points, it.cases.iter().map(|it| it.worth).collect::<Vec<_>>()));
    hasher.add(format!("{points:?}"));
    let variables =
        std::env::vars_os().filter(|(name, _)| PASSING_VARIABLES.iter().all(|it| name != it));
    for (name, value) in variables.collect::<BTreeMap<_, _>>() {
        hasher.path(name).path(value);
    }
    Some(hasher.finish())
}

fn case_key(task: Task, case: &Case) -> Option<String> {
    let mut hasher = Hasher::default();
    let terms = (task.worth, task.checker_arguments, task.judge.comparer, task.solution.is_warm());
    hasher.add(format!("{terms:?}"));
    for path in [case.input(), case.expected().ok()?] {
        hasher.add(hash::of_file(&path)?);
    }
    Some(hash::name(hasher.finish()))
}

/// Whether another run would surely end the same way.
fn is_settled(row: &Row, limits: Limits) -> bool {
    let below = |used: Option<f64>, most: f64| used.is_some_and(|used| used < most);
    matches!(row.verdict, Some(Verdict::Accepted | Verdict::WrongAnswer | Verdict::RuntimeError))
        && below(row.cpu_us, NEAR_A_LIMIT * micros(limits.cpu))
        && below(row.time_us, NEAR_A_LIMIT * micros(limits.wall()))
        && below(
            row.memory_kib.map(|kib| kib as f64 * 1024.0),
            NEAR_THE_MEMORY_LIMIT * limits.memory as f64,
        )
}

impl Results {
    /// `None` if the results of `solution` are not to be kept.
    pub(super) fn open(plan: &Plan, solution: &Solution) -> Option<Self> {
        let Runnable::External(program) = &solution.runnable else { return None };
        let Some(key) = solution_key(plan, program) else {
            plan.progress.note(format!(
                "not all that {} depends on can be known, so its cases run every time",
                show::line(&solution.name)
            ));
            return None;
        };
        let path = machine::cache_folder()?.join(FOLDER).join(hash::name(key));
        Some(Self {
            known: read(&path).unwrap_or_default(),
            path,
            limits: plan.judge.limits_of(program),
            current: Mutex::default(),
        })
    }

    /// The stored row for `case`, or else the one that `grade` gives. A failure runs again if the
    /// reports need evidence that was not kept.
    pub(super) fn row(
        &self,
        task: Task,
        case: &Case,
        needs_evidence: bool,
        grade: impl FnOnce() -> Row,
    ) -> Row {
        let Some(key) = case_key(task, case) else { return grade() };
        let is_enough = |it: &&Stored| it.kept_evidence || !(needs_evidence && it.row.went_wrong());
        let keep = |key: String, stored: Stored| {
            self.current.lock().unwrap_or_else(PoisonError::into_inner).insert(key, stored);
        };
        if let Some(stored) = self.known.get(&key).filter(is_enough) {
            let (case, solution) = (case.name.clone(), task.solution.name.clone());
            let row = Row { case, solution, cached: true, ..stored.row.clone() };
            keep(key, Stored { row: row.clone(), ..*stored });
            return row;
        }
        let row = grade();
        // A file may have changed while the case ran.
        if is_settled(&row, self.limits) && case_key(task, case).as_ref() == Some(&key) {
            keep(key, Stored { row: row.clone(), kept_evidence: needs_evidence });
        }
        row
    }

    /// Stores the new rows. A cache that cannot be written only costs time.
    pub(super) fn close(self) {
        /// Rows of cases that this run did not have are dropped beyond this many.
        const MOST_UNUSED: usize = 10_000;
        let mut rows = self.current.into_inner().unwrap_or_else(PoisonError::into_inner);
        if rows.values().all(|it| it.row.cached) {
            return program::cache::touch(&self.path);
        }
        for (key, row) in self.known.into_iter().take(rows.len() + MOST_UNUSED) {
            rows.entry(key).or_insert(row);
        }
        let _ = write(&self.path, &rows);
    }
}

/// A file starts with the hash of the rest, so that damage is never taken for a result.
fn read(path: &Path) -> Option<Rows> {
    let bytes = std::fs::read(path).ok()?;
    let (hash, text) = bytes.split_first_chunk()?;
    serde_json::from_slice(Some(text).filter(|text| blake3::hash(text).as_bytes() == hash)?).ok()
}

fn write(path: &Path, rows: &Rows) -> io::Result<()> {
    let (folder, text) = (path.parent().unwrap_or(path), serde_json::to_vec(rows)?);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&[blake3::hash(&text).as_bytes(), &text[..]].concat())?;
    Ok(file.persist(path).map(drop)?)
}
