//! A game turn by turn, in terms that fit any game on a board.

use std::hash::{BuildHasher, Hash};

use super::board::{Cell, Step};
use super::trace::Moment;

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

/// Something that happens, as it is told.
#[derive(Debug)]
pub(crate) struct Told {
    pub(crate) sentence: String,
    /// Whom it is about, if one piece.
    pub(crate) piece: Option<usize>,
    /// As in [`Moment::event`].
    pub(crate) event: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Turn {
    pub(crate) events: Vec<Told>,
    /// A hash of all that the rest of the game depends on, as the turn ends.
    state: u64,
    /// The pieces whose pose differs from the turn before.
    pub(crate) changes: Vec<(usize, Pose)>,
    /// The cells that the turn is about, such as a line of sight.
    pub(crate) lit: Vec<Cell>,
}

#[derive(Debug, Default)]
pub(crate) struct Replay {
    pub(crate) size: i32,
    /// What the characters of a board in the terminal mean.
    pub(crate) legend: &'static str,
    /// What the colours of a board on a page mean.
    pub(crate) colour_legend: &'static str,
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

    /// The place, among its turn's events, of the last one told by `moment`.
    pub(crate) fn told_at(&self, moment: Moment) -> Option<usize> {
        let events = &self.turns.get(moment.turn as usize)?.events;
        events.iter().rposition(|told| told.event <= moment.event)
    }

    /// The first turn that `other`, a play of the same input, ends differently; and the first
    /// event of that turn that it tells differently.
    pub(crate) fn parts_from(&self, other: &Self) -> Option<Moment> {
        let mut turns = self.turns.iter().zip(&other.turns).zip(0..);
        let ((ours, theirs), turn) =
            turns.find(|((ours, theirs), _)| ours.state != theirs.state)?;
        let mut told = theirs.events.iter().map(|told| &told.sentence);
        let first = ours.events.iter().find(|ours| told.next() != Some(&ours.sentence));
        Some(Moment { turn, event: first.or(ours.events.last())?.event })
    }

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
    /// How many events the rules have announced.
    pub(super) events: u32,
}

impl Recorder {
    pub(super) fn tell(&mut self, piece: Option<usize>, sentence: String) {
        self.turn.events.push(Told { sentence, piece, event: self.events });
    }

    pub(super) fn end_turn(&mut self, poses: impl Iterator<Item = Pose>, state: impl Hash) {
        self.turn.state = foldhash::quality::FixedState::default().hash_one(state);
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
