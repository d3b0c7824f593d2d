//! The situations of the game, and how each is noticed.

use super::input::Input;
use super::rules::{self, Event, Observer, State};
use crate::games::Mistakes;
use crate::games::board::{Cell, DOWN, RIGHT, Step};
use crate::games::trace::{Situation, Trace, features};

pub(super) static SITUATIONS: &[Situation] = &[
    Situation {
        name: "seeker-at-corner",
        when: "the seeker reaches (1, 1)",
        rule: "he faces down at once, looks, and then walks the same cells back to the centre",
        authors: 5,
    },
    Situation {
        name: "seeker-at-centre",
        when: "the seeker gets back to the centre",
        rule: "he faces up at once, looks, and then sets out along the spiral again",
        authors: 4,
    },
    Situation {
        name: "bounce",
        when: "a runner turns at the wall",
        rule: "he turns round, stays turned, and steps in the same turn unless the seeker is in the way",
        authors: 4,
    },
    Situation {
        name: "blocked-after-bounce",
        when: "a runner turns at the wall and finds the seeker in his way",
        rule: "he stays on his cell, and stays turned",
        authors: 3,
    },
    Situation {
        name: "blocked",
        when: "a runner finds the seeker in his way",
        rule: "he stays on his cell, facing the same way, and is still in the game",
        authors: 4,
    },
    Situation {
        name: "sight-off-board",
        when: "the line of sight leaves the board",
        rule: "the seeker still searches the cells of it that are on the board, and no others",
        authors: 4,
    },
    Situation {
        name: "shared-cell",
        when: "several runners are caught on one cell",
        rule: "runners may share a cell, and each one caught in turn t scores t",
        authors: 1,
    },
    Situation {
        name: "tree-hides",
        when: "a tree hides a runner from the seeker",
        rule: "a runner on a tree's cell is never caught, not even on the seeker's own cell",
        authors: 1,
    },
    Situation {
        name: "caught-on-own-cell",
        when: "a runner is caught on the seeker's own cell",
        rule: "the seeker sees his own cell and the 2 ahead",
        authors: 1,
    },
    Situation {
        name: "beyond-sight",
        when: "a runner stands in line with the seeker, 3 or more cells ahead",
        rule: "the seeker sees his own cell and the 2 ahead, and no further",
        authors: 1,
    },
    Situation {
        name: "caught-behind-tree",
        when: "a runner is caught behind a tree",
        rule: "a tree hides only its own cell, and does not block the view",
        authors: 1,
    },
    Situation {
        name: "edge-of-range",
        when: "a runner is 3 or 4 from the seeker",
        rule: "a runner moves only if his Manhattan distance from the seeker is at most 3",
        authors: 1,
    },
    Situation {
        name: "caught",
        when: "a runner is caught",
        rule: "each runner caught in turn t scores t, counting turns from 1, and leaves the game",
        authors: 1,
    },
];

features! {
    Corner => "seeker-at-corner";
    CornerWithRunners => "seeker-at-corner", "the seeker reaches (1, 1) with runners left";
    CatchAtCorner => "seeker-at-corner", "the seeker turns at (1, 1) and sees a runner";
    Centre => "seeker-at-centre";
    CentreWithRunners => "seeker-at-centre", "the seeker gets back to the centre with runners left";
    RunnerInLineAtCentre => "seeker-at-centre", "the seeker turns at the centre with a runner ahead or behind";
    Bounce => "bounce";
    StepsAfterBounce => "bounce", "a runner moves on after he has turned at the wall";
    BounceAtFarWall => "bounce", "a runner turns at the bottom or right wall";
    BounceAtNearWall => "bounce", "a runner turns at the top or left wall";
    BlockedAfterBounce => "blocked-after-bounce";
    Blocked => "blocked";
    CaughtAfterBlock => "blocked", "a runner is blocked by the seeker and caught later";
    OffBoard => "sight-off-board";
    CatchWithSightOffBoard => "sight-off-board", "a runner is caught while the line of sight leaves the board";
    RunnerAcrossBoard => "sight-off-board", "the line of sight would reach a runner if it wrapped round the board";
    SharedCell => "shared-cell";
    Hidden => "tree-hides";
    HiddenOnOwnCell => "tree-hides", "a tree hides a runner on the seeker's own cell";
    CaughtOnOwnCell => "caught-on-own-cell";
    BeyondSight => "beyond-sight";
    JustBeyondSight => "beyond-sight", "a runner stands in line with the seeker, exactly 3 cells ahead";
    BehindTree => "caught-behind-tree";
    EdgeOfRange => "edge-of-range";
    JustInRange => "edge-of-range", "a runner is exactly 3 from the seeker";
    JustOutOfRange => "edge-of-range", "a runner is exactly 4 from the seeker";
    Caught => "caught";
    CaughtTwoAhead => "caught", "a runner is caught 2 cells ahead";
    CaughtAfterTurning => "caught", "the seeker turns and catches a runner";
}

pub(super) fn trace(input: &Input) -> Trace {
    let mut tracer = Tracer {
        trace: Trace::new(FEATURES),
        turned: false,
        last_catch: None,
        pasts: vec![Past::default(); input.runners.len()],
    };
    tracer.trace.settled.push(input.turns);
    rules::play(input, Mistakes::NONE, &mut tracer);
    tracer.trace
}

/// What a runner has been through.
#[derive(Clone, Copy, Default)]
struct Past {
    bounced: bool,
    blocked: bool,
}

struct Tracer {
    trace: Trace,
    /// Whether the seeker has changed direction in this turn.
    turned: bool,
    last_catch: Option<Cell>,
    pasts: Vec<Past>,
}

impl Observer for Tracer {
    fn see(&mut self, event: Event, state: &State) {
        match event {
            Event::Runs { runner, bounced, blocked, .. } => {
                let away_from_near_wall = [RIGHT, DOWN].contains(&state.runners[runner].facing);
                let past = self.pasts[runner];
                self.note(
                    state,
                    [
                        (Seen::Bounce, bounced),
                        (Seen::StepsAfterBounce, past.bounced),
                        (Seen::BounceAtFarWall, bounced && !away_from_near_wall),
                        (Seen::BounceAtNearWall, bounced && away_from_near_wall),
                        (Seen::BlockedAfterBounce, bounced && blocked),
                        (Seen::Blocked, blocked),
                    ],
                );
                self.pasts[runner] = Past { bounced, blocked: past.blocked || blocked };
            }
            Event::SeekerSteps { step } => self.see_seeker(step, state),
            Event::Looks { .. } => self.last_catch = None,
            Event::Hidden { cell, .. } => {
                self.note(
                    state,
                    [(Seen::Hidden, true), (Seen::HiddenOnOwnCell, cell == state.seeker)],
                );
            }
            Event::Caught { runner, cell } => self.see_catch(runner, cell, state),
            Event::TurnEnds if state.turn < state.input.turns => self.see_range(state),
            Event::TurnEnds => {}
        }
    }
}

fn runner_cells<'a>(state: &'a State) -> impl Iterator<Item = Cell> + 'a {
    state.runners.iter().filter_map(|runner| runner.cell)
}

impl Tracer {
    fn note<const N: usize>(&mut self, state: &State, features: [(Seen, bool); N]) {
        for (feature, _) in features.into_iter().filter(|&(_, seen)| seen) {
            self.trace.note(feature as usize, state.turn);
        }
    }

    /// Who is on the edge of the range as the next turn starts.
    fn see_range(&mut self, state: &State) {
        for cell in runner_cells(state) {
            let feature = match cell.manhattan_distance(state.seeker) {
                3 => Seen::JustInRange,
                4 => Seen::JustOutOfRange,
                _ => continue,
            };
            self.trace.note(feature as usize, state.turn + 1);
            self.trace.note(Seen::EdgeOfRange as usize, state.turn + 1);
        }
    }

    fn see_seeker(&mut self, step: Step, state: &State) {
        self.turned = state.facing != step;
        let size = state.input.size as i32;
        let ahead = |cells: i32| state.seeker + state.facing * cells;
        let exposed = |cell: Cell| {
            state.is_on_board(cell)
                && !state.trees.contains(&cell)
                && runner_cells(state).any(|runner| runner == cell)
        };
        let wrapped = |cell: Cell| {
            Cell::new((cell.row - 1).rem_euclid(size) + 1, (cell.column - 1).rem_euclid(size) + 1)
        };
        let across = |cell: Cell| !state.is_on_board(cell) && exposed(wrapped(cell));
        let (corner, centre) =
            (state.seeker == Cell::new(1, 1), state.seeker == state.input.centre());
        let anyone = runner_cells(state).next().is_some();
        self.note(
            state,
            [
                (Seen::Corner, corner),
                (Seen::CornerWithRunners, corner && anyone),
                (Seen::CatchAtCorner, corner && [1, 2].map(ahead).into_iter().any(exposed)),
                (Seen::Centre, centre),
                (Seen::CentreWithRunners, centre && anyone),
                (
                    Seen::RunnerInLineAtCentre,
                    centre && [-2, -1, 1, 2].map(ahead).into_iter().any(exposed),
                ),
                (Seen::OffBoard, !state.is_on_board(ahead(2))),
                (Seen::RunnerAcrossBoard, across(ahead(1)) || across(ahead(2))),
                (Seen::BeyondSight, (3..size).map(ahead).any(exposed)),
                (Seen::JustBeyondSight, exposed(ahead(3))),
            ],
        );
    }

    fn see_catch(&mut self, runner: usize, cell: Cell, state: &State) {
        let distance = cell.manhattan_distance(state.seeker);
        let ahead = |cells: i32| state.seeker + state.facing * cells;
        let shared = self.last_catch.replace(cell).is_some();
        self.note(
            state,
            [
                (Seen::Caught, true),
                (Seen::CaughtOnOwnCell, distance == 0),
                (Seen::CaughtTwoAhead, distance == 2),
                (Seen::CaughtAfterTurning, distance > 0 && self.turned),
                (Seen::CaughtAfterBlock, self.pasts[runner].blocked),
                (Seen::SharedCell, shared),
                (Seen::BehindTree, (0..distance).any(|cells| state.trees.contains(&ahead(cells)))),
                (Seen::CatchWithSightOffBoard, !state.is_on_board(ahead(2))),
            ],
        );
    }
}
