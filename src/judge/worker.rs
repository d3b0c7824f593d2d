//! The one way to run a case.

use std::ffi::OsString;
use std::sync::Arc;

use super::interactive::Interaction;
use super::load::Loaded;
use super::outcome::{Outcome, Reason, Usage};
use super::ruling::Ruling;
use super::{Task, batch, crash};
use crate::exec::{Captured, Content, Executor, Output};
use crate::model::Status;
use crate::problem::Builtin;
use crate::problem::discover::Case;
use crate::program::{InProcess, Program, Runnable};

/// Runs cases one after another, reusing its memory and its executor.
pub(crate) struct Worker {
    state: State,
    input: Vec<u8>,
    expected: Vec<u8>,
    /// The last folder seen, and the built-in problem that it is named after.
    folder: (Arc<str>, Option<Builtin>),
}

/// The executor, and what the last solution left.
struct State {
    executor: Box<dyn Executor>,
    output: Output,
    stderr: Captured,
    large_input: Vec<u8>,
}

/// One input on its way to an outcome.
#[derive(Clone, Copy)]
struct Attempt<'a> {
    task: Task<'a>,
    input: Loaded<'a>,
    /// `None` if the output is not to be judged.
    expected: Option<Loaded<'a>>,
    arguments: &'a [OsString],
    /// The built-in problem that the case's folder is named after.
    hint: Option<Builtin>,
}

impl Worker {
    pub(crate) fn new(executor: Box<dyn Executor>) -> Self {
        let (output, stderr, large_input, input, expected, folder) = Default::default();
        Self { state: State { executor, output, stderr, large_input }, input, expected, folder }
    }

    pub(crate) fn executor(&mut self) -> &mut dyn Executor {
        &mut *self.state.executor
    }

    /// Grades a case from its files.
    pub(crate) fn grade(&mut self, task: Task, case: &Case) -> Outcome {
        if !Arc::ptr_eq(&self.folder.0, case.folder()) {
            self.folder = (case.folder().clone(), Builtin::of_folder(case.folder()));
        }
        let hint = self.folder.1;
        let mut load_and_run = || {
            let expected = case.expected().map_err(|cause| Reason::BadCase(cause.to_string()))?;
            let input = case.input();
            let input = Loaded::case_file("input", &input, &mut self.input)?;
            let expected = Loaded::case_file("expected file", &expected, &mut self.expected)?;
            expected.check_size("expected file")?;
            let expected = Some(expected);
            Ok(self.state.run(Attempt { task, input, expected, arguments: &[], hint }))
        };
        load_and_run().unwrap_or_else(|reason: Reason| {
            let builtin = task.judge.builtin.or(hint.filter(|_| task.solution.is_builtin()));
            Outcome { problem: builtin.map(Builtin::name), ..reason.into() }
        })
    }

    /// Grades an input that is in no test set.
    pub(crate) fn try_input(&mut self, task: Task, input: Loaded, expected: Loaded) -> Outcome {
        self.state.run(Attempt {
            task,
            input,
            expected: Some(expected),
            arguments: &[],
            hint: None,
        })
    }

    /// Runs a solution without judging what it prints. `AC` means that it ended well.
    pub(crate) fn produce(&mut self, task: Task, input: Loaded, arguments: &[OsString]) -> Outcome {
        self.state.run(Attempt { task, input, expected: None, arguments, hint: None })
    }

    /// What the last solution printed.
    pub(crate) fn output(&self) -> Content<'_> {
        self.state.output.content()
    }

    /// What the last solution wrote on standard error.
    pub(crate) fn stderr(&self) -> &Captured {
        &self.state.stderr
    }
}

impl State {
    fn run(&mut self, attempt: Attempt) -> Outcome {
        let mut output = match std::mem::take(&mut self.output) {
            Output::Bytes(bytes) => bytes,
            Output::File { .. } => Vec::new(),
        };
        output.clear();
        self.stderr = Captured::default();
        let named = attempt.task.judge.builtin;
        match &attempt.task.solution.runnable {
            Runnable::InProcess(solution) => self.in_process(attempt, &**solution, output),
            Runnable::SelfTimed(program) => {
                let builtin = named.or_else(|| recognise(attempt)).or(attempt.hint);
                about(builtin, self.self_timed(attempt, program, builtin))
            }
            Runnable::External(program) => {
                let builtin = named.or_else(|| recognise(attempt));
                about(builtin, self.external(attempt, program, builtin))
            }
            Runnable::Unbuilt { verdict, line, .. } => {
                let reason = Reason::Unbuilt { verdict: *verdict, line: line.clone() };
                about(named.or_else(|| recognise(attempt)), Err(reason))
            }
        }
    }

    /// Tries each built-in problem that the input may be of, until one's parser accepts it.
    fn in_process(
        &mut self,
        attempt: Attempt,
        solution: &dyn InProcess,
        mut output: Vec<u8>,
    ) -> Outcome {
        let named = attempt.task.judge.builtin.or(attempt.hint);
        let likeliest = named.map_or_else(|| Builtin::resembling(attempt.input.head), Ok);
        let candidates = Builtin::all(likeliest.as_ref().ok().copied());
        let mut first_refusal = None;
        for builtin in candidates.take(if named.is_some() { 1 } else { usize::MAX }) {
            let solved = attempt.input.whole(builtin, &mut self.large_input).and_then(|text| {
                solution.solve(builtin.name(), text, &mut output).map_err(Reason::BadCase)
            });
            match solved {
                Ok(solved) => {
                    self.output = Output::Bytes(output);
                    let usage = Usage {
                        time_us: solved.time_us,
                        cpu_us: solved.cpu_us,
                        ..Usage::default()
                    };
                    let reason = solved.unofficial.map_or(Reason::Right, Reason::Unofficial);
                    let ran = Outcome { usage, ..reason.into() };
                    return about(Some(builtin), Ok(self.judge(attempt, Some(builtin), ran)));
                }
                Err(reason) => drop(first_refusal.get_or_insert(reason)),
            }
        }
        match likeliest {
            Ok(builtin) => about(Some(builtin), Err(first_refusal.unwrap_or_default())),
            Err(cause) => Reason::NotBuiltin(cause).into(),
        }
    }

    fn self_timed(
        &mut self,
        attempt: Attempt,
        program: &Program,
        builtin: Option<Builtin>,
    ) -> Result<Outcome, Reason> {
        let Attempt { task, input, .. } = attempt;
        let builtin = builtin.map_or_else(|| Builtin::resembling(input.head), Ok);
        let builtin = builtin.map_err(Reason::NotBuiltin)?;
        builtin.validate(input.whole(builtin, &mut self.large_input)?).map_err(Reason::BadCase)?;
        let name = [builtin.name().into()];
        let ran = batch::run(&mut *self.executor, task, program, &name, input.cleaned(true))?;
        ran.fault.map_or(Ok(()), Err)?;
        let timed = batch::reported_times(&ran.finished)?;
        self.output = ran.finished.stdout;
        Ok(self.judge(attempt, Some(builtin), timed))
    }

    fn external(
        &mut self,
        attempt: Attempt,
        program: &Program,
        builtin: Option<Builtin>,
    ) -> Result<Outcome, Reason> {
        let Attempt { task, input, expected, arguments, .. } = attempt;
        input.check_size("input")?;
        let stdin = input.cleaned(builtin.is_some());
        if let Some((interactor, expected)) = task.judge.interactor.as_ref().zip(expected) {
            let files = [stdin, expected.as_answer(task.judge, builtin.is_some())];
            let interaction = Interaction { task, interactor, program, files };
            let (outcome, stderr) = interaction.judge(&mut *self.executor)?;
            self.stderr = stderr;
            return Ok(outcome);
        }
        let batch::Ran { mut finished, fault } =
            batch::run(&mut *self.executor, task, program, arguments, stdin)?;
        let ran = Outcome { usage: (&finished).into(), ..fault.unwrap_or(Reason::Right).into() };
        // This looks into the solution's folder, which a checker's run would empty.
        let opens = (program.may_open_files() || ran.status() == Status::Fail)
            .then(|| batch::opened_files(&mut *self.executor, task, program, &finished));
        self.output = std::mem::take(&mut finished.stdout);
        self.stderr = finished.stderr;
        let mut outcome = self.judge(attempt, builtin, ran);
        if outcome.status() == Status::Fail {
            outcome.opens = opens.unwrap_or_default();
        }
        if matches!(outcome.status(), Status::Fail | Status::Error) {
            outcome.context.extend(crash::context(&self.stderr));
        }
        Ok(outcome)
    }

    /// Judges the output of a solution that `ran`, unless it has failed already.
    fn judge(&mut self, attempt: Attempt, builtin: Option<Builtin>, ran: Outcome) -> Outcome {
        let Attempt { task, input, expected, .. } = attempt;
        let Some(expected) = expected else { return ran };
        let output = self.output.content();
        let subtests = || task.judge.comparer.subtests(expected.content(), output).ok().flatten();
        if ran.status() != Status::Pass {
            // None may be right only because its output was still in a buffer.
            let count = task.judge.checker.is_none().then(subtests).flatten();
            let subtests = count.filter(|it| it.right() > 0 && ran.status() == Status::Fail);
            return Outcome { subtests: subtests.map(Box::new), ..ran };
        }
        if let Some(checker) = &task.judge.checker {
            let is_builtin = builtin.is_some();
            let files = [input.cleaned(is_builtin), expected.as_answer(task.judge, is_builtin)];
            let ruling = checker.check(&mut *self.executor, task, files, output);
            let Ruling { reason, score } = ruling.unwrap_or_else(Into::into);
            return Outcome { reason, score, ..ran };
        }
        match task.judge.comparer.compare(expected.content(), output) {
            Ok(None) => ran,
            Ok(Some(difference)) => Outcome {
                reason: Reason::Differs(difference.describe(|word| builtin?.label(word))),
                subtests: subtests().map(Box::new),
                context: difference.context.lines().map(String::from).collect(),
                ..ran
            },
            Err(error) => Outcome { reason: Reason::internal("compare the output")(error), ..ran },
        }
    }
}

/// The built-in problem whose parser accepts the input. Nothing less is evidence of one.
fn recognise(attempt: Attempt) -> Option<Builtin> {
    let Loaded { head, size: None, .. } = attempt.input else {
        // It is larger than any official input, so only its start is looked at.
        return attempt.hint.filter(|it| it.flaw_in_start(attempt.input.head).is_none());
    };
    let likeliest = attempt.hint.or_else(|| Builtin::resembling(&head[..head.len().min(256)]).ok());
    Builtin::all(likeliest).find(|builtin| builtin.accepts(head))
}

fn about(builtin: Option<Builtin>, result: Result<Outcome, Reason>) -> Outcome {
    Outcome { problem: builtin.map(Builtin::name), ..result.unwrap_or_else(Into::into) }
}
