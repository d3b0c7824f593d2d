//! The result of timing two solutions against each other.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Slower,
    Faster,
    Same,
    Inconclusive,
}

impl Outcome {
    pub(crate) fn is_a_change(self) -> bool {
        matches!(self, Self::Slower | Self::Faster)
    }
}

/// New time ÷ old time, with its confidence interval.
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
    pub(crate) fn outcome(self, margin: f64) -> Outcome {
        let (floor, ceiling) = (1.0 - margin, 1.0 + margin);
        if self.low > ceiling {
            Outcome::Slower
        } else if self.high < floor {
            Outcome::Faster
        } else if self.low >= floor && self.high <= ceiling {
            Outcome::Same
        } else {
            Outcome::Inconclusive
        }
    }
}

/// "4.1% slower (3.5% to 4.7%)".
impl fmt::Display for Ratio {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [mid, low, high] = [self.ratio, self.low, self.high].map(|ratio| (ratio - 1.0) * 100.0);
        if self.half_width() > 1.0 && low < 0.0 && high > 0.0 {
            let word = if mid >= 0.0 { "slower" } else { "faster" };
            write!(f, "{:.1}% {word} (too few rounds to be sure)", mid.abs())
        } else if mid >= 0.0 {
            write!(f, "{mid:.1}% slower ({low:.1}% to {high:.1}%)")
        } else {
            write!(f, "{:.1}% faster ({:.1}% to {:.1}%)", -mid, -high, -low)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CaseRatio {
    pub(crate) case: Arc<str>,
    #[serde(flatten)]
    pub(crate) cpu: Ratio,
    pub(crate) outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comparison {
    #[serde(flatten)]
    pub(crate) cpu: Ratio,
    pub(crate) outcome: Outcome,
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
}
