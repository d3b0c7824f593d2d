//! The file that GitHub shows as the summary of a step.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::console;
use super::destination::Render;
use crate::model::Level;

/// GitHub drops a larger summary without a word.
const LIMIT: u64 = 1 << 20;

pub(super) fn path() -> Option<PathBuf> {
    std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Adds to the summary, which earlier commands may have written to.
pub(super) fn append(path: &Path, render: Render) -> io::Result<()> {
    let mut file = File::options().append(true).create(true).open(path)?;
    let length = file.metadata()?.len();
    let mut text = if length > 0 { b"\n".to_vec() } else { Vec::new() };
    render(&mut text)?;
    if length + text.len() as u64 > LIMIT {
        console::remark(Level::Warning, "the step summary is full, so nothing was added to it");
        return Ok(());
    }
    file.write_all(&text)
}
