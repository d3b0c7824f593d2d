//! The one way to run a case.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Instant;

use super::external::{Host, Output};
use super::load::Loaded;
use super::{Attempt, Judge, Setback, builtin};
use crate::exec::Content;
use crate::exec::Runner;
use crate::games::{self, Game, InputError, Solver};
use crate::model::units::micros;
use crate::model::{Cancel, Row, Verdict};
use crate::problem::discover::Case;
use crate::program::{Runnable, Solution};

/// A solution, and the terms on which it runs.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub(crate) judge: &'a Judge,
    pub(crate) solution: &'a Solution,
    pub(crate) stop: &'a Cancel,
}

/// Runs cases one after another, reusing its memory, its helper process and its folder.
#[derive(Default)]
pub(crate) struct Worker {
    engine: Engine,
    input: Vec<u8>,
    expected: Vec<u8>,
    /// The last folder seen, and the game that it names.
    folder: (Arc<str>, Option<&'static Game>),
}

#[derive(Default)]
struct Engine {
    solver: Solver,
    host: Host,
    large_input: Vec<u8>,
    /// What the last solution printed; `None` if that was the solver.
    output: Option<Output>,
}

fn bad_input(error: InputError) -> Setback {
    Setback::new(Verdict::BadCase, error.to_string())
}

/// Puts the result of an attempt in its row. A stopped one leaves the row skipped.
fn record(row: &mut Row, attempt: Attempt<()>) {
    match attempt {
        Ok(()) => (row.status, row.verdict) = (Verdict::Accepted.status(), Some(Verdict::Accepted)),
        Err(Setback::Judged(verdict, detail, context)) => {
            *row = Row { context, ..std::mem::take(row).judged(verdict, detail) }
        }
        Err(Setback::Stopped) => {}
    }
}

impl Worker {
    pub(crate) fn runner(&mut self) -> &mut Runner {
        &mut self.engine.host.runner
    }

    /// Grades a case from its files, and fills in `row`.
    pub(crate) fn grade(&mut self, task: Task, case: &Case, row: &mut Row) {
        let attempt = self.load_and_grade(task, case, row);
        record(row, attempt);
    }

    fn load_and_grade(&mut self, task: Task, case: &Case, row: &mut Row) -> Attempt<()> {
        if task.judge.problem.is_none() && !Arc::ptr_eq(&self.folder.0, case.folder()) {
            self.folder = (case.folder().clone(), games::by_folder(case.folder()));
        }
        let mut game = task.judge.problem.or(self.folder.1);
        row.problem = game.map(|game| game.name.into());
        let expected = case.expected().map_err(|cause| Setback::new(Verdict::BadCase, cause))?;
        let input = case.input();
        let input = Loaded::case_file("input", &input, &mut self.input)?;
        let expected = Loaded::case_file("expected file", &expected, &mut self.expected)?;
        if game.is_none() {
            let guess = games::by_first_line(input.head);
            game = match task.solution.needs_game() {
                true => Some(guess.map_err(bad_input)?),
                // Any problem's first line may have four or five numbers.
                false => guess.ok().filter(|game| self.engine.solver.accepts(game, input.head)),
            };
            row.problem = game.map(|game| game.name.into());
        }
        if !task.solution.needs_game() {
            input.check_size("input")?;
        }
        expected.check_size("expected file")?;
        self.engine.attempt(task, game, input, Some(expected), &[], row)
    }

    /// Grades an input that is in no test set.
    pub(crate) fn try_input(&mut self, task: Task, input: Loaded, expected: Loaded) -> Row {
        let mut row = Row::default();
        let attempt =
            self.engine.attempt(task, task.judge.problem, input, Some(expected), &[], &mut row);
        record(&mut row, attempt);
        row
    }

    /// Runs a solution without judging what it prints. `AC` means that it ended well.
    pub(crate) fn produce(&mut self, task: Task, input: Loaded, arguments: &[OsString]) -> Row {
        let mut row = Row::default();
        let attempt =
            self.engine.attempt(task, task.judge.problem, input, None, arguments, &mut row);
        record(&mut row, attempt);
        row
    }

    /// What the last solution printed.
    pub(crate) fn output(&self) -> Content<'_> {
        self.engine
            .output
            .as_ref()
            .map_or(Content::Bytes(self.engine.solver.answer()), Output::content)
    }
}

impl Engine {
    fn attempt(
        &mut self,
        task: Task,
        game: Option<&'static Game>,
        input: Loaded,
        expected: Option<Loaded>,
        arguments: &[OsString],
        row: &mut Row,
    ) -> Attempt<()> {
        let attempt =
            self.execute(task, game, input, arguments, row).and_then(|()| match expected {
                Some(expected) => self.judge(task, game, input, expected, row),
                None => Ok(()),
            });
        match &task.solution.runnable {
            Runnable::External(program) => {
                attempt.map_err(|setback| self.host.explain(setback, program, task.judge))
            }
            _ => attempt,
        }
    }

    fn execute(
        &mut self,
        task: Task,
        game: Option<&'static Game>,
        input: Loaded,
        arguments: &[OsString],
        row: &mut Row,
    ) -> Attempt<()> {
        self.output = None;
        let game = match (&task.solution.runnable, game) {
            (Runnable::Broken(verdict, line, _), _) => {
                self.output = Some(Output::default());
                return Err(Setback::new(*verdict, line));
            }
            (Runnable::External(program), _) => {
                let output = self.output.insert(Output::default());
                return self.host.run(task, program, arguments, input, game.is_some(), output, row);
            }
            (_, Some(game)) => game,
            (_, None) => {
                return Err(Setback::new(Verdict::BadCase, "name the problem with --problem"));
            }
        };
        let text = input.whole(game, &mut self.large_input)?;
        match &task.solution.runnable {
            Runnable::Mistaken(mistakes) => {
                self.output = Some(Output::Bytes(
                    game.parse(text).map_err(bad_input)?.answer(*mistakes).into(),
                ));
            }
            Runnable::Batched => {
                [row.time_us, row.cpu_us] =
                    builtin::time_batch(&mut self.solver, game, text).map_err(bad_input)?.map(Some);
            }
            Runnable::Rebuilt(program) => {
                if !self.solver.accepts(game, text) {
                    self.solver.solve(game, text).map_err(bad_input)?;
                }
                let output = self.output.insert(Output::default());
                self.host.run(task, program, &[game.name.into()], input, true, output, row)?;
                let times = self.host.reported_times();
                [row.time_us, row.cpu_us] = times
                    .ok_or_else(|| {
                        Setback::new(Verdict::JudgeError, "the other build gave no times")
                    })?
                    .map(Some);
                row.memory_kib = None;
            }
            _ => {
                let started = Instant::now();
                let unofficial = self.solver.solve(game, text).map_err(bad_input)?;
                row.time_us = Some(micros(started.elapsed()));
                if let Some(how) = unofficial {
                    row.detail = format!("{}: {how}", Row::UNOFFICIAL);
                }
            }
        }
        Ok(())
    }

    fn judge(
        &mut self,
        task: Task,
        game: Option<&'static Game>,
        input: Loaded,
        expected: Loaded,
        row: &mut Row,
    ) -> Attempt<()> {
        let answer = Content::Bytes(self.solver.answer());
        let output = self.output.as_ref().map_or(answer, Output::content);
        if let Some(checker) = &task.judge.checker {
            row.detail =
                checker.check(task, &mut self.host, input, game.is_some(), expected, output)?;
            return Ok(());
        }
        let difference = task.judge.comparer.compare(expected.content(), output);
        match difference.map_err(|error| Setback::tool("compare the output", &error))? {
            Some(difference) => {
                let detail = difference.describe(|word| game.and_then(|game| (game.label)(word)));
                Err(Setback::Judged(Verdict::WrongAnswer, detail, difference.context))
            }
            None => Ok(()),
        }
    }
}
