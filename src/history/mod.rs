//! Recorded runs, and the trend in time and memory that they show.

mod creep;
mod link;
mod point;
mod reading;
mod series;
mod store;
#[cfg(test)]
mod tests;
mod trend;

use std::path::{Path, PathBuf};

use serde::Serialize;

pub(crate) use point::{Basis, Point};
pub(crate) use reading::Measure;
pub(crate) use series::{Change, Creep, Gap, Mover, Series};
pub(crate) use store::{check_writable, is_record, record};

use crate::exec::Scratch;
use crate::gate::git::Repository;
use crate::model::run::FORMAT_VERSION;
use crate::model::{Error, Progress, Result};

/// The folder of the history, unless the user names another.
pub(crate) const USUAL_FOLDER: &str = "reports/history";

/// Where the runs are kept.
pub(crate) enum Home {
    Folder(PathBuf),
    Branch(String),
}

pub(crate) struct History {
    pub(crate) series: Vec<Series>,
    pub(crate) home: Home,
}

impl History {
    /// Reads `folder`. A damaged file is skipped with a note.
    pub(crate) fn load(folder: &Path, progress: &Progress) -> Result<Self> {
        let mut runs = store::read_all(folder, progress)?;
        sort(&mut runs);
        Ok(Self::new(runs, Home::Folder(folder.into())))
    }

    /// Reads the branch `name` of the current repository, as it was last fetched.
    pub(crate) fn load_branch(name: &str, progress: &Progress) -> Result<Self> {
        let repository = Repository::at(Path::new("."))?;
        let tip = repository.branch(name, "origin")?;
        let scratch =
            Scratch::new().map_err(|error| Error::io("write to", &std::env::temp_dir(), &error))?;
        let folder = scratch.path().join("history");
        repository.export(&tip, &folder)?;
        Ok(Self { home: Home::Branch(name.into()), ..Self::load(&folder, progress)? })
    }

    /// From runs in the order of their commits.
    fn new(runs: Vec<Point>, home: Home) -> Self {
        let mut all: Vec<Vec<Point>> = Vec::new();
        for (place, mut point) in runs.into_iter().enumerate() {
            point.place = place;
            // A single timing from `grade` is not like a warm median from `bench`.
            let called = |name: &str| {
                let lasts = all.iter().filter_map(|series| series.last());
                lasts
                    .into_iter()
                    .position(|it| *it.solution == *name && it.command == point.command)
            };
            // The solution may have had another name at the commit that it was compared with.
            let former = point.comparison.as_ref().filter(|it| it.against_commit.is_some());
            match called(&point.solution).or_else(|| called(&former?.against)) {
                Some(series) => all[series].push(point),
                None => all.push(vec![point]),
            }
        }
        Self { series: all.into_iter().map(Series::new).collect(), home }
    }

    /// The runs of all series, oldest commit first.
    pub(crate) fn runs(&self) -> Vec<&Point> {
        let mut runs = Vec::from_iter(self.series.iter().flat_map(|series| &series.points));
        runs.sort_by_key(|point| point.place);
        runs
    }
}

impl Serialize for History {
    fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Stored<'a> {
            version: u32,
            kind: &'static str,
            runs: Vec<&'a Point>,
            changes: Vec<&'a Change>,
            memory_changes: Vec<&'a Change>,
            creep: Vec<&'a Creep>,
            gaps: Vec<&'a Gap>,
        }
        let changes = self.series.iter().flat_map(|series| &series.changes);
        let (changes, memory_changes) = changes.partition(|it| it.measure == Measure::Time);
        Stored {
            version: FORMAT_VERSION,
            kind: "history",
            runs: self.runs(),
            changes,
            memory_changes,
            creep: self.series.iter().flat_map(|series| &series.creep).collect(),
            gaps: self.series.iter().flat_map(|series| &series.gaps).collect(),
        }
        .serialize(to)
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
