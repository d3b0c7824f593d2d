//! What to run, and what came of it.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::units;
use crate::text::show;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub(crate) cpu: Duration,
    /// Resident bytes, over all of a job's processes.
    pub(crate) memory: u64,
    /// Bytes on standard output.
    pub(crate) output: u64,
    /// A compiler or a build, as opposed to a solution.
    pub(crate) is_tool: bool,
}

impl Limits {
    pub(crate) fn for_tool(cpu: Duration, memory: u64) -> Self {
        Self { cpu, memory, is_tool: true, ..Self::default() }
    }

    /// Bytes in any one file that the job writes.
    pub(super) fn file(&self) -> u64 {
        if self.is_tool { 4 << 30 } else { self.output.max(1 << 20) }
    }

    /// As on judges, a solution's stack may grow to the memory limit.
    pub(super) fn stack(&self) -> u64 {
        if self.is_tool { 64 << 20 } else { self.memory }
    }

    /// The backstop for a job that sleeps. Time spent waiting for a core does not count.
    pub(crate) fn wall(&self) -> Duration {
        self.cpu.saturating_mul(2).saturating_add(Duration::from_secs(1))
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { cpu: Duration::from_secs(10), memory: 1 << 30, output: 64 << 20, is_tool: false }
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
        find(&self.head, words) || find(&self.tail, words)
    }

    /// The last `count` lines that are not blank, safe to show.
    pub(crate) fn last_lines(&self, count: usize) -> Vec<String> {
        let lines = self.tail.rsplit(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
        let shown = |line: &[u8]| show::ending(line, 160).replace("\\t", "    ");
        let mut lines: Vec<String> =
            lines.filter(|line| !line.is_empty()).take(count).map(shown).collect();
        lines.reverse();
        lines
    }
}

fn find(bytes: &[u8], words: &str) -> bool {
    memchr::memmem::find(bytes, words.as_bytes()).is_some()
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
    /// The sign, if there is one, that the job failed for want of processes or file descriptors.
    pub(crate) fn starved(&self) -> Option<&'static str> {
        let said = |words: &&str| {
            self.stderr.contains(words) || self.stdout.as_ref().is_some_and(|out| find(out, words))
        };
        let crashed = self.end != End::Code(0) && self.exceeded.is_none();
        let stalled = self.exceeded == Some(Exceeded::Wall);
        // Under such limits runtimes crash or hang without a word.
        let cramped = || (crashed || stalled).then(super::machine::cramped)?;
        EXHAUSTED.iter().copied().filter(|_| crashed).find(said).or_else(cramped)
    }

    /// How it went wrong, as in "exit code 1", under `limits`.
    pub(crate) fn how(&self, limits: &Limits) -> String {
        match (self.exceeded, self.end) {
            (Some(Exceeded::Cpu), _) => {
                format!("over the CPU time limit of {}", units::limit(limits.cpu))
            }
            (Some(Exceeded::Wall), _) => {
                format!("still running after {}, asleep or waiting", units::limit(limits.wall()))
            }
            (Some(Exceeded::Memory), _) => {
                format!("over the memory limit of {}", units::size(limits.memory))
            }
            (Some(Exceeded::Output), _) => {
                format!("over the output limit of {}", units::size(limits.output))
            }
            (None, End::Code(code)) => format!("exit code {code}"),
            (None, End::Signal(signal)) => format!("killed by {}", super::signals::name(signal)),
        }
    }

    pub(crate) fn succeeded(&self) -> bool {
        self.end == End::Code(0) && self.exceeded.is_none()
    }
}

/// What programs print when the machine has no processes or file descriptors left for them.
const EXHAUSTED: &[&str] = &[
    "Too many open files",
    "EMFILE",
    "cannot open shared object file: Error 24",
    "Resource temporarily unavailable",
    "Cannot fork",
    "unable to create native thread",
    "can't start new thread",
    "pthread_create failed",
    "uv_thread_create",
];
