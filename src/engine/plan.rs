//! What a command needs in order to run solutions, and the grading of a whole set with it.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime};

use super::pool::Pool;
use crate::exec::machine;
use crate::judge::{Checker, Judge, Protocol, Task};
use crate::model::run::{FORMAT_VERSION, Kind};
use crate::model::{Progress, Result, Row, Run, units};
use crate::problem::discover::{self, Case, Query, TestSet};
use crate::program::{self, Settings, Solution, Source, Toolchain};
use crate::text::show;

/// More threads than this only get in each other's way.
const MOST_JOBS: usize = 1024;

/// What the user chose.
#[derive(Default)]
pub(crate) struct Setup {
    /// All cores by default.
    pub(crate) jobs: Option<usize>,
    /// Its checker is still to be compiled, from `checker`.
    pub(crate) judge: Judge,
    pub(crate) checker: Option<(PathBuf, Protocol)>,
    pub(crate) settings: Settings,
    pub(crate) compile_time_limit: Option<Duration>,
}

pub(crate) struct Session<'a> {
    pub(crate) pool: Pool,
    pub(crate) judge: Judge,
    pub(crate) tools: Toolchain<'a>,
    pub(crate) progress: &'a Progress,
    /// The memory that jobs may use between them.
    pub(crate) memory: u64,
    terms: String,
    started: (SystemTime, Instant),
}

impl<'a> Session<'a> {
    pub(crate) fn new(setup: Setup, progress: &'a Progress) -> Result<Self> {
        let Setup { jobs, mut judge, checker, mut settings, compile_time_limit } = setup;
        let started = (SystemTime::now(), Instant::now());
        let pool = Pool::new(jobs.unwrap_or_else(machine::cores).clamp(1, MOST_JOBS))?;
        let terms = judge.describe(checker.as_ref().map(|(path, _)| &**path));
        // A tenth is left for the grader, and for a job's growth between two checks.
        let memory = machine::available_memory().map_or(u64::MAX, |free| free / 10 * 9);
        judge.memory_is_short = judge.limits.memory > memory;
        judge.limits.memory = judge.limits.memory.min(memory);
        settings.compile_time_limit = compile_time_limit.unwrap_or(settings.compile_time_limit);
        let private_files =
            [&judge.input_file, &judge.output_file].into_iter().flatten().cloned().collect();
        let tools = Toolchain::new(settings, judge.limits.memory, private_files, progress);
        if let Some((path, protocol)) = checker {
            progress.begin("compiling the checker", 0);
            let program =
                pool.with_worker(|worker| tools.helper("checker", &path, worker.runner()))?;
            judge.checker =
                Some(Checker { program, protocol, limits: Checker::limits(judge.limits) });
        }
        Ok(Self { pool, judge, tools, progress, memory, terms, started })
    }

    pub(crate) fn discover(&self, query: &Query) -> Result<TestSet> {
        self.progress.begin("looking for cases", 0);
        let mut set = self.pool.install(|| discover::survey(query, &self.progress.cancel))?;
        set.check_for_programs(query, |path| self.tools.settings.is_program(path), self.progress)?;
        set.require_cases(query).map(|()| set)
    }

    pub(crate) fn gather(&self, sources: &[Source]) -> Result<Vec<Source>> {
        program::gather(sources, &self.tools.settings, self.progress)
    }

    /// Compiles each of `sources`, none of which is a folder.
    pub(crate) fn prepare(&self, sources: &[Source]) -> Result<Vec<Solution>> {
        self.progress.begin("compiling", 0);
        let jobs = self.room_for(self.tools.compile_limits().memory);
        self.pool
            .map(jobs, sources, |worker, source| self.tools.prepare(source, worker.runner()))
            .into_iter()
            .collect()
    }

    fn starts_processes(&self, solutions: &[Solution]) -> bool {
        self.judge.checker.is_some() || solutions.iter().any(Solution::starts_processes)
    }

    fn room_for(&self, memory: u64) -> usize {
        usize::try_from(self.memory / memory.max(1))
            .unwrap_or(usize::MAX)
            .clamp(1, self.pool.size())
    }

    /// How many of `solutions` may run at once, so that their memory limits fit the machine.
    pub(crate) fn jobs(&self, solutions: &[Solution]) -> usize {
        if !self.starts_processes(solutions) {
            return self.pool.size();
        }
        let each =
            self.judge.checker.as_ref().map_or(self.judge.limits, |checker| checker.limits).memory;
        let (jobs, free) = (self.room_for(each), units::size(self.memory));
        if self.judge.memory_is_short {
            self.progress
                .note(format!("this machine can spare only {free}, so that is the memory limit"));
        } else if jobs < self.pool.size() {
            self.progress.note(format!(
                "running {} at once, so that their limits fit in {free}; a lower --memory-limit allows more",
                show::count(jobs, "case")
            ));
        }
        jobs
    }

    pub(crate) fn task<'b>(&'b self, solution: &'b Solution) -> Task<'b> {
        Task { judge: &self.judge, solution, stop: &self.progress.cancel }
    }

    /// A run that the end of a budget stopped has no verdict, but a long one may be a hang.
    pub(crate) fn warn_if_cut_short(&self, began: Instant, who: &str) {
        if began.elapsed() > Duration::from_secs(1) && self.progress.cancel.signal().is_none() {
            let time = units::time(units::micros(began.elapsed()));
            self.progress.warn(format!("{who}, was still running after {time} when the budget ended. If it hangs there, a lower --time-limit shows that."));
        }
    }

    /// A skipped row for each case and solution.
    fn blank_rows(cases: &[Case], solutions: &[Solution]) -> Vec<Row> {
        let mut rows = Vec::with_capacity(cases.len() * solutions.len());
        for case in cases {
            rows.extend(solutions.iter().map(|it| Row {
                case: case.name.clone(),
                solution: it.name.clone(),
                ..Row::default()
            }));
        }
        rows
    }

    /// Grades every case with every solution, until a row `ends_it` or a signal arrives.
    pub(crate) fn grade(
        &self,
        cases: &[Case],
        solutions: &[Solution],
        ends_it: impl Fn(&Row) -> bool + Sync,
    ) -> Vec<Row> {
        self.grade_by(&self.judge, cases, solutions, ends_it)
    }

    /// Like [`Self::grade`], on other terms than the user's.
    pub(crate) fn grade_by(
        &self,
        judge: &Judge,
        cases: &[Case],
        solutions: &[Solution],
        ends_it: impl Fn(&Row) -> bool + Sync,
    ) -> Vec<Row> {
        let mut rows = Self::blank_rows(cases, solutions);
        let jobs = self.jobs(solutions);
        // A built-in case is so quick that handing them out singly would show.
        let quick = !self.starts_processes(solutions);
        let stretch = if quick { (rows.len() / (64 * jobs)).clamp(1, 32) } else { 1 };
        let ended = AtomicBool::new(false);
        self.progress.begin("grading", rows.len());
        self.pool.each(jobs, rows.chunks_mut(stretch).enumerate(), |worker, (number, rows)| {
            for (at, row) in (number * stretch..).zip(rows) {
                if ended.load(Relaxed) || self.progress.cancel.is_due() {
                    return;
                }
                let task = Task { judge, ..self.task(&solutions[at % solutions.len()]) };
                worker.grade(task, &cases[at / solutions.len()], row);
                self.progress.step(!row.went_wrong());
                if row.went_wrong() && ends_it(row) {
                    ended.store(true, Relaxed);
                }
            }
        });
        rows
    }

    /// The run that `results` make.
    pub(crate) fn run(&self, kind: Kind, solutions: &[Solution], results: Vec<Row>) -> Run {
        Run {
            version: FORMAT_VERSION,
            kind,
            tool: concat!("simgrade ", env!("CARGO_PKG_VERSION")).into(),
            started: humantime::format_rfc3339_millis(self.started.0).to_string(),
            elapsed_us: units::micros(self.started.1.elapsed()),
            machine: machine::describe(),
            commit: None,
            case_set: None,
            terms: self.terms.clone(),
            shard: None,
            interrupted: self.progress.cancel.signal(),
            solutions: solutions.iter().map(Solution::info).collect(),
            baseline: None,
            comparison: None,
            results,
        }
    }
}
