//! The tuned simulator for any input and any processor.
//!
//! Runners are only counted: so many on a cell, facing each way. A turn touches the 25 cells
//! within 3 of the seeker. The grid covers just the part of the board that he can disturb in the
//! turns given, with a margin that spares every check for the edge.

use super::input::View;
use crate::games::board::Marks;
use crate::games::game::Simulator;
use crate::games::numbers::{Flaw, Numbers};

/// A runner 3 from the seeker steps 1 further.
const MARGIN: usize = 4;
const UP: usize = 0;
const RIGHT: usize = 1;
const DOWN: usize = 2;
const LEFT: usize = 3;
/// In `ground`, beside a bit for each direction in which the wall is next.
const TREE: u8 = 1 << 4;

#[derive(Default)]
pub(super) struct Fast {
    marks: Marks,
    /// For each cell, the runners who face up, right, down and left.
    runners: Vec<[u32; 4]>,
    ground: Vec<u8>,
}

impl Simulator for Fast {
    fn solve(&mut self, numbers: Numbers, out: &mut Vec<u8>) -> Result<Option<&'static str>, Flaw> {
        let input = View::read(numbers)?;
        let (score, unofficial) = self.play_on_this_processor(input);
        out.extend(itoa::Buffer::new().format(score).bytes());
        out.push(b'\n');
        Ok(unofficial)
    }
}

/// The seeker's place on the spiral.
pub(super) struct Spiral {
    /// The number of the straight stretch that he is on, from 0 at the centre.
    leg: usize,
    /// The steps left on it.
    left: usize,
    outward: bool,
    last_leg: usize,
}

impl Spiral {
    pub(super) fn new(size: u32) -> Self {
        Self { leg: 0, left: 1, outward: true, last_leg: 2 * (size as usize - 1) }
    }

    /// 0 for up, and on clockwise.
    pub(super) fn facing(&self) -> usize {
        (self.leg + if self.outward { 0 } else { 2 }) % 4
    }

    pub(super) fn advance(&mut self) {
        self.left -= 1;
        if self.left > 0 {
            return;
        }
        match (self.outward, self.leg) {
            (true, leg) if leg < self.last_leg => self.leg += 1,
            (false, 1..) => self.leg -= 1,
            _ => self.outward = !self.outward,
        }
        // The last leg stops at the corner, one step short.
        self.left = self.leg / 2 + usize::from(self.leg < self.last_leg);
    }
}

impl Fast {
    /// The score, and how the input leaves the official bounds.
    fn play_on_this_processor(&mut self, input: View) -> (u64, Option<&'static str>) {
        #[cfg(target_arch = "x86_64")]
        if let Some(score) = super::avx2::play(input, &mut self.ground) {
            return (score, None);
        }
        (self.play(input), input.beyond_official(&mut self.marks))
    }

    /// Lays the grid out, and returns its stride and how many runners are on it.
    fn set_up(&mut self, input: View) -> (usize, u32) {
        let half = input.size as usize / 2;
        // The seeker needs (2r + 1)² steps to get further than r from the centre.
        let radius = half.min((input.turns as usize).isqrt().div_ceil(2) + MARGIN);
        let side = 2 * radius + 1;
        let stride = side + 2 * MARGIN;
        self.runners.clear();
        self.runners.resize(stride * stride, [0; 4]);
        self.ground.clear();
        self.ground.resize(stride * stride, 0);

        let at = |row: usize, column: usize| (row + MARGIN) * stride + column + MARGIN;
        let first = (half - radius + 1) as u32;
        let locate = |row: u32, column: u32| {
            let (row, column) =
                (row.wrapping_sub(first) as usize, column.wrapping_sub(first) as usize);
            (row.max(column) < side).then(|| at(row, column))
        };
        let mut count = 0;
        for &[row, column, d] in input.runners {
            if let Some(cell) = locate(row, column) {
                // d = 1 starts to the right and d = 2 down, which are directions 1 and 2.
                self.runners[cell][d as usize % 4] += 1;
                count += 1;
            }
        }
        for cell in input.trees.iter().filter_map(|&[row, column]| locate(row, column)) {
            self.ground[cell] = TREE;
        }
        // Where the grid stops short of the board, no runner on its edge ever moves.
        for along in 0..side {
            self.ground[at(0, along)] |= 1 << UP;
            self.ground[at(along, side - 1)] |= 1 << RIGHT;
            self.ground[at(side - 1, along)] |= 1 << DOWN;
            self.ground[at(along, 0)] |= 1 << LEFT;
        }
        (stride, count)
    }

    fn play(&mut self, input: View) -> u64 {
        let (stride, mut left) = self.set_up(input);
        let steps = [stride.wrapping_neg(), 1, stride, 1usize.wrapping_neg()];
        let near = NEAR.map(|(rows, columns)| (rows * stride as isize + columns) as usize);
        let mut spiral = Spiral::new(input.size);
        let mut seeker = stride * stride / 2;
        let mut score = 0;
        let mut moving = [(0, [0; 4]); 32];
        let (runners, ground) = (&mut self.runners[..], &self.ground[..]);

        for turn in 1..=u64::from(input.turns) {
            let mut count = 0;
            for offset in near {
                let cell = seeker.wrapping_add(offset);
                let here = std::mem::take(&mut runners[cell]);
                moving[count % 32] = (cell, here);
                count += usize::from(here != [0; 4]);
            }
            for &(cell, here) in &moving[..count] {
                let walls = usize::from(ground[cell]);
                for (facing, number) in here.into_iter().enumerate() {
                    let facing = facing ^ (walls >> facing & 1) << 1;
                    let ahead = cell.wrapping_add(steps[facing]);
                    let to = std::hint::select_unpredictable(ahead == seeker, cell, ahead);
                    runners[to][facing] += number;
                }
            }
            seeker = seeker.wrapping_add(steps[spiral.facing()]);
            spiral.advance();
            for ahead in 0..3usize {
                let cell = seeker.wrapping_add(ahead.wrapping_mul(steps[spiral.facing()]));
                let hidden = if ground[cell] & TREE == 0 { 0 } else { u32::MAX };
                let caught = runners[cell].iter().sum::<u32>() & !hidden;
                runners[cell] = runners[cell].map(|number| number & hidden);
                score += turn * u64::from(caught);
                left -= caught;
            }
            if left == 0 {
                break;
            }
        }
        score
    }
}

/// The rows and columns to each cell within Manhattan distance 3.
const NEAR: [(isize, isize); 25] = {
    let (mut near, mut count, mut at) = ([(0, 0); 25], 0, 0isize);
    while at < 49 {
        let (rows, columns) = (at / 7 - 3, at % 7 - 3);
        if rows.abs() + columns.abs() <= 3 {
            near[count] = (rows, columns);
            count += 1;
        }
        at += 1;
    }
    near
};
