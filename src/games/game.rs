//! What a game must provide.

use std::fmt::{self, Display};
use std::sync::Arc;

use super::mistake::{Mistake, Mistakes};
use super::numbers::{self, Flaw, InputError, Numbers};
use super::replay::Replay;
use super::trace::{Feature, Situation, Trace};

/// The one generator of the crate; its stream is the same on every machine.
pub(crate) type Random = rand_pcg::Pcg64Mcg;

/// How large a generated input is. All are within the official bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    /// A handful of pieces and few turns: short enough to follow by hand.
    Tiny,
    /// Boards up to 8.
    Small,
    /// Anything from small to the largest.
    Mixed,
    /// The largest official size.
    Max,
}

impl Size {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Tiny => "tiny",
            Self::Small => "small",
            Self::Mixed => "mixed",
            Self::Max => "max",
        }
    }
}

/// One valid input of a game, played by the plain rules. It displays as its file.
pub(crate) trait Puzzle: Display + Send + Sync {
    /// The output, with its line end, of a solution that makes `mistakes`.
    fn answer(&self, mistakes: Mistakes) -> String;
    /// The situations that the game goes through. If a solution printed `wrong_output`, those
    /// that cannot have led to it are left out.
    fn trace(&self, wrong_output: Option<&[u8]>) -> Trace;
    /// The game turn by turn, as a solution that makes `mistakes` plays it.
    fn replay(&self, mistakes: Mistakes) -> Replay;
    fn turns(&self) -> u32;
    fn with_turns(&self, turns: u32) -> Arc<dyn Puzzle>;
    /// The lines after the first.
    fn pieces(&self) -> usize;
    fn board(&self) -> i32;
    /// How the input leaves the official bounds, if it does.
    fn unofficial(&self) -> Option<&'static str>;
    /// Simpler valid inputs, boldest first; official ones, if this one is.
    fn simpler(&self) -> Vec<Arc<dyn Puzzle>>;
    /// An input that differs from this one in a detail or two; official, if this one is.
    fn varied(&self, random: &mut Random) -> Arc<dyn Puzzle>;
    /// "2 Santas, 1 turn".
    fn summary(&self) -> String;
}

impl dyn Puzzle {
    /// Smaller is easier for a person to follow.
    pub(crate) fn bulk(&self) -> (usize, u32, i32) {
        (self.pieces(), self.turns(), self.board())
    }

    /// About how many steps the plain rules take.
    pub(crate) fn work(&self) -> u64 {
        self.pieces() as u64 * u64::from(self.turns())
    }
}

/// A tuned simulator, with the memory that it reuses from input to input.
pub(crate) trait Simulator: Send {
    /// Appends the answer to `out`, and says how the input leaves the official bounds.
    fn solve(&mut self, numbers: Numbers, out: &mut Vec<u8>) -> Result<Option<&'static str>, Flaw>;
}

/// A game's entry in the registry.
pub(crate) struct Game {
    pub(crate) name: &'static str,
    pub(crate) aliases: &'static [&'static str],
    /// How many numbers the first line has.
    pub(crate) first_line: usize,
    /// How many numbers the largest accepted input has.
    pub(crate) most_numbers: usize,
    /// What the answer's word at an index means, such as "Santa 3".
    pub(crate) label: fn(usize) -> Option<String>,
    /// What a right output looks like.
    pub(crate) output: &'static str,
    pub(crate) mistakes: &'static [Mistake],
    pub(crate) situations: &'static [Situation],
    pub(crate) features: &'static [Feature],
    pub(crate) generate: fn(&mut Random, Size) -> Arc<dyn Puzzle>,
    /// An official input of a shape that `generate` seldom gives, and that is quick to play.
    pub(crate) generate_unusual: fn(&mut Random) -> Arc<dyn Puzzle>,
    pub(super) read: fn(Numbers) -> Result<Arc<dyn Puzzle>, Flaw>,
    /// Without a tuned simulator, the plain rules give the answers.
    pub(super) simulator: Option<fn() -> Box<dyn Simulator>>,
}

impl Game {
    /// The mistakes in `set`, in the order of the list.
    pub(crate) fn mistakes_in(&self, set: Mistakes) -> impl Iterator<Item = &'static Mistake> {
        self.mistakes.iter().filter(move |mistake| set.includes(mistake.alone))
    }

    /// Reads and validates an input.
    pub(crate) fn parse(&self, text: &[u8]) -> Result<Arc<dyn Puzzle>, InputError> {
        numbers::read(text, self.most_numbers, &mut Vec::new(), self.read)
    }
}

impl PartialEq for Game {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Game {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// Lists that each leave out one stretch of `items`: halves first, single items last.
pub(super) fn without_stretches<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    /// Finer cuts wait until coarser ones have shortened the list.
    const MOST_STRETCHES: usize = 32;
    let mut lists = Vec::new();
    let mut length = items.len() / 2;
    while length > 0 && items.len() / length <= MOST_STRETCHES {
        for start in (0..items.len()).step_by(length) {
            lists.push([&items[..start], &items[(start + length).min(items.len())..]].concat());
        }
        length /= 2;
    }
    lists
}

/// Turn counts below `turns` that are worth trying, lowest first.
pub(super) fn fewer_turns(turns: u32) -> Vec<u32> {
    let mut counts = vec![1, turns / 4, turns / 2, turns - turns / 4, turns - 1];
    counts.retain(|count| (1..turns).contains(count));
    counts.sort_unstable();
    counts.dedup();
    counts
}
