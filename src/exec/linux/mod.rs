//! Linux.

mod activity;
mod children;
pub(crate) mod code;
pub(crate) mod files;
mod helper;
mod launcher;
pub(crate) mod machine;
mod opens;
mod sandbox;
mod scratch;
pub(crate) mod signals;
mod spawn;
mod start;
mod supervise;
mod tree;
mod warm;
mod wire;

pub(super) use launcher::Launcher;
pub(crate) use opens::Opens;
pub(super) use sandbox::offered as offered_sandbox;
pub(crate) use scratch::Scratch;
