//! Makes one source file ready to run: stages it, compiles it or finds it in the cache.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use super::cache::{self, Slot};
use super::language::Language;
use super::{Opened, Program, Runnable, Toolchain, java, mirror};
use crate::exec::{Executor, Finished, Job};
use crate::model::{Result, Verdict, cause};
use crate::text::{decode, show};

/// One source on its way to a program.
struct Build<'a> {
    tools: &'a Toolchain<'a>,
    language: &'a Language,
    /// The user's file, and its folder.
    original: &'a Path,
    folder: &'a Path,
    bytes: &'a [u8],
    /// A folder of our own.
    scratch: PathBuf,
    /// What the compiler is given; the first is the solution's own.
    sources: Vec<PathBuf>,
    /// The relative names and texts of Java's staged files, which belong in the cache key.
    staged: Vec<(PathBuf, String)>,
    class: String,
    out: PathBuf,
}

pub(super) fn source(
    tools: &Toolchain,
    language: &Language,
    path: &Path,
    bytes: &[u8],
    executor: &mut dyn Executor,
) -> Result<Runnable> {
    let mut locate = |words: &[String]| {
        let name = words.first().filter(|name| !name.contains('{'));
        name.map(|name| tools.locate(name, language, executor)).transpose()
    };
    let (compiler, interpreter) = (locate(&language.compile)?, locate(&language.run)?);
    let (scratch, keeper) = tools.folder()?;
    let mut build = Build {
        tools,
        language,
        original: path,
        folder: path.parent().unwrap_or(path),
        bytes,
        out: scratch.join(cache::PROGRAM),
        scratch,
        sources: vec![path.to_owned()],
        staged: Vec::new(),
        class: String::new(),
    };
    let compiled = build
        .stage()
        .and_then(|()| compiler.map_or(Ok(None), |compiler| build.compile(&compiler, executor)));
    Ok(match compiled {
        Ok(Some(failure)) => build.broken(&failure),
        Ok(None) => Runnable::External(Program {
            words: build.expand(&language.run, interpreter.as_deref()),
            environment: build.environment(),
            opened: Opened::in_text(&decode::guess_text(bytes)),
            is_own_binary: interpreter.is_none() && language.builds(),
            scratch: vec![keeper],
        }),
        Err(error) => {
            let message = format!("cannot run the compiler: {}", cause(&error));
            Runnable::Unbuilt { verdict: Verdict::JudgeError, line: message.clone(), message }
        }
    })
}

impl Build<'_> {
    fn stage(&mut self) -> io::Result<()> {
        let stage = self.scratch.join("source");
        if self.language.name == "java" {
            let layout = java::lay_out(self.original, self.bytes);
            self.sources = layout.files.iter().map(|(name, _)| stage.join(name)).collect();
            for (path, (_, text)) in self.sources.iter().zip(&layout.files) {
                fs::create_dir_all(path.parent().unwrap_or(&stage))?;
                fs::write(path, text)?;
            }
            (self.class, self.staged) = (layout.main_class, layout.files);
            return fs::create_dir(&self.out);
        }
        let is_source = |path: &Path| {
            self.tools.settings.language_of(path).is_some_and(|it| it.name == self.language.name)
        };
        let converted = mirror::conversions(self.original, self.bytes, is_source);
        if !converted.is_empty() {
            mirror::build(self.folder, &converted, &stage)?;
            self.sources = vec![stage.join(self.original.file_name().unwrap_or_default())];
        }
        Ok(())
    }

    /// Java cannot open a Korean path under the C locale.
    fn environment(&self) -> Vec<(OsString, OsString)> {
        (self.language.name == "java")
            .then(|| ("LC_ALL".into(), "C.UTF-8".into()))
            .into_iter()
            .collect()
    }

    /// `words` with their placeholders filled in, and the first replaced by `program`.
    fn expand(&self, words: &[String], program: Option<&Path>) -> Vec<OsString> {
        let (memory, deps) =
            ((self.tools.memory >> 20).max(8).to_string(), self.scratch.join("deps"));
        let values: [(&str, &OsStr); 6] = [
            ("{source}", self.sources[0].as_ref()),
            ("{folder}", self.folder.as_ref()),
            ("{out}", self.out.as_ref()),
            ("{deps}", deps.as_ref()),
            ("{class}", self.class.as_ref()),
            ("{memory}", memory.as_ref()),
        ];
        let fill = |word: &String| {
            let mut filled = OsString::new();
            for piece in word.split_inclusive('}') {
                let known = values
                    .iter()
                    .find_map(|&(name, value)| Some((piece.strip_suffix(name)?, value)));
                let (text, value) = known.unwrap_or((piece, "".as_ref()));
                filled.extend([text.as_ref(), value]);
            }
            filled
        };
        program
            .map(OsString::from)
            .into_iter()
            .chain(words.iter().skip(usize::from(program.is_some())).map(fill))
            .collect()
    }

    /// Compiles, unless the cache has the result. Returns the compiler's failure, if it fails.
    fn compile(
        &mut self,
        compiler: &Path,
        executor: &mut dyn Executor,
    ) -> io::Result<Option<Finished>> {
        let command = [&self.language.compile[..], &self.language.dependency_flags].concat();
        let mut slot = None;
        if self.language.builds() {
            let version = self.tools.version(compiler, executor)?;
            let tool = [compiler.as_os_str().as_encoded_bytes(), &version, self.bytes];
            let staged = self
                .staged
                .iter()
                .flat_map(|(name, text)| [name.as_os_str().as_encoded_bytes(), text.as_bytes()]);
            let memory = command
                .iter()
                .any(|word| word.contains("{memory}"))
                .then(|| self.tools.memory.to_le_bytes());
            let words =
                command.iter().map(String::as_bytes).chain(memory.as_ref().map(|bytes| &bytes[..]));
            slot = Slot::new(tool.into_iter().chain(words).chain(staged));
        }
        if let Some(cached) = slot.as_ref().and_then(|slot| slot.find(self.folder)) {
            self.out = cached;
            return Ok(None);
        }
        let began = SystemTime::now();
        let mut words = self.expand(&command, Some(compiler));
        words.extend(self.sources[1..].iter().map(OsString::from));
        let job = Job {
            environment: self.environment(),
            ..Job::tool(words, self.tools.compile_limits())
        };
        let finished = self.tools.run(&job, executor)?;
        if !finished.succeeded() {
            return Ok(Some(finished));
        }
        if let Some(slot) =
            slot.filter(|_| fs::read(self.original).is_ok_and(|now| now == self.bytes))
        {
            // Without a cache the program still runs, from the scratch folder.
            let _ = slot.store(&self.out, self.folder, &self.other_files(), began);
            self.out = slot.find(self.folder).unwrap_or_else(|| self.out.clone());
        }
        Ok(None)
    }

    /// The files that the compiler read besides the source, relative to its folder if they can be.
    fn other_files(&self) -> Vec<PathBuf> {
        let listed = cache::prerequisites(&fs::read(self.scratch.join("deps")).unwrap_or_default());
        let stage = self.scratch.join("source");
        let relative = |path: &PathBuf| {
            path.strip_prefix(&stage).or(path.strip_prefix(self.folder)).unwrap_or(path).to_owned()
        };
        listed.iter().filter(|path| **path != self.sources[0]).map(relative).collect()
    }

    fn broken(&self, failure: &Finished) -> Runnable {
        let said = [failure.stdout.start(), failure.stderr.head.clone()].concat();
        let mut message = show::lossless(&said).into_owned();
        let own_name = self.original.file_name().unwrap_or_default().to_string_lossy();
        message = message.replace(&*self.sources[0].to_string_lossy(), &own_name);
        for folder in [&self.scratch.join("source"), self.folder]
            .into_iter()
            .filter(|it| it.parent().is_some())
        {
            message = message.replace(&format!("{}/", folder.display()), "");
        }
        let mut message = show::lines(message.replace("\r\n", "\n").trim_end()).into_owned();
        let how = failure.how();
        if failure.exceeded.is_some() || message.is_empty() {
            message = format!("compiling failed: {how}\n{message}").trim_end().to_owned();
        }
        let telling = message.lines().find(|line| {
            ["error", "Error", "undefined reference"].iter().any(|word| line.contains(word))
        });
        let line = telling
            .filter(|_| failure.exceeded.is_none())
            .or(message.lines().next())
            .unwrap_or_default();
        if let Some(shortage) = failure.shortage {
            let line = format!("{shortage} while compiling");
            return Runnable::Unbuilt { verdict: Verdict::JudgeError, line, message };
        }
        let line = show::preview(located(line.trim(), &message, &own_name).as_bytes(), 200);
        Runnable::Unbuilt { verdict: Verdict::CompileError, line, message }
    }
}

/// `line`, after its place in `file`. Python, Node.js and Rust give that elsewhere in `message`.
fn located(line: &str, message: &str, file: &str) -> String {
    let number_after = |(at, _): (usize, &str)| {
        let rest = &message[at + file.len()..];
        let rest = rest.strip_prefix(':').or(rest.strip_prefix("\", line "))?;
        rest.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok()
    };
    let is_bare = line.starts_with("error")
        || line.split(' ').next().is_some_and(|it| it.ends_with("Error:"));
    match message.match_indices(file).find_map(number_after).filter(|_| is_bare) {
        Some(number) => format!("{file}:{number}: {line}"),
        None => line.to_owned(),
    }
}
