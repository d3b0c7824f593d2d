//! Notices the features that a game goes through.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::input::Input;
use super::rules::{self, Event, Observer, State};
use super::situations::FEATURES;
use super::situations::FeatureId::{self, *};
use crate::games::Mistakes;
use crate::games::board::{CLOCKWISE, Cell, DOWN, LEFT, RIGHT, Step, UP};
use crate::games::trace::Trace;
use crate::text::scan;

/// What the game goes through. With a wrong `output`, only as far as can have led to it.
pub(super) fn trace(input: &Input, output: Option<&[u8]>) -> Trace {
    let mut tracer = Tracer {
        trace: Trace::new(&FEATURES),
        target: 0,
        flight: UP,
        ran_from: None,
        waking: vec![None; input.santas.len()],
        last_on: input.santas.iter().map(|&(santa, cell)| (cell, santa)).collect(),
        outs: Vec::new(),
    };
    tracer.trace.note([(IdsOutOfOrder, !input.santas.is_sorted())]);
    let answer = rules::play(input, Mistakes::NONE, &mut tracer).answer();
    let [right, printed] = [answer.as_bytes(), output.unwrap_or_default()]
        .map(|text| scan::words(text).collect::<Vec<_>>());
    // A score is final once its Santa is out, so a wrong one dates the fault. Some faults spoil
    // final scores, so what comes later still counts for a little.
    if right.len() == printed.len()
        && let Some(out) = tracer.outs.iter().find(|out| right[out.santa] != printed[out.santa])
    {
        tracer.trace.discount_after(out.turn);
    }
    tracer.trace
}

/// A Santa who has left the board.
struct Out {
    santa: usize,
    turn: u32,
    landed: Cell,
    /// The cells that a solution may still have him on: his last, and the one before a last step.
    stood: [Cell; 2],
}

struct Tracer {
    trace: Trace,
    /// Whom Rudolph went for in this turn.
    target: usize,
    /// The last step that anyone took, which a flight is in line with.
    flight: Step,
    /// Where the Santa now in flight came from, if he ran into Rudolph himself.
    ran_from: Option<Cell>,
    /// For each stunned Santa, the feature that his next step will be.
    waking: Vec<Option<FeatureId>>,
    /// The Santa who was last on each cell.
    last_on: HashMap<Cell, usize>,
    outs: Vec<Out>,
}

impl Observer for Tracer {
    fn see(&mut self, event: Event, state: &State) {
        self.trace.advance(state.turn);
        let strengths_differ = state.input.rudolph_strength != state.input.santa_strength;
        match event {
            Event::RudolphSteps { target, step } => {
                (self.target, self.flight) = (target, step);
                if let Some(cell) = state.santas[target].cell {
                    self.see_choice(target, cell, state);
                    self.see_rudolph_step(step, cell, state);
                }
            }
            Event::RudolphHits { santa } => {
                let stunned = state.is_stunned(santa);
                self.trace.note([
                    (RudolphHits, true),
                    (RudolphHitsUnlikeSanta, strengths_differ),
                    (RudolphHitsDiagonally, self.flight.is_diagonal()),
                    (HitWhileStunned, stunned),
                ]);
                self.ran_from = None;
                self.waking[santa] =
                    Some(if stunned { WakesFromSecondHit } else { WakesFromRudolphHit });
            }
            Event::SantaHits { santa, from } => {
                self.trace.note([
                    (SantaHits, true),
                    (SantaHitsUnlikeRudolph, strengths_differ),
                    (SantaHitsSideways, self.flight.rows == 0),
                    (SantaHitsUpright, self.flight.rows != 0),
                    (OtherThanTargetHits, santa != self.target),
                ]);
                self.ran_from = Some(from);
                self.waking[santa] = Some(WakesFromOwnHit);
            }
            Event::Stays { santa } => {
                self.waking[santa] = None;
                self.trace.note([(SantaStays, true)]);
            }
            Event::SantaSteps { santa, from, step } => self.see_step(santa, from, step, state),
            Event::Lands { santa, cell, link } => self.see_landing(santa, cell, link, state),
            Event::Sleeps { .. } | Event::TurnEnds => {}
        }
    }
}

impl Tracer {
    fn is_cell_of_out(&self, cell: Cell) -> bool {
        self.outs.iter().any(|out| out.stood.contains(&cell))
    }

    /// Rudolph chooses `target`, who is on `cell`.
    fn see_choice(&mut self, target: usize, cell: Cell, state: &State) {
        let rank = |cell: Cell| (cell.squared_distance(state.rudolph), Reverse(cell));
        let (distance, size) = (rank(cell).0, state.input.size);
        let beats_target = |other: Cell| rank(other) < rank(cell);
        self.trace.note([
            (FarTarget, distance >= 50.min(size * size)),
            (TargetBeyondTwiceSide, distance >= 2 * size),
            (TargetBeyondArea, distance >= size * size),
            (TargetBeyond50, distance >= 50),
            (TargetBeyond100, distance >= 100),
            (TargetBeyond1000, distance >= 1000),
            (TargetBeyond2500, distance >= 2500),
            (StunnedTarget, state.is_stunned(target)),
            (OriginIsNearer, beats_target(Cell::default())),
            (PlayAfterOut, !self.outs.is_empty()),
            (NearestIsOutAtOrigin, !self.outs.is_empty() && beats_target(Cell::default())),
            (NearestIsOutWhereHeLanded, self.outs.iter().any(|out| beats_target(out.landed))),
            (
                NearestIsOutWhereHeStood,
                self.outs.iter().flat_map(|out| out.stood).any(beats_target),
            ),
        ]);
        let manhattan = |cell: Cell| (cell.manhattan_distance(state.rudolph), Reverse(cell));
        for (santa, other) in state.playing().filter(|&(santa, _)| santa != target) {
            let ties = rank(other).0 == distance;
            let (row_tie, column_tie) =
                (ties && other.row != cell.row, ties && other.row == cell.row);
            self.trace.note([
                (NearestTarget, true),
                (TargetIsNotFirst, santa < target),
                (TargetIsNotLast, santa > target),
                (TargetIsNotLowest, other > cell),
                (TargetDiffersByManhattan, manhattan(other) < manhattan(cell)),
                (TargetTieRow, row_tie),
                (RowTieToHigherId, row_tie && santa < target),
                (RowTieAgainstColumn, row_tie && other.column > cell.column),
                (TargetTieColumn, column_tie),
                (ColumnTieToHigherId, column_tie && santa < target),
            ]);
        }
    }

    fn see_rudolph_step(&mut self, step: Step, target: Cell, state: &State) {
        let goes = |rows: i32, columns: i32| step == Step { rows, columns };
        let (rows, columns) =
            (target.row - state.rudolph.row, target.column - state.rudolph.column);
        self.trace.note([
            (RudolphSteps, true),
            (RudolphStepsStraight, !step.is_diagonal()),
            (RudolphStepsAskew, step.is_diagonal() && rows.abs() != columns.abs()),
            (RudolphStepsUpRight, goes(-1, 1)),
            (RudolphStepsUpLeft, goes(-1, -1)),
            (RudolphStepsDownRight, goes(1, 1)),
            (RudolphStepsDownLeft, goes(1, -1)),
            (EntersCellOfOut, self.is_cell_of_out(state.rudolph + step)),
        ]);
    }

    fn see_step(&mut self, santa: usize, from: Cell, step: Step, state: &State) {
        if let Some(waking) = self.waking[santa].take() {
            self.trace.note([(waking, true)]);
        }
        self.flight = step;
        let distance = |step: Step| (from + step).squared_distance(state.rudolph);
        let other = state.open_steps(from).find(|&other| other != step);
        let tie = other.filter(|&other| distance(other) == distance(step));
        let between = |first: Step, second: Step| step == first && tie == Some(second);
        let before = self.last_on.insert(from + step, santa);
        let (away, size) = (from.squared_distance(state.rudolph), state.input.size);
        self.trace.note([
            (SantaSteps, true),
            (SantaHasTwoSteps, other.is_some() && tie.is_none()),
            (EntersLeftCell, before.is_some_and(|before| before != santa)),
            (EntersCellOfOut, self.is_cell_of_out(from + step)),
            (SantaDetours, CLOCKWISE.into_iter().min_by_key(|&step| distance(step)) != Some(step)),
            (SantaTie, tie.is_some()),
            (UpOrRight, between(UP, RIGHT)),
            (UpOrLeft, between(UP, LEFT)),
            (RightOrDown, between(RIGHT, DOWN)),
            (DownOrLeft, between(DOWN, LEFT)),
            (StepsBeyondArea, away >= size * size),
            (StepsBeyond100, away >= 100),
            (StepsBeyond1000, away >= 1000),
            (StepsBeyond2500, away >= 2500),
        ]);
    }

    fn see_landing(&mut self, santa: usize, cell: Cell, link: u32, state: &State) {
        let Input { size, rudolph_strength, santa_strength, turns, .. } = *state.input;
        let (pushed, out) = (link > 0, !cell.is_on(size));
        let own_hit = self.ran_from.is_some();
        let flown = if own_hit { santa_strength } else { rudolph_strength };
        let last = out && state.playing().count() == 1;
        let (least, most) = (cell.row.min(cell.column), cell.row.max(cell.column));
        self.trace.note([
            (ChainPush, pushed),
            (PushAfterRudolphHit, pushed && !own_hit),
            (PushAfterOwnHit, pushed && own_hit),
            (PushUnhit, pushed && !out && state.santas[santa].wakes < state.turn + 2),
            (PushStunned, pushed && state.is_stunned(santa)),
            (PushAfterLongFlight, pushed && flown > 1),
            (PushDiagonal, pushed && self.flight.is_diagonal()),
            (PushHighId, pushed && santa as i32 + 1 >= size),
            (LongChain, link > 1),
            (LongChainAfterRudolphHit, link > 1 && !own_hit),
            (LongChainAfterOwnHit, link > 1 && own_hit),
            (LongerChain, link > 2),
            (ChainOffBoard, pushed && out),
            (PushOutAfterRudolphHit, pushed && out && !own_hit),
            (PushOutAfterOwnHit, pushed && out && own_hit),
            (PushOutAtFarWall, pushed && most > size),
            (PushOutAtNearWall, pushed && least < 1),
            (LandsOnOwnCell, !pushed && self.ran_from == Some(cell)),
            (LandsOnEdge, !out && (least == 1 || most == size)),
            (EntersCellOfOut, self.is_cell_of_out(cell)),
            (SantaOut, out),
            (OutByRudolph, out && !pushed && !own_hit),
            (OutByOwnHit, out && !pushed && own_hit),
            (OutAtFarWall, most > size),
            (OutAtNearWall, least < 1),
            (AllOut, last),
            (AllOutEarly, last && state.turn < turns),
            (AllOutByRudolph, last && !own_hit),
        ]);
        self.last_on.insert(cell, santa);
        if let Some(last) = state.santas[santa].cell.filter(|_| out) {
            let stood = [last, self.ran_from.filter(|_| !pushed).unwrap_or(last)];
            self.outs.push(Out { santa, turn: state.turn, landed: cell, stood });
        }
    }
}
