//! Single-file pages. Each carries its data as JSON, which its script shows only as text.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::tally::{self, Tally};
use super::{comparison, json};
use crate::model::run::short;
use crate::model::{Row, Run, Status};
use crate::text::show;

/// Nothing is fetched, whatever the page holds.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// `title` is ours, and never the user's text.
pub(super) fn page(
    title: &'static str,
    script: &str,
    data: &impl Serialize,
    out: &mut dyn Write,
) -> io::Result<()> {
    styled_page(title, "", script, data, out)
}

/// Like [`page`], with `style` after the rules that all pages share.
pub(super) fn styled_page(
    title: &'static str,
    style: &str,
    script: &str,
    data: &impl Serialize,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(
        out,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <title>{title}</title>\n<style>\n{}{style}</style>\n\
         <main></main>\n<noscript>This page needs JavaScript.</noscript>\n\
         <script id=\"data\" type=\"application/json\">",
        include_str!("pages/style.css")
    )?;
    json::write(data, out)?;
    write!(
        out,
        "</script>\n<script>\n{}{script}</script>\n</html>\n",
        include_str!("pages/common.js")
    )
}

/// A row as an array, which keeps a page of 100,000 small.
struct Compact<'a>(&'a Row);

impl Serialize for Compact<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let row = self.0;
        let texts = [&*row.case, &row.solution, &row.detail].map(show::line);
        let [case, solution, detail] = &texts;
        (
            case,
            solution,
            row.status,
            row.code(),
            row.time_us,
            row.cpu_us,
            row.memory_kib,
            detail,
            show::lines(&row.context),
        )
            .serialize(serializer)
    }
}

pub(crate) fn run(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    #[derive(Serialize)]
    struct Data<'a> {
        about: serde_json::Value,
        rows: Vec<Compact<'a>>,
    }
    let group = |name: &str, tallies: Vec<Tally>| {
        let row = |tally: &Tally| {
            let counts =
                [Status::Pass, Status::Fail, Status::Error].map(|status| tally.count(status));
            json!([
                show::line(tally.name),
                counts,
                tally.shown_times(),
                tally.shown_memory(),
                tally.shown_verdicts()
            ])
        };
        json!({ "name": name, "rows": tallies.iter().map(row).collect::<Vec<_>>() })
    };
    let first = if run.solutions.len() > 1 {
        group("solution", tally::by_solution(run))
    } else {
        group("problem", tally::by_problem(run))
    };
    let commit = run.commit.as_ref().map(|it| {
        format!(", commit {}{}", short(&it.hash), if it.dirty { " with changes" } else { "" })
    });
    let (word, status) = tally::outcome(run);
    let about = json!({
        "outcome": word,
        "status": status,
        "totals": tally::totals(run),
        "origin": format!("{} on {}{}", run.started, run.machine.cpu, commit.unwrap_or_default()),
        "groups": [first, group("folder", tally::by_folder(run))],
        "solutions": run.solutions,
        "baseline": run.baseline.as_ref().map(|changes| changes.lists()),
        "speed": run.comparison.as_ref().map(|found| json!({
            "status": comparison::status(found.outcome),
            "sentences": comparison::sentences(run, found),
            "movers": found.cases.iter().take(comparison::MOVERS).map(|it| [it.case.to_string(), it.cpu.to_string()]).collect::<Vec<_>>(),
        })),
    });
    page(
        "simgrade results",
        include_str!("pages/run.js"),
        &Data { about, rows: run.results.iter().map(Compact).collect() },
        out,
    )
}
