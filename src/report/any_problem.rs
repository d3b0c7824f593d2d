//! A failing input of a problem that is not built in: in the terminal, as JSON, and as a page.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::explanation::source;
use super::screen::{BAD, BOLD, DIM, GOOD, ODD, PLAIN, Screen};
use super::{html, json};
use crate::diagnose::any::{Cut, Explanation, Fault, Learnt, Origin, TINY};
use crate::diagnose::search::Trial;
use crate::model::Verdict;
use crate::text::show;

/// A page shows this many bytes of each text.
const SHOWN: usize = 64 << 10;

fn passed(explanation: &Explanation) -> String {
    format!("the solution passed all {} that were tried.", show::count(explanation.tried, "input"))
}

fn result(trial: &Trial) -> String {
    match trial.row.verdict {
        Some(Verdict::Accepted | Verdict::WrongAnswer) => {
            format!("\"{}\"", show::preview(trial.actual.trim_ascii(), 40))
        }
        _ => format!("{} ({})", trial.row.code(), trial.row.detail),
    }
}

/// Where the input came from, after "an input of 5 words".
fn origin(fault: &Fault) -> String {
    match (&fault.input.origin, fault.input.is_shrunk) {
        (Origin::Test(name), false) => format!("the test {name}"),
        (Origin::Test(name), true) => format!("shrunk from the test {name}"),
        (Origin::Seed(seed), false) => format!("from the generator's seed {seed}"),
        (Origin::Seed(seed), true) => format!("shrunk from the generator's seed {seed}"),
        (Origin::Shape, _) => "made from the shape of the tests".into(),
    }
}

fn heading(fault: &Fault) -> String {
    format!("{}, {}", show::count(fault.input.words, "word"), origin(fault))
}

/// What else was found, a sentence or two to an item.
fn findings(explanation: &Explanation, fault: &Fault) -> Vec<String> {
    let mut lines = Vec::new();
    let tried = show::count(explanation.tried, "input");
    if let Some(other) = &fault.varies {
        lines.push(format!(
            "The result varies between runs: this input gave {} and then {}. Look for an uninitialised variable, \
             a read past an array's end, the order of a set or map, or a random number.",
            result(&fault.example),
            result(other)
        ));
    } else if fault.fails_everything {
        lines.push(format!("It fails all {tried} that were tried. Look at the format of the output, and for debug prints."));
    } else {
        lines.push(format!("It fails {} of the {tried} tried.", explanation.failed));
    }
    if fault.input.words > TINY && fault.tiny_passes >= 50 {
        lines.push(format!(
            "It passes all {} of at most {TINY} words, so the fault may need a large one. Check array lengths, overflow and speed.",
            show::count(fault.tiny_passes, "input")
        ));
    }
    lines
}

/// A label and a sentence on whether an input of our making is valid.
fn validity(explanation: &Explanation, fault: &Fault) -> Option<(&'static str, &'static str)> {
    fault.input.is_made().then_some(match explanation.has_validator {
        true => ("Valid", ": the validator accepts this input."),
        false => (
            "Unchecked",
            ": this input keeps to what held in every test, but for being smaller. \
             Compare it with the statement, or pass --validator.",
        ),
    })
}

fn shape(explanation: &Explanation) -> Option<String> {
    let Some(Learnt { from, layout, rules }) = &explanation.shape else {
        let was_tried = explanation.has_searched && !explanation.cut.contains(&Cut::Learning);
        return was_tried.then(|| {
            "No shape could be learnt from the tests, so no input was made or shrunk.".into()
        });
    };
    let more =
        if rules.len() > 8 { format!("; and {} more", rules.len() - 8) } else { String::new() };
    let rules: String = rules.iter().take(8).map(|rule| format!("; {rule}")).collect();
    Some(format!(
        "The shape, from {} (/ ends a line): {layout}{rules}{more}",
        show::count(from, "input")
    ))
}

fn cut_in_words(cut: Cut, has_validator: bool) -> String {
    match cut {
        Cut::Checking(tests) => {
            let tools = if has_validator { "reference and the validator" } else { "reference" };
            format!("checking the {tools} on {}", show::count(tests, "test"))
        }
        Cut::Tests(tests) => format!("trying {}", show::count(tests, "test")),
        Cut::Learning => "learning the shape from the largest tests".into(),
        Cut::Loosening => "asking the validator what else it allows".into(),
        Cut::Shrinking => "shrinking".into(),
        Cut::Confirming => "running the failure again as `grade` would".into(),
    }
}

fn cuts(explanation: &Explanation) -> Vec<String> {
    explanation.cut.iter().map(|&cut| cut_in_words(cut, explanation.has_validator)).collect()
}

/// How the search went.
fn method(explanation: &Explanation) -> Vec<String> {
    let cuts = cuts(explanation);
    let cut = (!cuts.is_empty()).then(|| format!("The budget cut short: {}.", cuts.join("; ")));
    shape(explanation).into_iter().chain(cut).collect()
}

pub(crate) fn terminal(explanation: &Explanation, saved: Option<&Path>) -> Screen {
    let mut screen = Screen::default();
    match &explanation.fault {
        None => screen.labelled(("No fault found", GOOD), &format!(": {}", passed(explanation)), 2),
        Some(fault) => failure(explanation, fault, saved, &mut screen),
    }
    method(explanation).iter().for_each(|line| screen.labelled(("", PLAIN), line, 2));
    source::terminal(&explanation.source, &mut screen);
    screen
}

fn failure(explanation: &Explanation, fault: &Fault, saved: Option<&Path>, screen: &mut Screen) {
    let Trial { input, expected, actual, row, .. } = &fault.example;
    screen.labelled((row.code(), BAD), &format!(": {}", row.detail), 4);
    if row.verdict != Some(Verdict::WrongAnswer) {
        screen.block(&row.context, 4, 7, DIM);
    }
    screen.gap();
    screen.labelled(("Smallest failing input", BOLD), &format!(": {}", heading(fault)), 2);
    screen.excerpt(&show::lossless(input), 16);
    for (title, text) in [("Expected", expected), ("Printed", actual)] {
        if !text.trim_ascii().is_empty() && !row.ran_into_a_limit() {
            screen.line(&[(title, BOLD)]);
            screen.excerpt(&show::lossless(text), 5);
        }
    }
    if let Some(path) = saved {
        screen.line(&[("Saved, with its answer: ", PLAIN), (&show::path(path), PLAIN)]);
    }
    screen.gap();
    if let Some((label, text)) = validity(explanation, fault) {
        screen.labelled((label, if explanation.has_validator { GOOD } else { ODD }), text, 2);
    }
    findings(explanation, fault).iter().for_each(|line| screen.labelled(("", PLAIN), line, 2));
}

pub(crate) fn json(
    explanation: &Explanation,
    saved: Option<&Path>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let shape = |it: &Learnt| json!({ "layout": it.layout, "rules": it.rules });
    let mut fields = json!({
        "problem": null,
        "found": explanation.fault.is_some(),
        "tried": explanation.tried,
        "failed": explanation.failed,
        "shape": explanation.shape.as_ref().map(shape),
        "cut": cuts(explanation),
        "slip_turn": null,
    });
    if let Some(fault) = &explanation.fault {
        let Trial { input, expected, actual, row, .. } = &fault.example;
        let more = [
            ("input", json!(show::lossless(input))),
            ("expected", json!(show::lossless(expected))),
            ("actual", json!(show::lossless(actual))),
            ("verdict", json!(row.verdict)),
            ("detail", json!(row.detail)),
            ("unchecked", json!(fault.input.is_made() && !explanation.has_validator)),
            ("varies", json!(fault.varies.is_some())),
            ("fails_everything", json!(fault.fails_everything)),
            ("saved", json!(saved.map(show::path))),
            // These are for the games, and stand here so that one script can read both.
            ("first_wrong_turn", json!(null)),
            ("situations", json!([])),
            ("counts", json!([])),
            ("mistake", json!(null)),
            ("mistakes", json!([])),
        ];
        more.into_iter().for_each(|(name, value)| fields[name] = value);
    }
    source::json(&explanation.source, &mut fields);
    json::versioned("explain", fields, out)
}

pub(crate) fn html(
    explanation: &Explanation,
    saved: Option<&Path>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let text = |bytes: &[u8]| {
        let more = if bytes.len() > SHOWN { "\n… (cut short)" } else { "" };
        format!("{}{more}", show::lines(&show::lossless(&bytes[..bytes.len().min(SHOWN)])))
    };
    let lines =
        |lines: Vec<String>| lines.iter().map(|it| show::line(it).into_owned()).collect::<Vec<_>>();
    let fault = |fault: &Fault| {
        let Trial { input, expected, actual, row, .. } = &fault.example;
        let validity = validity(explanation, fault).map(|(label, text)| format!("{label}{text}"));
        let saved = saved.map(|path| format!("Saved, with its answer: {}", show::path(path)));
        json!({
            "verdict": row.code(),
            "detail": show::line(&row.detail),
            "context": (row.verdict != Some(Verdict::WrongAnswer)).then(|| show::lines(&row.context)),
            "heading": show::line(&heading(fault)),
            "input": text(input),
            "expected": text(expected),
            "actual": text(actual),
            "findings": lines(validity.into_iter().chain(findings(explanation, fault)).chain(saved).collect()),
        })
    };
    let data = json!({
        "source": source::for_page(&explanation.source),
        "solution": show::line(&explanation.solution),
        "passed": passed(explanation),
        "marks": explanation.compares_words,
        "method": lines(method(explanation)),
        "fault": explanation.fault.as_ref().map(fault),
    });
    html::styled_page(
        "simgrade explain",
        include_str!("pages/any_problem.css"),
        include_str!("pages/any_problem.js"),
        &data,
        out,
    )
}
