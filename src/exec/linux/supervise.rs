//! Watches one job in the helper: holds it to its limits, and ends what it left.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::activity::Probe;
use super::children::{Children, Reaped};
use super::machine::memory_kills;
use super::start::{Starter, Stdio};
use super::tree::Tree;
use super::warm::Server;
use crate::exec::meter::{LONGEST_TICK, Meter};
use crate::exec::runner::{Event, Streams, TICK, WORK};
use crate::exec::unix::process;
use crate::exec::unix::wire::{self, Reply, Request};
use crate::exec::{Captured, End, Exceeded, Finished, Job, Shortage, machine};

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
    /// Its first process, or that of the server.
    pid: i32,
    /// The server that forked it, if it started warm.
    server: Option<Server>,
    /// Its usage is the most memory seen in all processes at once, and the CPU time of those reaped.
    meter: Meter,
    stderr_pipe: File,
    stderr: Captured,
    activity: Probe,
}

impl Running<'_> {
    fn drain(&mut self, buffer: &mut [u8]) -> io::Result<bool> {
        process::drain(&self.stderr_pipe, self.job, &mut self.stderr, buffer)
    }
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
            memory_kills: memory_kills(),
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
        let (stderr_pipe, stderr_end) = process::nonblocking_pipe()?;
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
        let meter = Meter::new(job.limits, kind, [stdin, stdout], started);
        let activity = Probe::default();
        let mut running = Running { job, pid, server, meter, stderr_pipe, stderr, activity };

        let watched = self.watch(&mut running, launcher);
        let wall = started.elapsed();
        if !matches!(watched, Ok((Some(_), _))) {
            self.children.get(pid).iter().for_each(|child| child.kill());
        }
        running.meter.usage.add(self.children.end_all(&mut self.tree));
        let is_warm = running.server.is_some();
        match (running.server.take(), &watched) {
            (Some(server), Ok((Some(_), _))) => self.starter.keep(server),
            (Some(server), Err(_)) => self.starter.decline(server),
            _ => {}
        }
        while running.drain(&mut self.buffer)? {}
        let guard = self.starter.guard.as_ref();
        let over_disk = guard.and_then(|guard| guard.over_disk_limit(&[], &running.meter.stdin));
        let refused = guard.and_then(|guard| guard.finish(&running.stderr));
        let (end, seen) = watched?;
        let killed = End::Signal(libc::SIGKILL);
        let mut finished = running.meter.finish(end.unwrap_or(killed), seen, wall, running.stderr);
        finished.exceeded = finished.exceeded.or(over_disk);
        process::note_file_limit(&mut finished, job);
        let for_memory = end == Some(killed) && finished.exceeded.is_none() && {
            let now = memory_kills();
            std::mem::replace(&mut self.memory_kills, now) != now
        };
        Ok(Finished {
            shortage: for_memory.then_some(Shortage::Memory),
            refused: refused.filter(|_| job.policy.confinement.is_some()),
            is_warm,
            ..finished
        })
    }

    /// Waits until the job's first process has ended, and says how; or until it must be killed.
    fn watch(
        &mut self,
        running: &mut Running,
        launcher: &UnixStream,
    ) -> io::Result<(Option<End>, Option<Exceeded>)> {
        let mut interval = TICK;
        loop {
            let wait = running.meter.until_tick(interval);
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
                    running.meter.usage.add(usage);
                    if pid == running.pid {
                        return Ok((Some(end), None));
                    }
                }
            }
            if let Some(server) = running.server.as_ref().filter(|_| has_report) {
                // Losing the server is like losing the helper. The job is tried again, cold.
                let lost = || io::Error::from_raw_os_error(libc::ECONNRESET);
                let (end, usage) = server.ending().ok_or_else(lost)?;
                running.meter.usage.add(usage);
                return Ok((Some(end), None));
            }
            if is_called {
                return wire::receive::<Request>(launcher).map(|_| (None, None));
            }
            if running.meter.until_tick(interval).is_zero() {
                let before = machine::thread_cpu_time();
                if let Some(exceeded) = self.look(running, launcher)? {
                    return Ok((None, Some(exceeded)));
                }
                if running.meter.kind == Streams::Files {
                    // Looking at many or large processes is slow, and must not take their core.
                    let cost = machine::thread_cpu_time() - before;
                    interval = (cost * 50).clamp(TICK, LONGEST_TICK / 2);
                }
            }
        }
    }

    /// Measures the living processes.
    fn look(
        &mut self,
        running: &mut Running,
        launcher: &UnixStream,
    ) -> io::Result<Option<Exceeded>> {
        let sample = self.tree.sample(running.meter.usage.memory);
        let mut so_far = running.meter.usage;
        so_far.add(sample.usage);
        running.meter.usage.memory = so_far.memory;
        running.meter.tick(sample.state);
        if running.meter.kind == Streams::Pipes {
            let activity = running.activity.read(&sample, &running.meter.stdin);
            wire::send(launcher, &Reply::Event(Event::Tick(activity)), &[])?;
        }
        if running.server.is_some() {
            // The job may have stopped its parent.
            self.children.get(running.pid).iter().for_each(|server| server.resume());
        }
        let over_disk =
            || self.starter.guard.as_ref()?.over_disk_limit(&sample.ids, &running.meter.stdin);
        Ok(running.meter.exceeded(so_far).or_else(over_disk))
    }
}
