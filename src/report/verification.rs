//! What `verify` found: for the terminal, for Markdown, and as the tests of a JUnit file.

use std::borrow::Cow;
use std::io::{self, Write};

use super::screen::{BAD, BOLD, Cell, DIM, ODD, PLAIN, Screen, cell, style_of};
use super::{markdown, scores, tally};
use crate::model::run::SolutionInfo;
use crate::model::scoring::GroupResult;
use crate::model::verification::{Filing, Verification, Verified};
use crate::model::{Row, Run, Status, Verdict, units};
use crate::text::show;

/// How many of a package's faults or warnings the terminal lists.
const MOST_LINES: usize = 8;

/// One package's part of a report.
struct Part<'a> {
    package: &'a Verified,
    filings: Vec<(&'a Filing, Option<&'a SolutionInfo>)>,
}

fn parts<'a>(run: &'a Run, found: &'a Verification) -> impl Iterator<Item = Part<'a>> {
    found.packages.iter().map(move |package| {
        let own = found.submissions.iter().filter(|filing| filing.package == package.name);
        let info = |filing: &Filing| run.solutions.iter().find(|it| *it.name == *filing.name);
        Part { package, filings: own.map(|filing| (filing, info(filing))).collect() }
    })
}

impl<'a> Part<'a> {
    /// "52 cases, 1 validator, time limit 1s (derived from 120 ms)".
    fn facts(&self) -> String {
        let Verified { cases, validators, time_limit_us, derived_from_us, most_points, .. } =
            *self.package;
        let Some(limit) =
            time_limit_us.and_then(|us| std::time::Duration::try_from_secs_f64(us / 1e6).ok())
        else {
            return "not verified".into();
        };
        let mut facts = vec![show::count(cases, "case"), show::count(validators, "validator")];
        facts.extend(most_points.map(|most| format!("{} points", scores::short(most))));
        let derived = derived_from_us.map(|us| format!(" (derived from {})", units::time(us)));
        facts.push(format!("time limit {}{}", units::limit(limit), derived.unwrap_or_default()));
        facts.join(", ")
    }

    /// `name` without the folders that all of its kind share.
    fn short(&self, name: &'a str) -> &'a str {
        let inside = name
            .strip_prefix(&self.package.name)
            .and_then(|it| it.strip_prefix('/'))
            .unwrap_or(name);
        ["submissions/", "solutions/", "data/"]
            .iter()
            .find_map(|it| inside.strip_prefix(it))
            .unwrap_or(inside)
    }

    /// "accepted/a.cpp", also where the package files by tags and not by folders.
    fn label(&self, filing: &'a Filing) -> String {
        match self.short(&filing.name) {
            name if name.starts_with(&format!("{}/", filing.filed_as)) => name.into(),
            name => format!("{}/{name}", filing.filed_as),
        }
    }

    fn groups(&self) -> &'a [GroupResult] {
        self.filings.iter().find_map(|(_, info)| *info).map_or(&[], |info| &info.groups)
    }

    fn headings_after(&self) -> &'static [&'static str] {
        match self.filings.iter().any(|(filing, _)| filing.score.is_some()) {
            true => &["all", "score", "CPU", "as filed"],
            false => &["all", "CPU", "as filed"],
        }
    }

    fn rows(&self) -> Vec<Vec<Cell>> {
        let (groups, is_scored) = (self.groups().len(), self.headings_after().contains(&"score"));
        let none = || ("-".to_owned(), DIM);
        let row = |&(filing, info): &(&'a Filing, Option<&SolutionInfo>)| {
            let group = |at: usize| {
                info.and_then(|it| it.groups.get(at)).map_or_else(none, scores::group_cell)
            };
            let mut row = vec![cell(self.label(filing))];
            row.extend((0..groups).map(group));
            row.push(filing.verdict.map_or_else(none, |it| (it.code().into(), BOLD)));
            row.extend(
                is_scored.then(|| filing.score.map_or_else(none, |it| (scores::short(it), BOLD))),
            );
            row.push(filing.cpu_us.map_or_else(none, |us| cell(units::time(us))));
            let word =
                filing.as_filed.map_or("not run", |as_filed| if as_filed { "yes" } else { "NO" });
            row.push((word.into(), style_of(filing.status())));
            row
        };
        self.filings.iter().map(row).collect()
    }

    /// What is wrong, and what was not run: each a status, a subject and a sentence.
    fn findings(&self) -> Vec<(Status, String, &'a str)> {
        let faults = self
            .package
            .faults
            .iter()
            .map(|it| (Status::Fail, self.short(&it.name).into(), &*it.detail));
        let odd = self.filings.iter().filter(|(filing, _)| filing.as_filed != Some(true));
        odd.map(|(it, _)| (it.status(), self.label(it), &*it.detail)).chain(faults).collect()
    }

    /// The error, the findings and the warnings: each a kind and a sentence.
    fn remarks(&self) -> Vec<Vec<String>> {
        let error = self.package.error.iter().map(|it| vec!["error".into(), it.clone()]);
        let findings = self.findings().into_iter().map(|(status, subject, detail)| {
            let kind = if status == Status::Fail { "failed" } else { "not run" };
            vec![kind.into(), format!("{subject}: {detail}")]
        });
        let warnings = self.package.warnings.iter().map(|it| vec!["warning".into(), it.clone()]);
        error.chain(findings).chain(warnings).collect()
    }
}

/// Each package's name, facts and remarks, for the page.
pub(super) fn for_page(run: &Run, found: &Verification) -> Vec<serde_json::Value> {
    let package = |part: Part| {
        let mut remarks = part.remarks();
        remarks.iter_mut().flatten().for_each(|text| *text = show::lines(text).into_owned());
        serde_json::json!([show::line(&part.package.name), part.facts(), remarks])
    };
    parts(run, found).map(package).collect()
}

/// "12 submissions as filed, 1 not, 2 invalid inputs".
pub(super) fn totals(found: &Verification) -> String {
    let mut parts =
        vec![format!("{} as filed", show::count(found.count(Status::Pass), "submission"))];
    let sum = |count: fn(&Verified) -> usize| found.packages.iter().map(count).sum::<usize>();
    let failed_tests = sum(|it| it.faults.len()).saturating_sub(found.invalid.len());
    let mut add = |count: usize, words: String| parts.extend((count > 0).then_some(words));
    let [wrong, not_run] = [Status::Fail, Status::Skipped].map(|status| found.count(status));
    add(wrong, format!("{wrong} not"));
    add(not_run, format!("{not_run} not run"));
    for (count, noun) in [
        (found.invalid.len(), "invalid input"),
        (failed_tests, "failed validator test"),
        (sum(|it| it.error.iter().count()), "broken package"),
        (sum(|it| it.warnings.len()), "warning"),
    ] {
        add(count, show::count(count, noun));
    }
    parts.join(", ")
}

pub(super) fn terminal(run: &Run, found: &Verification, footer: Screen) -> Screen {
    let mut screen = Screen::default();
    for part in parts(run, found) {
        screen.gap();
        screen.labelled(
            (&show::tail(&part.package.name, 60), BOLD),
            &format!(": {}", part.facts()),
            2,
        );
        if !part.filings.is_empty() {
            scores::by_groups(
                &mut screen,
                (&["<submission"], part.groups(), part.headings_after()),
                part.rows(),
            );
        }
        let findings = part.findings();
        let of = |wanted: Status| -> Vec<String> {
            let own = findings.iter().filter(|(status, ..)| *status == wanted);
            own.map(|(_, subject, detail)| format!("{subject}: {detail}")).collect()
        };
        let error = part.package.error.iter().filter_map(|it| it.lines().next()).map(String::from);
        for (label, style, lines) in [
            ("Error: ", BAD, error.collect()),
            ("Failed: ", BAD, of(Status::Fail)),
            ("Not run: ", PLAIN, of(Status::Skipped)),
            ("Warning: ", ODD, part.package.warnings.clone()),
        ] {
            lines.iter().take(MOST_LINES).for_each(|line| screen.labelled((label, style), line, 2));
            if let Some(more @ 1..) = lines.len().checked_sub(MOST_LINES) {
                screen.block(&format!("… and {more} more, in the JSON"), 2, 1, DIM);
            }
        }
    }
    let (word, status) = tally::outcome(run);
    screen.gap();
    screen.labelled((word, style_of(status)), &format!(": {}", tally::totals(run)), 2);
    screen.then(footer)
}

pub(super) fn markdown(run: &Run, found: &Verification, out: &mut dyn Write) -> io::Result<()> {
    /// A step summary is dropped if it passes 1 MiB.
    const BUDGET: usize = 900 << 10;
    let mut written = 0;
    // What is wrong comes first, so that it is never what is left out.
    let mut parts: Vec<Part> = parts(run, found).collect();
    parts.sort_by_key(|it| {
        it.package.error.is_none() && it.findings().iter().all(|it| it.0 != Status::Fail)
    });
    for part in parts {
        let text = &mut Vec::new();
        writeln!(text, "\n### {}\n\n{}", markdown::inert(&part.package.name), part.facts())?;
        scores::markdown_by_groups(
            text,
            (&["<submission"], part.groups(), part.headings_after()),
            part.rows(),
        )?;
        markdown::table(text, &["<kind", "<finding"], part.remarks().into_iter())?;
        written += text.len();
        if written > BUDGET {
            return writeln!(out, "\nThe other packages are in the JSON.");
        }
        out.write_all(text)?;
    }
    Ok(())
}

/// A run in which each package is a solution, and each thing checked is a case. A wrong submission
/// that is filed as wrong is then a test that passes.
fn as_tests(run: &Run, found: &Verification) -> Run {
    let (mut solutions, mut results) = (Vec::new(), Vec::new());
    for part in parts(run, found) {
        let name = &part.package.name;
        let test = |case: &str, status: Status, detail: &str| Row {
            case: case.into(),
            solution: name.as_str().into(),
            status,
            detail: detail.into(),
            ..Row::default()
        };
        solutions.push(SolutionInfo { name: name.as_str().into(), ..SolutionInfo::default() });
        results.extend(part.package.error.iter().map(|error| Row {
            verdict: Some(Verdict::JudgeError),
            ..test(name, Status::Error, error)
        }));
        results.extend(part.package.faults.iter().map(|it| Row {
            verdict: Some(Verdict::BadCase),
            ..test(&it.name, Status::Fail, &it.detail)
        }));
        if part.package.faults.is_empty() && part.package.validators > 0 {
            results.push(test("inputs", Status::Pass, ""));
        }
        results.extend(part.filings.iter().map(|(it, _)| Row {
            verdict: it.verdict,
            score: it.score,
            time_us: it.cpu_us,
            ..test(&it.name, it.status(), &format!("filed as {}: {}", it.filed_as, it.detail))
        }));
    }
    Run { solutions, results, verification: None, scheme: None, ..run.clone() }
}

/// The run whose rows are the tests of a JUnit file.
pub(crate) fn for_junit(run: &Run) -> Cow<'_, Run> {
    run.verification.as_ref().map_or(Cow::Borrowed(run), |found| Cow::Owned(as_tests(run, found)))
}
