//! Random inputs within the official bounds.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::input::Input;
use crate::games::board::{Cell, Step, pick, skewed, square};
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

/// Far corners, tight crowds, long games and wide boards, which short arrays and small constants
/// do not survive.
pub(super) fn unusual(random: &mut Random) -> Input {
    let mut input = generate(random, Size::Tiny);
    let block = |row: i32, column: i32, side: i32| square(Cell::new(row, column), side).collect();
    let cells = match random.random_range(0..6) {
        0..3 => {
            let size = if random.random_bool(0.5) { 50 } else { random.random_range(6..=50) };
            let side = (size / 8).max(2);
            let [top, left] = [(); 2].map(|()| 1 + random.random_range(0..2) * (size - side));
            let far = |near: i32| size - side + 2 - near;
            (input.size, input.turns) = (size, (size / 2 + random.random_range(4..=size)) as u32);
            let mut cells = pick(random, block(top, left, side), 1);
            let santas = random.random_range(1..=2);
            cells.extend(pick(random, block(far(top), far(left), side), santas));
            if random.random_bool(0.3) {
                cells.extend(pick(random, block(top, far(left), side), 1));
            }
            cells
        }
        3 | 4 => {
            let side = random.random_range(3..=5);
            input.size = side + skewed(random, 0, 8) as i32;
            input.turns = skewed(random, 1, 8);
            let corner = random.random_range(1..=input.size - side + 1);
            let count = random.random_range(4..=side as u32 * side as u32);
            pick(random, block(corner, corner, side), count)
        }
        _ => {
            input.size = random.random_range(9..=50);
            input.turns =
                if random.random_bool(0.3) { 1_000 } else { random.random_range(20..=60) };
            let santas = if input.turns == 1_000 { 2 } else { random.random_range(2..=30) };
            pick(random, block(1, 1, input.size), santas + 1)
        }
    };
    input.rudolph = cells[0];
    input.santas = cells[1..].iter().copied().enumerate().collect();
    if random.random_bool(0.3) {
        input.santas.shuffle(random);
    }
    input.rudolph_strength = input.rudolph_strength.min(input.size);
    input.santa_strength = input.santa_strength.min(input.size);
    input
}

pub(super) fn varied(input: &Input, random: &mut Random) -> Input {
    let mut input = input.clone();
    for _ in 0..random.random_range(1..=3) {
        let (size, count) = (input.size, input.santas.len());
        let santa = random.random_range(0..count);
        let is_free = |cell: &Cell| {
            cell.is_on(size)
                && *cell != input.rudolph
                && input.santas.iter().all(|santa| santa.1 != *cell)
        };
        let mut near = |cell: Cell| {
            let [rows, columns] = [(); 2].map(|()| random.random_range(-2..=2));
            Some(cell + Step { rows, columns }).filter(is_free)
        };
        let (near_santa, near_rudolph) = (near(input.santas[santa].1), near(input.rudolph));
        match (random.random_range(0..9), near_santa, near_rudolph) {
            (0 | 1, Some(cell), _) => input.santas[santa].1 = cell,
            (2, _, Some(cell)) => input.rudolph = cell,
            (3, Some(cell), _) if count < 30 => input.santas.push((count, cell)),
            (4, ..) => input.rudolph_strength = skewed(random, 1, size as u32) as i32,
            (5, ..) => input.santa_strength = skewed(random, 1, size as u32) as i32,
            (6, ..) => {
                let other = random.random_range(0..count);
                let cells = (input.santas[other].1, input.santas[santa].1);
                (input.santas[santa].1, input.santas[other].1) = cells;
            }
            (7, ..) => {
                // A wider board around the same position.
                input.size = (size + random.random_range(1..=6)).min(50).max(size);
                let margin = input.size - size;
                let [rows, columns] = [(); 2].map(|()| random.random_range(0..=margin));
                let cells = input.santas.iter_mut().map(|santa| &mut santa.1);
                for cell in cells.chain([&mut input.rudolph]) {
                    *cell = *cell + Step { rows, columns };
                }
            }
            _ => input.turns = (input.turns + random.random_range(0..=4)).clamp(2, 1_001) - 1,
        }
    }
    input
}
