//! The crate's one error.

use std::path::Path;
use std::{fmt, io};

use super::Exit;
use crate::text::show;

/// The call, the test set or the machine is at fault. The message says how, and what to do.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    pub(crate) exit: Exit,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), exit: Exit::Broken }
    }

    /// Lays the blame on the solution instead.
    pub(crate) fn of_the_solution(self) -> Self {
        Self { exit: Exit::Failed, ..self }
    }

    /// "cannot read a.in: permission denied".
    pub(crate) fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        Self::new(format!("cannot {verb} {}: {}", show::path(path), cause(error)))
    }

    /// Adds what to do next.
    pub(crate) fn hint(self, hint: &str) -> Self {
        Self { message: format!("{}\n{hint}", self.message).trim_end().to_owned(), ..self }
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
