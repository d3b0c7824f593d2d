//! Chains runs into a trend, and finds where speed really changed.

use std::sync::Arc;

use serde::Serialize;

use super::{Basis, Point};
use crate::model::comparison::Ratio;

/// Times from separate runs drift by this much on a shared machine with nothing changed. A raw
/// step counts only beyond it, and only if the next run agrees.
const RAW_MARGIN: f64 = 0.25;
/// A raw step beyond this counts by itself.
const RAW_CERTAIN: f64 = 0.75;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Change {
    pub(crate) commit: String,
    /// If the step spans several commits, the one after which it starts.
    pub(crate) since: Option<String>,
    #[serde(flatten)]
    pub(crate) ratio: Ratio,
    pub(crate) basis: Basis,
    pub(crate) solution: Arc<str>,
    pub(crate) subject: String,
}

const LEVEL: Ratio = Ratio { ratio: 1.0, low: 1.0, high: 1.0 };

/// `a × b^power`, for independent estimates.
fn combine(a: Ratio, b: Ratio, power: f64) -> Ratio {
    Ratio::from_log(a.ratio.ln() + power * b.ratio.ln(), a.half_width().hypot(b.half_width()))
}

fn is_beyond(ratio: Ratio, margin: f64) -> bool {
    ratio.low > 1.0 + margin || ratio.high < 1.0 / (1.0 + margin)
}

/// The ratio of raw times, or why there is none.
fn raw(new: &Point, old: &Point) -> Result<Ratio, Basis> {
    if new.machine != old.machine {
        return Err(Basis::OtherMachine);
    } else if new.case_set != old.case_set {
        return Err(Basis::OtherCases);
    }
    new.time().zip(old.time()).map(|(new, old)| combine(new, old, -1.0)).ok_or(Basis::Failed)
}

/// How one run stands to the runs of its series.
struct Link {
    basis: Basis,
    step: Option<Ratio>,
    trend: Ratio,
    /// If speed really changed, the commit since which it did.
    changed_since: Option<String>,
}

fn trend(point: &Point) -> Ratio {
    point.trend.unwrap_or(LEVEL)
}

/// The link of a run that was compared with an older commit. `before` holds the earlier runs.
fn paired_link(point: &Point, before: &[&Point]) -> Option<Link> {
    let paired = point.comparison.as_ref()?;
    let base_commit = Some(paired.against_commit.as_ref()?);
    let base = before
        .iter()
        .rev()
        .filter(|it| it.commit.as_ref() == base_commit)
        .min_by_key(|it| it.dirty)
        .copied();
    // A second run of a commit starts from where its first run did.
    let previous = before.iter().rev().find(|it| it.commit != point.commit).copied();
    // If the run before had the same base, only the difference between the two is new.
    let sibling = previous
        .and_then(|it| it.comparison.as_ref())
        .filter(|it| it.against_commit.as_ref() == base_commit);
    let before_sibling = previous.zip(sibling).map(|(previous, theirs)| {
        Ratio::from_log((trend(previous).ratio / theirs.ratio.ratio).ln(), 0.0)
    });
    let from = base.map(trend).or(before_sibling).or(previous.map(trend)).unwrap_or(LEVEL);
    let level = combine(from, paired.ratio, 1.0);
    let direct = (paired.ratio, base_commit.filter(|_| paired.outcome.is_a_change()));
    let before_it = previous.and_then(|previous| previous.commit.as_ref());
    let indirect = |step: Ratio| (step, before_it.filter(|_| is_beyond(step, paired.margin)));
    let (step, since) = match (sibling, base.zip(previous)) {
        _ if point.commit.as_ref() == base_commit => (paired.ratio, None),
        (_, Some((base, previous))) if base.commit == previous.commit => direct,
        (Some(theirs), _) => indirect(combine(paired.ratio, theirs.ratio, -1.0)),
        (None, Some((_, previous))) => indirect(combine(level, trend(previous), -1.0)),
        (None, None) => direct,
    };
    Some(Link {
        basis: Basis::Paired,
        step: Some(step),
        trend: level,
        changed_since: since.cloned(),
    })
}

/// The link of a run that has only its own times. `next` is the run after it.
fn raw_link(point: &Point, before: &[&Point], next: Option<&Point>) -> Link {
    let Some(last) = before.last().copied() else {
        return Link { basis: Basis::First, step: None, trend: LEVEL, changed_since: None };
    };
    match raw(point, last) {
        Err(basis) => Link { basis, step: None, trend: trend(last), changed_since: None },
        Ok(step) => {
            let agrees = |ratio: Ratio| {
                is_beyond(ratio, RAW_MARGIN) && (ratio.ratio > 1.0) == (step.ratio > 1.0)
            };
            // One odd run makes two large steps, and neither is borne out by the run beyond it.
            let stays = next.and_then(|next| raw(next, last).ok()).is_none_or(agrees);
            let earlier = before.iter().rev().nth(1).filter(|_| !last.changed);
            let was_steady =
                earlier.and_then(|earlier| raw(point, earlier).ok()).is_none_or(agrees);
            let real = is_beyond(step, RAW_CERTAIN) || (agrees(step) && stays && was_steady);
            let level = Ratio::from_log(
                (trend(last).ratio * step.ratio).ln(),
                step.half_width().max(trend(last).half_width()),
            );
            Link {
                basis: Basis::Raw,
                step: Some(step),
                trend: level,
                changed_since: last.commit.clone().filter(|_| real && point.commit != last.commit),
            }
        }
    }
}

/// Fills in each run's step and trend, and returns the changes.
pub(super) fn chain(runs: &mut [Point]) -> Vec<Change> {
    let mut changes: Vec<Change> = Vec::new();
    for at in 0..runs.len() {
        let point = &runs[at];
        if point.time_us.is_none() {
            continue;
        }
        let related = |other: &&Point| {
            other.is_same_series(point) && other.time_us.is_some() && (point.dirty || !other.dirty)
        };
        let before: Vec<&Point> = runs[..at].iter().filter(related).collect();
        let Link { basis, step, trend, changed_since } = paired_link(point, &before)
            .unwrap_or_else(|| raw_link(point, &before, runs[at + 1..].iter().find(related)));
        // Uncommitted work says nothing about the commit under it.
        let changed = changed_since.is_some() && !point.dirty;
        let since = changed_since.filter(|since| Some(since) != point.parent.as_ref());
        let point = &mut runs[at];
        (point.basis, point.step, point.trend, point.changed) = (basis, step, Some(trend), changed);
        if let Some((commit, ratio)) = point.commit.clone().zip(step).filter(|_| changed) {
            changes.retain(|known| known.commit != commit || known.solution != point.solution);
            changes.push(Change {
                commit,
                since,
                ratio,
                basis,
                solution: point.solution.clone(),
                subject: point.subject.clone(),
            });
        }
    }
    // Of a commit's several runs, only the one that `changes` holds is marked.
    let mut marked = foldhash::HashSet::default();
    for point in runs.iter_mut().rev().filter(|point| point.changed) {
        point.changed = marked.insert((point.commit.clone(), point.solution.clone()));
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::super::point::Paired;
    use super::*;
    use crate::model::Run;

    /// Commit, machine, time, and the base commit and ratio of a paired comparison.
    type Recorded<'a> = (&'a str, &'a str, f64, Option<(&'a str, f64)>);

    fn chained(recorded: &[Recorded]) -> (Vec<f64>, Vec<String>) {
        let run: Run =
            serde_json::from_str(include_str!("../../tests/formats/bench-v1.json")).unwrap();
        let model = Point::all_of(&run).next().unwrap();
        let point = |&(commit, host, time, paired): &Recorded| {
            let mut point = Point {
                commit: Some(commit.trim_end_matches('+').into()),
                dirty: commit.ends_with('+'),
                ..model.clone()
            };
            point.machine.host = host.into();
            [point.time_us, point.time_low_us, point.time_high_us] =
                [1.0, 0.99, 1.01].map(|by| Some(time * by));
            point.comparison = paired.map(|(base, ratio)| {
                let ratio = Ratio::from_log(f64::ln(ratio), 0.005);
                Paired {
                    ratio,
                    outcome: ratio.outcome(0.02),
                    against_commit: Some(base.into()),
                    margin: 0.02,
                }
            });
            point
        };
        let mut runs: Vec<Point> = recorded.iter().map(point).collect();
        let changes: Vec<_> = chain(&mut runs).into_iter().map(|change| change.commit).collect();
        let marked = runs.iter().filter(|run| run.changed).map(|run| run.commit.clone().unwrap());
        assert_eq!(marked.collect::<Vec<_>>(), changes);
        (runs.iter().map(|run| (run.trend.unwrap().ratio * 100.0).round()).collect(), changes)
    }

    #[test]
    fn paired_ratios_carry_the_trend_across_machines() {
        let (trend, changes) = chained(&[
            ("a", "x", 10.0, None),
            ("b", "y", 30.0, Some(("a", 1.0))),
            ("c", "z", 5.0, Some(("b", 1.1))),
            ("c", "z", 5.0, Some(("b", 1.1))),
        ]);
        assert_eq!((trend, changes), (vec![100.0, 100.0, 110.0, 110.0], vec!["c".into()]));
    }

    #[test]
    fn uncommitted_work_is_not_blamed_on_its_commit() {
        let (trend, changes) = chained(&[
            ("a", "x", 1.0, None),
            ("b+", "x", 3.0, Some(("a", 3.0))),
            ("b", "x", 1.0, None),
        ]);
        assert_eq!((trend, changes), (vec![100.0, 300.0, 100.0], vec![]));
    }

    #[test]
    fn comparisons_with_one_old_commit_are_not_multiplied() {
        let (trend, changes) = chained(&[
            ("b", "x", 1.0, Some(("a", 1.0))),
            ("c", "x", 1.0, Some(("a", 1.2))),
            ("d", "x", 1.0, Some(("a", 1.2))),
        ]);
        assert_eq!((trend, changes), (vec![100.0, 120.0, 120.0], vec!["c".into()]));
    }

    #[test]
    fn raw_times_name_a_lasting_step_but_no_spike_and_no_new_machine() {
        let raw = |commit, host, time| (commit, host, time, None);
        let (trend, changes) = chained(&[
            raw("a", "x", 10.0),
            raw("b", "x", 14.0),
            raw("c", "x", 10.0),
            raw("d", "x", 10.5),
            raw("e", "x", 15.0),
            raw("f", "x", 15.0),
            raw("g", "y", 60.0),
        ]);
        assert_eq!((trend[6], changes), (150.0, vec!["e".into()]));
    }
}
