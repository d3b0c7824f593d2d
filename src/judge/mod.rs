//! One case against one solution, and a batch of those in parallel.

mod builtin;
mod checker;
pub(crate) mod compare;
mod external;
mod load;
mod worker;

use std::path::{Path, PathBuf};

pub(crate) use builtin::{TIMER_COMMAND, time_batch};
pub(crate) use checker::{Checker, Protocol};
pub(crate) use load::{Loaded, read_input};
pub(crate) use worker::{Task, Worker};

use crate::exec::paths;
use crate::exec::{Limits, files};
use crate::games::Game;
use crate::model::{Verdict, cause, units};
use compare::Comparer;

/// How every case of a run is run and judged.
#[derive(Clone, Default)]
pub(crate) struct Judge {
    /// Overrides what the folder or the first line says.
    pub(crate) problem: Option<&'static Game>,
    pub(crate) limits: Limits,
    /// Whether the memory limit is the machine's, because the user's was higher.
    pub(crate) memory_is_short: bool,
    pub(crate) comparer: Comparer,
    pub(crate) checker: Option<Checker>,
    pub(crate) input_file: Option<PathBuf>,
    pub(crate) output_file: Option<PathBuf>,
}

impl Judge {
    pub(crate) fn describe(&self, checker: Option<&Path>) -> String {
        let (Limits { cpu, memory, output, .. }, comparer) = (self.limits, self.comparer);
        let mut parts = vec![
            format!(
                "{} CPU, {} memory, {} output",
                units::limit(cpu),
                units::size(memory),
                units::size(output)
            ),
            format!("{:?}", comparer.mode).to_lowercase(),
        ];
        parts.extend(comparer.ignore_case.then(|| "any case".into()));
        parts.extend(comparer.absolute_tolerance.map(|most| format!("absolute tolerance {most}")));
        parts.extend(comparer.relative_tolerance.map(|most| format!("relative tolerance {most}")));
        parts.extend(checker.map(|path| format!("checker {}", paths::name(path))));
        parts.join(", ")
    }
}

/// Why a case did not pass.
#[derive(Debug)]
enum Setback {
    /// The verdict, the detail and the context.
    Judged(Verdict, String, String),
    /// It was told to stop first.
    Stopped,
}

impl Setback {
    fn new(verdict: Verdict, detail: impl Into<String>) -> Self {
        Self::Judged(verdict, detail.into(), String::new())
    }

    /// The tool's own I/O failed.
    fn tool(doing: &str, error: &std::io::Error) -> Self {
        let advice = if files::is_exhaustion(error) { "; try fewer --jobs" } else { "" };
        Self::new(Verdict::JudgeError, format!("cannot {doing}: {}{advice}", cause(error)))
    }
}

type Attempt<T> = Result<T, Setback>;
