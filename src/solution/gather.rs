//! Turns folders of solutions into their files.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Settings, Source};
use crate::discover::naming;
use crate::model::{Error, Result, Watch};
use crate::os::files;
use crate::text::{natural, show};

/// One source for each solution that `sources` name, each once. None at all means the built-ins.
pub(crate) fn gather(
    sources: &[Source],
    settings: &Settings,
    watch: &Watch,
) -> Result<Vec<Source>> {
    let mut all = Vec::new();
    for source in sources {
        match source {
            Source::Path(folder) if folder.is_dir() => {
                all.extend(solutions_in(folder, settings, watch)?.into_iter().map(Source::Path));
            }
            other => all.push(other.clone()),
        }
    }
    let mut names = foldhash::HashSet::default();
    all.retain(|source| names.insert(source.name()));
    if all.is_empty() {
        all.push(Source::Builtin);
    }
    Ok(all)
}

fn solutions_in(folder: &Path, settings: &Settings, watch: &Watch) -> Result<Vec<PathBuf>> {
    let is_clutter = |name: &[u8]| {
        name.starts_with(b".") || matches!(name, b"__pycache__" | b"__MACOSX" | b"node_modules")
    };
    let walk = WalkDir::new(folder).min_depth(1).into_iter();
    let (mut found, mut others) = (Vec::new(), Vec::new());
    for entry in walk.filter_entry(|entry| !is_clutter(entry.file_name().as_encoded_bytes())) {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(folder).to_owned();
            Error::io("list", &path, &error.into())
        })?;
        let path = entry.path();
        // On a Windows drive every file is executable, so the content decides.
        let is_program = || {
            files::may_execute(path) && (files::is_binary_program(path) || files::is_script(path))
        };
        if path.is_file() && (settings.language_of(path).is_some() || is_program()) {
            found.push(entry.into_path());
        } else if !entry.file_type().is_dir() {
            others.push(naming::name(path));
        }
    }
    others.sort_by(|a, b| natural::compare(a, b));
    found.sort_by_cached_key(|path| (natural::key(&naming::name(path)), path.clone()));
    if found.is_empty() {
        return Err(Error::new(format!("no solutions found in {}", show::path(folder))).hint(
            "A solution is a source file or an executable; for anything else, use --command.",
        ));
    } else if !others.is_empty() {
        watch.note(format!("not taken as solutions: {}", show::some_of(&others, 3)));
    }
    Ok(found)
}
