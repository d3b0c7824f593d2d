//! Finds a small input on which a solution fails, for a problem that is not built in.
//!
//! The tests give the inputs and their shape, the reference gives the answers, and the validators
//! have the last word on what is an input.

mod given;
mod learning;
mod space;
mod supply;
mod tools;

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub(crate) use self::space::{Input, Inputs, Oracle, Origin};
use self::supply::Supply;
pub(crate) use self::tools::{Generator, Reference, Validators};
use super::search::{Search, Space, Trial, Tried};
use super::shape::{Example, Shape};
use super::source::{self, Findings, Fresh};
use crate::engine::Plan;
use crate::judge::Worker;
use crate::model::{Cancel, Error, Result, Verdict};
use crate::program::Solution;
use crate::text::show;

/// An input of up to this many words can be followed by hand.
pub(crate) const TINY: usize = 30;
/// A search for a failure ends here even if there is budget left.
const MOST_TRIALS: usize = 20_000;
/// The part of the budget after which no new input is made.
const LAST_SEARCH: f64 = 0.95;

pub(crate) struct Options<'a> {
    pub(crate) budget: Duration,
    pub(crate) seed: u64,
    pub(crate) generator: Option<&'a Path>,
}

pub(crate) struct Explanation {
    pub(crate) solution: String,
    pub(crate) tried: usize,
    pub(crate) failed: usize,
    pub(crate) has_validator: bool,
    /// Whether there was a budget for more than the tests.
    pub(crate) has_searched: bool,
    /// Whether any word that differs from the answer's is wrong.
    pub(crate) compares_words: bool,
    /// `None` if none could be learnt, or there was no time to.
    pub(crate) shape: Option<Learnt>,
    pub(crate) cut: Vec<Cut>,
    pub(crate) fault: Option<Fault>,
    pub(crate) source: Findings,
}

pub(crate) struct Learnt {
    /// How many inputs it was learnt from.
    pub(crate) from: usize,
    pub(crate) layout: String,
    pub(crate) rules: Vec<String>,
}

/// What was left undone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cut {
    /// Holding the reference and the validators to so many tests.
    Checking(usize),
    /// Trying the solution on so many tests.
    Tests(usize),
    Learning,
    /// Asking the validator which of the learnt rules are the problem's.
    Loosening,
    Shrinking,
    /// Running the failure again as `grade` would.
    Confirming,
}

pub(crate) struct Fault {
    /// The smallest failing input found.
    pub(crate) input: Input,
    pub(crate) example: Trial,
    /// Another result that the same input gave.
    pub(crate) varies: Option<Trial>,
    pub(crate) fails_everything: bool,
    /// How many inputs of at most [`TINY`] words passed.
    pub(crate) tiny_passes: usize,
}

pub(crate) fn explain(plan: &Plan, solution: &Solution, options: &Options) -> Result<Explanation> {
    let generator = options.generator.map(|path| Generator::new(plan, path)).transpose()?;
    let mut oracle = Oracle::new(plan, Reference::new(plan)?, Validators::new(plan)?);
    let (tests, left_out) = given::read(plan)?;
    let budget = super::budget::left(plan, options.budget);
    oracle.limit = Some((budget / 8).max(Duration::from_secs(1)));
    if tests.is_empty() && (generator.is_none() || options.budget.is_zero()) {
        return Err(Error::new("there are no inputs to start from")
            .hint("Name some tests, or give a --generator and some --budget."));
    }
    let mut hunt = Hunt {
        plan,
        search: Search::new(plan, solution, Inputs { oracle: &oracle, shapes: [].into() }),
        supply: Supply::new(plan, generator, options.seed),
        tests,
        began: Instant::now(),
        budget,
        learnt_from: 0,
        cut: Vec::new(),
    };
    let unchecked = given::check(&oracle, &hunt.tests, &hunt.until(0.2))?;
    hunt.cut.extend((unchecked + left_out > 0).then_some(Cut::Checking(unchecked + left_out)));
    plan.progress.begin("trying the tests", 0);
    let fault = hunt.run()?;
    if hunt.search.trials.is_empty() && plan.progress.cancel.signal().is_none() {
        return Err(Error::new("no input was tried to its end within the budget")
            .hint("Raise --budget. If the solution hangs, lower --time-limit."));
    }
    let untried = left_out + hunt.tests.iter().filter(|test| hunt.search.is_new(test)).count();
    hunt.cut.extend((fault.is_none() && untried > 0).then_some(Cut::Tests(untried)));
    if let Some(first) = oracle.unanswered.1.get() {
        let count = show::count(oracle.unanswered.0.load(Relaxed), "input");
        match oracle.validators.is_empty() {
            true => plan
                .progress
                .note(format!("passed over {count} that may be invalid, since {first}")),
            false => plan
                .progress
                .warn(format!("passed over {count} that the validator accepts, since {first}")),
        }
    }
    let source = fault.as_ref().map(|fault| hunt.examine(solution, fault)).unwrap_or_default();
    let learnt = |shape: &Shape| Learnt {
        from: hunt.learnt_from,
        layout: shape.layout_in_words(),
        rules: shape.rules_in_words(),
    };
    Ok(Explanation {
        solution: solution.name.to_string(),
        tried: hunt.search.trials.len(),
        failed: hunt.search.failures().count(),
        has_validator: !oracle.validators.is_empty(),
        has_searched: !options.budget.is_zero(),
        compares_words: plan.judge.checker.is_none()
            && plan.judge.interactor.is_none()
            && plan.judge.comparer == Default::default(),
        shape: hunt.search.space.shapes.last().map(learnt),
        cut: hunt.cut,
        fault,
        source,
    })
}

struct Hunt<'a> {
    plan: &'a Plan<'a>,
    search: Search<'a, Inputs<'a>>,
    supply: Supply<'a>,
    /// Smallest first.
    tests: Vec<Input>,
    began: Instant,
    budget: Duration,
    learnt_from: usize,
    cut: Vec<Cut>,
}

fn timed_out(trial: &Trial) -> bool {
    trial.row.verdict == Some(Verdict::TimeLimit)
}

impl<'a> Hunt<'a> {
    /// The moment when `part` of the budget is spent. Without a budget there is none.
    fn until(&self, part: f64) -> Cancel {
        let cancel = &self.plan.progress.cancel;
        if self.budget.is_zero() {
            cancel.clone()
        } else {
            cancel.at(self.began + self.budget.mul_f64(part))
        }
    }

    fn stage(&mut self, name: &'static str, until: f64) {
        self.search.stage(name);
        self.search.stop = self.until(until);
        self.search.stop_is_final = until >= LAST_SEARCH;
    }

    /// The failure to show. A time-out says least, so it must be far smaller than any other to win.
    fn best(&self) -> Option<&Tried<Inputs<'a>>> {
        let rank = |tried: &&Tried<Inputs>| {
            let input = &tried.input;
            (
                !input.is_light(),
                timed_out(tried),
                input.words,
                input.bytes.len(),
                input.bytes.clone(),
            )
        };
        self.search.failures().min_by_key(rank)
    }

    fn unsure_best(&self) -> Option<Input> {
        self.best().filter(|best| !best.is_sure()).map(|best| best.input.clone())
    }

    fn has_tiny_failure(&self) -> bool {
        self.best().is_some_and(|best| best.input.words <= TINY && !timed_out(best))
    }

    /// Cheap steps come first. Each ends after so many runs, or else at its part of the budget.
    fn run(&mut self) -> Result<Option<Fault>> {
        if self.budget.is_zero() {
            self.try_tests(usize::MAX)?;
            while let Some(input) = self.unsure_best()
                && self.search.confirm(&input)?
            {}
            return self.conclude();
        }
        self.search.hurry(self.budget);
        self.stage("trying the tests", 0.3);
        self.try_tests(self.tests.iter().take(100).take_while(|test| test.is_light()).count())?;
        self.stage("learning the shape", 0.4);
        self.learn()?;
        self.stage("searching", 0.55);
        self.try_new(300)?;
        if self.search.failures().all(|tried| timed_out(tried)) {
            self.stage("trying the tests", 0.75);
            self.try_tests(usize::MAX)?;
        }
        self.shrink(0.9)?;
        loop {
            // Shrinking may end in a corner, so a new start is worth some runs.
            let until = if self.has_tiny_failure() {
                0.6
            } else if self.best().is_some() {
                0.8
            } else {
                LAST_SEARCH
            };
            self.stage("searching", until);
            match self.best() {
                None => {
                    // Tests that had to give way get the time that the small inputs did not need.
                    self.try_new(300)?;
                    if self.best().is_none() {
                        self.try_tests(usize::MAX)?;
                    }
                    self.try_new(MOST_TRIALS)?;
                }
                Some(best) if self.has_tiny_failure() => {
                    self.try_smaller(best.input.words, 40)?;
                    // Coverage tells most when there are passes and failures of several kinds.
                    let inputs = self.made(40, 4 * TINY);
                    self.try_batch(inputs)?;
                }
                Some(best) if best.was_hurried => {}
                Some(best) => self.try_smaller(best.input.words, 2000)?,
            }
            self.shrink(0.97)?;
            self.stage("confirming", 1.0);
            let Some(input) = self.unsure_best() else {
                break;
            };
            if !self.search.confirm(&input)? {
                self.cut.push(Cut::Confirming);
                break;
            } else if self.search.find(&input).is_some_and(|it| it.failed()) {
                break;
            }
        }
        self.conclude()
    }

    /// Tries up to `most` tests, and ends with the first that fails.
    fn try_tests(&mut self, most: usize) -> Result<()> {
        let tests: Vec<Input> = self.tests.iter().take(most).cloned().collect();
        for batch in tests.chunks(4) {
            self.search.try_all(batch.iter().cloned())?;
            let has_failed =
                batch.iter().filter_map(|test| self.search.find(test)).any(|it| it.failed());
            if self.search.stop.is_due() || (has_failed && !self.budget.is_zero()) {
                break;
            }
        }
        Ok(())
    }

    fn learn(&mut self) -> Result<()> {
        let stop = self.search.stop.clone();
        let generated = self.supply.generated(24, &stop)?;
        self.search.try_all(generated.iter().filter(|it| it.is_light()).cloned())?;
        if self.until(1.0).is_due() {
            self.cut.push(Cut::Learning);
            return Ok(());
        }
        let answer = |input: &Input| -> Vec<u8> {
            let tried = self.search.find(input).map(|tried| &tried.expected[..]);
            input.answer.as_deref().or(tried).unwrap_or_default().to_vec()
        };
        let known = self.tests.iter().chain(&generated);
        let known: Vec<_> = known.map(|input| (&input.bytes, answer(input))).collect();
        let examples: Vec<_> =
            known.iter().map(|(input, answer)| Example { input, answer }).collect();
        let (shape, count) = learning::in_time(&examples, self.began + self.budget.mul_f64(0.5));
        self.learnt_from = count;
        self.cut.extend((count < self.tests.len()).then_some(Cut::Learning));
        let validators = &self.search.space.oracle.validators;
        let shape = shape.filter(|shape| !shape.is_vague() || !validators.is_empty());
        let loose = shape
            .as_ref()
            .filter(|_| !validators.is_empty())
            .map(|shape| self.loosened(shape))
            .transpose()?;
        self.search.space.shapes = shape.into_iter().chain(loose).collect();
        self.stage("searching", 0.55);
        let heavy = generated.into_iter().filter(|it| !it.is_light());
        self.search.try_all(heavy.take(if self.best().is_none() { 4 } else { 0 }))
    }

    fn loosened(&mut self, shape: &Shape) -> Result<Shape> {
        let (oracle, pool) = (self.search.space.oracle, self.plan.pool());
        let stop = self.until((self.began.elapsed().div_duration_f64(self.budget) + 0.2).min(0.7));
        let admits = |worker: &mut Worker, input: &Vec<u8>| {
            oracle.admits(worker, &stop, &Input::new(input.clone(), Origin::Shape))
        };
        let mut error = None;
        let mut any_is_valid = |inputs: &[Vec<u8>]| {
            for batch in inputs.chunks(2) {
                match pool.map(pool.size(), batch, admits).into_iter().collect::<Result<Vec<_>>>() {
                    Ok(answers) if answers.contains(&true) => return Some(true),
                    Ok(_) => {}
                    Err(failure) => drop(error.get_or_insert(failure)),
                }
            }
            (error.is_none() && !stop.is_due()).then_some(false)
        };
        let loose = shape.loosened(&mut self.supply.random, &mut any_is_valid);
        self.cut.extend(stop.is_due().then_some(Cut::Loosening));
        error.map_or(Ok(loose), Err)
    }

    /// Tries up to `most` new inputs, and ends once a light one fails by more than a time-out.
    fn try_new(&mut self, most: usize) -> Result<()> {
        let mut count = 0;
        while count < most
            && self.best().is_none_or(|best| timed_out(best) || !best.input.is_light())
        {
            // The time-outs of a hang would take all the time that there is.
            if self.search.failures().filter(|it| it.was_hurried).count() >= 6 {
                break;
            }
            let size = (4 + count / 8).min(32);
            let mut inputs = self.supply.generated(size / 2, &self.search.stop)?;
            inputs.extend(self.made(size, usize::MAX));
            if !self.try_batch(inputs)? {
                break;
            }
            count += size;
        }
        Ok(())
    }

    /// Tries up to `most` new inputs of fewer than `words` words, and ends once one fails.
    fn try_smaller(&mut self, words: usize, most: usize) -> Result<()> {
        for _ in 0..most / 8 {
            let inputs = self.made(8, words);
            if !self.try_batch(inputs)? || self.best().is_some_and(|best| best.input.words < words)
            {
                break;
            }
        }
        Ok(())
    }

    fn made(&mut self, count: usize, words: usize) -> Vec<Input> {
        let wanted = |input: &Input| input.words < words && self.search.is_new(input);
        self.supply.made(&self.search.space.shapes, count, &self.search.stop, &wanted)
    }

    /// Whether it is worth going on: something was new, and there is time and room for more.
    fn try_batch(&mut self, inputs: Vec<Input>) -> Result<bool> {
        const MOST_BYTES: usize = 512 << 20;
        let has_new = inputs.iter().any(|input| self.search.is_new(input));
        self.search.try_all(inputs)?;
        let kept: usize = self
            .search
            .trials
            .iter()
            .map(|it| 2 * (it.trial.input.len() + it.expected.len()))
            .sum();
        Ok(has_new && !self.search.stop.is_due() && kept < MOST_BYTES)
    }

    fn shrink(&mut self, until: f64) -> Result<()> {
        let Some(best) = self.best().filter(|_| !self.search.space.shapes.is_empty()) else {
            return Ok(());
        };
        let (start, is_time_out) = (best.input.clone(), timed_out(best));
        // Half of the budget may be needed to confirm a time-out.
        self.stage("shrinking", if best.was_hurried { until / 2.0 } else { until });
        self.search.shrink_from(start, usize::MAX, &|trial| {
            trial.failed() && (is_time_out || !timed_out(trial))
        })?;
        self.cut.retain(|&cut| cut != Cut::Shrinking);
        self.cut.extend(self.search.stop.is_due().then_some(Cut::Shrinking));
        Ok(())
    }

    /// Looks for the cause in the source, with what is left of the budget.
    fn examine(&mut self, solution: &Solution, fault: &Fault) -> Findings {
        let stop = self.plan.progress.cancel.at(self.began + self.budget);
        let (pool, search, supply) = (self.plan.pool(), &self.search, &mut self.supply);
        let mut fresh = |count: usize| {
            let mut inputs =
                supply.made(&search.space.shapes, count, &stop, &|it| search.is_new(it));
            inputs.extend(
                supply
                    .generated(if inputs.is_empty() { count } else { count / 8 }, &stop)
                    .unwrap_or_default(),
            );
            let answered = |worker: &mut Worker, input: &Input| {
                let expected = search.space.answer(worker, &stop, input).ok()??;
                Some(source::Example { input: input.bytes.to_vec(), expected })
            };
            pool.map(pool.size(), &inputs, answered).into_iter().flatten().collect()
        };
        let trials = search.trials.iter().map(|tried| &tried.trial).collect();
        let evidence =
            source::Evidence { example: &fault.example, trials, fresh: Fresh::Other(&mut fresh) };
        source::examine(self.plan, solution, evidence, &stop)
    }

    fn conclude(&self) -> Result<Option<Fault>> {
        let Some(best) = self.best() else { return Ok(None) };
        if !best.input.is_made() && self.cut.iter().any(|it| matches!(it, Cut::Checking(_))) {
            let (oracle, stop) = (self.search.space.oracle, &self.search.stop);
            self.plan.pool().with_worker(|worker| oracle.admits(worker, stop, &best.input))?;
        }
        if best.input.answer.is_none() {
            self.search.space.oracle.reference.vouch(
                self.plan,
                &self.search.stop,
                &best.input,
                &best.expected,
            )?;
        }
        let trials = &self.search.trials;
        let is_quick = best.input.is_light() || self.budget.is_zero();
        let varies = is_quick.then(|| self.search.other_result(best)).transpose()?.flatten();
        Ok(Some(Fault {
            input: best.input.clone(),
            example: best.trial.clone(),
            varies: varies.map(|tried| tried.trial),
            fails_everything: trials.len() > 2 && trials.iter().all(|it| it.failed()),
            tiny_passes: trials.iter().filter(|it| !it.failed() && it.input.words <= TINY).count(),
        }))
    }
}
