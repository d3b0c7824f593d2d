//! The grader's side of running programs: it hands each job to a helper process.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, ErrorKind, Seek};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{MemfdFlags, SealFlags};

use super::Scratch;
use super::wire::{self, Reply, Request};
use crate::exec::runner::{self, Event, Streams};
use crate::exec::{Content, Finished, Input, Job, LOST};

/// A job's input and output are kept in memory up to these sizes, and on disk beyond.
const INPUT_IN_MEMORY: u64 = 32 << 20;
const OUTPUT_IN_MEMORY: u64 = 64 << 20;

#[derive(Default)]
pub(in crate::exec) struct Launcher {
    scratch: Option<Scratch>,
    /// Whether the helper has said that it is ready for jobs.
    is_ready: bool,
}

fn memory_file(name: &str) -> io::Result<File> {
    Ok(rustix::fs::memfd_create(name, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?.into())
}

impl Launcher {
    fn socket(&mut self) -> io::Result<&UnixStream> {
        runner::Launcher::folder(self)?;
        let helper = self.scratch.as_ref().and_then(|scratch| scratch.helper.as_ref().ok());
        Ok(&helper.ok_or(ErrorKind::NotConnected)?.socket)
    }

    /// Forgets a helper that has died. The next job starts another.
    fn lost(&mut self) -> io::Error {
        match std::mem::take(self).is_ready {
            true => io::Error::new(LOST, "the process that measures it was killed"),
            false => io::Error::other(crate::exec::Shortage::Processes.to_string()),
        }
    }
}

impl runner::Launcher for Launcher {
    fn folder(&mut self) -> io::Result<&Path> {
        let scratch = match self.scratch.take() {
            Some(scratch) => scratch,
            None => {
                let mut scratch = Scratch::new()?;
                if let Err(error) = &mut scratch.helper {
                    return Err(std::mem::replace(error, ErrorKind::NotConnected.into()));
                }
                scratch
            }
        };
        Ok(self.scratch.insert(scratch).path())
    }

    fn input_file(&mut self, input: Input) -> io::Result<File> {
        if let Content::File(path) = input.content
            && path.metadata()?.len() > INPUT_IN_MEMORY
        {
            return runner::stored_input(self.folder()?, input);
        }
        let mut file = memory_file("stdin")?;
        input.copy_to(&mut file)?;
        // Unsealed, it would be memory that a job could fill without being charged for it.
        rustix::fs::fcntl_add_seals(&file, SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK)?;
        file.rewind().map(|()| file)
    }

    fn output_file(&mut self, most: u64) -> io::Result<(File, PathBuf)> {
        if most > OUTPUT_IN_MEMORY {
            return runner::stored_output(self.folder()?);
        }
        let file = memory_file("stdout")?;
        let path = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok((file, path.into()))
    }

    fn start(&mut self, job: &Job, kind: Streams, stdin: &File, stdout: &File) -> io::Result<()> {
        let request = Request::Start(Cow::Borrowed(job), kind);
        wire::send(self.socket()?, &request, &[stdin.as_fd(), stdout.as_fd()])
            .map_err(|_| self.lost())
    }

    fn wait(&mut self, patience: Duration) -> io::Result<Option<Event>> {
        let socket = self.socket()?;
        let patience = Timespec::try_from(patience).ok();
        if !matches!(poll(&mut [PollFd::new(socket, PollFlags::IN)], patience.as_ref()), Ok(1..)) {
            return Ok(None);
        }
        match wire::receive(socket) {
            Ok((Reply::Event(event), _)) => Ok(Some(event)),
            Ok((Reply::Failed(failure), _)) => Err(failure.into()),
            Ok((Reply::Ready, _)) => {
                self.is_ready = true;
                Ok(None)
            }
            Err(_) => Err(self.lost()),
        }
    }

    fn end(&mut self) -> io::Result<Finished> {
        wire::send(self.socket()?, &Request::End, &[]).map_err(|_| self.lost())?;
        loop {
            if let Some(Event::Ended(finished)) = self.wait(Duration::from_secs(1))? {
                return Ok(finished);
            }
        }
    }
}
