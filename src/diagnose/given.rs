//! Reads a test set's cases as games.

use std::sync::Arc;

use crate::engine::Session;
use crate::games::replay::Replay;
use crate::games::{self, Game, Puzzle};
use crate::judge::{self};
use crate::model::{Error, Status};
use crate::problem::discover::Case;
use crate::program::{Runnable, Solution};
use crate::text::show;

pub(super) struct Given<'a> {
    pub(super) case: &'a Case,
    pub(super) game: &'static Game,
    pub(super) puzzle: Arc<dyn Puzzle>,
}

pub(super) fn none_is_valid() -> Error {
    Error::new("none of the cases is a valid one of a built-in problem")
        .hint("`simgrade grade` says what is wrong with each.")
}

/// The cases whose expected file the built-ins confirm, and the number of bad ones, which get a
/// warning. With `--problem`, the cases of other games are passed over.
pub(super) fn read<'a>(session: &Session, cases: &'a [Case]) -> (Vec<Given<'a>>, usize) {
    let builtin = [Solution::builtin(Runnable::Builtin)];
    let wanted = session.judge.problem;
    let rows = session.grade_by(&judge::Judge::default(), cases, &builtin, |_| false);
    let (mut given, mut bad, mut too_long) = (Vec::new(), Vec::new(), Vec::new());
    let mut foreign = Vec::new();
    for (case, mut row) in cases.iter().zip(rows) {
        if row.went_wrong() && wanted.is_some() && row.status != Status::Fail {
            // Its folder may be named after another game than the one asked for.
            let judge = judge::Judge { problem: wanted, ..Default::default() };
            row = session
                .grade_by(&judge, std::slice::from_ref(case), &builtin, |_| false)
                .pop()
                .filter(|it| !it.went_wrong())
                .unwrap_or(row);
        }
        let game = row.problem.as_deref().and_then(|name| games::by_name(name).ok());
        if game.zip(wanted).is_some_and(|(game, wanted)| game != wanted) {
            continue;
        }
        let puzzle = |game: &'static Game| {
            game.parse(&judge::read_input(game, Some(&case.input())).ok()?).ok()
        };
        match (
            row.status,
            game.filter(|_| row.status == Status::Pass)
                .and_then(|game| Some((game, puzzle(game)?))),
        ) {
            (_, Some((_, puzzle))) if puzzle.work() > Replay::WORK_LIMIT => {
                too_long.push(&case.name)
            }
            (_, Some((game, puzzle))) => given.push(Given { case, game, puzzle }),
            (Status::Skipped, _) => {}
            (Status::Fail, _) => bad.push(format!(
                "{} has an expected file that the rules do not give ({})",
                case.name, row.detail
            )),
            _ if row.detail.ends_with(games::NO_GAME) => foreign.push(&case.name),
            _ => bad.push(format!("{} is a bad case: {}", case.name, row.detail)),
        }
    }
    for message in bad.iter().take(5) {
        session.progress.warn(show::line(message).into_owned());
    }
    if bad.len() > 5 {
        session
            .progress
            .warn(format!("{} more bad cases; `simgrade grade` lists them all", bad.len() - 5));
    }
    if !foreign.is_empty() {
        session.progress.warn(format!(
            "not of a built-in problem: {}. For other problems, `simgrade stress` finds failing inputs.",
            show::some_of(&foreign, 3)
        ));
    }
    if !too_long.is_empty() {
        session.progress.note(format!(
            "passed over, as too long for the plain rules: {}",
            show::some_of(&too_long, 3)
        ));
    }
    (given, bad.len() + foreign.len())
}
