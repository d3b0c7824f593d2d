//! One solution in one recorded run, boiled down.

use std::sync::Arc;

use serde::Serialize;

use crate::model::comparison::{Outcome, Ratio};
use crate::model::run::{Kind, Machine, short};
use crate::model::{Row, Run, Status};

/// What a step in the trend rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Basis {
    First,
    /// A paired comparison, which holds on any machine.
    Paired,
    /// Times from separate runs, on one machine and one case set.
    Raw,
    /// Not comparable, so the trend goes on level.
    OtherMachine,
    OtherCases,
    /// Not every case passed, so it has no time.
    Failed,
}

impl Basis {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::First => "first run",
            Self::Paired => "paired",
            Self::Raw => "raw times",
            Self::OtherMachine => "other machine",
            Self::OtherCases => "other cases",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Paired {
    #[serde(flatten)]
    pub(crate) ratio: Ratio,
    pub(crate) outcome: Outcome,
    pub(crate) against_commit: Option<String>,
    #[serde(skip)]
    pub(super) margin: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Point {
    pub(crate) commit: Option<String>,
    #[serde(skip)]
    pub(super) parent: Option<String>,
    pub(crate) dirty: bool,
    pub(crate) subject: String,
    #[serde(skip)]
    pub(super) committed: Option<i64>,
    pub(crate) started: String,
    pub(crate) solution: Arc<str>,
    /// The command that made the run.
    pub(crate) command: Kind,
    pub(crate) machine: Machine,
    pub(crate) case_set: Option<String>,
    pub(crate) cases: usize,
    pub(crate) passed: usize,
    /// The geometric mean of the cases' CPU times, with a 99% interval.
    pub(crate) time_us: Option<f64>,
    pub(crate) time_low_us: Option<f64>,
    pub(crate) time_high_us: Option<f64>,
    pub(crate) comparison: Option<Paired>,
    pub(crate) basis: Basis,
    /// Against the run before.
    pub(crate) step: Option<Ratio>,
    /// Against the first run.
    pub(crate) trend: Option<Ratio>,
    /// Whether speed really changed here.
    pub(crate) changed: bool,
}

/// The geometric mean of the times of `rows`, with its interval.
fn mean_time(rows: &[&Row]) -> Option<Ratio> {
    let (mut logs, mut variance) = (0.0, 0.0);
    for row in rows {
        let time = row.cpu_us.or(row.time_us).filter(|_| row.status == Status::Pass)?.max(1e-3);
        logs += time.ln();
        if let Some(timing) = &row.timing {
            // The standard error of a median, from the quartiles.
            variance += (0.93 * (timing.cpu_high_us - timing.cpu_low_us) / time).powi(2)
                / timing.rounds.max(1) as f64;
        }
    }
    let count = rows.len() as f64;
    (count > 0.0).then(|| Ratio::from_log(logs / count, 2.576 * variance.sqrt() / count))
}

impl Point {
    pub(super) fn all_of(run: &Run) -> impl Iterator<Item = Self> {
        run.solutions.iter().map(move |solution| {
            let rows: Vec<&Row> =
                run.results.iter().filter(|row| row.solution == solution.name).collect();
            let time = mean_time(&rows);
            let shard = run
                .shard
                .map(|shard| format!("-{}/{}", shard.index, shard.count))
                .unwrap_or_default();
            Self {
                commit: run.commit.as_ref().map(|commit| commit.hash.clone()),
                parent: run.commit.as_ref().and_then(|commit| commit.parent.clone()),
                dirty: run.commit.as_ref().is_some_and(|commit| commit.dirty),
                subject: run
                    .commit
                    .as_ref()
                    .map(|commit| commit.subject.clone())
                    .unwrap_or_default(),
                committed: run.commit.as_ref().map(|commit| commit.time),
                started: run.started.clone(),
                solution: solution.name.clone(),
                command: run.kind,
                machine: run.machine.clone(),
                case_set: run.case_set.as_ref().map(|hash| format!("{hash}{shard}")),
                cases: rows.len(),
                passed: rows.iter().filter(|row| row.status == Status::Pass).count(),
                time_us: time.map(|time| time.ratio),
                time_low_us: time.map(|time| time.low),
                time_high_us: time.map(|time| time.high),
                comparison: run.comparison.as_ref().map(|it| Paired {
                    ratio: it.cpu,
                    outcome: it.outcome,
                    against_commit: it.against_commit.clone(),
                    margin: it.margin,
                }),
                basis: Basis::Failed,
                step: None,
                trend: None,
                changed: false,
            }
        })
    }

    pub(crate) fn time(&self) -> Option<Ratio> {
        Some(Ratio { ratio: self.time_us?, low: self.time_low_us?, high: self.time_high_us? })
    }

    /// A single timing from `grade` is not like a warm median from `bench`.
    pub(super) fn is_same_series(&self, other: &Self) -> bool {
        self.solution == other.solution && self.command == other.command
    }

    /// The name of its series.
    pub(crate) fn series(&self) -> String {
        format!("{}{}", self.solution, if self.command == Kind::Grade { " (graded)" } else { "" })
    }

    /// The short hash, with `+` for uncommitted changes.
    pub(crate) fn label(&self) -> String {
        format!(
            "{}{}",
            self.commit.as_deref().map_or("-", short),
            if self.dirty { "+" } else { "" }
        )
    }
}
