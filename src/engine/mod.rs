//! The one way from a problem and its solutions to a run.
//!
//! [`Engine::plan`] loads a problem and makes it ready to judge. [`Engine::run`] grades solutions by
//! that plan. An engine can do so any number of times, and [`crate::model::Progress`] cancels it.

mod collector;
mod complete;
mod conditions;
mod grouped;
mod made;
mod own_programs;
mod plan;
mod pool;
mod records;
mod results;
mod schedule;
mod stakes;
#[cfg(test)]
mod tests;
mod time_limit;
mod warm;
mod watch;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) use grouped::{Entry, Pass};
pub(crate) use plan::{Plan, Request};
use pool::Pool;
use records::Records;
pub(crate) use watch::Watcher;

use crate::exec::{self, Executor, machine};
use crate::judge::{Judge, Outcome, Task};
use crate::model::run::Kind;
use crate::model::{Progress, Result, Row, Run};
use crate::problem::discover::Case;
use crate::program::Solution;

/// More threads than this only get in each other's way.
const MOST_JOBS: usize = 1024;

/// Hears of each row as soon as it is known, on any thread, and says whether to go on.
pub(crate) type Listener<'a> = &'a (dyn Fn(&Row) -> bool + Sync);

/// A listener that lets every case run.
pub(crate) const GO_ON: Listener = &|_| true;

pub(crate) struct Engine {
    pub(crate) pool: Pool,
    /// The memory that jobs may use between them.
    pub(crate) memory: u64,
    /// Whether failing rows get their input, both outputs and stderr.
    pub(crate) keeps_evidence: bool,
    /// Whether a stored result stands in for a run, if nothing that it depends on has changed.
    pub(crate) reuses_results: bool,
    /// The names of the cases to run before the others.
    pub(crate) first: BTreeSet<Arc<str>>,
}

impl Engine {
    /// An engine that runs up to `jobs` cases at once; by default, one on each core.
    pub(crate) fn new(jobs: Option<usize>) -> Result<Self> {
        exec::Backend::chosen()?;
        Self::with_executors(jobs, &exec::native)
    }

    fn with_executors(jobs: Option<usize>, make: &dyn Fn() -> Box<dyn Executor>) -> Result<Self> {
        let pool = Pool::new(jobs.unwrap_or_else(machine::cores).clamp(1, MOST_JOBS), make)?;
        // A tenth is left for the grader, and for a job's growth between two checks.
        let memory = machine::available_memory().map_or(u64::MAX, |free| free / 10 * 9);
        Ok(Self {
            pool,
            memory,
            keeps_evidence: false,
            reuses_results: false,
            first: BTreeSet::new(),
        })
    }

    /// Loads the problem that `request` names, and compiles its checker and its interactor.
    pub(crate) fn plan<'a>(&'a self, request: Request, progress: &'a Progress) -> Result<Plan<'a>> {
        Plan::new(self, request, progress)
    }

    /// Grades every case of `plan` with each of `solutions`.
    pub(crate) fn run(&self, plan: &Plan, solutions: &[Solution], listener: Listener) -> Run {
        let rows = match &plan.problem.scheme {
            Some(scheme) => plan.grade_in_groups(scheme, solutions, listener),
            None => plan.grade(&plan.cases(), solutions, listener),
        };
        plan.finish(Kind::Grade, solutions, rows)
    }

    /// How many jobs that each need `memory` fit at once.
    fn room_for(&self, memory: u64) -> usize {
        let room = usize::try_from(self.memory / memory.max(1)).unwrap_or(usize::MAX);
        room.clamp(1, self.pool.size())
    }
}

impl Plan<'_> {
    /// A row for each case and solution. Those that a cancellation or `listener` cut off are skipped.
    pub(crate) fn grade(
        &self,
        cases: &[Case],
        solutions: &[Solution],
        listener: Listener,
    ) -> Vec<Row> {
        let mut rows = Vec::with_capacity(cases.len() * solutions.len());
        for case in cases {
            let skipped =
                |it: &Solution| Outcome::default().row(case.name.clone(), it.name.clone());
            rows.extend(solutions.iter().map(skipped));
        }
        let jobs = self.jobs(solutions);
        // A case that runs in this process is so quick that handing them out singly would show.
        let is_quick = !self.starts_processes(solutions);
        let batch = if is_quick { (rows.len() / (64 * jobs)).clamp(1, 32) } else { 1 };
        let has_ended = AtomicBool::new(false);
        self.progress.begin("grading", rows.len());
        let records = Records::open(self, cases.len(), solutions);
        let mut batches: Vec<_> = rows.chunks_mut(batch).enumerate().collect();
        if solutions.iter().any(Solution::is_warm) {
            // A worker keeps only a few runtimes started, so it takes one solution at a time.
            batches.sort_by_key(|(number, _)| number % solutions.len());
        }
        if !self.engine.first.is_empty() {
            let is_first = |row: &Row| self.engine.first.contains(&row.case);
            batches.sort_by_key(|(_, rows)| !rows.iter().any(is_first));
        }
        self.pool().each(jobs, batches.into_iter(), |worker, (number, rows)| {
            for (at, row) in (number * batch..).zip(rows) {
                if has_ended.load(Relaxed) || self.progress.cancel.is_due() {
                    return;
                }
                let (case, side) = (&cases[at / solutions.len()], at % solutions.len());
                let task = self.task_on(&solutions[side], case);
                let Row { case: name, solution, .. } = std::mem::take(row);
                *row = records.row(worker, (task, case, at), |it| it.row(name, solution));
                self.progress.step(!row.went_wrong());
                if !listener(row) {
                    has_ended.store(true, Relaxed);
                }
            }
        });
        rows
    }

    /// The outcome of `solution` on each of `cases`, by another `judge` than the problem's.
    pub(crate) fn outcomes(
        &self,
        judge: &Judge,
        cases: &[Case],
        solution: &Solution,
    ) -> Vec<Outcome> {
        let (task, jobs) =
            (Task { judge, ..self.task(solution) }, self.jobs(std::slice::from_ref(solution)));
        self.pool().map(jobs, cases, |worker, case| match task.cancel.is_due() {
            true => Outcome::default(),
            false => worker.grade(task, case),
        })
    }
}
