//! The search with nothing but a generator's inputs, for any problem.

use std::path::Path;
use std::time::{Duration, Instant};

use super::any::{Generator, Input, Inputs, Oracle, Origin, Reference, Validators};
use super::search::{Search, Trial};
use crate::engine::Plan;
use crate::model::{Error, Result};
use crate::program::Solution;

/// How many more seeds are tried after the first failure, in case one gives a smaller input.
const SEEDS_AFTER_FAILURE: u64 = 200;
const LARGEST_BATCH: u64 = 32;

pub(crate) struct Failure {
    pub(crate) seed: u64,
    pub(crate) trial: Trial,
    /// Whether running it again gave another result.
    pub(crate) varies: bool,
}

#[derive(Default)]
pub(crate) struct Stressed {
    pub(crate) passed: u64,
    pub(crate) smallest: Option<Failure>,
    /// Set if the generator, the reference or the checker failed.
    pub(crate) error: Option<Error>,
}

pub(crate) fn stress(
    plan: &Plan,
    solution: &Solution,
    generator: &Path,
    first_seed: u64,
    budget: Duration,
) -> Result<Stressed> {
    let generator = Generator::new(plan, generator)?;
    let oracle = Oracle::new(plan, Reference::new(plan)?, Validators::new(plan)?);
    let mut search = Search::new(plan, solution, Inputs { oracle: &oracle, shapes: [].into() });
    search.stop = search.stop.at(Instant::now() + budget);
    plan.progress.begin("trying seeds", 0);
    let (mut stressed, mut distinct) = (Stressed::default(), foldhash::HashSet::default());
    let (mut next, mut end) = (0, u64::MAX);
    while next < end && stressed.error.is_none() && !search.stop.is_due() {
        let places =
            next..end.min(next + (plan.pool().size() as u64).max(LARGEST_BATCH.min(next / 4)));
        next = places.end;
        let seeds: Vec<u64> = places.map(|place| first_seed.wrapping_add(place)).collect();
        let (mut inputs, error) = generator.inputs(plan, &search.stop, &seeds);
        let shortest = stressed.smallest.as_ref().map_or(usize::MAX, |it| it.trial.input.len());
        inputs.retain(|input: &Input| input.bytes.len() < shortest);
        for result in search.run_each(&inputs) {
            match result {
                Err(error) => drop(stressed.error.get_or_insert(error)),
                Ok(Some(tried)) if !tried.failed() => {
                    stressed.passed += 1;
                    if distinct.len() < 2 {
                        distinct.insert(tried.input.bytes);
                    }
                }
                Ok(Some(tried)) => {
                    let Origin::Seed(seed) = tried.input.origin else { continue };
                    let length = tried.trial.input.len();
                    if stressed.smallest.as_ref().is_some_and(|it| it.trial.input.len() <= length) {
                        continue;
                    }
                    let sure = if tried.is_sure() {
                        Some(tried)
                    } else {
                        search.run_exactly(&tried.input)?
                    };
                    let Some(tried) = sure.filter(|it| it.failed()) else { continue };
                    end = end.min(seed.wrapping_sub(first_seed) + 1 + SEEDS_AFTER_FAILURE);
                    oracle.reference.vouch(plan, &search.stop, &tried.input, &tried.expected)?;
                    let varies = search.other_result(&tried)?.is_some();
                    stressed.smallest = Some(Failure { seed, trial: tried.trial, varies });
                }
                Ok(None) => {}
            }
        }
        stressed.error = stressed.error.or(error);
    }
    if stressed.passed > 10 && distinct.len() == 1 {
        plan.progress.warn(
            "the generator printed the same input for every seed; the seed is its first argument"
                .into(),
        );
    }
    Ok(stressed)
}
