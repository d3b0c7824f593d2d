//! The branch that holds the history. It is read and added to without being checked out.

use std::path::{Path, PathBuf};

use super::{Repository, output};
use crate::model::{Error, Result};
use crate::text::show;

/// How often a push is tried while other jobs get theirs in first.
const PUSHES: usize = 8;

pub(crate) struct Branch<'a> {
    repository: &'a Repository,
    pub(crate) name: &'a str,
    /// A remote's name, or a URL. That may hold a token, so no message shows it.
    remote: &'a str,
}

impl Repository {
    /// The latest commit of a branch as last fetched from `remote`, or else of a local one.
    pub(crate) fn branch(&self, name: &str, remote: &str) -> Result<String> {
        let fetched = [remote, "origin"].map(|remote| format!("refs/remotes/{remote}/{name}"));
        let mut references = fetched.into_iter().chain([format!("refs/heads/{name}")]);
        let found = references.find_map(|reference| self.resolve(&reference).ok());
        found.ok_or_else(|| self.lacks(&format!("branch {name}")))
    }
}

impl<'a> Branch<'a> {
    pub(crate) fn new(repository: &'a Repository, name: &'a str, remote: &'a str) -> Result<Self> {
        let branch = Self { repository, name, remote };
        repository.text(["check-ref-format", &branch.reference()]).map_err(|_| {
            Error::new(format!("\"{}\" cannot be the name of a branch", show::line(name)))
        })?;
        Ok(branch)
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.name)
    }

    /// Gets its latest commit from the remote; `None` if the branch is not there yet.
    pub(crate) fn fetch(&self) -> Result<Option<String>> {
        let (repository, reference) = (self.repository, self.reference());
        let unreachable = |error: Error| {
            error
                .about("cannot fetch the history")
                .hint("Name a remote that git can reach with --remote.")
        };
        let listed =
            repository.text(["ls-remote", "--", self.remote, &reference]).map_err(unreachable)?;
        let mut tips = listed.lines().filter_map(|line| line.split_once('\t'));
        let Some((tip, _)) = tips.find(|(_, name)| *name == reference) else { return Ok(None) };
        if repository.resolve(tip).is_err() {
            // It brings the objects, and moves no ref.
            let flags =
                ["--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap="];
            let words = [&["fetch", "--quiet"], &flags[..], &["--", self.remote, &reference]];
            repository.text(words.concat()).map_err(unreachable)?;
        }
        if repository.fork_point(tip, "HEAD").is_ok() {
            let name = show::line(self.name);
            return Err(Error::new(format!("the branch {name} holds code, and not a history"))
                .hint("Name a branch of its own with --branch."));
        }
        Ok(Some(tip.into()))
    }

    /// Adds `files` to the remote's branch, which is made if need be.
    pub(crate) fn add(&self, files: &[PathBuf], message: &str, scratch: &Path) -> Result<()> {
        let mut tip = self.fetch()?;
        let mut left = PUSHES;
        loop {
            let commit = self.commit(tip.as_deref(), files, message, &scratch.join("index"))?;
            let target = format!("{commit}:{}", self.reference());
            let flags = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--"];
            let Err(error) = self.repository.text([&flags[..], &[self.remote, &target]].concat())
            else {
                return Ok(());
            };
            let latest = self.fetch()?;
            left -= 1;
            if latest == tip || left == 0 {
                return Err(error.about("cannot push the history").hint(
                    "The job needs the right to push. On GitHub give it `permissions: contents: write`;\n\
                     on GitLab allow the job token to push, or give --remote a URL with a token.",
                ));
            }
            tip = latest;
        }
    }

    /// A commit that is `tip` with `files` added.
    fn commit(
        &self,
        tip: Option<&str>,
        files: &[PathBuf],
        message: &str,
        index: &Path,
    ) -> Result<String> {
        let git = || self.repository.git_with_index(index);
        let text = |bytes: Vec<u8>| show::lossless(&bytes).trim().to_owned();
        output(git().args(["read-tree", tip.unwrap_or("--empty")]))?;
        for file in files {
            let blob =
                text(output(git().args(["hash-object", "-w", "--no-filters", "--"]).arg(file))?);
            let add = ["update-index", "--add", "--cacheinfo", "100644", &blob];
            output(git().args(add).arg(file.file_name().unwrap_or_default()))?;
        }
        let tree = text(output(git().arg("write-tree"))?);
        let mut commit = git();
        // A fresh runner has no identity.
        if self.repository.text(["var", "GIT_COMMITTER_IDENT"]).is_err() {
            commit.args(["-c", "user.name=simgrade", "-c", "user.email=simgrade@localhost"]);
        }
        commit.args(["commit-tree", &tree, "-m", message]);
        output(commit.args(tip.into_iter().flat_map(|tip| ["-p", tip]))).map(text)
    }
}
