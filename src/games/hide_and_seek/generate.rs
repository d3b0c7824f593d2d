//! Random inputs within the official bounds.

use rand::RngExt;

use super::input::Input;
use crate::games::board::{Cell, Step, pick, skewed, square};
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

/// Mostly a lone runner in a wood with one clearing, where the score tells when the seeker looked
/// there. Otherwise a few runners who stay long in the game, or a wide board.
pub(super) fn unusual(random: &mut Random) -> Input {
    let size = [5, 5, 5, 7, 7, 9, 2 * random.random_range(5..=49) + 1][random.random_range(0..7)];
    let turns = random.random_range(1..=100);
    let mut input = Input { size, turns, runners: Vec::new(), trees: Vec::new() };
    let side = size.min(11) as i32;
    let corner = input.centre() + Step { rows: -side / 2, columns: -side / 2 };
    let off_centre = square(corner, side).filter(|&cell| cell != input.centre()).collect();
    let is_lone = size <= 7 && random.random_ratio(3, 4);
    let runners = if is_lone { 1 } else { random.random_range(2..=8) };
    for cell in pick(random, off_centre, runners) {
        input.runners.push([cell.row as u32, cell.column as u32, random.random_range(1..=2)]);
    }
    let area = (side * side) as u32;
    let count = if is_lone { area } else { random.random_range(1..=area * 3 / 4) };
    let trees = pick(random, square(corner, side).collect(), count);
    input.trees = trees.iter().map(|cell| [cell.row as u32, cell.column as u32]).collect();
    if is_lone {
        let ([row, column, d], along) = (input.runners[0], random.random_range(1..=size));
        let clearing = if d == 1 { [row, along] } else { [along, column] };
        input.trees.retain(|&tree| tree != clearing);
        input.trees.sort_unstable();
    }
    input
}

pub(super) fn varied(input: &Input, random: &mut Random) -> Input {
    let mut input = input.clone();
    for _ in 0..random.random_range(1..=2) {
        let (size, middle) = (input.size, input.size / 2 + 1);
        let runner = random.random_range(0..input.runners.len().max(1));
        let [row, column, _] = *input.runners.get(runner).unwrap_or(&[middle; 3]);
        let near = [row, column].map(|at| (at + random.random_range(0..=4)).clamp(3, size + 2) - 2);
        let is_free = near != [middle; 2] && input.runners.iter().all(|it| it[..2] != near);
        let newcomer = [near[0], near[1], random.random_range(1..=2)];
        match (random.random_range(0..7), input.runners.get_mut(runner)) {
            (0 | 1, Some(runner)) if is_free => *runner = newcomer,
            (2, Some(runner)) => runner[2] = 3 - runner[2],
            (3, _) if is_free => input.runners.push(newcomer),
            (4, _) => match input.trees.iter().position(|&tree| tree == near) {
                Some(tree) if input.trees.len() > 1 => _ = input.trees.remove(tree),
                Some(_) => {}
                None => input.trees.push(near),
            },
            (5, _) if size < 99 => {
                // A wider board around the same position.
                input.size += 2;
                input.runners.iter_mut().for_each(|it| *it = [it[0] + 1, it[1] + 1, it[2]]);
                input.trees.iter_mut().for_each(|tree| *tree = tree.map(|at| at + 1));
            }
            _ => input.turns = (input.turns + random.random_range(0..=12)).clamp(5, 104) - 4,
        }
    }
    input
}
