//! Hide-and-Seek (술래잡기).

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
use input::{Input, View};

pub(super) static GAME: Game = Game {
    name: "hide-and-seek",
    aliases: &["tag", "술래잡기"],
    first_line: 4,
    most_numbers: 4 + 5 * input::MOST as usize,
    label: |index| (index == 0).then(|| "score".into()),
    output: "the total score, as one number",
    mistakes: mistakes::MISTAKES,
    situations: &situations::SITUATIONS,
    features: &situations::FEATURES,
    generate: |random, size| Arc::new(generate::generate(random, size)),
    generate_unusual: |random| Arc::new(generate::unusual(random)),
    read: |numbers| Ok(Arc::new(Input::from(View::read(numbers)?))),
    simulator: Some(|| Box::new(fast::Fast::default())),
};

impl Puzzle for Input {
    fn answer(&self, mistakes: Mistakes) -> String {
        format!("{}\n", rules::play(self, mistakes, &mut ()))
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
        self.runners.len() + self.trees.len()
    }

    fn board(&self) -> i32 {
        self.size as i32
    }

    fn unofficial(&self) -> Option<&'static str> {
        self.view().beyond_official(&mut Default::default())
    }

    fn simpler(&self) -> Vec<Arc<dyn Puzzle>> {
        shrink::simpler(self).into_iter().map(|input| Arc::new(input) as _).collect()
    }

    fn varied(&self, random: &mut Random) -> Arc<dyn Puzzle> {
        Arc::new(generate::varied(self, random))
    }

    fn summary(&self) -> String {
        let (runners, trees) =
            (count(self.runners.len(), "runner"), count(self.trees.len(), "tree"));
        format!("{runners}, {trees}, {}", count(self.turns, "turn"))
    }
}
