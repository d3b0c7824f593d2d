//! The tuned simulator for any input and any processor.
//!
//! A cell is one number, `row << shift | column`, so the larger one wins Rudolph's ties. Rudolph
//! stands still while the Santas move, so the two cells that each would like are worked out for
//! all at once, eight to a vector, and what is left per Santa has no branch but the collision.
//! The point a turn is added when a Santa leaves or the game ends.

use std::hint::select_unpredictable as select;

use super::input::Input;
use crate::games::board::{Cell, Marks};
use crate::games::game::Simulator;
use crate::games::numbers::{Flaw, Numbers};

const LANES: usize = 8;
/// The cell of a Santa who is out, and of the lanes that fill the last vector.
const NOWHERE: i32 = 0;
const NEVER: i32 = i32::MAX;
/// Beyond any distance on a board.
const FAR: i32 = 1 << 30;

#[derive(Default)]
pub(super) struct Fast {
    input: Input,
    marks: Marks,
    scores: Vec<u32>,
    #[cfg(target_arch = "x86_64")]
    avx2_grid: super::avx2::Grid,
    /// For each cell, 1 more than the slot of the Santa on it. All zero between games.
    grid: Vec<u16>,
    /// By slot; slots are in id order, and are closed up as Santas leave.
    ids: Vec<usize>,
    cells: Vec<i32>,
    wakes: Vec<i32>,
    best: Vec<i32>,
    second: Vec<i32>,
}

impl Simulator for Fast {
    fn solve(&mut self, numbers: Numbers, out: &mut Vec<u8>) -> Result<Option<&'static str>, Flaw> {
        self.input.read(numbers, &mut self.marks)?;
        self.play_on_this_processor();
        let mut digits = itoa::Buffer::new();
        for &score in &self.scores {
            out.extend(digits.format(score).bytes());
            out.push(b' ');
        }
        out.pop();
        out.push(b'\n');
        Ok(self.input.beyond_official())
    }
}

/// Packs and unpacks cells.
#[derive(Clone, Copy)]
struct Layout {
    shift: u32,
}

impl Layout {
    #[inline(always)]
    fn pack(self, cell: Cell) -> i32 {
        cell.row << self.shift | cell.column
    }

    /// The rows and columns from `cell` to `to`.
    #[inline(always)]
    fn offset(self, cell: i32, to: Cell) -> (i32, i32) {
        (to.row - (cell >> self.shift), to.column - (cell & ((1 << self.shift) - 1)))
    }

    #[inline(always)]
    fn distance(self, cell: i32, to: Cell) -> i32 {
        let (rows, columns) = self.offset(cell, to);
        let distance = rows.wrapping_mul(rows).wrapping_add(columns.wrapping_mul(columns));
        if cell == NOWHERE { FAR } else { distance }
    }

    /// The best and second-best cells for a Santa on `cell`; his own where there is none.
    #[inline(always)]
    fn wishes(self, cell: i32, awake: bool, rudolph: Cell) -> (i32, i32) {
        let (rows, columns) = self.offset(cell, rudolph);
        let moves = -i32::from(awake);
        let vertical = cell + ((rows.clamp(-1, 1) << self.shift) & moves);
        let horizontal = cell + (columns.clamp(-1, 1) & moves);
        // On a tie, only right beats down, and nothing beats up.
        let down_and_right = (rows > 0) & (columns > 0);
        if rows.abs() >= columns.abs() + i32::from(down_and_right) {
            (vertical, horizontal)
        } else {
            (horizontal, vertical)
        }
    }
}

/// One game in progress, over borrowed memory.
struct Board<'a> {
    layout: Layout,
    size: i32,
    turn: i32,
    rudolph: Cell,
    playing: usize,
    scores: &'a mut [u32],
    grid: &'a mut [u16],
    ids: &'a mut [usize],
    cells: &'a mut [i32],
    wakes: &'a mut [i32],
    best: &'a mut [i32],
    second: &'a mut [i32],
}

impl Fast {
    fn play_on_this_processor(&mut self) {
        #[cfg(target_arch = "x86_64")]
        if super::avx2::play(&self.input, &mut self.avx2_grid, &mut self.scores) {
            return;
        } else if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn play(fast: &mut Fast) {
                fast.play();
            }
            // SAFETY: the processor has AVX2.
            return unsafe { play(self) };
        }
        self.play();
    }

    #[inline(always)]
    fn play(&mut self) {
        let input = &self.input;
        let count = input.santas.len();
        let layout = Layout { shift: input.size.ilog2() + 1 };
        let area = 1 << (2 * layout.shift);
        if self.grid.len() < area {
            self.grid.resize(area, 0);
        }
        let lanes = count.next_multiple_of(LANES);
        for list in [&mut self.cells, &mut self.wakes, &mut self.best, &mut self.second] {
            list.clear();
            list.resize(lanes, 0);
        }
        self.ids.clear();
        self.ids.extend(0..count);
        self.scores.clear();
        self.scores.resize(count, 0);
        for &(id, cell) in &input.santas {
            self.cells[id] = layout.pack(cell);
            self.grid[layout.pack(cell) as usize] = id as u16 + 1;
        }
        Board {
            layout,
            size: input.size,
            turn: 0,
            rudolph: input.rudolph,
            playing: count,
            scores: &mut self.scores,
            grid: &mut self.grid[..area],
            ids: &mut self.ids,
            cells: &mut self.cells,
            wakes: &mut self.wakes,
            best: &mut self.best,
            second: &mut self.second,
        }
        .play(input);
    }
}

impl Board<'_> {
    #[inline(always)]
    fn play(mut self, input: &Input) {
        let mut slots = self.playing;
        while self.turn < input.turns as i32 && slots > 0 {
            self.turn += 1;
            let lanes = slots.next_multiple_of(LANES);
            self.move_rudolph(lanes, input.rudolph_strength);
            self.make_wishes(lanes);
            self.move_santas(slots, input.santa_strength);
            if self.playing < slots {
                self.close_up(slots);
                slots = self.playing;
            }
        }
        for slot in 0..slots {
            self.scores[self.ids[slot]] += self.turn as u32;
            self.grid[self.cells[slot] as usize] = 0;
        }
    }

    #[inline(always)]
    fn move_rudolph(&mut self, lanes: usize, strength: i32) {
        let (layout, rudolph) = (self.layout, self.rudolph);
        let (mut nearest, mut targets) = ([FAR; LANES], [NOWHERE; LANES]);
        for cells in self.cells[..lanes].as_chunks::<LANES>().0 {
            for lane in 0..LANES {
                let (cell, distance) = (cells[lane], layout.distance(cells[lane], rudolph));
                let better = distance < nearest[lane] + i32::from(cell > targets[lane]);
                targets[lane] = if better { cell } else { targets[lane] };
                nearest[lane] = nearest[lane].min(distance);
            }
        }
        let least = nearest.into_iter().fold(FAR, i32::min);
        let tied = (0..LANES).map(|lane| if nearest[lane] == least { targets[lane] } else { 0 });
        let target = tied.fold(NOWHERE, i32::max);

        let (rows, columns) = layout.offset(target, rudolph);
        let (rows, columns) = (-rows.signum(), -columns.signum());
        self.rudolph = Cell::new(rudolph.row + rows, rudolph.column + columns);
        if least <= 2 {
            let slot = usize::from(std::mem::take(&mut self.grid[target as usize])) - 1;
            self.fly(slot, rows, columns, strength);
        }
    }

    #[inline(always)]
    fn make_wishes(&mut self, lanes: usize) {
        let (layout, rudolph, turn) = (self.layout, self.rudolph, self.turn);
        let santas = self.cells[..lanes].as_chunks::<LANES>().0.iter();
        let santas = santas.zip(self.wakes.as_chunks::<LANES>().0);
        let wishes = self.best.as_chunks_mut::<LANES>().0.iter_mut();
        let wishes = wishes.zip(self.second.as_chunks_mut::<LANES>().0);
        for ((&cells, &wakes), (best, second)) in santas.zip(wishes) {
            let (mut bests, mut seconds) = ([0; LANES], [0; LANES]);
            for lane in 0..LANES {
                (bests[lane], seconds[lane]) =
                    layout.wishes(cells[lane], wakes[lane] <= turn, rudolph);
            }
            (*best, *second) = (bests, seconds);
        }
    }

    #[inline(always)]
    fn move_santas(&mut self, slots: usize, strength: i32) {
        let rudolph = self.layout.pack(self.rudolph);
        // The grid's length is a power of two; the mask spares the bounds checks.
        let mask = self.grid.len() - 1;
        for slot in 0..slots {
            let (from, best, second) = (self.cells[slot], self.best[slot], self.second[slot]);
            if best == rudolph {
                self.grid[from as usize] = 0;
                let (rows, columns) = self.layout.offset(from, self.rudolph);
                self.fly(slot, -rows, -columns, strength);
                continue;
            }
            let to = select(self.grid[second as usize & mask] == 0, second, from);
            let to = select(self.grid[best as usize & mask] == 0, best, to);
            self.grid[from as usize & mask] = 0;
            self.grid[to as usize & mask] = slot as u16 + 1;
            self.cells[slot] = to;
        }
    }

    /// Sends the Santa in `slot`, who is off the grid, flying from Rudolph.
    #[inline(always)]
    fn fly(&mut self, mut slot: usize, rows: i32, columns: i32, strength: i32) {
        self.scores[self.ids[slot]] += strength as u32;
        self.wakes[slot] = self.turn + 2;
        let Cell { row, column } = self.rudolph;
        let mut to = Cell::new(row + rows * strength, column + columns * strength);
        while to.is_on(self.size) {
            let cell = self.layout.pack(to);
            self.cells[slot] = cell;
            let awake = self.wakes[slot] <= self.turn;
            (self.best[slot], self.second[slot]) = self.layout.wishes(cell, awake, self.rudolph);
            match std::mem::replace(&mut self.grid[cell as usize], slot as u16 + 1) {
                0 => return,
                under => slot = usize::from(under) - 1,
            }
            to = Cell::new(to.row + rows, to.column + columns);
        }
        self.scores[self.ids[slot]] += self.turn as u32 - 1;
        (self.cells[slot], self.best[slot], self.second[slot]) = (NOWHERE, NOWHERE, NOWHERE);
        self.wakes[slot] = NEVER;
        self.playing -= 1;
    }

    /// Gives up the slots of the Santas who are out.
    #[inline(always)]
    fn close_up(&mut self, slots: usize) {
        let mut kept = 0;
        for slot in 0..slots {
            let cell = std::mem::replace(&mut self.cells[slot], NOWHERE);
            (self.cells[kept], self.wakes[kept], self.ids[kept]) =
                (cell, self.wakes[slot], self.ids[slot]);
            self.grid[cell as usize] = kept as u16 + 1;
            kept += usize::from(cell != NOWHERE);
        }
        self.grid[NOWHERE as usize] = 0;
    }
}
