//! Makes inputs small by the rules alone, and tells the turn in which one first goes wrong.

use std::sync::Arc;

use super::probes::{Probes, tells_apart};
use super::space::GameSearch;
use crate::games::{Mistakes, Puzzle, Size};
use crate::model::Result;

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
pub(crate) fn smallest_such(
    probes: &mut Probes,
    wanted: &dyn Fn(&dyn Puzzle) -> bool,
) -> Option<Arc<dyn Puzzle>> {
    let mut starts = probes.such_that(Size::Tiny, 12, 3000, wanted);
    starts.extend(probes.such_that(Size::Small, 4, 1000, wanted));
    starts.into_iter().map(|start| shrunk(start, wanted)).min_by_key(|puzzle| puzzle.bulk())
}

/// Shrinks with the plain rules standing in for a solution that makes `mistakes`; then checks.
pub(super) fn shrink_by_model(
    search: &mut GameSearch,
    probes: &mut Probes,
    mistakes: Mistakes,
) -> Result<()> {
    let smallest = smallest_such(probes, &|puzzle| tells_apart(puzzle, mistakes, Mistakes::NONE));
    let turn_before =
        smallest.as_ref().filter(|it| it.turns() > 1).map(|it| it.with_turns(it.turns() - 1));
    search.try_all(smallest.into_iter().chain(turn_before))
}

/// Whether `puzzle` is known to pass with any fewer turns.
pub(super) fn fails_first_in_last_turn(
    search: &GameSearch,
    puzzle: &dyn Puzzle,
    named: Option<Mistakes>,
) -> bool {
    (1..puzzle.turns()).map(|turns| puzzle.with_turns(turns)).all(|shorter| {
        match search.find(&shorter) {
            Some(tried) => !tried.failed(),
            None => named.is_some_and(|mistakes| !tells_apart(&*shorter, mistakes, Mistakes::NONE)),
        }
    })
}
