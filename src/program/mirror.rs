//! Gives compilers UTF-8, without touching the user's files.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use crate::exec::Content;
use crate::exec::files;
use crate::text::decode;

/// The largest source file.
pub(super) const SOURCE_LIMIT: u64 = 16 << 20;

/// The UTF-8 form of a source, if the file is not fit to use as it is.
fn converted(bytes: &[u8]) -> Option<String> {
    let text = decode::guess_text(bytes);
    let mut head = text.lines().take(2);
    let declares = head.any(|line| {
        line.starts_with('#') && (line.contains("coding:") || line.contains("coding="))
    });
    let declares_other =
        declares && !text.lines().take(2).any(|line| line.to_lowercase().contains("utf"));
    let is_wide = decode::utf16(bytes).is_some();
    (is_wide || (std::str::from_utf8(bytes).is_err() && !declares_other)).then(|| text.into_owned())
}

/// The files to convert: `source`, and those beside it that it mentions and that `is_source`.
pub(super) fn conversions(
    source: &Path,
    bytes: &[u8],
    is_source: impl Fn(&Path) -> bool,
) -> Vec<(OsString, String)> {
    let text = decode::guess_text(bytes);
    let mentioned = |path: &Path| {
        path.file_stem().and_then(|stem| stem.to_str()).is_some_and(|stem| text.contains(stem))
    };
    let beside = source
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    let beside = beside
        .map(|entry| entry.path())
        .filter(|path| path != source && is_source(path) && mentioned(path));
    let beside = beside.filter_map(|path| {
        Some((converted(&Content::File(&path).start(SOURCE_LIMIT).ok()?)?, path))
    });
    let mut files: Vec<_> = beside.collect();
    // The source itself must be a real file in the mirror, or interpreters follow the link back.
    match converted(bytes) {
        Some(text) => files.push((text, source.to_owned())),
        None if !files.is_empty() => files.push((text.to_string(), source.to_owned())),
        None => {}
    }
    files
        .into_iter()
        .filter_map(|(text, path)| Some((path.file_name()?.to_owned(), text)))
        .collect()
}

/// Makes `mirror` look like `folder`: the `converted` files, and links to everything else.
pub(super) fn build(
    folder: &Path,
    converted: &[(OsString, String)],
    mirror: &Path,
) -> io::Result<()> {
    fs::create_dir_all(mirror)?;
    for (name, text) in converted {
        fs::write(mirror.join(name), text)?;
    }
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        if converted.iter().all(|(own, _)| *own != name) {
            files::symlink(folder.join(&name), mirror.join(&name))?;
        }
    }
    Ok(())
}
