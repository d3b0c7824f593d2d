//! The history in a step summary.

use std::io::{self, Write};

use super::findings::{findings, worded};
use crate::history::{History, Point};
use crate::report::markdown::{paragraph, table};

/// With these, the summary stays far below the size at which GitHub drops it.
const SERIES: usize = 5;
const LATEST: usize = 10;
const MOVERS: usize = 3;

pub(crate) fn markdown(history: &History, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n### History")?;
    let mut all = Vec::from_iter(&history.series);
    all.sort_by_key(|series| std::cmp::Reverse(&series.latest().started));
    for series in all.into_iter().take(SERIES) {
        let row = |point: &Point| {
            vec![
                point.label(),
                point.subject.clone(),
                point.trend.map_or(String::new(), |trend| format!("{:.3}×", trend.ratio)),
                point.step.map_or(point.basis.name().into(), |step| step.to_string()),
                point.memory_step.map_or(String::new(), |step| step.as_size()),
            ]
        };
        paragraph(&format!("The latest runs of {}:", series.latest().series()), out)?;
        let rows = series.points.iter().rev().take(LATEST).map(row);
        table(out, &["<commit", "<subject", "trend", "time", "memory"], rows)?;
        let found = findings(history, series);
        for finding in &found[found.len().saturating_sub(LATEST)..] {
            paragraph(&format!("{}{}", finding.label, finding.sentence), out)?;
            // An indented line is code, in which nothing acts.
            finding
                .command
                .iter()
                .try_for_each(|it| writeln!(out, "\n    {}", crate::text::show::line(it)))?;
            let movers = finding.movers.iter().take(MOVERS);
            let rows =
                movers.map(|it| vec![it.case.to_string(), worded(it.ratio, finding.measure)]);
            table(out, &["<moved most", "change"], rows)?;
        }
    }
    Ok(())
}
