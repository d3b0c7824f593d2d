//! Watches one job in the helper: drains its output, holds it to its limits, and ends what it left.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::pipe::{PipeFlags, pipe_with};

use super::spawn::Spawner;
use super::tree::{self, Reaped, Tree, Usage};
use super::wire;
use crate::exec::{Captured, End, Exceeded, Finished, Job, Limits};

/// How often time and memory are checked while a job runs. They are checked again at its end.
const TICK: Duration = Duration::from_millis(10);
/// Output up to this size travels in the reply; more goes to a file.
const CARRIED: usize = 16 << 10;

pub(super) struct Supervisor {
    spawner: Spawner,
    work: PathBuf,
    output_file: PathBuf,
    /// Readable when a child has ended.
    child_ended: OwnedFd,
    tree: Tree,
    buffer: Vec<u8>,
}

/// A job's standard output and error, so far.
struct Output<'a> {
    pipes: [OwnedFd; 2],
    carried: Vec<u8>,
    path: &'a Path,
    file: Option<File>,
    length: u64,
    stderr: Captured,
}

impl Output<'_> {
    /// Reads once from standard output (0) or error (1), and says whether there may be more.
    fn drain(&mut self, stream: usize, buffer: &mut [u8]) -> io::Result<bool> {
        let bytes = match rustix::io::read(&self.pipes[stream], &mut *buffer) {
            Ok(length) => &buffer[..length],
            Err(Errno::AGAIN) => return Ok(false),
            Err(error) => return Err(error.into()),
        };
        if stream == 1 {
            self.stderr.push(bytes);
            return Ok(!bytes.is_empty());
        }
        self.length += bytes.len() as u64;
        if self.file.is_none() && self.length > CARRIED as u64 {
            // Truncating the old file instead would make ext4 flush the new one to disk.
            let _ = fs::remove_file(self.path);
            self.file.insert(File::create(self.path)?).write_all(&self.carried)?;
        }
        match &mut self.file {
            Some(file) => file.write_all(bytes)?,
            None => self.carried.extend_from_slice(bytes),
        }
        Ok(!bytes.is_empty())
    }
}

/// A pipe whose reading end never blocks.
fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
    rustix::fs::fcntl_setfl(&reader, OFlags::NONBLOCK)?;
    Ok((reader, writer))
}

fn exceeded(usage: Usage, output: u64, limits: &Limits) -> Option<Exceeded> {
    if usage.memory > limits.memory {
        Some(Exceeded::Memory)
    } else if output > limits.output {
        Some(Exceeded::Output)
    } else {
        (usage.cpu > limits.cpu).then_some(Exceeded::Cpu)
    }
}

/// What is known of a job when its first process has ended, or must.
struct Watched {
    end: End,
    exceeded: Option<Exceeded>,
    /// The most memory seen in all its processes at once, and the CPU time of those reaped.
    usage: Usage,
}

impl Supervisor {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        // SAFETY: the set is initialised before use, and a new descriptor has no other owner.
        let child_ended = unsafe {
            let mut set = std::mem::zeroed();
            libc::sigemptyset(&mut set);
            libc::sigaddset(&mut set, libc::SIGCHLD);
            match libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK) {
                -1 => return Err(io::Error::last_os_error()),
                descriptor => OwnedFd::from_raw_fd(descriptor),
            }
        };
        let work = folder.join(wire::WORK);
        Ok(Self {
            spawner: Spawner::new(&work)?,
            work,
            output_file: folder.join(wire::OUTPUT),
            child_ended,
            tree: Tree::default(),
            buffer: vec![0; 64 << 10],
        })
    }

    /// Runs `job` to its end, or until `runner` hangs up. No process of it is left either way.
    pub(super) fn run(&mut self, job: &Job, runner: &UnixStream) -> io::Result<Finished> {
        let input = File::open(job.input.as_deref().unwrap_or("/dev/null".as_ref()))?;
        // The writing ends stay open here too, which saves a wake-up when the job closes them.
        let ((stdout, stdout_end), (stderr, stderr_end)) = (pipe()?, pipe()?);
        let path = self.output_file.clone();
        let mut output = Output {
            pipes: [stdout, stderr],
            carried: Vec::new(),
            path: &path,
            file: None,
            length: 0,
            stderr: Captured::default(),
        };
        let streams = [input.as_raw_fd(), stdout_end.as_raw_fd(), stderr_end.as_raw_fd()];
        let folder = job.folder.as_deref().unwrap_or(self.work.as_os_str());
        let started = Instant::now();
        let pid = self.spawner.spawn(job, folder, streams)?;

        let watched = self.watch(pid, started, &job.limits, &mut output, runner);
        let wall = started.elapsed();
        tree::kill_group(pid);
        let rest = tree::end_all(&mut self.tree);
        let Watched { end, exceeded: seen, mut usage } = watched?;
        usage.add(rest);
        for stream in 0..2 {
            while output.length <= job.limits.output && output.drain(stream, &mut self.buffer)? {}
        }
        let by_signal = (end == End::Signal(libc::SIGXFSZ)).then_some(Exceeded::Output);
        Ok(Finished {
            end,
            exceeded: seen.or(exceeded(usage, output.length, &job.limits)).or(by_signal),
            wall,
            cpu: usage.cpu,
            memory_kib: usage.memory >> 10,
            stdout: output.file.is_none().then_some(output.carried),
            stderr: output.stderr,
        })
    }

    fn watch(
        &mut self,
        pid: i32,
        started: Instant,
        limits: &Limits,
        output: &mut Output,
        runner: &UnixStream,
    ) -> io::Result<Watched> {
        let (mut usage, mut next_tick, mut queued) = (Usage::default(), TICK, Duration::ZERO);
        loop {
            let wait = Timespec::try_from(next_tick.saturating_sub(started.elapsed())).ok();
            let [stdout, stderr] = &output.pipes;
            let mut polled = [
                PollFd::new(stdout, PollFlags::IN),
                PollFd::new(stderr, PollFlags::IN),
                PollFd::new(&self.child_ended, PollFlags::IN),
                PollFd::new(runner, PollFlags::IN),
            ];
            rustix::io::retry_on_intr(|| poll(&mut polled, wait.as_ref()))?;
            let ready = polled.map(|polled| !polled.revents().is_empty());
            if ready[3] {
                return Err(ErrorKind::ConnectionAborted.into());
            }
            for stream in (0..2).filter(|&stream| ready[stream]) {
                output.drain(stream, &mut self.buffer)?;
            }
            if ready[2] {
                let _ = rustix::io::read(&self.child_ended, &mut self.buffer[..1024]);
                while let Reaped::One { pid: reaped, end, usage: used } = tree::reap() {
                    usage.add(used);
                    if reaped == pid {
                        return Ok(Watched { end, exceeded: None, usage });
                    }
                }
            }
            let (elapsed, mut so_far, mut slept) = (started.elapsed(), usage, false);
            if elapsed >= next_tick {
                next_tick = elapsed + TICK;
                so_far.add(self.tree.usage(usage.memory));
                usage.memory = so_far.memory;
                if elapsed > limits.wall().saturating_add(queued) {
                    queued = queued.max(self.tree.longest_queued());
                    slept = elapsed > limits.wall().saturating_add(queued);
                }
            }
            let exceeded =
                exceeded(so_far, output.length, limits).or(slept.then_some(Exceeded::Wall));
            if exceeded.is_some() {
                return Ok(Watched { end: End::Signal(libc::SIGKILL), exceeded, usage });
            }
        }
    }
}
