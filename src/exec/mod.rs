//! Everything that depends on the operating system. It runs and measures; it never judges.
//!
//! Only Linux is implemented. Another system needs its own `linux/`, with the same items.

mod content;
mod job;
#[cfg(target_os = "linux")]
mod linux;
pub(crate) mod paths;

#[cfg(not(target_os = "linux"))]
compile_error!("simgrade runs on Linux only; on Windows, use WSL");

pub(crate) use content::{Content, Reader, common_prefix};
pub(crate) use job::{Captured, End, Exceeded, Finished, Job, Limits};
pub(crate) use linux::{Runner, Scratch, files, machine, signals};
