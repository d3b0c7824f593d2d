//! Watches one job in the helper: holds it to its limits, and ends what it left.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::pipe::{PipeFlags, pipe_with};

use super::children::{Children, Reaped};
use super::start::{Starter, Stdio};
use super::tree::{State, Tree, Usage};
use super::warm::Server;
use super::wire::{self, Reply, Request};
use super::{activity, machine};
use crate::exec::runner::{Event, Streams, TICK, WORK};
use crate::exec::{Captured, End, Exceeded, Finished, Job, Output, Shortage};

/// A longer gap between two ticks means that the helper itself was held up, as when the whole run
/// is suspended. The job is not charged for that.
const LONGEST_TICK: Duration = Duration::from_millis(100);
/// A stopped job may have been suspended by the user, so it gets this long for free.
const FREE_SUSPENSION: Duration = Duration::from_secs(10);

pub(super) struct Supervisor {
    starter: Starter,
    children: Children,
    /// Readable when a child has ended.
    child_ended: OwnedFd,
    tree: Tree,
    buffer: Vec<u8>,
    /// How many processes the kernel had killed for memory, when last asked.
    memory_kills: u64,
}

/// A job that is running, and what is known of it so far.
struct Running<'a> {
    job: &'a Job,
    kind: Streams,
    /// Its first process, or that of the server.
    pid: i32,
    /// The server that forked it, if it started warm.
    server: Option<Server>,
    stdin: File,
    stdout: File,
    stderr_pipe: OwnedFd,
    stderr: Captured,
    started: Instant,
    /// The most memory seen in all its processes at once, and the CPU time of those reaped.
    usage: Usage,
    /// For how long none of its threads ran or wanted to.
    asleep: Duration,
    stopped: Duration,
    activity: activity::Meter,
}

impl Running<'_> {
    /// Reads once from standard error, and says whether there may be more.
    fn drain(&mut self, buffer: &mut [u8]) -> io::Result<bool> {
        let length = match rustix::io::read(&self.stderr_pipe, &mut *buffer) {
            Err(Errno::AGAIN) => 0,
            read => read?,
        };
        self.stderr.push_keeping(self.job.policy.more_stderr, &buffer[..length]);
        Ok(length > 0)
    }

    fn exceeded(&self, usage: Usage) -> Option<Exceeded> {
        let limits = self.job.limits;
        if usage.memory > limits.memory {
            Some(Exceeded::Memory(limits.memory))
        } else if self.stdout.metadata().is_ok_and(|it| it.len() > limits.output) {
            Some(Exceeded::Output(limits.output))
        } else if usage.cpu > limits.cpu {
            Some(Exceeded::Cpu(limits.cpu))
        } else {
            let spent = usage.cpu + self.asleep + self.stopped.saturating_sub(FREE_SUSPENSION);
            let is_late = self.kind == Streams::Files && spent > limits.wall();
            is_late.then_some(Exceeded::Wall(limits.wall()))
        }
    }
}

/// The reading end, which never blocks, and the writing end.
pub(super) fn stderr_pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
    rustix::fs::fcntl_setfl(&reader, OFlags::NONBLOCK)?;
    Ok((reader, writer))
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
        Ok(Self {
            starter: Starter::new(folder.join(WORK))?,
            children: Children::adopt_orphans()?,
            child_ended,
            tree: Tree::default(),
            buffer: vec![0; 64 << 10],
            memory_kills: machine::memory_kills(),
        })
    }

    /// Runs `job` to its end, or until the launcher speaks or hangs up. No process of it is left.
    pub(super) fn run(
        &mut self,
        job: &Job,
        kind: Streams,
        [stdin, stdout]: [File; 2],
        launcher: &UnixStream,
    ) -> io::Result<Finished> {
        // The writing end stays open here too, which saves a wake-up when the job closes it.
        let (stderr_pipe, stderr_end) = stderr_pipe()?;
        let stdio = Stdio([&stdin, &stdout], stderr_end.as_fd());
        let mut started = Instant::now();
        let server = (kind == Streams::Files).then(|| {
            let processes = (&self.children, &mut self.tree);
            self.starter.warm(job, stdio, processes, launcher.as_fd(), || started = Instant::now())
        });
        let server = server.flatten();
        let (pid, stderr) = match &server {
            Some(server) => (server.pid, server.warnings.clone()),
            None => {
                self.starter.announce(job, &self.tree)?;
                started = Instant::now();
                (self.starter.cold(job, kind, stdio, None)?, Captured::default())
            }
        };
        let (usage, asleep, stopped, activity) = Default::default();
        let mut running = Running {
            job,
            kind,
            pid,
            server,
            stdin,
            stdout,
            stderr_pipe,
            stderr,
            started,
            usage,
            asleep,
            stopped,
            activity,
        };

        let watched = self.watch(&mut running, launcher);
        let wall = started.elapsed();
        if !matches!(watched, Ok((Some(_), _))) {
            self.children.get(pid).iter().for_each(|child| child.kill());
        }
        running.usage.add(self.children.end_all(&mut self.tree));
        let is_warm = running.server.is_some();
        match (running.server.take(), &watched) {
            (Some(server), Ok((Some(_), _))) => self.starter.keep(server),
            (Some(server), Err(_)) => self.starter.decline(server),
            _ => {}
        }
        while running.drain(&mut self.buffer)? {}
        let guard = self.starter.guard.as_ref();
        let over_disk = guard.and_then(|guard| guard.over_disk_limit(&[], &running.stdin));
        let refused = guard.and_then(|guard| guard.finish(&running.stderr));
        let (end, seen) = watched?;
        let killed = End::Signal(libc::SIGKILL);
        let by_signal = end == Some(End::Signal(libc::SIGXFSZ));
        let exceeded = seen
            .or(running.exceeded(running.usage))
            .or(over_disk)
            .or(by_signal.then_some(Exceeded::File(job.file_limit)));
        let for_memory = end == Some(killed) && exceeded.is_none() && {
            let now = machine::memory_kills();
            std::mem::replace(&mut self.memory_kills, now) != now
        };
        Ok(Finished {
            end: end.unwrap_or(killed),
            exceeded,
            shortage: for_memory.then_some(Shortage::Memory),
            refused: refused.filter(|_| job.policy.confinement.is_some()),
            is_warm,
            wall,
            cpu: running.usage.cpu,
            memory_kib: running.usage.memory >> 10,
            read_input: running.stdin.stream_position().is_ok_and(|at| at > 0),
            stdout: Output::default(),
            stderr: running.stderr,
        })
    }

    /// Waits until the job's first process has ended, and says how; or until it must be killed.
    fn watch(
        &mut self,
        running: &mut Running,
        launcher: &UnixStream,
    ) -> io::Result<(Option<End>, Option<Exceeded>)> {
        let (mut last_tick, mut interval) = (Duration::ZERO, TICK);
        loop {
            let wait = (last_tick + interval).saturating_sub(running.started.elapsed());
            let mut polled = [
                PollFd::new(&running.stderr_pipe, PollFlags::IN),
                PollFd::new(&self.child_ended, PollFlags::IN),
                PollFd::new(launcher, PollFlags::IN),
                match &running.server {
                    Some(server) => PollFd::new(&server.socket, PollFlags::IN),
                    None => PollFd::new(&self.child_ended, PollFlags::empty()),
                },
            ];
            rustix::io::retry_on_intr(|| {
                poll(&mut polled, Timespec::try_from(wait).ok().as_ref())
            })?;
            let [has_stderr, has_ended, is_called, has_report] =
                polled.map(|it| !it.revents().is_empty());
            if has_stderr {
                running.drain(&mut self.buffer)?;
            }
            if has_ended {
                let _ = rustix::io::read(&self.child_ended, &mut self.buffer[..1024]);
                while let Reaped::One { pid, end, usage } = self.children.reap(running.pid) {
                    if self.tree.release(pid) {
                        continue;
                    }
                    running.usage.add(usage);
                    if pid == running.pid {
                        return Ok((Some(end), None));
                    }
                }
            }
            if let Some(server) = running.server.as_ref().filter(|_| has_report) {
                // Losing the server is like losing the helper. The job is tried again, cold.
                let lost = || io::Error::from_raw_os_error(libc::ECONNRESET);
                let (end, usage) = server.ending().ok_or_else(lost)?;
                running.usage.add(usage);
                return Ok((Some(end), None));
            }
            if is_called {
                return wire::receive::<Request>(launcher).map(|_| (None, None));
            }
            let elapsed = running.started.elapsed();
            if elapsed >= last_tick + interval {
                let tick = (elapsed - std::mem::replace(&mut last_tick, elapsed)).min(LONGEST_TICK);
                let before = machine::thread_cpu_time();
                if let Some(exceeded) = self.look(running, tick, launcher)? {
                    return Ok((None, Some(exceeded)));
                }
                if running.kind == Streams::Files {
                    // Looking at many or large processes is slow, and must not take their core.
                    let cost = machine::thread_cpu_time() - before;
                    interval = (cost * 50).clamp(TICK, LONGEST_TICK / 2);
                }
            }
        }
    }

    /// Measures the living processes, `tick` after the last time.
    fn look(
        &mut self,
        running: &mut Running,
        tick: Duration,
        launcher: &UnixStream,
    ) -> io::Result<Option<Exceeded>> {
        let sample = self.tree.sample(running.usage.memory);
        let mut so_far = running.usage;
        so_far.add(sample.usage);
        running.usage.memory = so_far.memory;
        match sample.state {
            State::Runnable => {}
            State::Stopped => running.stopped += tick,
            State::Asleep => running.asleep += tick,
        }
        if running.kind == Streams::Pipes {
            let activity = running.activity.read(&sample, &running.stdin);
            wire::send(launcher, &Reply::Event(Event::Tick(activity)), &[])?;
        }
        if running.server.is_some() {
            // The job may have stopped its parent.
            self.children.get(running.pid).iter().for_each(|server| server.resume());
        }
        let over_disk =
            || self.starter.guard.as_ref()?.over_disk_limit(&sample.ids, &running.stdin);
        Ok(running.exceeded(so_far).or_else(over_disk))
    }
}
