//! What a game must provide.

use std::fmt::{self, Display};
use std::sync::Arc;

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

/// A wrong rule that people really write.
#[derive(Debug)]
pub(crate) struct Mistake {
    pub(crate) name: &'static str,
    /// What a solution with this mistake does.
    pub(crate) wrong: &'static str,
    /// What the rules say instead.
    pub(crate) right: &'static str,
    /// The situations in which it shows, likeliest first.
    pub(crate) concerns: &'static [&'static str],
}

/// A set of one game's mistakes, by their places in [`Game::mistakes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mistakes(u32);

impl Mistakes {
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn with(self, index: usize) -> Self {
        Self(self.0 | 1 << index)
    }

    pub(crate) fn has(self, index: usize) -> bool {
        self.0 >> index & 1 == 1
    }

    pub(crate) fn indexes(self) -> impl Iterator<Item = usize> {
        (0..32).filter(move |&index| self.has(index))
    }
}

/// One valid input of a game, played by the plain rules. It displays as its file.
pub(crate) trait Puzzle: Display + Send + Sync {
    /// The output, with its line end, of a solution that makes `mistakes`.
    fn answer(&self, mistakes: Mistakes) -> String;
    /// The situations that the game goes through.
    fn trace(&self) -> Trace;
    /// The game, turn by turn.
    fn replay(&self) -> Replay;
    fn turns(&self) -> u32;
    fn with_turns(&self, turns: u32) -> Arc<dyn Puzzle>;
    /// The lines after the first.
    fn pieces(&self) -> usize;
    fn board(&self) -> i32;
    /// How the input leaves the official bounds, if it does.
    fn unofficial(&self) -> Option<&'static str>;
    /// Simpler valid inputs, boldest first; official ones, if this one is.
    fn simpler(&self) -> Vec<Arc<dyn Puzzle>>;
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
    pub(super) read: fn(Numbers) -> Result<Arc<dyn Puzzle>, Flaw>,
    pub(super) simulator: fn() -> Box<dyn Simulator>,
}

impl Game {
    /// The situation that the feature with this index belongs to.
    pub(crate) fn situation_of(&self, feature: usize) -> &'static Situation {
        let named = |situation: &&Situation| situation.name == self.features[feature].situation;
        self.situations.iter().find(named).unwrap_or(&self.situations[0])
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
