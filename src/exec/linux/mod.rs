//! Linux.

mod activity;
mod children;
pub(crate) mod files;
mod helper;
mod launcher;
pub(crate) mod machine;
mod scratch;
pub(crate) mod signals;
mod spawn;
mod supervise;
mod tree;
mod wire;

pub(super) use launcher::Launcher;
pub(crate) use scratch::Scratch;
