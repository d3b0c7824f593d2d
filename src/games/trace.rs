//! Which situations a game goes through.

/// Something that can happen in a game, and in which a solution can go wrong.
#[derive(Debug)]
pub(crate) struct Situation {
    /// Part of the JSON output.
    pub(crate) name: &'static str,
    /// Completes "Wrong whenever …".
    pub(crate) when: &'static str,
    pub(crate) rule: &'static str,
    /// About how many authors of rejected public submissions went wrong here; 1 if none is known.
    pub(crate) authors: u8,
}

/// One way for a situation to come about.
///
/// A fault often shows in only one of them, such as a bounce off the top wall. Telling them apart
/// gives sharper statistics, and the report still names the situation.
#[derive(Debug)]
pub(crate) struct Feature {
    pub(crate) situation: &'static str,
    /// Completes "Wrong whenever …"; `None` for the feature that stands for the whole situation.
    pub(crate) narrowed: Option<&'static str>,
}

/// Declares a game's features: an enum for its tracer, and the matching table for the registry.
macro_rules! features {
    ($($feature:ident => $situation:literal $(, $narrowed:literal)?;)*) => {
        #[derive(Clone, Copy)]
        enum Seen { $($feature),* }

        pub(super) static FEATURES: &[$crate::games::trace::Feature] = &[$(
            $crate::games::trace::Feature {
                situation: $situation,
                narrowed: features!(@narrowed $($narrowed)?),
            }
        ),*];
    };
    (@narrowed) => { None };
    (@narrowed $narrowed:literal) => { Some($narrowed) };
}
pub(super) use features;

/// When each feature was seen in one game.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    /// For each feature, the turns in which it was seen; 0 for a fact about the input itself.
    turns: Vec<Vec<u32>>,
    /// For each word of the answer, the last turn that can change it.
    pub(crate) settled: Vec<u32>,
}

impl Trace {
    pub(super) fn new(features: &[Feature]) -> Self {
        Self { turns: vec![Vec::new(); features.len()], settled: Vec::new() }
    }

    pub(super) fn note(&mut self, feature: usize, turn: u32) {
        if self.turns[feature].last() != Some(&turn) {
            self.turns[feature].push(turn);
        }
    }

    /// The turns in which `feature` was seen, in order.
    pub(crate) fn turns(&self, feature: usize) -> &[u32] {
        &self.turns[feature]
    }

    pub(crate) fn has(&self, feature: usize) -> bool {
        !self.turns[feature].is_empty()
    }
}
