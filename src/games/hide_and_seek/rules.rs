//! The rules, as the statement gives them.

use foldhash::HashSet;

use super::input::Input;
use super::mistakes::Wrong;
use crate::games::Mistakes;
use crate::games::board::{CLOCKWISE, Cell, DOWN, RIGHT, Step, UP};

#[derive(Clone, Copy)]
pub(super) struct Runner {
    /// `None` once he has left the game.
    pub(super) cell: Option<Cell>,
    pub(super) facing: Step,
}

pub(super) struct State<'a> {
    pub(super) input: &'a Input,
    pub(super) turn: u32,
    pub(super) score: u64,
    pub(super) seeker: Cell,
    pub(super) facing: Step,
    pub(super) runners: Vec<Runner>,
    pub(super) trees: HashSet<Cell>,
    /// The seeker's steps from the centre to (1, 1) and back.
    tour: Vec<Step>,
    /// How many of them he has taken.
    taken: usize,
    mistakes: Mistakes,
}

#[derive(Clone, Copy)]
pub(super) enum Event {
    /// A runner near the seeker has taken his turn.
    Runs {
        runner: usize,
        from: Cell,
        bounced: bool,
        blocked: bool,
    },
    /// The seeker has stepped and turned.
    SeekerSteps {
        step: Step,
    },
    /// The seeker is about to search a cell, which may be off the board.
    Looks {
        cell: Cell,
    },
    Hidden {
        runner: usize,
        cell: Cell,
    },
    Caught {
        runner: usize,
        cell: Cell,
    },
    /// Also sent once before the first turn.
    TurnEnds,
}

pub(super) trait Observer {
    fn see(&mut self, event: Event, state: &State);
}

impl Observer for () {
    fn see(&mut self, _: Event, _: &State) {}
}

/// Plays a whole game and returns the score.
pub(super) fn play(input: &Input, mistakes: Mistakes, eye: &mut impl Observer) -> u64 {
    let runner = |&[row, column, d]: &[u32; 3]| Runner {
        cell: Some(Cell::new(row as i32, column as i32)),
        facing: if d == 1 { RIGHT } else { DOWN },
    };
    let mut state = State {
        input,
        turn: 0,
        score: 0,
        seeker: input.centre(),
        facing: UP,
        runners: input.runners.iter().map(runner).collect(),
        trees: input.tree_cells().collect(),
        tour: tour(input.size as usize),
        taken: 0,
        mistakes,
    };
    eye.see(Event::TurnEnds, &state);
    while state.turn < input.turns {
        state.turn += 1;
        for runner in 0..state.runners.len() {
            state.move_runner(runner, eye);
        }
        state.move_seeker(eye);
        state.look(eye);
        eye.see(Event::TurnEnds, &state);
    }
    state.score
}

/// Up 1, right 1, down 2, left 2, up 3 and so on until every cell is visited, then the same way back.
fn tour(size: usize) -> Vec<Step> {
    let legs = (0..).flat_map(|leg| std::iter::repeat_n(CLOCKWISE[leg % 4], leg / 2 + 1));
    let out: Vec<Step> = legs.take(size * size - 1).collect();
    out.iter().copied().chain(out.iter().rev().map(|&step| -step)).collect()
}

impl State<'_> {
    pub(super) fn is_on_board(&self, cell: Cell) -> bool {
        cell.is_on(self.input.size as i32)
    }

    fn wrongly(&self, wrong: Wrong) -> bool {
        self.mistakes.has(wrong as usize)
    }

    fn move_runner(&mut self, runner: usize, eye: &mut impl Observer) {
        let Runner { cell: Some(from), mut facing } = self.runners[runner] else { return };
        if from.manhattan_distance(self.seeker) > 3 {
            return;
        }
        let bounced = !self.is_on_board(from + facing);
        if bounced {
            facing = -facing;
        }
        let blocked =
            from + facing == self.seeker && !(bounced && self.wrongly(Wrong::BounceIgnoresSeeker));
        self.runners[runner] = if blocked {
            Runner { cell: (!self.wrongly(Wrong::BlockedVanishes)).then_some(from), facing }
        } else if bounced && self.wrongly(Wrong::BounceNotKept) {
            Runner { cell: Some(from + facing), facing: -facing }
        } else {
            Runner { cell: Some(from + facing), facing }
        };
        eye.see(Event::Runs { runner, from, bounced, blocked }, self);
    }

    fn move_seeker(&mut self, eye: &mut impl Observer) {
        let corner = self.tour.len() / 2;
        if self.taken == corner && self.wrongly(Wrong::NoReturn) {
            (self.seeker, self.taken) = (self.input.centre(), 0);
        }
        let step = self.tour[self.taken];
        self.seeker = self.seeker + step;
        self.taken = (self.taken + 1) % self.tour.len();
        let keeps_facing = (self.taken == corner && self.wrongly(Wrong::NoReturn))
            || (self.taken.is_multiple_of(corner) && self.wrongly(Wrong::LateTurnAtEnds));
        self.facing = if keeps_facing { step } else { self.tour[self.taken] };
        eye.see(Event::SeekerSteps { step }, self);
    }

    fn look(&mut self, eye: &mut impl Observer) {
        let nearest = i32::from(self.wrongly(Wrong::SightSkipsOwn));
        let furthest =
            if self.wrongly(Wrong::SightUnlimited) { self.input.size as i32 } else { nearest + 2 };
        for ahead in nearest..=furthest {
            let cell = self.seeker + self.facing * ahead;
            eye.see(Event::Looks { cell }, self);
            let hidden = self.trees.contains(&cell)
                && !(ahead == 0 && self.wrongly(Wrong::OwnCellIgnoresTree));
            for runner in 0..self.runners.len() {
                if self.runners[runner].cell != Some(cell) {
                    continue;
                }
                if hidden {
                    eye.see(Event::Hidden { runner, cell }, self);
                } else {
                    self.runners[runner].cell = None;
                    self.score += u64::from(self.turn);
                    eye.see(Event::Caught { runner, cell }, self);
                }
            }
        }
    }
}
