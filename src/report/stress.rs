//! What `stress` found.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::json;
use super::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen};
use crate::diagnose::stress::Stressed;
use crate::text::show;

pub(crate) fn terminal(stressed: &Stressed, saved: Option<&Path>) -> Screen {
    let mut screen = Screen::default();
    let passed = show::count(stressed.passed, "input");
    let Some(failure) = &stressed.smallest else {
        screen.labelled(
            ("No fault found", GOOD),
            &format!(": the solution agreed with the reference on all {passed}."),
            2,
        );
        return screen;
    };
    screen.labelled(
        (failure.trial.row.code(), BAD),
        &format!(" on seed {}: {}", failure.seed, failure.trial.row.detail),
        4,
    );
    screen.block(&failure.trial.row.context, 4, 7, DIM);
    if failure.varies {
        screen.text("The output varies between runs: the same input gave another result.");
    }
    screen.gap();
    screen.labelled(("Smallest failing input", BOLD), &format!(" found; {passed} passed:"), 2);
    screen.excerpt(&show::lossless(&failure.trial.input), 10);
    if let Some(path) = saved {
        screen.line(&[("Saved, with the reference's answer: ", PLAIN), (&show::path(path), PLAIN)]);
    }
    screen
}

pub(crate) fn json(
    stressed: &Stressed,
    saved: Option<&Path>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let fields = match &stressed.smallest {
        None => json!({ "found": false, "passed": stressed.passed }),
        Some(failure) => json!({
            "found": true,
            "passed": stressed.passed,
            "seed": failure.seed,
            "input": show::lossless(&failure.trial.input),
            "expected": show::lossless(&failure.trial.expected),
            "actual": show::lossless(&failure.trial.actual),
            "verdict": failure.trial.row.verdict,
            "detail": failure.trial.row.detail,
            "varies": failure.varies,
            "saved": saved.map(show::path),
        }),
    };
    json::versioned("stress", fields, out)
}
