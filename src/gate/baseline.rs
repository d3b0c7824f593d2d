//! Compares a run's verdicts with an earlier run's.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::stored;
use crate::model::run::{Changes, Key};
use crate::model::{Result, Row, Run, Status};
use crate::text::show;

pub(crate) struct Baseline {
    run: Run,
    /// By composed case name, so that a baseline from macOS fits.
    rows: HashMap<String, Vec<usize>>,
}

fn key(row: &Row) -> Key {
    Key { case: row.case.clone(), solution: row.solution.clone() }
}

impl Baseline {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        stored::load(path).map(Self::new)
    }

    pub(super) fn new(run: Run) -> Self {
        let mut rows: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, row) in run.results.iter().enumerate() {
            rows.entry(show::composed(&row.case).into_owned()).or_default().push(index);
        }
        Self { run, rows }
    }

    /// With one solution on each side, it is the same one even if it was renamed.
    fn is_same_solution(&self, old: &str, new: &str, solutions: usize) -> bool {
        (solutions == 1 && self.run.solutions.len() == 1)
            || show::composed(old) == show::composed(new)
    }

    fn before(&self, row: &Row, solutions: usize) -> Option<Status> {
        let mut olds = self
            .rows
            .get(&*show::composed(&row.case))?
            .iter()
            .map(|&index| &self.run.results[index]);
        Some(
            olds.find(|old| self.is_same_solution(&old.solution, &row.solution, solutions))?.status,
        )
    }

    /// Whether `row`, of a run with that many `solutions`, was failing already.
    pub(crate) fn excuses(&self, row: &Row, solutions: usize) -> bool {
        row.status == Status::Fail && self.before(row, solutions) == Some(Status::Fail)
    }

    /// How `run` differs. `cases` names its whole test set, of which it may be a shard.
    pub(crate) fn changes<'a>(&self, run: &Run, cases: impl Iterator<Item = &'a str>) -> Changes {
        let solutions = run.solutions.len();
        let mut changes = Changes::default();
        for row in &run.results {
            let before = self.before(row, solutions);
            changes.added.extend(before.is_none().then(|| key(row)));
            match (before, row.status) {
                (Some(Status::Fail | Status::Error), Status::Pass) => {
                    changes.newly_passing.push(key(row))
                }
                (_, Status::Fail) if before != Some(Status::Fail) => {
                    changes.newly_failing.push(key(row))
                }
                _ => {}
            }
        }
        let cases: HashSet<_> = cases.map(show::composed).collect();
        let remains = |old: &Row| {
            cases.contains(&show::composed(&old.case))
                && run
                    .solutions
                    .iter()
                    .any(|new| self.is_same_solution(&old.solution, &new.name, solutions))
        };
        changes.vanished = self.run.results.iter().filter(|old| !remains(old)).map(key).collect();
        changes
    }
}
