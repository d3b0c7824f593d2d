//! From what the user names to something that can run.

mod cache;
mod compile;
mod gather;
mod java;
mod language;
mod mirror;
mod opened;
mod settings;
mod simulator;
mod toolchain;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use gather::gather;
pub(crate) use opened::Opened;
pub(crate) use settings::Settings;
pub(crate) use simulator::{Simulator, TIMER_COMMAND, time_batch};
pub(crate) use toolchain::Toolchain;

use crate::exec::paths;
use crate::exec::{Content, Job, Limits, Scratch, files};
use crate::model::run::SolutionInfo;
use crate::model::{Row, Verdict};

/// A solution as the user names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Builtin,
    Path(PathBuf),
    Command(String),
}

impl Source {
    /// The `solution` column.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Builtin => Row::BUILTIN.into(),
            Self::Path(path) => paths::name(path),
            Self::Command(line) => line.clone(),
        }
    }

    /// The paths that it names, or may name.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        match self {
            Self::Builtin => Vec::new(),
            Self::Path(path) => vec![path.clone()],
            Self::Command(line) => {
                shell_words::split(line).into_iter().flatten().map(PathBuf::from).collect()
            }
        }
    }
}

/// An external program that is ready to run.
#[derive(Clone, Default)]
pub(crate) struct Program {
    /// The first is an absolute path.
    pub(crate) words: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    /// The files that it seems to open instead of its standard streams.
    pub(crate) opened: Opened,
    /// Whether the first word is the solution itself, and not an interpreter on PATH.
    pub(crate) is_own_binary: bool,
    /// Keeps the files that the words name.
    scratch: Vec<Arc<Scratch>>,
}

impl Program {
    pub(crate) fn new(words: Vec<OsString>) -> Self {
        Self { words, ..Self::default() }
    }

    pub(crate) fn keep(&mut self, scratch: Arc<Scratch>) {
        self.scratch.push(scratch);
    }

    pub(crate) fn job(&self, arguments: &[OsString], limits: Limits) -> Job {
        let words = [&self.words, arguments].concat();
        Job { environment: self.environment.clone(), ..Job::solution(words, limits) }
    }

    pub(crate) fn may_open_files(&self) -> bool {
        self.opened != Opened::default()
    }
}

/// A solution that runs in this process, on the inputs of the built-in problems.
pub(crate) trait InProcess: Send + Sync {
    /// Puts the answer in `output`, or says why `input` is no input of `problem`.
    fn solve(&self, problem: &str, input: &[u8], output: &mut Vec<u8>) -> Result<Solved, String>;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Solved {
    pub(crate) time_us: Option<f64>,
    pub(crate) cpu_us: Option<f64>,
    /// How the input leaves the problem's official bounds, if it does.
    pub(crate) unofficial: Option<&'static str>,
}

#[derive(Clone)]
pub(crate) enum Runnable {
    External(Program),
    InProcess(Arc<dyn InProcess>),
    /// It is given the name of a built-in problem, and prints its own times on standard error.
    SelfTimed(Program),
    /// It did not compile, so every case gets this verdict and this line of the message.
    Unbuilt {
        verdict: Verdict,
        line: String,
        message: String,
    },
}

impl From<Simulator> for Runnable {
    fn from(simulator: Simulator) -> Self {
        Self::InProcess(Arc::new(simulator))
    }
}

#[derive(Clone)]
pub(crate) struct Solution {
    pub(crate) name: Arc<str>,
    pub(crate) runnable: Runnable,
    /// See [`SolutionInfo::source_hash`].
    pub(crate) source_hash: Option<String>,
}

impl Solution {
    pub(crate) fn new(name: impl Into<Arc<str>>, runnable: impl Into<Runnable>) -> Self {
        Self { name: name.into(), runnable: runnable.into(), source_hash: None }
    }

    pub(crate) fn builtin(runnable: impl Into<Runnable>) -> Self {
        Self::new(Row::BUILTIN, runnable)
    }

    pub(crate) fn starts_processes(&self) -> bool {
        matches!(self.runnable, Runnable::External(_) | Runnable::SelfTimed(_))
    }

    /// Whether it can only solve the built-in problems.
    pub(crate) fn is_builtin(&self) -> bool {
        matches!(self.runnable, Runnable::InProcess(_) | Runnable::SelfTimed(_))
    }

    pub(crate) fn info(&self) -> SolutionInfo {
        let compile_error = match &self.runnable {
            Runnable::Unbuilt { message, .. } => Some(message.clone()),
            _ => None,
        };
        SolutionInfo {
            name: self.name.clone(),
            compile_error,
            source_hash: self.source_hash.clone(),
        }
    }
}

/// A hash of the source files at or below `paths`; `None` if there are none.
///
/// Machine code is left out, since each machine may have built its own.
pub(crate) fn source_hash(paths: &[PathBuf]) -> Option<String> {
    let walk = |path| walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name();
    let entries = paths.iter().flat_map(walk).flatten();
    let sources =
        entries.filter(|it| it.file_type().is_file() && !files::is_binary_program(it.path()));
    let texts = sources.filter_map(|it| Content::File(it.path()).start(mirror::SOURCE_LIMIT).ok());
    let hashes: Vec<[u8; 32]> = texts.map(|text| blake3::hash(&text).into()).collect();
    (!hashes.is_empty()).then(|| blake3::hash(hashes.as_flattened()).to_hex()[..32].to_owned())
}
