//! Questions that CI asks of runs: did anything break, and did anything get slower?

mod baseline;
pub(crate) mod bench;
pub(crate) mod git;
mod join;
pub(crate) mod range;
pub(crate) mod revision;
mod staging;
mod statistics;
pub(crate) mod stored;

pub(crate) use baseline::Baseline;
pub(crate) use join::join;
