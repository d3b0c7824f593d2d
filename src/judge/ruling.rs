//! Reads what a checker or an interactor has ruled, by its protocol.

use std::path::Path;

use super::outcome::{Reason, Role};
use crate::exec::{Content, End, Finished};
use crate::model::terms::Protocol;
use crate::text::show;

pub(super) struct Ruling {
    pub(super) reason: Reason,
    /// The points that it gave, if it did more than accept or reject.
    pub(super) score: Option<f64>,
}

impl From<Reason> for Ruling {
    fn from(reason: Reason) -> Self {
        Self { reason, score: None }
    }
}

enum Said {
    Right,
    Wrong,
    /// Right, with these points.
    Scored(f64),
    /// Right only if these are all the points that the case is worth.
    Points(f64),
    /// Right only if this share of those points is all of them, however few they are.
    Share(f64),
}

/// How it failed, and the protocol that it seems to follow instead.
type Failure = (String, Option<Protocol>);

fn number(text: &str) -> Option<f64> {
    text.split_whitespace().next()?.parse().ok().filter(|it: &f64| it.is_finite())
}

fn text_of(path: &Path) -> Option<String> {
    Some(show::lossless(&Content::File(path).start(4096).ok()?).into_owned())
}

fn no_score(text: &str, wanted: &str) -> Failure {
    (format!("\"{}\" is no {wanted}", show::preview(text.trim().as_bytes(), 24)), None)
}

fn testlib(finished: &Finished, code: i32) -> Result<Said, Failure> {
    let stderr = show::lossless(&finished.stderr.tail);
    let after = |start: &str| stderr.lines().find_map(|line| line.strip_prefix(start));
    // `_pc(n)` exits with n, so only its message tells it from the other endings.
    if let Some(rest) = after("partially correct (") {
        let percent = rest.split_once(')').and_then(|(percent, _)| number(percent));
        return Ok(Said::Share(percent.ok_or_else(|| no_score(rest, "score"))? / 100.0));
    }
    // Python, Java and Node.js end a crash with code 1, which testlib uses for a wrong answer.
    let crashes =
        ["Traceback (most recent call last)", "Exception in thread \"main\"", "\nNode.js v"];
    let stdout = finished.stdout.start();
    let fraction = show::lossless(&stdout).trim().parse::<f64>().ok();
    match code {
        0 if fraction.is_some_and(|it| (0.0..1.0).contains(&it)) => {
            Err(("it accepts, but prints a score below 1".into(), Some(Protocol::Cms)))
        }
        0 => Ok(Said::Right),
        1 if crashes.iter().any(|words| finished.stderr.contains(words)) => {
            Err(("it crashed".into(), None))
        }
        // Wrong, badly presented, with text after the answer, and ending early.
        1 | 2 | 4 | 8 => Ok(Said::Wrong),
        7 => {
            let rest = after("points ").unwrap_or_default();
            number(rest).map(Said::Points).ok_or_else(|| no_score(rest, "score"))
        }
        _ => Err((finished.how(), matches!(code, 42 | 43).then_some(Protocol::Kattis))),
    }
}

fn kattis(finished: &Finished, code: i32, worth: f64, feedback: &Path) -> Result<Said, Failure> {
    match code {
        42 => {}
        43 => return Ok(Said::Wrong),
        _ => return Err((finished.how(), (code == 0).then_some(Protocol::Testlib))),
    }
    if let Some(text) = text_of(&feedback.join("score.txt")) {
        number(&text).map(Said::Scored).ok_or_else(|| no_score(&text, "score"))
    } else if let Some(text) = text_of(&feedback.join("score_multiplier.txt")) {
        let share = number(&text).filter(|it| (0.0..=1.0).contains(it));
        Ok(Said::Scored(share.ok_or_else(|| no_score(&text, "multiplier from 0 to 1"))? * worth))
    } else {
        Ok(Said::Right)
    }
}

fn cms(finished: &Finished, code: i32) -> Result<Said, Failure> {
    if code != 0 {
        return Err((finished.how(), matches!(code, 42 | 43).then_some(Protocol::Kattis)));
    }
    let stdout = finished.stdout.start();
    let stdout = show::lossless(&stdout);
    match number(&stdout) {
        Some(1.0) => Ok(Said::Right),
        Some(0.0) => Ok(Said::Wrong),
        Some(share @ 0.0..1.0) => Ok(Said::Share(share)),
        _ => Err(no_score(&stdout, "score from 0 to 1")),
    }
}

/// The ruling of a program that has `finished`, on a case that is `worth` so many points.
pub(super) fn read(
    role: Role,
    protocol: Protocol,
    finished: &Finished,
    feedback: &Path,
    worth: f64,
) -> Ruling {
    if let Some(shortage) =
        finished.shortage.filter(|_| !matches!(finished.end, End::Code(42 | 43)))
    {
        return Reason::Shortage(shortage).into();
    }
    let said = match (finished.exceeded, finished.end, protocol) {
        (None, End::Code(code), Protocol::Testlib) => testlib(finished, code),
        (None, End::Code(code), Protocol::Kattis) => kattis(finished, code, worth, feedback),
        (None, End::Code(code), Protocol::Cms) => cms(finished, code),
        _ => Err((finished.how(), None)),
    };
    let written = (protocol == Protocol::Kattis).then(|| feedback.join("judgemessage.txt"));
    let message = written.as_deref().and_then(text_of).filter(|it| !it.trim().is_empty());
    let message = message.unwrap_or_else(|| show::lossless(&finished.stderr.head).into_owned());
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    let message = show::preview(message.as_bytes(), 300);
    match said {
        Ok(Said::Right) => Reason::Approved(message).into(),
        Ok(Said::Wrong) => Reason::Rejected { by: role, message }.into(),
        Ok(Said::Share(share)) if share < 1.0 && worth == 0.0 => {
            Ruling { reason: Reason::Rejected { by: role, message }, score: Some(0.0) }
        }
        Ok(Said::Share(share)) if share < 1.0 => Ruling {
            reason: Reason::Partial { by: role, score: share * worth, worth, message },
            score: Some(share * worth),
        },
        Ok(Said::Share(share)) => {
            Ruling { reason: Reason::Approved(message), score: Some(share * worth) }
        }
        // A case that is worth nothing, such as a sample, has nothing to fall short of.
        Ok(Said::Points(score)) if score < worth - 1e-9 * worth.abs() => Ruling {
            reason: Reason::Partial { by: role, score, worth, message },
            score: Some(score),
        },
        Ok(Said::Points(score) | Said::Scored(score)) => {
            Ruling { reason: Reason::Approved(message), score: Some(score) }
        }
        Err((how, seems)) => Reason::ToolFailed { role, how, message, seems }.into(),
    }
}
