//! What one run measured, for all its cases together and for each alone.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use crate::model::comparison::{Comparison, Ratio};
use crate::model::{Row, Status};

/// What the history follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Measure {
    Time,
    Memory,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reading {
    /// Microseconds or KiB, with a 99% interval.
    pub(super) value: Option<Ratio>,
    /// Against the old side of the run's comparison.
    pub(super) paired: Option<Ratio>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Readings {
    /// The geometric mean of the cases. It has a value only if every case has one.
    pub(super) all: Reading,
    pub(super) cases: HashMap<Arc<str>, Reading>,
    /// The margin of the comparison.
    pub(super) margin: f64,
    /// Whether the comparison found a change.
    pub(super) moved: bool,
}

/// The normal quantile of a 99% interval.
pub(super) const Z_99: f64 = 2.576;

/// The logarithm of a row's CPU time, and its variance.
fn log_time(row: &Row) -> Option<(f64, f64)> {
    let time = row.cpu_us.or(row.time_us)?.max(1e-3);
    // The standard error of a median, from the quartiles.
    let variance = row.timing.as_ref().map_or(0.0, |timing| {
        (0.93 * (timing.cpu_high_us - timing.cpu_low_us) / time).powi(2)
            / timing.rounds.max(1) as f64
    });
    Some((time.ln(), variance))
}

fn log_memory(row: &Row) -> Option<(f64, f64)> {
    Some(((row.memory_kib?.max(1) as f64).ln(), 0.0))
}

impl Readings {
    pub(super) fn time(rows: &[&Row], comparison: Option<&Comparison>) -> Self {
        let mut readings = Self::raw(rows, log_time);
        if let Some(found) = comparison {
            readings.pair(found.cpu, found.cases.iter().map(|it| (&it.case, it.cpu)));
            (readings.margin, readings.moved) = (found.margin, found.outcome.is_a_change());
        }
        readings
    }

    pub(super) fn memory(rows: &[&Row], comparison: Option<&Comparison>) -> Self {
        let mut readings = Self::raw(rows, log_memory);
        if let Some(found) = comparison.and_then(|it| it.memory.as_ref()) {
            readings.pair(found.peak, found.cases.iter().map(|it| (&it.case, it.peak)));
            (readings.margin, readings.moved) = (found.margin, found.outcome.is_a_change());
        }
        readings
    }

    fn raw(rows: &[&Row], log: fn(&Row) -> Option<(f64, f64)>) -> Self {
        let (mut readings, mut logs, mut variances) = (Self::default(), 0.0, 0.0);
        for row in rows.iter().filter(|row| row.status == Status::Pass) {
            let Some((log, variance)) = log(row) else { continue };
            (logs, variances) = (logs + log, variances + variance);
            let value = Some(Ratio::from_log(log, Z_99 * variance.sqrt()));
            readings.cases.insert(row.case.clone(), Reading { value, paired: None });
        }
        let count = rows.len() as f64;
        readings.all.value = (readings.cases.len() == rows.len() && count > 0.0)
            .then(|| Ratio::from_log(logs / count, Z_99 * variances.sqrt() / count));
        readings
    }

    fn pair<'a>(&mut self, all: Ratio, cases: impl Iterator<Item = (&'a Arc<str>, Ratio)>) {
        self.all.paired = Some(all);
        for (case, ratio) in cases {
            self.cases.entry(case.clone()).or_default().paired = Some(ratio);
        }
    }

    /// The reading of one case, or of all together.
    pub(super) fn of(&self, case: Option<&str>) -> Reading {
        case.map_or(self.all, |case| self.cases.get(case).copied().unwrap_or_default())
    }
}
