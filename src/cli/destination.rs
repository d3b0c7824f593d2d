//! Where reports go: checked before the work starts, and replaced in one step after it.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{console, step_summary};
use crate::exec::files;
use crate::exec::paths::{self, Real, has_ending};
use crate::history;
use crate::model::{Error, Result};
use crate::problem::discover::Case;
use crate::program::Settings;
use crate::report::screen::{PLAIN, Screen};
use crate::text::show;

/// Writes one report.
pub(super) type Render<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

/// The reports that a command can write, by flag.
pub(super) struct Destinations {
    chosen: Vec<(&'static str, PathBuf)>,
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-") || path == Path::new("/dev/stdout")
}

/// The file that `path` leads to, so that a link to it stays a link.
fn target(path: &Path) -> PathBuf {
    path.real().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// What `path` is, if it exists and is no report to be replaced. Such a name is a slip, as when
/// `--json t/*.in` or `--scores class/*.py` takes the glob's first file.
fn users_own(path: &Path) -> Option<&'static str> {
    let path = Some(target(path)).filter(|path| path.is_file())?;
    let kinds = [
        (
            "it is a program",
            Settings::default().is_program(&path) || has_ending(&path, &["h", "hpp"]),
        ),
        (
            "it is test data",
            has_ending(&path, &["in", "ans", "zip"])
                || (has_ending(&path, &["out"]) && path.with_extension("in").is_file()),
        ),
        ("it is a recorded run", history::is_record(&path)),
        ("it holds settings", has_ending(&path, &["toml"])),
    ];
    kinds.into_iter().find_map(|(kind, is_it)| is_it.then_some(kind))
}

fn check(path: &Path) -> io::Result<()> {
    if is_stdout(path) {
        return Ok(());
    } else if path.is_dir() || paths::text(path).ends_with('/') {
        return Err(io::Error::other("it is a folder"));
    } else if files::is_stream(path) {
        return files::may_write(path);
    } else if let Some(kind) = users_own(path) {
        return Err(io::Error::other(format!("{kind}, and would be lost")));
    } else if has_ending(path, &["xlsx", "xls", "ods"]) {
        return Err(io::Error::other("no report has that format; spreadsheets open a .csv"));
    }
    match files::may_write(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => files::check_creatable_in(target(path).parent().unwrap_or(path)),
    }
}

fn replace(path: &Path, render: Render) -> io::Result<()> {
    if step_summary::path().is_some_and(|summary| target(&summary) == target(path)) {
        return step_summary::append(path, render);
    }
    let write = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        render(&mut out).and_then(|()| out.flush())
    };
    if files::is_stream(path) {
        return console::unless_closed(write(&File::options().append(true).open(path)?));
    }
    let path = target(path);
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let file = files::draft_in(folder, Some(&path))?;
    write(file.as_file())?;
    file.persist(&path)?;
    Ok(())
}

fn unwritable(flag: &str, path: &Path, error: &io::Error) -> Error {
    Error::io("write", path, error)
        .hint(&format!("Choose another file with --{flag}, or - for standard output."))
}

impl Destinations {
    /// Refuses any report that could not be written.
    pub(super) fn new<const N: usize>(flags: [(&'static str, Option<PathBuf>); N]) -> Result<Self> {
        let chosen: Vec<_> =
            flags.into_iter().filter_map(|(flag, path)| Some((flag, path?))).collect();
        for (at, (flag, path)) in chosen.iter().enumerate() {
            check(path).map_err(|error| unwritable(flag, path, &error))?;
            let clashes = |other: &Path| match is_stdout(path) {
                true => is_stdout(other),
                false => !files::is_stream(path) && target(other) == target(path),
            };
            if let Some((other, _)) = chosen[..at].iter().find(|(_, other)| clashes(other)) {
                return Err(Error::new(format!(
                    "--{other} and --{flag} both write to {}",
                    show::path(path)
                ))
                .hint("Give each its own file."));
            }
        }
        Ok(Self { chosen })
    }

    /// Refuses a report that would replace one of `inputs`.
    pub(super) fn protect<P: AsRef<Path>>(
        &self,
        inputs: impl IntoIterator<Item = P>,
    ) -> Result<()> {
        self.protect_except("", inputs)
    }

    /// Like [`Self::protect`], for run files. `--json` may bring one up to date.
    pub(super) fn protect_runs<P: AsRef<Path>>(
        &self,
        runs: impl IntoIterator<Item = P>,
    ) -> Result<()> {
        self.protect_except("json", runs)
    }

    pub(super) fn protect_cases(&self, cases: &[Case]) -> Result<()> {
        self.protect(
            cases.iter().flat_map(|case| case.expected().into_iter().chain([case.input()])),
        )
    }

    fn protect_except<P: AsRef<Path>>(
        &self,
        excused: &str,
        inputs: impl IntoIterator<Item = P>,
    ) -> Result<()> {
        let name = |path: &Path| path.file_name().unwrap_or_default().to_owned();
        let existing = self.chosen.iter().filter(|(flag, path)| *flag != excused && path.is_file());
        let existing: Vec<_> =
            existing.map(|(flag, path)| (flag, path, [name(path), name(&target(path))])).collect();
        for input in inputs.into_iter().take_while(|_| !existing.is_empty()) {
            let (input, bytes) = (input.as_ref(), input.as_ref().as_os_str().as_encoded_bytes());
            for (flag, path, names) in &existing {
                // The names are compared first, to spare a system call for each of many cases.
                if names.iter().any(|name| bytes.ends_with(name.as_encoded_bytes()))
                    && target(input) == target(path)
                {
                    let why = io::Error::other("it is an input of this run");
                    return Err(unwritable(flag, path, &why));
                }
            }
        }
        Ok(())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.chosen.iter().map(|(_, path)| path.clone())
    }

    pub(super) fn wants(&self, flag: &str) -> bool {
        self.chosen.iter().any(|(chosen, _)| *chosen == flag)
    }

    /// Writes every chosen report, then the summary that `summary` makes around the list of them.
    ///
    /// One report that fails does not cost the others.
    pub(super) fn deliver(
        &self,
        renders: &[(&str, Render)],
        summary: impl FnOnce(Screen) -> Screen,
    ) -> Result<()> {
        let (mut written, mut result) = (Screen::default(), Ok(()));
        for (flag, path) in &self.chosen {
            let Some((_, render)) = renders.iter().find(|(known, _)| known == flag) else {
                continue;
            };
            if is_stdout(path) {
                result = result.and(console::data(render));
            } else if let Err(error) = replace(path, render) {
                result = result.and(Err(unwritable(flag, path, &error)));
            } else {
                let label = match *flag {
                    "csv" | "json" | "html" => flag.to_uppercase(),
                    "junit" => "JUnit".into(),
                    _ => flag[..1].to_uppercase() + &flag[1..],
                };
                written.line(&[(&format!("{label}: {}", show::path(path)), PLAIN)]);
            }
        }
        let summary = summary(written);
        if self.chosen.iter().any(|(_, path)| is_stdout(path)) {
            console::eprint(&summary);
            return result;
        }
        result.and(console::print(&summary))
    }
}
