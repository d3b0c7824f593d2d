//! Cells and steps on a square board.

use std::fmt;
use std::ops::{Add, Mul, Neg};

use rand::RngExt;

use super::Random;

/// A cell, counted from 1 at the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cell {
    pub(crate) row: i32,
    pub(crate) column: i32,
}

/// A move by some rows and columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub(crate) rows: i32,
    pub(crate) columns: i32,
}

pub(crate) const UP: Step = Step { rows: -1, columns: 0 };
pub(crate) const RIGHT: Step = Step { rows: 0, columns: 1 };
pub(crate) const DOWN: Step = Step { rows: 1, columns: 0 };
pub(crate) const LEFT: Step = Step { rows: 0, columns: -1 };
pub(crate) const CLOCKWISE: [Step; 4] = [UP, RIGHT, DOWN, LEFT];

impl Cell {
    pub(crate) const fn new(row: i32, column: i32) -> Self {
        Self { row, column }
    }

    pub(crate) fn is_on(self, size: i32) -> bool {
        (1..=size).contains(&self.row) && (1..=size).contains(&self.column)
    }

    pub(crate) fn squared_distance(self, other: Self) -> i32 {
        (self.row - other.row).pow(2) + (self.column - other.column).pow(2)
    }

    pub(crate) fn manhattan_distance(self, other: Self) -> i32 {
        (self.row - other.row).abs() + (self.column - other.column).abs()
    }
}

impl Step {
    pub(crate) fn is_diagonal(self) -> bool {
        self.rows != 0 && self.columns != 0
    }

    /// "up", "down and left".
    pub(crate) fn name(self) -> &'static str {
        const NAMES: [[&str; 3]; 3] = [
            ["up and left", "up", "up and right"],
            ["left", "nowhere", "right"],
            ["down and left", "down", "down and right"],
        ];
        NAMES[(self.rows.signum() + 1) as usize][(self.columns.signum() + 1) as usize]
    }
}

impl Add<Step> for Cell {
    type Output = Self;
    fn add(self, step: Step) -> Self {
        Self::new(self.row + step.rows, self.column + step.columns)
    }
}

impl Mul<i32> for Step {
    type Output = Self;
    fn mul(self, times: i32) -> Self {
        Self { rows: self.rows * times, columns: self.columns * times }
    }
}

impl Neg for Step {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "({}, {})", self.row, self.column)
    }
}

/// The cells of the square of `side` whose top left cell is `corner`, row by row.
pub(crate) fn square(corner: Cell, side: i32) -> impl Iterator<Item = Cell> {
    (0..side * side).map(move |at| corner + Step { rows: at / side, columns: at % side })
}

/// Up to `count` different ones of `cells`, in random order.
pub(super) fn pick(random: &mut Random, mut cells: Vec<Cell>, count: u32) -> Vec<Cell> {
    let count = count.min(cells.len() as u32);
    for index in 0..count {
        let other = random.random_range(index..cells.len() as u32);
        cells.swap(index as usize, other as usize);
    }
    cells.truncate(count as usize);
    cells
}

/// A number from `low` to `high`, with small ones likelier.
pub(super) fn skewed(random: &mut Random, low: u32, high: u32) -> u32 {
    let high = random.random_range(low..=high);
    random.random_range(low..=high)
}

/// Finds cells that are used twice. It keeps its memory from one use to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    stride: usize,
    marked: Vec<bool>,
}

impl Marks {
    pub(super) fn clear(&mut self, size: u32) {
        self.stride = size as usize + 1;
        self.marked.clear();
        self.marked.resize(self.stride * self.stride, false);
    }

    /// Marks a cell, and says whether it was marked before.
    #[inline]
    pub(super) fn mark(&mut self, row: u32, column: u32) -> bool {
        std::mem::replace(&mut self.marked[row as usize * self.stride + column as usize], true)
    }
}
