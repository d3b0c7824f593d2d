//! The speed gate's result in words, for every report.

use crate::model::comparison::{Comparison, Outcome};
use crate::model::run::short;
use crate::model::{Run, Status};
use crate::text::show;

/// How many of the cases that moved most are listed.
pub(super) const MOVERS: usize = 5;

/// The first sentence gives the ratio; the others say what it means.
pub(super) fn sentences(run: &Run, comparison: &Comparison) -> Vec<String> {
    let Comparison { cpu, wall, outcome, margin, rounds, .. } = *comparison;
    let name = run.solutions.first().map_or("", |solution| &solution.name);
    let against = comparison.against_commit.as_deref().map_or(&*comparison.against, short);
    let beyond = format!("{}%", (margin * 1e4).round() / 1e2);
    let moved = comparison.cases.iter().filter(|case| case.outcome == outcome).count();
    let by_cases = cpu.outcome(margin) != outcome;
    let meaning = match outcome {
        Outcome::Slower if by_cases => {
            format!("That trips the gate: {} became clearly slower.", show::count(moved, "case"))
        }
        Outcome::Slower => format!("That is beyond the margin of {beyond}, so it trips the gate."),
        Outcome::Faster if by_cases => {
            format!("It counts as faster: {} became clearly so.", show::count(moved, "case"))
        }
        Outcome::Faster => {
            format!("That is beyond the margin of {beyond}, so it counts as faster.")
        }
        Outcome::Same => {
            format!("That is within the margin of {beyond}, so it counts as the same.")
        }
        Outcome::Inconclusive => match comparison.rounds_needed {
            Some(needed) => format!(
                "That is inconclusive at a margin of {beyond}. About --rounds {needed}, or a larger --budget, would settle it."
            ),
            None => format!(
                "That is inconclusive: the change is right at the margin of {beyond}, and more rounds would hardly help. Another --max-slowdown would settle it."
            ),
        },
    };
    let mut sentences = vec![
        format!("{name} is {cpu} than {against}."),
        meaning,
        format!("CPU time, over {}. In wall time it is {wall}.", show::count(rounds, "round")),
    ];
    if outcome != Outcome::Slower && wall.outcome(margin.max(0.1)) == Outcome::Slower {
        sentences.push(
            "It sleeps or waits more than it did, which CPU time and the gate do not count.".into(),
        );
    }
    sentences
}

pub(super) fn status(outcome: Outcome) -> Status {
    match outcome {
        Outcome::Slower => Status::Fail,
        Outcome::Faster | Outcome::Same => Status::Pass,
        Outcome::Inconclusive => Status::Error,
    }
}
