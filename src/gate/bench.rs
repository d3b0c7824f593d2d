//! Times solutions with repeats, and compares two of them in pairs.

use std::time::{Duration, Instant, SystemTime};

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::Baseline;
use super::compare::{Pairs, Sample, compare};
use super::staging::staged;
use crate::engine::{GO_ON, Plan};
use crate::games::Random;
use crate::model::comparison::Comparison;
use crate::model::run::{Kind, short};
use crate::model::units::{quantile, sorted};
use crate::model::{Error, Result, Row, Run, Status, Timing};
use crate::problem::discover::Case;
use crate::program::{Runnable, Simulator, Solution};
use crate::text::show;

/// The chance of a wrong interval, over all the looks at a comparison together.
const RISK: f64 = 0.01;
const FIRST_ROUNDS: usize = 10;

#[derive(Clone, Copy)]
pub(crate) struct Schedule<'a> {
    /// Repeats per case, before any are added.
    pub(crate) rounds: Option<usize>,
    /// How long a comparison may go on adding rounds.
    pub(crate) budget: Duration,
    pub(crate) margin: f64,
    /// `None` if memory is not gated.
    pub(crate) memory_margin: Option<f64>,
    /// Wrong answers that this excuses are left out, and do not prevent a comparison.
    pub(crate) baseline: Option<&'a Baseline>,
}

/// The solution to compare with.
pub(crate) struct OldSide {
    pub(crate) solution: Solution,
    pub(crate) commit: Option<String>,
}

/// Measurements in progress. `rows` and `samples` go by case, then by side.
struct Bench<'a> {
    plan: &'a Plan<'a>,
    cases: &'a [Case],
    sides: Vec<Solution>,
    paired: bool,
    jobs: usize,
    rows: Vec<Row>,
    samples: Vec<Vec<Sample>>,
    rounds: usize,
    random: Random,
}

/// Times `solutions`, and if there is an `old` side, compares the one solution with it.
pub(crate) fn bench(
    plan: &Plan,
    cases: &[Case],
    solutions: &[Solution],
    old: Option<&OldSide>,
    schedule: Schedule,
) -> Result<Run> {
    let started = Instant::now();
    let mut sides: Vec<Solution> =
        solutions.iter().chain(old.map(|old| &old.solution)).cloned().collect();
    for side in sides.iter_mut().filter(|side| matches!(side.runnable, Runnable::InProcess(_))) {
        side.runnable = Simulator::Repeated.into();
    }
    // Grading is the warm-up.
    let rows = plan.grade(cases, &sides, GO_ON);
    let seed = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64);
    let mut bench = Bench {
        plan,
        cases,
        paired: old.is_some(),
        jobs: plan.jobs(&sides),
        sides,
        samples: vec![Vec::new(); rows.len()],
        rows,
        rounds: 0,
        random: Random::seed_from_u64(seed),
    };
    plan.progress.begin("timing", 0);
    let timing_started = Instant::now();
    bench.add_rounds(schedule.rounds.unwrap_or(FIRST_ROUNDS));

    let mut comparison = None;
    if let Some(old) = old {
        // Each look spends half the risk that is left, so that looking again adds no false alarms.
        let mut risk = if schedule.budget.is_zero() { RISK } else { RISK / 2.0 };
        loop {
            comparison = bench.compare(old, schedule, risk);
            let per_round = timing_started.elapsed().as_secs_f64() / bench.rounds as f64;
            let affordable = (schedule.budget.saturating_sub(started.elapsed()).as_secs_f64()
                / per_round) as usize;
            let undecided = comparison.as_ref().is_some_and(Comparison::is_open);
            if !undecided || affordable < bench.rounds.div_ceil(4) || plan.progress.cancel.is_due()
            {
                break;
            }
            bench.add_rounds(bench.rounds.min(affordable));
            risk /= 2.0;
        }
        bench.check_old_side(old)?;
    }
    let lacks_memory = |row: &Row| row.status == Status::Pass && row.memory_kib.is_none();
    if schedule.memory_margin.is_some() && bench.rows.iter().any(lacks_memory) {
        return Err(Error::new(
            "memory cannot be gated: the built-in simulators have no figure for it",
        )
        .hint("Leave out --max-memory-growth, or compare two programs of your own."));
    }
    let mut run = plan.finish(Kind::Bench, solutions, bench.into_rows(solutions.len()));
    run.comparison = comparison.filter(|_| run.interrupted.is_none());
    Ok(run)
}

impl Bench<'_> {
    fn rows_of(&self, case: usize) -> &[Row] {
        &self.rows[case * self.sides.len()..][..self.sides.len()]
    }

    /// The sides that are still right on `case`.
    fn right_sides(&self, case: usize) -> Vec<usize> {
        (0..self.sides.len())
            .filter(|&side| self.rows_of(case)[side].status == Status::Pass)
            .collect()
    }

    /// The sides as they run in the next rounds: fresh copies, if every copy works.
    fn stage(&self) -> Vec<Solution> {
        let case =
            (0..self.cases.len()).find(|&case| self.right_sides(case).len() == self.sides.len());
        let copy = |side: &Solution| {
            let (copy, case) = (staged(side, &self.plan.tools)?, &self.cases[case?]);
            let (plan, task) = (self.plan, self.plan.task_on(&copy, case));
            let outcome = plan.pool().with_worker(|worker| plan.grade_case(worker, task, case));
            (outcome.status() == Status::Pass).then_some(copy)
        };
        let copies = self.paired.then(|| self.sides.iter().map(copy).collect::<Option<_>>());
        copies.flatten().unwrap_or_else(|| self.sides.clone())
    }

    fn add_rounds(&mut self, count: usize) {
        /// Where a copy lands in memory biases it a little, so no copy is used for long.
        const ROUNDS_PER_COPY: usize = 5;
        let target = self.rounds + count;
        let timed =
            (0..self.cases.len()).filter(|&case| !self.right_sides(case).is_empty()).count();
        self.plan.progress.go_on("timing", timed * target);
        while self.rounds < target && !self.plan.progress.cancel.is_due() {
            self.run_rounds(ROUNDS_PER_COPY.min(target - self.rounds));
        }
    }

    /// Runs the sides back to back on each case, with the cases and the order of the sides shuffled.
    fn run_rounds(&mut self, count: usize) {
        let (plan, sides) = (self.plan, self.stage());
        let mut turns: Vec<(usize, Vec<usize>)> = Vec::new();
        for case in (0..self.cases.len()).cycle().take(count * self.cases.len()) {
            let mut order = self.right_sides(case);
            order.shuffle(&mut self.random);
            turns.extend((!order.is_empty()).then_some((case, order)));
        }
        turns.shuffle(&mut self.random);
        let results = plan.pool().map(self.jobs, &turns, |worker, (case, order)| {
            let mut rows = vec![Row::default(); order.len()];
            for (&side, row) in
                order.iter().zip(&mut rows).take_while(|_| !plan.progress.cancel.is_due())
            {
                let (case, side) = (&self.cases[*case], &sides[side]);
                let outcome = plan.grade_case(worker, plan.task_on(side, case), case);
                *row = outcome.row(case.name.clone(), side.name.clone());
            }
            plan.progress.step(!rows.iter().any(Row::went_wrong));
            rows
        });
        for ((case, order), rows) in turns.iter().zip(results) {
            let complete = rows.iter().all(|row| row.status == Status::Pass);
            for (side, row) in order.iter().zip(rows) {
                let at = case * sides.len() + side;
                let known = &mut self.rows[at];
                if row.went_wrong() {
                    *known =
                        Row { case: known.case.clone(), solution: known.solution.clone(), ..row };
                } else if complete && let Some((wall_us, cpu_us)) = row.time_us.zip(row.cpu_us) {
                    known.memory_kib = known.memory_kib.max(row.memory_kib);
                    // Windows counts CPU time in steps of 16 ms, which would hide any slowdown.
                    let cpu_us = if cfg!(windows) { wall_us } else { cpu_us };
                    self.samples[at].push(Sample { wall_us, cpu_us, memory_kib: row.memory_kib });
                }
            }
        }
        self.rounds += count;
    }

    /// `None` if the new solution is wrong anywhere, or no case has pairs.
    fn compare(&self, old: &OldSide, schedule: Schedule, risk: f64) -> Option<Comparison> {
        let baseline = schedule.baseline;
        let is_wrong = |row: &Row| {
            row.status == Status::Fail && !baseline.is_some_and(|it| it.excuses(row, 1))
        };
        if self.rows.iter().step_by(2).any(is_wrong) {
            return None;
        }
        let compared = (0..self.cases.len()).filter(|&case| {
            self.right_sides(case).len() == 2 && !self.samples[2 * case].is_empty()
        });
        let pairs = Vec::from_iter(compared.map(|case| Pairs {
            case: &self.cases[case].name,
            new: &self.samples[2 * case],
            old: &self.samples[2 * case + 1],
        }));
        (!pairs.is_empty()).then(|| compare(&pairs, old, schedule, self.rounds, risk))
    }

    /// The old solution may be wrong on some cases, which the new one mends; but not on all.
    fn check_old_side(&self, old: &OldSide) -> Result<()> {
        let olds = || {
            self.rows.chunks(2).filter(|pair| pair[0].status == Status::Pass).map(|pair| &pair[1])
        };
        let Some(first) = olds().find(|row| row.went_wrong()) else { return Ok(()) };
        let wrong = olds().filter(|row| row.went_wrong()).count();
        let at =
            old.commit.as_deref().map(|hash| format!(" at {}", short(hash))).unwrap_or_default();
        let (name, example) = (
            format!("{}{at}", show::line(&old.solution.name)),
            format!("{} on {}: {}", first.code(), show::line(&first.case), first.detail),
        );
        if wrong == olds().count() {
            return Err(Error::new(format!(
                "nothing to compare with: {name} passes none of the cases"
            ))
            .hint(&example));
        }
        let count = show::count(wrong, "case");
        self.plan
            .progress
            .note(format!("{name} is wrong on {count}, left out of the comparison; {example}"));
        Ok(())
    }

    /// The rows of the first `solutions` sides, with medians for times.
    fn into_rows(self, solutions: usize) -> Vec<Row> {
        let sides = self.sides.len();
        let rows = self
            .rows
            .into_iter()
            .zip(self.samples)
            .enumerate()
            .filter(|(at, _)| at % sides < solutions);
        let summarise = |(_, (mut row, samples)): (usize, (Row, Vec<Sample>))| {
            let wall = sorted(samples.iter().map(|sample| sample.wall_us));
            let cpu = sorted(samples.iter().map(|sample| sample.cpu_us));
            let quartiles = quantile(&cpu, 0.25).zip(quantile(&cpu, 0.75));
            if let Some((cpu_low_us, cpu_high_us)) =
                quartiles.filter(|_| row.status == Status::Pass)
            {
                (row.time_us, row.cpu_us) = (quantile(&wall, 0.5), quantile(&cpu, 0.5));
                row.timing =
                    Some(Box::new(Timing { rounds: samples.len(), cpu_low_us, cpu_high_us }));
            }
            row
        };
        rows.map(summarise).collect()
    }
}
