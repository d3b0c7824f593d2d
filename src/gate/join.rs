//! Joins shards, or separate runs, into what one run would have given.

use std::path::PathBuf;

use super::stored;
use crate::model::run::{Changes, Key, SolutionInfo};
use crate::model::{Error, Result, Run};
use crate::text::{natural, show};

pub(crate) fn join(paths: &[PathBuf]) -> Result<Run> {
    let mut runs = paths
        .iter()
        .map(|path| Ok((show::path(path), stored::load(path)?)))
        .collect::<Result<Vec<_>>>()?;
    check_shards(&runs)?;
    runs.sort_by_key(|(_, run)| run.shard.map(|shard| shard.index));
    let mut runs = runs.into_iter();
    let (first, mut whole) = runs.next().ok_or_else(|| Error::new("name at least one run file"))?;
    whole.shard = None;
    for (name, run) in runs {
        let differs =
            |what: &str| Err(Error::new(format!("{first} and {name} cannot be joined: {what}")));
        if run.shard.is_none() && (run.verification.is_some() || whole.verification.is_some()) {
            return differs("runs of verify join only as shards; report each by itself");
        } else if run.kind != whole.kind {
            return differs("they are from different commands");
        } else if run.comparison.is_some() || whole.comparison.is_some() {
            return differs("a speed comparison covers its own cases only; report each by itself");
        } else if run.baseline.is_some() != whole.baseline.is_some() {
            return differs("only one was run with --baseline");
        }
        absorb(&mut whole, run);
    }
    let solutions = whole.solutions.clone();
    whole.results.sort_by_cached_key(|row| order(&row.case, &row.solution, &solutions));
    if let Some([row, _]) = whole
        .results
        .windows(2)
        .find(|pair| (&pair[0].case, &pair[0].solution) == (&pair[1].case, &pair[1].solution))
    {
        return Err(Error::new(format!(
            "{} has two results for {}",
            show::line(&row.case),
            show::line(&row.solution)
        ))
        .hint("Name each run file once. To compare two runs, use --baseline."));
    }
    if let Some(Changes { newly_failing, newly_passing, added, vanished }) = &mut whole.baseline {
        // What one run lacks, another may have.
        let present: foldhash::HashSet<_> =
            whole.results.iter().map(|row| (&row.case, &row.solution)).collect();
        vanished.retain(|key| !present.contains(&(&key.case, &key.solution)));
        for list in [newly_failing, newly_passing, added, vanished] {
            list.sort_by_cached_key(|Key { case, solution }| {
                (order(case, solution, &solutions), solution.clone())
            });
            list.dedup();
        }
    }
    whole.add_up();
    Ok(whole)
}

fn order(
    case: &str,
    solution: &str,
    solutions: &[SolutionInfo],
) -> (Vec<u8>, String, Option<usize>) {
    (
        natural::key(case),
        case.to_owned(),
        solutions.iter().position(|known| *known.name == *solution),
    )
}

fn absorb(whole: &mut Run, mut run: Run) {
    if whole.scheme != run.scheme {
        // They are of different problems, whose scores do not add up.
        whole.scheme = None;
        whole.solutions.iter_mut().chain(&mut run.solutions).for_each(|it| it.groups.clear());
    }
    whole.started = whole.started.clone().min(run.started);
    whole.elapsed_us = whole.elapsed_us.max(run.elapsed_us);
    whole.interrupted = whole.interrupted.or(run.interrupted);
    whole.case_set = whole.case_set.take().filter(|set| Some(set) == run.case_set.as_ref());
    run.solutions.retain(|new| whole.solutions.iter().all(|known| known.name != new.name));
    whole.solutions.append(&mut run.solutions);
    whole.results.append(&mut run.results);
    if let (Some(all), Some(mut more)) = (&mut whole.verification, run.verification) {
        all.packages.append(&mut more.packages);
        all.submissions.append(&mut more.submissions);
        all.invalid.append(&mut more.invalid);
    }
    if let (Some(all), Some(mut more)) = (&mut whole.baseline, run.baseline) {
        all.newly_failing.append(&mut more.newly_failing);
        all.newly_passing.append(&mut more.newly_passing);
        all.added.append(&mut more.added);
        all.vanished.append(&mut more.vanished);
    }
}

/// The name of a term on which two runs differ.
fn other_term<'a>(a: &'a Run, b: &'a Run) -> Option<&'a str> {
    let Some((ours, theirs)) = a.conditions.as_ref().zip(b.conditions.as_ref()) else {
        // A run of release 0.1.0 has only the words.
        return (a.terms != b.terms).then_some("see their terms");
    };
    ours.keys()
        .chain(theirs.keys())
        .find(|name| ours.get(*name) != theirs.get(*name))
        .map(|it| &**it)
}

fn other_source((a, b): (&SolutionInfo, &SolutionInfo)) -> bool {
    a.source_hash.as_ref().zip(b.source_hash.as_ref()).is_some_and(|(a, b)| a != b)
}

fn check_shards(runs: &[(String, Run)]) -> Result<()> {
    let Some((first, model)) = runs.iter().find(|(_, run)| run.shard.is_some()) else {
        return Ok(());
    };
    let count = model.shard.map_or(0, |shard| shard.count);
    let names = |run: &Run| run.solutions.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
    let hash = |run: &Run| run.commit.as_ref().map(|commit| commit.hash.clone());
    let is_contest = model.verification.is_some();
    let mut seen = std::collections::BTreeMap::new();
    for (name, run) in runs {
        let term = other_term(run, model)
            .map(|name| format!("has other limits or comparing flags ({}) than", show::line(name)));
        let misfit = match run.shard {
            None => "is no shard, unlike",
            Some(shard) if shard.count != count => "has another number of shards than",
            _ if run.case_set != model.case_set => "is from another case set than",
            _ if term.is_some() => term.as_deref().unwrap_or_default(),
            // Each shard of a contest has packages, and so submissions, of its own.
            _ if !is_contest && names(run) != names(model) => "grades other solutions than",
            _ if !is_contest && run.solutions.iter().zip(&model.solutions).any(other_source) => {
                "grades another version of the solution than"
            }
            _ if hash(run).zip(hash(model)).is_some_and(|(a, b)| a != b) => {
                "is from another commit than"
            }
            Some(shard) => match seen.insert(shard.index, name) {
                Some(other) => {
                    return Err(Error::new(format!(
                        "shard {}/{count} is repeated: {other} and {name}",
                        shard.index
                    ))
                    .hint("Name each shard's file once."));
                }
                None => continue,
            },
        };
        return Err(Error::new(format!("{name} {misfit} {first}"))
            .hint("Run every shard with the same files and flags."));
    }
    let missing: Vec<String> = (1..=count)
        .filter(|index| !seen.contains_key(index))
        .take(6)
        .map(|index| format!("{index}/{count}"))
        .collect();
    match missing.is_empty() {
        true => Ok(()),
        false => Err(Error::new(format!(
            "{} of {count} shards missing: {}",
            count - seen.len(),
            missing.join(", ")
        ))
        .hint("Run each with --shard and --json, and name all the files.")),
    }
}
