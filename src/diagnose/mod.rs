//! Says why a solution to a built-in problem is wrong, and what a test set would miss.

pub(crate) mod any;
pub(crate) mod audit;
mod budget;
pub(crate) mod explain;
mod given;
pub(crate) mod search;
mod shape;
pub(crate) mod source;
pub(crate) mod stress;
