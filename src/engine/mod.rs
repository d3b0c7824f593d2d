//! Plans and runs a grading.

mod plan;
mod pool;

pub(crate) use plan::{Session, Setup};
