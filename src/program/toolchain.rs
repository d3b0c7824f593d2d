//! Prepares the programs of one run.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

use super::bundle::{Bundle, Contents, Start, Unusable};
use super::hash::{self, Hash, Hasher, Memo};
use super::header::{self, Header};
use super::language::{Family, Language};
use super::sources::File;
use super::tool::{self, Tool};
use super::{Access, Program, Ready, Settings, Simulator, Solution, Source, cache, imports, java};
use crate::exec::{
    Executor, Finished, Input, Job, Limits, Sandbox, Scratch, files, machine, paths,
};
use crate::model::{Error, Progress, Result, cause};
use crate::text::show;

/// The memory that a compiler may use.
const COMPILER_MEMORY: u64 = 2 << 30;

/// It remembers what it has read, so it must not outlive the run that it was made for.
pub(crate) struct Toolchain<'a> {
    pub(crate) settings: Settings,
    pub(crate) progress: &'a Progress,
    /// The solutions' memory limit, which some runtimes must be told.
    pub(super) memory: u64,
    /// The files that each case gets in its own folder.
    pub(super) private_files: Vec<PathBuf>,
    /// Where solutions and their compilers run, if they are sandboxed.
    pub(crate) sandbox: Option<Arc<Sandbox>>,
    /// Whether the same goes for checkers and the like.
    pub(crate) sandboxes_tools: bool,
    pub(super) tools: Memo<Arc<Tool>>,
    pub(super) hashes: Memo<Option<Hash>>,
    java_folders: java::Folders,
    /// How many sources still to be compiled could use a precompiled header.
    pub(super) header_users: AtomicUsize,
    /// The headers to precompile once the run, which that would disturb, is over.
    wanted_headers: Mutex<Vec<Header>>,
    pub(super) has_cached: AtomicBool,
    scratch: Mutex<Option<Arc<Scratch>>>,
}

impl<'a> Toolchain<'a> {
    pub(crate) fn new(
        settings: Settings,
        memory: u64,
        private_files: Vec<PathBuf>,
        progress: &'a Progress,
    ) -> Self {
        Self {
            settings,
            progress,
            memory,
            private_files,
            sandbox: None,
            sandboxes_tools: false,
            tools: Memo::default(),
            hashes: Memo::default(),
            java_folders: Memo::default(),
            header_users: AtomicUsize::new(0),
            wanted_headers: Mutex::default(),
            has_cached: AtomicBool::new(false),
            scratch: Mutex::default(),
        }
    }

    /// One like this that reports to `progress`, and stops when that is cancelled.
    pub(crate) fn watched_by<'b>(&self, progress: &'b Progress) -> Toolchain<'b> {
        let (settings, private_files) = (self.settings.clone(), self.private_files.clone());
        let mut other = Toolchain::new(settings, self.memory, private_files, progress);
        (other.sandbox, other.sandboxes_tools) = (self.sandbox.clone(), self.sandboxes_tools);
        other
    }

    pub(super) fn is_confined(&self) -> bool {
        self.sandbox.is_some()
    }

    pub(crate) fn compile_limits(&self) -> Limits {
        let cpu = self.settings.compile_time_limit;
        Limits { cpu, memory: COMPILER_MEMORY, ..Limits::default() }
    }

    /// A hash of the settings that choose how programs are built, the same on every machine.
    pub(crate) fn languages_hash(&self) -> String {
        let mut hasher = Hasher::default();
        for Language { name, extensions, compile, run, .. } in &self.settings.languages {
            hasher.add(format!("{:?}", (name, extensions, compile, run)));
        }
        let Settings { entry_points, entries, .. } = &self.settings;
        hash::name(hasher.add(format!("{entry_points:?} {entries:?}")).finish())
    }

    /// Says that `sources` are about to be prepared, here or by a later toolchain. If many start
    /// with the same header, it is then precompiled at once.
    pub(crate) fn expect(&self, sources: &[Source]) {
        let wants_header = |path: &Path| {
            self.settings.language_of(path).is_some_and(|it| it.family == Family::Cpp)
                && File::read(path).is_ok_and(|file| header::is_wanted_by(&file.text()))
        };
        let is_user = |source: &&Source| match source {
            Source::Path(path) => wants_header(path),
            Source::Bundle(bundle) => {
                let entries = walkdir::WalkDir::new(&bundle.root).max_depth(3).into_iter();
                entries.flatten().take(100).any(|entry| wants_header(entry.path()))
            }
            _ => false,
        };
        self.header_users.fetch_max(sources.iter().filter(is_user).take(1000).count(), Relaxed);
    }

    /// Makes `source` ready to run. A compile error is not an error here, but a kind of solution.
    pub(crate) fn prepare(&self, source: &Source, executor: &mut dyn Executor) -> Result<Solution> {
        self.prepare_moved(source, &|path| path.to_owned(), executor)
    }

    /// Like [`Self::prepare`], with each file that `source` names taken from where `moved` says.
    pub(crate) fn prepare_moved(
        &self,
        source: &Source,
        moved: &dyn Fn(&Path) -> PathBuf,
        executor: &mut dyn Executor,
    ) -> Result<Solution> {
        self.solution(source, moved, &[], executor)
    }

    /// Like [`Self::prepare`], with `flags` given to the compiler after its usual ones.
    pub(crate) fn prepare_with(
        &self,
        source: &Source,
        flags: &[OsString],
        executor: &mut dyn Executor,
    ) -> Result<Solution> {
        self.solution(source, &|path| path.to_owned(), flags, executor)
    }

    fn solution(
        &self,
        source: &Source,
        moved: &dyn Fn(&Path) -> PathBuf,
        flags: &[OsString],
        executor: &mut dyn Executor,
    ) -> Result<Solution> {
        let mut notes = Vec::new();
        let mut ready = match source {
            Source::Builtin => return Ok(Solution::builtin(Simulator::Tuned)),
            Source::Command(line) => self.command(line, moved, executor)?,
            Source::Path(path) => self.file(&moved(path), flags, executor)?,
            Source::Broken { reason, .. } => Ready::refused(reason),
            Source::Bundle(bundle) => {
                let bundle = Bundle { root: moved(&bundle.root), ..(**bundle).clone() };
                // One person's missing compiler must not stop the others from being graded.
                self.bundle(&bundle, flags, &mut notes, executor).unwrap_or_else(Ready::impossible)
            }
        };
        if let (Some(sandbox), super::Runnable::External(program)) =
            (&self.sandbox, &mut ready.runnable)
        {
            program.confinement = Some(program.access.confine(sandbox, &mut program.environment));
        }
        let source_hash = ready.source_hash.map(hash::name);
        Ok(Solution { source_hash, notes, ..Solution::new(source.name(), ready.runnable) })
    }

    /// Prepares a checker, a generator or the like, which must compile.
    pub(crate) fn tool_from(
        &self,
        role: &str,
        source: &Source,
        executor: &mut dyn Executor,
    ) -> Result<Program> {
        use super::Runnable::{External, Unbuilt};
        if self.is_confined() && !self.sandboxes_tools {
            let mut trusting = self.watched_by(self.progress);
            trusting.sandbox = None;
            return trusting.tool_from(role, source, executor);
        }
        let about = |error: Error| error.about(&format!("the {role}"));
        let name = source.name();
        let name = show::line(&name);
        match self.prepare(source, executor).map_err(about)?.runnable {
            External(program) => Ok(program),
            Unbuilt { message, .. } => {
                Err(Error::new(format!("the {role} {name} does not compile:\n{message}")))
            }
            _ => Err(Error::new(format!("the {role} {name} is no program"))),
        }
    }

    fn file(&self, path: &Path, flags: &[OsString], executor: &mut dyn Executor) -> Result<Ready> {
        let unreadable = |error: io::Error| {
            Error::io("read", path, &error).hint("Name a source file or an executable.")
        };
        let absolute = paths::absolute(path).map_err(unreadable)?;
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(unreadable(io::Error::other("it is not a file")));
        }
        let may_execute = files::may_execute(path);
        let runs_itself = |language: &Language| {
            files::is_binary_program(path) || (language.is_optional() && files::is_script(path))
        };
        let language =
            self.settings.language_of(path).filter(|it| !(may_execute && runs_itself(it)));
        if let Some(language) = language {
            let main = File::source(&absolute).map_err(unreadable)?;
            let language = self.dialect(language, &main, None);
            let sources = match language.family {
                Family::Java => java::loose(&absolute, main, &self.java_folders),
                family => imports::follow(family, &absolute, main),
            };
            self.build(language, sources, flags, executor)
        } else if may_execute {
            self.executable(&absolute, executor)
        } else {
            let languages = self.settings.languages.iter();
            let endings: Vec<_> = languages.map(|it| format!(".{}", it.extensions[0])).collect();
            let name = show::path(path);
            Err(Error::new(format!("{name} is neither a known kind of source nor executable"))
                .hint(&format!("Sources end in {}.", endings.join(", ")))
                .hint(match cfg!(windows) {
                    true => {
                        "Programs end in .exe or .bat. Say how to run any other with --command."
                    }
                    false => {
                        "Make it executable with chmod +x, or say how to run it with --command."
                    }
                }))
        }
    }

    fn bundle(
        &self,
        bundle: &Bundle,
        flags: &[OsString],
        notes: &mut Vec<String>,
        executor: &mut dyn Executor,
    ) -> Result<Ready> {
        let Contents { sources, start, note } = match bundle.read(&self.settings) {
            Ok(contents) => contents,
            Err(Unusable::NoProgram(reason)) => return Ok(Ready::refused(&reason)),
            Err(Unusable::Here(reason)) => return Err(Error::new(reason)),
        };
        notes.extend(note);
        match start {
            Start::Source(language) => {
                let language = self.dialect(language, sources.main_file(), Some(bundle));
                self.build(language, sources, flags, executor)
            }
            Start::Executable => self.start(sources, executor),
        }
    }

    /// The Python that `main` asks for in its first line, unless the settings have chosen one.
    fn dialect<'l>(
        &'l self,
        usual: &'l Language,
        main: &File,
        bundle: Option<&Bundle>,
    ) -> &'l Language {
        let named = |name: &str| self.settings.languages.iter().find(|it| it.name == name);
        let line = main.shebang().unwrap_or_default();
        let chosen = if usual.name != "python" {
            None
        } else if line.contains("python2") && bundle.is_some_and(|it| it.language.is_none()) {
            named("python2")
        } else if line.contains("pypy") || bundle.is_some_and(|it| it.prefers_pypy) {
            named("pypy").filter(|pypy| usual.run_written_in.is_none() && tool::is_installed(pypy))
        } else {
            None
        };
        chosen.unwrap_or(usual)
    }

    /// Runs a tool to its end.
    pub(crate) fn run(&self, job: &Job, executor: &mut dyn Executor) -> io::Result<Finished> {
        executor.fresh_folder()?;
        executor
            .run(job, Input::EMPTY, &self.progress.cancel)?
            .ok_or_else(|| io::Error::new(io::ErrorKind::Interrupted, "interrupted"))
    }

    /// Runs a tool on a program's files. Under the sandbox it gets no more than `access`.
    pub(super) fn run_confined(
        &self,
        mut job: Job,
        access: &Access,
        executor: &mut dyn Executor,
    ) -> io::Result<Finished> {
        let confine = |sandbox: &Arc<Sandbox>| access.confine(sandbox, &mut job.environment);
        job.policy.confinement = self.sandbox.as_ref().map(confine);
        self.run(&job, executor)
    }

    pub(super) fn make_later(&self, header: &Header) {
        self.wanted_headers.lock().unwrap_or_else(PoisonError::into_inner).push(header.clone());
    }

    /// A new empty folder, and what keeps it.
    pub(crate) fn folder(&self) -> Result<(PathBuf, Arc<Scratch>)> {
        let failed = |error: io::Error| {
            Error::new(format!("cannot make a scratch folder: {}", cause(&error)))
                .hint(&format!("Set {} to a folder that you can write.", machine::TEMP_VARIABLE))
        };
        let mut shared = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let scratch = shared
            .take()
            .map_or_else(|| Scratch::for_programs().map(Arc::new), Ok)
            .map_err(failed)?;
        let scratch = shared.insert(scratch).clone();
        Ok((tempfile::tempdir_in(scratch.path()).map_err(failed)?.keep(), scratch))
    }
}

impl Drop for Toolchain<'_> {
    fn drop(&mut self) {
        let has_prepared = self.scratch.get_mut().is_ok_and(|scratch| scratch.is_some());
        let is_cancelled = self.progress.cancel.is_due();
        if let Some(folder) = machine::cache_folder().filter(|_| has_prepared && !is_cancelled) {
            cache::tend(&folder, self.settings.cache_limit, *self.has_cached.get_mut());
            for header in self.wanted_headers.get_mut().into_iter().flatten() {
                header.make_in_background();
            }
        }
    }
}
