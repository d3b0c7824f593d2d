//! The programs that stand for a problem: its reference, its generator and its validators.

use std::path::Path;
use std::time::{Duration, Instant};

use super::space::{Input, Origin};
use crate::engine::Plan;
use crate::exec::{Content, Limits};
use crate::judge::{self, Judge, Loaded, Outcome, Reason, Task, Validator, Validity, Worker};
use crate::model::{Cancel, Error, Result, Status, cause};
use crate::program::{Runnable, Solution};
use crate::text::show;

pub(crate) struct Tool {
    role: &'static str,
    solution: Solution,
    judge: Judge,
}

impl Tool {
    /// It is not what is being tested, so tight limits are not held against it.
    fn new(plan: &Plan, role: &'static str, solution: Solution) -> Self {
        let (theirs, usual) = (plan.judge.limits, Limits::default());
        let share = plan.engine.memory / plan.pool().size() as u64;
        let limits = Limits {
            cpu: theirs.cpu.max(usual.cpu),
            memory: theirs.memory.max(usual.memory.min(share)),
            output: theirs.output.max(usual.output),
        };
        Self { role, solution: solution.warmed(), judge: Judge { limits, ..Judge::default() } }
    }

    /// Such as "the reference slow.py".
    pub(super) fn title(&self) -> String {
        format!("the {} {}", self.role, show::line(&self.solution.name))
    }

    pub(super) fn failure(&self, place: &str, outcome: &Outcome) -> Error {
        let row = outcome.unnamed_row();
        Error::new(format!("{} failed on {place}: {}", self.title(), row.detail)).hint(&row.context)
    }
}

fn whole(content: Content) -> Result<Vec<u8>> {
    let unreadable = |error| Error::new(format!("cannot read an output: {}", cause(&error)));
    content.start(u64::MAX).map_err(unreadable)
}

pub(crate) struct Generator(Tool);

impl Generator {
    pub(crate) fn new(plan: &Plan, path: &Path) -> Result<Self> {
        let program = Runnable::External(plan.tool("generator", path)?);
        Ok(Self(Tool::new(plan, "generator", Solution::new(show::path(path), program))))
    }

    /// The inputs of those of `seeds` that there was time for, and the first failure.
    pub(crate) fn inputs(
        &self,
        plan: &Plan,
        stop: &Cancel,
        seeds: &[u64],
    ) -> (Vec<Input>, Option<Error>) {
        let input = |worker: &mut Worker, &seed: &u64| self.input(plan, worker, stop, seed);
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
    ) -> Result<Option<Input>> {
        if stop.is_due() {
            return Ok(None);
        }
        let (began, task) = (Instant::now(), Task::new(&self.0.judge, &self.0.solution, stop));
        let outcome = worker.produce(task, Loaded::bytes(b""), &[seed.to_string().into()]);
        match outcome.status() {
            Status::Pass => Ok(Some(Input::new(whole(worker.output())?, Origin::Seed(seed)))),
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
    pub(super) tool: Tool,
    /// The problem's own way of judging, under the reference's limits.
    judge: Judge,
    /// As `grade` would start it.
    cold: Solution,
}

impl Reference {
    pub(crate) fn new(plan: &Plan) -> Result<Self> {
        let solution = plan.reference()?.ok_or_else(|| {
            Error::new("there is no right solution to compare with")
                .hint("Name one with --reference.")
        })?;
        let writes_file =
            matches!(&solution.runnable, Runnable::External(it) if it.opened.output.is_some());
        let output_file = plan.judge.output_file.clone().filter(|_| writes_file);
        let mut tool = Tool::new(plan, "reference", solution.clone());
        tool.judge.input_file = plan.judge.input_file.clone();
        tool.judge.output_file = output_file.clone();
        let judge = Judge { limits: tool.judge.limits, output_file, ..plan.judge.clone() };
        Ok(Self { tool, judge, cold: solution })
    }

    /// How it ended, and its answer if it ended well. It gets no more CPU time than `limit`.
    ///
    /// The answer to an interactive input is what the interactor wrote down, if anything.
    pub(super) fn answer(
        &self,
        worker: &mut Worker,
        stop: &Cancel,
        input: &[u8],
        limit: Option<Duration>,
    ) -> Result<(Outcome, Option<Vec<u8>>)> {
        let is_interactive = self.judge.interactor.is_some();
        let judge = if is_interactive { &self.judge } else { &self.tool.judge };
        let mut judge = Judge { checker: None, ..judge.clone() };
        judge.limits.cpu = judge.limits.cpu.min(limit.unwrap_or(Duration::MAX));
        let (task, input) = (Task::new(&judge, &self.tool.solution, stop), Loaded::bytes(input));
        let outcome = match is_interactive {
            true => worker.try_input(task, input, Loaded::bytes(b"")),
            false => worker.produce(task, input, &[]),
        };
        let log = is_interactive.then(|| judge::interactor_log(worker.executor())).flatten();
        let answer = log.as_deref().map_or(worker.output(), Content::File);
        let answer = (outcome.status() == Status::Pass).then(|| whole(answer)).transpose()?;
        Ok((outcome, answer))
    }

    /// Judges it as a solution.
    pub(super) fn grade(
        &self,
        plan: &Plan,
        worker: &mut Worker,
        stop: &Cancel,
        input: &Input,
        answer: &[u8],
    ) -> Outcome {
        let mut judge = self.judge.clone();
        input.adjust(plan, &mut judge);
        let task = Task::new(&judge, &self.cold, stop);
        worker.try_input(task, Loaded::bytes(&input.bytes), Loaded::bytes(answer))
    }

    /// Refuses a reference that would fail by its own `answer`, before a solution is blamed by it.
    pub(crate) fn vouch(
        &self,
        plan: &Plan,
        stop: &Cancel,
        input: &Input,
        answer: &[u8],
    ) -> Result<()> {
        let outcome =
            plan.pool().with_worker(|worker| self.grade(plan, worker, stop, input, answer));
        match outcome.reason {
            Reason::Differs(_) => {
                let (title, place) = (self.tool.title(), input.place());
                Err(Error::new(format!("the output of {title} varies between runs, on {place}"))
                    .hint("If several answers are right, judge them with --checker."))
            }
            _ if matches!(outcome.status(), Status::Pass | Status::Skipped) => Ok(()),
            _ => Err(self.tool.failure(&input.place(), &outcome)),
        }
    }
}

pub(crate) struct Validators {
    /// Each with its index among the problem's.
    all: Vec<(usize, Validator)>,
}

impl Validators {
    pub(crate) fn new(plan: &Plan) -> Result<Self> {
        let warmed = |(index, it): (usize, Validator)| {
            (index, Validator { program: it.program.warmed(), ..it })
        };
        Ok(Self { all: plan.validators()?.into_iter().map(warmed).collect() })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// A test is held to the bounds of its own group. Any other input is held to those of the last
    /// group, which are as a rule the widest, or else to those of the test that it was shrunk from.
    pub(super) fn check(
        &self,
        plan: &Plan,
        worker: &mut Worker,
        stop: &Cancel,
        input: &Input,
    ) -> Validity {
        let problem = &plan.problem;
        let last =
            problem.package.as_ref().and_then(|it| it.tests.last()).map(|test| &test.checking);
        let last = last.filter(|_| input.answer.is_none());
        let mut groups: Vec<_> = last.into_iter().chain(&input.checking).map(Some).collect();
        groups.dedup();
        groups.extend(groups.is_empty().then_some(None));
        let mut validity = Validity::Valid;
        for checking in groups {
            let check = |(index, validator): &(usize, Validator)| {
                let arguments =
                    checking.map_or(&[][..], |it| problem.validator_arguments(it, *index));
                validator.check(worker.executor(), Loaded::bytes(&input.bytes), arguments, stop)
            };
            validity = self
                .all
                .iter()
                .map(check)
                .find(|it| *it != Validity::Valid)
                .unwrap_or(Validity::Valid);
            if !matches!(validity, Validity::Invalid(_)) {
                break;
            }
        }
        validity
    }
}
