//! Makes sure of a failure by running its input again, and notices results that vary.

use std::sync::Arc;

use super::finding;
use super::naming::Namer;
use super::space::GameSearch;
use crate::diagnose::search::Trial;
use crate::games::Puzzle;
use crate::model::Result;

/// Two results that one input gave.
pub(super) struct Variation {
    pub(super) puzzle: Arc<dyn Puzzle>,
    pub(super) failure: Trial,
    pub(super) other: Trial,
}

/// Runs the smallest failing input a few times more, to see whether it has another result.
pub(super) fn varying(search: &GameSearch) -> Result<Option<Variation>> {
    let Some(smallest) = search.smallest_failure() else { return Ok(None) };
    Ok(search.other_result(smallest)?.map(|other| Variation {
        puzzle: smallest.input.clone(),
        failure: smallest.trial.clone(),
        other: other.trial,
    }))
}

/// Runs the example with no shortcut: started cold, and under the problem's own limits. If it
/// passes for want of the shortcut, the next smallest takes its place.
pub(super) fn confirm_example(
    search: &mut GameSearch,
    new_namer: &dyn Fn() -> Namer,
) -> Result<Option<Variation>> {
    search.stage("confirming the example");
    if let Some(variation) = varying(search)? {
        return Ok(Some(variation));
    }
    while let Some((example, _)) = finding::example(search, new_namer().name(search)) {
        let (puzzle, failure) = (example.input.clone(), example.trial.clone());
        if !search.confirm(&puzzle)? {
            break;
        }
        let Some(again) = search.find(&puzzle) else { break };
        if varies(&failure, again) {
            return Ok(Some(Variation { other: again.trial.clone(), puzzle, failure }));
        } else if again.failed() {
            break;
        }
    }
    Ok(None)
}

/// Whether two runs of one input differ in a way that no shortcut accounts for.
fn varies(failure: &Trial, again: &Trial) -> bool {
    match (failure.row.ran_into_a_limit(), again.row.ran_into_a_limit()) {
        (true, true) => false,
        // A slow run that was stopped early is no hang, and nor is one that only just ends in time.
        (true, false) => {
            again.row.time().zip(failure.row.time()).is_some_and(|(now, then)| now < then / 2)
        }
        (false, _) => failure.is_sure() && !again.failed(),
    }
}
