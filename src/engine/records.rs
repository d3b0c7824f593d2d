//! What a run keeps of each case besides its outcome: evidence, and a row for the result cache.

use super::Plan;
use super::collector::Collector;
use super::results::Results;
use crate::judge::{Outcome, Task, Worker};
use crate::model::Row;
use crate::problem::discover::Case;
use crate::program::Solution;

/// Dropping it stores the new results.
pub(super) struct Records<'a> {
    plan: &'a Plan<'a>,
    collector: Option<Collector>,
    /// By solution.
    stored: Vec<Option<Results>>,
}

impl<'a> Records<'a> {
    pub(super) fn open(plan: &'a Plan<'a>, cases: usize, solutions: &[Solution]) -> Self {
        let collector = plan.engine.keeps_evidence.then(|| Collector::new(cases, solutions.len()));
        let open = |it| plan.engine.reuses_results.then(|| Results::open(plan, it)).flatten();
        Self { plan, collector, stored: solutions.iter().map(open).collect() }
    }

    /// The row of `case`, stored or new. `place` counts rows by case, and then by solution.
    /// `word` makes a row of a new outcome.
    pub(super) fn row(
        &self,
        worker: &mut Worker,
        (task, case, place): (Task, &Case, usize),
        word: impl FnOnce(Outcome) -> Row,
    ) -> Row {
        let grade = || {
            let outcome = self.plan.grade_case(worker, task, case);
            let keep = |it: &Collector| it.take(place, worker, task, case, &outcome);
            Row { evidence: self.collector.as_ref().and_then(keep), ..word(outcome) }
        };
        match &self.stored[place % self.stored.len()] {
            Some(stored) => stored.row(task, case, self.collector.is_some(), grade),
            None => grade(),
        }
    }
}

impl Drop for Records<'_> {
    fn drop(&mut self) {
        self.stored.drain(..).flatten().for_each(Results::close);
    }
}
