//! Measures past commits, each against the one before it.

use super::bench::{Schedule, bench};
use super::revision::{Revision, Revisions};
use crate::model::run::{Commit, short};
use crate::model::{Exit, Result, Run, Status};
use crate::problem::discover;
use crate::text::show;

/// How many commits before the first are tried, to find one that works.
const LOOK_BACK: usize = 5;

pub(crate) struct Measured {
    /// Failed if any commit was wrong, and broken if any did not build.
    pub(crate) exit: Exit,
    /// The run of the last commit, with the commit before the first as its baseline; or why there
    /// is none.
    pub(crate) last: Option<Result<Run>>,
}

/// The nearest commit before `first` at which the solution works.
fn working_before(revisions: &Revisions, first: &Commit) -> Result<Option<Revision>> {
    let Some(parent) = &first.parent else { return Ok(None) };
    let repository = &revisions.repository;
    for hash in repository.latest(&repository.resolve(parent)?, LOOK_BACK)? {
        if let Ok(found) = revisions.at(&repository.commit(&hash)?)?.and_then(Revision::working) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

fn result_of(run: &Run) -> String {
    match (run.results.iter().find(|row| row.went_wrong()), &run.comparison) {
        (None, Some(comparison)) => comparison.cpu.to_string(),
        (Some(_), Some(comparison)) => format!("{}, on the cases that it passes", comparison.cpu),
        (Some(row), None) => format!("{} on {}", row.code(), show::line(&row.case)),
        (None, None) => "timed, but no working commit before it to compare with".into(),
    }
}

/// Hands `record` a run for each of `hashes`, oldest first. A commit that does not build, or that
/// brings a failure, is stepped over: the next is compared with the one before. A failure that
/// stays is left out of the comparisons from then on.
pub(crate) fn measure(
    revisions: &Revisions,
    hashes: &[String],
    schedule: Schedule,
    record: &mut dyn FnMut(&Run) -> Result<()>,
) -> Result<Measured> {
    let (plan, repository) = (revisions.plan, &revisions.repository);
    let (cases, mut measured) = (plan.problem.cases(), Measured { exit: Exit::Passed, last: None });
    let Some(first) = hashes.first() else { return Ok(measured) };
    let case_set = plan.pool().install(|| discover::fingerprint(cases));
    let mut old = working_before(revisions, &repository.commit(first)?)?;
    let at_start = old.as_ref().map(|old| old.baseline_on_old_cases(plan));
    let mut known = old.as_ref().map(|old| old.baseline());
    for (number, hash) in (1..).zip(hashes) {
        let built = revisions.at(&repository.commit(hash)?)?;
        if plan.progress.cancel.is_due() {
            break;
        }
        let this = match built {
            Ok(this) => this,
            Err(error) => {
                plan.progress.warn(format!("skipped {}", error.with_hints().replace('\n', " ")));
                (measured.exit, measured.last) = (Exit::Broken, Some(Err(error)));
                continue;
            }
        };
        let solutions = std::slice::from_ref(&this.solution);
        let old_side = old.as_ref().map(|old| old.old_side());
        let schedule = Schedule { baseline: known.as_ref(), ..schedule };
        // The two may pass no case in common.
        let mut run = bench(plan, cases, solutions, old_side.as_ref(), schedule)
            .or_else(|_| bench(plan, cases, solutions, None, schedule))?;
        if plan.progress.cancel.is_due() {
            break;
        }
        (run.commit, run.case_set) = (Some(this.commit.clone()), Some(case_set.clone()));
        record(&run)?;
        plan.progress.note(format!(
            "{number}/{} {}: {}",
            hashes.len(),
            short(hash),
            result_of(&run)
        ));
        measured.exit = measured.exit.max(match run.count(Status::Error) {
            0 => Exit::failed_if(run.count(Status::Fail) > 0),
            _ => Exit::Broken,
        });
        run.baseline =
            at_start.as_ref().map(|it| it.changes(&run, cases.iter().map(|it| &*it.name)));
        measured.last = Some(Ok(run));
        if this.passes_any() {
            let brings_failure = known.as_ref().is_some_and(|known| this.fails_beyond(known));
            known = Some(this.baseline());
            old = if brings_failure { old } else { Some(this) };
        }
    }
    Ok(measured)
}
