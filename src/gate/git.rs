//! Reads a git repository. Nothing here writes to its work tree, index or refs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use crate::exec::files;
use crate::model::run::{Commit, short};
use crate::model::{Error, Result, cause};
use crate::text::show;

pub(crate) struct Repository {
    /// The top of the work tree.
    pub(crate) root: PathBuf,
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    // Without this, `git status` refreshes the index.
    git.current_dir(folder).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
    git
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command
        .output()
        .map_err(|error| Error::new(format!("cannot run git: {}", cause(&error))))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(Error::new(format!("git says: {}", show::lossless(&output.stderr).trim()))),
    }
}

impl Repository {
    /// The repository that `folder` is in.
    pub(crate) fn at(folder: &Path) -> Result<Self> {
        let root = output(git(folder).args(["rev-parse", "--show-toplevel"]))?;
        Ok(Self { root: files::path_from(root.strip_suffix(b"\n").unwrap_or(&root)).to_owned() })
    }

    /// What is checked out in the current folder, if that is in a repository.
    pub(crate) fn current_commit() -> Option<Commit> {
        Self::at(Path::new(".")).ok()?.head()
    }

    pub(crate) fn head(&self) -> Option<Commit> {
        let dirty = !self.text(&["status", "--porcelain", "--untracked-files=no"]).ok()?.is_empty();
        Some(Commit { dirty, ..self.commit("HEAD").ok()? })
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(show::lossless(&output(git(&self.root).args(arguments))?).trim().to_owned())
    }

    fn unknown(&self, what: &str) -> Error {
        let error = Error::new(format!("this repository has no {}", show::line(what)));
        if self.text(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
        {
            error.hint("It is a shallow clone. Run `git fetch --unshallow`, or in GitHub Actions\ngive actions/checkout `fetch-depth: 0`.")
        } else {
            error.hint("Check the name with `git log`, or get the commit with `git fetch`.")
        }
    }

    pub(crate) fn commit(&self, revision: &str) -> Result<Commit> {
        let hash = self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]);
        let hash = hash.map_err(|_| self.unknown(&format!("commit {revision}")))?;
        let described =
            self.text(&["log", "-1", "--no-show-signature", "--format=%ct %s", &hash, "--"])?;
        let (time, subject) = described.split_once(' ').unwrap_or((&described, ""));
        // A shallow clone hides parents from `log`, but not from the commit itself.
        let object = self.text(&["cat-file", "commit", &hash])?;
        let parent =
            object.lines().take(2).find_map(|line| line.strip_prefix("parent ")).map(String::from);
        Ok(Commit {
            hash,
            parent,
            dirty: false,
            subject: subject.into(),
            time: time.parse().unwrap_or(0),
        })
    }

    /// The commits of a range such as `v1..HEAD`, oldest first, along first parents.
    pub(crate) fn range(&self, range: &str) -> Result<Vec<Commit>> {
        let listed = self.text(&[
            "rev-list",
            "--reverse",
            "--first-parent",
            "--end-of-options",
            range,
            "--",
        ]);
        listed
            .map_err(|_| self.unknown(&format!("range {range}")))?
            .lines()
            .map(|hash| self.commit(hash))
            .collect()
    }

    /// The known ones of `hashes` and their ancestors, each after its parents.
    pub(crate) fn oldest_first<'a>(
        &self,
        hashes: impl Iterator<Item = &'a str>,
    ) -> Option<Vec<String>> {
        let mut command = git(&self.root);
        command.args(["rev-list", "--date-order", "--reverse", "--ignore-missing", "--stdin"]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .ok()?;
        let hashes = hashes
            .filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()) && !hash.is_empty());
        let asked = child
            .stdin
            .take()?
            .write_all(hashes.map(|hash| format!("{hash}\n")).collect::<String>().as_bytes());
        let listed = child
            .wait_with_output()
            .ok()
            .filter(|output| asked.is_ok() && output.status.success())?;
        Some(show::lossless(&listed.stdout).lines().map(String::from).collect())
    }

    /// Writes the files of a commit into the folder `into`, by way of an index beside that folder.
    pub(crate) fn export(&self, hash: &str, into: &Path) -> Result<()> {
        let mut prefix = std::ffi::OsString::from("--prefix=");
        prefix.push(into.join(""));
        let private = || {
            let mut git = git(&self.root);
            git.env("GIT_INDEX_FILE", into.with_extension("index"));
            git.args([
                "-c",
                "core.splitIndex=false",
                "-c",
                "core.sparseCheckout=false",
                "-c",
                "core.fsmonitor=false",
            ]);
            git
        };
        output(private().args(["read-tree", hash]))
            .and_then(|_| output(private().args(["checkout-index", "--all"]).arg(prefix)))
            .map(drop)
            .map_err(|error| Error::new(format!("cannot read commit {}: {error}", short(hash))))
    }

    /// Copies the work tree into `into`, without the files that git ignores.
    pub(crate) fn copy_work_tree(&self, into: &Path) -> Result<()> {
        let listed = output(git(&self.root).args([
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
            "--deduplicate",
        ]))?;
        for name in
            listed.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(files::path_from)
        {
            let (from, to) = (self.root.join(name), into.join(name));
            let copy = || -> io::Result<()> {
                fs::create_dir_all(to.parent().unwrap_or(into))?;
                match from.symlink_metadata() {
                    Ok(found) if found.is_symlink() => files::symlink(from.read_link()?, &to),
                    Ok(found) if found.is_file() => fs::copy(&from, &to).map(drop),
                    // Deleted, or a submodule.
                    _ => Ok(()),
                }
            };
            copy().map_err(|error| Error::io("copy", &from, &error))?;
        }
        Ok(())
    }
}
