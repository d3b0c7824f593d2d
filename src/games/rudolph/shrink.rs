//! Simpler inputs that may fail as a given one does.

use super::input::Input;
use super::rules;
use crate::games::Mistakes;
use crate::games::board::{Cell, Step};
use crate::games::game::{fewer_turns, without_stretches};

pub(super) fn simpler(input: &Input) -> Vec<Input> {
    let fewer = fewer_turns(input.turns);
    let mut all: Vec<Input> = fewer.iter().map(|&turns| Input { turns, ..input.clone() }).collect();
    all.extend(fewer.iter().filter_map(|&left| last_turns(input, left)));
    all.extend(without_stretches(&input.santas).into_iter().map(|kept| with_santas(input, kept)));
    all.extend(cropped(input));
    if !input.santas.is_sorted() {
        let mut sorted = input.clone();
        sorted.santas.sort_unstable();
        all.push(sorted);
    }
    all
}

/// `input` with only `santas`, numbered from 1 again in the same order.
fn with_santas(input: &Input, santas: Vec<(usize, Cell)>) -> Input {
    let rank = |id: usize| santas.iter().filter(|other| other.0 < id).count();
    Input { santas: santas.iter().map(|&(id, cell)| (rank(id), cell)).collect(), ..input.clone() }
}

/// The game that starts where `input` stands with `left` turns to go. Stuns are forgotten.
fn last_turns(input: &Input, left: u32) -> Option<Input> {
    let start = Input { turns: input.turns - left, ..input.clone() };
    let state = rules::play(&start, Mistakes::NONE, &mut ());
    let playing = |&(id, _): &(usize, Cell)| Some((id, state.santas[id].cell?));
    let santas: Vec<_> = input.santas.iter().filter_map(playing).collect();
    let rest = Input { turns: left, rudolph: state.rudolph, ..with_santas(input, santas) };
    (!rest.santas.is_empty()).then_some(rest)
}

/// The same position on smaller boards, cut from each corner.
fn cropped(input: &Input) -> Vec<Input> {
    let mut sizes = vec![3, input.size / 2, input.size * 3 / 4, input.size - 1];
    sizes.retain(|size| (3..input.size).contains(size));
    sizes.dedup();
    let mut all = Vec::new();
    for size in sizes {
        let cut = size - input.size;
        for (rows, columns) in [(0, 0), (cut, 0), (0, cut), (cut, cut)] {
            let by = Step { rows, columns };
            let moved = Input {
                size,
                turns: input.turns,
                rudolph_strength: input.rudolph_strength.min(size),
                santa_strength: input.santa_strength.min(size),
                rudolph: input.rudolph + by,
                santas: input.santas.iter().map(|&(id, cell)| (id, cell + by)).collect(),
            };
            if moved.rudolph.is_on(size) && moved.santas.iter().all(|santa| santa.1.is_on(size)) {
                all.push(moved);
            }
        }
    }
    all
}
