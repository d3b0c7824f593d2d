//! The result of measuring two solutions against each other.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// What a comparison found of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Speed {
    Slower,
    Faster,
    Same,
    Inconclusive,
}

impl Speed {
    pub(crate) fn is_a_change(self) -> bool {
        matches!(self, Self::Slower | Self::Faster)
    }
}

/// What a comparison found of peak memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Growth {
    Larger,
    Smaller,
    Same,
    Inconclusive,
}

impl From<Speed> for Growth {
    fn from(speed: Speed) -> Self {
        match speed {
            Speed::Slower => Self::Larger,
            Speed::Faster => Self::Smaller,
            Speed::Same => Self::Same,
            Speed::Inconclusive => Self::Inconclusive,
        }
    }
}

impl Growth {
    pub(crate) fn is_a_change(self) -> bool {
        matches!(self, Self::Larger | Self::Smaller)
    }
}

/// New ÷ old, with its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ratio {
    pub(crate) ratio: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Ratio {
    /// From a natural logarithm and the half-width of its interval.
    pub(crate) fn from_log(log: f64, half_width: f64) -> Self {
        // JSON has no infinity.
        let half_width = half_width.min(50.0);
        Self { ratio: log.exp(), low: (log - half_width).exp(), high: (log + half_width).exp() }
    }

    /// The half-width of the interval of the logarithm.
    pub(crate) fn half_width(self) -> f64 {
        (self.high / self.low).ln() / 2.0
    }

    /// Where the interval lies against a margin such as 0.02.
    pub(crate) fn outcome(self, margin: f64) -> Speed {
        let (floor, ceiling) = (1.0 - margin, 1.0 + margin);
        if self.low > ceiling {
            Speed::Slower
        } else if self.high < floor {
            Speed::Faster
        } else if self.low >= floor && self.high <= ceiling {
            Speed::Same
        } else {
            Speed::Inconclusive
        }
    }

    /// "4.1% larger (3.5% to 4.7%)".
    pub(crate) fn as_size(self) -> String {
        self.worded("smaller", "larger")
    }

    /// No bound is negative: one on the other side of 1 gets that side's word.
    fn worded(self, less: &str, more: &str) -> String {
        let percent = |ratio: f64| format!("{:.1}%", (ratio - 1.0).abs() * 100.0);
        let [mid, low, high] = [self.ratio, self.low, self.high].map(percent);
        let bounds = if self.low >= 1.0 {
            format!("{low} to {high}")
        } else if self.high <= 1.0 {
            format!("{high} to {low}")
        } else if self.half_width() > 1.0 {
            "too few rounds to be sure".into()
        } else {
            format!("{low} {less} to {high} {more}")
        };
        format!("{mid} {} ({bounds})", if self.ratio >= 1.0 { more } else { less })
    }
}

/// "4.1% slower (3.5% to 4.7%)".
impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.worded("faster", "slower"))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CaseRatio {
    pub(crate) case: Arc<str>,
    #[serde(flatten)]
    pub(crate) cpu: Ratio,
    pub(crate) outcome: Speed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comparison {
    #[serde(flatten)]
    pub(crate) cpu: Ratio,
    pub(crate) outcome: Speed,
    pub(crate) wall: Ratio,
    /// The name of the old solution.
    pub(crate) against: String,
    pub(crate) against_commit: Option<String>,
    pub(crate) margin: f64,
    pub(crate) rounds: usize,
    /// For an inconclusive result, about how many rounds would settle it, if any would.
    pub(crate) rounds_needed: Option<usize>,
    /// Those that moved most come first.
    pub(crate) cases: Vec<CaseRatio>,
    /// Absent where memory is not measured, as for the built-ins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) memory: Option<Memory>,
}

impl Comparison {
    /// Whether the new solution fails the speed gate or the memory gate.
    pub(crate) fn trips(&self) -> bool {
        self.outcome == Speed::Slower || self.memory.as_ref().is_some_and(Memory::trips)
    }

    /// Whether more rounds could still make it trip, or show that it does not.
    pub(crate) fn is_open(&self) -> bool {
        let memory = self.memory.as_ref().filter(|memory| memory.gated);
        let is_open = self.outcome == Speed::Inconclusive
            || memory.is_some_and(|memory| memory.outcome == Growth::Inconclusive);
        is_open && !self.trips()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CaseGrowth {
    pub(crate) case: Arc<str>,
    #[serde(flatten)]
    pub(crate) peak: Ratio,
    pub(crate) outcome: Growth,
}

/// The peak memory of the two solutions, compared as their times are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Memory {
    #[serde(flatten)]
    pub(crate) peak: Ratio,
    pub(crate) outcome: Growth,
    pub(crate) margin: f64,
    /// Whether growth beyond the margin fails the run.
    pub(crate) gated: bool,
    /// Those that moved most come first.
    pub(crate) cases: Vec<CaseGrowth>,
}

impl Memory {
    pub(crate) fn trips(&self) -> bool {
        self.gated && self.outcome == Growth::Larger
    }
}

/// What a search of a range of commits found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bisection {
    /// The commit that made it slower, if the search narrowed it down to one.
    pub(crate) first_slower: Option<String>,
    #[serde(rename = "bisect")]
    pub(crate) search: Search,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Search {
    /// How many commits were built.
    pub(crate) builds: usize,
    /// The commits among which the cause lies, oldest first. All but the last could not be measured.
    pub(crate) suspects: Vec<Suspect>,
    /// The merges that brought it in, innermost first.
    pub(crate) merges: Vec<String>,
    /// The last suspect against the commit before the first.
    pub(crate) confirmation: Option<Comparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Suspect {
    pub(crate) hash: String,
    pub(crate) subject: String,
}

#[cfg(test)]
mod tests {
    use super::Ratio;

    #[test]
    fn every_bound_is_one_that_can_be() {
        let words = |ratio, low, high| Ratio { ratio, low, high }.to_string();
        assert_eq!(words(0.981, 0.43, 2.237), "1.9% faster (57.0% faster to 123.7% slower)");
        assert_eq!(words(0.9, 0.8, 0.95), "10.0% faster (5.0% to 20.0%)");
        assert_eq!(words(1.1, 0.01, 121.0), "10.0% slower (too few rounds to be sure)");
    }
}
