//! Compares a run's verdicts with an earlier run's.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::stored;
use crate::model::run::{Changes, Key};
use crate::model::{Remark, Result, Row, Run, Status};
use crate::text::show;

pub(crate) struct Baseline {
    run: Run,
    /// By composed case name, so that a baseline from macOS fits.
    rows: HashMap<String, Vec<usize>>,
}

fn key(row: &Row) -> Key {
    Key { case: row.case.clone(), solution: row.solution.clone() }
}

impl Baseline {
    pub(crate) fn load(path: &Path) -> Result<Self> {
        stored::load(path).map(Self::new)
    }

    pub(super) fn new(run: Run) -> Self {
        let mut rows: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, row) in run.results.iter().enumerate() {
            rows.entry(show::composed(&row.case).into_owned()).or_default().push(index);
        }
        Self { run, rows }
    }

    /// With one solution on each side, it is the same one even if it was renamed.
    fn is_same_solution(&self, old: &str, new: &str, solutions: usize) -> bool {
        (solutions == 1 && self.run.solutions.len() == 1)
            || show::composed(old) == show::composed(new)
    }

    fn before(&self, row: &Row, solutions: usize) -> Option<&Row> {
        let mut olds = self
            .rows
            .get(&*show::composed(&row.case))?
            .iter()
            .map(|&index| &self.run.results[index]);
        olds.find(|old| self.is_same_solution(&old.solution, &row.solution, solutions))
    }

    fn scores_less(&self, new: Option<f64>, old: Option<f64>) -> bool {
        new.zip(old).is_some_and(|(new, old)| self.run.is_worse(new, old))
    }

    /// Whether `row`, of a run with that many `solutions`, was failing already, and no worse. A case
    /// that its lost group spared counts as failing.
    pub(crate) fn excuses(&self, row: &Row, solutions: usize) -> bool {
        let was_failing = |old: &Row| {
            (old.status == Status::Fail || old.remark == Some(Remark::Lost))
                && !self.scores_less(row.score, old.score)
        };
        row.status == Status::Fail && self.before(row, solutions).is_some_and(was_failing)
    }

    /// How `run` differs. `cases` names its whole test set, of which it may be a shard.
    pub(crate) fn changes<'a>(&self, run: &Run, cases: impl Iterator<Item = &'a str>) -> Changes {
        let solutions = run.solutions.len();
        let mut changes = Changes::default();
        for row in &run.results {
            let before = self.before(row, solutions);
            changes.added.extend(before.is_none().then(|| key(row)));
            match (before.map(|old| old.status), row.status) {
                (_, Status::Fail) if !self.excuses(row, solutions) => {
                    changes.newly_failing.push(key(row))
                }
                _ if self.scores_less(row.score, before.and_then(|old| old.score)) => {
                    changes.newly_failing.push(key(row))
                }
                (Some(Status::Fail | Status::Error), Status::Pass) => {
                    changes.newly_passing.push(key(row))
                }
                _ => {}
            }
        }
        let cases: HashSet<_> = cases.map(show::composed).collect();
        let remains = |old: &Row| {
            cases.contains(&show::composed(&old.case))
                && run
                    .solutions
                    .iter()
                    .any(|new| self.is_same_solution(&old.solution, &new.name, solutions))
        };
        changes.vanished = self.run.results.iter().filter(|old| !remains(old)).map(key).collect();
        // The groups or their points may have changed, so that no one case is to blame.
        for new in &run.solutions {
            let is_same = |old: &str| self.is_same_solution(old, &new.name, solutions);
            let old = self.run.solutions.iter().find(|old| is_same(&old.name));
            if self.scores_less(new.score, old.and_then(|old| old.score))
                && changes.newly_failing.iter().all(|key| key.solution != new.name)
                && (run.scheme.is_some() || changes.vanished.is_empty())
            {
                changes
                    .newly_failing
                    .push(Key { case: "the total score".into(), solution: new.name.clone() });
            }
        }
        changes
    }
}
