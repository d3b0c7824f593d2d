//! Reads a test set's cases as games.

use std::sync::Arc;

use crate::engine::Plan;
use crate::games::replay::Replay;
use crate::games::{Game, Puzzle};
use crate::judge::{Judge, Reason};
use crate::model::{Error, Status};
use crate::problem::Builtin;
use crate::problem::discover::Case;
use crate::program::{Simulator, Solution};
use crate::text::show;

pub(super) struct Given<'a> {
    pub(super) case: &'a Case,
    pub(super) game: &'static Game,
    pub(super) puzzle: Arc<dyn Puzzle>,
}

pub(super) fn none_is_valid() -> Error {
    Error::new("none of the cases is a valid one of a built-in problem")
        .hint("`simgrade grade` says what is wrong with each.")
        .hint("To explain a solution to another problem, name a right one with --reference.")
}

/// The cases whose expected file the built-ins confirm, and the number of bad ones, which get a
/// warning. With `--problem`, the cases of other games are passed over.
pub(super) fn read<'a>(plan: &Plan, cases: &'a [Case]) -> (Vec<Given<'a>>, usize) {
    let simulator = Solution::builtin(Simulator::Tuned);
    let wanted = plan.judge.builtin;
    let outcomes = plan.outcomes(&Judge::default(), cases, &simulator);
    let (mut given, mut bad, mut too_long) = (Vec::new(), Vec::new(), Vec::new());
    let mut foreign = Vec::new();
    for (case, mut outcome) in cases.iter().zip(outcomes) {
        if wanted.is_some() && outcome.status() == Status::Error {
            // Its folder may be named after another game than the one asked for.
            let judge = Judge { builtin: wanted, ..Judge::default() };
            let again = plan.outcomes(&judge, std::slice::from_ref(case), &simulator).pop();
            outcome = again.filter(|it| it.status() == Status::Pass).unwrap_or(outcome);
        }
        let builtin = outcome.problem.and_then(Builtin::named);
        if builtin.zip(wanted).is_some_and(|(builtin, wanted)| builtin != wanted) {
            continue;
        }
        let read = |builtin: Builtin| {
            let text = builtin.read_input(Some(&case.input())).ok()?;
            Some((builtin.game(), builtin.game().parse(&text).ok()?))
        };
        match (
            outcome.status(),
            builtin.filter(|_| outcome.status() == Status::Pass).and_then(read),
        ) {
            (_, Some((_, puzzle))) if puzzle.work() > Replay::WORK_LIMIT => {
                too_long.push(&case.name)
            }
            (_, Some((game, puzzle))) => given.push(Given { case, game, puzzle }),
            (Status::Skipped, _) => {}
            (Status::Fail, _) => bad.push(format!(
                "{} has an expected file that the rules do not give ({})",
                case.name,
                outcome.detail()
            )),
            _ if matches!(outcome.reason, Reason::NotBuiltin(_)) => foreign.push(&case.name),
            _ => bad.push(format!("{} is a bad case: {}", case.name, outcome.detail())),
        }
    }
    for message in bad.iter().take(5) {
        plan.progress.warn(show::line(message).into_owned());
    }
    if bad.len() > 5 {
        plan.progress
            .warn(format!("{} more bad cases; `simgrade grade` lists them all", bad.len() - 5));
    }
    if !foreign.is_empty() {
        plan.progress.warn(format!(
            "not of a built-in problem: {}. For other problems, `explain` needs --reference.",
            show::some_of(&foreign, 3)
        ));
    }
    if !too_long.is_empty() {
        plan.progress.note(format!(
            "passed over, as too long for the plain rules: {}",
            show::some_of(&too_long, 3)
        ));
    }
    (given, bad.len() + foreign.len())
}
