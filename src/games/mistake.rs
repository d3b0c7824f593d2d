//! Wrong rules that people really write, which the plain rules can be asked to follow.

use super::trace::Situation;

#[derive(Debug)]
pub(crate) struct Mistake {
    /// Part of the JSON output.
    pub(crate) name: &'static str,
    /// What a solution with this mistake does.
    pub(crate) wrong: &'static str,
    /// What the rules say instead.
    pub(crate) right: &'static str,
    /// The situations in which it shows, likeliest first.
    pub(crate) concerns: &'static [&'static Situation],
    /// The set that holds just this one.
    pub(crate) alone: Mistakes,
}

/// A set of one game's mistakes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mistakes(pub(super) u32);

impl Mistakes {
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// Declares a game's mistakes: the enum `MistakeId`, and the table `MISTAKES` that describes it.
macro_rules! mistakes {
    ($($id:ident {
        name: $name:literal,
        wrong: $wrong:literal,
        right: $right:literal,
        concerns: [$($situation:ident),+],
    })*) => {
        #[derive(Clone, Copy)]
        pub(super) enum MistakeId { $($id),* }

        impl MistakeId {
            pub(super) const fn alone(self) -> Mistakes {
                Mistakes(1 << self as u32)
            }
        }

        pub(super) static MISTAKES: &[Mistake] = &[$(Mistake {
            name: $name,
            wrong: $wrong,
            right: $right,
            concerns: &[$(SituationId::$situation.described()),+],
            alone: MistakeId::$id.alone(),
        }),*];
    };
}
pub(super) use mistakes;
