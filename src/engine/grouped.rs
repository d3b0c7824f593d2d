//! Grades solutions on cases that are in groups.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use foldhash::HashMap;

use super::records::Records;
use super::schedule::{Schedule, Turn};
use super::{Listener, Plan};
use crate::exec::paths::Real;
use crate::exec::{Exceeded, Limits};
use crate::judge::{Judge, Outcome, Reason, Role, Task, Worker};
use crate::model::scoring::{CheckerPoints, Mark, Scheme};
use crate::model::terms::Protocol;
use crate::model::{Remark, Row, Verdict};
use crate::problem::discover::Case;
use crate::program::Solution;

/// A solution on its way through the cases, which are known by their index in the scheme.
pub(crate) struct Entry<'a> {
    pub(crate) solution: &'a Solution,
    /// Cases that have a result are not run again.
    pub(crate) results: Vec<Option<Graded>>,
    pub(crate) wanted: Vec<bool>,
    /// A longer time limit for `slow_on`, which holds until a case passes even that.
    pub(crate) leeway: Option<Duration>,
    pub(crate) slow_on: &'a [usize],
    /// Whether it stops at the first case that is cut off for its time.
    pub(crate) ends_at_timeout: bool,
    /// Whether a case was cut off for its time, even with any leeway.
    pub(crate) timed_out: bool,
    /// Whether each case counts, as the last pass left it.
    needed: Vec<bool>,
}

#[derive(Clone)]
pub(crate) struct Graded {
    pub(crate) row: Row,
    /// Whether an interactor rejected it, which stands whatever the solution does afterwards.
    is_final: bool,
}

/// The terms of one pass over the cases.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub(crate) scheme: &'a Scheme,
    /// One for each of the scheme's; `None` for one that this run leaves out.
    pub(crate) cases: &'a [Option<&'a Case>],
    pub(crate) time_limit: Duration,
    /// Whether a group that is lost stops.
    pub(crate) skips: bool,
    pub(crate) listener: Listener<'a>,
}

impl<'a> Entry<'a> {
    pub(crate) fn new(solution: &'a Solution, cases: usize) -> Self {
        Self {
            solution,
            results: vec![None; cases],
            wanted: vec![true; cases],
            leeway: None,
            slow_on: &[],
            ends_at_timeout: false,
            timed_out: false,
            needed: vec![true; cases],
        }
    }

    fn marks(&self, scheme: &Scheme) -> Vec<Option<Mark>> {
        let results = self.results.iter().enumerate();
        results.map(|(case, result)| mark(scheme, case, &result.as_ref()?.row)).collect()
    }

    /// Its row for the case at `place`. One that no longer counted is skipped even if a worker got
    /// to it, so that the rows do not depend on the number of workers.
    pub(crate) fn row(&self, place: usize, case: &Case) -> Row {
        let skipped = || Outcome::default().row(case.name.clone(), self.solution.name.clone());
        match &self.results[place] {
            _ if !self.needed[place] => {
                Row { detail: Row::LOST.into(), remark: Some(Remark::Lost), ..skipped() }
            }
            Some(graded) => Row { case: case.name.clone(), ..graded.row.clone() },
            None => skipped(),
        }
    }
}

fn mark(scheme: &Scheme, case: usize, row: &Row) -> Option<Mark> {
    Some(scheme.mark(case, row.verdict?, row.score))
}

impl Graded {
    /// Makes a run that had more time what it would have been under `limit`.
    pub(crate) fn hold_to(&mut self, limit: Duration) {
        if self.row.cpu_time().is_some_and(|cpu| cpu > limit) && !self.is_final {
            let Row { case, solution, time_us, cpu_us, memory_kib, .. } = self.row.clone();
            let over = Outcome::from(Reason::Exceeded(Exceeded::Cpu(limit)));
            self.row = Row { time_us, cpu_us, memory_kib, ..over.row(case, solution) };
        }
    }
}

impl Plan<'_> {
    /// For each of the scheme's cases, the one of `cases` that it is.
    pub(crate) fn by_place<'b>(&self, scheme: &Scheme, cases: &'b [Case]) -> Vec<Option<&'b Case>> {
        let mut placed = vec![None; scheme.cases.len()];
        for (place, case) in cases.iter().filter_map(|it| Some((self.problem.place(it)?, it))) {
            placed[place] = Some(case);
        }
        placed
    }

    /// Like [`Self::grade`], for a problem whose cases are in groups.
    pub(super) fn grade_in_groups(
        &self,
        scheme: &Scheme,
        solutions: &[Solution],
        listener: Listener,
    ) -> Vec<Row> {
        let cases = self.cases();
        let mut entries: Vec<_> =
            solutions.iter().map(|it| Entry::new(it, scheme.cases.len())).collect();
        let pass = Pass {
            scheme,
            cases: &self.by_place(scheme, &cases),
            time_limit: self.judge.limits.cpu,
            // Where there are no points to lose, each failure is worth knowing.
            skips: scheme.scored && self.problem.terms.all_cases != Some(true),
            listener,
        };
        self.pass("grading", pass, &mut entries);
        let placed = cases.iter().filter_map(|case| Some((self.problem.place(case)?, case)));
        placed.flat_map(|(at, case)| entries.iter().map(move |it| it.row(at, case))).collect()
    }

    /// For each case, all those with the same files and the same checking.
    fn twins(&self, cases: &[Option<&Case>]) -> Vec<Vec<usize>> {
        /// Beyond this many, a case is run again, so that the lists stay short.
        const MOST: usize = 64;
        let mut sets: HashMap<_, Vec<usize>> = HashMap::default();
        for (place, case) in cases.iter().enumerate() {
            let Some((case, Ok(answer))) = case.map(|it| (it, it.expected())) else { continue };
            let checking = self.problem.test(case).map(|test| &test.checking);
            let checking = checking.map(|it| format!("{:?}", (it.comparer, &it.checker_arguments)));
            let files = [case.input(), answer].map(|path| path.real().unwrap_or(path.into()));
            sets.entry((files, checking)).or_default().push(place);
        }
        let mut twins: Vec<Vec<usize>> = (0..cases.len()).map(|place| vec![place]).collect();
        for set in sets.values().flat_map(|set| set.chunks(MOST)) {
            set.iter().for_each(|&place| twins[place] = set.into());
        }
        twins
    }

    /// Runs what each of `entries` still wants.
    pub(crate) fn pass(&self, stage: &str, pass: Pass, entries: &mut [Entry]) {
        let twins = self.twins(pass.cases);
        let mut schedule = Schedule::new(pass.scheme, &twins, pass.skips, &self.progress.cancel);
        for entry in &*entries {
            let wanted =
                entry.wanted.iter().zip(pass.cases).map(|(&it, case)| it && case.is_some());
            schedule.add(entry.marks(pass.scheme), wanted.collect());
        }
        self.progress.begin(stage, schedule.left());
        let solutions: Vec<Solution> = entries.iter().map(|it| it.solution.clone()).collect();
        let (jobs, count) = (self.jobs(&solutions), solutions.len());
        let records = Records::open(self, pass.cases.len(), &solutions);
        let shared = Mutex::new((schedule, entries));
        let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);

        self.pool().each(jobs, 0..jobs, |worker, _| {
            while let Some(turn) = { lock().0.next() }.filter(|_| !self.progress.cancel.is_due()) {
                let leeway = {
                    let entry = &lock().1[turn.solution];
                    entry.leeway.filter(|_| !entry.timed_out && entry.slow_on.contains(&turn.case))
                };
                let (solution, place) =
                    (&solutions[turn.solution], turn.case * count + turn.solution);
                let cpu = leeway.unwrap_or(pass.time_limit);
                let graded = pass.cases[turn.case].map(|case| {
                    self.take_turn(worker, &turn, (solution, case, cpu), &records, place)
                });
                let (schedule, entries) = &mut *lock();
                self.settle(&pass, &twins[turn.case], &turn, graded, schedule, entries);
            }
        });
        let (schedule, entries) = &mut *lock();
        for (at, entry) in entries.iter_mut().enumerate() {
            // A program that was not built ran no case, and each row should say why.
            if entry.solution.starts_processes() || entry.solution.is_builtin() {
                entry.needed = schedule.needed(at);
            } else if let Some(result) = entry.results.iter().flatten().next().cloned() {
                entry
                    .results
                    .iter_mut()
                    .for_each(|it| _ = it.get_or_insert_with(|| result.clone()));
            }
        }
    }

    fn take_turn(
        &self,
        worker: &mut Worker,
        turn: &Turn,
        (solution, case, cpu): (&Solution, &Case, Duration),
        records: &Records,
        place: usize,
    ) -> Graded {
        let (task, changed) =
            (Task { cancel: &turn.cancel, ..self.task_on(solution, case) }, &mut None);
        let judge = match task.judge {
            usual if usual.limits.cpu == cpu => usual,
            usual => {
                &*changed.insert(Judge { limits: Limits { cpu, ..usual.limits }, ..usual.clone() })
            }
        };
        let task = Task { judge, ..task };
        let mut is_final = false;
        let row = records.row(worker, (task, case, place), |outcome| {
            is_final = matches!(outcome.reason, Reason::Rejected { by: Role::Interactor, .. });
            outcome.row(case.name.clone(), solution.name.clone())
        });
        Graded { row, is_final }
    }

    /// Gives the result of `turn` to its case, and to those of `twins` that it holds for.
    fn settle(
        &self,
        pass: &Pass,
        twins: &[usize],
        turn: &Turn,
        graded: Option<Graded>,
        schedule: &mut Schedule,
        entries: &mut [Entry],
    ) {
        let (scheme, entry) = (pass.scheme, &mut entries[turn.solution]);
        let Some(mut graded) = graded.filter(|it| it.row.verdict.is_some()) else {
            schedule.finish(turn, &[]);
            return;
        };
        let is_timeout = graded.row.verdict == Some(Verdict::TimeLimit);
        if entry.leeway.is_some() {
            graded.hold_to(self.time_limit_of(entry.solution, pass.time_limit));
        }
        entry.timed_out |=
            is_timeout && (entry.leeway.is_none() || entry.slow_on.contains(&turn.case));
        // Points that are a share of a case's worth say nothing of a twin that is worth otherwise.
        let is_absolute = scheme.checker_points == CheckerPoints::Free
            && self.problem.terms.checker_protocol == Some(Protocol::Kattis);
        let holds_for = |twin: usize| {
            let worths = (scheme.cases[twin].worth, scheme.cases[turn.case].worth);
            let gives_none = graded.row.score.is_none()
                && worths.0.is_some()
                && worths.1.is_some_and(|it| it != 0.0);
            let has_checker = self.judge.checker.is_some() || self.judge.interactor.is_some();
            worths.0 == worths.1 || is_absolute || !has_checker || gives_none
        };
        let (mut marks, mut goes_on) = (Vec::new(), true);
        for &twin in twins.iter().filter(|&&twin| holds_for(twin)) {
            if let (None, Some(case)) = (&entry.results[twin], pass.cases[twin]) {
                marks.extend(mark(scheme, twin, &graded.row).map(|mark| (twin, mark)));
                self.progress.step(!graded.row.went_wrong());
                goes_on &= (pass.listener)(&Row { case: case.name.clone(), ..graded.row.clone() });
                entry.results[twin] = Some(graded.clone());
            }
        }
        if let dropped @ 1.. = schedule.finish(turn, &marks) {
            let (stage, steps) = self.progress.stage();
            self.progress.go_on(&stage, (steps as usize).saturating_sub(dropped));
        }
        if is_timeout && entry.ends_at_timeout {
            schedule.give_up(turn.solution);
        } else if !goes_on {
            (0..entries.len()).for_each(|solution| schedule.give_up(solution));
        }
    }
}
