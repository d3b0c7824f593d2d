//! Random inputs within the official bounds.

use rand::RngExt;

use super::input::Input;
use crate::games::board::{Cell, pick, skewed, square};
use crate::games::{Random, Size};

pub(super) fn generate(random: &mut Random, size: Size) -> Input {
    let board: u32 = match size {
        Size::Tiny if random.random_ratio(1, 8) => 9,
        Size::Tiny if random.random_ratio(1, 2) => 5,
        Size::Tiny | Size::Small => 2 * random.random_range(2..=3) + 1,
        Size::Mixed => 2 * skewed(random, 2, 49) + 1,
        Size::Max => 99,
    };
    let area = board * board;
    let (runners, trees, turns) = match size {
        Size::Tiny => (skewed(random, 1, 4), skewed(random, 1, 2), skewed(random, 1, 100)),
        Size::Small | Size::Mixed => (
            random.random_range(1..area),
            random.random_range(1..=area * 2 / 3),
            random.random_range(1..=100),
        ),
        Size::Max => (area - 1, area / 2, 100),
    };
    let mut input = Input { size: board, turns, runners: Vec::new(), trees: Vec::new() };
    let cells = || square(Cell::new(1, 1), board as i32);
    let off_centre = cells().filter(|&cell| cell != input.centre()).collect();
    for cell in pick(random, off_centre, runners) {
        input.runners.push([cell.row as u32, cell.column as u32, random.random_range(1..=2)]);
    }
    for cell in pick(random, cells().collect(), trees) {
        input.trees.push([cell.row as u32, cell.column as u32]);
    }
    input
}
