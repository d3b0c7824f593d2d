//! The situations of the game.

use crate::games::trace::{Feature, Situation, situations};

situations! {
    ChainPush {
        name: "chain-push",
        when: "a Santa lands on another and pushes him",
        rule: "the Santa underneath moves 1 cell the same way; he scores nothing and his stun is unchanged",
        authors: 6,
        PushAfterRudolphHit: "a Santa hit by Rudolph lands on another",
        PushAfterOwnHit: "a Santa who ran into Rudolph lands on another",
        PushUnhit: "a Santa who was not hit this turn is pushed along the board",
        PushStunned: "a stunned Santa is pushed",
        PushAfterLongFlight: "a Santa flies 2 or more cells and lands on another",
        PushDiagonal: "a Santa flies diagonally and lands on another",
        PushHighId: "a Santa lands on another whose id is N or more",
    }
    LongChain {
        name: "long-chain",
        when: "a chain push moves two or more Santas",
        rule: "each Santa in the line is pushed 1 cell the same way, until one reaches a free cell or leaves the board",
        authors: 4,
        LongChainAfterRudolphHit: "a Santa hit by Rudolph pushes two or more others",
        LongChainAfterOwnHit: "a Santa who ran into Rudolph pushes two or more others",
        LongerChain: "a chain push moves three or more Santas",
    }
    ChainOffBoard {
        name: "chain-off-board",
        when: "a chain push sends a Santa off the board",
        rule: "whoever lands off the board is out and keeps his score",
        authors: 4,
        PushOutAfterRudolphHit: "a Santa hit by Rudolph pushes another off the board",
        PushOutAfterOwnHit: "a Santa who ran into Rudolph pushes another off the board",
        PushOutAtFarWall: "a chain push sends a Santa off the board at the bottom or right",
        PushOutAtNearWall: "a chain push sends a Santa off the board at the top or left",
    }
    IdsOutOfOrder {
        name: "ids-out-of-order",
        when: "the input does not list the Santas by id",
        rule: "Santas move, and their scores are printed, by id and not by line",
        authors: 6,
    }
    AllOut {
        name: "all-out",
        when: "the last Santa leaves the board",
        rule: "the game ends as soon as no Santa is left, and the scores are still printed",
        authors: 4,
        AllOutEarly: "the last Santa leaves the board with turns to go",
        AllOutByRudolph: "Rudolph knocks the last Santa off the board",
    }
    SantaOut {
        name: "santa-out",
        when: "a Santa leaves the board",
        rule: "he keeps his score, gets no point for that turn, and is neither a target nor in the way again",
        authors: 6,
        OutByRudolph: "Rudolph knocks a Santa off the board",
        OutByOwnHit: "a Santa runs into Rudolph and flies off the board",
        OutAtFarWall: "a Santa leaves the board at the bottom or right",
        OutAtNearWall: "a Santa leaves the board at the top or left",
        PlayAfterOut: "the game goes on after a Santa has left the board",
        NearestIsOutWhereHeLanded: "a Santa who is out would be the nearest, from where he landed",
        NearestIsOutWhereHeStood: "a Santa who is out would be the nearest, from his last cell",
        NearestIsOutAtOrigin: "a Santa is out, and (0, 0) is nearer Rudolph than any who is left",
        EntersCellOfOut: "someone comes to the last cell of a Santa who is out",
        LandsOnEdge: "a Santa lands on the edge of the board, and is not out",
    }
    SantaHits {
        name: "santa-hits",
        when: "a Santa runs into Rudolph",
        rule: "he scores D, flies D cells back from Rudolph's cell, and is stunned through the next turn",
        authors: 3,
        WakesFromOwnHit: "a Santa who ran into Rudolph is due to move again",
        SantaHitsUnlikeRudolph: "a Santa runs into Rudolph, and D differs from C",
        SantaHitsSideways: "a Santa runs into Rudolph from the left or right",
        SantaHitsUpright: "a Santa runs into Rudolph from above or below",
        OtherThanTargetHits: "a Santa other than Rudolph's target runs into him",
    }
    RudolphHits {
        name: "rudolph-hits",
        when: "Rudolph hits a Santa",
        rule: "the Santa scores C, flies C cells the way Rudolph stepped, and is stunned for this turn and the next",
        authors: 2,
        WakesFromRudolphHit: "a Santa hit by Rudolph is due to move again",
        RudolphHitsUnlikeSanta: "Rudolph hits a Santa, and C differs from D",
        RudolphHitsDiagonally: "Rudolph hits a Santa diagonally",
    }
    HitWhileStunned {
        name: "hit-while-stunned",
        when: "Rudolph hits a stunned Santa",
        rule: "a stunned Santa can be hit like any other, and his stun starts again",
        authors: 2,
        WakesFromSecondHit: "a Santa hit while stunned is due to move again",
    }
    LandsOnOwnCell {
        name: "lands-on-own-cell",
        when: "a Santa flies back to the cell he left (D = 1)",
        rule: "the cell he left is free, so he lands there and pushes no one",
        authors: 4,
    }
    FarTarget {
        name: "far-target",
        when: "a Santa is far from Rudolph",
        rule: "distance is squared, so it reaches 2(N-1)², which is 4802 on the largest board; a search for the least must start above that",
        authors: 4,
        TargetBeyondTwiceSide: "the nearest Santa's squared distance is 2N or more",
        TargetBeyondArea: "the nearest Santa's squared distance is N² or more",
        TargetBeyond50: "the nearest Santa's squared distance is 50 or more",
        TargetBeyond100: "the nearest Santa's squared distance is 100 or more",
        TargetBeyond1000: "the nearest Santa's squared distance is 1000 or more",
        TargetBeyond2500: "the nearest Santa's squared distance is 2500 or more",
        StepsBeyondArea: "a Santa moves at a squared distance of N² or more",
        StepsBeyond100: "a Santa moves at a squared distance of 100 or more",
        StepsBeyond1000: "a Santa moves at a squared distance of 1000 or more",
        StepsBeyond2500: "a Santa moves at a squared distance of 2500 or more",
    }
    TargetTieRow {
        name: "target-tie-row",
        when: "the nearest Santas tie and the row decides",
        rule: "Rudolph goes for the one in the larger row",
        authors: 1,
        RowTieToHigherId: "the nearest Santas tie, and the higher id is in the larger row",
        RowTieAgainstColumn: "the nearest Santas tie, and the one in the larger row is further left",
    }
    TargetTieColumn {
        name: "target-tie-column",
        when: "the nearest Santas tie in one row",
        rule: "Rudolph goes for the one in the larger column",
        authors: 3,
        ColumnTieToHigherId: "the nearest Santas tie in one row, and the higher id is on the right",
    }
    SantaTie {
        name: "santa-tie",
        when: "a Santa has two equally good steps",
        rule: "his ties go up, right, down, left",
        authors: 1,
        UpOrRight: "a Santa could as well step up as right",
        UpOrLeft: "a Santa could as well step up as left",
        RightOrDown: "a Santa could as well step right as down",
        DownOrLeft: "a Santa could as well step down as left",
    }
    SantaStays {
        name: "santa-stays",
        when: "a Santa has no nearer free cell",
        rule: "he stays where he is",
        authors: 1,
    }
    SantaDetours {
        name: "santa-detours",
        when: "another Santa stands on a Santa's best cell",
        rule: "he takes his other step if that is free and also nearer",
        authors: 1,
    }
    StunnedTarget {
        name: "stunned-target",
        when: "the nearest Santa is stunned",
        rule: "Rudolph goes for the nearest Santa, stunned or not",
        authors: 1,
    }
    NearestTarget {
        name: "nearest-target",
        when: "Rudolph chooses among several Santas",
        rule: "he goes for the one at the least squared distance, chosen afresh in each turn",
        authors: 1,
        TargetIsNotFirst: "the nearest Santa is not the one with the lowest id",
        TargetIsNotLast: "the nearest Santa is not the one with the highest id",
        TargetIsNotLowest: "the nearest Santa is not the one in the largest row",
        OriginIsNearer: "(0, 0), where an unused array entry may stand, is nearer Rudolph than any Santa",
        TargetDiffersByManhattan: "the nearest Santa is not the nearest by Manhattan distance",
    }
    RudolphSteps (routine) {
        name: "rudolph-steps",
        when: "Rudolph steps towards a Santa",
        rule: "of his 8 steps he takes the one that ends nearest: diagonal, unless they share a row or column",
        authors: 1,
        RudolphStepsStraight: "Rudolph steps along a row or column",
        RudolphStepsAskew: "Rudolph's target is in no row, column or diagonal with him",
        RudolphStepsUpRight: "Rudolph steps up and right",
        RudolphStepsUpLeft: "Rudolph steps up and left",
        RudolphStepsDownRight: "Rudolph steps down and right",
        RudolphStepsDownLeft: "Rudolph steps down and left",
    }
    SantaSteps (routine) {
        name: "santa-steps",
        when: "a Santa steps towards Rudolph",
        rule: "of his 4 steps he takes the free one that ends nearest Rudolph, and the cell that he leaves is free again",
        authors: 1,
        SantaHasTwoSteps: "a Santa has two steps that get him nearer, one better than the other",
        EntersLeftCell: "a Santa steps onto a cell that another has stood on",
    }
}
