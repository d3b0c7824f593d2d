//! The tuned path from an input's bytes to its answer.

use super::game::{Game, Simulator};
use super::numbers::{self, InputError};

/// The largest input file that a built-in reads. The largest valid one, as UTF-16, is 42 MiB.
pub(crate) const INPUT_LIMIT: u64 = 64 << 20;

/// Solves inputs of any game, without allocating once it has seen one as large.
#[derive(Default)]
pub(crate) struct Solver {
    numbers: Vec<u32>,
    simulators: Vec<(&'static Game, Box<dyn Simulator>)>,
    answer: Vec<u8>,
}

impl Solver {
    /// Parses, simulates and formats. It says how the input leaves the official bounds, if it does.
    pub(crate) fn solve(
        &mut self,
        game: &'static Game,
        text: &[u8],
    ) -> Result<Option<&'static str>, InputError> {
        let index = self.simulators.iter().position(|(known, _)| *known == game);
        let index = index.unwrap_or_else(|| {
            self.simulators.push((game, (game.simulator)()));
            self.simulators.len() - 1
        });
        self.answer.clear();
        numbers::read(text, game.most_numbers, &mut self.numbers, |numbers| {
            self.simulators[index].1.solve(numbers, &mut self.answer)
        })
    }

    /// Whether `text` is a valid input of `game`.
    pub(crate) fn accepts(&mut self, game: &Game, text: &[u8]) -> bool {
        numbers::read(text, game.most_numbers, &mut self.numbers, game.read).is_ok()
    }

    /// The output for the last input solved.
    pub(crate) fn answer(&self) -> &[u8] {
        &self.answer
    }
}
