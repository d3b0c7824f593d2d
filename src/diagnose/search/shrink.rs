//! Makes a failing input small, by running the solution on simpler ones.

use super::{Search, Space, Trial};
use crate::model::Result;

/// How many candidates run at once. It is fixed, so that `--jobs` does not change what is tried.
const BATCH: usize = 4;
/// Past so many candidates the bold ones have all passed, and they would again.
const BOLD: usize = 16;

impl<S: Space> Search<'_, S> {
    fn first_wanted(
        &mut self,
        batch: &[S::Input],
        wanted: &dyn Fn(&Trial) -> bool,
    ) -> Result<Option<usize>> {
        self.try_all(batch.iter().cloned())?;
        Ok(batch.iter().position(|input| self.find(input).is_some_and(|tried| wanted(tried))))
    }

    /// Shrinks the smallest failing input so far, in about `most_runs` runs at most.
    pub(crate) fn shrink(&mut self, most_runs: usize) -> Result<()> {
        match self.smallest_failure().map(|tried| tried.input.clone()) {
            Some(start) => self.shrink_from(start, most_runs, &Trial::failed),
            None => Ok(()),
        }
    }

    /// Goes on from `best` to ever simpler inputs whose trials are `wanted`.
    pub(crate) fn shrink_from(
        &mut self,
        mut best: S::Input,
        most_runs: usize,
        wanted: &dyn Fn(&Trial) -> bool,
    ) -> Result<()> {
        let (most_trials, mut from) = (self.trials.len().saturating_add(most_runs), 0);
        while self.trials.len() < most_trials && !self.is_stopped() {
            match self.step(&best, from, most_trials, wanted)? {
                Some((at, simpler)) => (best, from) = (simpler, if at < BOLD { 0 } else { at }),
                None if from > 0 => from = 0,
                None => {
                    self.is_stopped();
                    break;
                }
            }
        }
        Ok(())
    }

    /// The first wanted one of the simpler inputs from the place `from` on, with its place.
    fn step(
        &mut self,
        best: &S::Input,
        mut from: usize,
        most_trials: usize,
        wanted: &dyn Fn(&Trial) -> bool,
    ) -> Result<Option<(usize, S::Input)>> {
        let space = self.space.clone();
        let mut candidates = space.simpler(best, &self.stop).skip(from);
        // A large input takes long to make and to run, so fewer are tried in vain.
        let size = if space.is_light(best) { BATCH } else { BATCH / 2 };
        while self.trials.len() < most_trials && !self.stop.is_due() {
            let mut batch: Vec<_> = candidates.by_ref().take(size).collect();
            if batch.is_empty() {
                break;
            } else if let Some(at) = self.first_wanted(&batch, wanted)? {
                return Ok(Some((from + at, batch.swap_remove(at))));
            }
            from += batch.len();
        }
        Ok(None)
    }
}
