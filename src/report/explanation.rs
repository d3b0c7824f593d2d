//! Why a solution is wrong: in the terminal, as JSON, and as a replay page.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use super::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen};
use super::{board, html, json, replay};
use crate::diagnose::explain::{Explanation, Fault, Finding, Placement, Trial};
use crate::model::Verdict;
use crate::text::show;

fn passed(explanation: &Explanation) -> String {
    format!(
        "the solution passed all {} of {} that were tried.",
        show::count(explanation.tried, "input"),
        explanation.game.name
    )
}

fn placed(placement: &Placement, is_first: bool) -> String {
    let Placement { when, with: (failed, tried), without: (others_failed, others), .. } =
        *placement;
    // "Whenever" is for a situation that nearly always brings the fault out.
    let start = if failed * 4 >= tried * 3 { "whenever" } else { "in some games where" };
    let others_failed = if others_failed == 0 { "none".into() } else { others_failed.to_string() };
    let wrong = if is_first { "Wrong" } else { "Also wrong" };
    format!(
        "{wrong} {start} {when}: {failed} of {tried} such inputs, and {others_failed} of the other {others}."
    )
}

fn printed(trial: &Trial) -> String {
    match trial.row.verdict {
        Some(Verdict::Accepted | Verdict::WrongAnswer) => {
            format!("\"{}\"", show::preview(trial.actual.trim_ascii(), 40))
        }
        _ => format!("{} ({})", trial.row.code(), trial.row.detail),
    }
}

/// What was found, a sentence or two to an item.
fn findings(explanation: &Explanation, fault: &Fault) -> Vec<String> {
    let Explanation { game, tried, failed, .. } = *explanation;
    let share = format!("Wrong on {failed} of the {} tried", show::count(tried, "input"));
    match &fault.finding {
        Finding::Varies(other) => vec![
            format!("The output varies between runs: one input gave {} and then {}.", printed(&fault.example), printed(other)),
            "Look for an uninitialised variable, a read past an array's end, the order of a set or map, or a random number.".into(),
        ],
        Finding::FailsEverything => vec![
            format!("It fails every input tried, all {tried}, so no one rule is to blame. The likely causes:"),
            format!("- The output format: print {}.", game.output),
            "- Debug prints: remove them, or send them to stderr.".into(),
            "- It opens input.txt: read standard input, or pass --input-file input.txt.".into(),
        ],
        Finding::OnlyLarge(measure, least) => {
            let size = [format!("at least {} lines of input", least + 1), format!("at least {least} turns"), format!("a board of at least {least}")];
            vec![format!("{share}, all with {}. No situation explains them better than size: check array lengths, overflow and speed.", size[*measure])]
        }
        Finding::Placed { placements, mistakes } => {
            let mut lines: Vec<String> = placements.iter().enumerate().map(|(at, it)| placed(it, at == 0)).collect();
            if lines.is_empty() {
                lines.push(format!("{share}. No situation clearly sets the failures apart, so none is named; a larger --budget may find one."));
            }
            let mut named: Vec<String> = mistakes.iter().map(|it| format!("The mistake is {}: {}.", it.name, it.wrong)).collect();
            if let Some(last) = named.last_mut() {
                *last += &format!(" With {} the rules give its output on all {tried} inputs.", if mistakes.len() > 1 { "both," } else { "that," });
            }
            lines.into_iter().chain(named).collect()
        }
    }
}

fn rules(fault: &Fault) -> Vec<String> {
    let rules: Vec<&str> = match &fault.finding {
        Finding::Placed { placements, mistakes } if mistakes.is_empty() => {
            placements.iter().map(|it| it.situation.rule).collect()
        }
        Finding::Placed { mistakes, .. } => mistakes.iter().map(|mistake| mistake.right).collect(),
        _ => Vec::new(),
    };
    rules.into_iter().map(|rule| format!(": {rule}.")).collect()
}

fn verdict(trial: &Trial) -> String {
    match trial.row.verdict {
        Some(Verdict::WrongAnswer) if trial.row.detail.starts_with(char::is_uppercase) => {
            format!("{}.", trial.row.detail)
        }
        Some(Verdict::WrongAnswer) => format!("Wrong answer, {}.", trial.row.detail),
        _ => format!("{}: {}.", trial.row.code(), trial.row.detail),
    }
}

pub(crate) fn terminal(explanation: &Explanation, saved: Option<&Path>) -> Screen {
    let mut screen = Screen::default();
    let Some(fault) = &explanation.fault else {
        screen.labelled(("No fault found", GOOD), &format!(": {}", passed(explanation)), 2);
        return screen;
    };
    let example = &fault.example;
    for finding in findings(explanation, fault) {
        let (word, rest) = finding.split_at(if finding.starts_with("Wrong") { 5 } else { 0 });
        screen.labelled((word, BAD), rest, 2);
    }
    screen.gap();
    let note = if saved.is_some() { " (saved, with its answer)" } else { "" };
    screen.labelled(
        ("Smallest failing input", BOLD),
        &format!("{note}: {}.", example.puzzle.summary()),
        2,
    );
    screen.excerpt(&example.puzzle.to_string(), 8);
    if let Some(path) = saved {
        screen.line(&[("    ", PLAIN), (&show::path(path), DIM)]);
    }
    screen.gap();
    if let (Some(turn), Finding::Placed { .. } | Finding::OnlyLarge(..)) =
        (fault.first_wrong_turn, &fault.finding)
    {
        first_wrong_turn(example, turn as usize, &mut screen);
    }
    screen.labelled(("", PLAIN), &verdict(example), 2);
    if !matches!(fault.finding, Finding::Placed { .. })
        || example.row.verdict != Some(Verdict::WrongAnswer)
    {
        screen.block(&example.row.context, 4, 7, DIM);
    }
    rules(fault).iter().for_each(|rule| screen.labelled(("The rule", BOLD), rule, 2));
    screen
}

fn first_wrong_turn(example: &Trial, turn: usize, screen: &mut Screen) {
    const MOST_EVENTS: usize = 12;
    let replay = example.puzzle.replay();
    let last = replay.turns.len() - 1;
    let over = if turn > last {
        format!(", after the game has ended in turn {last}")
    } else {
        String::new()
    };
    screen.line(&[(&format!("It first goes wrong in turn {turn}{over}:"), BOLD)]);
    board::before_and_after(screen, &replay, turn.min(last));
    let events = &replay.turns[turn.min(last)].events;
    events.iter().take(MOST_EVENTS).for_each(|event| screen.labelled(("  ", PLAIN), event, 4));
    if events.len() > MOST_EVENTS {
        screen.block(&format!("… and {} more", events.len() - MOST_EVENTS), 2, 1, DIM);
    }
    if turn > 1 {
        screen.labelled(("  ", PLAIN), "The output is first wrong here; the slip may be earlier. `simgrade replay` or --html shows every turn.", 2);
    }
    screen.gap();
}

pub(crate) fn json(
    explanation: &Explanation,
    saved: Option<&Path>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Explanation { game, tried, failed, .. } = *explanation;
    let mut fields = json!({ "problem": game.name, "found": explanation.fault.is_some(), "tried": tried, "failed": failed });
    if let Some(Fault { example, first_wrong_turn, finding }) = &explanation.fault {
        let (placements, mistakes) = match finding {
            Finding::Placed { placements, mistakes } => {
                (&placements[..], mistakes.iter().map(|it| it.name).collect())
            }
            _ => (&[][..], Vec::new()),
        };
        let counts = |it: &Placement| json!({ "situation": it.situation.name, "failed": it.with.0, "tried": it.with.1, "others_failed": it.without.0, "others": it.without.1 });
        let more = [
            ("input", json!(example.puzzle.to_string())),
            ("expected", json!(example.expected)),
            ("actual", json!(show::lossless(&example.actual))),
            ("verdict", json!(example.row.verdict)),
            ("detail", json!(example.row.detail)),
            ("first_wrong_turn", json!(first_wrong_turn)),
            ("situations", placements.iter().map(|it| it.situation.name).collect()),
            ("counts", placements.iter().map(counts).collect()),
            ("mistake", json!(mistakes.first().filter(|_| mistakes.len() == 1))),
            ("mistakes", json!(mistakes)),
            ("varies", json!(matches!(finding, Finding::Varies(_)))),
            ("fails_everything", json!(matches!(finding, Finding::FailsEverything))),
            ("saved", json!(saved.map(show::path))),
        ];
        more.into_iter().for_each(|(name, value)| fields[name] = value);
    }
    json::versioned("explain", fields, out)
}

/// The replay of the smallest failing input, open at its first wrong turn.
pub(crate) fn html(explanation: &Explanation, out: &mut dyn Write) -> io::Result<()> {
    let Some(fault) = &explanation.fault else {
        let script = "main.append(el('h1', {}, 'No fault found'), el('p', {}, data));\n";
        return html::page(
            "simgrade explain",
            script,
            &format!("No fault found: {}", passed(explanation)),
            out,
        );
    };
    let example = &fault.example;
    let mut notes = findings(explanation, fault);
    let when = fault.first_wrong_turn.map(|turn| format!("It first goes wrong in turn {turn}. "));
    notes.push(format!("{}{}", when.unwrap_or_default(), verdict(example)));
    notes.extend(rules(fault).into_iter().map(|rule| format!("The rule{rule}")));
    replay::html(
        explanation.game,
        &example.puzzle.replay(),
        fault.first_wrong_turn.unwrap_or(0) as usize,
        &notes,
        out,
    )
}
