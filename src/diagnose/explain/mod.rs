//! Says why a solution to a built-in game is wrong.
//!
//! `investigate` chooses what to try, and `finding` says what the trials add up to. Between them,
//! `naming` looks for a listed mistake that gives the very same outputs, and `placing` for the
//! situation that the failures share.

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
use crate::model::{Error, Result};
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
    let began = Instant::now();
    let (game, is_told_by_path) = which_game(plan, solution, &given, options.budget)?;
    let left = options.budget.saturating_sub(began.elapsed());
    let mut search = GameSearch::new(plan, solution, GameSpace { game });
    try_given(plan, &mut search, &given)?;

    let new_namer = || Namer::new(if options.naming { game.mistakes } else { &[] });
    let varies = if options.budget.is_zero() {
        investigate::varying(&search)?
    } else {
        // The end of the budget is kept for running the example as `grade` would.
        let (now, cancel) = (Instant::now(), &plan.progress.cancel);
        search.stop = cancel.at(now + left.mul_f64(0.95));
        search.hurry(options.budget);
        let probes = Probes::new(game, options.seed, options.naming);
        let varies = Investigation {
            search: &mut search,
            probes,
            namer: new_namer(),
            modelled: None,
            end: now + left,
        }
        .run()?;
        search.stop = cancel.at(now + left);
        if varies.is_none() {
            confirm_example(&mut search, &new_namer)?;
        }
        varies
    };
    if search.trials.is_empty() && plan.progress.cancel.signal().is_none() {
        return Err(if options.budget.is_zero() {
            Error::new("there is nothing to try").hint("With --budget 0s, name some valid cases.")
        } else {
            Error::new("no input was tried to its end within the budget")
                .hint("Raise --budget. If the solution hangs, lower --time-limit.")
        });
    }
    let fault = finding::conclude(&search, new_namer(), varies);
    let examine = |fault: &Fault| {
        let trials = search.trials.iter().map(|tried| &tried.trial).collect();
        let fresh = Fresh::Game(game, options.seed);
        let evidence = source::Evidence { example: &fault.example, trials, fresh };
        source::examine(plan, solution, evidence, &plan.progress.cancel.at(began + options.budget))
    };
    Ok(Explanation {
        source: fault.as_ref().map(examine).unwrap_or_default(),
        game,
        is_told_by_path,
        solution: solution.name.to_string(),
        bad_cases,
        // A search that finds nothing is meant to use the whole budget.
        cut: if fault.is_some() { search.cut().to_vec() } else { Vec::new() },
        trials: search.trials.into_iter().map(|tried| tried.trial).collect(),
        fault,
    })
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

/// Runs the example with no shortcut: started cold, and under the problem's own limits. If it
/// passes then, the next smallest takes its place.
fn confirm_example(search: &mut GameSearch, new_namer: &dyn Fn() -> Namer) -> Result<()> {
    search.stage("confirming the example");
    while let Some((example, _)) = finding::example(search, new_namer().name(search)) {
        let puzzle = example.input.clone();
        if !search.confirm(&puzzle)? || search.find(&puzzle).is_some_and(|tried| tried.failed()) {
            break;
        }
    }
    Ok(())
}
