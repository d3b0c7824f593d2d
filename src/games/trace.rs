//! Which situations a game goes through, and when.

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
    /// Whether nearly every game goes through it. Failures of any cause then go with it, so only
    /// its narrower features are evidence against it, and [`Trace::implicates`].
    pub(crate) is_routine: bool,
    /// The feature that stands for all of it.
    pub(crate) whole: &'static Feature,
}

/// One way for a situation to come about.
///
/// A fault often shows in only one of them, such as a bounce off the top wall. Telling them apart
/// gives sharper statistics, and the report still names the situation.
pub(crate) struct Feature {
    pub(crate) situation: &'static Situation,
    /// Completes "Wrong whenever …".
    pub(crate) when: &'static str,
    pub(super) index: usize,
}

impl Feature {
    /// A different number for each of a game's features, from 0, for tables of them.
    pub(crate) fn index(&self) -> usize {
        self.index
    }

    pub(crate) fn is_whole(&self) -> bool {
        self == self.situation.whole
    }
}

impl PartialEq for Situation {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl PartialEq for Feature {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Debug for Feature {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}: {}", self.situation.name, self.when)
    }
}

/// Declares a game's situations, each with its narrower features.
///
/// It makes the enums `SituationId` and `FeatureId`, and the tables `SITUATIONS` and `FEATURES`
/// that describe them. A situation's identifier also names the feature for the whole of it,
/// and `(routine)` after it sets [`Situation::is_routine`].
macro_rules! situations {
    ($($id:ident $(($routine:ident))? {
        name: $name:literal,
        when: $when:literal,
        rule: $rule:literal,
        authors: $authors:literal,
        $($feature:ident: $narrowed:literal,)*
    })*) => {
        #[derive(Clone, Copy)]
        pub(super) enum SituationId { $($id),* }

        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum FeatureId { $($id, $($feature,)*)* }

        impl SituationId {
            pub(super) const fn described(self) -> &'static Situation {
                &SITUATIONS[self as usize]
            }
        }

        impl From<FeatureId> for &'static Feature {
            fn from(id: FeatureId) -> Self {
                &FEATURES[id as usize]
            }
        }

        pub(super) static SITUATIONS: [Situation; [$($name),*].len()] = [$(Situation {
            name: $name,
            when: $when,
            rule: $rule,
            authors: $authors,
            is_routine: !stringify!($($routine)?).is_empty(),
            whole: &FEATURES[FeatureId::$id as usize],
        }),*];

        pub(super) static FEATURES: [Feature; [$($when, $($narrowed,)*)*].len()] = [$(
            Feature {
                situation: SituationId::$id.described(),
                when: $when,
                index: FeatureId::$id as usize,
            },
            $(Feature {
                situation: SituationId::$id.described(),
                when: $narrowed,
                index: FeatureId::$feature as usize,
            },)*
        )*];
    };
}
pub(super) use situations;

/// One event of a game.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    /// 0 for a fact about the input itself.
    pub(crate) turn: u32,
    /// How many events the rules had announced by then, since the game began.
    pub(crate) event: u32,
}

/// How much goes on in a game. The less, the less likely any fault is to show in its answer.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Liveliness {
    /// The pieces never meet.
    Idle,
    Scoreless,
    Scoring,
}

impl Liveliness {
    pub(crate) const COUNT: usize = 3;
}

/// When each feature was seen in one game.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    /// For each feature, its first moment in each turn that has one.
    moments: Vec<Vec<Moment>>,
    now: Moment,
    pub(crate) liveliness: Liveliness,
    /// A routine situation that the wrong output itself points to.
    pub(crate) implicates: Option<&'static Situation>,
}

impl Trace {
    pub(super) fn new(features: &[Feature]) -> Self {
        Self {
            moments: vec![Vec::new(); features.len()],
            now: Moment::default(),
            liveliness: Liveliness::Scoring,
            implicates: None,
        }
    }

    /// Moves on to the next event, which is in `turn`.
    pub(super) fn advance(&mut self, turn: u32) {
        self.now = Moment { turn, event: self.now.event + 1 };
    }

    /// Notes those of `features` that go with `true` as seen in the present event.
    pub(super) fn note<const N: usize>(
        &mut self,
        features: [(impl Into<&'static Feature>, bool); N],
    ) {
        for (feature, _) in features.into_iter().filter(|(_, seen)| *seen) {
            let moments = &mut self.moments[feature.into().index];
            if moments.last().is_none_or(|last| last.turn != self.now.turn) {
                moments.push(self.now);
            }
        }
    }

    /// Drops what was seen of `feature` after `turn`.
    pub(super) fn forget_after(&mut self, feature: &Feature, turn: u32) {
        self.moments[feature.index].retain(|moment| moment.turn <= turn);
    }

    /// Drops what was seen after `turn`, except that no feature is dropped altogether.
    pub(super) fn discount_after(&mut self, turn: u32) {
        for moments in &mut self.moments {
            moments.truncate(moments.partition_point(|moment| moment.turn <= turn).max(1));
        }
    }

    /// The first moment of `feature` in each turn that has one, in order.
    pub(crate) fn moments(&self, feature: &Feature) -> &[Moment] {
        &self.moments[feature.index]
    }

    pub(crate) fn has(&self, feature: &Feature) -> bool {
        !self.moments(feature).is_empty()
    }
}
