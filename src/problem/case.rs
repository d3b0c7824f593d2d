//! One test case.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::exec::paths;
use crate::text::show;

/// An input and its expected output.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    /// The `case` column.
    pub(crate) name: Arc<str>,
    files: Arc<Files>,
}

#[derive(Clone, Debug)]
struct Files {
    folder: Arc<str>,
    input: PathBuf,
    expected: Result<PathBuf, Flaw>,
}

/// Why a case cannot be graded as it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    /// The input is fine, but has no answer.
    NoAnswer {
        why: String,
        /// Where an answer would be found. An input in a zip file has no such place.
        place: Option<PathBuf>,
    },
    /// An answer would not mend it: the input is missing or unreadable, or the pair is ambiguous.
    Broken(String),
}

impl Flaw {
    pub(crate) fn why(&self) -> &str {
        let (Self::NoAnswer { why, .. } | Self::Broken(why)) = self;
        why
    }
}

impl Case {
    pub(crate) fn new(name: impl Into<Arc<str>>, input: PathBuf, answer: Option<PathBuf>) -> Self {
        let lack = || Flaw::NoAnswer { why: "no expected file".into(), place: None };
        Self::in_folder(folder_of(&input), name.into(), input, answer.ok_or_else(lack))
    }

    /// A case that is `BAD`, whatever the solution.
    pub(crate) fn bad(name: impl Into<Arc<str>>, input: PathBuf, why: impl Into<String>) -> Self {
        Self::in_folder(folder_of(&input), name.into(), input, Err(Flaw::Broken(why.into())))
    }

    pub(super) fn in_folder(
        folder: Arc<str>,
        name: Arc<str>,
        input: PathBuf,
        expected: Result<PathBuf, Flaw>,
    ) -> Self {
        Self { name, files: Arc::new(Files { folder, input, expected }) }
    }

    /// The same case with an answer that was made later, as by a reference solution.
    pub(crate) fn with_answer(&self, answer: PathBuf) -> Self {
        Self::in_folder(self.folder().clone(), self.name.clone(), self.input().into(), Ok(answer))
    }

    /// The absolute path of its folder, as names are matched. The cases of one folder share it.
    pub(crate) fn folder(&self) -> &Arc<str> {
        &self.files.folder
    }

    pub(crate) fn input(&self) -> Cow<'_, Path> {
        Cow::Borrowed(&self.files.input)
    }

    /// The expected file, or why the case cannot be graded.
    pub(crate) fn expected(&self) -> Result<Cow<'_, Path>, &str> {
        self.files.expected.as_deref().map(Cow::Borrowed).map_err(Flaw::why)
    }

    pub(crate) fn flaw(&self) -> Option<&Flaw> {
        self.files.expected.as_ref().err()
    }

    /// Whether an answer is all that it lacks.
    pub(crate) fn lacks_answer(&self) -> bool {
        matches!(self.flaw(), Some(Flaw::NoAnswer { .. }))
    }

    /// Where to save the answer that it lacks, so that the two pair up next time.
    pub(crate) fn answer_place(&self) -> Option<&Path> {
        match self.flaw()? {
            Flaw::NoAnswer { place, .. } => place.as_deref(),
            Flaw::Broken(_) => None,
        }
    }
}

fn folder_of(input: &Path) -> Arc<str> {
    let input = std::path::absolute(input).unwrap_or_default();
    (show::folded(&paths::text(input.parent().unwrap_or(&input))) + "/").into()
}

/// If a file that starts with `head` only stands for one that git has not fetched, what to say
/// after "the input" or the file's name.
pub(crate) fn unfetched(head: &[u8]) -> Option<&'static str> {
    // Git LFS takes no longer file for a pointer.
    if head.len() >= 1024 {
        return None;
    }
    let is_lfs = [&b"version https://git-lfs.github.com/spec/"[..], b"version https://hawser."]
        .iter()
        .any(|start| head.starts_with(start));
    if is_lfs && memchr::memmem::find(head, b"\noid ").is_some() {
        Some("is a Git LFS pointer; fetch the real file with `git lfs pull`")
    } else if head.starts_with(b"/annex/objects/") {
        Some("is a git-annex pointer; fetch the real file with `git annex get`")
    } else {
        None
    }
}
