//! How long to wait for a light input. An endless loop under the whole limit would use up the budget
//! at once, so far more than the solution's usual time counts as a time-out.

use std::time::Duration;

use crate::model::{Row, Verdict};

#[derive(Default)]
pub(super) struct Patience {
    /// `None` while every input gets the whole limit.
    pub(super) budget: Option<Duration>,
    /// The most CPU time that a light input has taken and still ended.
    pub(super) slowest: Option<Duration>,
    pub(super) has_timed_out: bool,
}

impl Patience {
    pub(super) fn note(&mut self, row: &Row, is_light: bool) {
        if row.verdict == Some(Verdict::TimeLimit) {
            self.has_timed_out = true;
        } else if is_light {
            self.slowest = self.slowest.max(row.cpu_time());
        }
    }

    pub(super) fn limit(&self) -> Option<Duration> {
        let budget = self.budget?;
        Some(match self.slowest {
            None => (budget / 4).max(Duration::from_secs(2)),
            Some(slowest) if self.has_timed_out => {
                doubled_past(slowest * 5, Duration::from_millis(125))
            }
            Some(slowest) => doubled_past(slowest * 20, Duration::from_secs(1)),
        })
    }
}

/// A limit that seldom changes, because a started interpreter serves only one.
fn doubled_past(goal: Duration, mut limit: Duration) -> Duration {
    while limit < goal {
        limit *= 2;
    }
    limit
}
