//! The one search for an input on which a solution fails.
//!
//! A [`Space`] says what the inputs are, what their answers are, and how to simplify them. The
//! caller chooses which to try. The search runs them, keeps what happened, and shrinks a failure.

mod patience;
mod shrink;

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};

use self::patience::Patience;
use crate::engine::Plan;
use crate::judge::{Judge, Loaded, Task, Worker};
use crate::model::{Cancel, Error, Result, Row, Status, Verdict};
use crate::program::Solution;

/// How much of an output is kept beyond the length of the answer.
const OUTPUT_KEPT: usize = 64 << 10;

/// The inputs of one problem. It is cheap to clone.
pub(crate) trait Space: Clone + Sync {
    type Input: Clone + Send + Sync;
    /// What is noted of each trial, to tell later what the failures have in common.
    type Features: Send + Sync;
    /// The least is the easiest to read.
    type Size: Ord;

    fn bytes<'a>(&self, input: &'a Self::Input) -> Cow<'a, [u8]>;

    fn size(&self, input: &Self::Input) -> Self::Size;

    /// Whether a right solution should take hardly longer on it than to start.
    fn is_light(&self, input: &Self::Input) -> bool;

    /// The words after "on", such as "seed 7".
    fn describe(&self, input: &Self::Input) -> String;

    /// The oracle. `None` if the input is invalid, or no answer came before `stop`.
    fn answer(
        &self,
        worker: &mut Worker,
        stop: &Cancel,
        input: &Self::Input,
    ) -> Result<Option<Vec<u8>>>;

    /// The shrinker: inputs that are simpler than `input`, boldest first. No chain of them is endless.
    fn simpler<'a>(
        &'a self,
        input: &Self::Input,
        stop: &Cancel,
    ) -> Box<dyn Iterator<Item = Self::Input> + 'a>;

    fn features(&self, input: &Self::Input, trial: &Trial) -> Self::Features;

    /// Changes the plan's judge to the one for `input`.
    fn adjust(&self, _judge: &mut Judge, _input: &Self::Input) {}
}

/// What the solution did on one input.
#[derive(Clone)]
pub(crate) struct Trial {
    pub(crate) input: Vec<u8>,
    pub(crate) expected: Vec<u8>,
    pub(crate) actual: Vec<u8>,
    pub(crate) row: Row,
    /// Whether it timed out under a lower limit than the problem's.
    pub(crate) was_hurried: bool,
}

impl Trial {
    pub(crate) fn failed(&self) -> bool {
        self.row.status == Status::Fail
    }

    /// Whether it was run just as `grade` would run it.
    pub(crate) fn is_sure(&self) -> bool {
        !self.was_hurried && !self.row.warm
    }
}

/// A trial, with what its space knows of it.
pub(crate) struct Tried<S: Space> {
    pub(crate) input: S::Input,
    pub(crate) features: S::Features,
    pub(crate) trial: Trial,
}

impl<S: Space> Deref for Tried<S> {
    type Target = Trial;

    fn deref(&self) -> &Trial {
        &self.trial
    }
}

/// How a solution is run.
#[derive(Clone, Copy, PartialEq)]
enum Pace {
    /// With whatever saves time.
    Quick,
    /// Started as `grade` would start it, but a hang still ends early.
    Cold,
    /// Just as `grade` would.
    Exact,
}

pub(crate) struct Search<'a, S: Space> {
    plan: &'a Plan<'a>,
    solution: &'a Solution,
    /// The same, started once for many inputs if its runtime can be.
    warmed: Solution,
    /// How many warm failures have been run again cold.
    doubted: AtomicUsize,
    /// Set once a warm failure has passed cold.
    stays_cold: AtomicBool,
    pub(crate) space: S,
    pub(crate) stop: Cancel,
    /// Whether `stop` is the end of the whole budget, so that a long run which it ends is news.
    pub(crate) stop_is_final: bool,
    /// In the order tried.
    pub(crate) trials: Vec<Tried<S>>,
    /// The place in `trials` of each input that was tried; `None` if it has no answer.
    places: HashMap<blake3::Hash, Option<usize>>,
    jobs: usize,
    patience: Patience,
    stage: &'static str,
    cut: Vec<&'static str>,
}

impl<'a, S: Space> Search<'a, S> {
    pub(crate) fn new(plan: &'a Plan<'a>, solution: &'a Solution, space: S) -> Self {
        Self {
            plan,
            solution,
            warmed: solution.warmed(),
            doubted: 0.into(),
            stays_cold: false.into(),
            space,
            stop: plan.progress.cancel.clone(),
            stop_is_final: true,
            trials: Vec::new(),
            places: HashMap::default(),
            jobs: plan.jobs(std::slice::from_ref(solution)),
            patience: Patience::default(),
            stage: "searching",
            cut: Vec::new(),
        }
    }

    /// From now on a light input times out early, so that a hang cannot use up `budget`.
    pub(crate) fn hurry(&mut self, budget: Duration) {
        self.patience.budget = Some(budget);
    }

    /// Names the work that follows, such as "shrinking".
    pub(crate) fn stage(&mut self, name: &'static str) {
        self.stage = name;
        self.plan.progress.go_on(name, 0);
    }

    /// The stages that had inputs left to try when they were stopped.
    pub(crate) fn cut(&self) -> &[&'static str] {
        &self.cut
    }

    /// Whether it is time to stop, in which case the present stage counts as cut.
    pub(crate) fn is_stopped(&mut self) -> bool {
        let is_due = self.stop.is_due();
        if is_due && !self.cut.contains(&self.stage) {
            self.cut.push(self.stage);
        }
        is_due
    }

    fn key(&self, input: &S::Input) -> blake3::Hash {
        blake3::hash(&self.space.bytes(input))
    }

    pub(crate) fn is_new(&self, input: &S::Input) -> bool {
        !self.places.contains_key(&self.key(input))
    }

    pub(crate) fn find(&self, input: &S::Input) -> Option<&Tried<S>> {
        Some(&self.trials[(*self.places.get(&self.key(input))?)?])
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &Tried<S>> {
        self.trials.iter().filter(|tried| tried.failed())
    }

    pub(crate) fn smallest_failure(&self) -> Option<&Tried<S>> {
        self.failures().min_by_key(|tried| self.space.size(&tried.input))
    }

    fn try_one(
        &self,
        worker: &mut Worker,
        input: &S::Input,
        pace: Pace,
    ) -> Result<Option<Tried<S>>> {
        if self.stop.is_due() {
            return Ok(None);
        }
        let Some(expected) = self.space.answer(worker, &self.stop, input)? else { return Ok(None) };
        let mut judge = self.plan.judge.clone();
        self.space.adjust(&mut judge, input);
        let hurries = pace != Pace::Exact && self.space.is_light(input);
        let limit = self.patience.limit().filter(|&limit| hurries && limit < judge.limits.cpu);
        judge.limits.cpu = limit.unwrap_or(judge.limits.cpu);
        let (bytes, began) = (self.space.bytes(input), Instant::now());
        let is_warm = pace == Pace::Quick && !self.stays_cold.load(Relaxed);
        let task =
            Task::new(&judge, if is_warm { &self.warmed } else { self.solution }, &self.stop);
        let row =
            worker.try_input(task, Loaded::bytes(&bytes), Loaded::bytes(&expected)).unnamed_row();
        // A solution that fails only when it starts warm must not lead the search astray.
        if row.warm
            && row.status == Status::Fail
            && !row.ran_into_a_limit()
            && self.doubted.fetch_add(1, Relaxed) < 2
        {
            let cold = self.try_one(worker, input, Pace::Cold)?;
            self.stays_cold.fetch_or(cold.as_ref().is_some_and(|it| !it.failed()), Relaxed);
            return Ok(cold);
        }
        let place = || self.space.describe(input);
        match row.status {
            Status::Skipped => {
                if self.stop_is_final {
                    self.plan.warn_if_cut_short(began, &format!("the solution, on {}", place()));
                }
                return Ok(None);
            }
            Status::Error => return Err(Error::new(format!("on {}: {}", place(), row.detail))),
            Status::Pass | Status::Fail => self.plan.progress.step(row.status == Status::Pass),
        }
        let actual =
            worker.output().start((expected.len() + OUTPUT_KEPT) as u64).unwrap_or_default();
        let was_hurried = limit.is_some() && row.verdict == Some(Verdict::TimeLimit);
        let trial = Trial { input: bytes.into_owned(), expected, actual, row, was_hurried };
        Ok(Some(Tried {
            features: self.space.features(input, &trial),
            input: input.clone(),
            trial,
        }))
    }

    fn run_at(&self, inputs: &[S::Input], pace: Pace) -> Vec<Result<Option<Tried<S>>>> {
        self.plan.pool().map(self.jobs, inputs, |worker, input| self.try_one(worker, input, pace))
    }

    /// Runs the solution on each of `inputs`, without keeping the results. An input that has no
    /// answer, or that there was no time for, gives `None`.
    pub(crate) fn run_each(&self, inputs: &[S::Input]) -> Vec<Result<Option<Tried<S>>>> {
        self.run_at(inputs, Pace::Quick)
    }

    /// Runs the solution on those of `inputs` that are new, for as long as there is time.
    pub(crate) fn try_all(&mut self, inputs: impl IntoIterator<Item = S::Input>) -> Result<()> {
        let mut batch = HashSet::default();
        let keyed = inputs.into_iter().map(|input| (self.key(&input), input));
        let (keys, inputs): (Vec<_>, Vec<_>) =
            keyed.filter(|(key, _)| !self.places.contains_key(key) && batch.insert(*key)).unzip();
        for (key, tried) in keys.into_iter().zip(self.run_each(&inputs)) {
            match tried? {
                Some(tried) => self.keep(key, tried),
                None if self.is_stopped() => {}
                None => drop(self.places.insert(key, None)),
            }
        }
        Ok(())
    }

    fn keep(&mut self, key: blake3::Hash, tried: Tried<S>) {
        self.patience.note(&tried.row, self.space.is_light(&tried.input));
        self.places.insert(key, Some(self.trials.len()));
        self.trials.push(tried);
    }

    /// Another result that the solution gives for the input of `tried`, if it has more than one.
    pub(crate) fn other_result(&self, tried: &Tried<S>) -> Result<Option<Tried<S>>> {
        let is_limit = tried.row.ran_into_a_limit();
        // To run into a limit again and again is cheap only if the limit was a short one.
        let is_cheap =
            tried.was_hurried || tried.row.time().is_some_and(|it| it < Duration::from_secs(2));
        if is_limit && !(is_cheap && self.space.is_light(&tried.input)) {
            return Ok(None);
        }
        let differs = |again: &Tried<S>| match (is_limit, again.row.ran_into_a_limit()) {
            (true, true) => false,
            // A run that only just ends in time is the same run.
            (true, false) => {
                again.row.time().zip(tried.row.time()).is_some_and(|(now, then)| now < then / 2)
            }
            (false, _) => again.row.verdict != tried.row.verdict || again.actual != tried.actual,
        };
        let again = self.run_at(&vec![tried.input.clone(); 4], Pace::Cold);
        let again: Vec<_> =
            again.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        Ok(again.into_iter().find(differs))
    }

    /// Runs the solution on `input` as `grade` would, without keeping the result.
    pub(crate) fn run_exactly(&self, input: &S::Input) -> Result<Option<Tried<S>>> {
        self.run_at(std::slice::from_ref(input), Pace::Exact).remove(0)
    }

    /// Runs an input again as `grade` would, and keeps that result instead. If a hurried one now ends
    /// in time, every other hurried time-out is forgotten. `false` if there was no time.
    pub(crate) fn confirm(&mut self, input: &S::Input) -> Result<bool> {
        let Some(tried) = self.run_exactly(input)? else {
            self.is_stopped();
            return Ok(false);
        };
        let (key, was_hurried) =
            (self.key(input), self.find(input).is_some_and(|it| it.was_hurried));
        let was_slow = was_hurried && tried.row.verdict != Some(Verdict::TimeLimit);
        self.stays_cold.fetch_or(!was_hurried && !tried.failed(), Relaxed);
        self.places.retain(|_, place| place.is_none());
        self.patience = Patience { budget: self.patience.budget, ..Patience::default() };
        for old in std::mem::take(&mut self.trials) {
            let old_key = self.key(&old.input);
            if old_key != key && !(was_slow && old.was_hurried) {
                self.keep(old_key, old);
            }
        }
        self.keep(key, tried);
        Ok(true)
    }
}
