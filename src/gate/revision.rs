//! A solution as it was at some commit, built in a scratch folder.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::engine::Plan;
use crate::exec::paths;
use crate::exec::{Job, Limits, machine};
use crate::gate::git::Repository;
use crate::model::run::{Commit, short};
use crate::model::{Error, Result, cause};
use crate::program::TIMER_COMMAND;
use crate::program::{Program, Runnable, Solution, Source};
use crate::text::show;

const BUILD_TIME: Duration = Duration::from_secs(3600);
const CARGO_BUILD: &str = "cargo build --release --bin simgrade";
/// What the simulators are built from.
const CRATE_FILES: [&str; 6] =
    ["Cargo.toml", "Cargo.lock", "build.rs", "rust-toolchain.toml", ".cargo", "src"];

/// One solution's past.
pub(crate) struct Revisions<'a> {
    pub(crate) repository: Repository,
    plan: &'a Plan<'a>,
    source: &'a Source,
    build: Option<&'a str>,
}

impl<'a> Revisions<'a> {
    pub(crate) fn new(
        plan: &'a Plan<'a>,
        source: &'a Source,
        build: Option<&'a str>,
    ) -> Result<Self> {
        let folder = match source {
            Source::Path(path) => path.ancestors().skip(1).find(|folder| folder.is_dir()),
            _ => None,
        };
        let repository = Repository::at(folder.unwrap_or(Path::new("."))).map_err(|error| {
            error
                .about("comparing commits needs a git repository")
                .hint("To compare two files instead, use --against.")
        })?;
        Ok(Self { repository, plan, source, build })
    }

    /// The solution at `commit`, or in the work tree. Both are built in the same way.
    pub(crate) fn at(&self, commit: Option<&Commit>) -> Result<Solution> {
        let (Plan { tools, progress, .. }, pool) = (self.plan, self.plan.pool());
        let label = commit.map_or("the work tree", |commit| short(&commit.hash));
        let failed = |error: Error| error.about(&format!("at {label}"));
        if commit.is_none() && self.build.is_none() && *self.source != Source::Builtin {
            return pool.with_worker(|worker| tools.prepare(self.source, worker.executor()));
        }
        progress.begin(&format!("building {label}"), 0);
        let (folder, keeper) = tools.folder()?;
        let tree = folder.join("tree");
        match commit {
            Some(commit) => self.repository.export(&commit.hash, &tree)?,
            None => self.repository.copy_work_tree(&tree)?,
        }
        let mut solution = match self.source {
            Source::Builtin => {
                Solution::builtin(Runnable::SelfTimed(self.simulators(&tree).map_err(failed)?))
            }
            _ => self.external(&tree).map_err(failed)?,
        };
        if let Runnable::External(program) | Runnable::SelfTimed(program) = &mut solution.runnable {
            program.keep(keeper);
        }
        Ok(solution)
    }

    /// Where `path` is in an exported `tree`, if it lies in the repository.
    fn inside(&self, path: &Path, tree: &Path) -> Option<PathBuf> {
        let absolute = paths::absolute(path).ok()?;
        let real = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
        let below = |path: &Path| Some(tree.join(path.strip_prefix(&self.repository.root).ok()?));
        below(&absolute).or_else(|| below(&real()?))
    }

    fn external(&self, tree: &Path) -> Result<Solution> {
        if let Some(line) = self.build {
            self.run_build(
                line,
                &self.inside(Path::new("."), tree).filter(|it| it.is_dir()).unwrap_or(tree.into()),
                Vec::new(),
            )?;
        }
        let from_tree = std::cell::Cell::new(false);
        let moved = |path: &Path| match self.inside(path, tree) {
            Some(inside) if inside.exists() => {
                from_tree.set(true);
                inside
            }
            // A command may use an interpreter that is not in git, as in `.venv`.
            _ => path.to_owned(),
        };
        let solution = self.plan.pool().with_worker(|worker| {
            self.plan.tools.prepare_moved(self.source, &moved, worker.executor())
        });
        if !from_tree.get() {
            return Err(Error::new(format!(
                "the repository holds no file of {}",
                show::line(&self.source.name())
            ))
            .hint("Commit the solution, or make it with --build 'COMMAND'.")
            .hint("If it had another name then, save that version and use --against."));
        }
        solution
    }

    fn run_build(
        &self,
        line: &str,
        folder: &Path,
        environment: Vec<(OsString, OsString)>,
    ) -> Result<Vec<u8>> {
        let limits =
            Limits { cpu: BUILD_TIME, memory: self.plan.engine.memory, ..Limits::default() };
        let words = machine::shell(line).map(OsString::from).to_vec();
        let job = Job { environment, folder: Some(folder.into()), ..Job::tool(words, limits) };
        let finished =
            self.plan.pool().with_worker(|worker| self.plan.tools.run(&job, worker.executor()));
        let finished = finished
            .map_err(|error| Error::new(format!("cannot run `{line}`: {}", cause(&error))))?;
        if !finished.succeeded() {
            let error = Error::new(format!("`{line}` failed: {}", finished.how()));
            return Err(error.hint(&finished.stderr.last_lines(12).join("\n")));
        }
        Ok(finished.stdout.start())
    }

    /// Builds simgrade from `tree`, or finds that build in the cache.
    fn simulators(&self, tree: &Path) -> Result<Program> {
        let files = CRATE_FILES
            .iter()
            .flat_map(|name| walkdir::WalkDir::new(tree.join(name)).sort_by_file_name());
        let files: Vec<PathBuf> = files
            .flatten()
            .filter(|it| it.file_type().is_file())
            .map(|it| it.into_path())
            .collect();
        let line = self.build.unwrap_or(CARGO_BUILD);
        let mut hasher = blake3::Hasher::new();
        let mut has_timer = false;
        for file in &files {
            let bytes = fs::read(file).map_err(|error| Error::io("read", file, &error))?;
            has_timer |= memchr::memmem::find(&bytes, TIMER_COMMAND.as_bytes()).is_some();
            hasher.update(file.strip_prefix(tree).unwrap_or(file).as_os_str().as_encoded_bytes());
            hasher.update(blake3::hash(&bytes).as_bytes());
        }
        if !has_timer {
            return Err(Error::new(
                "there is no source of simgrade with `bench` to build the simulators from",
            )
            .hint("To compare your own solution, name it with --solution."));
        }
        let compiler = self.run_build("rustc --version --verbose", tree, Vec::new())?;
        let flags = std::env::vars_os().filter(|(name, _)| {
            name == "RUSTFLAGS" || name.as_encoded_bytes().starts_with(b"CARGO_PROFILE")
        });
        hasher
            .update(&compiler)
            .update(format!("{line} {:?}", flags.collect::<Vec<_>>()).as_bytes());

        let usable = |folder: &PathBuf| fs::create_dir_all(folder).is_ok();
        let cache = machine::cache_folder().map(|it| it.join("builds-v1")).filter(usable);
        let cache = cache.unwrap_or_else(|| tree.with_extension("builds"));
        let binary = cache.join(&hasher.finalize().to_hex()[..32]).join("simgrade");
        let unwritable = |error: io::Error| Error::io("write to", &cache, &error);
        if !binary.exists() {
            // All commits share one target folder, so that the dependencies are built once.
            let _lock = self.lock(&cache).map_err(unwritable)?;
            for file in &files {
                // Cargo goes by file times, and would take the last commit's build for this one's.
                File::open(file)
                    .and_then(|file| file.set_modified(SystemTime::now()))
                    .map_err(unwritable)?;
            }
            self.run_build(
                line,
                tree,
                vec![("CARGO_TARGET_DIR".into(), cache.join("target").into())],
            )?;
            let partial = cache.join("partial");
            fs::copy(cache.join("target/release/simgrade"), &partial)
                .and_then(|_| fs::create_dir_all(binary.parent().unwrap_or(&cache)))
                .and_then(|()| fs::rename(&partial, &binary))
                .map_err(unwritable)?;
        }
        let mut program = Program::new(vec![binary.into(), TIMER_COMMAND.into()]);
        program.is_own_binary = true;
        Ok(program)
    }

    fn lock(&self, folder: &Path) -> io::Result<File> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("lock"))?;
        loop {
            match lock.try_lock() {
                Err(fs::TryLockError::WouldBlock) if !self.plan.progress.cancel.is_due() => {
                    std::thread::sleep(Duration::from_millis(100));
                }
                locked => return Ok(locked.map(|()| lock)?),
            }
        }
    }
}
