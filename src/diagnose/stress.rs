//! Finds an input on which a solution and a reference differ, for any problem.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::engine::Plan;
use crate::exec::Limits;
use crate::judge::{Judge, Loaded, Task, Worker};
use crate::model::{Cancel, Error, Result, Row, Status, cause};
use crate::program::{Runnable, Solution};
use crate::text::show;

/// How many more seeds are tried after the first failure, in case one gives a smaller input.
const SEEDS_AFTER_FAILURE: u64 = 200;

pub(crate) struct Failure {
    pub(crate) seed: u64,
    pub(crate) input: Vec<u8>,
    pub(crate) expected: Vec<u8>,
    pub(crate) actual: Vec<u8>,
    pub(crate) row: Row,
    /// Whether running it again gave another result.
    pub(crate) varies: bool,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) passed: u64,
    pub(crate) smallest: Option<Failure>,
    /// The first failing seed's place in the order.
    first_failure: Option<u64>,
    inputs: foldhash::HashSet<blake3::Hash>,
    /// Set if the generator, the reference or the checker failed.
    pub(crate) error: Option<Error>,
}

/// The generator or the reference.
struct Tool {
    role: &'static str,
    solution: Solution,
    judge: Judge,
}

impl Tool {
    /// It is not what is being tested, so tight limits are not held against it.
    fn new(plan: &Plan, role: &'static str, path: &Path, uses_files: bool) -> Result<Self> {
        let program = plan.tool(role, path)?;
        let (theirs, usual) = (plan.judge.limits, Limits::default());
        let memory =
            theirs.memory.max(usual.memory.min(plan.engine.memory / plan.pool().size() as u64));
        let judge = Judge {
            limits: Limits {
                cpu: theirs.cpu.max(usual.cpu),
                memory,
                output: theirs.output.max(usual.output),
            },
            input_file: plan.judge.input_file.clone().filter(|_| uses_files),
            output_file: plan
                .judge
                .output_file
                .clone()
                .filter(|_| uses_files && program.opened.output.is_some()),
            ..Judge::default()
        };
        Ok(Self {
            role,
            solution: Solution::new(show::path(path), Runnable::External(program)),
            judge,
        })
    }

    /// What it prints; `None` if it was stopped first.
    fn ask(
        &self,
        plan: &Plan,
        worker: &mut Worker,
        stop: &Cancel,
        seed: u64,
        input: Option<&[u8]>,
    ) -> Result<Option<Vec<u8>>> {
        let arguments = if input.is_none() { vec![seed.to_string().into()] } else { Vec::new() };
        let task = Task::new(&self.judge, &self.solution, stop);
        let began = Instant::now();
        let row = worker
            .produce(task, Loaded::bytes(input.unwrap_or_default()), &arguments)
            .unnamed_row();
        match row.status {
            Status::Pass => printed(worker).map(Some),
            Status::Skipped => {
                plan.warn_if_cut_short(
                    began,
                    &format!("the {} {}, on seed {seed}", self.role, self.solution.name),
                );
                Ok(None)
            }
            _ => Err(Error::new(format!(
                "the {} {} failed on seed {seed}: {}",
                self.role, self.solution.name, row.detail
            ))
            .hint(&row.context)
            .hint(match input {
                None => "A generator gets a seed as its argument, and prints one input.",
                Some(_) => "A reference reads the generator's input, and prints its answer.",
            })),
        }
    }
}

fn printed(worker: &Worker) -> Result<Vec<u8>> {
    worker
        .output()
        .start(u64::MAX)
        .map_err(|error| Error::new(format!("cannot read an output: {}", cause(&error))))
}

pub(crate) fn stress(
    plan: &Plan,
    solution: &Solution,
    [generator, reference]: [&Path; 2],
    first_seed: u64,
    budget: Duration,
) -> Result<Outcome> {
    let generator = Tool::new(plan, "generator", generator, false)?;
    let reference = Tool::new(plan, "reference", reference, true)?;
    let stop = plan.progress.cancel.at(Instant::now() + budget);
    let task = Task { cancel: &stop, ..plan.task(solution) };
    let shared = Mutex::new(Outcome::default());
    let outcome = || shared.lock().unwrap_or_else(PoisonError::into_inner);
    let goes_on = |&place: &u64| {
        let outcome = outcome();
        !stop.is_due()
            && outcome.error.is_none()
            && outcome.first_failure.is_none_or(|first| place <= first + SEEDS_AFTER_FAILURE)
    };
    let try_seed = |worker: &mut Worker, place: u64| -> Result<()> {
        let seed = first_seed.wrapping_add(place);
        let Some(input) = generator.ask(plan, worker, &stop, seed, None)? else { return Ok(()) };
        let is_smaller = |outcome: &Outcome| {
            outcome
                .smallest
                .as_ref()
                .is_none_or(|best| (input.len(), seed) < (best.input.len(), best.seed))
        };
        if !is_smaller(&outcome()) {
            return Ok(());
        }
        let Some(expected) = reference.ask(plan, worker, &stop, seed, Some(&input))? else {
            return Ok(());
        };
        let began = Instant::now();
        let row =
            worker.try_input(task, Loaded::bytes(&input), Loaded::bytes(&expected)).unnamed_row();
        let actual = if row.status == Status::Fail { printed(worker)? } else { Vec::new() };
        // With a checker there may be several right answers.
        if row.status == Status::Fail
            && plan.judge.checker.is_none()
            && reference
                .ask(plan, worker, &stop, seed, Some(&input))?
                .is_some_and(|again| again != expected)
        {
            let name = &reference.solution.name;
            return Err(Error::new(format!(
                "the output of the reference {name} varies between runs, on seed {seed}"
            ))
            .hint("If several answers are right, judge them with --checker."));
        }
        let mut outcome = outcome();
        match row.status {
            Status::Skipped => {
                plan.warn_if_cut_short(began, &format!("the solution, on seed {seed}"));
                return Ok(());
            }
            Status::Error => return Err(Error::new(format!("on seed {seed}: {}", row.detail))),
            Status::Pass => {
                outcome.passed += 1;
                outcome.inputs.insert(blake3::hash(&input));
            }
            Status::Fail => {
                outcome.first_failure =
                    Some(outcome.first_failure.map_or(place, |first| first.min(place)))
            }
        }
        plan.progress.step(row.status == Status::Pass);
        if row.status == Status::Fail && is_smaller(&outcome) {
            outcome.smallest = Some(Failure { seed, input, expected, actual, row, varies: false });
        }
        Ok(())
    };
    plan.progress.begin("trying seeds", 0);
    plan.pool().each(
        plan.jobs(std::slice::from_ref(solution)),
        (0..).take_while(goes_on),
        |worker, place| {
            if let Err(error) = try_seed(worker, place) {
                outcome().error.get_or_insert(error);
            }
        },
    );

    let mut outcome = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
    if let Some(failure) = &mut outcome.smallest {
        failure.varies = plan
            .pool()
            .with_worker(|worker| (0..4).any(|_| differs_on_rerun(worker, task, failure)));
    }
    if outcome.passed > 10 && outcome.inputs.len() == 1 {
        plan.progress.warn(
            "the generator printed the same input for every seed; the seed is its first argument"
                .into(),
        );
    }
    Ok(outcome)
}

fn differs_on_rerun(worker: &mut Worker, task: Task, failure: &Failure) -> bool {
    if task.cancel.is_due() || failure.row.ran_into_a_limit() {
        return false;
    }
    let row = worker
        .try_input(task, Loaded::bytes(&failure.input), Loaded::bytes(&failure.expected))
        .unnamed_row();
    matches!(row.status, Status::Pass | Status::Fail)
        && (row.verdict != failure.row.verdict
            || printed(worker).is_ok_and(|now| now != failure.actual))
}
