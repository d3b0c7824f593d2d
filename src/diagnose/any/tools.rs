//! The programs that stand for a problem: its reference, its generator and its validators.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use super::space::{Input, Origin};
use crate::engine::Plan;
use crate::exec::{End, Limits};
use crate::judge::{Judge, Loaded, Outcome, Reason, Task, Worker};
use crate::model::{Cancel, Error, Result, Status, cause};
use crate::program::{Program, Runnable, Solution};
use crate::text::show;

pub(crate) struct Tool {
    role: &'static str,
    solution: Solution,
    judge: Judge,
}

impl Tool {
    /// It is not what is being tested, so tight limits are not held against it.
    fn new(plan: &Plan, role: &'static str, name: String, program: Program) -> Self {
        let (theirs, usual) = (plan.judge.limits, Limits::default());
        let share = plan.engine.memory / plan.pool().size() as u64;
        let limits = Limits {
            cpu: theirs.cpu.max(usual.cpu),
            memory: theirs.memory.max(usual.memory.min(share)),
            output: theirs.output.max(usual.output),
        };
        let solution = Solution::new(name, Runnable::External(program));
        Self { role, solution, judge: Judge { limits, ..Judge::default() } }
    }

    fn build(plan: &Plan, role: &'static str, path: &Path) -> Result<Self> {
        Ok(Self::new(plan, role, show::path(path), plan.tool(role, path)?))
    }

    /// Such as "the reference slow.py".
    pub(crate) fn title(&self) -> String {
        format!("the {} {}", self.role, self.solution.name)
    }

    pub(crate) fn failure(&self, place: &str, outcome: &Outcome) -> Error {
        let row = outcome.unnamed_row();
        Error::new(format!("{} failed on {place}: {}", self.title(), row.detail)).hint(&row.context)
    }

    fn run(
        &self,
        worker: &mut Worker,
        stop: &Cancel,
        input: &[u8],
        arguments: &[OsString],
    ) -> Outcome {
        worker.produce(
            Task::new(&self.judge, &self.solution, stop),
            Loaded::bytes(input),
            arguments,
        )
    }
}

pub(super) fn printed(worker: &Worker) -> Result<Vec<u8>> {
    let unreadable = |error| Error::new(format!("cannot read an output: {}", cause(&error)));
    worker.output().start(u64::MAX).map_err(unreadable)
}

pub(crate) struct Generator(Tool);

impl Generator {
    pub(crate) fn new(plan: &Plan, path: &Path) -> Result<Self> {
        Tool::build(plan, "generator", path).map(Self)
    }

    /// The inputs of those of `seeds` that there was time for, and the first failure.
    pub(crate) fn inputs(
        &self,
        plan: &Plan,
        stop: &Cancel,
        seeds: &[u64],
    ) -> (Vec<Input>, Option<Error>) {
        let input = |worker: &mut Worker, &seed: &u64| {
            Ok(self
                .input(plan, worker, stop, seed)?
                .map(|bytes| Input::new(bytes, Origin::Seed(seed))))
        };
        let (mut inputs, mut first_error) = (Vec::new(), None);
        for result in plan.pool().map(plan.pool().size(), seeds, input) {
            match result {
                Ok(input) => inputs.extend(input),
                Err(error) => drop(first_error.get_or_insert(error)),
            }
        }
        (inputs, first_error)
    }

    /// `None` if it was stopped first.
    fn input(
        &self,
        plan: &Plan,
        worker: &mut Worker,
        stop: &Cancel,
        seed: u64,
    ) -> Result<Option<Vec<u8>>> {
        let began = Instant::now();
        let outcome = self.0.run(worker, stop, b"", &[seed.to_string().into()]);
        match outcome.status() {
            Status::Pass => printed(worker).map(Some),
            Status::Skipped => {
                plan.warn_if_cut_short(began, &format!("{}, on seed {seed}", self.0.title()));
                Ok(None)
            }
            _ => {
                let error = self.0.failure(&format!("seed {seed}"), &outcome);
                Err(error.hint("A generator gets a seed as its argument, and prints one input."))
            }
        }
    }
}

pub(crate) struct Reference {
    pub(crate) tool: Tool,
    /// The problem's own way of judging, under the reference's limits.
    judge: Judge,
}

impl Reference {
    pub(crate) fn new(plan: &Plan, path: &Path) -> Result<Self> {
        let program = plan.tool("reference", path)?;
        let output_file =
            plan.judge.output_file.clone().filter(|_| program.opened.output.is_some());
        let mut tool = Tool::new(plan, "reference", show::path(path), program);
        tool.judge.input_file = plan.judge.input_file.clone();
        tool.judge.output_file = output_file.clone();
        let judge = Judge { limits: tool.judge.limits, output_file, ..plan.judge.clone() };
        Ok(Self { tool, judge })
    }

    /// How it ended, and its answer if it ended well. It gets no more CPU time than `limit`.
    ///
    /// An interactive problem has no answer but that the interactor is content.
    pub(crate) fn answer(
        &self,
        worker: &mut Worker,
        stop: &Cancel,
        input: &[u8],
        limit: Option<Duration>,
    ) -> Result<(Outcome, Option<Vec<u8>>)> {
        let is_interactive = self.judge.interactor.is_some();
        let mut judge = if is_interactive { &self.judge } else { &self.tool.judge }.clone();
        judge.limits.cpu = judge.limits.cpu.min(limit.unwrap_or(Duration::MAX));
        let (task, input) = (Task::new(&judge, &self.tool.solution, stop), Loaded::bytes(input));
        let outcome = match is_interactive {
            true => worker.try_input(task, input, Loaded::bytes(b"")),
            false => worker.produce(task, input, &[]),
        };
        let answer = (outcome.status() == Status::Pass).then(|| printed(worker)).transpose()?;
        Ok((outcome, answer))
    }

    /// Judges it as a solution.
    pub(crate) fn grade(
        &self,
        worker: &mut Worker,
        stop: &Cancel,
        input: &[u8],
        answer: &[u8],
    ) -> Outcome {
        let task = Task::new(&self.judge, &self.tool.solution, stop);
        worker.try_input(task, Loaded::bytes(input), Loaded::bytes(answer))
    }

    /// Refuses a reference that would fail by its own `answer`. With a checker there may be several
    /// right answers, so that it may vary.
    pub(crate) fn vouch(
        &self,
        plan: &Plan,
        stop: &Cancel,
        input: &[u8],
        answer: &[u8],
        place: &str,
    ) -> Result<()> {
        let outcome = plan.pool().with_worker(|worker| self.grade(worker, stop, input, answer));
        match outcome.reason {
            Reason::Differs(_) => {
                let title = self.tool.title();
                Err(Error::new(format!("the output of {title} varies between runs, on {place}"))
                    .hint("If several answers are right, judge them with --checker."))
            }
            _ if matches!(outcome.status(), Status::Pass | Status::Skipped) => Ok(()),
            _ => Err(self.tool.failure(place, &outcome)),
        }
    }
}

/// What the validators say of an input.
pub(crate) enum Validity {
    Valid,
    /// With the validator's title, and how it ended.
    Invalid(String, Box<Outcome>),
    Stopped,
}

#[derive(Default)]
pub(crate) struct Validators(Vec<Tool>);

impl Validators {
    pub(crate) fn new(plan: &Plan, path: Option<&Path>) -> Result<Self> {
        path.into_iter()
            .map(|path| Tool::build(plan, "validator", path))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn check(
        &self,
        worker: &mut Worker,
        stop: &Cancel,
        input: &[u8],
    ) -> Result<Validity> {
        for tool in &self.0 {
            let outcome = tool.run(worker, stop, input, &[]);
            match outcome.reason {
                Reason::Right | Reason::Crashed { end: End::Code(42), .. } => {}
                Reason::Cancelled => return Ok(Validity::Stopped),
                Reason::Crashed { .. } => {
                    return Ok(Validity::Invalid(tool.title(), outcome.into()));
                }
                _ => {
                    return Err(tool.failure(
                        &format!("the input \"{}\"", show::preview(input, 40)),
                        &outcome,
                    ));
                }
            }
        }
        Ok(Validity::Valid)
    }
}
