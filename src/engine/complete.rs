//! Gives cases what they lack: inputs from generators, and answers from the reference.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use foldhash::HashMap;

use super::Plan;
use super::made::Key;
use crate::exec::paths::Real;
use crate::exec::{Content, Limits};
use crate::judge::{self, Judge, Loaded, Task, Worker};
use crate::model::terms::Protocol;
use crate::model::{Error, Result, Status, Verdict, cause};
use crate::problem::discover::{Case, FILE_LIMIT};
use crate::problem::package::{Input, Recipe};
use crate::program::{Program, Runnable, Solution};
use crate::text::show;

/// The CPU time of a program of the problem's own, where no time limit says what is usual.
pub(crate) const PATIENCE: Duration = Duration::from_secs(30);

/// One run of a generator, and the cases that it makes.
struct Generation<'a> {
    program: &'a Program,
    cases: Vec<(usize, &'a Recipe)>,
}

fn not_kept(error: std::io::Error) -> String {
    format!("it cannot be kept: {}", cause(&error))
}

impl Plan<'_> {
    /// Makes each missing input and answer, or finds it in the cache.
    pub(super) fn complete(&mut self) -> Result<()> {
        let inputs = self.generated_inputs()?;
        self.replace(inputs);
        let refused = self.invalid_cases()?;
        self.replace(refused);
        let answers = self.answers()?;
        self.replace(answers);
        Ok(())
    }

    fn replace(&mut self, cases: Vec<(usize, Case)>) {
        if let Some(set) = &mut self.problem.tests {
            cases.into_iter().for_each(|(at, case)| set.cases[at] = case);
        }
    }

    fn generated_inputs(&self) -> Result<Vec<(usize, Case)>> {
        let cases = self.problem.cases();
        let recipe = |(at, case)| match &self.problem.test(case)?.input {
            Input::Generated(recipe) => Some((at, recipe)),
            _ => None,
        };
        if self.problem.package.is_none() {
            return Ok(Vec::new());
        }
        let recipes: Vec<(usize, &Recipe)> = cases.iter().enumerate().filter_map(recipe).collect();
        let mut paths: Vec<&Path> = recipes.iter().map(|(_, recipe)| &*recipe.generator).collect();
        paths.sort();
        paths.dedup();
        let programs = self.own_programs("generator", &paths)?;
        let programs: HashMap<&Path, &Program> = paths.into_iter().zip(&programs).collect();
        let (mut runs, mut places) = (Vec::<Generation>::new(), HashMap::default());
        for (at, recipe) in recipes {
            let place = *places.entry((&recipe.generator, &recipe.arguments)).or_insert(runs.len());
            if place == runs.len() {
                runs.push(Generation { program: programs[&*recipe.generator], cases: Vec::new() });
            }
            runs[place].cases.push((at, recipe));
        }
        self.progress.begin("generating inputs", runs.len());
        let has_failed = AtomicBool::new(false);
        let made = self.pool().map(self.engine.room_for(2 << 30), &runs, |worker, run| {
            if has_failed.load(Relaxed) {
                return Ok(Vec::new());
            }
            self.progress.step(true);
            self.generate(worker, run).map_err(|why| {
                has_failed.store(true, Relaxed);
                let (at, recipe) = run.cases[0];
                let generator = self.problem.program(&recipe.generator).name();
                let command = shell_words::join([&generator].into_iter().chain(&recipe.arguments));
                Error::new(show::line(&format!(
                    "cannot generate {} with `{command}`: {why}",
                    cases[at].name
                )))
            })
        });
        let made = made.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let case = |(at, input): (usize, PathBuf)| {
            let answer = self.problem.test(&cases[at]).and_then(|test| test.answer.clone());
            (at, Case::new(cases[at].name.clone(), input, answer))
        };
        Ok(made.map(case).collect())
    }

    fn generate(
        &self,
        worker: &mut Worker,
        run: &Generation,
    ) -> std::result::Result<Vec<(usize, PathBuf)>, String> {
        let arguments = &run.cases[0].1.arguments;
        let command =
            Key::default().with("input").with_generator(run.program).with(format!("{arguments:?}"));
        let key = |recipe: &Recipe| command.clone().with(format!("{:?}", recipe.files));
        let known = run.cases.iter().map(|&(at, recipe)| Some((at, self.made.find(&key(recipe))?)));
        if let Some(known) = known.collect() {
            return Ok(known);
        }
        let limits = Limits { cpu: 2 * PATIENCE, memory: 2 << 30, output: FILE_LIMIT };
        let judge = Judge { limits, ..Judge::default() };
        let generator = Solution::new("generator", Runnable::External(run.program.clone()));
        let arguments: Vec<OsString> = arguments.iter().map(Into::into).collect();
        let task = Task::new(&judge, &generator, &self.progress.cancel);
        let outcome = worker.produce(task, Loaded::bytes(b""), &arguments);
        match outcome.status() {
            Status::Pass => {}
            Status::Skipped => return Err("interrupted".into()),
            _ => return Err(outcome.detail()),
        }
        let folder = worker.executor().work_folder().map_err(not_kept)?;
        let keep = |&(at, recipe): &(usize, &Recipe)| {
            // A link could lead to a file that the generator may not read.
            let is_own =
                |path: &PathBuf| path.is_file() && path.real().is_ok_and(|real| real == *path);
            let written = recipe.files.iter().map(|name| folder.join(name)).find(is_own);
            let printed_nothing = worker.output().start(1).is_ok_and(|start| start.is_empty());
            if let (None, Some(name), true) = (&written, recipe.files.first(), printed_nothing) {
                return Err(format!("it did not write {name}"));
            }
            let content = written.as_deref().map_or(worker.output(), Content::File);
            Ok((at, self.made.store(&key(recipe), content).map_err(not_kept)?))
        };
        run.cases.iter().map(keep).collect()
    }

    /// The cases that the user's validator refuses. A package's own are for `verify` to run.
    fn invalid_cases(&self) -> Result<Vec<(usize, Case)>> {
        let cases = self.problem.cases();
        let is_left_to_caller = self.verifies || self.defers;
        if self.problem.terms.validator.is_none() || is_left_to_caller || cases.is_empty() {
            return Ok(Vec::new());
        }
        let refusals = self.validate(&self.validators()?, cases).into_iter();
        let bad =
            |at: usize, why: &str| Case::bad(cases[at].name.clone(), cases[at].input().into(), why);
        Ok(refusals
            .filter_map(|(at, validity)| Some((at, bad(at, validity.complaint()?))))
            .collect())
    }

    fn answers(&self) -> Result<Vec<(usize, Case)>> {
        let cases = self.problem.cases().iter().enumerate();
        let lacking: Vec<(usize, &Case)> = cases.filter(|(_, case)| case.lacks_answer()).collect();
        let terms = &self.problem.terms;
        // Only testlib's interactors leave something that can serve as an answer.
        let needs_none = terms.interactor.is_some()
            && (terms.reference.is_none() || terms.checker_protocol == Some(Protocol::Kattis));
        if lacking.is_empty() {
            return Ok(Vec::new());
        } else if needs_none {
            let empty = self.made.store(&Key::default(), Content::Bytes(b""));
            let empty =
                empty.map_err(|error| Error::new(not_kept(error)).about("an empty answer"))?;
            return Ok(lacking
                .iter()
                .map(|(at, case)| (*at, case.with_answer(empty.clone())))
                .collect());
        } else if self.defers {
            return Ok(Vec::new());
        }
        let Some(reference) = self.reference()? else { return Ok(Vec::new()) };
        // A reference may be a plain, slow solution.
        let cpu = terms.time_limit.map_or(PATIENCE, |limit| limit.saturating_mul(2).max(PATIENCE));
        let memory = self.judge.limits.memory.max(Limits::default().memory).min(self.engine.memory);
        let limits =
            Limits { cpu, memory, output: self.judge.limits.output.max(Limits::default().output) };
        let judge = Judge { limits, checker: None, ..self.judge.clone() };
        let mut key = Key::default()
            .with("answer")
            .with(format!("{:?}", (&terms.input_file, &terms.output_file)));
        if let Runnable::External(program) = &reference.runnable {
            key = key.with_program(program);
        }
        if let Some(interactor) = &judge.interactor {
            key = key.with_program(&interactor.program).with(format!("{:?}", interactor.arguments));
        }

        self.progress.begin("answering with the reference", lacking.len());
        let (task, hangs) =
            (Task { judge: &judge, ..self.task(&reference) }, AtomicBool::new(false));
        Ok(self.pool().map(self.engine.room_for(memory), &lacking, |worker, &(at, case)| {
            let answer = self.answer(worker, task, &case.input(), key.clone(), &hangs);
            self.progress.step(answer.is_ok());
            let bad = |why| {
                Case::bad(case.name.clone(), case.input().into(), format!("no answer: {why}"))
            };
            (at, answer.map_or_else(bad, |answer| case.with_answer(answer)))
        }))
    }

    fn answer(
        &self,
        worker: &mut Worker,
        task: Task,
        input: &Path,
        key: Key,
        hangs: &AtomicBool,
    ) -> std::result::Result<PathBuf, String> {
        let unreadable = |error| format!("cannot read the input: {}", cause(&error));
        let key = key.with_file(input).map_err(unreadable)?;
        if let Some(known) = self.made.find(&key) {
            return Ok(known);
        } else if hangs.load(Relaxed) {
            return Err(
                "the reference was not tried, since it ran out of time on another case".into()
            );
        }
        let mut buffer = Vec::new();
        let input = Loaded::read(input, &mut buffer).map_err(unreadable)?;
        let is_interactive = task.judge.interactor.is_some();
        let outcome = match is_interactive {
            true => worker.try_input(task, input, Loaded::bytes(b"")),
            false => worker.produce(task, input, &[]),
        };
        match outcome.reason.verdict() {
            Some(Verdict::Accepted) => {}
            None => return Err("interrupted".into()),
            Some(verdict) => {
                hangs.fetch_or(verdict == Verdict::TimeLimit, Relaxed);
                return Err(format!("the reference gets {verdict}: {}", outcome.detail()));
            }
        }
        let log = is_interactive.then(|| judge::interactor_log(worker.executor())).flatten();
        self.made
            .store(&key, log.as_deref().map_or(worker.output(), Content::File))
            .map_err(not_kept)
    }
}
