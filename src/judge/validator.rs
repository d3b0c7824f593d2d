//! Asks a problem's validator whether an input is valid, and its checker about a given output.

use std::ffi::OsString;
use std::time::Duration;

use super::{Loaded, Reason, Task};
use crate::exec::{End, Executor, Input, Limits};
use crate::model::Cancel;
use crate::program::Program;
use crate::text::show;

#[derive(Clone)]
pub(crate) struct Validator {
    pub(crate) name: String,
    pub(crate) program: Program,
    /// The exit codes that mean valid.
    pub(crate) valid: &'static [i32],
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Validity {
    Valid,
    /// With what the validator said.
    Invalid(String),
    /// The validator could not say, or was cancelled.
    Unknown(String),
}

impl Validity {
    pub(crate) fn complaint(&self) -> Option<&str> {
        match self {
            Self::Valid => None,
            Self::Invalid(why) | Self::Unknown(why) => Some(why),
        }
    }
}

impl Validator {
    /// Checks `input` as a solution is given it: in UTF-8, with plain line ends.
    pub(crate) fn check(
        &self,
        executor: &mut dyn Executor,
        input: Loaded,
        arguments: &[String],
        cancel: &Cancel,
    ) -> Validity {
        self.run(executor, input.cleaned(false), arguments, cancel)
    }

    /// Checks the very bytes of `input`.
    pub(crate) fn check_bytes(
        &self,
        executor: &mut dyn Executor,
        input: Loaded,
        arguments: &[String],
        cancel: &Cancel,
    ) -> Validity {
        self.run(executor, Input::raw(input.content()), arguments, cancel)
    }

    fn run(
        &self,
        executor: &mut dyn Executor,
        input: Input,
        arguments: &[String],
        cancel: &Cancel,
    ) -> Validity {
        let limits = Limits { cpu: Duration::from_secs(60), memory: 2 << 30, ..Limits::default() };
        let arguments: Vec<OsString> = arguments.iter().map(Into::into).collect();
        let job = self.program.job(&arguments, limits);
        let unknown = |why: &dyn std::fmt::Display| {
            Validity::Unknown(format!("{} could not say: {why}", self.name))
        };
        let finished = match executor.fresh_folder().and_then(|_| executor.run(&job, input, cancel))
        {
            Ok(Some(finished)) => finished,
            Ok(None) => return unknown(&"interrupted"),
            Err(error) => return unknown(&crate::model::cause(&error)),
        };
        match (finished.exceeded, finished.end, finished.shortage) {
            (Some(limit), ..) => unknown(&limit),
            (_, End::Code(code), _) if self.valid.contains(&code) => Validity::Valid,
            (.., Some(shortage)) => unknown(&shortage),
            _ => {
                // Validators explain on either stream, and a failed assertion does so at the end.
                let printed = show::preview(finished.stdout.start().trim_ascii(), 200);
                let lines = finished.stderr.last_lines(2);
                let is_marker = |line: &&str| line.chars().all(|it| "^~".contains(it));
                let lines: Vec<&str> =
                    lines.iter().map(|it| it.trim()).filter(|it| !is_marker(it)).collect();
                let said = if lines.is_empty() { printed } else { lines.join(" ") };
                let name = self.name.rsplit('/').next().unwrap_or_default();
                let colon = if said.is_empty() { "" } else { ": " };
                Validity::Invalid(format!("{name} refuses it ({}){colon}{said}", finished.end))
            }
        }
    }
}

/// How `task`'s judge rules on an `output` that no solution printed just now.
pub(crate) fn rule_on(
    executor: &mut dyn Executor,
    task: Task,
    [input, answer, output]: [Loaded; 3],
) -> Reason {
    let Some(checker) = &task.judge.checker else {
        return match task.judge.comparer.compare(answer.content(), output.content()) {
            Ok(None) => Reason::Right,
            Ok(Some(difference)) => Reason::Differs(difference.describe(|_| None)),
            Err(error) => Reason::internal("compare the output")(error),
        };
    };
    let files = [input.cleaned(false), answer.as_answer(task.judge, false)];
    // It was saved as the other files were, and no solution here would print those line ends.
    let mut cleaned = Vec::new();
    match output.cleaned(false).copy_to(&mut cleaned) {
        Ok(()) => checker
            .check(executor, task, files, Loaded::bytes(&cleaned).content())
            .map_or_else(|reason| reason, |ruling| ruling.reason),
        Err(error) => Reason::internal("read the output")(error),
    }
}
