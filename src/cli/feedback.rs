//! `--feedback`: a folder with a page for each solution's author.

use std::fs;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::console;
use crate::exec::files;
use crate::model::run::SolutionInfo;
use crate::model::{Error, Level, Result, Row, Run};
use crate::problem::discover::Globs;
use crate::report::run_page::{self, FEEDBACK_TITLE};
use crate::text::show;

/// File systems allow names of 255 bytes, and macOS counts them decomposed.
const MOST_NAME_BYTES: usize = 72;

#[derive(clap::Args)]
#[group(id = "feedback_flags")]
pub(super) struct Flags {
    /// A page for each student, with only their own results
    #[arg(long, value_name = "DIR")]
    feedback: Option<PathBuf>,
    /// On those pages, hide the contents of the cases that match; repeatable
    #[arg(long, value_name = "GLOB", requires = "feedback")]
    withhold: Vec<String>,
}

pub(super) struct Feedback<'a> {
    pub(super) folder: &'a Path,
    globs: &'a [String],
}

fn unwritable(path: &Path, error: &io::Error) -> Error {
    Error::io("write to", path, error).hint("Choose another folder with --feedback.")
}

impl Flags {
    /// Checks the folder and the globs, if pages are wanted.
    pub(super) fn open(&self) -> Result<Option<Feedback<'_>>> {
        let Some(folder) = &self.feedback else { return Ok(None) };
        if folder == Path::new("-") {
            return Err(unwritable(folder, &io::Error::other("several pages need a folder")));
        }
        files::check_creatable_in(folder).map_err(|error| unwritable(folder, &error))?;
        Globs::new("--withhold", &self.withhold)?;
        Ok(Some(Feedback { folder, globs: &self.withhold }))
    }
}

impl Feedback<'_> {
    /// Refuses a glob that matches none of `cases`, since a slip in it would give the cases away.
    pub(super) fn check<'a>(&self, cases: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        for glob in self.globs.iter().filter(|glob| !glob.starts_with('!')) {
            let one = Globs::new("--withhold", std::slice::from_ref(glob))?;
            if !cases.clone().any(|case| one.match_case(case)) {
                let example = show::line(cases.clone().next().unwrap_or_default());
                let glob = show::shell_word(glob.as_bytes());
                return Err(Error::new(format!("--withhold {glob} matches no case")).hint(
                    &format!(
                        "Cases have names such as {example}. To withhold them all, write '*'."
                    ),
                ));
            }
        }
        Ok(())
    }

    /// Writes the pages, and returns the line that says so.
    pub(super) fn write(&self, run: &Run) -> Result<String> {
        self.check(run.results.iter().map(|row| &*row.case))?;
        let globs = Globs::new("--withhold", self.globs)?;
        let cases: foldhash::HashSet<&str> = run.results.iter().map(|row| &*row.case).collect();
        let mut withheld = cases.clone();
        withheld.retain(|case| globs.match_case(case));
        let mut rows: HashMap<&str, Vec<&Row>> = HashMap::default();
        run.results.iter().for_each(|row| rows.entry(&row.solution).or_default().push(row));

        fs::create_dir_all(self.folder).map_err(|error| unwritable(self.folder, &error))?;
        let common = run_page::Common::new(run);
        let names = file_names(&run.solutions, |name| is_free(&self.folder.join(name)));
        for (solution, name) in run.solutions.iter().zip(&names) {
            let rows = rows.get(&*solution.name).map_or(&[][..], Vec::as_slice);
            let is_withheld = |case: &str| withheld.contains(case);
            let path = self.folder.join(name);
            self.replace(&path, |out| {
                run_page::feedback(run, &common, solution, rows, &is_withheld, out)
            })
            .map_err(|error| unwritable(&path, &error))?;
        }
        self.warn_of_older_pages(&names);
        Ok(format!(
            "Feedback: {} in {}, withholding {} of {}",
            show::count(names.len(), "page"),
            show::path(self.folder),
            withheld.len(),
            show::count(cases.len(), "case"),
        ))
    }

    /// Replaces `path` in one step, and never what a link there leads to.
    fn replace(
        &self,
        path: &Path,
        render: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        if !is_free(path) {
            return Err(io::Error::other("it is no feedback page, and would be lost"));
        }
        let mut out = BufWriter::with_capacity(1 << 16, files::draft_in(self.folder, None)?);
        render(&mut out)?;
        out.into_inner()?.persist(path)?;
        Ok(())
    }

    fn warn_of_older_pages(&self, written: &[String]) {
        let written: foldhash::HashSet<_> = written.iter().map(|it| show::folded(it)).collect();
        let entries = fs::read_dir(self.folder).into_iter().flatten().flatten();
        let mut older: Vec<String> = entries
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .filter(|name| !written.contains(&show::folded(name)))
            .filter(|name| is_page(&self.folder.join(name)))
            .collect();
        older.sort();
        if !older.is_empty() {
            let (folder, names) = (show::path(self.folder), show::some_of(&older, 3));
            console::remark(Level::Warning, &format!("{folder} still has older pages: {names}"));
        }
    }
}

fn is_page(path: &Path) -> bool {
    let mut start = Vec::new();
    path.symlink_metadata().is_ok_and(|it| it.is_file())
        && fs::File::open(path).and_then(|file| file.take(512).read_to_end(&mut start)).is_ok()
        && show::lossless(&start).contains(&format!("<title>{FEEDBACK_TITLE}</title>"))
}

/// Whether a page may be written at `path`.
fn is_free(path: &Path) -> bool {
    path.symlink_metadata().is_err() || is_page(path)
}

/// `name` in letters, digits, `-` and `_`, which mean nothing to any file system or shell.
pub(super) fn stem(name: &str) -> String {
    const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];
    let name = show::composed(name);
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '-');
    let words = words.map(|word| word.trim_matches('-')).filter(|word| !word.is_empty());
    let mut stem = words.collect::<Vec<_>>().join("_");
    while stem.len() > MOST_NAME_BYTES {
        stem.pop();
    }
    let is_device = DEVICES.contains(&stem.to_lowercase().trim_end_matches(char::is_numeric));
    if stem.is_empty() || is_device { stem + "_" } else { stem }
}

/// A file name for each solution. Where several would get the same one, none does: each gets a hash
/// of its whole name as well, so that nobody can take another's place.
fn file_names(solutions: &[SolutionInfo], is_free: impl Fn(&str) -> bool) -> Vec<String> {
    let first = solutions.first().map_or("", |it| &*it.name);
    let folders = first.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    let shared = { folders }.find(|folder| solutions.iter().all(|it| it.name.starts_with(folder)));
    let stem_of = |it: &SolutionInfo| match (&it.person, &it.id) {
        (Some(person), Some(id)) => format!("{}_{}", stem(person), stem(id)),
        _ => stem(&it.name[shared.map_or(0, str::len)..]),
    };
    let stems: Vec<String> = solutions.iter().map(stem_of).collect();
    let mut uses: HashMap<String, usize> = HashMap::default();
    stems.iter().for_each(|stem| *uses.entry(show::folded(stem)).or_default() += 1);
    let name = |(stem, solution): (&String, &SolutionInfo)| {
        let plain = format!("{stem}.html");
        if uses[&show::folded(stem)] == 1 && is_free(&plain) {
            return plain;
        }
        // No stem has a dot, so no name can be chosen to equal this one.
        format!("{stem}.{}.html", &blake3::hash(solution.name.as_bytes()).to_hex()[..16])
    };
    stems.iter().zip(solutions).map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_becomes_one_harmless_word() {
        for (name, wanted) in [
            ("../../.bashrc", "bashrc"),
            ("C:\\a\nb", "C_a_b"),
            ("-rf *", "rf"),
            ("Com1", "Com1_"),
            ("..", "_"),
            ("\u{1100}\u{1161} O'Neil-Lee", "가_O_Neil-Lee"),
        ] {
            assert_eq!(stem(name), wanted);
        }
        assert_eq!(stem(&"가".repeat(300)), "가".repeat(24));
    }
}
