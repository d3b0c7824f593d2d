//! Looks for an edit of one line of Python after which no failure can be found.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rand::SeedableRng;
use serde::Serialize;

use super::coverage::{self, Spot};
use super::python::{Edit, Python, Run, Screened};
use super::{Evidence, Example, Fresh};
use crate::diagnose::search::Trial;
use crate::exec::paths;
use crate::games::{Game, Random, Size};
use crate::judge::{Task, Worker};
use crate::model::Status;

/// A fix must pass this many fresh inputs, or as many as can be made.
const LEAST_FRESH: usize = 500;
/// A batch with fewer new inputs than this is the last.
const FEW: usize = 15;
/// It is given more, up to this many, while that takes no longer than this.
const MOST_FRESH: usize = 4000;
const FRESH_TIME: Duration = Duration::from_millis(1500);
const BATCH: usize = 300;
/// If no edit holds, those that ran out of time get this many times as much.
const SECOND_CHANCE: f64 = 4.0;
/// How many of the inputs that failed are run again just as `grade` would.
const CONFIRMED: usize = 4;

#[derive(Debug, Serialize)]
pub(crate) struct Fix {
    pub(crate) line: u64,
    pub(crate) before: String,
    /// Empty if the line is to go, and two lines if one is to be added.
    pub(crate) after: String,
    #[serde(skip)]
    pub(crate) file: String,
    /// How many given cases, inputs of the search and fresh inputs it passed.
    #[serde(skip)]
    pub(crate) passed: [usize; 3],
}

/// An example, and the CPU time after which a run on it has failed.
#[derive(Clone)]
pub(super) struct Timed {
    pub(super) example: Example,
    pub(super) seconds: f64,
}

/// What every edit is tried on first. Many loop for ever, so each input gets little more time than
/// its run took, or than a usual run if it is itself one that hangs. Those come after other failures.
pub(super) fn screen<'a>(runs: impl Iterator<Item = (&'a Example, &'a Run)>) -> Vec<Timed> {
    let mut runs: Vec<_> = runs.collect();
    runs.sort_by_key(|(_, run)| (run.passed, run.timed_out));
    let mut ended: Vec<f64> =
        runs.iter().filter(|it| !it.1.timed_out).map(|it| it.1.seconds).collect();
    ended.sort_by(f64::total_cmp);
    let usual = ended.get(ended.len() * 3 / 4).copied().unwrap_or(0.01);
    let timed = |(example, run): (&Example, &Run)| {
        let seconds = if run.timed_out { usual } else { run.seconds };
        Timed { example: example.clone(), seconds: 0.012 + (2.0 * seconds).min(0.2) }
    };
    runs.into_iter().map(timed).collect()
}

/// Usual slips in suspicious lines come first.
pub(super) fn order(edits: &[Edit], scores: &BTreeMap<Spot, f64>) -> Vec<Edit> {
    let best = scores.values().copied().fold(f64::MIN_POSITIVE, f64::max);
    let rank = |edit: &Edit| edit.cost - 2.0 * scores.get(&edit.line).unwrap_or(&0.0) / best;
    let mut edits = edits.to_vec();
    edits.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
    edits
}

/// Fresh inputs of a game: random ones of all sizes, unusual ones, and ones near those in `failing`.
fn fresh_games(
    game: &'static Game,
    failing: &[&Trial],
    seed: u64,
) -> impl FnMut(usize) -> Vec<Example> + use<> {
    /// Longer games are cut short, since they would use up the budget.
    const MOST_WORK: usize = 500;
    /// The same for large boards, which many solutions go over in each turn.
    const MOST_CELLS: usize = 20_000;
    let mut random = Random::seed_from_u64(!seed);
    let near = failing.iter().filter_map(|trial| game.parse(&trial.input).ok());
    let near: Vec<_> = near.filter(|it| it.work() as usize <= MOST_WORK).collect();
    let mut made = 0;
    move |count| {
        let mut next = || {
            made += 1;
            let puzzle = match (made % 10, near.get(made / 10 % near.len().max(1))) {
                (0..3, Some(failing)) => failing.varied(&mut random).varied(&mut random),
                (3, _) => (game.generate)(&mut random, Size::Mixed),
                (5 | 6, _) => (game.generate_unusual)(&mut random),
                (4, _) => (game.generate)(&mut random, Size::Tiny),
                _ => (game.generate)(&mut random, Size::Small),
            };
            let cells = puzzle.board().pow(2).max(1) as usize;
            let turns = (MOST_WORK / puzzle.pieces().max(1)).min(MOST_CELLS / cells);
            let turns = turns.clamp(1, puzzle.turns() as usize);
            coverage::example(&*puzzle.with_turns(turns as u32))
        };
        (0..count).map(|_| next()).collect()
    }
}

/// What became of an edit that passed the screen.
enum Verified {
    Holds(Fix),
    /// With an input that it fails quickly, if there is one.
    Fails(Option<Timed>),
}

struct Verifier<'a, 'b> {
    python: &'a Python<'a>,
    /// The failure that is shown, and a few others.
    failures: Vec<Example>,
    make_fresh: &'b mut dyn FnMut(usize) -> Vec<Example>,
    /// Inputs of the first search, those that failed first.
    known: Vec<Example>,
    seen: foldhash::HashSet<blake3::Hash>,
    /// The fresh inputs made so far. They serve for one edit after another.
    fresh: Vec<Vec<Example>>,
}

impl Verifier<'_, '_> {
    /// One of `examples` that `text` fails. The outer `None` means that there is no telling.
    fn refute(&self, text: &str, examples: &[Example]) -> Option<Option<Timed>> {
        let seconds = self.python.bench.plan.judge.limits.cpu.as_secs_f64().min(2.0) / 2.0;
        let timed: Vec<_> =
            examples.iter().map(|it| Timed { example: it.clone(), seconds }).collect();
        // Few edits come as far as this input, so they can be given time.
        Some(
            self.python
                .refute(text, &timed)?
                .map(|example| Timed { example, seconds: seconds / 3.0 }),
        )
    }

    /// The size of the fresh batch with this `number` if `text` passes it, or else an input that fails.
    fn try_batch(&mut self, text: &str, number: usize) -> Option<Result<usize, Timed>> {
        if number == self.fresh.len() {
            let mut batch = (self.make_fresh)(BATCH);
            batch.retain(|it| self.seen.insert(blake3::hash(&it.input)));
            batch.sort_by_key(|it| it.input.len());
            self.fresh.push(batch);
        }
        Some(self.refute(text, &self.fresh[number])?.map_or(Ok(self.fresh[number].len()), Err))
    }

    /// The first of `edits` that passes `screen` and is verified. The screen gains the inputs that
    /// refute others, and `late` the edits that ran out of time on it. The outer `None` is as below.
    fn first_that_holds(
        &mut self,
        edits: &[Edit],
        screen: &mut Vec<Timed>,
        late: &mut Vec<Edit>,
    ) -> Option<Option<Fix>> {
        let python = self.python;
        let mut keep = |edits: &[Edit], screen: &[Timed]| -> Option<Vec<Edit>> {
            let outcomes = python.screen(edits, screen)?;
            let those = |wanted| edits.iter().zip(&outcomes).filter(move |it| *it.1 == wanted);
            late.extend(those(Screened::IsLate).map(|(edit, _)| edit.clone()));
            Some(those(Screened::Passes).map(|(edit, _)| edit.clone()).collect())
        };
        let mut survivors = keep(edits, screen)?;
        while !survivors.is_empty() {
            match self.verify(&survivors.remove(0))? {
                Verified::Holds(fix) => return Some(Some(fix)),
                Verified::Fails(None) => {}
                Verified::Fails(Some(failure)) => {
                    survivors = keep(&survivors, std::slice::from_ref(&failure))?;
                    screen.push(failure);
                }
            }
        }
        Some(None)
    }

    /// `None` if the time is up, or no fresh search can be made.
    fn verify(&mut self, edit: &Edit) -> Option<Verified> {
        let bench = self.python.bench;
        let mut lines: Vec<&str> = self.python.source.split('\n').collect();
        let before = std::mem::replace(lines.get_mut(edit.line as usize - 1)?, &edit.after);
        let text = lines.join("\n");

        if let Some(failure) = self.refute(&text, &self.known)? {
            return Some(Verified::Fails(Some(failure)));
        }
        let (mut batches, mut fresh) = (0.., 0);
        while fresh < LEAST_FRESH {
            match self.try_batch(&text, batches.next()?)? {
                Err(failure) => return Some(Verified::Fails(Some(failure))),
                Ok(count) if count < FEW => break,
                Ok(count) => fresh += count,
            }
        }
        (fresh > 0 && !bench.stop.is_due()).then_some(())?;

        // So far runs have shared a process, and outputs were compared loosely.
        let Ok(copy) = bench.copy(&text, &[]) else { return Some(Verified::Fails(None)) };
        let mut cases = bench.plan.problem.cases().to_vec();
        cases.retain(|case| case.expected().is_ok());
        let task = Task { cancel: bench.stop, ..bench.plan.task(&copy) };
        let grade = |worker: &mut Worker, case: &_| worker.grade(task, case).status();
        if bench.passes(&copy, &self.failures)?.contains(&false)
            || bench
                .plan
                .pool()
                .map(bench.jobs(), &cases, grade)
                .iter()
                .any(|&it| it != Status::Pass)
        {
            return Some(Verified::Fails(None));
        }
        let began = Instant::now();
        while fresh < MOST_FRESH && began.elapsed() < FRESH_TIME {
            match self.try_batch(&text, batches.next()?) {
                Some(Err(failure)) => return Some(Verified::Fails(Some(failure))),
                Some(Ok(count @ FEW..)) => fresh += count,
                _ => break,
            }
        }
        Some(Verified::Holds(Fix {
            line: edit.line,
            before: before.to_owned(),
            after: edit.after.clone(),
            file: paths::name(bench.program.main.as_ref()?),
            passed: [cases.len(), self.known.len(), fresh],
        }))
    }
}

/// The inputs of `trials`, without the slowest if they would take over half a second in all.
fn quickest(trials: &[&Trial]) -> Vec<Example> {
    let time = |trial: &Trial| trial.row.cpu_time().filter(|_| !trial.row.ran_into_a_limit());
    let mut trials = trials.to_vec();
    trials.sort_by_key(|trial| time(trial));
    let start = trials.iter().find_map(|trial| time(trial)).unwrap_or_default();
    let mut total = Duration::ZERO;
    let fits = |trial: &&Trial| {
        total += time(trial).unwrap_or_default().saturating_sub(start);
        total < Duration::from_millis(500)
    };
    trials.into_iter().take_while(fits).map(Into::into).collect()
}

/// The first of `edits` that passes `screen`, then a fresh search, and then every case.
pub(super) fn find(
    python: &Python,
    edits: Vec<Edit>,
    mut screen: Vec<Timed>,
    evidence: Evidence,
) -> Option<Fix> {
    let (failed, passed): (Vec<&Trial>, Vec<_>) =
        evidence.trials.iter().partition(|it| it.failed());
    let known = [quickest(&failed), quickest(&passed)].concat();
    let seen = evidence.trials.iter().map(|it| blake3::hash(&it.input)).collect();
    let failed: Vec<_> = [evidence.example].into_iter().chain(failed).collect();
    let failures = failed.iter().take(CONFIRMED).map(|&trial| trial.into()).collect();
    let make_fresh = match evidence.fresh {
        Fresh::Other(make) => make,
        Fresh::Game(game, seed) => &mut fresh_games(game, &failed, seed),
    };
    let mut verifier = Verifier { python, failures, make_fresh, known, seen, fresh: Vec::new() };
    let mut late = Vec::new();
    // Most fixes are among the first edits, so those are verified before the rest are screened.
    let (first, rest) = edits.split_at(edits.len().min(BATCH / 2));
    for some in [first].into_iter().chain(rest.chunks(BATCH * python.bench.jobs())) {
        if let Some(fix) = verifier.first_that_holds(some, &mut screen, &mut late)? {
            return Some(fix);
        }
    }
    // The screen's times are so short that a busy machine can make a right edit late.
    screen.iter_mut().for_each(|timed| timed.seconds *= SECOND_CHANCE);
    verifier.first_that_holds(&late, &mut screen, &mut Vec::new())?
}
