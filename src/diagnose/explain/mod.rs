//! Says why a solution to a built-in game is wrong.
//!
//! `investigate` chooses what to try, and `finding` says what the trials add up to. Between them,
//! `naming` looks for a listed mistake that gives the very same outputs, and `placing` for the
//! situation that the failures share.

mod confirming;
mod evidence;
mod finding;
mod identify;
mod investigate;
mod naming;
mod placing;
pub(super) mod probes;
pub(super) mod shrinking;
mod slip;
mod space;
mod theory;

use std::time::{Duration, Instant};

pub(crate) use self::evidence::Measure;
pub(crate) use self::finding::{Fault, Finding};
pub(crate) use self::placing::{Large, Placement};

use self::investigate::Investigation;
use self::naming::Namer;
use self::probes::Probes;
use self::space::{GameSearch, GameSpace};
use super::given::{self, Given};
use super::search::Trial;
use super::source::{self, Findings, Fresh};
use crate::engine::Plan;
use crate::games::{self, Game};
use crate::model::{Error, Result, Verdict};
use crate::problem::Builtin;
use crate::problem::discover::Case;
use crate::program::Solution;
use crate::text::show;

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub(crate) budget: Duration,
    pub(crate) seed: u64,
    /// Whether the listed mistakes are used at all.
    pub(crate) naming: bool,
}

pub(crate) struct Explanation {
    pub(crate) game: &'static Game,
    /// Whether nothing but the solution's path says that it is for this game.
    pub(crate) is_told_by_path: bool,
    pub(crate) solution: String,
    /// In the order tried.
    pub(crate) trials: Vec<Trial>,
    /// Given cases that could not be used.
    pub(crate) bad_cases: usize,
    /// The stages that the budget cut short.
    pub(crate) cut: Vec<&'static str>,
    pub(crate) fault: Option<Fault>,
    pub(crate) source: Findings,
}

impl Explanation {
    pub(crate) fn failed(&self) -> usize {
        self.trials.iter().filter(|trial| trial.failed()).count()
    }
}

pub(crate) fn explain(
    plan: &Plan,
    solution: &Solution,
    cases: &[Case],
    options: Options,
) -> Result<Explanation> {
    let (given, bad_cases) = given::read(plan, cases);
    if given.is_empty() && bad_cases > 0 && plan.judge.builtin.is_none() {
        return Err(given::none_is_valid());
    }
    let options = Options { budget: super::budget::left(plan, options.budget), ..options };
    let began = Instant::now();
    let (game, is_told_by_path) = which_game(plan, solution, &given, options.budget)?;
    let left = options.budget.saturating_sub(began.elapsed());
    let mut search = GameSearch::new(plan, solution, GameSpace { game });
    try_given(plan, &mut search, &given)?;

    let new_namer = || Namer::new(if options.naming { game.mistakes } else { &[] });
    let (now, cancel) = (Instant::now(), &plan.progress.cancel);
    let end = now + left;
    let variation = if options.budget.is_zero() {
        confirming::varying(&search)?
    } else {
        // The end of the budget is kept for running the example as `grade` would.
        search.stop = cancel.at(now + left.mul_f64(0.95));
        search.hurry(options.budget);
        let probes = Probes::new(game, options.seed, options.naming);
        let namer = new_namer();
        let early =
            Investigation { search: &mut search, probes, namer, modelled: None, end }.run()?;
        // The line of a crash is worth more than confirming it.
        let trace = search.smallest_failure().and_then(|tried| time_to_trace(tried));
        search.stop = cancel.at(now + left.saturating_sub(trace.unwrap_or_default() * 3));
        match early {
            Some(variation) => Some(variation),
            None => confirming::confirm_example(&mut search, &new_namer)?,
        }
    };
    if search.trials.is_empty() && plan.progress.cancel.signal().is_none() {
        return Err(if options.budget.is_zero() {
            Error::new("there is nothing to try").hint("With --budget 0s, name some valid cases.")
        } else {
            Error::new("no input was tried to its end within the budget")
                .hint("Raise --budget. If the solution hangs, lower --time-limit.")
        });
    }
    let fault = match variation {
        Some(variation) => Some(variation.into()),
        None => finding::conclude(&search, new_namer()),
    };
    // A search that finds nothing is meant to use the whole budget.
    let mut cut = if fault.is_some() { search.cut().to_vec() } else { Vec::new() };
    let mut trials: Vec<_> = search.trials.into_iter().map(|tried| tried.trial).collect();
    let mut source = Findings::default();
    if let Some(Fault { example, .. }) = &fault {
        // A result that varies may have been replaced by a pass.
        if let Some(trial) = trials.iter_mut().find(|it| it.input == example.input) {
            trial.clone_from(example);
        }
        let fits = |time: Duration| options.budget.is_zero() || Instant::now() + time < end;
        if time_to_trace(example).is_none_or(fits) {
            let fresh = Fresh::Game(game, options.seed);
            let evidence = source::Evidence { example, trials: trials.iter().collect(), fresh };
            source = source::examine(plan, solution, evidence, &cancel.at(end));
        } else {
            cut.push("looking at the source");
        }
    }
    let solution = solution.name.to_string();
    Ok(Explanation { game, is_told_by_path, solution, trials, bad_cases, cut, fault, source })
}

/// About how long it takes to run a crash once more for its stack trace. Nothing stops that run.
fn time_to_trace(failure: &Trial) -> Option<Duration> {
    failure.row.time().filter(|_| failure.row.verdict == Some(Verdict::RuntimeError))
}

/// By the flag, the given cases, the solution's path or its answers; and whether by the path.
fn which_game(
    plan: &Plan,
    solution: &Solution,
    given: &[Given],
    budget: Duration,
) -> Result<(&'static Game, bool)> {
    let of_cases =
        given.first().map(|it| it.game).filter(|&game| given.iter().all(|it| it.game == game));
    if let Some(game) = plan.judge.builtin.map(Builtin::game).or(of_cases) {
        return Ok((game, false));
    } else if let Some(game) = games::by_mention(&solution.name) {
        return Ok((game, true));
    }
    let game = identify::by_answers(plan, solution, budget)?.ok_or_else(|| {
        let name = show::line(&solution.name);
        Error::new(format!("{name} does not answer like a solution to a built-in problem")).hint(
            "If it is for one, name it with --problem. For any other problem, name its tests, \
             and a right solution with --reference.",
        )
    })?;
    Ok((game, false))
}

fn try_given(plan: &Plan, search: &mut GameSearch, given: &[Given]) -> Result<()> {
    let ours = given.iter().filter(|it| it.game == search.space.game);
    let (official, beyond): (Vec<_>, Vec<_>) =
        ours.partition(|it| it.puzzle.unofficial().is_none());
    if !beyond.is_empty() {
        let names: Vec<_> = beyond.iter().map(|it| &it.case.name).collect();
        let names = show::some_of(&names, 3);
        plan.progress.note(format!("passed over, as outside the official bounds: {names}"));
    }
    plan.progress.begin("trying the given cases", official.len());
    search.try_all(official.iter().map(|it| it.puzzle.clone()))
}
