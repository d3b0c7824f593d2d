//! The rules, as the statement gives them.

use foldhash::HashSet;

use super::input::Input;
use super::mistakes::MistakeId;
use crate::games::Mistakes;
use crate::games::board::{CLOCKWISE, Cell, DOWN, RIGHT, Step, UP};

#[derive(Clone, Copy, Hash)]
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
    /// A runner stays, since he is one cell too far from the seeker to move.
    JustOutOfRange {
        runner: usize,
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
pub(super) fn play(input: &Input, mistakes: Mistakes, observer: &mut impl Observer) -> u64 {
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
    observer.see(Event::TurnEnds, &state);
    while state.turn < input.turns {
        state.turn += 1;
        for runner in 0..state.runners.len() {
            state.move_runner(runner, observer);
        }
        state.move_seeker(observer);
        state.look(observer);
        observer.see(Event::TurnEnds, &state);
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

    fn makes(&self, mistake: MistakeId) -> bool {
        self.mistakes.includes(mistake.alone())
    }

    fn move_runner(&mut self, runner: usize, observer: &mut impl Observer) {
        let Runner { cell: Some(from), mut facing } = self.runners[runner] else { return };
        match from.manhattan_distance(self.seeker) {
            ..=3 => {}
            4 => return observer.see(Event::JustOutOfRange { runner }, self),
            _ => return,
        }
        let bounced = !self.is_on_board(from + facing);
        if bounced {
            facing = -facing;
        }
        let blocked = from + facing == self.seeker
            && !(bounced && self.makes(MistakeId::BounceIgnoresSeeker));
        self.runners[runner] = if blocked {
            Runner { cell: (!self.makes(MistakeId::BlockedVanishes)).then_some(from), facing }
        } else if bounced && self.makes(MistakeId::BounceNotKept) {
            Runner { cell: Some(from + facing), facing: -facing }
        } else {
            Runner { cell: Some(from + facing), facing }
        };
        observer.see(Event::Runs { runner, from, bounced, blocked }, self);
    }

    fn move_seeker(&mut self, observer: &mut impl Observer) {
        let corner = self.tour.len() / 2;
        if self.taken == corner && self.makes(MistakeId::NoReturn) {
            (self.seeker, self.taken) = (self.input.centre(), 0);
        }
        let step = self.tour[self.taken];
        self.seeker = self.seeker + step;
        self.taken = (self.taken + 1) % self.tour.len();
        let keeps_facing = (self.taken == corner && self.makes(MistakeId::NoReturn))
            || (self.taken.is_multiple_of(corner) && self.makes(MistakeId::LateTurnAtEnds));
        self.facing = if keeps_facing { step } else { self.tour[self.taken] };
        observer.see(Event::SeekerSteps { step }, self);
    }

    fn look(&mut self, observer: &mut impl Observer) {
        let nearest = i32::from(self.makes(MistakeId::SightSkipsOwn));
        let furthest = if self.makes(MistakeId::SightUnlimited) {
            self.input.size as i32
        } else {
            nearest + 2
        };
        for ahead in nearest..=furthest {
            let cell = self.seeker + self.facing * ahead;
            observer.see(Event::Looks { cell }, self);
            let hidden = self.trees.contains(&cell)
                && !(ahead == 0 && self.makes(MistakeId::OwnCellIgnoresTree));
            for runner in 0..self.runners.len() {
                if self.runners[runner].cell != Some(cell) {
                    continue;
                }
                if hidden {
                    observer.see(Event::Hidden { runner, cell }, self);
                } else {
                    self.runners[runner].cell = None;
                    self.score += u64::from(self.turn);
                    observer.see(Event::Caught { runner, cell }, self);
                }
            }
        }
    }
}
