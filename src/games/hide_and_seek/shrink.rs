//! Simpler inputs that may fail as a given one does.

use super::input::Input;
use crate::games::game::{fewer_turns, without_stretches};

pub(super) fn simpler(input: &Input) -> Vec<Input> {
    let same = || input.clone();
    let mut all: Vec<Input> = cropped(input).collect();
    if input.trees.len() > 1 {
        all.push(Input { trees: vec![[input.size; 2]], ..same() });
    }
    all.extend(
        without_stretches(&input.runners).into_iter().map(|runners| Input { runners, ..same() }),
    );
    all.extend(fewer_turns(input.turns).into_iter().map(|turns| Input { turns, ..same() }));
    all.extend(without_stretches(&input.trees).into_iter().map(|trees| Input { trees, ..same() }));
    all
}

/// The middle of the board, as boards of its own.
fn cropped(input: &Input) -> impl Iterator<Item = Input> {
    let mut sizes = vec![5, (input.size / 4) | 1, (input.size / 2) | 1, input.size - 2];
    sizes.retain(|size| (5..input.size).contains(size));
    sizes.dedup();
    sizes.into_iter().filter_map(move |size| {
        let cut = (input.size - size) / 2;
        let moved = |at: u32| at.checked_sub(cut).filter(|at| (1..=size).contains(at));
        let runner = |&[row, column, d]: &[u32; 3]| Some([moved(row)?, moved(column)?, d]);
        let tree = |&[row, column]: &[u32; 2]| Some([moved(row)?, moved(column)?]);
        let runners: Vec<_> = input.runners.iter().filter_map(runner).collect();
        let mut trees: Vec<_> = input.trees.iter().filter_map(tree).collect();
        if trees.is_empty() && !input.trees.is_empty() {
            trees.push([size; 2]);
        }
        (!runners.is_empty()).then_some(Input { size, turns: input.turns, runners, trees })
    })
}
