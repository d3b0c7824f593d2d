//! What a teacher must know of a class's submissions besides their verdicts.

use super::screen::{BOLD, Screen};
use crate::model::{Run, Verdict};
use crate::text::show;

/// Whether `run` is of a class's download, with one solution for each person.
pub(super) fn is_class(run: &Run) -> bool {
    run.solutions.iter().any(|solution| solution.person.is_some())
}

/// For each person, whether they were late, what was chosen for them, and why nothing was run.
pub(super) fn notes(run: &Run, screen: &mut Screen) {
    let mut is_first = true;
    for (at, solution) in run.solutions.iter().enumerate() {
        let row = run.results.iter().skip(at).step_by(run.solutions.len());
        let unbuilt = row.take_while(|_| solution.compile_error.is_some());
        let unbuilt = unbuilt.filter(|row| row.verdict == Some(Verdict::CompileError));
        let late = (solution.late == Some(true)).then_some("late");
        let notes = late.into_iter().chain(solution.notes.iter().map(String::as_str));
        let notes: Vec<&str> = notes.chain(unbuilt.take(1).map(|row| &*row.detail)).collect();
        if solution.person.is_some() && !notes.is_empty() {
            if std::mem::take(&mut is_first) {
                screen.gap();
            }
            let name = show::ends(&show::line(&solution.name), 30);
            screen.labelled((&name, BOLD), &format!(": {}", show::line(&notes.join("; "))), 4);
        }
    }
}
