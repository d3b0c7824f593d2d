//! Measures a range of past commits, each against the one before it.

use super::bench::{OldSide, Schedule, bench};
use super::revision::Revisions;
use crate::engine::Plan;
use crate::model::run::{Commit, short};
use crate::model::{Error, Exit, Result, Run, Status};
use crate::problem::discover::{self, Case};
use crate::text::show;

/// Hands `record` a run for each commit. A commit that does not build or pass is stepped over, so
/// that the next is compared with the last good one. A past slowdown is no failure.
pub(crate) fn measure(
    plan: &Plan,
    revisions: &Revisions,
    range: &str,
    cases: &[Case],
    schedule: Schedule,
    record: impl Fn(&Run) -> Result<()>,
) -> Result<Exit> {
    let commits = revisions.repository.range(range)?;
    let first = commits.first().ok_or_else(|| {
        Error::new(format!("the range {} holds no commits", show::line(range)))
            .hint("The older end comes first: --range HEAD~10..HEAD")
    })?;
    let case_set = plan.pool().install(|| discover::fingerprint(cases));
    let rival_at = |commit: &Commit| {
        Ok(OldSide { solution: revisions.at(Some(commit))?, commit: Some(commit.hash.clone()) })
    };
    let mut previous = revisions
        .repository
        .commit(&format!("{}^", first.hash))
        .and_then(|parent| rival_at(&parent))
        .ok();
    let mut exit = Exit::Passed;
    for (number, commit) in commits.iter().enumerate() {
        let measured = rival_at(commit).and_then(|this: OldSide| {
            let solutions = std::slice::from_ref(&this.solution);
            // The commit before the range may be wrong on every case.
            let run = bench(plan, cases, solutions, previous.as_ref(), schedule)
                .or_else(|_| bench(plan, cases, solutions, None, schedule))?;
            Ok((this, run))
        });
        if plan.progress.cancel.is_due() {
            break;
        }
        let (this, mut run) = match measured {
            Ok(measured) => measured,
            Err(error) => {
                plan.progress.warn(format!("skipped {}", error.with_hints().replace('\n', " ")));
                exit = Exit::Broken;
                continue;
            }
        };
        (run.commit, run.case_set) = (Some(commit.clone()), Some(case_set.clone()));
        record(&run)?;
        let result = match (run.results.iter().find(|row| row.went_wrong()), &run.comparison) {
            (Some(row), _) => format!("{} on {}", row.code(), row.case),
            (None, Some(comparison)) => comparison.cpu.to_string(),
            (None, None) => "timed, but no working commit before it to compare with".into(),
        };
        plan.progress.note(format!(
            "{}/{} {}: {result}",
            number + 1,
            commits.len(),
            short(&commit.hash)
        ));
        let failed = run.count(Status::Fail) > 0;
        exit = exit.max(if run.count(Status::Error) > 0 {
            Exit::Broken
        } else {
            Exit::failed_if(failed)
        });
        if !failed {
            previous = Some(this);
        }
    }
    Ok(exit)
}
