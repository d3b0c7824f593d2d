//! One test case.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// An input and its expected output.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    /// The `case` column.
    pub(crate) name: Arc<str>,
    pub(super) folder: Arc<str>,
    pub(super) input: PathBuf,
    pub(super) expected: Result<PathBuf, String>,
}

impl Case {
    /// The absolute path of its folder, as text. The cases of one folder share it.
    pub(crate) fn folder(&self) -> &Arc<str> {
        &self.folder
    }

    pub(crate) fn input(&self) -> Cow<'_, Path> {
        Cow::Borrowed(&self.input)
    }

    /// The expected file, or why the case cannot be graded.
    pub(crate) fn expected(&self) -> Result<Cow<'_, Path>, &str> {
        self.expected.as_deref().map(Cow::Borrowed).map_err(String::as_str)
    }
}
