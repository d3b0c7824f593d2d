//! The sentences of an explanation, which the terminal and the page share.

use crate::diagnose::explain::{Explanation, Fault, Finding, Large, Measure, Placement};
use crate::diagnose::search::Trial;
use crate::games::replay::Replay;
use crate::model::Verdict;
use crate::text::show;

/// A word that stands out, and the rest of the paragraph.
type Paragraph = (&'static str, String);

pub(super) fn passed(explanation: &Explanation) -> String {
    let inputs = show::count(explanation.trials.len(), "input");
    format!("the solution passed all {inputs} of {} that were tried.", explanation.game.name)
}

fn placed(placement: &Placement, is_first: bool) -> Paragraph {
    let Placement { feature, with, without } = *placement;
    // "Whenever" is for a situation that brings the fault out almost without exception.
    let how_often = match () {
        () if with.is_at_least(95) => "whenever",
        () if with.is_at_least(60) => "in most games where",
        () => "in some games where",
    };
    let others = match without.failed {
        _ if without.tried == 0 => String::new(),
        0 => format!(", and none of the other {}", without.tried),
        failed => format!(", and {failed} of the other {}", without.tried),
    };
    let counts = format!("{} of {} such inputs{others}", with.failed, with.tried);
    (
        if is_first { "Wrong" } else { "Also wrong" },
        format!(" {how_often} {}: {counts}.", feature.when),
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

/// The words after "with", and what to check.
fn size_and_advice(Large { measure, least, .. }: Large) -> (String, &'static str) {
    let usual = "Check array lengths, overflow and speed.";
    match measure {
        Measure::Pieces => (format!("at least {} lines of input", least + 1), usual),
        Measure::Turns => (format!("at least {least} turns"), usual),
        Measure::Board => (format!("a board of at least {least}"), usual),
        Measure::Crowding => (
            format!("at least {} more lines of input than the board has rows", least + 1),
            "Check array lengths: one for the pieces may be sized by the board.",
        ),
    }
}

/// What was found.
pub(super) fn findings(explanation: &Explanation, fault: &Fault) -> Vec<Paragraph> {
    let (game, tried) = (explanation.game, explanation.trials.len());
    let share =
        format!(" on {} of the {} tried", explanation.failed(), show::count(tried, "input"));
    let plain = |text: &str| ("", text.to_owned());
    let mut paragraphs = match &fault.finding {
        Finding::Varies(other) => vec![
            plain(&format!(
                "The output varies between runs: one input gave {} and then {}.",
                printed(&fault.example),
                printed(other)
            )),
            plain(
                "Look for an uninitialised variable, a read past an array's end, the order of a \
                 set or map, or a random number.",
            ),
        ],
        Finding::FailsEverything if fault.example.row.verdict != Some(Verdict::WrongAnswer) => {
            vec![
                plain(&format!(
                    "It fails every input tried, all {tried}, so no one rule is to blame. The likely causes:"
                )),
                plain("- A slip in reading the input, or in code that every game runs."),
                plain("- It opens input.txt: read standard input, or pass --input-file input.txt."),
            ]
        }
        Finding::FailsEverything => vec![
            plain(&format!(
                "It fails every input tried, all {tried}, so no one rule is to blame. The likely causes:"
            )),
            plain(&format!("- The output format: print {}.", game.output)),
            plain("- Debug prints: remove them, or send them to stderr."),
            plain("- It opens input.txt: read standard input, or pass --input-file input.txt."),
        ],
        Finding::PrintsMore(count) => vec![
            (
                "Wrong",
                format!("{share}. On {count} of those it prints the right answer, and more."),
            ),
            plain(&format!(
                "Remove debug prints, or send them to stderr. Print only {}.",
                game.output
            )),
        ],
        Finding::OnlyLarge(large) => {
            let (size, advice) = size_and_advice(*large);
            vec![(
                "Wrong",
                format!(
                    "{share}, all with {size}. No situation explains them better than size. {advice}"
                ),
            )]
        }
        Finding::Placed { placements, mistakes, large } => {
            let mut paragraphs: Vec<_> =
                placements.iter().enumerate().map(|(at, it)| placed(it, at == 0)).collect();
            if placements.is_empty() {
                let silence = ". No situation clearly sets the failures apart, so none is named.";
                paragraphs.push(("Wrong", share + silence));
            }
            if let Some(large) = *large {
                let ((size, advice), with) = (size_and_advice(large), large.with);
                let counts = format!("{} of {} such inputs", with.failed, with.tried);
                paragraphs.push(("Also wrong", format!(" with {size}: {counts}. {advice}")));
            }
            for (at, mistake) in mistakes.iter().enumerate() {
                let mut text = format!("The mistake is {}: {}.", mistake.name, mistake.wrong);
                if at + 1 == mistakes.len() {
                    let these = if at > 0 { "both," } else { "that," };
                    text +=
                        &format!(" With {these} the rules give its output on all {tried} inputs.");
                }
                paragraphs.push(("", text));
            }
            paragraphs
        }
    };
    if let Some(line) = fault.extra_line() {
        let line = show::preview(line, 40);
        paragraphs.push(plain(&format!(
            "Its output has more words than an answer, starting \"{line}\". Is that a debug print?"
        )));
    }
    paragraphs
}

pub(super) fn rules(fault: &Fault) -> Vec<&'static str> {
    match &fault.finding {
        Finding::Placed { placements, mistakes, .. } if mistakes.is_empty() => {
            placements.iter().map(|it| it.feature.situation.rule).collect()
        }
        Finding::Placed { mistakes, .. } => mistakes.iter().map(|mistake| mistake.right).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn verdict(trial: &Trial) -> String {
    match trial.row.verdict {
        Some(Verdict::WrongAnswer) => format!("Wrong answer: {}.", trial.row.detail),
        _ => format!("{}: {}.", trial.row.code(), trial.row.detail),
    }
}

/// What the reader should know before he trusts the rest.
pub(super) fn caveats(explanation: &Explanation, fault: &Fault) -> Vec<String> {
    let mut caveats = Vec::new();
    if explanation.is_told_by_path && matches!(fault.finding, Finding::FailsEverything) {
        caveats.push(format!(
            "only its path says that it is for {}. For another problem, name its tests and a \
             --reference.",
            explanation.game.name
        ));
    }
    if fault.example.was_hurried {
        caveats.push("to save the budget, it was stopped far short of the time limit.".into());
    }
    if !explanation.cut.is_empty() {
        let stages = explanation.cut.join("; ");
        caveats
            .push(format!("the budget cut these short: {stages}. A larger --budget may say more."));
    }
    caveats
}

/// Whether a turn of the game can show what is wrong.
pub(super) fn is_about_the_play(fault: &Fault) -> bool {
    matches!(fault.finding, Finding::Placed { .. } | Finding::OnlyLarge(..))
}

/// The turn to look at.
pub(super) struct Scene {
    pub(super) heading: String,
    /// Follows the heading on its line.
    pub(super) remark: String,
    /// `None` if no turn is known to matter.
    pub(super) turn: Option<usize>,
    /// The place of the slip among the turn's events.
    pub(super) event: Option<usize>,
}

pub(super) fn scene(fault: &Fault, replay: &Replay) -> Scene {
    let last = replay.turns.len() - 1;
    let wrong = fault.first_wrong_turn.map(|turn| match turn as usize {
        turn if turn > last => format!("turn {turn}, after the game has ended in turn {last}"),
        turn => format!("turn {turn}"),
    });
    let event = fault.slip.and_then(|slip| replay.told_at(slip.moment?));
    let marked = if event.is_some() { ", with > at the event" } else { "" };
    let right_play = format!(" The board shows the right play{marked}.");
    let (heading, remark) = match (fault.slip, wrong) {
        (Some(slip), wrong) => (
            format!(
                "The slip is {}in turn {}.",
                if slip.is_certain { "" } else { "probably " },
                slip.turn
            ),
            match wrong {
                Some(_) if fault.first_wrong_turn == Some(slip.turn) => right_play,
                Some(wrong) => format!(" The output is first wrong in {wrong}.{right_play}"),
                None => right_play,
            },
        ),
        (None, Some(wrong)) => (
            "The output is first wrong".into(),
            format!(" in {wrong}; the slip may be earlier.{right_play}"),
        ),
        (None, None) => (
            "No turn is singled out.".into(),
            " The budget did not reach to trying the input with every lower turn count.".into(),
        ),
    };
    let turn = fault.slip.map(|slip| slip.turn).or(fault.first_wrong_turn);
    Scene { heading, remark, turn: turn.map(|turn| last.min(turn as usize)), event }
}
