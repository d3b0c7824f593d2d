//! Grades one case on its own terms: the comparing of its group, and the points that it is worth.

use std::time::Duration;

use super::Plan;
use crate::judge::{Judge, Outcome, Reason, Role, Task, Worker};
use crate::model::Status;
use crate::model::scoring::{CheckerPoints, points};
use crate::problem::discover::Case;
use crate::problem::package::Checking;
use crate::program::{Runnable, Solution};

impl Plan<'_> {
    /// The judge again, for each other way in which a part of the package compares outputs.
    pub(super) fn other_judges(&self) -> Vec<Judge> {
        let Some(package) = &self.problem.package else { return Vec::new() };
        let mut checkings: Vec<_> = package.tests.iter().map(|test| &test.checking).collect();
        checkings.extend(package.probes.iter().map(|probe| &probe.checking));
        checkings.dedup();
        let mut judges: Vec<Judge> = Vec::new();
        for comparer in checkings.into_iter().map(|checking| self.problem.comparer(checking)) {
            if judges.iter().chain([&self.judge]).all(|judge| judge.comparer != comparer) {
                judges.push(Judge { comparer, ..self.judge.clone() });
            }
        }
        judges
    }

    /// The time that `solution` has, where the problem's limit is `usual`.
    pub(crate) fn time_limit_of(&self, solution: &Solution, usual: Duration) -> Duration {
        let Runnable::External(program) = &solution.runnable else { return usual };
        self.judge.time_limit_of(program, usual)
    }

    /// A task that checks outputs as a part of the package does.
    pub(crate) fn task_in<'b>(
        &'b self,
        solution: &'b Solution,
        checking: &'b Checking,
    ) -> Task<'b> {
        let comparer = self.problem.comparer(checking);
        Task {
            judge: self.judges.iter().find(|it| it.comparer == comparer).unwrap_or(&self.judge),
            checker_arguments: self.problem.checker_arguments(checking),
            ..self.task(solution)
        }
    }

    /// The task of `solution` on one of the problem's cases.
    pub(crate) fn task_on<'b>(&'b self, solution: &'b Solution, case: &Case) -> Task<'b> {
        let (Some(scheme), Some(place)) = (&self.problem.scheme, self.problem.place(case)) else {
            return self.task(solution);
        };
        let task = match self.problem.test(case) {
            Some(test) => self.task_in(solution, &test.checking),
            None => self.task(solution),
        };
        let worth = match scheme.checker_points {
            CheckerPoints::Percent => 100.0,
            _ => scheme.cases[place].worth.unwrap_or(1.0),
        };
        Task { worth, ..task }
    }

    /// Grades `case`, and reads the checker's points as the problem means them.
    pub(crate) fn grade_case(&self, worker: &mut Worker, task: Task, case: &Case) -> Outcome {
        let mut outcome = worker.grade(task, case);
        let (Some(scheme), Some(place)) = (&self.problem.scheme, self.problem.place(case)) else {
            return outcome;
        };
        let worth = scheme.cases[place].worth;
        let mut fault = None;
        outcome.score = match (scheme.checker_points, outcome.score) {
            (CheckerPoints::Ignored, _) => None,
            (_, None) if worth.is_none() && outcome.status() == Status::Pass => {
                fault = Some("it accepts, but gives no score".into());
                None
            }
            (CheckerPoints::Percent, Some(percent)) => Some(percent / 100.0 * worth.unwrap_or(1.0)),
            // Samples are not scored, whatever the checker says.
            (CheckerPoints::Bounded, Some(_)) if worth == Some(0.0) => None,
            (CheckerPoints::Bounded, Some(score))
                if score < 0.0 || worth.is_some_and(|worth| score > worth + 1e-6) =>
            {
                let most = worth.map_or("up".into(), |worth| format!("to {}", points(worth)));
                fault =
                    Some(format!("it gives {}, and a score here is from 0 {most}", points(score)));
                None
            }
            (_, score) => score,
        };
        if let Some(how) = fault {
            let role =
                if task.judge.interactor.is_some() { Role::Interactor } else { Role::Checker };
            outcome.reason = Reason::ToolFailed { role, how, message: String::new(), seems: None };
        }
        outcome
    }
}
