//! Runs an external solution on one input.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use super::outcome::{OpensFiles, Outcome, Reason};
use super::{Task, crash};
use crate::exec::paths::Real;
use crate::exec::{
    End, Exceeded, Executor, Finished, Input, Job, LOST, Output, Shortage, Stack, machine, shortage,
};
use crate::program::Program;

/// A solution that ran, and why it fails already, if it does.
pub(super) struct Ran {
    /// Its `stdout` is the output file, if the problem has one.
    pub(super) finished: Finished,
    pub(super) fault: Option<Reason>,
}

/// Calls `attempt` again if the process that measures it is killed. Once may be the machine's
/// doing; twice is the solution's.
pub(super) fn surviving<T>(
    doing: &'static str,
    mut attempt: impl FnMut() -> io::Result<Option<T>>,
) -> Result<T, Reason> {
    let is_lost = |error: &io::Error| error.kind() == LOST;
    match attempt().or_else(|error| if is_lost(&error) { attempt() } else { Err(error) }) {
        Err(error) if is_lost(&error) => Err(Reason::KilledItsParent),
        result => result.map_err(Reason::internal(doing))?.ok_or(Reason::Cancelled),
    }
}

fn run_once(
    executor: &mut dyn Executor,
    task: Task,
    program: &Program,
    job: &Job,
    input: Input,
) -> Result<Finished, Reason> {
    surviving("run the solution", || {
        let work = executor.fresh_folder()?;
        program.furnish(&work)?;
        for name in task.judge.input_file.iter().chain(&task.judge.output_file) {
            fs::create_dir_all(work.join(name).parent().unwrap_or(&work))?;
        }
        if let Some(name) = &task.judge.input_file {
            input.save(&work.join(name))?;
        }
        executor.run(job, input, task.cancel)
    })
}

pub(super) fn run(
    executor: &mut dyn Executor,
    task: Task,
    program: &Program,
    arguments: &[OsString],
    input: Input,
) -> Result<Ran, Reason> {
    let mut job = program.job(arguments, task.judge.limits_of(program));
    job.policy.more_stderr = task.judge.more_stderr;
    // Asked first, so that a solution cannot excuse a crash by touching its own file.
    let changed = program.changed_file().map(|path| Reason::ProgramChanged(path.into()));
    let mut finished = run_once(executor, task, program, &job, input)?;
    if let Some(changed) = changed.filter(|_| !finished.succeeded()) {
        return Err(changed);
    }
    let is_signal = matches!(finished.end, End::Signal(_)) && finished.exceeded.is_none();
    if is_signal && job.policy.stack == Stack::Deep && machine::address_space_is_scarce() {
        // Here a deep main stack leaves each thread a smaller one than it gets by hand.
        job.policy.stack = Stack::Inherited;
        finished = Some(run_once(executor, task, program, &job, input)?)
            .filter(Finished::succeeded)
            .unwrap_or(finished);
    }
    let mut missing = None;
    if let Some(name) = &task.judge.output_file {
        let kept = take_output_file(executor, &job, name, &mut finished);
        missing = kept.map_err(Reason::internal("keep the output"))?;
    }
    program.restore_paths(&mut finished.stderr);
    Ok(Ran { fault: crash::fault(&finished, task.judge).or(missing), finished })
}

/// Makes the file called `name` the job's output, out of the way of the checker's run.
fn take_output_file(
    executor: &mut dyn Executor,
    job: &Job,
    name: &Path,
    finished: &mut Finished,
) -> io::Result<Option<Reason>> {
    let work = executor.work_folder()?;
    let (path, kept) = (work.join(name), executor.folder()?.join("output"));
    finished.stdout = Output::default();
    // Most programs ignore a failed write, and end well.
    if shortage::is_full(&work, job.limits.output) {
        return Ok(Some(Reason::Shortage(Shortage::Disk)));
    }
    // A link on the way could lead to a file that is not the solution's.
    let is_own = path.real().is_ok_and(|real| real == path);
    let Some(file) = path.symlink_metadata().ok().filter(|it| is_own && it.is_file()) else {
        return Ok(Some(Reason::NoOutputFile(name.into())));
    };
    if file.len() > job.limits.output {
        finished.exceeded = Some(Exceeded::Output(job.limits.output));
    }
    let _ = fs::remove_file(&kept);
    fs::rename(path, &kept)?;
    finished.stdout = Output::File { path: kept, _open: None };
    Ok(None)
}

/// The files that a solution that failed uses in place of its streams, where there is evidence.
pub(super) fn opened_files(
    executor: &mut dyn Executor,
    task: Task,
    program: &Program,
    finished: &Finished,
) -> OpensFiles {
    let work = executor.work_folder().unwrap_or_default();
    let exists = |name: &String| work.join(name).is_file();
    let input = program.opened.missed_in(&finished.stderr).or(program.opened.input.clone());
    let printed_nothing = matches!(&finished.stdout, Output::Bytes(bytes) if bytes.is_empty());
    let input = input.filter(|it| !finished.read_input && !exists(it));
    let input = input.filter(|_| task.judge.input_file.is_none());
    // A solution that found no input may not have got as far as its output.
    let output = program.opened.output.clone().filter(|it| exists(it) || input.is_some());
    OpensFiles {
        output: output.filter(|_| printed_nothing && task.judge.output_file.is_none()),
        input,
    }
}

/// The wall and CPU microseconds that a program that times itself printed.
pub(super) fn reported_times(finished: &Finished) -> Result<Outcome, Reason> {
    let times = || {
        let (wall, cpu) =
            std::str::from_utf8(&finished.stderr.tail).ok()?.trim().split_once(' ')?;
        Some([wall.parse().ok()?, cpu.parse().ok()?].map(Some))
    };
    let silent = || Reason::internal("time the other build")(io::Error::other("it gave no times"));
    let mut outcome = Outcome::from(Reason::Right);
    [outcome.usage.time_us, outcome.usage.cpu_us] = times().ok_or_else(silent)?;
    Ok(outcome)
}
