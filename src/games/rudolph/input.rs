//! The input format and its bounds.

use std::fmt;

use crate::games::board::{Cell, Marks};
use crate::games::numbers::{Flaw, Numbers};

pub(super) const MOST_SANTAS: u32 = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Input {
    pub(super) size: i32,
    pub(super) turns: u32,
    /// C in the statement.
    pub(super) rudolph_strength: i32,
    /// D in the statement.
    pub(super) santa_strength: i32,
    pub(super) rudolph: Cell,
    /// Each Santa's id less 1 and his cell, in the order of the file.
    pub(super) santas: Vec<(usize, Cell)>,
}

impl Input {
    /// Replaces `self` with the input that `numbers` holds.
    pub(super) fn read(&mut self, mut numbers: Numbers, taken: &mut Marks) -> Result<(), Flaw> {
        let size = numbers.next("N (the board size)", 3..=1_000)?;
        self.size = size as i32;
        self.turns = numbers.next("M (the turns)", 1..=100_000)?;
        let santas = numbers.next("P (the Santas)", 1..=MOST_SANTAS)?;
        self.rudolph_strength = numbers.next("C (Rudolph's strength)", 1..=1_000)? as i32;
        self.santa_strength = numbers.next("D (a Santa's strength)", 1..=1_000)? as i32;
        let row = numbers.next("Rudolph's row", 1..=size)?;
        let column = numbers.next("Rudolph's column", 1..=size)?;
        self.rudolph = Cell::new(row as i32, column as i32);
        taken.clear(size);
        taken.mark(row, column);

        let start = numbers.at();
        let columns =
            [("a Santa's id", santas), ("a Santa's row", size), ("a Santa's column", size)];
        let mut listed = [0u64; MOST_SANTAS as usize / 64 + 1];
        self.santas.clear();
        for &[id, row, column] in numbers.rows(santas, columns)? {
            let word = start + 3 * self.santas.len();
            let cell = Cell::new(row as i32, column as i32);
            let (bits, bit) = (&mut listed[id as usize / 64], 1 << (id % 64));
            if *bits & bit != 0 {
                return Err(Flaw::new(word, format_args!("Santa {id} is listed twice")));
            }
            *bits |= bit;
            if taken.mark(row, column) {
                let other = self.santas.iter().find(|santa| santa.1 == cell);
                let other =
                    other.map_or("Rudolph".into(), |santa| format!("Santa {}", santa.0 + 1));
                return Err(Flaw::new(word, format_args!("Santa {id} and {other} share {cell}")));
            }
            self.santas.push((id as usize - 1, cell));
        }
        numbers.finish()
    }

    pub(super) fn beyond_official(&self) -> Option<&'static str> {
        if self.size > 50 {
            Some("N is above 50")
        } else if self.turns > 1_000 {
            Some("M is above 1000")
        } else if self.santas.len() > 30 {
            Some("P is above 30")
        } else if self.rudolph_strength.max(self.santa_strength) > self.size {
            Some("C or D is above N")
        } else {
            None
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { size, turns, rudolph_strength, santa_strength, rudolph, santas } = self;
        writeln!(f, "{size} {turns} {} {rudolph_strength} {santa_strength}", santas.len())?;
        writeln!(f, "{} {}", rudolph.row, rudolph.column)?;
        santas.iter().try_for_each(|(id, at)| writeln!(f, "{} {} {}", id + 1, at.row, at.column))
    }
}
