//! Weighs which situations explain the failures.
//!
//! A theory says that one or two features each set the fault off, with some chance every time they
//! come about, and that a few inputs fail for other reasons. The chances are unknown, so each
//! theory is averaged over a grid of them. A feature that every failure has and few passes have wins.
//! Plain size competes too, so that a short array is not blamed on a rule.

use foldhash::HashMap;

use crate::games::{Game, Puzzle};
use crate::text::scan;

/// How often a feature came about, in steps; the number that stands for each step.
const OFTEN: [i32; 7] = [0, 1, 2, 3, 6, 12, 30];
/// The chance that one occurrence sets the fault off, and the most that many can reach.
const CHANCES: [(f64, f64); 12] = [
    (0.01, 1.0),
    (0.03, 1.0),
    (0.08, 1.0),
    (0.18, 1.0),
    (0.35, 0.98),
    (0.6, 0.98),
    (0.85, 0.99),
    (1.0, 0.99),
    (0.3, 0.6),
    (0.9, 0.8),
    (0.9, 0.5),
    (0.8, 0.2),
];
/// The chance of failing for another reason, and how likely that chance is beforehand.
const LEAKS: [(f64, f64); 4] = [(0.0005, 0.8), (0.015, 0.1), (0.08, 0.06), (0.3, 0.04)];
/// Trials are not independent and no theory is exact, so the evidence counts for less than it says.
const TRUST: f64 = 0.6;
/// Beforehand, against a situation that one author is known to have got wrong.
const SIZE_PRIOR: f64 = 0.3;
const SECOND_FAULT_PRIOR: f64 = 0.002;

/// What one input went through, and whether the solution failed on it.
#[derive(Clone)]
pub(super) struct Evidence {
    /// For each feature, an index into [`OFTEN`].
    often: Vec<u8>,
    /// Pieces, turns and board.
    sizes: [u32; 3],
    pub(super) failed: bool,
}

impl Evidence {
    /// `answers` are the expected and the actual one, if the latter is wrong.
    pub(super) fn new(
        game: &Game,
        puzzle: &dyn Puzzle,
        failed: bool,
        answers: Option<(&[u8], &[u8])>,
    ) -> Self {
        let trace = puzzle.trace();
        // A wrong score that was final by some turn shows that the fault came no later.
        let comparable = answers.filter(|(expected, actual)| {
            scan::words(expected).count() == scan::words(actual).count()
        });
        let by_turn = comparable.and_then(|(expected, actual)| {
            let words = scan::words(expected).zip(scan::words(actual)).zip(&trace.settled);
            words.filter(|((expected, actual), _)| expected != actual).map(|(_, &turn)| turn).min()
        });
        let often = |feature: usize| {
            let turns = trace.turns(feature);
            // Some faults spoil scores that were final, so a later occurrence is weak evidence too.
            let count = turns
                .partition_point(|&turn| by_turn.is_none_or(|last| turn <= last))
                .max(turns.len().min(1));
            [0, 1, 2, 4, 8, 16].partition_point(|&most| most < count) as u8
        };
        let sizes = [puzzle.pieces() as u32, puzzle.turns(), puzzle.board() as u32];
        Self { often: (0..game.features.len()).map(often).collect(), sizes, failed }
    }

    pub(super) fn often(&self, feature: usize) -> u8 {
        self.often[feature]
    }

    pub(super) fn has(&self, feature: usize) -> bool {
        self.often[feature] > 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Feature(usize),
    /// Pieces (0), turns (1) or board (2) are at least this.
    Size(usize, u32),
}

impl Cause {
    fn often(self, evidence: &Evidence) -> u8 {
        match self {
            Self::Feature(feature) => evidence.often[feature],
            Self::Size(measure, least) => u8::from(evidence.sizes[measure] >= least),
        }
    }

    pub(super) fn is_in(self, evidence: &Evidence) -> bool {
        self.often(evidence) > 0
    }

    fn prior(self, game: &Game) -> f64 {
        let Self::Feature(feature) = self else { return SIZE_PRIOR };
        let situation = game.situation_of(feature);
        let features =
            game.features.iter().filter(|other| other.situation == situation.name).count() as f64;
        // The whole situation has half the weight, and its narrower features share the rest.
        let share = match game.features[feature].narrowed {
            _ if features == 1.0 => 1.0,
            None => 0.5,
            Some(_) => 0.5 / (features - 1.0),
        };
        f64::from(situation.authors) * share
    }
}

pub(super) struct Theory {
    /// None at all says that failures fall at random.
    pub(super) causes: Vec<Cause>,
    /// Its probability, among all theories.
    pub(super) belief: f64,
    /// The likeliest entry of [`CHANCES`] for each cause, and leak.
    chances: Vec<(f64, f64)>,
    leak: f64,
}

fn survival((each, most): (f64, f64), often: u8) -> f64 {
    1.0 - most * (1.0 - (1.0 - each).powi(OFTEN[usize::from(often)]))
}

impl Theory {
    /// The chance that the solution fails on an input like `evidence`.
    pub(super) fn predict(&self, evidence: &Evidence) -> f64 {
        let survivals = self
            .causes
            .iter()
            .zip(&self.chances)
            .map(|(cause, &chance)| survival(chance, cause.often(evidence)));
        1.0 - (1.0 - self.leak) * survivals.product::<f64>()
    }

    /// Here `belief` is still a logarithm, and not yet scaled.
    fn fit(causes: Vec<Cause>, prior: f64, all: &[&Evidence]) -> Self {
        let mut cells: HashMap<[u8; 2], [f64; 2]> = HashMap::default();
        for evidence in all {
            let often = [0, 1].map(|at| causes.get(at).map_or(0, |cause| cause.often(evidence)));
            cells.entry(often).or_default()[usize::from(evidence.failed)] += 1.0;
        }
        let mut cells: Vec<_> = cells.into_iter().collect();
        cells.sort_unstable_by_key(|cell| cell.0);
        let table = CHANCES
            .map(|chance| std::array::from_fn::<f64, 7, _>(|often| survival(chance, often as u8)));
        let grid = |at: usize| if at < causes.len() { CHANCES.len() } else { 1 };
        let rate = all.iter().filter(|it| it.failed).count() as f64 / all.len() as f64;
        let leaks =
            if causes.is_empty() { &[(rate.clamp(1e-6, 1.0 - 1e-6), 0.1)][..] } else { &LEAKS };
        let mut fits = Vec::new();
        for (first, second) in
            (0..grid(0)).flat_map(|first| (0..grid(1)).map(move |second| (first, second)))
        {
            for &(leak, weight) in leaks {
                let cell = |&([a, b], [passes, failures]): &([u8; 2], [f64; 2])| {
                    let survives =
                        (1.0 - leak) * table[first][usize::from(a)] * table[second][usize::from(b)];
                    passes * survives.ln() + failures * (1.0 - survives).ln()
                };
                fits.push((
                    TRUST * cells.iter().map(cell).sum::<f64>() + weight.ln(),
                    [first, second],
                    leak,
                ));
            }
        }
        let (best, chances, leak) =
            fits.iter().copied().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let mean =
            fits.iter().map(|fit| (fit.0 - best).exp()).sum::<f64>() / (grid(0) * grid(1)) as f64;
        Self {
            causes,
            belief: best + mean.ln() + prior.ln(),
            chances: chances.map(|at| CHANCES[at]).to_vec(),
            leak,
        }
    }
}

/// Every theory worth weighing, likeliest first.
pub(super) fn weigh(game: &Game, all: &[&Evidence]) -> Vec<Theory> {
    /// A pair is weighed only if one of it is among this many of the best single causes.
    const LEADERS: usize = 6;
    let failures = || all.iter().filter(|evidence| evidence.failed);
    let sizes = (0..3).filter_map(|measure| {
        Some(Cause::Size(measure, failures().map(|it| it.sizes[measure]).min()?))
    });
    let causes = (0..game.features.len()).map(Cause::Feature).chain(sizes);
    let causes: Vec<Cause> =
        causes.filter(|cause| failures().any(|evidence| cause.is_in(evidence))).collect();
    let by_belief = |a: &Theory, b: &Theory| b.belief.total_cmp(&a.belief);
    let mut theories: Vec<Theory> =
        causes.iter().map(|&cause| Theory::fit(vec![cause], cause.prior(game), all)).collect();
    theories.sort_by(by_belief);
    let ranked: Vec<Cause> = theories.iter().map(|theory| theory.causes[0]).collect();
    for (at, &first) in ranked.iter().enumerate().take(LEADERS) {
        for &second in &ranked[at + 1..] {
            let prior = SECOND_FAULT_PRIOR * first.prior(game) * second.prior(game);
            theories.push(Theory::fit(vec![first, second], prior, all));
        }
    }
    theories.push(Theory::fit(Vec::new(), 1.0, all));
    theories.sort_by(by_belief);
    let top = theories[0].belief;
    let total: f64 = theories.iter().map(|theory| (theory.belief - top).exp()).sum();
    for theory in &mut theories {
        theory.belief = (theory.belief - top).exp() / total;
    }
    theories
}
