//! The history as a page.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};

use super::findings::{Finding, caveats, findings, worded};
use crate::history::{History, Measure, Mover, Point, Series};
use crate::model::comparison::Ratio;
use crate::report::html;
use crate::text::show;

/// How many of the cases that moved are listed at each finding.
const MOVERS: usize = 10;

/// For each run that has a reading, the logarithm of its trend and the half-width of that, in
/// ten-thousandths. Whole numbers keep a page of many runs and cases small.
type Line = Vec<Option<[i32; 2]>>;

#[derive(Serialize)]
struct Plotted {
    name: String,
    time: Line,
    memory: Line,
}

#[derive(Serialize)]
struct Shown {
    name: String,
    caveats: Vec<&'static str>,
    points: Vec<Value>,
    findings: Vec<Value>,
    /// All cases together, and then each alone.
    lines: Vec<Plotted>,
}

fn plotted(series: &Series, case: Option<&str>) -> Plotted {
    let compact =
        |it: Ratio| [it.ratio.ln(), it.half_width()].map(|log| (log * 1e4).round() as i32);
    let [time, memory] = [Measure::Time, Measure::Memory].map(|measure| {
        series.trend(measure, case).into_iter().map(|trend| trend.map(compact)).collect()
    });
    Plotted { name: show::line(case.unwrap_or("all cases")).into(), time, memory }
}

fn point(series: &Series, point: &Point) -> Value {
    let step = |measure: Measure, step: Option<Ratio>, changed: bool| {
        let change = series.changes.iter().find(|change| {
            change.measure == measure && Some(&change.commit) == point.commit.as_ref()
        });
        step.map(|step| {
            json!({
                "words": worded(step, measure),
                "worse": step.ratio > 1.0,
                "changed": changed,
                "spans": change.is_some_and(|change| change.since.is_some()),
            })
        })
    };
    json!({
        "label": show::line(&point.label()),
        "subject": show::line(&point.subject),
        "us": point.time_us,
        "kib": point.memory_kib,
        "basis": point.basis.name(),
        "gap": point.after_gap,
        "time": step(Measure::Time, point.step, point.changed),
        "memory": step(Measure::Memory, point.memory_step, point.memory_changed),
    })
}

fn finding(series: &Series, finding: &Finding) -> Value {
    let mover = |mover: &Mover| {
        let line = series.cases.iter().position(|case| *case == mover.case).map(|at| at + 1);
        json!({ "line": line, "words": worded(mover.ratio, finding.measure) })
    };
    json!({
        "measure": finding.measure,
        "status": finding.status,
        "label": show::line(&finding.label),
        "sentence": show::line(&finding.sentence),
        "command": finding.command,
        "movers": Vec::from_iter(finding.movers.iter().take(MOVERS).map(mover)),
        "more": finding.movers.len().saturating_sub(MOVERS),
    })
}

pub(crate) fn html(history: &History, out: &mut dyn Write) -> io::Result<()> {
    let shown = |series: &Series| {
        let cases = [None].into_iter().chain(series.cases.iter().map(|case| Some(&**case)));
        Shown {
            name: show::line(&series.latest().series()).into(),
            caveats: caveats(&series.points),
            points: series.points.iter().map(|it| point(series, it)).collect(),
            findings: findings(history, series).iter().map(|it| finding(series, it)).collect(),
            lines: cases.map(|case| plotted(series, case)).collect(),
        }
    };
    html::styled_page(
        "simgrade history",
        include_str!("../pages/history.css"),
        include_str!("../pages/history.js"),
        &Vec::from_iter(history.series.iter().map(shown)),
        out,
    )
}
