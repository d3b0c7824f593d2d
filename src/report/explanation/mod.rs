//! Why a solution to a game is wrong: in the terminal, as JSON, and as a replay page.

pub(super) mod source;
mod wording;

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;

use self::wording::Scene;
use super::replay::{self, Page};
use super::screen::{BAD, BOLD, DIM, GOOD, ODD, PLAIN, Screen};
use super::{board, html, json};
use crate::diagnose::explain::{Explanation, Fault, Finding, Placement};
use crate::games::Mistakes;
use crate::games::replay::Replay;
use crate::model::Verdict;
use crate::text::show;

pub(crate) fn terminal(explanation: &Explanation, saved: Option<&Path>) -> Screen {
    let mut screen = Screen::default();
    let Some(fault) = &explanation.fault else {
        screen.labelled(
            ("No fault found", GOOD),
            &format!(": {}", wording::passed(explanation)),
            2,
        );
        return screen;
    };
    for (label, text) in wording::findings(explanation, fault) {
        screen.labelled((label, BAD), &text, 2);
    }
    screen.gap();
    let note = if saved.is_some() { " (saved, with its answer)" } else { "" };
    let summary = format!("{note}: {}.", fault.puzzle.summary());
    screen.labelled(("Smallest failing input", BOLD), &summary, 2);
    screen.excerpt(&fault.puzzle.to_string(), 8);
    if let Some(path) = saved {
        screen.line(&[("    ", PLAIN), (&show::path(path), DIM)]);
    }
    screen.gap();
    if wording::is_about_the_play(fault) {
        let replay = fault.puzzle.replay(Mistakes::NONE);
        draw(&wording::scene(fault, &replay), &replay, &mut screen);
    }
    screen.labelled(("", PLAIN), &wording::verdict(&fault.example), 2);
    if !wording::is_about_the_play(fault) || fault.example.row.verdict != Some(Verdict::WrongAnswer)
    {
        screen.block(&fault.example.row.context, 4, 7, DIM);
    }
    for rule in wording::rules(fault) {
        screen.labelled(("The rule", BOLD), &format!(": {rule}."), 2);
    }
    for caveat in wording::caveats(explanation, fault) {
        screen.labelled(("Note", ODD), &format!(": {caveat}"), 2);
    }
    source::terminal(&explanation.source, &mut screen);
    screen
}

fn draw(scene: &Scene, replay: &Replay, screen: &mut Screen) {
    const MOST_EVENTS: usize = 12;
    screen.labelled((&scene.heading, BOLD), &scene.remark, 2);
    if let Some(turn) = scene.turn {
        let events = &replay.turns[turn].events;
        let about = scene.event.and_then(|event| events[event].piece);
        board::before_and_after(screen, replay, turn, about.unwrap_or(0));
        let first = scene.event.map_or(0, |event| (event + 2).saturating_sub(MOST_EVENTS));
        if first > 0 {
            screen.block(&format!("… {first} earlier"), 2, 1, DIM);
        }
        for (at, told) in events.iter().enumerate().skip(first).take(MOST_EVENTS) {
            let label = if scene.event == Some(at) { ("> ", BAD) } else { ("  ", PLAIN) };
            screen.labelled(label, &told.sentence, 4);
        }
        if let Some(more @ 1..) = events.len().checked_sub(first + MOST_EVENTS) {
            screen.block(&format!("… and {more} more"), 2, 1, DIM);
        }
    }
    if scene.turn.is_none() || replay.turns.len() > 2 {
        screen.block("`simgrade replay` or --html shows every turn.", 2, 1, DIM);
    }
    screen.gap();
}

pub(crate) fn json(
    explanation: &Explanation,
    saved: Option<&Path>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let fault = explanation.fault.as_ref();
    let mut fields = json!({
        "problem": explanation.game.name,
        "found": fault.is_some(),
        "tried": explanation.trials.len(),
        "failed": explanation.failed(),
        "cut": explanation.cut,
        "slip_turn": fault.and_then(|fault| Some(fault.slip?.turn)),
    });
    if let Some(Fault { puzzle, example, first_wrong_turn, finding, .. }) = fault {
        let (placements, mistakes) = match finding {
            Finding::Placed { placements, mistakes, .. } => {
                (&placements[..], mistakes.iter().map(|it| it.name).collect())
            }
            _ => (&[][..], Vec::new()),
        };
        let counts = |it: &Placement| {
            json!({
                "situation": it.feature.situation.name,
                "failed": it.with.failed,
                "tried": it.with.tried,
                "others_failed": it.without.failed,
                "others": it.without.tried,
            })
        };
        let more = [
            ("input", json!(puzzle.to_string())),
            ("expected", json!(show::lossless(&example.expected))),
            ("actual", json!(show::lossless(&example.actual))),
            ("verdict", json!(example.row.verdict)),
            ("detail", json!(example.row.detail)),
            ("first_wrong_turn", json!(first_wrong_turn)),
            ("situations", placements.iter().map(|it| it.feature.situation.name).collect()),
            ("counts", placements.iter().map(counts).collect()),
            ("mistake", json!(mistakes.first().filter(|_| mistakes.len() == 1))),
            ("mistakes", json!(mistakes)),
            ("varies", json!(matches!(finding, Finding::Varies(_)))),
            ("fails_everything", json!(matches!(finding, Finding::FailsEverything))),
            ("prints_more", json!(matches!(finding, Finding::PrintsMore(_)))),
            ("only_large", json!(matches!(finding, Finding::OnlyLarge(..)))),
            ("saved", json!(saved.map(show::path))),
        ];
        more.into_iter().for_each(|(name, value)| fields[name] = value);
    }
    source::json(&explanation.source, &mut fields);
    json::versioned("explain", fields, out)
}

/// All that the terminal says, above a replay of the smallest failing input that is open at the slip.
pub(crate) fn html(explanation: &Explanation, out: &mut dyn Write) -> io::Result<()> {
    let solution = show::line(&explanation.solution);
    let Some(fault) = &explanation.fault else {
        let script = "main.append(el('h1', {}, 'No fault found'), el('p', {}, data));\n";
        let text = format!("{solution}: {}", wording::passed(explanation));
        return html::page("simgrade explain", script, &text, out);
    };
    let (example, replay) = (&fault.example, fault.puzzle.replay(Mistakes::NONE));
    let scene = wording::is_about_the_play(fault).then(|| wording::scene(fault, &replay));
    let findings = wording::findings(explanation, fault).into_iter();
    let mut notes: Vec<String> = findings.map(|(label, text)| format!("{label}{text}")).collect();
    notes.extend(wording::rules(fault).iter().map(|rule| format!("The rule: {rule}.")));
    notes.extend(wording::caveats(explanation, fault).iter().map(|text| format!("Note: {text}")));
    let text = |bytes: &[u8]| show::lines(&String::from_utf8_lossy(bytes)).into_owned();
    let mut texts = vec![
        (format!("Smallest failing input: {}", fault.puzzle.summary()), text(&example.input)),
        ("The answer".into(), text(&example.expected)),
        ("Its output".into(), text(&example.actual)),
    ];
    if example.row.verdict != Some(Verdict::WrongAnswer) && !example.row.context.is_empty() {
        texts.push(("The end of its stderr".into(), text(example.row.context.as_bytes())));
    }
    source::page(&explanation.source, &mut notes, &mut texts);
    let turn = scene.as_ref().and_then(|scene| scene.turn);
    let page = Page {
        heading: format!("Why {solution} is wrong"),
        start: turn.unwrap_or(0),
        marked: turn.zip(scene.as_ref().and_then(|scene| scene.event)),
        wrong_turn: fault.first_wrong_turn,
        notes,
        texts,
        remarks: [wording::verdict(example)]
            .into_iter()
            .chain(scene.map(|scene| scene.heading + &scene.remark))
            .collect(),
        ..Page::default()
    };
    replay::html(&replay, &page, out)
}
