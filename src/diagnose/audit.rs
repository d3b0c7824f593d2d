//! Which listed mistakes a test set lets through, and which situations it never reaches.

use std::path::{Path, PathBuf};

use super::explain::probes::{Probes, tells_apart};
use super::explain::shrinking::smallest_such;
use super::given::{self, Given};
use crate::engine::Plan;
use crate::exec::paths;
use crate::games::trace::Situation;
use crate::games::{self, GAMES, Game, Mistake, Mistakes, Puzzle};
use crate::judge::{Judge, Task};
use crate::model::{Error, Exit, Result, Status};
use crate::problem::Builtin;
use crate::problem::discover::Case;
use crate::problem::pairs;
use crate::program::{Simulator, Solution};

/// The holes in one game's cases.
pub(crate) struct Holes {
    pub(crate) game: &'static Game,
    pub(crate) cases: usize,
    pub(crate) missed: Vec<&'static Mistake>,
    pub(crate) unreached: Vec<&'static Situation>,
}

pub(crate) struct Audit {
    pub(crate) games: Vec<Holes>,
    pub(crate) bad_cases: usize,
    /// The inputs written to close the holes, if that was asked for.
    pub(crate) added: Vec<PathBuf>,
}

pub(crate) fn audit(plan: &Plan, cases: &[Case]) -> Result<Audit> {
    let (mut given, bad_cases) = given::read(plan, cases);
    given.sort_by_key(|it| it.puzzle.work());
    plan.progress.begin("auditing", 0);
    let of_game = |game: &'static Game| {
        let ours: Vec<&Given> = given.iter().filter(|it| it.game == game).collect();
        (!ours.is_empty() || plan.judge.builtin.map(Builtin::game) == Some(game))
            .then(|| holes(plan, game, &ours))
    };
    let games: Vec<Holes> = GAMES.iter().copied().filter_map(of_game).collect();
    if games.is_empty() {
        return Err(given::none_is_valid());
    }
    Ok(Audit { games, bad_cases, added: Vec::new() })
}

fn holes(plan: &Plan, game: &'static Game, given: &[&Given]) -> Holes {
    let judge = Judge { builtin: Some(game.into()), ..Default::default() };
    let caught = plan.pool().map(plan.pool().size(), game.mistakes, |worker, mistake| {
        let solution = Solution::builtin(Simulator::Mistaken(mistake.alone));
        given.iter().take_while(|_| !plan.progress.cancel.is_due()).any(|it| {
            worker.grade(Task { judge: &judge, ..plan.task(&solution) }, it.case).status()
                == Status::Fail
        })
    });
    let mut unreached: Vec<_> = game.situations.iter().collect();
    for it in given {
        if unreached.is_empty() || plan.progress.cancel.is_due() {
            break;
        }
        let trace = it.puzzle.trace(None);
        unreached.retain(|situation| !trace.has(situation.whole));
    }
    Holes {
        game,
        cases: given.len(),
        missed: game
            .mistakes
            .iter()
            .zip(caught)
            .filter(|(_, caught)| !caught)
            .map(|it| it.0)
            .collect(),
        unreached,
    }
}

impl Audit {
    pub(crate) fn exit(&self) -> Exit {
        let open =
            self.games.iter().any(|holes| !holes.missed.is_empty() || !holes.unreached.is_empty());
        if self.bad_cases > 0 {
            Exit::Broken
        } else {
            Exit::failed_if(open && self.added.is_empty())
        }
    }

    /// Writes one small case for each hole below `folder`.
    pub(crate) fn close(&mut self, folder: &Path) -> Result<()> {
        for Holes { game, missed, unreached, .. } in &self.games {
            let is_its_own = paths::absolute(folder)
                .is_ok_and(|it| games::by_folder(&it.to_string_lossy()) == Some(game));
            let folder = if is_its_own { folder.to_owned() } else { folder.join(game.name) };
            let mut add = |name: &str, wanted: &dyn Fn(&dyn Puzzle) -> bool| -> Result<()> {
                let puzzle = smallest_such(&mut Probes::new(game, 0, false), wanted);
                let puzzle =
                    puzzle.ok_or_else(|| Error::new(format!("found no small input for {name}")))?;
                let (input, answer) = (puzzle.to_string(), puzzle.answer(Mistakes::NONE));
                self.added.push(pairs::save(&folder, name, input.as_bytes(), answer.as_bytes())?);
                Ok(())
            };
            for mistake in missed {
                add(&format!("catches-{}", mistake.name), &|it| {
                    tells_apart(it, mistake.alone, Mistakes::NONE)
                })?;
            }
            for situation in unreached {
                // Two more turns, and a score that is not 0, give a slip there the chance to show.
                let shows = |it: &dyn Puzzle| {
                    it.trace(None)
                        .moments(situation.whole)
                        .first()
                        .is_some_and(|at| at.turn + 2 <= it.turns())
                        && it.answer(Mistakes::NONE).trim() != "0"
                };
                add(situation.name, &shows)?;
            }
        }
        Ok(())
    }
}
