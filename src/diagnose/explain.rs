//! The search for why a solution is wrong, from first input to last.

use std::time::{Duration, Instant};

pub(crate) use super::lab::Trial;
pub(crate) use super::placing::Placement;

use super::given::{self, Given};
use super::lab::Lab;
use super::naming::Namer;
use super::probes::Probes;
use super::{placing, shrinking};
use crate::engine::Plan;
use crate::games::{self, GAMES, Game, Mistake, Mistakes, Size};
use crate::model::{Error, Result, Verdict};
use crate::problem::Builtin;
use crate::problem::discover::Case;
use crate::program::Solution;
use crate::text::show;

/// A search for a failure ends here even if there is budget left.
const MOST_TRIALS: usize = 20_000;

#[derive(Clone, Copy)]
pub(crate) struct Search {
    pub(crate) budget: Duration,
    pub(crate) seed: u64,
    /// Whether the listed mistakes are used at all.
    pub(crate) naming: bool,
}

pub(crate) struct Explanation {
    pub(crate) game: &'static Game,
    pub(crate) tried: usize,
    pub(crate) failed: usize,
    /// Given cases that could not be used.
    pub(crate) bad_cases: usize,
    pub(crate) fault: Option<Fault>,
}

pub(crate) struct Fault {
    /// The smallest failing input found.
    pub(crate) example: Trial,
    /// Known if every lower turn count is known to pass.
    pub(crate) first_wrong_turn: Option<u32>,
    pub(crate) finding: Finding,
}

pub(crate) enum Finding {
    /// Another result that the same input gave.
    Varies(Box<Trial>),
    FailsEverything,
    /// Either list may be empty.
    Placed {
        placements: Vec<Placement>,
        mistakes: Vec<&'static Mistake>,
    },
    /// Failures go with size alone: the measure (pieces, turns or board) and the least that fails.
    OnlyLarge(usize, u32),
}

pub(crate) fn explain(
    plan: &Plan,
    solution: &Solution,
    cases: &[Case],
    search: Search,
) -> Result<Explanation> {
    let (given, bad_cases) = given::read(plan, cases);
    if given.is_empty() && bad_cases > 0 && plan.judge.builtin.map(Builtin::game).is_none() {
        return Err(given::none_is_valid());
    }
    let began = Instant::now();
    let game = which_game(plan, solution, &given, search)?;
    let budget_left = search.budget.saturating_sub(began.elapsed());
    let mut lab = Lab::new(plan, solution, game);
    let (official, beyond): (Vec<_>, Vec<_>) =
        given.iter().filter(|it| it.game == game).partition(|it| it.puzzle.unofficial().is_none());
    if !beyond.is_empty() {
        let names: Vec<_> = beyond.iter().map(|it| &it.case.name).collect();
        plan.progress.note(format!(
            "passed over, as outside the official bounds: {}",
            show::some_of(&names, 3)
        ));
    }
    plan.progress.begin("trying the given cases", official.len());
    lab.try_all(official.iter().map(|it| it.puzzle.clone()))?;

    let mut namer = Namer::new(if search.naming { game.mistakes.len() } else { 0 });
    let varies = if search.budget.is_zero() {
        varying(&lab)?
    } else {
        (lab.budget, lab.stop) = (Some(search.budget), lab.stop.at(Instant::now() + budget_left));
        investigate(&mut lab, &mut Probes::new(game, search.seed, search.naming), &mut namer)?
    };
    if lab.trials.is_empty() && plan.progress.cancel.signal().is_none() {
        if search.budget.is_zero() {
            return Err(Error::new("there is nothing to try")
                .hint("With --budget 0s, name some valid cases."));
        }
        return Err(Error::new("no input was tried to its end within the budget")
            .hint("Raise --budget. If the solution hangs, lower --time-limit."));
    }
    let (tried, failed) = (lab.trials.len(), lab.failures().count());
    Ok(Explanation { game, tried, failed, bad_cases, fault: conclude(lab, namer, varies) })
}

/// By the flag, the given cases or the solution's path; or else by which game it can answer.
fn which_game(
    plan: &Plan,
    solution: &Solution,
    given: &[Given],
    search: Search,
) -> Result<&'static Game> {
    let of_cases =
        given.first().map(|it| it.game).filter(|&game| given.iter().all(|it| it.game == game));
    if let Some(game) = plan
        .judge
        .builtin
        .map(Builtin::game)
        .or(of_cases)
        .or_else(|| games::by_mention(&solution.name))
    {
        return Ok(game);
    }
    plan.progress.begin("telling the problem", 0);
    let mut scores = Vec::new();
    let share = (search.budget / 4).max(Duration::from_secs(1));
    for &game in GAMES {
        let mut lab = Lab::new(plan, solution, game);
        lab.stop = lab.stop.at(Instant::now() + share);
        // An answer of 0 is too easily hit by chance.
        let inputs = Probes::new(game, 0, false)
            .such_that(Size::Tiny, 4, 100, |it| it.answer(Mistakes::NONE).trim() != "0");
        let trials = lab.run(&inputs)?;
        let score = trials.iter().map(likeness).sum::<u32>();
        if score >= 16 {
            return Ok(game);
        }
        scores.push((score, game));
    }
    let best =
        scores.into_iter().rev().max_by_key(|&(score, _)| score).map_or(GAMES[0], |(_, game)| game);
    plan.progress.note(format!(
        "it answers no trial input well, so {} is a guess; --problem names the problem, and `simgrade stress` is for others",
        best.name
    ));
    Ok(best)
}

/// How much the output of `trial` looks like an answer to its game.
fn likeness(trial: &Trial) -> u32 {
    let numbers = |text: &[u8]| -> Vec<Vec<u8>> {
        text.split(|byte| !byte.is_ascii_digit())
            .filter(|run| !run.is_empty())
            .map(Vec::from)
            .collect()
    };
    let (expected, actual) = (numbers(trial.expected.as_bytes()), numbers(&trial.actual));
    match trial.row.verdict {
        Some(Verdict::Accepted) => 8,
        // The right answer in the wrong format, or after debug prints.
        Some(Verdict::WrongAnswer)
            if actual.ends_with(&expected) || actual.concat() == expected.concat() =>
        {
            6
        }
        Some(Verdict::WrongAnswer) if actual.len() == expected.len() => 2,
        Some(Verdict::WrongAnswer) if !actual.is_empty() => 1,
        _ => 0,
    }
}

/// Another result for the smallest failing input, if the solution has more than one.
fn varying(lab: &Lab) -> Result<Option<Trial>> {
    lab.smallest_failure().map_or(Ok(None), |trial| lab.other_result(trial))
}

/// The steps come in order of worth, since the budget may end after any of them. No choice depends
/// on the clock, so one seed tries the same inputs. Returns a second result, if one turns up.
fn investigate(lab: &mut Lab, probes: &mut Probes, namer: &mut Namer) -> Result<Option<Trial>> {
    lab.stage("searching");
    let mut batch = 2;
    while lab.smallest_failure().is_none() {
        if lab.stop.is_due() || lab.trials.len() >= MOST_TRIALS {
            return Ok(None);
        }
        lab.try_all(probes.survey(batch))?;
        batch = (2 + lab.trials.len() / 8).min(64);
    }
    if let Some(other) = varying(lab)? {
        return Ok(Some(other));
    }
    let mut modelled = None;
    let mut shrink = |lab: &mut Lab, probes: &mut Probes, namer: &mut Namer| {
        lab.stage("shrinking");
        if let Some(candidate) = namer.candidate(lab).filter(|&it| modelled.replace(it) != Some(it))
        {
            shrinking::shrink_by_model(lab, probes, candidate)?;
        }
        lab.stage("naming");
        namer.put_to_the_test(lab, probes)?;
        lab.stage("shrinking");
        match namer.candidate(lab) {
            Some(candidate) if modelled.replace(candidate) != Some(candidate) => {
                shrinking::shrink_by_model(lab, probes, candidate)
            }
            Some(_) => Ok(()),
            None => shrinking::shrink(lab),
        }
    };
    shrink(lab, probes, namer)?;
    lab.stage("searching");
    lab.try_all(probes.rest_of_first_round())?;
    shrink(lab, probes, namer)?;
    if namer.name(lab).is_none() && !lab.trials.iter().all(Trial::failed) {
        lab.stage("placing the fault");
        placing::split_suspects(lab, probes)?;
        shrink(lab, probes, namer)?;
    }
    varying(lab)
}

fn conclude(mut lab: Lab, mut namer: Namer, varies: Option<Trial>) -> Option<Fault> {
    /// An example of up to this many lines after the first is short enough as it is.
    const SHORT: usize = 6;
    let named = namer.name(&lab).filter(|_| varies.is_none());
    let mut failures: Vec<usize> =
        (0..lab.trials.len()).filter(|&at| lab.trials[at].failed()).collect();
    failures.sort_by_key(|&at| lab.trials[at].puzzle.bulk());
    let smallest = *failures.first()?;
    // If the budget ran out, an example whose first wrong turn is known beats a slightly smaller one.
    let longest = lab.trials[smallest].puzzle.pieces().max(SHORT);
    let mut short = failures
        .iter()
        .copied()
        .take_while(|&at| lab.trials[at].puzzle.pieces() <= longest && varies.is_none());
    let dated = short.find(|&at| shrinking::fails_first_in_last_turn(&lab, &lab.trials[at], named));

    let mistakes: Vec<_> = named
        .into_iter()
        .flat_map(Mistakes::indexes)
        .map(|index| &lab.game.mistakes[index])
        .collect();
    let finding = if let Some(other) = varies {
        Finding::Varies(Box::new(other))
    } else if named.is_some() {
        Finding::Placed { placements: placing::place_named(&lab, &mistakes), mistakes }
    } else if failures.len() == lab.trials.len() && failures.len() > 2 {
        Finding::FailsEverything
    } else {
        match placing::size_threshold(&lab) {
            Some((measure, least)) => Finding::OnlyLarge(measure, least),
            None => Finding::Placed { placements: placing::place(&lab), mistakes },
        }
    };
    let example = lab.trials.swap_remove(dated.unwrap_or(smallest));
    Some(Fault { first_wrong_turn: dated.map(|_| example.puzzle.turns()), example, finding })
}
