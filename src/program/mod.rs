//! From what the user names to something that can run.

mod cache;
mod compile;
mod gather;
mod java;
mod language;
mod mirror;
mod opened;
mod settings;
mod toolchain;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use gather::gather;
pub(crate) use opened::Opened;
pub(crate) use settings::Settings;
pub(crate) use toolchain::Toolchain;

use crate::exec::paths;
use crate::exec::{Job, Limits, Scratch};
use crate::games::Mistakes;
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
        Job { words, environment: self.environment.clone(), limits, ..Job::default() }
    }
}

#[derive(Clone)]
pub(crate) enum Runnable {
    /// The tuned simulators.
    Builtin,
    /// The tuned simulators, repeated until their time can be measured well.
    Batched,
    /// The same, in another build of this program.
    Rebuilt(Program),
    /// The plain rules, with mistakes.
    Mistaken(Mistakes),
    External(Program),
    /// It did not compile: every case gets this verdict, this line and the whole message.
    Broken(Verdict, String, String),
}

#[derive(Clone)]
pub(crate) struct Solution {
    pub(crate) name: Arc<str>,
    pub(crate) runnable: Runnable,
}

impl Solution {
    pub(crate) fn builtin(runnable: Runnable) -> Self {
        Self { name: Source::Builtin.name().into(), runnable }
    }

    pub(crate) fn starts_processes(&self) -> bool {
        matches!(self.runnable, Runnable::External(_) | Runnable::Rebuilt(_))
    }

    /// Whether it can only solve the built-in problems.
    pub(crate) fn needs_game(&self) -> bool {
        !matches!(self.runnable, Runnable::External(_) | Runnable::Broken(..))
    }

    pub(crate) fn info(&self) -> SolutionInfo {
        let compile_error = match &self.runnable {
            Runnable::Broken(_, _, message) => Some(message.clone()),
            _ => None,
        };
        SolutionInfo { name: self.name.clone(), compile_error }
    }
}
