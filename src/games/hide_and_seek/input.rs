//! The input format and its bounds.

use std::fmt;

use crate::games::board::{Cell, Marks};
use crate::games::numbers::{Flaw, Numbers};

/// The most runners, trees and turns accepted.
pub(super) const MOST: u32 = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Input {
    pub(super) size: u32,
    pub(super) turns: u32,
    /// Row, column and d: 1 for left and right, 2 for up and down.
    pub(super) runners: Vec<[u32; 3]>,
    /// Row and column.
    pub(super) trees: Vec<[u32; 2]>,
}

/// An [`Input`] that borrows its lists, so that parsing copies nothing.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) size: u32,
    pub(super) turns: u32,
    pub(super) runners: &'a [[u32; 3]],
    pub(super) trees: &'a [[u32; 2]],
}

impl<'a> View<'a> {
    pub(super) fn read(mut numbers: Numbers<'a>) -> Result<Self, Flaw> {
        let size = numbers.next("n (the board size)", 3..=999)?;
        if size % 2 == 0 {
            return Err(Flaw::new(
                0,
                format_args!("n (the board size) is {size}, but must be odd"),
            ));
        }
        let runners = numbers.next("m (the runners)", 0..=MOST)?;
        let trees = numbers.next("h (the trees)", 0..=MOST)?;
        let turns = numbers.next("k (the turns)", 1..=MOST)?;
        let runner = [("a runner's row", size), ("a runner's column", size), ("a runner's d", 2)];
        let runners = numbers.rows(runners, runner)?;
        let trees = numbers.rows(trees, [("a tree's row", size), ("a tree's column", size)])?;
        numbers.finish()?;
        Ok(Self { size, turns, runners, trees })
    }

    /// How the first line leaves the official bounds, if it does.
    pub(super) fn counts_beyond_official(self) -> Option<&'static str> {
        if !(5..=99).contains(&self.size) {
            Some("n is not from 5 to 99")
        } else if self.turns > 100 {
            Some("k is above 100")
        } else {
            (self.runners.is_empty() || self.trees.is_empty()).then_some("m or h is 0")
        }
    }

    pub(super) fn beyond_official(self, marks: &mut Marks) -> Option<&'static str> {
        if let Some(how) = self.counts_beyond_official() {
            return Some(how);
        }
        let centre = self.size / 2 + 1;
        marks.clear(self.size);
        marks.mark(centre, centre);
        if self.runners.iter().any(|&[row, column, _]| marks.mark(row, column)) {
            return Some("runners share a cell or start at the centre");
        }
        marks.clear(self.size);
        let twice = self.trees.iter().any(|&[row, column]| marks.mark(row, column));
        twice.then_some("a tree is listed twice")
    }
}

impl Input {
    pub(super) fn view(&self) -> View<'_> {
        View { size: self.size, turns: self.turns, runners: &self.runners, trees: &self.trees }
    }

    pub(super) fn centre(&self) -> Cell {
        let middle = self.size as i32 / 2 + 1;
        Cell::new(middle, middle)
    }

    pub(super) fn tree_cells(&self) -> impl Iterator<Item = Cell> {
        self.trees.iter().map(|&[row, column]| Cell::new(row as i32, column as i32))
    }
}

impl From<View<'_>> for Input {
    fn from(view: View) -> Self {
        let View { size, turns, runners, trees } = view;
        Self { size, turns, runners: runners.to_vec(), trees: trees.to_vec() }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { size, turns, runners, trees } = self;
        writeln!(f, "{size} {} {} {turns}", runners.len(), trees.len())?;
        runners.iter().try_for_each(|[row, column, d]| writeln!(f, "{row} {column} {d}"))?;
        trees.iter().try_for_each(|[row, column]| writeln!(f, "{row} {column}"))
    }
}
