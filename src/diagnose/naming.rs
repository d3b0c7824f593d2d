//! Finds the listed mistakes, if any, that give exactly the solution's outputs.

use super::lab::Lab;
use super::probes::{Probes, tells_apart};
use crate::games::{Mistakes, Size};
use crate::model::Result;

/// A mistake is named only if it gives at least this many wrong outputs to the letter.
const LEAST_REPRODUCED: usize = 6;

pub(super) struct Namer {
    /// The mistakes, then the pairs of them, that fit every trial so far.
    fitting: Vec<Mistakes>,
    checked: usize,
    probed: Vec<Mistakes>,
}

impl Namer {
    /// For a game with this many mistakes; 0 turns naming off.
    pub(super) fn new(count: usize) -> Self {
        let singles = (0..count).map(|index| Mistakes::NONE.with(index));
        let pairs = (0..count).flat_map(|a| (0..a).map(move |b| Mistakes::NONE.with(a).with(b)));
        Self { fitting: singles.chain(pairs).collect(), checked: 0, probed: Vec::new() }
    }

    /// The simplest set of mistakes that fits every trial.
    pub(super) fn candidate(&mut self, lab: &Lab) -> Option<Mistakes> {
        let mut fresh: Vec<_> = lab.trials[self.checked..].iter().collect();
        fresh.sort_by_key(|trial| (!trial.failed(), trial.puzzle.work()));
        self.fitting.retain(|&mistakes| fresh.iter().all(|trial| trial.is_explained_by(mistakes)));
        self.checked = lab.trials.len();
        self.fitting.first().copied()
    }

    /// Tries inputs on which the candidate shows, and inputs that tell it from its neighbours.
    pub(super) fn put_to_the_test(&mut self, lab: &mut Lab, probes: &mut Probes) -> Result<()> {
        while let Some(candidate) =
            self.candidate(lab).filter(|it| !self.probed.contains(it) && !lab.stop.is_due())
        {
            self.probed.push(candidate);
            let mut inputs = Vec::new();
            for &neighbour in &self.fitting[1..] {
                inputs
                    .extend(probes.such_that(Size::Small, 1, 300, |it| {
                        tells_apart(it, candidate, neighbour)
                    }));
            }
            // Crowded boards show up a wrong rule that is only nearly the same.
            for (size, count) in [(Size::Tiny, 8), (Size::Small, 24)] {
                inputs.extend(
                    probes.such_that(size, count, 1500, |it| {
                        tells_apart(it, candidate, Mistakes::NONE)
                    }),
                );
            }
            for batch in inputs.chunks(8) {
                lab.try_all(batch.iter().cloned())?;
                if self.candidate(lab) != Some(candidate) {
                    break;
                }
            }
        }
        Ok(())
    }

    /// The candidate, if the trials leave no doubt.
    pub(super) fn name(&mut self, lab: &Lab) -> Option<Mistakes> {
        let candidate = self.candidate(lab)?;
        let includes_it = |other: &Mistakes| candidate.indexes().all(|index| other.has(index));
        (lab.failures().count() >= LEAST_REPRODUCED && self.fitting.iter().all(includes_it))
            .then_some(candidate)
    }
}
