//! Recorded runs, and the trend in speed that they show.

mod point;
mod store;
mod trend;

use std::path::Path;

use serde::Serialize;

pub(crate) use point::{Basis, Point};
pub(crate) use store::{check_writable, is_record, record};
pub(crate) use trend::Change;

use crate::gate::git::Repository;
use crate::model::run::FORMAT_VERSION;
use crate::model::{Progress, Result};

#[derive(Serialize)]
pub(crate) struct History {
    version: u32,
    kind: &'static str,
    /// Oldest commit first.
    pub(crate) runs: Vec<Point>,
    pub(crate) changes: Vec<Change>,
}

impl History {
    /// Reads `folder`. A damaged file is skipped with a note.
    pub(crate) fn load(folder: &Path, progress: &Progress) -> Result<Self> {
        let mut runs = store::read_all(folder, progress)?;
        sort(&mut runs);
        let changes = trend::chain(&mut runs);
        Ok(Self { version: FORMAT_VERSION, kind: "history", runs, changes })
    }

    /// The runs of each solution.
    pub(crate) fn series(&self) -> Vec<Vec<&Point>> {
        let mut all: Vec<Vec<&Point>> = Vec::new();
        for point in &self.runs {
            match all.iter_mut().find(|series| series[0].is_same_series(point)) {
                Some(series) => series.push(point),
                None => all.push(vec![point]),
            }
        }
        all
    }
}

/// By commit time, with git's own order for the commits that it knows, since clocks lie.
fn sort(runs: &mut Vec<Point>) {
    // Commits may share a second, and then their recorded ancestors tell them apart.
    let older = |run: &Point| {
        run.comparison
            .as_ref()
            .and_then(|it| it.against_commit.clone())
            .filter(|it| Some(it) != run.commit.as_ref())
    };
    let parents: foldhash::HashMap<String, String> = runs
        .iter()
        .filter_map(|run| run.commit.clone().zip(run.parent.clone().or_else(|| older(run))))
        .collect();
    runs.sort_by_cached_key(|run| {
        let ancestors = std::iter::successors(run.commit.as_ref(), |hash| parents.get(*hash));
        (run.committed, ancestors.take(parents.len() + 1).count(), run.started.clone())
    });
    let hashes = runs.iter().filter_map(|run| run.commit.as_deref());
    let order =
        Repository::at(Path::new(".")).ok().and_then(|repository| repository.oldest_first(hashes));
    let ranks: foldhash::HashMap<String, usize> = order.into_iter().flatten().zip(1..).collect();
    // A commit that git does not know stays after the one before it.
    let mut rank = 0;
    let mut ranked: Vec<(usize, Point)> = Vec::new();
    for run in runs.drain(..) {
        rank = run.commit.as_ref().and_then(|hash| ranks.get(hash)).copied().unwrap_or(rank);
        ranked.push((rank, run));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    runs.extend(ranked.into_iter().map(|(_, run)| run));
}
