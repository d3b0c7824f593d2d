//! Places a fault in a situation, and picks the inputs that best split the suspects.

use std::sync::Arc;

use super::lab::Lab;
use super::probes::{Probe, Probes};
use super::suspects::{Cause, Evidence, Theory, weigh};
use crate::games::trace::Situation;
use crate::games::{Game, Mistake, Puzzle};
use crate::model::Result;

/// A situation is reported only with at least this belief, and the search goes on until `SURE`.
const CONFIDENT: f64 = 0.8;
const SURE: f64 = 0.995;
/// Fewer pieces, turns or rows than these overflow nothing.
const LARGE: [u32; 3] = [7, 20, 9];
const BATCH: usize = 24;
const LEAST_BATCHES: usize = 3;
const MOST_BATCHES: usize = 30;

/// A situation in which the solution goes wrong.
pub(crate) struct Placement {
    pub(crate) situation: &'static Situation,
    /// Completes "Wrong whenever …".
    pub(crate) when: &'static str,
    /// Failing and all inputs that go through it.
    pub(crate) with: (usize, usize),
    /// The same for the inputs that go through none of the reported situations.
    pub(crate) without: (usize, usize),
}

fn evidence<'a>(lab: &'a Lab) -> Vec<&'a Evidence> {
    lab.trials.iter().map(|trial| &trial.evidence).collect()
}

fn count(all: &[&Evidence], chosen: impl Fn(&Evidence) -> bool) -> (usize, usize) {
    let chosen: Vec<_> = all.iter().filter(|evidence| chosen(evidence)).collect();
    (chosen.iter().filter(|evidence| evidence.failed).count(), chosen.len())
}

/// The belief that the situation of `feature` is a cause, by whichever of its features.
fn belief_in(game: &Game, theories: &[Theory], feature: usize) -> f64 {
    let is_akin = |cause: &Cause| matches!(*cause, Cause::Feature(other) if game.features[other].situation == game.features[feature].situation);
    theories
        .iter()
        .filter(|theory| theory.causes.iter().any(is_akin))
        .map(|theory| theory.belief)
        .sum()
}

fn signs_of(theory: &Theory) -> impl Iterator<Item = usize> {
    theory
        .causes
        .iter()
        .filter_map(|cause| if let Cause::Feature(feature) = cause { Some(*feature) } else { None })
}

fn describe(game: &'static Game, features: &[usize], all: &[&Evidence]) -> Vec<Placement> {
    let mut features = features.to_vec();
    if let [first, second] = features[..]
        && game.features[first].situation == game.features[second].situation
    {
        let whole = game
            .features
            .iter()
            .position(|it| it.situation == game.features[first].situation && it.narrowed.is_none());
        features = whole.into_iter().collect();
    }
    let placement = |&feature: &usize| Placement {
        situation: game.situation_of(feature),
        when: game.features[feature].narrowed.unwrap_or(game.situation_of(feature).when),
        with: count(all, |evidence| evidence.has(feature)),
        without: count(all, |evidence| !features.iter().any(|&feature| evidence.has(feature))),
    };
    features.iter().map(placement).collect()
}

/// The situations that the evidence clearly points to, likeliest first; perhaps none.
pub(super) fn place(lab: &Lab) -> Vec<Placement> {
    let (game, all) = (lab.game, evidence(lab));
    let theories = weigh(game, &all);
    let best = &theories[0];
    let (failures, _) = count(&all, |_| true);
    let (unexplained, _) =
        count(&all, |evidence| !best.causes.iter().any(|cause| cause.is_in(evidence)));
    let mut features: Vec<usize> = signs_of(best)
        .filter(|&feature| belief_in(game, &theories, feature) >= CONFIDENT)
        .collect();
    // Of two, the one that more surely brings failure on its own comes first.
    let alone = |feature: usize| {
        let others = || best.causes.iter().filter(|&&cause| cause != Cause::Feature(feature));
        let (failed, tried) = count(&all, |evidence| {
            evidence.has(feature) && !others().any(|cause| cause.is_in(evidence))
        });
        (failed as f64 + 0.5) / (tried as f64 + 4.0)
    };
    features.sort_by(|&a, &b| alone(b).total_cmp(&alone(a)));
    if failures < 2 || unexplained * 5 > failures {
        features.clear();
    }
    describe(game, &features, &all)
}

/// For each named mistake, the one of its situations that best fits the evidence.
pub(super) fn place_named(lab: &Lab, mistakes: &[&Mistake]) -> Vec<Placement> {
    let (game, all) = (lab.game, evidence(lab));
    let theories = weigh(game, &all);
    let best_sign = |mistake: &&Mistake| {
        let concerned =
            |feature: &usize| mistake.concerns[..1].contains(&game.features[*feature].situation);
        theories.iter().flat_map(signs_of).find(concerned)
    };
    describe(game, &mistakes.iter().filter_map(best_sign).collect::<Vec<_>>(), &all)
}

/// If failures go with plain size: the measure (pieces, turns or board) and the least that fails.
pub(super) fn size_threshold(lab: &Lab) -> Option<(usize, u32)> {
    let theories = weigh(lab.game, &evidence(lab));
    let is_size = |theory: &&Theory| matches!(theory.causes[..], [Cause::Size(..)]);
    let belief: f64 = theories.iter().filter(is_size).map(|theory| theory.belief).sum();
    match theories[0].causes[..] {
        [Cause::Size(measure, least)] if belief >= CONFIDENT && least >= LARGE[measure] => {
            Some((measure, least))
        }
        _ => None,
    }
}

/// Tries inputs on which the leading theories disagree, until one is sure.
pub(super) fn split_suspects(lab: &mut Lab, probes: &mut Probes) -> Result<()> {
    let mut pool = probes.pool(1500, 60);
    for batch in 0..MOST_BATCHES {
        if lab.stop.is_due() {
            break;
        }
        let theories = weigh(lab.game, &evidence(lab));
        let is_sure = |cause: &Cause| match *cause {
            Cause::Feature(feature) => belief_in(lab.game, &theories, feature) >= SURE,
            Cause::Size(..) => theories[0].belief >= CONFIDENT,
        };
        if batch >= LEAST_BATCHES
            && !theories[0].causes.is_empty()
            && theories[0].causes.iter().all(is_sure)
        {
            break;
        }
        pool.extend(probes.pool(150, 10));
        let mut chosen = telling(lab, &theories, &mut pool);
        // Some come from the survey, in case all the leading theories are wrong.
        chosen.extend(probes.survey(BATCH / 6));
        lab.try_all(chosen)?;
    }
    Ok(())
}

/// For each old of the best theory, takes from `pool` an input that only the old expects to
/// fail, and one that only the best does.
fn telling(lab: &Lab, theories: &[Theory], pool: &mut Vec<Probe>) -> Vec<Arc<dyn Puzzle>> {
    let best = &theories[0];
    // A theory that merely adds a cause to the best one is no old.
    let is_rival = |theory: &&Theory| {
        !theory.causes.is_empty() && !best.causes.iter().all(|cause| theory.causes.contains(cause))
    };
    let rivals: Vec<&Theory> = theories.iter().filter(is_rival).take(5).collect();
    let mut chosen = Vec::new();
    for (old, feature) in
        rivals.iter().flat_map(|old| [(old, 1.0), (old, -1.0)]).cycle().take(BATCH - BATCH / 6)
    {
        let gain = |probe: &Probe| {
            let (ours, theirs) = (best.predict(&probe.evidence), old.predict(&probe.evidence));
            feature * (ours.sqrt() - theirs.sqrt())
        };
        let gains = pool.iter().map(gain).enumerate().rev();
        chosen
            .extend(gains.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| pool.remove(at).puzzle));
    }
    chosen.retain(|puzzle| lab.find(&**puzzle).is_none());
    chosen
}
