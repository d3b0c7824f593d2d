//! What the trials add up to.

use std::sync::Arc;

use super::confirming::Variation;
use super::naming::Namer;
use super::placing::{self, Large, Placement};
use super::shrinking::fails_first_in_last_turn;
use super::slip::{self, Slip};
use super::space::{GameSearch, Tried};
use crate::diagnose::search::Trial;
use crate::games::{Mistake, Mistakes, Puzzle};
use crate::model::Verdict;
use crate::text::scan;

pub(crate) struct Fault {
    /// The smallest failing input found, and what the solution did on it.
    pub(crate) puzzle: Arc<dyn Puzzle>,
    pub(crate) example: Trial,
    /// Known if every lower turn count is known to pass.
    pub(crate) first_wrong_turn: Option<u32>,
    pub(crate) slip: Option<Slip>,
    pub(crate) finding: Finding,
}

pub(crate) enum Finding {
    /// Another result that the same input gave.
    Varies(Box<Trial>),
    FailsEverything,
    /// So many of the failures have the right answer among other output.
    PrintsMore(usize),
    /// Either list may be empty.
    Placed {
        placements: Vec<Placement>,
        mistakes: Vec<&'static Mistake>,
        /// A second fault, which goes with size.
        large: Option<Large>,
    },
    /// Failures go with size alone.
    OnlyLarge(Large),
}

impl From<Variation> for Fault {
    fn from(Variation { puzzle, failure, other }: Variation) -> Self {
        let finding = Finding::Varies(Box::new(other));
        Self { puzzle, example: failure, first_wrong_turn: None, slip: None, finding }
    }
}

impl Fault {
    /// The first line of the output that is not the answer, if the output has more words than one.
    pub(crate) fn extra_line(&self) -> Option<&[u8]> {
        let Trial { actual, expected, row, .. } = &self.example;
        let has_more = scan::words(actual).count() > scan::words(expected).count();
        let mut lines = actual.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let extra =
            lines.find(|line| !line.is_empty() && !scan::words(line).eq(scan::words(expected)));
        extra.filter(|_| has_more && row.verdict == Some(Verdict::WrongAnswer))
    }
}

/// Whether the output is the right answer with more before or after it.
pub(super) fn prints_more(trial: &Trial) -> bool {
    let [expected, actual] =
        [&trial.expected, &trial.actual].map(|text| scan::words(text).collect::<Vec<_>>());
    trial.row.verdict == Some(Verdict::WrongAnswer)
        && actual.len() > expected.len()
        && (actual.ends_with(&expected) || actual.starts_with(&expected))
}

/// How many failures are only of extra output, if that is nearly all of them.
pub(super) fn extra_output(search: &GameSearch) -> Option<usize> {
    let count = search.failures().filter(|tried| prints_more(tried)).count();
    (count * 5 >= search.failures().count() * 4).then_some(count)
}

/// The failure to show, and whether it is known to pass with any fewer turns.
pub(super) fn example<'a>(
    search: &'a GameSearch,
    named: Option<Mistakes>,
) -> Option<(&'a Tried, bool)> {
    /// An example of up to this many lines after the first is short enough as it is.
    const SHORT: usize = 6;
    let mut failures: Vec<&Tried> = search.failures().collect();
    failures.sort_by_key(|tried| tried.input.bulk());
    let smallest = *failures.first()?;
    // If the budget ran out, an example whose first wrong turn is known beats a slightly smaller one.
    let longest = smallest.input.pieces().max(SHORT);
    let mut short = failures.into_iter().take_while(|tried| tried.input.pieces() <= longest);
    let dated = short.find(|tried| fails_first_in_last_turn(search, &*tried.input, named));
    Some((dated.unwrap_or(smallest), dated.is_some()))
}

pub(super) fn conclude(search: &GameSearch, mut namer: Namer) -> Option<Fault> {
    let named = namer.name(search);
    let (example, is_dated) = example(search, named)?;
    let (puzzle, failures) = (&*example.input, search.failures().count());
    let first_wrong_turn = is_dated.then(|| puzzle.turns());
    let large = placing::place_by_size(search);
    let (finding, slip) = if let Some(named) = named {
        let mistakes: Vec<_> = search.space.game.mistakes_in(named).collect();
        let placements = placing::place_named(search, &mistakes);
        let slip = slip::of_mistakes(puzzle, named, &placements);
        (Finding::Placed { placements, mistakes, large: None }, slip)
    } else if failures == search.trials.len() && failures > 2 {
        (Finding::FailsEverything, None)
    } else if let Some(count) = extra_output(search) {
        (Finding::PrintsMore(count), None)
    } else if let Some(large) = large.filter(|large| large.is_alone) {
        (Finding::OnlyLarge(large), None)
    } else {
        let placements = placing::place(search);
        let broke = example.features.evidence.broke;
        let slip = slip::of_placements(puzzle, &placements, first_wrong_turn, broke);
        (Finding::Placed { placements, mistakes: Vec::new(), large }, slip)
    };
    let (puzzle, example) = (example.input.clone(), example.trial.clone());
    Some(Fault { puzzle, example, first_wrong_turn, slip, finding })
}
