//! Tells which game a solution is for by how it answers, and never guesses.

use std::time::{Duration, Instant};

use super::probes::Probes;
use super::space::{GameSearch, GameSpace, Tried};
use crate::engine::Plan;
use crate::games::{GAMES, Game, Mistakes, Puzzle, Size};
use crate::model::{Result, Verdict};
use crate::program::Solution;

/// The game whose trial inputs the solution answers too well for chance, if there is one.
pub(super) fn by_answers(
    plan: &Plan,
    solution: &Solution,
    budget: Duration,
) -> Result<Option<&'static Game>> {
    plan.progress.begin("telling the problem", 0);
    let share = (budget / 4).max(Duration::from_secs(2));
    let mut searches: Vec<(GameSearch, Probes, Duration)> = GAMES
        .iter()
        .map(|&game| {
            (
                GameSearch::new(plan, solution, GameSpace { game }),
                Probes::new(game, 0, false),
                share,
            )
        })
        .collect();
    // The games take turns, so that the usual solution is told in a few runs.
    for size in [Size::Tiny, Size::Small, Size::Tiny, Size::Tiny] {
        for (search, probes, left) in &mut searches {
            let began = Instant::now();
            search.stop = plan.progress.cancel.at(began + *left);
            search.hurry(share);
            search.try_all(probes.such_that(size, 6, 2_000, |it| is_telling(it, size)))?;
            *left = left.saturating_sub(began.elapsed());
            if is_convincing(&search.trials) {
                return Ok(Some(search.space.game));
            }
        }
    }
    Ok(None)
}

fn numbers(text: &[u8]) -> Vec<u64> {
    let runs = text.split(|byte| !byte.is_ascii_digit());
    runs.filter_map(|digits| str::from_utf8(digits).ok()?.parse().ok()).collect()
}

fn is_rich(answer: &[u64]) -> bool {
    answer.len() >= 6 || answer.iter().sum::<u64>() >= 400
}

/// Whether the answer is one that a program for another problem would hardly hit on.
fn is_telling(puzzle: &dyn Puzzle, size: Size) -> bool {
    let answer = numbers(puzzle.answer(Mistakes::NONE).as_bytes());
    match (size, &answer[..]) {
        (Size::Tiny, [only]) => {
            *only > 12 && !numbers(puzzle.to_string().as_bytes()).contains(only)
        }
        (Size::Tiny, _) => true,
        _ => is_rich(&answer),
    }
}

/// Three different right answers, even if badly formatted; or five large ones nearly right.
fn is_convincing(trials: &[Tried]) -> bool {
    let (mut right, mut close) = (Vec::new(), 0);
    for trial in trials {
        if !matches!(trial.row.verdict, Some(Verdict::Accepted | Verdict::WrongAnswer)) {
            continue;
        }
        let (expected, actual) = (numbers(&trial.expected), numbers(&trial.actual));
        let total = |numbers: &[u64]| numbers.iter().map(|&it| it as f64).sum::<f64>();
        let is_near = (0.4..=2.5).contains(&(total(&actual) / total(&expected)));
        close += usize::from(is_rich(&expected) && actual.len() == expected.len() && is_near);
        let run_together: String = expected.iter().map(u64::to_string).collect();
        let is_right =
            actual.ends_with(&expected) || trial.actual.trim_ascii() == run_together.as_bytes();
        if is_right && !right.contains(&expected) {
            right.push(expected);
        }
    }
    right.len() >= 3 || close >= 5
}
