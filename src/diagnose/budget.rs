//! How much of `--budget` is left for a search, once its programs are compiled.

use std::time::Duration;

use crate::engine::Plan;
use crate::model::units;

/// Compiling counts, but it is never stopped half way, since only a whole build is cached. So that
/// a slow build is not in vain, the search gets a quarter of the budget whatever that took.
fn after(spent: Duration, budget: Duration) -> (Duration, Option<String>) {
    let left = budget.saturating_sub(spent).max(budget / 4);
    let remark = || {
        let [spent, left] = [spent, left].map(|it| units::time(units::micros(it)));
        let budget = units::limit(budget);
        format!(
            "getting the programs ready took {spent} of the {budget} budget, so the search got {left}"
        )
    };
    (left, (left < budget / 2).then(remark))
}

/// What is left of `budget`. The user is told if that is less than half.
pub(super) fn left(plan: &Plan, budget: Duration) -> Duration {
    let (left, remark) = after(plan.elapsed(), budget);
    remark.into_iter().for_each(|it| plan.progress.note(it));
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compiling_counts_and_is_named_when_it_takes_most_of_the_budget() {
        let after = |spent, budget| {
            let (left, remark) = after(Duration::from_secs(spent), Duration::from_secs(budget));
            (left.as_secs(), remark.is_some())
        };
        assert_eq!([after(3, 20), after(12, 20)], [(17, false), (8, true)]);
        assert_eq!([after(30, 20), after(3, 0)], [(5, true), (0, false)]);
    }
}
