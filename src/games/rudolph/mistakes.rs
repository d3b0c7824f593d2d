//! The wrong rules that `rules` can be asked to follow.

use super::situations::SituationId;
use crate::games::mistake::{Mistake, Mistakes, mistakes};

mistakes! {
    InputOrder {
        name: "input-order",
        wrong: "it moves the Santas in the order of the input",
        right: "Santas move by id, whatever order the input lists them in",
        concerns: [IdsOutOfOrder],
    }
    ChainStuns {
        name: "chain-stuns",
        wrong: "it stuns a Santa who is only pushed",
        right: "a push leaves a Santa's stun as it was",
        concerns: [ChainPush, LongChain],
    }
    ChainSurvives {
        name: "chain-survives",
        wrong: "it keeps giving a point a turn to a Santa who was pushed off the board",
        right: "whoever lands off the board is out and keeps his score",
        concerns: [ChainOffBoard],
    }
    StunStacks {
        name: "stun-stacks",
        wrong: "it adds 2 turns to the stun of a Santa who is hit while stunned",
        right: "a hit in turn k stuns through turn k+1, whatever went before",
        concerns: [HitWhileStunned],
    }
    OwnHitLongStun {
        name: "own-hit-long-stun",
        wrong: "it stuns a Santa who runs into Rudolph for a turn too long",
        right: "a Santa who runs into Rudolph in turn k moves again in turn k+2",
        concerns: [SantaHits],
    }
    TieNoColumn {
        name: "tie-no-column",
        wrong: "it sends Rudolph after the lower id when distance and row are equal",
        right: "a tie on distance and row goes to the larger column",
        concerns: [TargetTieColumn],
    }
    MustMove {
        name: "must-move",
        wrong: "it moves a Santa to his best free neighbour even when that is no nearer",
        right: "a Santa with no free cell strictly nearer Rudolph stays where he is",
        concerns: [SantaStays],
    }
    UpDownLeftRight {
        name: "up-down-left-right",
        wrong: "it breaks a Santa's ties in the order up, down, left, right",
        right: "a Santa's ties go up, right, down, left",
        concerns: [SantaTie],
    }
}
