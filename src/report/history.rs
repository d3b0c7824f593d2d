//! The trend across commits: in the terminal, as a page, and for other tools.

use std::io::{self, Write};

use serde_json::json;

use super::csv::Sheet;
use super::screen::{BAD, BOLD, DIM, GOOD, ODD, PLAIN, Screen, cell};
use super::{html, json};
use crate::history::{Basis, History, Point};
use crate::model::comparison::Ratio;
use crate::model::run::short;
use crate::model::units;
use crate::text::show;

/// How many of a series' latest runs the terminal lists.
const LATEST: usize = 15;

/// What the reader must know before comparing the times of a series.
fn caveats(series: &[&Point]) -> Vec<&'static str> {
    let differs =
        |differ: fn(&Point, &Point) -> bool| series.windows(2).any(|pair| differ(pair[0], pair[1]));
    let caveats = [
        (
            series.last().is_some_and(|point| point.time_us.is_none()),
            "The latest run failed, so the exports for other tools hold the last one that passed.",
        ),
        (
            series.iter().any(|point| point.dirty),
            "A + marks a run with uncommitted changes, for which no commit is blamed.",
        ),
        (
            differs(|a, b| a.machine != b.machine),
            "These runs come from different machines, so their raw times cannot be compared. Only a paired step carries the trend across.",
        ),
        (
            differs(|a, b| a.case_set != b.case_set),
            "These runs used different case sets, so their raw times cannot be compared. Only a paired step carries the trend across.",
        ),
        (
            series.iter().any(|point| point.basis == Basis::Raw),
            "Steps from raw times are rough, and only large ones count as changes. `bench --against-rev REV --record` gives paired ones.",
        ),
    ];
    caveats.into_iter().filter_map(|(holds, text)| holds.then_some(text)).collect()
}

fn sparkline(series: &[&Point]) -> String {
    let levels: Vec<f64> =
        series.iter().filter_map(|point| Some(point.trend?.ratio.ln())).collect();
    let levels = &levels[levels.len().saturating_sub(60)..];
    let low = levels.iter().copied().fold(f64::INFINITY, f64::min);
    // Noise of a percent must not fill the whole height.
    let span = levels.iter().map(|level| level - low).fold(0.1, f64::max);
    levels
        .iter()
        .map(|level| {
            ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█']
                [((level - low) / span * 7.0).round() as usize % 8]
        })
        .collect()
}

pub(crate) fn terminal(history: &History) -> Screen {
    let mut screen = Screen::default();
    let style = |ratio: Ratio| if ratio.ratio > 1.0 { BAD } else { GOOD };
    for series in history.series() {
        screen.gap();
        screen.labelled(
            ("", BOLD),
            &format!(
                "{}: {} {}",
                series[0].series(),
                show::count(series.len(), "run"),
                sparkline(&series)
            ),
            2,
        );
        let row = |point: &&Point| {
            let step = point.step.map(|step| {
                (
                    format!("{:+.1}%", (step.ratio - 1.0) * 100.0),
                    if point.changed { style(step) } else { PLAIN },
                )
            });
            let is_sound = matches!(point.basis, Basis::First | Basis::Paired | Basis::Raw);
            vec![
                cell(point.label()),
                cell(point.time_us.map_or("-".into(), units::time)),
                cell(point.trend.map_or("-".into(), |trend| format!("{:.3}×", trend.ratio))),
                step.unwrap_or(cell("-")),
                (point.basis.name().into(), if is_sound { DIM } else { ODD }),
                cell(&point.subject),
            ]
        };
        let latest = &series[series.len().saturating_sub(LATEST)..];
        screen.table(
            &["<commit", "per case", "trend", "step", "<basis", "<subject"],
            latest.iter().map(row).collect(),
        );
        for caveat in caveats(&series) {
            screen.labelled(("Note", ODD), &format!(": {caveat}"), 2);
        }
    }
    screen.gap();
    if history.changes.is_empty() {
        screen.text("No commit changed the speed beyond noise.");
    }
    for change in &history.changes {
        let words = match change.since.as_deref().map(short) {
            None => format!(" made {} {}: {}", change.solution, change.ratio, change.subject),
            Some(since) => format!(
                ", or an unrecorded commit before it, made {} {}. `bench --range {since}..{}` tells which.",
                change.solution,
                change.ratio,
                short(&change.commit)
            ),
        };
        screen.labelled((&show::line(short(&change.commit)), style(change.ratio)), &words, 2);
    }
    screen
}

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
    for point in &history.runs {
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
    history.series().into_iter().filter_map(|series| {
        series.into_iter().rev().find_map(|point| Some((point, point.time()?)))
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

/// The Bencher Metric Format, in nanoseconds.
pub(crate) fn bencher(history: &History, out: &mut dyn Write) -> io::Result<()> {
    let entry = |(point, time): (&Point, Ratio)| {
        (
            point.series(),
            json!({ "latency": { "value": time.ratio * 1e3, "lower_value": time.low * 1e3, "upper_value": time.high * 1e3 } }),
        )
    };
    json::write(&latest(history).map(entry).collect::<serde_json::Map<_, _>>(), out)
}

pub(crate) fn html(history: &History, out: &mut dyn Write) -> io::Result<()> {
    let point = |point: &&Point| {
        json!({
            "label": show::line(&point.label()),
            "subject": show::line(&point.subject),
            "time": point.time_us,
            "trend": point.trend,
            "step": point.step.map(|step| step.to_string()),
            "slower": point.step.is_some_and(|step| step.ratio > 1.0),
            "basis": point.basis.name(),
            "broken": matches!(point.basis, Basis::OtherMachine | Basis::OtherCases),
            "changed": point.changed,
        })
    };
    let series = |series: &Vec<&Point>| json!({ "name": show::line(&series[0].series()), "caveats": caveats(series), "points": series.iter().map(point).collect::<Vec<_>>() });
    html::page(
        "simgrade history",
        include_str!("pages/history.js"),
        &history.series().iter().map(series).collect::<Vec<_>>(),
        out,
    )
}
