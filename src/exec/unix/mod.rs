//! What every Unix shares, and the portable back end, which asks for little beyond POSIX.
//!
//! The back end for Linux uses the same helper process, with a supervisor of its own.

pub(super) mod files;
pub(super) mod helper;
mod launcher;
pub(super) mod machine;
pub(super) mod process;
mod scratch;
mod session;
pub(crate) mod signals;
mod supervise;
pub(super) mod wire;

pub(super) use launcher::Launcher;
pub(crate) use scratch::Scratch;

#[cfg(target_os = "linux")]
use super::linux as kernel;
#[cfg(target_os = "macos")]
use super::macos as kernel;
