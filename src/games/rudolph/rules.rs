//! The rules, as the statement gives them.

use std::cmp::Reverse;

use super::input::Input;
use super::mistakes::MistakeId;
use crate::games::Mistakes;
use crate::games::board::{CLOCKWISE, Cell, DOWN, LEFT, RIGHT, Step, UP};

#[derive(Clone, Copy, Default, Hash)]
pub(super) struct Santa {
    /// `None` once he is out.
    pub(super) cell: Option<Cell>,
    pub(super) score: u64,
    /// The first turn in which he is not stunned.
    pub(super) wakes: u32,
    /// Only ever set by a mistake.
    scores_though_out: bool,
}

pub(super) struct State<'a> {
    pub(super) input: &'a Input,
    pub(super) turn: u32,
    pub(super) rudolph: Cell,
    /// By id, from 0.
    pub(super) santas: Vec<Santa>,
    mistakes: Mistakes,
}

/// What is about to happen; the observer sees the state before it.
#[derive(Clone, Copy)]
pub(super) enum Event {
    RudolphSteps {
        target: usize,
        step: Step,
    },
    RudolphHits {
        santa: usize,
    },
    Sleeps {
        santa: usize,
    },
    Stays {
        santa: usize,
    },
    SantaSteps {
        santa: usize,
        from: Cell,
        step: Step,
    },
    SantaHits {
        santa: usize,
        from: Cell,
    },
    /// `link` is 0 for the Santa who flies, 1 for the one he lands on, and so on.
    Lands {
        santa: usize,
        cell: Cell,
        link: u32,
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

/// Plays a whole game and returns its final state.
pub(super) fn play<'a>(
    input: &'a Input,
    mistakes: Mistakes,
    observer: &mut impl Observer,
) -> State<'a> {
    let mut santas = vec![Santa::default(); input.santas.len()];
    for &(id, cell) in &input.santas {
        santas[id].cell = Some(cell);
    }
    let mut state = State { input, turn: 0, rudolph: input.rudolph, santas, mistakes };
    let mut order: Vec<usize> = input.santas.iter().map(|&(id, _)| id).collect();
    if !state.makes(MistakeId::InputOrder) {
        order.sort_unstable();
    }
    observer.see(Event::TurnEnds, &state);
    while state.turn < input.turns
        && let Some((target, cell)) = state.target()
    {
        state.turn += 1;
        state.move_rudolph(target, cell, observer);
        for &santa in &order {
            state.move_santa(santa, observer);
        }
        state.reward_survivors();
        observer.see(Event::TurnEnds, &state);
    }
    state
}

impl State<'_> {
    pub(super) fn answer(&self) -> String {
        let scores: Vec<String> = self.santas.iter().map(|santa| santa.score.to_string()).collect();
        scores.join(" ") + "\n"
    }

    /// The Santas still in the game.
    pub(super) fn playing(&self) -> impl Iterator<Item = (usize, Cell)> {
        self.santas.iter().enumerate().filter_map(|(id, santa)| Some((id, santa.cell?)))
    }

    pub(super) fn santa_at(&self, cell: Cell) -> Option<usize> {
        self.santas.iter().position(|santa| santa.cell == Some(cell))
    }

    pub(super) fn is_stunned(&self, santa: usize) -> bool {
        self.santas[santa].wakes > self.turn
    }

    fn makes(&self, mistake: MistakeId) -> bool {
        self.mistakes.includes(mistake.alone())
    }

    /// The nearest Santa; ties go to the larger row, then the larger column.
    fn target(&self) -> Option<(usize, Cell)> {
        self.playing().min_by_key(|&(_, cell)| {
            let column = if self.makes(MistakeId::TieNoColumn) { 0 } else { cell.column };
            (cell.squared_distance(self.rudolph), Reverse(cell.row), Reverse(column))
        })
    }

    fn move_rudolph(&mut self, target: usize, cell: Cell, observer: &mut impl Observer) {
        let step = (-1..=1)
            .flat_map(|rows| (-1..=1).map(move |columns| Step { rows, columns }))
            .min_by_key(|&step| (self.rudolph + step).squared_distance(cell))
            .unwrap_or(UP);
        observer.see(Event::RudolphSteps { target, step }, self);
        self.rudolph = self.rudolph + step;
        if self.rudolph == cell {
            observer.see(Event::RudolphHits { santa: target }, self);
            let stacks = self.makes(MistakeId::StunStacks) && self.is_stunned(target);
            self.santas[target].wakes =
                2 + if stacks { self.santas[target].wakes } else { self.turn };
            self.fly(target, step, self.input.rudolph_strength, observer);
        }
    }

    /// The steps open to a Santa on `from`, in the order that breaks ties.
    pub(super) fn open_steps(&self, from: Cell) -> impl Iterator<Item = Step> {
        let order = if self.makes(MistakeId::UpDownLeftRight) {
            [UP, DOWN, LEFT, RIGHT]
        } else {
            CLOCKWISE
        };
        order.into_iter().filter(move |&step| {
            let to = from + step;
            let nearer = to.squared_distance(self.rudolph) < from.squared_distance(self.rudolph);
            (nearer || self.makes(MistakeId::MustMove))
                && to.is_on(self.input.size)
                && self.santa_at(to).is_none()
        })
    }

    fn move_santa(&mut self, santa: usize, observer: &mut impl Observer) {
        let Some(from) = self.santas[santa].cell else { return };
        if self.is_stunned(santa) {
            return observer.see(Event::Sleeps { santa }, self);
        }
        let distance = |step: &Step| (from + *step).squared_distance(self.rudolph);
        let Some(step) = self.open_steps(from).min_by_key(distance) else {
            return observer.see(Event::Stays { santa }, self);
        };
        observer.see(Event::SantaSteps { santa, from, step }, self);
        self.santas[santa].cell = Some(from + step);
        if from + step == self.rudolph {
            observer.see(Event::SantaHits { santa, from }, self);
            let stun = if self.makes(MistakeId::OwnHitLongStun) { 3 } else { 2 };
            self.santas[santa].wakes = self.turn + stun;
            self.fly(santa, -step, self.input.santa_strength, observer);
        }
    }

    /// `santa` scores `strength` and flies that far from Rudolph; whoever he lands on is pushed on.
    fn fly(&mut self, mut santa: usize, step: Step, strength: i32, observer: &mut impl Observer) {
        self.santas[santa].score += strength as u64;
        let mut cell = self.rudolph + step * strength;
        for link in 0.. {
            observer.see(Event::Lands { santa, cell, link }, self);
            if !cell.is_on(self.input.size) {
                self.santas[santa].cell = None;
                self.santas[santa].scores_though_out =
                    link > 0 && self.makes(MistakeId::ChainSurvives);
                return;
            }
            let under = self.santa_at(cell);
            self.santas[santa].cell = Some(cell);
            let Some(pushed) = under else { return };
            if self.makes(MistakeId::ChainStuns) {
                self.santas[pushed].wakes = self.turn + 2;
            }
            (santa, cell) = (pushed, cell + step);
        }
    }

    fn reward_survivors(&mut self) {
        for santa in &mut self.santas {
            if santa.cell.is_some() || santa.scores_though_out {
                santa.score += 1;
            }
        }
    }
}
