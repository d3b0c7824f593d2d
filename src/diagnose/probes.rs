//! Chooses inputs to try. One seed gives the same ones in the same order.

use std::collections::VecDeque;
use std::sync::Arc;

use rand::SeedableRng;

use super::suspects::Evidence;
use crate::games::{Game, Mistakes, Puzzle, Random, Size};

/// An input, with the situations that it goes through.
#[derive(Clone)]
pub(super) struct Probe {
    pub(super) puzzle: Arc<dyn Puzzle>,
    pub(super) evidence: Evidence,
}

impl Probe {
    pub(super) fn new(game: &Game, puzzle: Arc<dyn Puzzle>) -> Self {
        Self { evidence: Evidence::new(game, &*puzzle, false, None), puzzle }
    }
}

pub(super) fn tells_apart(puzzle: &dyn Puzzle, a: Mistakes, b: Mistakes) -> bool {
    puzzle.answer(a) != puzzle.answer(b)
}

pub(super) struct Probes {
    game: &'static Game,
    random: Random,
    /// Whether to aim at the listed mistakes too.
    uses_mistakes: bool,
    survey: VecDeque<Arc<dyn Puzzle>>,
    rounds: usize,
}

impl Probes {
    pub(super) fn new(game: &'static Game, seed: u64, uses_mistakes: bool) -> Self {
        Self {
            game,
            random: Random::seed_from_u64(seed),
            uses_mistakes,
            survey: VecDeque::new(),
            rounds: 0,
        }
    }

    pub(super) fn random(&mut self, size: Size) -> Arc<dyn Puzzle> {
        (self.game.generate)(&mut self.random, size)
    }

    /// Up to `count` random inputs of `size` that are `wanted`, from at most `tries`.
    pub(super) fn such_that(
        &mut self,
        size: Size,
        count: usize,
        tries: usize,
        wanted: impl Fn(&dyn Puzzle) -> bool,
    ) -> Vec<Arc<dyn Puzzle>> {
        (0..tries)
            .map(|_| self.random(size))
            .filter(|puzzle| wanted(&**puzzle))
            .take(count)
            .collect()
    }

    /// Random inputs with their situations, tiny ones first.
    pub(super) fn pool(&mut self, tiny: usize, small: usize) -> Vec<Probe> {
        let sizes =
            std::iter::repeat_n(Size::Tiny, tiny).chain(std::iter::repeat_n(Size::Small, small));
        sizes.map(|size| Probe::new(self.game, self.random(size))).collect()
    }

    /// The next inputs of an endless survey, whose every round aims at every situation.
    pub(super) fn survey(&mut self, count: usize) -> Vec<Arc<dyn Puzzle>> {
        if self.survey.is_empty() {
            self.survey = self.round().into();
        }
        self.survey.drain(..count.min(self.survey.len())).collect()
    }

    /// What is left of the survey's first round.
    pub(super) fn rest_of_first_round(&mut self) -> Vec<Arc<dyn Puzzle>> {
        match self.rounds {
            0 => self.round(),
            1 => self.survey.drain(..).collect(),
            _ => Vec::new(),
        }
    }

    fn round(&mut self) -> Vec<Arc<dyn Puzzle>> {
        const TINY: usize = 600;
        self.rounds += 1;
        let mut pool = self.pool(TINY, 200);
        let mut round = Vec::new();
        // A slip may change the answer only now and then, so each situation also gets the input
        // that is fullest of it.
        for feature in (0..self.game.features.len())
            .filter(|&feature| self.game.features[feature].narrowed.is_none())
        {
            let fullest = (TINY..pool.len()).max_by_key(|&at| pool[at].evidence.often(feature));
            round.extend(fullest.map(|at| pool.remove(at).puzzle));
        }
        let is_common = |feature: &usize| {
            2 * pool.iter().filter(|probe| probe.evidence.has(*feature)).count() > pool.len()
        };
        let common: Vec<usize> = (0..self.game.features.len()).filter(is_common).collect();
        let mut take = |wanted: &dyn Fn(&Probe) -> bool| {
            round.extend(pool.iter().position(wanted).map(|at| pool.remove(at).puzzle));
        };
        (0..self.game.features.len())
            .for_each(|feature| take(&|probe| probe.evidence.has(feature)));
        common.into_iter().for_each(|feature| take(&|probe| !probe.evidence.has(feature)));
        for mistake in (0..self.game.mistakes.len()).filter(|_| self.uses_mistakes) {
            take(&|probe| {
                tells_apart(&*probe.puzzle, Mistakes::NONE, Mistakes::NONE.with(mistake))
            });
        }
        round.extend((0..8).map(|_| self.random(Size::Small)));
        round.sort_by_key(|puzzle| puzzle.work());
        // Faults of size, such as a short array, need large inputs; those are slow, so they are few.
        if self.rounds > 1 {
            round.extend((0..3).map(|_| self.random(Size::Mixed)));
        }
        if self.rounds > 1 && self.rounds.is_power_of_two() {
            round.push(self.random(Size::Max));
        }
        round
    }
}
