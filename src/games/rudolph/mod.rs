//! Rudolph's Rebellion (루돌프의 반란).

#[cfg(target_arch = "x86_64")]
mod avx2;
mod fast;
mod generate;
mod input;
mod mistakes;
mod narrate;
mod rules;
mod shrink;
mod situations;
mod tracer;

use std::sync::Arc;

use super::game::{Game, Puzzle, Random};
use super::mistake::Mistakes;
use super::replay::Replay;
use super::trace::Trace;
use crate::text::show::count;
use input::Input;

pub(super) static GAME: Game = Game {
    name: "rudolph",
    aliases: &["rudolph-rebellion", "Rudolph's Rebellion", "루돌프의 반란", "루돌프"],
    first_line: 5,
    most_numbers: 7 + 3 * input::MOST_SANTAS as usize,
    label: |index| Some(format!("Santa {}", index + 1)),
    output: "the scores in id order, on one line, separated by spaces",
    mistakes: mistakes::MISTAKES,
    situations: &situations::SITUATIONS,
    features: &situations::FEATURES,
    generate: |random, size| Arc::new(generate::generate(random, size)),
    generate_unusual: |random| Arc::new(generate::unusual(random)),
    read: |numbers| {
        let mut input = Input::default();
        input.read(numbers, &mut Default::default())?;
        Ok(Arc::new(input))
    },
    simulator: Some(|| Box::new(fast::Fast::default())),
};

impl Puzzle for Input {
    fn answer(&self, mistakes: Mistakes) -> String {
        rules::play(self, mistakes, &mut ()).answer()
    }

    fn trace(&self, wrong_output: Option<&[u8]>) -> Trace {
        tracer::trace(self, wrong_output)
    }

    fn replay(&self, mistakes: Mistakes) -> Replay {
        narrate::replay(self, mistakes)
    }

    fn turns(&self) -> u32 {
        self.turns
    }

    fn with_turns(&self, turns: u32) -> Arc<dyn Puzzle> {
        Arc::new(Self { turns, ..self.clone() })
    }

    fn pieces(&self) -> usize {
        1 + self.santas.len()
    }

    fn board(&self) -> i32 {
        self.size
    }

    fn unofficial(&self) -> Option<&'static str> {
        self.beyond_official()
    }

    fn simpler(&self) -> Vec<Arc<dyn Puzzle>> {
        shrink::simpler(self).into_iter().map(|input| Arc::new(input) as _).collect()
    }

    fn varied(&self, random: &mut Random) -> Arc<dyn Puzzle> {
        Arc::new(generate::varied(self, random))
    }

    fn summary(&self) -> String {
        format!("{}, {}", count(self.santas.len(), "Santa"), count(self.turns, "turn"))
    }
}
