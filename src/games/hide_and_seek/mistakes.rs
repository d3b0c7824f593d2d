//! The wrong rules that `rules` can be asked to follow.

use super::situations::SituationId;
use crate::games::mistake::{Mistake, Mistakes, mistakes};

mistakes! {
    BounceIgnoresSeeker {
        name: "bounce-ignores-seeker",
        wrong: "it lets a runner who has just turned at the wall step onto the seeker",
        right: "after turning at the wall, a runner still stays put if the seeker is ahead",
        concerns: [BlockedAfterBounce],
    }
    BounceNotKept {
        name: "bounce-not-kept",
        wrong: "it forgets a runner's new direction once he has stepped back from the wall",
        right: "a runner who turns at the wall stays turned",
        concerns: [Bounce],
    }
    BlockedVanishes {
        name: "blocked-vanishes",
        wrong: "it loses a runner who is blocked by the seeker",
        right: "a runner blocked by the seeker stays on his cell, and in the game",
        concerns: [Blocked, BlockedAfterBounce],
    }
    LateTurnAtEnds {
        name: "late-turn-at-ends",
        wrong: "it has the seeker look before he turns round at (1, 1) and the centre",
        right: "the seeker faces the way of his next step before he looks, at both ends too",
        concerns: [SeekerAtCorner, SeekerAtCentre],
    }
    NoReturn {
        name: "no-return",
        wrong: "it starts the seeker from the centre again once he has reached (1, 1)",
        right: "from (1, 1) the seeker walks the spiral back to the centre",
        concerns: [SeekerAtCorner],
    }
    SightUnlimited {
        name: "sight-unlimited",
        wrong: "it lets the seeker see to the edge of the board",
        right: "the seeker sees his own cell and the 2 ahead, and no further",
        concerns: [BeyondSight],
    }
    SightSkipsOwn {
        name: "sight-skips-own",
        wrong: "it has the seeker look at the 3 cells ahead and not at his own",
        right: "the seeker sees his own cell and the 2 ahead",
        concerns: [CaughtOnOwnCell, BeyondSight],
    }
    OwnCellIgnoresTree {
        name: "own-cell-ignores-tree",
        wrong: "it catches runners under a tree on the seeker's own cell",
        right: "a tree hides the runners on its cell, even when the seeker stands there",
        concerns: [TreeHides],
    }
}
