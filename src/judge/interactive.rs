//! Runs a solution that talks with an interactor.

use std::fs;
use std::time::Duration;

use super::checker::{Checker, Copies};
use super::outcome::{Outcome, Reason, Role};
use super::ruling::{self, Ruling};
use super::{Task, batch, crash};
use crate::exec::{Captured, Content, Conversation, Dialogue, Executor, Finished, Input, Speaker};
use crate::model::Status;
use crate::model::terms::Protocol;
use crate::program::Program;
use crate::text::show;

/// A conversation that failed is held again, to record it, only if it took less than this.
const REPLAYED: Duration = Duration::from_secs(3);

/// One case of an interactive problem.
pub(super) struct Interaction<'a> {
    pub(super) task: Task<'a>,
    pub(super) interactor: &'a Checker,
    pub(super) program: &'a Program,
    /// The input and the answer.
    pub(super) files: [Input<'a>; 2],
}

impl Interaction<'_> {
    /// The outcome, and the solution's standard error.
    pub(super) fn judge(&self, executor: &mut dyn Executor) -> Result<(Outcome, Captured), Reason> {
        let (conversation, Ruling { reason, score }) = self.hold(executor, false)?;
        let usage = (&conversation.solution).into();
        let mut outcome = Outcome { reason, score, usage, ..Outcome::default() };
        // Recording would double the cost of a round trip, so only a failure pays for it.
        let is_short = conversation.solution.cpu + conversation.interactor.cpu < REPLAYED;
        if outcome.status() == Status::Fail && !is_short {
            outcome.context.push("the conversation was too long to hold again and show".into());
        } else if outcome.status() == Status::Fail
            && let Ok((again, ruling)) = self.hold(executor, true)
        {
            if ruling.reason.verdict() != outcome.reason.verdict() {
                outcome.context.push("held again, the conversation ended differently".into());
            } else {
                if let Reason::Deadlock(last) = &mut outcome.reason {
                    *last = again.transcript.last().map(|(speaker, _)| *speaker);
                }
                outcome.context.extend(again.transcript.iter().map(quoted));
            }
        }
        outcome.context.extend(crash::context(&conversation.solution.stderr));
        Ok((outcome, conversation.solution.stderr))
    }

    fn hold(
        &self,
        executor: &mut dyn Executor,
        records: bool,
    ) -> Result<(Conversation, Ruling), Reason> {
        let Self { task, interactor, program, files } = *self;
        let solution = program.job(&[], task.judge.limits_of(program));
        let (conversation, ruling, log) = batch::surviving("run the interactor", || {
            program.furnish(&executor.fresh_folder()?)?;
            let Copies { input, answer, feedback } = Copies::new(executor, files[0], files[1])?;
            // Under testlib's protocol the interactor leaves a file for the checker.
            let log = feedback.join("output");
            let paths = match interactor.protocol {
                Protocol::Kattis => [&input, &answer, &feedback],
                _ => [&input, &log, &answer],
            };
            let rule = |finished: &Finished| {
                ruling::read(Role::Interactor, interactor.protocol, finished, &feedback, task.worth)
            };
            let dialogue = Dialogue {
                solution: &solution,
                interactor: &interactor.job(task, paths, &feedback),
                is_final: &|finished| is_final(&rule(finished).reason),
                records,
            };
            let conversation = executor.converse(&dialogue, task.cancel)?;
            Ok(conversation.map(|it| (rule(&it.interactor), it)).map(|(r, it)| (it, r, log)))
        })?;
        let fault = crash::fault(&conversation.solution, task.judge);
        let ruling = match (fault, &task.judge.checker) {
            _ if conversation.deadlocked => Reason::Deadlock(None).into(),
            _ if conversation.interactor_was_first && is_final(&ruling.reason) => ruling,
            // An interactor that fails only at the sudden end of its input is not the first at fault.
            (Some(fault), _) if interactor.protocol != Protocol::Kattis => fault.into(),
            _ if ruling.reason.status() == Status::Error => ruling,
            (Some(fault), _) => fault.into(),
            (None, Some(checker))
                if interactor.protocol != Protocol::Kattis
                    && ruling.score.is_none()
                    && ruling.reason.status() == Status::Pass =>
            {
                let kept = executor.folder().map_err(Reason::internal("run the checker"))?;
                let kept = kept.join("output");
                let is_written = fs::rename(&log, &kept).is_ok();
                let output = if is_written { Content::File(&kept) } else { Content::Bytes(b"") };
                checker.check(executor, task, files, output)?
            }
            (None, _) => ruling,
        };
        Ok((conversation, ruling))
    }
}

/// Whether nothing that the solution does afterwards can matter.
fn is_final(reason: &Reason) -> bool {
    !matches!(reason, Reason::Approved(_) | Reason::Partial { .. })
}

fn quoted((speaker, line): &(Speaker, Vec<u8>)) -> String {
    let who = match speaker {
        Speaker::Solution => "solution:  ",
        Speaker::Interactor => "interactor:",
    };
    format!("{who} {}", show::preview(line.trim_ascii_end(), 100))
}

/// The file that an interactor of testlib's protocol left in the last conversation, if it left one.
pub(crate) fn interactor_log(executor: &mut dyn Executor) -> Option<std::path::PathBuf> {
    let log = executor.folder().ok()?.join("feedback").join("output");
    log.symlink_metadata().is_ok_and(|it| it.is_file()).then_some(log)
}
