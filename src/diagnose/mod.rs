//! Says why a solution to a built-in problem is wrong, and what a test set would miss.

pub(crate) mod audit;
pub(crate) mod explain;
mod given;
mod lab;
mod naming;
mod placing;
mod probes;
mod shrinking;
pub(crate) mod stress;
mod suspects;
