//! The situations of the game.

use crate::games::trace::{Feature, Situation, situations};

situations! {
    SeekerAtCorner {
        name: "seeker-at-corner",
        when: "the seeker reaches (1, 1)",
        rule: "he faces down at once, looks, and then walks the same cells back to the centre",
        authors: 8,
        CornerWithRunners: "the seeker reaches (1, 1) with runners left",
        CatchAtCorner: "the seeker turns at (1, 1) and sees a runner",
        CornerOfLargerBoard: "the seeker reaches (1, 1) on a board larger than 5",
        WalksBack: "the seeker walks back from (1, 1)",
        WalksBackRoundOneBend: "the seeker passes the first bend on his way back from (1, 1)",
        BendBackChangesView: "the seeker turns on his way back from (1, 1), and that changes whom he sees",
        WalksBackInside: "the seeker leaves the edge of the board on his way back from (1, 1)",
    }
    SeekerAtCentre {
        name: "seeker-at-centre",
        when: "the seeker gets back to the centre",
        rule: "he faces up at once, looks, and then sets out along the spiral again",
        authors: 5,
        CentreWithRunners: "the seeker gets back to the centre with runners left",
        SetsOutAgain: "the seeker sets out from the centre a second time",
        ReachesCornerAgain: "the seeker reaches (1, 1) a second time",
    }
    Bounce {
        name: "bounce",
        when: "a runner turns at the wall",
        rule: "he turns round, stays turned, and steps in the same turn unless the seeker is in the way",
        authors: 5,
        StepsAfterBounce: "a runner moves on after he has turned at the wall",
        BounceAtFarWall: "a runner turns at the bottom or right wall",
        BounceAtNearWall: "a runner turns at the top or left wall",
        BounceInRow: "a runner turns at the left or right wall",
        BounceInColumn: "a runner turns at the top or bottom wall",
    }
    BlockedAfterBounce {
        name: "blocked-after-bounce",
        when: "a runner turns at the wall and finds the seeker in his way",
        rule: "he stays on his cell, and stays turned",
        authors: 3,
    }
    Blocked {
        name: "blocked",
        when: "a runner finds the seeker in his way",
        rule: "he stays on his cell, facing the same way, and is still in the game",
        authors: 4,
        CaughtAfterBlock: "a runner is blocked by the seeker and caught later",
        BlockedInTheOpen: "a runner finds the seeker in his way without having just turned",
        BlockedInCompany: "a runner is blocked by the seeker, and another comes to his cell or stays on it",
    }
    SightOffBoard {
        name: "sight-off-board",
        when: "the line of sight leaves the board",
        rule: "the seeker still searches the cells of it that are on the board, and no others",
        authors: 5,
        CatchWithSightOffBoard: "a runner is caught while the line of sight leaves the board",
        RunnerAcrossBoard: "the line of sight would reach a runner if it wrapped round the board",
        SightOffFarWall: "the line of sight leaves the board at the bottom or right",
    }
    SharedCell {
        name: "shared-cell",
        when: "runners share a cell",
        rule: "runners may share a cell; each moves by himself, and each one caught in turn t scores t",
        authors: 3,
        CaughtTogether: "several runners are caught on one cell",
        StepsOntoRunner: "a runner steps onto a cell where another stood as the turn began",
    }
    TreeHides {
        name: "tree-hides",
        when: "a tree hides a runner from the seeker",
        rule: "a runner on a tree's cell is never caught, not even on the seeker's own cell, and moves on like any other",
        authors: 2,
        HiddenOnOwnCell: "a tree hides a runner on the seeker's own cell",
        MeetsTree: "a runner steps onto or off a tree's cell",
    }
    CaughtOnOwnCell {
        name: "caught-on-own-cell",
        when: "a runner is caught on the seeker's own cell",
        rule: "the seeker sees his own cell and the 2 ahead",
        authors: 1,
    }
    BeyondSight {
        name: "beyond-sight",
        when: "a runner stands in line with the seeker, 3 or more cells ahead",
        rule: "the seeker sees his own cell and the 2 ahead, and no further",
        authors: 1,
        JustBeyondSight: "a runner stands in line with the seeker, exactly 3 cells ahead",
    }
    CaughtBehindTree {
        name: "caught-behind-tree",
        when: "a runner is caught behind a tree",
        rule: "a tree hides only its own cell, and does not block the view",
        authors: 1,
    }
    EdgeOfRange {
        name: "edge-of-range",
        when: "a runner is 3 or 4 from the seeker",
        rule: "a runner moves only if his Manhattan distance from the seeker is at most 3",
        authors: 1,
        JustInRange: "a runner is exactly 3 from the seeker",
        JustOutOfRange: "a runner is exactly 4 from the seeker",
    }
    Caught {
        name: "caught",
        when: "a runner is caught",
        rule: "each runner caught in turn t scores t, counting turns from 1, and leaves the game",
        authors: 2,
        CaughtTwoAhead: "a runner is caught 2 cells ahead",
        SeveralCaught: "several runners are caught in one turn",
        PlayAfterCatch: "the game goes on after a runner has been caught",
    }
    SeekerSpiral (routine) {
        name: "seeker-spiral",
        when: "the seeker walks out along the spiral",
        rule: "from the centre he goes up 1, right 1, down 2, left 2, up 3 and so on, and he faces his next step before he looks",
        authors: 6,
        BendChangesView: "the seeker turns at a bend of the spiral, and that changes whom he sees",
        BendUpChangesView: "the seeker turns to face up, and that changes whom he sees",
        BendRightChangesView: "the seeker turns to face right, and that changes whom he sees",
        BendDownChangesView: "the seeker turns to face down, and that changes whom he sees",
        BendLeftChangesView: "the seeker turns to face left, and that changes whom he sees",
        PastTwoSteps: "the seeker gets 3 or more steps along the spiral",
        PastFiveSteps: "the seeker gets 6 or more steps along the spiral",
        PastFirstRing: "the seeker gets 9 or more steps along the spiral",
        PastElevenSteps: "the seeker gets 12 or more steps along the spiral",
        PastFifteenSteps: "the seeker gets 16 or more steps along the spiral",
        PastSecondRing: "the seeker gets 25 or more steps along the spiral",
    }
    RunnerSteps (routine) {
        name: "runner-steps",
        when: "a runner steps",
        rule: "with d = 1 he starts to the right and with d = 2 downward, and he takes one step a turn",
        authors: 3,
        StepsInRow: "a runner with d = 1 steps",
        StepsInColumn: "a runner with d = 2 steps",
        SeveralStep: "several runners step in one turn",
    }
}
