//! Finds the compilers and interpreters, and prepares solutions with them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use foldhash::HashMap;

use super::language::{ALTERNATIVES, Language};
use super::mirror::SOURCE_LIMIT;
use super::{Opened, Program, Runnable, Settings, Simulator, Solution, Source, compile};
use crate::exec::Content;
use crate::exec::paths;
use crate::exec::{Executor, Finished, Input, Job, Limits, Scratch, files};
use crate::model::{Error, Progress, Result, cause};
use crate::text::{decode, scan, show};

/// The memory that a compiler may use.
const COMPILER_MEMORY: u64 = 2 << 30;

pub(crate) struct Toolchain<'a> {
    pub(crate) settings: Settings,
    pub(crate) progress: &'a Progress,
    /// The solutions' memory limit, which some runtimes must be told.
    pub(super) memory: u64,
    /// The files that each case gets in its own folder.
    private_files: Vec<PathBuf>,
    programs: Mutex<HashMap<String, PathBuf>>,
    versions: Mutex<HashMap<PathBuf, Vec<u8>>>,
    scratch: Mutex<Option<Arc<Scratch>>>,
}

impl<'a> Toolchain<'a> {
    pub(crate) fn new(
        settings: Settings,
        memory: u64,
        private_files: Vec<PathBuf>,
        progress: &'a Progress,
    ) -> Self {
        let (programs, versions, scratch) = Default::default();
        Self { settings, progress, memory, private_files, programs, versions, scratch }
    }

    pub(crate) fn compile_limits(&self) -> Limits {
        Limits {
            cpu: self.settings.compile_time_limit,
            memory: COMPILER_MEMORY,
            ..Limits::default()
        }
    }

    /// A hash of every language's commands.
    pub(crate) fn languages_hash(&self) -> String {
        blake3::hash(format!("{:?}", self.settings.languages).as_bytes()).to_hex()[..32].to_owned()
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
        let runnable = match source {
            Source::Builtin => Simulator::Tuned.into(),
            Source::Command(line) => Runnable::External(self.command(line, moved)?),
            Source::Path(path) => self.file(&moved(path), executor)?,
        };
        let files: Vec<PathBuf> =
            source.paths().iter().map(|it| moved(it)).filter(|it| it.is_file()).collect();
        Ok(Solution {
            source_hash: super::source_hash(&files),
            ..Solution::new(source.name(), runnable)
        })
    }

    /// Prepares a checker, a generator or the like, which must compile.
    pub(crate) fn tool(
        &self,
        role: &str,
        path: &Path,
        executor: &mut dyn Executor,
    ) -> Result<Program> {
        match self.file(path, executor).map_err(|error| error.about(&format!("the {role}")))? {
            Runnable::External(program) => Ok(program),
            Runnable::Unbuilt { message, .. } => Err(Error::new(format!(
                "the {role} {} does not compile:\n{message}",
                show::path(path)
            ))),
            _ => Err(Error::new(format!("the {role} {} is no program", show::path(path)))),
        }
    }

    fn file(&self, path: &Path, executor: &mut dyn Executor) -> Result<Runnable> {
        let unreadable = |error: std::io::Error| {
            Error::io("read", path, &error).hint("Name a source file or an executable.")
        };
        let absolute = paths::absolute(path).map_err(unreadable)?;
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(unreadable(std::io::Error::other("it is not a file")));
        }
        let bytes = Content::File(path).start(SOURCE_LIMIT).map_err(unreadable)?;
        let is_program = files::may_execute(path) && files::is_binary_program(path);
        if let Some(language) = self.settings.language_of(path).filter(|_| !is_program) {
            return compile::source(self, language, &absolute, &bytes, executor);
        } else if !files::may_execute(path) {
            let endings = self
                .settings
                .languages
                .iter()
                .map(|language| format!(".{}", language.extensions[0]));
            return Err(Error::new(format!(
                "{} is neither a known kind of source nor executable",
                show::path(path)
            ))
            .hint(&format!("Sources end in {}.", endings.collect::<Vec<_>>().join(", ")))
            .hint("Make it executable with chmod +x, or say how to run it with --command."));
        }
        let mut program = Program::new(vec![absolute.into()]);
        if let Some(line) =
            bytes.strip_prefix(b"#!").and_then(|rest| rest.split(|&byte| byte == b'\n').next())
        {
            let interpreter = files::path_from(scan::words(line).next().unwrap_or_default());
            if !interpreter.exists() {
                return Err(Error::new(format!(
                    "{} needs {}, which is missing",
                    show::path(path),
                    show::path(interpreter)
                ))
                .hint("Install it, or change the script's first line."));
            } else if line.ends_with(b"\r") {
                // The kernel would take the CR for part of the interpreter's name.
                let (folder, keeper) = self.folder()?;
                let copy = folder.join(path.file_name().unwrap_or_default());
                std::fs::write(&copy, decode::clean(&bytes, decode::OddSpaces::Keep))
                    .and_then(|()| files::make_executable(&copy))
                    .map_err(|error| Error::io("write", &copy, &error))?;
                program = Program { scratch: vec![keeper], ..Program::new(vec![copy.into()]) };
            }
        }
        let opened = if is_program {
            Opened::in_binary(&bytes)
        } else {
            Opened::in_text(&decode::guess_text(&bytes))
        };
        Ok(Runnable::External(Program { opened, is_own_binary: is_program, ..program }))
    }

    fn command(&self, line: &str, moved: &dyn Fn(&Path) -> PathBuf) -> Result<Program> {
        let bad = |why: &str| {
            Error::new(format!(
                "cannot run the command {}: {why}",
                show::shell_word(line.as_bytes())
            ))
        };
        let words = shell_words::split(line).map_err(|error| bad(&error.to_string()))?;
        let [name, arguments @ ..] = &words[..] else { return Err(bad("it is empty")) };
        let existing = |word: &String| {
            let is_private = self
                .private_files
                .iter()
                .any(|file| file == Path::new(word.trim_start_matches("./")));
            let path = moved(Some(Path::new(word)).filter(|_| !is_private && !word.is_empty())?);
            path.exists().then(|| paths::absolute(&path).ok())?
        };
        let own = existing(name).filter(|path| path.is_file() && files::may_execute(path));
        let on_path = || which::which(name).ok().filter(|_| !name.contains('/'));
        let Some(program) =
            own.clone().or_else(on_path).and_then(|path| std::path::absolute(path).ok())
        else {
            let hint = match self.settings.is_program(Path::new(name)) {
                true => "To run a source file, use --solution instead of --command.",
                false => "Install it or give its path. For shell syntax, write: sh -c '…'",
            };
            return Err(bad(&format!(
                "{} is neither on PATH nor an executable file",
                show::line(name)
            ))
            .hint(hint));
        };
        let arguments =
            arguments.iter().map(|word| existing(word).map_or_else(|| word.into(), OsString::from));
        let is_own_binary = own.is_some_and(|path| files::is_binary_program(&path));
        Ok(Program {
            is_own_binary,
            ..Program::new([program.into()].into_iter().chain(arguments).collect())
        })
    }

    /// The absolute path of the program that a language's command starts with.
    pub(super) fn locate(
        &self,
        name: &str,
        language: &Language,
        executor: &mut dyn Executor,
    ) -> Result<PathBuf> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(path) = programs.get(name) {
            return Ok(path.clone());
        }
        let names = ALTERNATIVES
            .iter()
            .find(|names| names[0] == name)
            .map_or(vec![name], |names| names.to_vec());
        let found =
            names.iter().find_map(|name| std::path::absolute(which::which(name).ok()?).ok());
        let mut path = found.ok_or_else(|| {
            let install =
                Some(language.install).filter(|install| !install.is_empty()).unwrap_or("it");
            Error::new(format!(
                "{name} is needed for {} solutions, but is not on PATH",
                language.name
            ))
            .hint(&format!("Install {install}, or name another command in simgrade.toml."))
        })?;
        // A version manager's shim can take several times as long as Python itself to start.
        if language.name == "python" && files::is_script(&path) {
            let asked = self
                .ask(
                    &path,
                    &["-c", "import sys; print(sys.executable)"],
                    std::env::current_dir().ok(),
                    executor,
                )
                .ok();
            let real = asked
                .map(|it| it.stdout.start())
                .map(|out| files::path_from(out.trim_ascii_end()).to_owned());
            path = real.filter(|real| real.is_absolute() && real.is_file()).unwrap_or(path);
        }
        programs.insert(name.to_owned(), path.clone());
        Ok(path)
    }

    /// What a compiler says its version is.
    pub(super) fn version(
        &self,
        compiler: &Path,
        executor: &mut dyn Executor,
    ) -> std::io::Result<Vec<u8>> {
        let mut versions = self.versions.lock().unwrap_or_else(PoisonError::into_inner);
        if !versions.contains_key(compiler) {
            let flag = if compiler.ends_with("javac") { "-version" } else { "--version" };
            let said = self.ask(compiler, &[flag], None, executor)?;
            versions.insert(compiler.to_owned(), [said.stdout.start(), said.stderr.head].concat());
        }
        Ok(versions[compiler].clone())
    }

    /// Runs a tool in `folder`, by which version managers choose their version.
    fn ask(
        &self,
        program: &Path,
        arguments: &[&str],
        folder: Option<PathBuf>,
        executor: &mut dyn Executor,
    ) -> std::io::Result<Finished> {
        let words =
            [program.into()].into_iter().chain(arguments.iter().map(OsString::from)).collect();
        let limits = Limits { cpu: Duration::from_secs(10), ..self.compile_limits() };
        self.run(&Job { folder: folder.map(Into::into), ..Job::tool(words, limits) }, executor)
    }

    /// Runs a tool to its end.
    pub(crate) fn run(&self, job: &Job, executor: &mut dyn Executor) -> std::io::Result<Finished> {
        executor.fresh_folder()?;
        executor
            .run(job, Input::EMPTY, &self.progress.cancel)?
            .ok_or_else(|| std::io::Error::new(std::io::ErrorKind::Interrupted, "interrupted"))
    }

    /// A new empty folder, and what keeps it.
    pub(crate) fn folder(&self) -> Result<(PathBuf, Arc<Scratch>)> {
        let failed = |error: std::io::Error| {
            Error::new(format!("cannot make a scratch folder: {}", cause(&error)))
                .hint("Set TMPDIR to a folder that you can write.")
        };
        let mut shared = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let scratch =
            shared.take().map_or_else(|| Scratch::new().map(Arc::new), Ok).map_err(failed)?;
        let scratch = shared.insert(scratch).clone();
        Ok((tempfile::tempdir_in(scratch.path()).map_err(failed)?.keep(), scratch))
    }
}
