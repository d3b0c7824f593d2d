//! Runs the solution on inputs, and keeps what it did.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::suspects::Evidence;
use crate::engine::Plan;
use crate::games::{Game, Mistakes, Puzzle};
use crate::judge::{Judge, Loaded, Task, Worker};
use crate::model::{Cancel, Error, Result, Row, Status, Verdict};
use crate::program::Solution;
use crate::text::scan;

/// How much of an output is kept; no right one is nearly as long.
const OUTPUT_KEPT: u64 = 64 << 10;
/// Inputs of up to this much work take a right solution no longer than starting up.
const LIGHT_WORK: u64 = 8_000;

/// What the solution did on one input.
pub(crate) struct Trial {
    pub(crate) puzzle: Arc<dyn Puzzle>,
    pub(crate) expected: String,
    pub(crate) actual: Vec<u8>,
    pub(crate) row: Row,
    pub(super) evidence: Evidence,
}

impl Trial {
    pub(super) fn failed(&self) -> bool {
        self.row.status == Status::Fail
    }

    /// Whether the solution ended well and printed just what `mistakes` lead to.
    pub(super) fn is_explained_by(&self, mistakes: Mistakes) -> bool {
        matches!(self.row.verdict, Some(Verdict::Accepted | Verdict::WrongAnswer))
            && scan::words(&self.actual).eq(scan::words(self.puzzle.answer(mistakes).as_bytes()))
    }
}

pub(super) struct Lab<'a> {
    plan: &'a Plan<'a>,
    solution: &'a Solution,
    pub(super) game: &'static Game,
    pub(super) stop: Cancel,
    /// In the order tried.
    pub(super) trials: Vec<Trial>,
    by_text: HashMap<blake3::Hash, usize>,
    jobs: usize,
    /// The search's budget, once it has begun.
    pub(super) budget: Option<Duration>,
    /// The most CPU time that a light input has taken and still ended.
    slowest: Option<Duration>,
    has_timed_out: bool,
}

fn key(puzzle: &dyn Puzzle) -> blake3::Hash {
    blake3::hash(puzzle.to_string().as_bytes())
}

impl<'a> Lab<'a> {
    pub(super) fn new(plan: &'a Plan<'a>, solution: &'a Solution, game: &'static Game) -> Self {
        Self {
            plan,
            solution,
            game,
            stop: plan.progress.cancel.clone(),
            trials: Vec::new(),
            by_text: HashMap::default(),
            jobs: plan.jobs(std::slice::from_ref(solution)),
            budget: None,
            slowest: None,
            has_timed_out: false,
        }
    }

    pub(super) fn stage(&self, name: &str) {
        self.plan.progress.go_on(name, 0);
    }

    pub(super) fn find(&self, puzzle: &dyn Puzzle) -> Option<&Trial> {
        Some(&self.trials[*self.by_text.get(&key(puzzle))?])
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = &Trial> {
        self.trials.iter().filter(|trial| trial.failed())
    }

    pub(super) fn smallest_failure(&self) -> Option<&Trial> {
        self.failures().min_by_key(|trial| trial.puzzle.bulk())
    }

    /// The CPU limit for a light input. An endless loop under the whole limit would use up the
    /// budget at once, so far more than the solution's usual time counts as a time-out.
    fn patience(&self) -> Option<Duration> {
        let budget = self.budget?;
        Some(match self.slowest {
            None => (budget / 4).max(Duration::from_secs(2)),
            Some(slowest) if self.has_timed_out => (slowest * 5).max(Duration::from_millis(100)),
            Some(slowest) => (slowest * 20).max(Duration::from_secs(1)),
        })
    }

    fn try_one(&self, worker: &mut Worker, puzzle: &Arc<dyn Puzzle>) -> Option<Trial> {
        if self.stop.is_due() {
            return None;
        }
        let mut judge = Judge { builtin: Some(self.game.into()), ..self.plan.judge.clone() };
        if let Some(patience) = self.patience().filter(|_| puzzle.work() <= LIGHT_WORK) {
            judge.limits.cpu = judge.limits.cpu.min(patience);
        }
        let (input, expected) = (puzzle.to_string(), puzzle.answer(Mistakes::NONE));
        let task = Task::new(&judge, self.solution, &self.stop);
        let began = Instant::now();
        let row = worker
            .try_input(task, Loaded::bytes(input.as_bytes()), Loaded::bytes(expected.as_bytes()))
            .unnamed_row();
        if row.verdict.is_none() {
            self.plan.warn_if_cut_short(
                began,
                &format!("the solution, on an input with {}", puzzle.summary()),
            );
            return None;
        }
        self.plan.progress.step(row.status == Status::Pass);
        let actual = worker.output().start(OUTPUT_KEPT).unwrap_or_default();
        let answers = (row.verdict == Some(Verdict::WrongAnswer))
            .then_some((expected.as_bytes(), &actual[..]));
        let evidence = Evidence::new(self.game, &**puzzle, row.status == Status::Fail, answers);
        Some(Trial { puzzle: puzzle.clone(), expected, actual, row, evidence })
    }

    /// Runs the solution on each of `puzzles`, without keeping the results.
    pub(super) fn run(&self, puzzles: &[Arc<dyn Puzzle>]) -> Result<Vec<Trial>> {
        let trials =
            self.plan.pool().map(self.jobs, puzzles, |worker, puzzle| self.try_one(worker, puzzle));
        let trials: Vec<Trial> = trials.into_iter().flatten().collect();
        match trials.iter().find(|trial| trial.row.status == Status::Error) {
            Some(trial) => Err(Error::new(trial.row.detail.clone())),
            None => Ok(trials),
        }
    }

    /// Runs the solution on those of `puzzles` that are new, for as long as there is time.
    pub(super) fn try_all(
        &mut self,
        puzzles: impl IntoIterator<Item = Arc<dyn Puzzle>>,
    ) -> Result<()> {
        let mut batch = foldhash::HashSet::default();
        let is_new = |puzzle: &Arc<dyn Puzzle>| {
            let key = key(&**puzzle);
            !self.by_text.contains_key(&key) && batch.insert(key)
        };
        for trial in self.run(&puzzles.into_iter().filter(is_new).collect::<Vec<_>>())? {
            if trial.row.verdict == Some(Verdict::TimeLimit) {
                self.has_timed_out = true;
            } else if trial.puzzle.work() <= LIGHT_WORK {
                self.slowest = self.slowest.max(trial.row.cpu_time());
            }
            self.by_text.insert(key(&*trial.puzzle), self.trials.len());
            self.trials.push(trial);
        }
        Ok(())
    }

    /// Another result that the solution gives for the input of `trial`, if it has more than one.
    pub(super) fn other_result(&self, trial: &Trial) -> Result<Option<Trial>> {
        if trial.row.ran_into_a_limit() {
            return Ok(None);
        }
        let differs =
            |again: &Trial| again.row.verdict != trial.row.verdict || again.actual != trial.actual;
        Ok(self.run(&vec![trial.puzzle.clone(); 4])?.into_iter().find(differs))
    }
}
