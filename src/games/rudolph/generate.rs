//! Random inputs within the official bounds.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::input::Input;
use crate::games::board::{Cell, pick, skewed, square};
use crate::games::{Random, Size};

pub(super) fn generate(random: &mut Random, size: Size) -> Input {
    let (board, turns, santas) = match size {
        Size::Tiny if random.random_ratio(1, 6) => {
            (random.random_range(7..=16), skewed(random, 1, 30), random.random_range(1..=2))
        }
        Size::Tiny => {
            (random.random_range(3..=6), skewed(random, 1, 10), random.random_range(1..=5))
        }
        Size::Small => {
            let board: u32 = random.random_range(3..=8);
            (board, random.random_range(1..=40), random.random_range(1..=30.min(board * board - 1)))
        }
        Size::Mixed => {
            (skewed(random, 3, 50), skewed(random, 1, 1_000), random.random_range(1..=30))
        }
        Size::Max => (50, 1_000, 30),
    };
    // Weak hits keep the Santas on the board, where they get in one another's way.
    let mut strength = || {
        let most = if random.random_ratio(4, 5) { 3 } else { board };
        random.random_range(1..=most) as i32
    };
    let (rudolph_strength, santa_strength) = (strength(), strength());
    let cells = pick(random, square(Cell::new(1, 1), board as i32).collect(), santas + 1);
    let mut santas: Vec<(usize, Cell)> = cells[1..].iter().copied().enumerate().collect();
    if random.random_bool(0.5) {
        santas.shuffle(random);
    }
    Input { size: board as i32, turns, rudolph_strength, santa_strength, rudolph: cells[0], santas }
}
