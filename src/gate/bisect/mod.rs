//! Finds the commit that made a solution slower.

mod search;

use std::rc::Rc;

use foldhash::HashMap;

use self::search::{Seen, search};
use super::bench::{Schedule, bench};
use super::revision::{Revision, Revisions};
use crate::model::comparison::{Bisection, Comparison, Search, Suspect};
use crate::model::run::short;
use crate::model::{Error, Result, Run};

struct Bisector<'a> {
    revisions: &'a Revisions<'a>,
    schedule: Schedule<'a>,
    /// Each commit that was built, or why it cannot be used.
    built: HashMap<String, std::result::Result<Rc<Revision>, Error>>,
    /// An inconclusive comparison leans to "slower" beyond this ratio.
    halfway: f64,
    /// The comparison that was made last.
    latest: Option<Comparison>,
}

/// Compares the ends of `range`, and if the newer trips the gate, looks for the commit that did it.
pub(crate) fn bisect(revisions: &Revisions, range: &str, schedule: Schedule) -> Result<Run> {
    let [old, new] = revisions.repository.ends(range)?;
    let way = revisions.repository.way(&old, &new)?;
    let built = HashMap::default();
    let mut bisector =
        Bisector { revisions, schedule, built, halfway: f64::INFINITY, latest: None };
    let unusable = |error: Error| error.hint("Both ends of the range must build and pass.");
    let old = bisector.build(&old)?.map_err(unusable)?;
    let new = bisector.build(&new)?.map_err(unusable)?;
    let mut run = bisector.bench(&new, &old)?;
    run.commit = Some(new.commit.clone());
    let Some(whole) = &run.comparison else {
        let row = run.results.iter().find(|row| row.went_wrong()).ok_or_else(interrupted)?;
        let message = format!("{} has {} on {}", short(&new.commit.hash), row.code(), row.case);
        return Err(unusable(Error::new(message))
            .hint("Raise the limit that it runs into, or leave the case out with --exclude."));
    };
    let mut found = Search::default();
    if whole.trips() {
        bisector.halfway = whole.cpu.ratio.sqrt().max(1.0 + schedule.margin);
        found = bisector.narrow(&way)?.unwrap_or_default();
    }
    found.builds = bisector.built.len();
    let first_slower = match &found.suspects[..] {
        [only] => Some(only.hash.clone()),
        _ => None,
    };
    run.elapsed_us = revisions.plan.finish(run.kind, &[], Vec::new()).elapsed_us;
    run.bisection = Some(Bisection { first_slower, search: found });
    Ok(run)
}

fn interrupted() -> Error {
    Error::new("the search was interrupted")
}

impl Bisector<'_> {
    fn build(&mut self, hash: &str) -> Result<std::result::Result<Rc<Revision>, Error>> {
        if !self.built.contains_key(hash) {
            let built = self.revisions.at(&self.revisions.repository.commit(hash)?)?;
            self.built.insert(hash.into(), built.and_then(Revision::working).map(Rc::new));
        }
        match self.revisions.plan.progress.cancel.is_due() {
            true => Err(interrupted()),
            false => Ok(self.built[hash].clone()),
        }
    }

    /// The cases that `old` fails are left out.
    fn bench(&self, new: &Revision, old: &Revision) -> Result<Run> {
        let (plan, baseline) = (self.revisions.plan, old.baseline());
        let schedule = Schedule { baseline: Some(&baseline), ..self.schedule };
        let solutions = std::slice::from_ref(&new.solution);
        let mut run = bench(plan, &plan.cases(), solutions, Some(&old.old_side()), schedule)?;
        run.baseline =
            Some(baseline.changes(&run, plan.problem.cases().iter().map(|it| &*it.name)))
                .filter(|_| !run.passed());
        if let Some(found) = &run.comparison {
            let [new, old] = [new, old].map(|it| short(&it.commit.hash));
            let memory = found.memory.as_ref().filter(|memory| memory.gated);
            let memory = memory.map(|it| format!(", memory {}", it.peak.as_size()));
            plan.progress.note(format!(
                "{new} against {old}: {}{}",
                found.cpu,
                memory.unwrap_or_default()
            ));
        }
        Ok(run)
    }

    fn compare(&mut self, new: &str, old: &str) -> Result<Seen> {
        let progress = self.revisions.plan.progress;
        self.latest = match (self.build(new)?, self.build(old)?) {
            (Ok(new), Ok(old)) if !new.fails_beyond(&old.baseline()) => {
                self.bench(&new, &old)?.comparison
            }
            (Ok(_), Ok(_)) => {
                progress.note(format!("skipped {}, which fails a case", short(new)));
                None
            }
            (Err(error), _) | (_, Err(error)) => {
                progress.note(format!("skipped: {error}"));
                None
            }
        };
        if progress.cancel.is_due() {
            return Err(interrupted());
        }
        Ok(match &self.latest {
            None => Seen::Unusable,
            Some(found) if found.trips() => Seen::Worse,
            Some(found) if found.is_open() => {
                Seen::Unsure { is_worse: found.cpu.ratio > self.halfway }
            }
            Some(_) => Seen::NoWorse,
        })
    }

    /// Searches a way whose last commit is worse than its first, and then any branch that the
    /// commit to blame merged.
    fn narrow(&mut self, way: &[String]) -> Result<Option<Search>> {
        let repository = &self.revisions.repository;
        let found = search(way.len(), &mut |new, old| self.compare(&way[new], &way[old]))?;
        let Some((good, bad)) = found else { return Ok(None) };
        let confirmation = self.latest.take();
        let parents = if good + 1 == bad { repository.parents(&way[bad])? } else { Vec::new() };
        for tip in parents.iter().filter(|parent| **parent != way[good]) {
            let Ok(fork) = repository.fork_point(tip, &way[good]) else { continue };
            if fork != *tip
                && self.compare(tip, &fork)? == Seen::Worse
                && let Some(mut inner) = self.narrow(&repository.way(&fork, tip)?)?
            {
                inner.merges.push(way[bad].clone());
                return Ok(Some(inner));
            }
        }
        let suspect = |hash: &String| {
            Ok(Suspect { hash: hash.clone(), subject: repository.commit(hash)?.subject })
        };
        let suspects = way[good + 1..=bad].iter().map(suspect).collect::<Result<_>>()?;
        Ok(Some(Search { suspects, confirmation, ..Search::default() }))
    }
}
