//! Runs an external solution on one input, and says what its ending means.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::load::Loaded;
use super::{Attempt, Judge, Setback, Task};
use crate::exec::Content;
use crate::exec::{Captured, Exceeded, Finished, Runner};
use crate::model::units::{self, micros};
use crate::model::{Row, Verdict};
use crate::program::{Opened, Program};
use crate::text::decode::{self, OddSpaces};
use crate::text::show;

/// What runtimes print when an allocation is refused.
const OUT_OF_MEMORY: &[&str] = &[
    "java.lang.OutOfMemoryError",
    "std::bad_alloc",
    "\nMemoryError",
    "heap out of memory",
    "Array buffer allocation failed",
    "memory allocation of",
];

pub(super) enum Output {
    Bytes(Vec<u8>),
    File(PathBuf),
}

impl Default for Output {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

impl Output {
    pub(super) fn content(&self) -> Content<'_> {
        match self {
            Self::Bytes(bytes) => Content::Bytes(bytes),
            Self::File(path) => Content::File(path),
        }
    }
}

/// A runner, and what it remembers of the last solution.
#[derive(Default)]
pub(super) struct Host {
    pub(super) runner: Runner,
    stderr: Captured,
}

/// How an input is cleaned for an external solution.
pub(super) fn input_cleaning(head: &[u8], is_game: bool) -> Option<OddSpaces> {
    if decode::is_plain(head) {
        return Some(if is_game { OddSpaces::Clean } else { OddSpaces::Keep });
    } else if decode::utf16(head).is_none() && head.contains(&0) {
        // Binary data, in which a CR is no line end.
        return None;
    }
    // Among numbers a non-breaking space was pasted in; in other text it may be data.
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b" \t\n+-.".contains(byte);
    let only_numbers = decode::clean(head, OddSpaces::Clean).iter().all(is_numeric);
    Some(if is_game || only_numbers { OddSpaces::Clean } else { OddSpaces::Keep })
}

fn write_new(path: &Path, content: Content, cleaning: Option<OddSpaces>) -> io::Result<()> {
    let _ = fs::remove_file(path);
    io::copy(&mut content.open(cleaning)?, &mut File::create(path)?).map(drop)
}

impl Host {
    /// Programs only ever get copies, so that none can change the user's files.
    pub(super) fn copy(
        &mut self,
        name: &str,
        content: Content,
        cleaning: Option<OddSpaces>,
    ) -> io::Result<PathBuf> {
        let path = self.runner.folder()?.join(name);
        write_new(&path, content, cleaning).map(|()| path)
    }

    /// Runs `program` on `input`, and fills in `output` and the measurements in `row`.
    #[expect(clippy::too_many_arguments, reason = "each is a different type")]
    pub(super) fn run(
        &mut self,
        task: Task,
        program: &Program,
        arguments: &[OsString],
        input: Loaded,
        is_game: bool,
        output: &mut Output,
        row: &mut Row,
    ) -> Attempt<()> {
        let judge = task.judge;
        self.stderr = Captured::default();
        let mut job = program.job(arguments, judge.limits);
        let mut set_up = || {
            let work = self.runner.fresh_folder()?;
            let stdin = self.copy("input", input.content(), input_cleaning(input.head, is_game))?;
            if let Some(name) = &judge.input_file {
                fs::create_dir_all(work.join(name).parent().unwrap_or(&work))?;
                write_new(&work.join(name), Content::File(&stdin), None)?;
            }
            if let Some(name) = &judge.output_file {
                fs::create_dir_all(work.join(name).parent().unwrap_or(&work))?;
            }
            Ok((work, stdin))
        };
        let (work, stdin) = set_up().map_err(|error| Setback::tool("set up the case", &error))?;
        job.input = Some(stdin.into());
        let finished = self
            .runner
            .run(&job, task.stop)
            .map_err(|error| Setback::tool("start the solution", &error))?;
        let mut finished = finished.ok_or(Setback::Stopped)?;
        (row.time_us, row.cpu_us) = (Some(micros(finished.wall)), Some(micros(finished.cpu)));
        row.memory_kib = Some(finished.memory_kib);

        let written = judge.output_file.as_ref().map(|name| work.join(name));
        let size = written
            .as_ref()
            .and_then(|path| path.symlink_metadata().ok())
            .filter(|it| it.is_file())
            .map(|it| it.len());
        if size.is_some_and(|size| size > judge.limits.output) {
            finished.exceeded = Some(Exceeded::Output);
        }
        let ending = ending(&finished, judge);
        self.stderr = finished.stderr;
        let kept = match (written, finished.stdout) {
            (Some(path), _) if size.is_some() => self.keep(&path),
            (Some(_), _) => {
                let name = show::path(judge.output_file.as_deref().unwrap_or(&work));
                return ending.and(Err(Setback::new(
                    Verdict::WrongAnswer,
                    format!("no output: it did not write {name}"),
                )));
            }
            (None, Some(bytes)) => Ok(Output::Bytes(bytes)),
            (None, None) => self.runner.output_file().and_then(|path| self.keep(&path)),
        };
        *output = kept.map_err(|error| Setback::tool("keep the output", &error))?;
        ending
    }

    /// Moves an output to where the checker's run will not clear it away.
    fn keep(&mut self, path: &Path) -> io::Result<Output> {
        let kept = self.runner.folder()?.join("output");
        let _ = fs::remove_file(&kept);
        fs::rename(path, &kept).map(|()| Output::File(kept))
    }

    /// The wall and CPU microseconds that another build's timer printed.
    pub(super) fn reported_times(&self) -> Option<[f64; 2]> {
        let (wall, cpu) = std::str::from_utf8(&self.stderr.tail).ok()?.trim().split_once(' ')?;
        Some([wall.parse().ok()?, cpu.parse().ok()?])
    }

    /// Adds to a failure the end of stderr, and a hint if the solution opens files.
    pub(super) fn explain(&self, setback: Setback, program: &Program, judge: &Judge) -> Setback {
        let Setback::Judged(verdict, mut detail, context) = setback else { return setback };
        let missing = ["No such file", "ENOENT", "FileNotFound"]
            .iter()
            .any(|words| self.stderr.contains(words));
        let complained = if missing {
            Opened::in_text(&show::lossless(&self.stderr.head))
        } else {
            Opened::default()
        };
        let flags = [
            (
                "--input-file",
                &judge.input_file,
                complained.input.as_ref().or(program.opened.input.as_ref()),
            ),
            ("--output-file", &judge.output_file, program.opened.output.as_ref()),
        ];
        let flags = flags.into_iter().filter_map(|(flag, given, name)| {
            Some(format!("{flag} {}", name.filter(|_| given.is_none())?))
        });
        let flags = flags.collect::<Vec<_>>().join(" ");
        if !flags.is_empty() && verdict != Verdict::JudgeError {
            detail += &format!("; it opens a file: remove that, or pass {flags}");
        }
        let stderr = self.stderr.last_lines(5).into_iter().map(|line| format!("stderr: {line}"));
        let lines: Vec<String> = context.lines().map(String::from).chain(stderr).collect();
        Setback::Judged(verdict, detail, lines.join("\n"))
    }
}

/// The line of stderr that says most about a crash.
fn telling_line(stderr: &Captured) -> Option<String> {
    let head = show::lossless(&stderr.head);
    let mut lines = head.lines().map(str::trim);
    let is_node = stderr.contains("\nNode.js v");
    let first = match lines.find(|line| {
        line.starts_with("Exception in thread")
            || line.starts_with("Error: Main method")
            || line.contains(" panicked at ")
            || (is_node && line.contains("Error: "))
    }) {
        Some(line) if line.contains(" panicked at ") => lines.next(),
        found => found.map(|line| line.trim_start_matches("Exception in thread \"main\" ")),
    };
    first
        .map(|line| show::preview(line.as_bytes(), 160))
        .or_else(|| Some(stderr.last_lines(1).pop()?.trim().to_owned()))
}

/// Judges how a solution ended, whatever it printed.
fn ending(finished: &Finished, judge: &Judge) -> Attempt<()> {
    if finished.succeeded() {
        return Ok(());
    }
    let how = finished.how(&judge.limits);
    let refused = || {
        OUT_OF_MEMORY.iter().find(|words| finished.stderr.contains(words)).map(|words| words.trim())
    };
    let (verdict, detail) = match (finished.exceeded, finished.starved()) {
        (_, Some(sign)) => (
            Verdict::JudgeError,
            format!("the machine ran out of processes or files ({sign}); try fewer --jobs"),
        ),
        (Some(Exceeded::Cpu | Exceeded::Wall), _) => (Verdict::TimeLimit, how),
        (Some(Exceeded::Output), _) => (Verdict::OutputLimit, how),
        (Some(Exceeded::Memory), _) => (Verdict::MemoryLimit, how),
        (None, None) => match (refused(), telling_line(&finished.stderr)) {
            (Some(sign), _) => (
                Verdict::MemoryLimit,
                format!(
                    "out of memory under the limit of {} ({sign})",
                    units::size(judge.limits.memory)
                ),
            ),
            (None, Some(line)) => (Verdict::RuntimeError, format!("{how}: {line}")),
            (None, None) => (Verdict::RuntimeError, how),
        },
    };
    if verdict == Verdict::MemoryLimit && judge.memory_is_short {
        let free = units::size(judge.limits.memory);
        return Err(Setback::new(
            Verdict::JudgeError,
            format!("it needs more than the {free} that this machine can spare"),
        ));
    }
    Err(Setback::new(verdict, detail))
}
