//! JUnit XML: a suite for each solution.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::comparison;
use crate::model::comparison::Speed;
use crate::model::{Row, Run, Status, Verdict, scoring};
use crate::text::show;

/// Only this many failures carry their context, since GitLab takes no file over 30 MB.
const WITH_CONTEXT: usize = 1_000;

type Xml<'a> = Writer<&'a mut dyn Write>;

fn counts<'a>(rows: impl Iterator<Item = &'a Row> + Clone) -> [(&'static str, String); 5] {
    let count =
        |status: Status| rows.clone().filter(|row| row.status == status).count().to_string();
    [
        ("tests", rows.clone().count().to_string()),
        ("failures", count(Status::Fail)),
        ("errors", count(Status::Error)),
        ("skipped", count(Status::Skipped)),
        (
            "time",
            seconds(rows.clone().filter_map(|row| row.time_us).fold(0.0, |sum, time| sum + time)),
        ),
    ]
}

/// The schema of Jenkins's xUnit plugin allows three decimals.
fn seconds(us: f64) -> String {
    format!("{:.3}", us / 1e6)
}

/// Each gate as one more test, so that a tripped one is not shown as all green.
fn gate_tests(run: &Run) -> Vec<Row> {
    let Some((found, solution)) = run.comparison.as_ref().zip(run.solutions.first()) else {
        return Vec::new();
    };
    let test = |name: &str, trips: bool, sentences: Vec<String>| Row {
        case: name.into(),
        solution: solution.name.clone(),
        status: if trips { Status::Fail } else { Status::Pass },
        detail: sentences[0].clone(),
        context: sentences[1..].join("\n"),
        ..Row::default()
    };
    let speed =
        test("speed gate", found.outcome == Speed::Slower, comparison::sentences(run, found));
    let memory = found.memory.iter().filter(|memory| memory.gated);
    let memory = memory.map(|it| test("memory gate", it.trips(), vec![comparison::memory(it)]));
    [speed].into_iter().chain(memory).collect()
}

pub(crate) fn write(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let gates = gate_tests(run);
    let all = run.results.iter().chain(&gates);
    let mut xml = Writer::new_with_indent(out, ' ', 1);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let mut failures = 0;
    let totals = counts(all.clone());
    let root = xml.create_element("testsuites").with_attribute(("name", "simgrade"));
    // That schema has no `skipped` on the root either.
    let totals = totals.iter().filter(|(name, _)| *name != "skipped");
    root.with_attributes(totals.map(|(name, value)| (*name, value.as_str()))).write_inner_content(
        |xml| {
            for solution in &run.solutions {
                let mut rows = all.clone().filter(|row| row.solution == solution.name);
                let counts = counts(rows.clone());
                let suite = xml
                    .create_element("testsuite")
                    .with_attribute(("name", &*show::line(&solution.name)));
                suite
                    .with_attributes(counts.iter().map(|(name, value)| (*name, value.as_str())))
                    .write_inner_content(|xml| {
                    properties(xml, solution.score)?;
                    rows.try_for_each(|row| {
                        failures += usize::from(row.went_wrong());
                        let message = solution
                            .compile_error
                            .as_deref()
                            .filter(|_| row.verdict == Some(Verdict::CompileError));
                        test_case(
                            xml,
                            row,
                            if failures <= WITH_CONTEXT {
                                message.unwrap_or(&row.context)
                            } else {
                                ""
                            },
                        )
                    })
                })?;
            }
            Ok(())
        },
    )?;
    xml.into_inner().write_all(b"\n")
}

fn properties(xml: &mut Xml, score: Option<f64>) -> io::Result<()> {
    let Some(score) = score.map(scoring::points) else { return Ok(()) };
    let property = |xml: &mut Xml| {
        let property = xml.create_element("property");
        property.with_attributes([("name", "score"), ("value", &*score)]).write_empty().map(drop)
    };
    xml.create_element("properties").write_inner_content(property).map(drop)
}

fn test_case(xml: &mut Xml, row: &Row, context: &str) -> io::Result<()> {
    let (name, class, time) =
        (show::line(&row.case), show::line(&row.solution), seconds(row.time_us.unwrap_or(0.0)));
    let case = xml.create_element("testcase").with_attributes([
        ("name", &*name),
        ("classname", &*class),
        ("time", &*time),
    ]);
    let tag = match row.status {
        Status::Pass => return case.write_empty().map(drop),
        Status::Skipped => {
            return case
                .write_inner_content(|xml| xml.create_element("skipped").write_empty().map(drop))
                .map(drop);
        }
        Status::Fail => "failure",
        Status::Error => "error",
    };
    let (message, body) = (show::line(&row.detail), format!("{}\n{context}", row.detail));
    let kind = row.verdict.map_or("slower", Verdict::code);
    let inner = |xml: &mut Xml| {
        let element =
            xml.create_element(tag).with_attributes([("type", kind), ("message", &*message)]);
        element.write_text_content(BytesText::new(&show::lines(body.trim_end()))).map(drop)
    };
    case.write_inner_content(inner).map(drop)
}
