//! The steps of the search for why a solution to a game is wrong.

use std::time::Instant;

use super::confirming::{Variation, varying};
use super::naming::Namer;
use super::probes::Probes;
use super::space::GameSearch;
use super::{finding, placing, shrinking};
use crate::games::Mistakes;
use crate::model::Result;

/// A search for a failure ends here even if there is budget left.
const MOST_TRIALS: usize = 20_000;
/// Shrinking gets so many runs at a time, until the fault is placed.
const FIRST_SHRINK: usize = 80;

pub(super) struct Investigation<'a, 'b> {
    pub(super) search: &'a mut GameSearch<'b>,
    pub(super) probes: Probes,
    pub(super) namer: Namer,
    /// The mistakes that last stood in for the solution while shrinking.
    pub(super) modelled: Option<Mistakes>,
    /// When the budget ends.
    pub(super) end: Instant,
}

impl Investigation<'_, '_> {
    /// The steps come in order of worth, since the budget may end after any of them. No choice
    /// depends on the clock, so one seed tries the same inputs. It ends early if results vary.
    pub(super) fn run(mut self) -> Result<Option<Variation>> {
        self.search.stage("searching");
        while self.search.smallest_failure().is_none() {
            let tried = self.search.trials.len();
            if self.search.stop.is_due() || tried >= MOST_TRIALS {
                return Ok(None);
            }
            self.search.try_all(self.probes.survey((2 + tried / 8).min(64)))?;
        }
        // The rest of the budget is for looking at the source, unless the fault is still unplaced.
        let now = Instant::now();
        let left = self.end.saturating_duration_since(now);
        let [usual, late] = [7, 9].map(|tenths| self.search.stop.at(now + left * tenths / 10));
        self.search.stop = usual.clone();
        if let Some(other) = varying(self.search)? {
            return Ok(Some(other));
        }
        self.name_and_shrink(FIRST_SHRINK)?;
        self.search.stop = late.clone();
        self.begin("placing the fault");
        self.search.try_all(self.probes.rest_of_first_round())?;
        self.search.stop = usual.clone();
        self.name_and_shrink(FIRST_SHRINK)?;
        if self.namer.name(self.search).is_none()
            && !self.search.trials.iter().all(|tried| tried.failed())
            && finding::extra_output(self.search).is_none()
        {
            self.search.stop = late;
            self.begin("placing the fault");
            placing::test_theories(self.search, &mut self.probes, &usual)?;
            self.search.stop = usual;
        }
        self.name_and_shrink(usize::MAX)?;
        Ok(None)
    }

    /// A stage that has no time at all counts as cut.
    fn begin(&mut self, stage: &'static str) {
        self.search.stage(stage);
        self.search.is_stopped();
    }

    fn name_and_shrink(&mut self, most_runs: usize) -> Result<()> {
        self.shrink_by_candidate()?;
        self.search.stage("naming the mistake");
        self.namer.put_to_the_test(self.search, &mut self.probes)?;
        if !self.shrink_by_candidate()? {
            self.search.shrink(most_runs)?;
        }
        Ok(())
    }

    /// Shrinks by the listed mistakes that fit every trial, and says whether any still do.
    fn shrink_by_candidate(&mut self) -> Result<bool> {
        self.search.stage("shrinking");
        let candidate = self.namer.candidate(self.search);
        if let Some(mistakes) = candidate.filter(|&it| self.modelled.replace(it) != Some(it)) {
            shrinking::shrink_by_model(self.search, &mut self.probes, mistakes)?;
        }
        Ok(self.namer.candidate(self.search).is_some())
    }
}
