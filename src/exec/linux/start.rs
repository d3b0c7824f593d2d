//! Decides how a job starts in the helper: in the sandbox or not, and cold or warm.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::path::{Path, PathBuf};

use rustix::fs::MemfdFlags;

use super::children::Children;
use super::sandbox::{self, Guard};
use super::spawn::Spawner;
use super::tree::Tree;
use super::warm::{self, Key, Server};
use crate::exec::Job;
use crate::exec::runner::Streams;

/// A job's standard input, output and error.
#[derive(Clone, Copy)]
pub(super) struct Stdio<'a>(pub(super) [&'a File; 2], pub(super) BorrowedFd<'a>);

pub(super) struct Starter {
    spawner: Spawner,
    work: PathBuf,
    /// Present from the first sandboxed job on.
    pub(super) guard: Option<Guard>,
    /// Those that wait for a case, the most recently used last.
    servers: Vec<Server>,
    /// The programs that must start cold.
    declined: Vec<Key>,
}

impl Starter {
    pub(super) fn new(work: PathBuf) -> io::Result<Self> {
        let (guard, servers, declined) = Default::default();
        Ok(Self { spawner: Spawner::new(&work)?, work, guard, servers, declined })
    }

    /// Tells the sandbox, if `job` has one, that it is about to start.
    pub(super) fn announce(&mut self, job: &Job, tree: &Tree) -> io::Result<()> {
        if let Some(confinement) = &job.policy.confinement {
            let guard = self.guard.take().map_or_else(Guard::install, Ok)?;
            self.guard.insert(guard).begin(job, confinement, &self.work, tree.spared());
        }
        Ok(())
    }

    /// Starts `job`, which has been announced, as a new program, and returns its process id.
    /// `fourth` is its descriptor 3.
    pub(super) fn cold(
        &mut self,
        job: &Job,
        kind: Streams,
        Stdio(files, stderr): Stdio,
        fourth: Option<BorrowedFd>,
    ) -> io::Result<i32> {
        let entry = self.guard.as_mut().zip(job.policy.confinement.as_ref());
        let entry = entry.map(|(guard, it)| guard.entry(it, &self.work, files)).transpose()?;
        let streams = files.map(File::as_fd).into_iter().chain([stderr]).chain(fourth);
        let streams = streams.map(|stream| stream.as_raw_fd()).collect();
        self.spawner.spawn(job, kind, streams, entry, self.guard.as_ref())
    }

    /// Has a server fork `job`, if it can start warm. The server comes back by [`Self::keep`].
    /// `forking` is called once there is one, so that its start is not timed.
    pub(super) fn warm(
        &mut self,
        job: &Job,
        Stdio(files, stderr): Stdio,
        (children, tree): (&Children, &mut Tree),
        launcher: BorrowedFd,
        forking: impl FnOnce(),
    ) -> Option<Server> {
        let (key, arguments) = Key::of(job, &self.work)?;
        // A server's sandbox cannot be given a rule for a file that came after it.
        let needs_rule =
            job.policy.confinement.is_some() && files.into_iter().any(sandbox::is_on_disk);
        if needs_rule || self.declined.contains(&key) {
            return None;
        }
        let mut server = match self.servers.iter().position(|server| server.key == key) {
            Some(at) => self.servers.remove(at),
            None => {
                let mut server = self.new_server(key, tree).ok()?;
                if !server.becomes_ready(launcher) {
                    children.get(server.pid).iter().for_each(|child| child.kill());
                    self.decline(server);
                    return None;
                }
                server
            }
        };
        self.announce(job, tree).ok()?;
        forking();
        let folder = job.folder.as_deref().map_or(&*self.work, Path::new);
        let streams = [files[0].as_fd(), files[1].as_fd(), stderr];
        server.start(folder, arguments, streams).ok().map(|()| server)
    }

    fn new_server(&mut self, key: Key, tree: &mut Tree) -> io::Result<Server> {
        // Python sets its streams up as it starts, so these are of the kinds that a case has.
        let file = || rustix::fs::memfd_create("stream", MemfdFlags::CLOEXEC).map(File::from);
        let (stdin, stdout, (stderr, stderr_end)) =
            (file()?, file()?, crate::exec::unix::process::nonblocking_pipe()?);
        let (ours, theirs) = warm::sockets()?;
        let stdio = Stdio([&stdin, &stdout], stderr_end.as_fd());
        let job = key.server_job();
        self.announce(&job, tree)?;
        let pid = self.cold(&job, Streams::Files, stdio, Some(theirs.as_fd()))?;
        tree.spare(pid);
        Ok(Server::new(key, pid, ours, [stdout, stderr]))
    }

    /// Keeps a server for the next case. One that is dropped ends by itself.
    pub(super) fn keep(&mut self, server: Server) {
        if self.servers.len() >= warm::MOST_SERVERS {
            self.servers.remove(0);
        }
        self.servers.extend((!server.is_spent()).then_some(server));
    }

    /// Has the program of `server` start cold from now on.
    pub(super) fn decline(&mut self, server: Server) {
        self.declined.drain(..self.declined.len().saturating_sub(warm::MOST_SERVERS));
        self.declined.push(server.key);
    }
}
