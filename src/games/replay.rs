//! A game turn by turn, in terms that fit any game on a board.

use super::board::{Cell, Step};

/// Someone on the board at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pose {
    /// `None` once he has left the game.
    pub(crate) cell: Option<Cell>,
    pub(crate) facing: Option<Step>,
    pub(crate) stunned: bool,
    pub(crate) score: Option<u64>,
}

/// Someone who takes part.
#[derive(Debug)]
pub(crate) struct Piece {
    pub(crate) name: String,
    /// What stands for him on the board, beside an arrow if he faces somewhere.
    pub(crate) mark: String,
}

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(crate) events: Vec<String>,
    /// The pieces whose pose differs from the turn before.
    pub(crate) changes: Vec<(usize, Pose)>,
    /// The cells that the turn is about, such as a line of sight.
    pub(crate) lit: Vec<Cell>,
}

#[derive(Debug, Default)]
pub(crate) struct Replay {
    pub(crate) size: i32,
    pub(crate) legend: &'static str,
    pub(crate) trees: Vec<Cell>,
    /// The first piece is the one whom the game is about.
    pub(crate) pieces: Vec<Piece>,
    /// Turn 0 sets the board up.
    pub(crate) turns: Vec<Turn>,
    pub(crate) answer: String,
}

impl Replay {
    /// The most pieces times turns that are replayed. The largest official input has 1.5 million.
    pub(crate) const WORK_LIMIT: u64 = 2_000_000;

    /// Everyone's pose at the end of `turn`.
    pub(crate) fn poses_after(&self, turn: usize) -> Vec<Pose> {
        let mut poses = vec![Pose::default(); self.pieces.len()];
        self.turns.iter().take(turn + 1).for_each(|turn| turn.apply(&mut poses));
        poses
    }
}

impl Turn {
    pub(crate) fn apply(&self, poses: &mut [Pose]) {
        for &(piece, pose) in &self.changes {
            poses[piece] = pose;
        }
    }
}

/// Builds the turns of a [`Replay`] as a game is played.
#[derive(Default)]
pub(super) struct Recorder {
    pub(super) turn: Turn,
    pub(super) turns: Vec<Turn>,
    poses: Vec<Pose>,
}

impl Recorder {
    pub(super) fn end_turn(&mut self, poses: impl Iterator<Item = Pose>) {
        for (index, pose) in poses.enumerate() {
            if index == self.poses.len() {
                self.poses.push(Pose::default());
            }
            if std::mem::replace(&mut self.poses[index], pose) != pose {
                self.turn.changes.push((index, pose));
            }
        }
        self.turns.push(std::mem::take(&mut self.turn));
    }
}
