//! Notices the features that a game goes through.

use super::input::Input;
use super::rules::{self, Event, Observer, State};
use super::situations::FeatureId::*;
use super::situations::{FEATURES, SituationId};
use crate::games::Mistakes;
use crate::games::board::{Cell, DOWN, LEFT, RIGHT, Step, UP};
use crate::games::trace::{Liveliness, Trace};

/// The situations that decide only where the runners are.
const OF_RUNNERS: [SituationId; 5] = [
    SituationId::Bounce,
    SituationId::BlockedAfterBounce,
    SituationId::Blocked,
    SituationId::EdgeOfRange,
    SituationId::RunnerSteps,
];

/// What the game goes through. With a wrong `output`, only as far as can have led to it.
pub(super) fn trace(input: &Input, output: Option<&[u8]>) -> Trace {
    let mut tracer = Tracer {
        trace: Trace::new(&FEATURES),
        now: ThisTurn::default(),
        has_caught: false,
        pasts: vec![Past::default(); input.runners.len()],
        cells_before: Vec::new(),
        open_views: Vec::new(),
    };
    let score = rules::play(input, Mistakes::NONE, &mut tracer) as u32;
    let Tracer { mut trace, open_views, .. } = tracer;
    trace.liveliness = match score {
        0 if trace.has(RunnerSteps.into()) => Liveliness::Scoreless,
        0 => Liveliness::Idle,
        _ => Liveliness::Scoring,
    };
    let printed = output.and_then(|text| str::from_utf8(text).ok()?.trim().parse::<u32>().ok());
    // With one runner, the score is the turn in which he was caught, unless the right catch may
    // just be scored wrongly: as 1, or with turns counted from 0.
    let is_turn =
        |&turn: &u32| turn <= input.turns && (score == 0 || ![1, score - 1].contains(&turn));
    if let (1, Some(turn)) = (input.runners.len(), printed.filter(is_turn)) {
        // If all that a right seeker then sees is trees, no runner can be caught wherever he is.
        let is_seekers_fault = turn > 0 && !open_views.contains(&turn);
        if is_seekers_fault && turn < input.size * input.size - 1 {
            trace.implicates = Some(SituationId::SeekerSpiral.described());
        }
        for feature in &FEATURES {
            let is_of_runners = OF_RUNNERS.iter().any(|id| id.described() == feature.situation);
            if is_seekers_fault && is_of_runners {
                trace.forget_after(feature, 0);
            } else if turn > 0 {
                trace.forget_after(feature, turn);
            }
        }
        if score > 0 {
            trace.discount_after(score);
        }
    }
    trace
}

/// What a runner has been through.
#[derive(Clone, Copy, Default)]
struct Past {
    bounced: bool,
    blocked: bool,
}

#[derive(Default)]
struct ThisTurn {
    /// Where each runner has got to, and whether he was blocked.
    arrivals: Vec<(Cell, bool)>,
    last_catch: Option<Cell>,
}

struct Tracer {
    trace: Trace,
    now: ThisTurn,
    has_caught: bool,
    pasts: Vec<Past>,
    /// Where the runners near the seeker stood as the turn began.
    cells_before: Vec<Cell>,
    /// The turns in which the seeker sees a cell without a tree.
    open_views: Vec<u32>,
}

impl Observer for Tracer {
    fn see(&mut self, event: Event, state: &State) {
        self.trace.advance(state.turn);
        match event {
            Event::Runs { runner, from, bounced, blocked } => {
                self.see_run(runner, from, Past { bounced, blocked }, state);
            }
            Event::JustOutOfRange { .. } => {
                self.trace.note([(EdgeOfRange, true), (JustOutOfRange, true)]);
            }
            Event::SeekerSteps { step } => {
                self.see_spiral(state);
                self.see_bend(step, state);
                self.see_sight(state);
            }
            Event::Looks { cell } => {
                if state.is_on_board(cell) && !state.trees.contains(&cell) {
                    self.open_views.push(state.turn);
                }
            }
            Event::Hidden { cell, .. } => {
                self.trace.note([(TreeHides, true), (HiddenOnOwnCell, cell == state.seeker)]);
            }
            Event::Caught { runner, cell } => self.see_catch(runner, cell, state),
            Event::TurnEnds => {
                self.now = ThisTurn::default();
                self.cells_before.clear();
                let is_near = |cell: &Cell| cell.manhattan_distance(state.seeker) <= 4;
                self.cells_before.extend(runner_cells(state).filter(is_near));
            }
        }
    }
}

fn runner_cells<'a>(state: &'a State) -> impl Iterator<Item = Cell> + 'a {
    state.runners.iter().filter_map(|runner| runner.cell)
}

/// Whether a seeker who looked at `cell` would catch someone.
fn is_exposed(cell: Cell, state: &State) -> bool {
    !state.trees.contains(&cell) && runner_cells(state).any(|runner| runner == cell)
}

impl Tracer {
    fn see_run(&mut self, runner: usize, from: Cell, run: Past, state: &State) {
        let (Past { bounced, blocked }, past) = (run, self.pasts[runner]);
        let facing = state.runners[runner].facing;
        let (is_forward, is_in_row) = ([RIGHT, DOWN].contains(&facing), facing.rows == 0);
        let stood_on = |cell: Cell| self.cells_before.iter().filter(|&&it| it == cell).count();
        let (has_company, meets) = (stood_on(from) > 1, !blocked && stood_on(from + facing) > 0);
        let to = if blocked { from } else { from + facing };
        let joins_blocked =
            self.now.arrivals.iter().any(|&(cell, stayed)| cell == to && (blocked || stayed));
        let is_at_edge = from.manhattan_distance(state.seeker) == 3;
        self.trace.note([
            (RunnerSteps, true),
            (StepsInRow, is_in_row),
            (StepsInColumn, !is_in_row),
            (SeveralStep, !self.now.arrivals.is_empty()),
            (EdgeOfRange, is_at_edge),
            (JustInRange, is_at_edge),
            (Bounce, bounced),
            (StepsAfterBounce, past.bounced),
            (BounceAtFarWall, bounced && !is_forward),
            (BounceAtNearWall, bounced && is_forward),
            (BounceInRow, bounced && is_in_row),
            (BounceInColumn, bounced && !is_in_row),
            (BlockedAfterBounce, bounced && blocked),
            (Blocked, blocked),
            (BlockedInTheOpen, blocked && !bounced),
            (BlockedInCompany, joins_blocked),
            (SharedCell, has_company),
            (StepsOntoRunner, meets),
            (MeetsTree, [from, to].iter().any(|cell| state.trees.contains(cell))),
        ]);
        self.now.arrivals.push((to, blocked));
        self.pasts[runner] = Past { bounced, blocked: past.blocked || blocked };
    }

    fn see_spiral(&mut self, state: &State) {
        let (size, turn) = (state.input.size, state.turn);
        let one_way = size * size - 1;
        let (is_first_way_out, is_on_way_back) = (turn < one_way, turn / one_way % 2 == 1);
        let (corner, centre) = (state.seeker == Cell::new(1, 1), turn % (2 * one_way) == 0);
        let anyone = runner_cells(state).next().is_some();
        let out = |steps: u32| anyone && is_first_way_out && turn >= steps;
        let back = |steps: u32| anyone && is_on_way_back && turn % one_way >= steps;
        self.trace.note([
            (SeekerSpiral, is_first_way_out),
            (PastTwoSteps, out(3)),
            (PastFiveSteps, out(6)),
            (PastFirstRing, out(9)),
            (PastElevenSteps, out(12)),
            (PastFifteenSteps, out(16)),
            (PastSecondRing, out(25)),
            (SeekerAtCorner, corner),
            (CornerWithRunners, corner && anyone),
            (CornerOfLargerBoard, corner && anyone && size > 5),
            (WalksBack, back(1)),
            (WalksBackRoundOneBend, back(size - 1)),
            (WalksBackInside, back(4 * size - 5)),
            (SeekerAtCentre, centre),
            (CentreWithRunners, centre && anyone),
            (SetsOutAgain, anyone && turn > 2 * one_way),
            (ReachesCornerAgain, anyone && turn >= 3 * one_way),
            (PlayAfterCatch, self.has_caught),
        ]);
    }

    /// The seeker has taken `step`, and may face another way now.
    fn see_bend(&mut self, step: Step, state: &State) {
        let one_way = state.input.size * state.input.size - 1;
        let sees = |facing: Step| (1..=2).any(|it| is_exposed(state.seeker + facing * it, state));
        let is_bend = state.facing != step && !state.turn.is_multiple_of(one_way);
        if is_bend && (sees(step) || sees(state.facing)) {
            let is_first_way_out = state.turn < one_way;
            let turns = |facing: Step| is_first_way_out && state.facing == facing;
            self.trace.note([
                (BendChangesView, is_first_way_out),
                (BendUpChangesView, turns(UP)),
                (BendRightChangesView, turns(RIGHT)),
                (BendDownChangesView, turns(DOWN)),
                (BendLeftChangesView, turns(LEFT)),
                (BendBackChangesView, state.turn / one_way % 2 == 1),
            ]);
        }
    }

    fn see_sight(&mut self, state: &State) {
        let size = state.input.size as i32;
        let ahead = |cells: i32| state.seeker + state.facing * cells;
        let exposed = |cell: Cell| is_exposed(cell, state);
        let wrapped = |cell: Cell| {
            Cell::new((cell.row - 1).rem_euclid(size) + 1, (cell.column - 1).rem_euclid(size) + 1)
        };
        let across = |cell: Cell| !state.is_on_board(cell) && exposed(wrapped(cell));
        let corner = state.seeker == Cell::new(1, 1);
        self.trace.note([
            (CatchAtCorner, corner && [1, 2].map(ahead).into_iter().any(exposed)),
            (SightOffBoard, !state.is_on_board(ahead(2))),
            (SightOffFarWall, ahead(2).row.max(ahead(2).column) > size),
            (RunnerAcrossBoard, across(ahead(1)) || across(ahead(2))),
            (BeyondSight, (3..size).map(ahead).any(exposed)),
            (JustBeyondSight, exposed(ahead(3))),
        ]);
    }

    fn see_catch(&mut self, runner: usize, cell: Cell, state: &State) {
        let distance = cell.manhattan_distance(state.seeker);
        let ahead = |cells: i32| state.seeker + state.facing * cells;
        let before = self.now.last_catch.replace(cell);
        self.has_caught = true;
        self.trace.note([
            (Caught, true),
            (CaughtOnOwnCell, distance == 0),
            (CaughtTwoAhead, distance == 2),
            (CaughtAfterBlock, self.pasts[runner].blocked),
            (SeveralCaught, before.is_some()),
            (SharedCell, before == Some(cell)),
            (CaughtTogether, before == Some(cell)),
            (CaughtBehindTree, (0..distance).any(|cells| state.trees.contains(&ahead(cells)))),
            (CatchWithSightOffBoard, !state.is_on_board(ahead(2))),
        ]);
    }
}
