//! One name for a path, however it was typed.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::text::show;

/// `path` made absolute, without `.` or `..`, and with links kept where that is possible.
pub(crate) fn absolute(path: &Path) -> io::Result<PathBuf> {
    let mut whole = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        whole.push(component);
        if component == Component::ParentDir {
            whole = whole.canonicalize()?;
        }
    }
    Ok(whole)
}

/// `path` with the links in its folders followed, but not one that it is itself.
pub(crate) fn resolved(path: &Path) -> io::Result<PathBuf> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if !path.is_dir() => Ok(parent.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

/// `path` relative to the current folder if it lies below it, and otherwise absolute.
pub(crate) fn shortest(path: &Path) -> io::Result<PathBuf> {
    let (whole, here) = (absolute(path)?, std::env::current_dir()?);
    let below = |path: &Path| path.strip_prefix(&here).ok().map(Path::to_owned);
    Ok(below(&whole).or_else(|| below(&resolved(&whole).ok()?)).unwrap_or(whole))
}

pub(crate) fn text(path: &Path) -> String {
    show::lossless(path.as_os_str().as_encoded_bytes()).into_owned()
}

/// Whether the extension of `path`, in any letter case, is one of `endings`.
pub(crate) fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|own| endings.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// The name of `path` in reports.
pub(crate) fn name(path: &Path) -> String {
    text(&shortest(path).unwrap_or_else(|_| path.to_owned()))
}
