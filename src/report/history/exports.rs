//! The history for other tools.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use crate::history::{History, Point};
use crate::model::comparison::Ratio;
use crate::report::csv::Sheet;
use crate::report::json;
use crate::text::show;

pub(crate) fn csv(history: &History, for_excel: bool, out: &mut dyn Write) -> io::Result<()> {
    let headings = [
        "commit",
        "dirty",
        "started",
        "solution",
        "machine",
        "case_set",
        "basis",
        "changed",
        "subject",
        "cases",
        "passed",
        "time_us",
        "time_low_us",
        "time_high_us",
        "step",
        "step_low",
        "step_high",
        "trend",
        "trend_low",
        "trend_high",
    ];
    let mut sheet = Sheet::new(out, for_excel, &headings)?;
    for point in history.runs() {
        let (dirty, changed, machine) = (
            point.dirty.to_string(),
            point.changed.to_string(),
            format!("{} ({})", point.machine.host, point.machine.cpu),
        );
        let [commit, case_set] =
            [&point.commit, &point.case_set].map(|hash| hash.as_deref().unwrap_or(""));
        for text in [
            commit,
            &dirty,
            &point.started,
            &point.solution,
            &machine,
            case_set,
            point.basis.name(),
            &changed,
            &point.subject,
        ] {
            sheet.text(text)?;
        }
        [point.cases, point.passed]
            .into_iter()
            .try_for_each(|count| sheet.count(Some(count as u64)))?;
        [point.time_us, point.time_low_us, point.time_high_us]
            .into_iter()
            .try_for_each(|time| sheet.thousandths(time))?;
        for ratio in [point.step, point.trend] {
            [ratio.map(|it| it.ratio), ratio.map(|it| it.low), ratio.map(|it| it.high)]
                .into_iter()
                .try_for_each(|it| sheet.number(it))?;
        }
        sheet.end_row()?;
    }
    sheet.finish()
}

/// The last run of each series that has a time, with that time.
fn latest(history: &History) -> impl Iterator<Item = (&Point, Ratio)> {
    history.series.iter().filter_map(|series| {
        series.points.iter().rev().find_map(|point| Some((point, point.time()?)))
    })
}

/// For github-action-benchmark's `customSmallerIsBetter`.
pub(crate) fn github_action_benchmark(history: &History, out: &mut dyn Write) -> io::Result<()> {
    let entry = |(point, time): (&Point, Ratio)| {
        json!({
            "name": point.series(),
            "unit": "us",
            "value": time.ratio,
            "range": format!("± {:.3}", (time.high - time.low) / 2.0),
            "extra": format!("commit {}, {} on {}", point.label(), show::count(point.cases, "case"), point.machine.cpu),
        })
    };
    json::write(&latest(history).map(entry).collect::<Vec<_>>(), out)
}

/// Bencher counts latency in nanoseconds.
fn latency(time: Ratio) -> Value {
    json!({ "value": time.ratio * 1e3, "lower_value": time.low * 1e3, "upper_value": time.high * 1e3 })
}

/// Version 0 of the Bencher Metric Format.
pub(crate) fn bencher(history: &History, out: &mut dyn Write) -> io::Result<()> {
    let entry =
        |(point, time): (&Point, Ratio)| (point.series(), json!({ "latency": latency(time) }));
    json::write(&latest(history).map(entry).collect::<Map<_, _>>(), out)
}

/// Version 1 of the Bencher Metric Format, with peak memory in bytes.
pub(crate) fn bencher_v1(history: &History, out: &mut dyn Write) -> io::Result<()> {
    let entry = |(point, time): (&Point, Ratio)| {
        let mut measures = json!({ "latency": latency(time) });
        if let Some(kib) = point.memory_kib {
            measures["peak-memory"] = json!({ "value": kib as f64 * 1024.0 });
        }
        (point.series(), json!([{ "measures": measures }]))
    };
    json::write(&latest(history).map(entry).collect::<Map<_, _>>(), out)
}
