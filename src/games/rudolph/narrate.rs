//! A game in words and poses.

use super::input::Input;
use super::rules::{self, Event, Observer, State};
use crate::games::Mistakes;
use crate::games::replay::{Piece, Pose, Recorder, Replay};

pub(super) fn replay(input: &Input, mistakes: Mistakes) -> Replay {
    let mut recorder = Recorder::default();
    let answer = rules::play(input, mistakes, &mut recorder).answer();
    let rudolph = Piece { name: "Rudolph".into(), mark: "R".into() };
    let santa = |id: usize| Piece { name: format!("Santa {id}"), mark: id.to_string() };
    Replay {
        size: input.size,
        legend: "R is Rudolph, a number is a Santa, z marks one who is stunned",
        colour_legend: "Red is Rudolph, blue is a Santa, grey is one who is stunned, and amber is where one landed",
        trees: Vec::new(),
        pieces: [rudolph].into_iter().chain((1..=input.santas.len()).map(santa)).collect(),
        turns: recorder.turns,
        answer,
    }
}

impl Observer for Recorder {
    fn see(&mut self, event: Event, state: &State) {
        self.events += 1;
        let Input { size, rudolph_strength, santa_strength, .. } = *state.input;
        let stun = state.turn + 1;
        let sentence = match event {
            Event::RudolphSteps { target, step } => {
                let to = state.rudolph + step;
                format!("Rudolph goes for Santa {}: {} to {to}.", target + 1, step.name())
            }
            Event::RudolphHits { santa } => format!(
                "Rudolph hits Santa {}, who scores {rudolph_strength} and is stunned through turn {stun}.",
                santa + 1
            ),
            Event::Sleeps { santa } => format!("Santa {} is stunned.", santa + 1),
            Event::Stays { santa } => {
                format!("Santa {} has no nearer free cell and stays.", santa + 1)
            }
            Event::SantaSteps { santa, from, step } => {
                format!("Santa {} steps {} to {}.", santa + 1, step.name(), from + step)
            }
            Event::SantaHits { santa, .. } => format!(
                "Santa {} runs into Rudolph, scores {santa_strength} and is stunned through turn {stun}.",
                santa + 1
            ),
            Event::Lands { santa, cell, link } => {
                let how = if link == 0 { "flies" } else { "is pushed" };
                if cell.is_on(size) {
                    self.turn.lit.push(cell);
                    format!("Santa {} {how} to {cell}.", santa + 1)
                } else {
                    format!("Santa {} {how} off the board and is out.", santa + 1)
                }
            }
            Event::TurnEnds => return end_turn(self, state),
        };
        let piece = match event {
            Event::RudolphSteps { .. } | Event::TurnEnds => 0,
            Event::RudolphHits { santa }
            | Event::Sleeps { santa }
            | Event::Stays { santa }
            | Event::SantaSteps { santa, .. }
            | Event::SantaHits { santa, .. }
            | Event::Lands { santa, .. } => santa + 1,
        };
        self.tell(Some(piece), sentence);
    }
}

fn end_turn(recorder: &mut Recorder, state: &State) {
    if state.turn > 0 {
        recorder.tell(
            None,
            match state.playing().next() {
                Some(_) => "Every Santa still in the game scores 1.".into(),
                None => "No Santa is left, so the game ends.".into(),
            },
        );
    }
    let rudolph = Pose { cell: Some(state.rudolph), ..Pose::default() };
    let santas = state.santas.iter().map(|santa| Pose {
        cell: santa.cell,
        facing: None,
        stunned: santa.cell.is_some() && santa.wakes > state.turn + 1,
        score: Some(santa.score),
    });
    recorder.end_turn([rudolph].into_iter().chain(santas), (state.rudolph, &state.santas));
}
