//! Makes a failing input small, and finds the turn in which it first goes wrong.

use std::sync::Arc;

use super::lab::{Lab, Trial};
use super::probes::{Probes, tells_apart};
use crate::games::{Mistakes, Puzzle, Size};
use crate::model::Result;

/// How many candidates run at once. It is fixed, so that `--jobs` does not change what is tried.
const BATCH: usize = 4;

/// The smallest input that is still `wanted`, from `start`, without running any solution.
fn shrunk(mut start: Arc<dyn Puzzle>, wanted: &dyn Fn(&dyn Puzzle) -> bool) -> Arc<dyn Puzzle> {
    while let Some(simpler) = start.simpler().into_iter().find(|puzzle| wanted(&**puzzle)) {
        start = simpler;
    }
    (1..start.turns())
        .map(|turns| start.with_turns(turns))
        .find(|puzzle| wanted(&**puzzle))
        .unwrap_or(start)
}

/// A very small input that is `wanted`, from several random starts.
pub(super) fn smallest_such(
    probes: &mut Probes,
    wanted: &dyn Fn(&dyn Puzzle) -> bool,
) -> Option<Arc<dyn Puzzle>> {
    let mut starts = probes.such_that(Size::Tiny, 12, 3000, wanted);
    starts.extend(probes.such_that(Size::Small, 4, 1000, wanted));
    starts.into_iter().map(|start| shrunk(start, wanted)).min_by_key(|puzzle| puzzle.bulk())
}

/// Shrinks with the plain rules standing in for a solution that makes `mistakes`; then checks.
pub(super) fn shrink_by_model(
    lab: &mut Lab,
    probes: &mut Probes,
    mistakes: Mistakes,
) -> Result<()> {
    let smallest = smallest_such(probes, &|puzzle| tells_apart(puzzle, mistakes, Mistakes::NONE));
    let turn_before =
        smallest.as_ref().filter(|it| it.turns() > 1).map(|it| it.with_turns(it.turns() - 1));
    lab.try_all(smallest.into_iter().chain(turn_before))
}

/// The first of `candidates` on which the solution fails.
fn first_failing(lab: &mut Lab, candidates: &[Arc<dyn Puzzle>]) -> Result<Option<Arc<dyn Puzzle>>> {
    for batch in candidates.chunks(BATCH) {
        if lab.stop.is_due() {
            break;
        }
        lab.try_all(batch.iter().cloned())?;
        if let Some(found) =
            batch.iter().find(|puzzle| lab.find(&***puzzle).is_some_and(Trial::failed))
        {
            return Ok(Some(found.clone()));
        }
    }
    Ok(None)
}

/// Shrinks the smallest failing input so far, by running the solution on simpler ones.
pub(super) fn shrink(lab: &mut Lab) -> Result<()> {
    let Some(mut best) = lab.smallest_failure().map(|trial| trial.puzzle.clone()) else {
        return Ok(());
    };
    loop {
        while let Some(simpler) = first_failing(lab, &best.simpler())? {
            best = simpler;
        }
        // A wrong score can come right again, so every lower turn count is tried.
        let shorter: Vec<_> = (1..best.turns()).map(|turns| best.with_turns(turns)).collect();
        match first_failing(lab, &shorter)? {
            Some(shorter) => best = shorter,
            None => return Ok(()),
        }
    }
}

/// Whether the input of `trial` is known to pass with any fewer turns.
pub(super) fn fails_first_in_last_turn(lab: &Lab, trial: &Trial, named: Option<Mistakes>) -> bool {
    (1..trial.puzzle.turns()).map(|turns| trial.puzzle.with_turns(turns)).all(|shorter| {
        match lab.find(&*shorter) {
            Some(tried) => !tried.failed(),
            None => named.is_some_and(|mistakes| !tells_apart(&*shorter, mistakes, Mistakes::NONE)),
        }
    })
}
