//! Linux.

pub(crate) mod files;
mod helper;
pub(crate) mod machine;
mod runner;
pub(crate) mod signals;
mod spawn;
mod supervise;
mod tree;
mod wire;

pub(crate) use runner::{Runner, Scratch};
