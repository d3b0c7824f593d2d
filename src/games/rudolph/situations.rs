//! The situations of the game, and how each is noticed.

use super::input::Input;
use super::rules::{self, Event, Observer, State};
use crate::games::Mistakes;
use crate::games::board::{CLOCKWISE, Cell, DOWN, LEFT, RIGHT, Step, UP};
use crate::games::trace::{Situation, Trace, features};

pub(super) static SITUATIONS: &[Situation] = &[
    Situation {
        name: "chain-push",
        when: "a Santa lands on another and pushes him",
        rule: "the Santa underneath moves 1 cell the same way; he scores nothing and his stun is unchanged",
        authors: 4,
    },
    Situation {
        name: "long-chain",
        when: "a chain push moves two or more Santas",
        rule: "each Santa in the line is pushed 1 cell the same way, until one reaches a free cell or leaves the board",
        authors: 3,
    },
    Situation {
        name: "chain-off-board",
        when: "a chain push sends a Santa off the board",
        rule: "whoever lands off the board is out and keeps his score",
        authors: 3,
    },
    Situation {
        name: "ids-out-of-order",
        when: "the input does not list the Santas by id",
        rule: "Santas move, and their scores are printed, by id and not by line",
        authors: 5,
    },
    Situation {
        name: "all-out",
        when: "the last Santa leaves the board",
        rule: "the game ends as soon as no Santa is left, and the scores are still printed",
        authors: 3,
    },
    Situation {
        name: "santa-out",
        when: "a Santa leaves the board",
        rule: "he keeps his score, gets no point for that turn, and is neither a target nor in the way again",
        authors: 2,
    },
    Situation {
        name: "santa-hits",
        when: "a Santa runs into Rudolph",
        rule: "he scores D, flies D cells back from Rudolph's cell, and is stunned through the next turn",
        authors: 2,
    },
    Situation {
        name: "rudolph-hits",
        when: "Rudolph hits a Santa",
        rule: "the Santa scores C, flies C cells the way Rudolph stepped, and is stunned for this turn and the next",
        authors: 2,
    },
    Situation {
        name: "hit-while-stunned",
        when: "Rudolph hits a stunned Santa",
        rule: "a stunned Santa can be hit like any other, and his stun starts again",
        authors: 2,
    },
    Situation {
        name: "lands-on-own-cell",
        when: "a Santa flies back to the cell he left (D = 1)",
        rule: "the cell he left is free, so he lands there and pushes no one",
        authors: 4,
    },
    Situation {
        name: "far-target",
        when: "the nearest Santa is far from Rudolph",
        rule: "distance is squared, so it reaches 2(N-1)²; a search for the nearest must start above that",
        authors: 2,
    },
    Situation {
        name: "target-tie-row",
        when: "the nearest Santas tie and the row decides",
        rule: "Rudolph goes for the one in the larger row",
        authors: 1,
    },
    Situation {
        name: "target-tie-column",
        when: "the nearest Santas tie in one row",
        rule: "Rudolph goes for the one in the larger column",
        authors: 1,
    },
    Situation {
        name: "santa-tie",
        when: "a Santa has two equally good steps",
        rule: "his ties go up, right, down, left",
        authors: 1,
    },
    Situation {
        name: "santa-stays",
        when: "a Santa has no nearer free cell",
        rule: "he stays where he is",
        authors: 1,
    },
    Situation {
        name: "santa-detours",
        when: "another Santa stands on a Santa's best cell",
        rule: "he takes his other step if that is free and also nearer",
        authors: 1,
    },
    Situation {
        name: "stunned-target",
        when: "the nearest Santa is stunned",
        rule: "Rudolph goes for the nearest Santa, stunned or not",
        authors: 1,
    },
];

features! {
    Push => "chain-push";
    PushAfterRudolphHit => "chain-push", "a Santa hit by Rudolph lands on another";
    PushAfterOwnHit => "chain-push", "a Santa who ran into Rudolph lands on another";
    PushUnhit => "chain-push", "a Santa who was not hit this turn is pushed along the board";
    PushStunned => "chain-push", "a stunned Santa is pushed";
    PushAfterLongFlight => "chain-push", "a Santa flies 2 or more cells and lands on another";
    LongChain => "long-chain";
    PushOut => "chain-off-board";
    Unordered => "ids-out-of-order";
    AllOut => "all-out";
    AllOutEarly => "all-out", "the last Santa leaves the board with turns to go";
    AllOutByRudolph => "all-out", "Rudolph knocks the last Santa off the board";
    Out => "santa-out";
    OutByRudolph => "santa-out", "Rudolph knocks a Santa off the board";
    OutByOwnHit => "santa-out", "a Santa runs into Rudolph and flies off the board";
    SantaHits => "santa-hits";
    WakesFromOwnHit => "santa-hits", "a Santa who ran into Rudolph is due to move again";
    RudolphHits => "rudolph-hits";
    WakesFromRudolphHit => "rudolph-hits", "a Santa hit by Rudolph is due to move again";
    HitStunned => "hit-while-stunned";
    WakesFromSecondHit => "hit-while-stunned", "a Santa hit while stunned is due to move again";
    OwnCell => "lands-on-own-cell";
    Far => "far-target";
    BeyondArea => "far-target", "the nearest Santa's squared distance is N² or more";
    BeyondFifty => "far-target", "the nearest Santa's squared distance is above 50";
    RowTie => "target-tie-row";
    ColumnTie => "target-tie-column";
    ColumnTieToHigherId => "target-tie-column", "the nearest Santas tie in one row, and the higher id is on the right";
    StepTie => "santa-tie";
    UpOrRight => "santa-tie", "a Santa could as well step up as right";
    UpOrLeft => "santa-tie", "a Santa could as well step up as left";
    RightOrDown => "santa-tie", "a Santa could as well step right as down";
    DownOrLeft => "santa-tie", "a Santa could as well step down as left";
    Stays => "santa-stays";
    Detours => "santa-detours";
    StunnedTarget => "stunned-target";
}

pub(super) fn trace(input: &Input) -> Trace {
    let mut trace = Trace::new(FEATURES);
    trace.settled = vec![input.turns; input.santas.len()];
    if !input.santas.is_sorted() {
        trace.note(Seen::Unordered as usize, 0);
    }
    let mut tracer = Tracer { trace, ran_from: None, stunned_by: vec![None; input.santas.len()] };
    rules::play(input, Mistakes::NONE, &mut tracer);
    tracer.trace
}

struct Tracer {
    trace: Trace,
    /// Where the Santa now in flight came from, if he ran into Rudolph himself.
    ran_from: Option<Cell>,
    /// For each Santa, what his waking will be a feature of.
    stunned_by: Vec<Option<Seen>>,
}

impl Observer for Tracer {
    fn see(&mut self, event: Event, state: &State) {
        match event {
            Event::RudolphSteps { target, .. } => self.see_target(target, state),
            Event::RudolphHits { santa } => {
                let stunned = state.is_stunned(santa);
                self.note(state, [(Seen::RudolphHits, true), (Seen::HitStunned, stunned)]);
                self.ran_from = None;
                self.stunned_by[santa] = Some(if stunned {
                    Seen::WakesFromSecondHit
                } else {
                    Seen::WakesFromRudolphHit
                });
            }
            Event::SantaHits { santa, from } => {
                self.note(state, [(Seen::SantaHits, true)]);
                self.ran_from = Some(from);
                self.stunned_by[santa] = Some(Seen::WakesFromOwnHit);
            }
            Event::Stays { santa } => {
                self.stunned_by[santa] = None;
                self.note(state, [(Seen::Stays, true)]);
            }
            Event::SantaSteps { santa, from, step } => self.see_step(santa, from, step, state),
            Event::Lands { santa, cell, link } => self.see_landing(santa, cell, link, state),
            Event::Sleeps { .. } | Event::TurnEnds => {}
        }
    }
}

impl Tracer {
    fn note<const N: usize>(&mut self, state: &State, features: [(Seen, bool); N]) {
        for (feature, _) in features.into_iter().filter(|&(_, seen)| seen) {
            self.trace.note(feature as usize, state.turn);
        }
    }

    fn see_target(&mut self, target: usize, state: &State) {
        let Some(cell) = state.santas[target].cell else { return };
        let distance = cell.squared_distance(state.rudolph);
        let (beyond_area, beyond_fifty) = (distance >= state.input.size.pow(2), distance > 50);
        self.note(
            state,
            [
                (Seen::Far, beyond_area || beyond_fifty),
                (Seen::BeyondArea, beyond_area),
                (Seen::BeyondFifty, beyond_fifty),
                (Seen::StunnedTarget, state.is_stunned(target)),
            ],
        );
        for (old, other) in state.playing() {
            if old != target && other.squared_distance(state.rudolph) == distance {
                let same_row = other.row == cell.row;
                self.note(
                    state,
                    [
                        (Seen::RowTie, !same_row),
                        (Seen::ColumnTie, same_row),
                        (Seen::ColumnTieToHigherId, same_row && old < target),
                    ],
                );
            }
        }
    }

    fn see_step(&mut self, santa: usize, from: Cell, step: Step, state: &State) {
        if let Some(waking) = self.stunned_by[santa].take() {
            self.note(state, [(waking, true)]);
        }
        let distance = |step: Step| (from + step).squared_distance(state.rudolph);
        let detours = CLOCKWISE.into_iter().min_by_key(|&step| distance(step)) != Some(step);
        let tie = state
            .open_steps(from)
            .find(|&other| other != step && distance(other) == distance(step));
        let between = |first: Step, second: Step| step == first && tie == Some(second);
        self.note(
            state,
            [
                (Seen::Detours, detours),
                (Seen::StepTie, tie.is_some()),
                (Seen::UpOrRight, between(UP, RIGHT)),
                (Seen::UpOrLeft, between(UP, LEFT)),
                (Seen::RightOrDown, between(RIGHT, DOWN)),
                (Seen::DownOrLeft, between(DOWN, LEFT)),
            ],
        );
    }

    fn see_landing(&mut self, santa: usize, cell: Cell, link: u32, state: &State) {
        let (pushed, out) = (link > 0, !cell.is_on(state.input.size));
        let own_hit = self.ran_from.is_some();
        let flight =
            if own_hit { state.input.santa_strength } else { state.input.rudolph_strength };
        let last = out && state.playing().count() == 1;
        if out {
            self.trace.settled[santa] = state.turn;
        }
        self.note(
            state,
            [
                (Seen::Push, pushed),
                (Seen::PushAfterRudolphHit, pushed && !own_hit),
                (Seen::PushAfterOwnHit, pushed && own_hit),
                (Seen::PushUnhit, pushed && !out && state.santas[santa].wakes < state.turn + 2),
                (Seen::PushStunned, pushed && state.is_stunned(santa)),
                (Seen::PushAfterLongFlight, pushed && flight > 1),
                (Seen::LongChain, link > 1),
                (Seen::PushOut, pushed && out),
                (Seen::OwnCell, !pushed && self.ran_from == Some(cell)),
                (Seen::Out, out),
                (Seen::OutByRudolph, out && !pushed && !own_hit),
                (Seen::OutByOwnHit, out && !pushed && own_hit),
                (Seen::AllOut, last),
                (Seen::AllOutEarly, last && state.turn < state.input.turns),
                (Seen::AllOutByRudolph, last && !own_hit),
            ],
        );
    }
}
