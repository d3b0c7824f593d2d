//! The history in the terminal.

use super::findings::{Finding, caveats, findings, worded};
use crate::history::{Basis, History, Point, Series};
use crate::model::comparison::Ratio;
use crate::model::units;
use crate::report::screen::{BAD, BOLD, Cell, DIM, GOOD, ODD, PLAIN, Screen, cell, style_of};
use crate::text::show;

/// How many of a series' latest runs are listed.
const LATEST: usize = 15;
/// How many of the cases that moved are listed.
const MOVERS: usize = 3;

fn sparkline(series: &[Point]) -> String {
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

fn marked(text: String, step: Option<Ratio>, changed: bool) -> Cell {
    let style = |step: Ratio| if step.ratio > 1.0 { BAD } else { GOOD };
    (text, step.filter(|_| changed).map_or(PLAIN, style))
}

fn row(point: &Point) -> Vec<Cell> {
    let shown = |text: Option<String>| text.unwrap_or("-".into());
    let step = point.step.map(|step| format!("{:+.1}%", (step.ratio - 1.0) * 100.0));
    let memory = point.memory_kib.map(|kib| units::size(kib.saturating_mul(1024)));
    let is_sound = matches!(point.basis, Basis::First | Basis::Paired | Basis::Raw);
    vec![
        cell(point.label()),
        cell(shown(point.time_us.map(units::time))),
        cell(shown(point.trend.map(|trend| format!("{:.3}×", trend.ratio)))),
        marked(shown(step), point.step, point.changed),
        marked(shown(memory), point.memory_step, point.memory_changed),
        (point.basis.name().into(), if is_sound { DIM } else { ODD }),
        cell(&point.subject),
    ]
}

fn table(series: &Series, screen: &mut Screen) {
    let (points, name) = (&series.points, series.latest().series());
    let title = format!("{name}: {} {}", show::count(points.len(), "run"), sparkline(points));
    screen.labelled(("", BOLD), &title, 2);
    let headings = ["<commit", "per case", "trend", "step", "memory", "<basis", "<subject"];
    let mut rows = Vec::new();
    for point in &points[points.len().saturating_sub(LATEST)..] {
        if point.after_gap {
            rows.push(["…", "", "", "?", "", "gap", ""].map(|text| (text.into(), ODD)).to_vec());
        }
        rows.push(row(point));
    }
    screen.table(&headings, rows);
    for caveat in caveats(points) {
        screen.labelled(("Note", ODD), &format!(": {caveat}"), 2);
    }
}

fn tell(finding: &Finding, screen: &mut Screen) {
    screen.labelled((&show::line(&finding.label), style_of(finding.status)), &finding.sentence, 2);
    if let Some(command) = &finding.command {
        screen.line(&[("    ", PLAIN), (command, PLAIN)]);
    }
    for mover in finding.movers.iter().take(MOVERS) {
        let words = format!("{}: {}", mover.case, worded(mover.ratio, finding.measure));
        screen.labelled(("    ", PLAIN), &words, 6);
    }
    if let Some(more @ 1..) = finding.movers.len().checked_sub(MOVERS) {
        screen
            .line(&[("    ", PLAIN), (&format!("… and {}", show::count(more, "more case")), DIM)]);
    }
}

pub(crate) fn terminal(history: &History) -> Screen {
    let mut screen = Screen::default();
    for series in &history.series {
        screen.gap();
        table(series, &mut screen);
    }
    screen.gap();
    let found = Vec::from_iter(history.series.iter().flat_map(|series| findings(history, series)));
    if found.is_empty() {
        screen.text("No commit changed the speed beyond noise.");
    }
    found.iter().for_each(|finding| tell(finding, &mut screen));
    screen
}
