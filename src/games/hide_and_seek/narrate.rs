//! A game in words and poses.

use super::input::Input;
use super::rules::{self, Event, Observer, State};
use crate::games::Mistakes;
use crate::games::replay::{Piece, Pose, Recorder, Replay};

pub(super) fn replay(input: &Input, mistakes: Mistakes) -> Replay {
    let mut recorder = Recorder::default();
    let score = rules::play(input, mistakes, &mut recorder);
    let seeker = Piece { name: "Seeker".into(), mark: "S".into() };
    let runner = |id: usize| Piece { name: format!("Runner {id}"), mark: String::new() };
    Replay {
        size: input.size as i32,
        legend: "S is the seeker, an arrow is a runner, a number is several runners, # is a tree",
        colour_legend: "Red is the seeker, blue is a runner, green is a tree, and amber is what the seeker sees",
        trees: input.tree_cells().collect(),
        pieces: [seeker].into_iter().chain((1..=input.runners.len()).map(runner)).collect(),
        turns: recorder.turns,
        answer: format!("{score}\n"),
    }
}

impl Observer for Recorder {
    fn see(&mut self, event: Event, state: &State) {
        self.events += 1;
        let sentence = match event {
            Event::Runs { runner, from, bounced, blocked } => {
                let facing = state.runners[runner].facing;
                let turns = if bounced { "turns at the wall and " } else { "" };
                let then = if blocked {
                    format!("is blocked by the seeker; he stays on {from}")
                } else {
                    format!("steps {} to {}", facing.name(), from + facing)
                };
                format!("Runner {} {turns}{then}.", runner + 1)
            }
            Event::JustOutOfRange { runner } => {
                format!("Runner {} is 4 from the seeker and stays.", runner + 1)
            }
            Event::SeekerSteps { step } => {
                let turns = if state.facing == -step { "turns round to face" } else { "faces" };
                let (seeker, facing) = (state.seeker, state.facing.name());
                format!("The seeker steps {} to {seeker} and {turns} {facing}.", step.name())
            }
            Event::Looks { cell } => {
                return self.turn.lit.extend(state.is_on_board(cell).then_some(cell));
            }
            Event::Hidden { runner, cell } => {
                format!("The tree on {cell} hides runner {}.", runner + 1)
            }
            Event::Caught { runner, cell } => {
                format!("He catches runner {} on {cell} and scores {}.", runner + 1, state.turn)
            }
            Event::TurnEnds => {
                let pose = |cell, facing, score| Pose {
                    cell,
                    facing: Some(facing),
                    stunned: false,
                    score,
                };
                let seeker = pose(Some(state.seeker), state.facing, Some(state.score));
                let runners =
                    state.runners.iter().map(|runner| pose(runner.cell, runner.facing, None));
                let all = (state.seeker, state.facing, state.score, &state.runners);
                return self.end_turn([seeker].into_iter().chain(runners), all);
            }
        };
        let piece = match event {
            Event::Runs { runner, .. }
            | Event::JustOutOfRange { runner }
            | Event::Hidden { runner, .. }
            | Event::Caught { runner, .. } => runner + 1,
            Event::SeekerSteps { .. } | Event::Looks { .. } | Event::TurnEnds => 0,
        };
        self.tell(Some(piece), sentence);
    }
}
