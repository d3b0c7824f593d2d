//! One solution in one recorded run, boiled down.

use std::sync::Arc;

use serde::Serialize;

use super::reading::{Measure, Readings};
use crate::model::comparison::{Ratio, Speed};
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
    /// Not every case passed, and it was not compared.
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
    pub(crate) outcome: Speed,
    pub(crate) against_commit: Option<String>,
    /// The name of the old solution.
    #[serde(skip)]
    pub(super) against: String,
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
    /// Whether a gap lies between this run and the one before.
    pub(crate) after_gap: bool,
    /// The largest peak of any case.
    pub(crate) memory_kib: Option<u64>,
    pub(crate) memory_step: Option<Ratio>,
    pub(crate) memory_trend: Option<Ratio>,
    pub(crate) memory_changed: bool,
    #[serde(skip)]
    time: Readings,
    #[serde(skip)]
    memory: Readings,
    /// Its place among the runs of all series.
    #[serde(skip)]
    pub(super) place: usize,
}

impl Point {
    pub(super) fn all_of(run: &Run) -> impl Iterator<Item = Self> {
        run.solutions.iter().map(move |solution| {
            let rows: Vec<&Row> =
                run.results.iter().filter(|row| row.solution == solution.name).collect();
            let readings = Readings::time(&rows, run.comparison.as_ref());
            let time = readings.all.value;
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
                    against: it.against.clone(),
                }),
                basis: Basis::Failed,
                step: None,
                trend: None,
                changed: false,
                after_gap: false,
                memory_kib: rows.iter().filter_map(|row| row.memory_kib).max(),
                memory_step: None,
                memory_trend: None,
                memory_changed: false,
                time: readings,
                memory: Readings::memory(&rows, run.comparison.as_ref()),
                place: 0,
            }
        })
    }

    pub(crate) fn time(&self) -> Option<Ratio> {
        Some(Ratio { ratio: self.time_us?, low: self.time_low_us?, high: self.time_high_us? })
    }

    pub(super) fn readings(&self, measure: Measure) -> &Readings {
        match measure {
            Measure::Time => &self.time,
            Measure::Memory => &self.memory,
        }
    }

    /// The commit that it was compared with.
    pub(super) fn base(&self) -> Option<&str> {
        self.comparison.as_ref()?.against_commit.as_deref()
    }

    /// A run with known failures has no time, but may have been compared on the other cases.
    pub(super) fn is_measured(&self) -> bool {
        self.time_us.is_some() || self.base().is_some()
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
