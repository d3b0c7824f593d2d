//! Everything that depends on the operating system. It runs and measures; it never judges.
//!
//! The layers above know only [`Executor`]. A system provides a [`runner::Launcher`], from which
//! [`runner::Runner`] makes an executor, and `conformance` holds it to the contract.

#[cfg(test)]
mod conformance;
mod content;
mod conversation;
#[cfg(test)]
pub(crate) mod fake;
mod finished;
mod job;
#[cfg(target_os = "linux")]
mod linux;
pub(crate) mod paths;
mod runner;
mod sandbox;
pub(crate) mod shortage;

#[cfg(not(target_os = "linux"))]
compile_error!("simgrade runs on Linux only; on Windows, use WSL");

use std::io;
use std::path::{Path, PathBuf};

pub(crate) use content::{Content, Reader, common_prefix};
pub(crate) use conversation::{Conversation, Dialogue, Speaker};
pub(crate) use finished::{Captured, End, Exceeded, Finished, Output};
pub(crate) use job::{Input, Job, Stack};
use linux::offered_sandbox;
pub(crate) use linux::{Opens, Scratch, code, files, machine, signals};
pub(crate) use sandbox::{Confinement, Refusal, Sandbox};
pub(crate) use shortage::Shortage;

use crate::model::Cancel;
pub(crate) use crate::model::terms::Limits;

/// Runs one job at a time, under limits, in a private folder.
///
/// When a call returns, no process of the job is left. `Ok(None)` means that it was cancelled
/// first. An error of the kind [`LOST`] means that the process that measured the job was killed.
pub(crate) trait Executor: Send {
    /// A folder for the caller's own files, which no job runs in.
    fn folder(&mut self) -> io::Result<&Path>;

    /// The folder that jobs run in, as the last one left it.
    fn work_folder(&mut self) -> io::Result<PathBuf> {
        Ok(self.folder()?.join(runner::WORK))
    }

    /// Empties the folder that jobs run in, and returns it.
    fn fresh_folder(&mut self) -> io::Result<PathBuf>;

    /// Runs `job` on a copy of `input`. Its standard input and output both act as files.
    fn run(&mut self, job: &Job, input: Input, cancel: &Cancel) -> io::Result<Option<Finished>>;

    /// Runs two jobs, each reading what the other writes, and measures them apart.
    fn converse(&mut self, jobs: &Dialogue, cancel: &Cancel) -> io::Result<Option<Conversation>>;
}

/// See [`Executor`].
pub(crate) const LOST: io::ErrorKind = io::ErrorKind::ConnectionReset;

/// The name of the back end that [`native`] uses.
pub(crate) fn backend() -> &'static str {
    "linux"
}

/// An executor for this system. It starts nothing until it is used.
pub(crate) fn native() -> Box<dyn Executor> {
    Box::new(runner::Runner::<linux::Launcher>::default())
}
