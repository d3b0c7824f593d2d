//! What `grade` says about warm starts.

use crate::engine::Plan;
use crate::model::Run;
use crate::program::Solution;

/// Says that `run` started warm, that it was `asked` to and could not, or that it would gain by it.
pub(super) fn comment(asked: bool, plan: &Plan, solutions: &[Solution], run: &Run) {
    let note = if run.results.iter().any(|row| row.warm) {
        "cases started warm, so their time and memory leave out Python's start".into()
    } else if asked {
        "--warm changed nothing: it is for Python 3 solutions that are not interactive".into()
    } else if let Some(share) = plan.share_spent_starting(solutions, &run.results) {
        format!("starting Python took {:.0}% of the time; --warm starts it once", share * 100.0)
    } else {
        return;
    };
    plan.progress.note(note);
}
