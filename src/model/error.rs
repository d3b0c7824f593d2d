//! The crate's one error.

use std::path::Path;
use std::{fmt, io};

use super::Exit;
use crate::text::show;

/// Who is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// The call, the test set, the problem's own programs or the machine.
    Setup,
    /// The solution, as when it does not compile.
    Solution,
}

/// The call, the test set or the machine is at fault. The message says how.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    message: String,
    /// What to do next. It may name flags, so only the command line shows it.
    hints: Vec<String>,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Setup, message: message.into(), hints: Vec::new() }
    }

    /// Lays the blame on the solution instead.
    pub(crate) fn of_the_solution(self) -> Self {
        Self { kind: ErrorKind::Solution, ..self }
    }

    /// "cannot read a.in: permission denied".
    pub(crate) fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot {verb} {}: {}", show::path(path), cause(error)))
    }

    /// Adds what to do next.
    pub(crate) fn hint(mut self, hint: &str) -> Self {
        self.hints.extend(Some(hint.trim_end()).filter(|it| !it.is_empty()).map(String::from));
        self
    }

    /// Puts `subject` and a colon before the message, as in "the checker: …".
    pub(crate) fn about(self, subject: &str) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    /// The message, and each hint on a line of its own.
    pub(crate) fn with_hints(&self) -> String {
        [std::slice::from_ref(&self.message), &self.hints].concat().join("\n")
    }

    pub(crate) fn exit(&self) -> Exit {
        match self.kind {
            ErrorKind::Setup => Exit::Broken,
            ErrorKind::Solution => Exit::Failed,
        }
    }
}

/// An I/O error in words, without its number.
pub(crate) fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    let mut words = text.split(" (os error ").next().unwrap_or_default().to_owned();
    if error.raw_os_error().is_some()
        && let Some(first) = words.get_mut(..1)
    {
        first.make_ascii_lowercase();
    }
    words
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
