//! What `stress` found.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::json;
use super::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen};
use crate::diagnose::stress::Outcome;
use crate::text::show;

pub(crate) fn terminal(outcome: &Outcome, saved: Option<&Path>) -> Screen {
    let mut screen = Screen::default();
    let passed = show::count(outcome.passed, "input");
    let Some(failure) = &outcome.smallest else {
        screen.labelled(
            ("No fault found", GOOD),
            &format!(": the solution agreed with the reference on all {passed}."),
            2,
        );
        return screen;
    };
    screen.labelled(
        (failure.row.code(), BAD),
        &format!(" on seed {}: {}", failure.seed, failure.row.detail),
        4,
    );
    screen.block(&failure.row.context, 4, 7, DIM);
    if failure.varies {
        screen.text("The output varies between runs: the same input gave another result.");
    }
    screen.gap();
    screen.labelled(("Smallest failing input", BOLD), &format!(" found; {passed} passed:"), 2);
    screen.excerpt(&show::lossless(&failure.input), 10);
    if let Some(path) = saved {
        screen.line(&[("Saved, with the reference's answer: ", PLAIN), (&show::path(path), PLAIN)]);
    }
    screen
}

pub(crate) fn json(outcome: &Outcome, saved: Option<&Path>, out: &mut dyn Write) -> io::Result<()> {
    let fields = match &outcome.smallest {
        None => json!({ "found": false, "passed": outcome.passed }),
        Some(failure) => json!({
            "found": true,
            "passed": outcome.passed,
            "seed": failure.seed,
            "input": show::lossless(&failure.input),
            "expected": show::lossless(&failure.expected),
            "actual": show::lossless(&failure.actual),
            "verdict": failure.row.verdict,
            "detail": failure.row.detail,
            "varies": failure.varies,
            "saved": saved.map(show::path),
        }),
    };
    json::versioned("stress", fields, out)
}
