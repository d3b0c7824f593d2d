//! Turns the paired samples of two solutions into a comparison of their time and memory.

use std::sync::Arc;

use super::bench::{OldSide, Schedule};
use super::statistics::{Estimate, rounds_needed};
use crate::model::comparison::{CaseGrowth, CaseRatio, Comparison, Memory, Ratio, Speed};

/// One case is noisier than the mean of all, so its margin is at least this.
const CASE_MARGIN: f64 = 0.05;
/// Without a memory gate, a change beyond this is still reported.
const MEMORY_MARGIN: f64 = 0.1;
/// Linux counts resident pages in batches, so a peak moves in steps of this many KiB.
const MEMORY_STEP: f64 = 128.0;

/// One run of one solution on one case.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) wall_us: f64,
    pub(super) cpu_us: f64,
    pub(super) memory_kib: Option<u64>,
}

/// The samples of one case, of which there must be some, in the same order on both sides.
pub(super) struct Pairs<'a> {
    pub(super) case: &'a Arc<str>,
    pub(super) new: &'a [Sample],
    pub(super) old: &'a [Sample],
}

impl Pairs<'_> {
    fn estimate(&self, value: impl Fn(&Sample) -> f64) -> Estimate {
        let log = |sample| value(sample).max(1e-3).ln();
        Estimate::trimmed(self.new.iter().zip(self.old).map(|(new, old)| log(new) - log(old)))
    }

    fn memory(&self) -> Option<Estimate> {
        let peaks = self.new.iter().chain(self.old).map(|sample| sample.memory_kib);
        // `None` is less than any number.
        let least = peaks.min().flatten().filter(|&least| least > 0)?;
        let estimate = self.estimate(|sample| sample.memory_kib.unwrap_or(0) as f64);
        Some(estimate.in_steps_of(MEMORY_STEP / least as f64))
    }
}

/// One measure, over all cases and in each.
struct Weighed {
    ratio: Ratio,
    outcome: Speed,
    /// Those that moved most come first.
    cases: Vec<(Arc<str>, Ratio, Speed)>,
}

fn weigh(pairs: &[Pairs], estimates: &[Estimate], margin: f64, risk: f64) -> Weighed {
    let each = |(pairs, estimate): (&Pairs, &Estimate)| {
        let ratio = estimate.ratio(risk / estimates.len() as f64);
        (pairs.case.clone(), ratio, ratio.outcome(margin.max(CASE_MARGIN)))
    };
    let mut cases = Vec::from_iter(pairs.iter().zip(estimates).map(each));
    cases.sort_by(|(_, a, first), (_, b, second)| {
        let distance = b.ratio.ln().abs().total_cmp(&a.ratio.ln().abs());
        second.is_a_change().cmp(&first.is_a_change()).then(distance)
    });
    let ratio = Estimate::mean_of(estimates).ratio(risk);
    let overall = ratio.outcome(margin);
    let is_found = |it: &Speed| overall == *it || cases.iter().any(|(.., own)| own == it);
    let outcome = match [Speed::Slower, Speed::Faster].into_iter().find(is_found) {
        // One case that gained must not end the rounds while all together may have lost.
        Some(Speed::Faster) if ratio.high > 1.0 + margin => Speed::Inconclusive,
        found => found.unwrap_or(overall),
    };
    Weighed { ratio, outcome, cases }
}

fn memory(pairs: &[Pairs], gate: Option<f64>, risk: f64) -> Option<Memory> {
    let estimates = pairs.iter().map(Pairs::memory).collect::<Option<Vec<_>>>()?;
    let margin = gate.unwrap_or(MEMORY_MARGIN);
    let Weighed { ratio, mut outcome, cases } = weigh(pairs, &estimates, margin, risk);
    // A limit on memory holds for each case, so one that may have grown is looked at again.
    let may_have_grown =
        |(_, ratio, _): &(_, Ratio, _)| ratio.ratio > 1.0 + margin.max(CASE_MARGIN);
    if outcome != Speed::Slower && cases.iter().any(may_have_grown) {
        outcome = Speed::Inconclusive;
    }
    let each =
        |(case, peak, outcome): (_, _, Speed)| CaseGrowth { case, peak, outcome: outcome.into() };
    let cases = cases.into_iter().map(each).collect();
    Some(Memory { peak: ratio, outcome: outcome.into(), margin, gated: gate.is_some(), cases })
}

/// `risk` is the chance that an interval misses the truth.
pub(super) fn compare(
    pairs: &[Pairs],
    old: &OldSide,
    schedule: Schedule,
    rounds: usize,
    risk: f64,
) -> Comparison {
    let estimates =
        |value: fn(&Sample) -> f64| Vec::from_iter(pairs.iter().map(|it| it.estimate(value)));
    let Schedule { margin, memory_margin, .. } = schedule;
    let Weighed { ratio, outcome, cases } = weigh(pairs, &estimates(|it| it.cpu_us), margin, risk);
    Comparison {
        cpu: ratio,
        outcome,
        wall: Estimate::mean_of(&estimates(|it| it.wall_us)).ratio(risk),
        against: old.solution.name.to_string(),
        against_commit: old.commit.clone(),
        margin,
        rounds,
        rounds_needed: rounds_needed(ratio, margin, rounds)
            .filter(|_| outcome == Speed::Inconclusive),
        cases: cases
            .into_iter()
            .map(|(case, cpu, outcome)| CaseRatio { case, cpu, outcome })
            .collect(),
        memory: memory(pairs, memory_margin, risk),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::comparison::Growth;

    /// The memory gate at 10%, on cases with these new and old peaks in each of ten rounds.
    fn growth(peaks: &[(u64, u64)]) -> Growth {
        let samples = |kib| [Sample { wall_us: 1.0, cpu_us: 1.0, memory_kib: Some(kib) }; 10];
        let (case, all) =
            ("a".into(), Vec::from_iter(peaks.iter().map(|it| [it.0, it.1].map(samples))));
        let pairs = Vec::from_iter(all.iter().map(|[new, old]| Pairs { case: &case, new, old }));
        memory(&pairs, Some(0.1), 0.005).unwrap().outcome
    }

    #[test]
    fn one_step_of_the_kernels_count_is_no_growth_but_one_case_of_twenty_can_be() {
        assert_eq!(growth(&[(1_228, 1_100)]), Growth::Inconclusive);
        assert_eq!(growth(&[(1_375, 1_100); 20]), Growth::Larger);
        let mut peaks = [(8_000, 8_000); 20];
        assert_eq!(growth(&peaks), Growth::Same);
        peaks[7].0 = 10_000;
        assert_eq!(growth(&peaks), Growth::Larger);
    }
}
