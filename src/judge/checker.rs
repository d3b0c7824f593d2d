//! Asks the problem's own checker whether an output is right.

use std::ffi::OsString;
use std::io;
use std::time::Duration;

use super::external::{Host, input_cleaning};
use super::load::Loaded;
use super::{Attempt, Setback, Task};
use crate::exec::Content;
use crate::exec::{End, Finished, Limits};
use crate::model::Verdict;
use crate::program::Program;
use crate::text::show;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Protocol {
    #[default]
    Testlib,
    Kattis,
    Cms,
}

#[derive(Clone)]
pub(crate) struct Checker {
    pub(crate) program: Program,
    pub(crate) protocol: Protocol,
    pub(crate) limits: Limits,
}

impl Checker {
    /// A checker gets the solution's limits, but is not starved by tight ones.
    pub(crate) fn limits(solution: Limits) -> Limits {
        let memory = solution.memory.max(512 << 20);
        Limits { cpu: solution.cpu.max(Duration::from_secs(5)), memory, ..Limits::default() }
    }

    /// The checker's message, if it accepts `output`.
    pub(super) fn check(
        &self,
        task: Task,
        host: &mut Host,
        input: Loaded,
        is_game: bool,
        expected: Loaded,
        output: Content,
    ) -> Attempt<String> {
        let mut run = || -> io::Result<_> {
            let input = host.copy("input", input.content(), input_cleaning(input.head, is_game))?;
            let cleaning =
                task.judge.comparer.cleaning().and_then(|_| input_cleaning(expected.head, is_game));
            let answer = host.copy("answer", expected.content(), cleaning)?;
            let output = match output {
                Content::File(path) => path.to_owned(),
                bytes => host.copy("output", bytes, None)?,
            };
            let feedback = host.runner.fresh_folder()?.join("");
            let (arguments, stdin) = match self.protocol {
                Protocol::Testlib => ([input, output, answer], None),
                Protocol::Kattis => ([input, answer, feedback.clone()], Some(output.into())),
                Protocol::Cms => ([input, answer, output], None),
            };
            let mut job = self.program.job(&arguments.map(OsString::from), self.limits);
            job.input = stdin;
            Ok((host.runner.run(&job, task.stop)?, feedback))
        };
        let (finished, feedback) =
            run().map_err(|error| Setback::tool("run the checker", &error))?;
        let finished = finished.ok_or(Setback::Stopped)?;
        let written = (self.protocol == Protocol::Kattis)
            .then(|| Content::File(&feedback.join("judgemessage.txt")).start(4096));
        let said = written.and_then(Result::ok).unwrap_or_else(|| finished.stderr.head.clone());
        let message = show::preview(
            show::lossless(&said).split_whitespace().collect::<Vec<_>>().join(" ").as_bytes(),
            300,
        );
        let with_message =
            |start: String| if message.is_empty() { start } else { format!("{start}: {message}") };
        match self.verdict(&finished) {
            Ok(None) => Ok(message),
            Ok(Some(start)) => Err(Setback::new(Verdict::WrongAnswer, with_message(start))),
            Err(how) => Err(Setback::new(
                Verdict::JudgeError,
                with_message(format!("the checker failed ({how})")),
            )),
        }
    }

    /// `None` to accept, the start of the detail to reject, or how the checker itself failed.
    fn verdict(&self, finished: &Finished) -> Result<Option<String>, String> {
        let rejected = || Ok(Some("rejected by the checker".into()));
        // Python and Java end a crash with code 1, which testlib uses for a wrong answer.
        let crashed =
            ["Traceback (most recent call last)", "Exception in thread \"main\"", "\nNode.js v"];
        let crashed = crashed.iter().any(|words| finished.stderr.contains(words));
        match (self.protocol, finished.end) {
            _ if finished.exceeded.is_some() || finished.starved().is_some() => {
                Err(finished.how(&self.limits))
            }
            (Protocol::Testlib, End::Code(1)) if crashed => Err("it crashed".into()),
            (Protocol::Testlib, End::Code(0)) | (Protocol::Kattis, End::Code(42)) => Ok(None),
            (Protocol::Testlib, End::Code(1 | 2)) | (Protocol::Kattis, End::Code(43)) => rejected(),
            (Protocol::Cms, End::Code(0)) => {
                let stdout = finished.stdout.as_deref().unwrap_or_default();
                let score = show::lossless(stdout)
                    .split_whitespace()
                    .next()
                    .and_then(|word| word.parse::<f64>().ok());
                match score {
                    Some(1.0) => Ok(None),
                    Some(score @ 0.0..1.0) => Ok(Some(format!("the checker gives {score}"))),
                    _ => Err(format!(
                        "\"{}\" is no score from 0 to 1",
                        show::preview(stdout.trim_ascii(), 24)
                    )),
                }
            }
            _ => Err(finished.how(&self.limits)),
        }
    }
}
