//! What to run, and what came of it.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub(crate) cpu: Duration,
    /// Resident bytes, over all of a job's processes.
    pub(crate) memory: u64,
    /// Bytes on standard output.
    pub(crate) output: u64,
    /// Bytes in any one file that the job writes.
    pub(crate) file: u64,
}

impl Limits {
    /// The backstop for a job that sleeps. Time spent waiting for a core does not count.
    pub(crate) fn wall(&self) -> Duration {
        self.cpu.saturating_mul(2).saturating_add(Duration::from_secs(1))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { cpu: Duration::from_secs(10), memory: 1 << 30, output: 64 << 20, file: 64 << 20 }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Job {
    /// The first word is the program's absolute path.
    pub(crate) words: Vec<OsString>,
    /// Set on top of the inherited environment.
    pub(crate) environment: Vec<(OsString, OsString)>,
    /// The absolute path of standard input; `None` for an empty one.
    pub(crate) input: Option<OsString>,
    /// Where it runs; `None` for the runner's private folder.
    pub(crate) folder: Option<OsString>,
    pub(crate) limits: Limits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum End {
    Code(i32),
    Signal(i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Exceeded {
    Cpu,
    Wall,
    Memory,
    Output,
}

/// The start and the end of a stream of any length.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Captured {
    pub(crate) head: Vec<u8>,
    /// The last bytes, which overlap `head` in a short stream.
    pub(crate) tail: Vec<u8>,
}

impl Captured {
    const KEPT: usize = 4096;

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.head.extend_from_slice(&bytes[..bytes.len().min(Self::KEPT - self.head.len())]);
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(Self::KEPT)..]);
        self.tail.drain(..self.tail.len().saturating_sub(Self::KEPT));
    }

    pub(crate) fn contains(&self, words: &str) -> bool {
        [&self.head, &self.tail]
            .iter()
            .any(|part| memchr::memmem::find(part, words.as_bytes()).is_some())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finished {
    pub(crate) end: End,
    pub(crate) exceeded: Option<Exceeded>,
    pub(crate) wall: Duration,
    pub(crate) cpu: Duration,
    pub(crate) memory_kib: u64,
    /// `None` if it was too long to carry, and is in the runner's output file.
    pub(crate) stdout: Option<Vec<u8>>,
    pub(crate) stderr: Captured,
}

impl Finished {
    pub(crate) fn succeeded(&self) -> bool {
        self.end == End::Code(0) && self.exceeded.is_none()
    }
}
