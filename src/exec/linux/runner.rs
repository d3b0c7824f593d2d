//! The grader's side of running programs.

use std::io::{self, BufRead, BufReader, ErrorKind};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{fs, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{files, helper, wire};
use crate::exec::{Finished, Job};
use crate::model::Cancel;

/// How often a waiting runner asks whether to stop.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// A helper process. It ends its jobs and removes its folder when the socket closes, however the
/// grader ends.
struct Helper {
    socket: BufReader<UnixStream>,
    process: Child,
}

impl Helper {
    fn start(folder: &Path) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let process = Command::new("/proc/self/exe")
            .arg0("sg-helper")
            .env(helper::marker(), "1")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let helper = Self { socket: BufReader::new(socket), process };
        wire::send(helper.socket.get_ref(), &folder.as_os_str())?;
        Ok(helper)
    }

    fn run(&mut self, job: &Job, stop: &Cancel) -> io::Result<Option<wire::Reply>> {
        wire::send(self.socket.get_ref(), job)?;
        loop {
            match poll(&mut [PollFd::new(self.socket.get_ref(), PollFlags::IN)], Some(&PATIENCE)) {
                Ok(1..) => break,
                _ if stop.is_due() => return Ok(None),
                Ok(0) | Err(rustix::io::Errno::INTR) => {}
                Err(_) => thread::yield_now(),
            }
        }
        if self.socket.fill_buf()?.is_empty() {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        wire::receive(&mut self.socket).map(Some)
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        let _ = self.socket.get_ref().shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}

/// A temporary folder that goes away when dropped, and even when the grader is killed.
pub(crate) struct Scratch {
    path: PathBuf,
    helper: io::Result<Helper>,
}

impl Scratch {
    pub(crate) fn new() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("simgrade-").tempdir().map_err(|error| {
            match files::is_exhaustion(&error) {
                true => error,
                false => io::Error::other(format!(
                    "cannot write to {} (TMPDIR)",
                    std::env::temp_dir().display()
                )),
            }
        })?;
        let path = folder.path().canonicalize()?;
        let _ = folder.keep();
        Ok(Self { helper: Helper::start(&path), path })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.helper = Err(ErrorKind::NotConnected.into());
        let _ = files::remove_all(&self.path);
    }
}

/// Runs one job at a time, under limits, in a private folder.
#[derive(Default)]
pub(crate) struct Runner {
    scratch: Option<Scratch>,
}

impl Runner {
    /// A folder for the caller's own files, which the job does not run in.
    pub(crate) fn folder(&mut self) -> io::Result<&Path> {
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

    /// Empties the folder that jobs run in, and returns it.
    pub(crate) fn fresh_folder(&mut self) -> io::Result<PathBuf> {
        let work = self.folder()?.join(wire::WORK);
        if !files::is_clean_folder(&work) {
            files::remove_all(&work)?;
            fs::create_dir_all(&work)?;
        }
        Ok(work)
    }

    /// Where the last job's standard output is, if it was too long to carry.
    pub(crate) fn output_file(&mut self) -> io::Result<PathBuf> {
        Ok(self.folder()?.join(wire::OUTPUT))
    }

    /// Runs `job` and everything that it starts to the end. `None` means that `stop` came first.
    pub(crate) fn run(&mut self, job: &Job, stop: &Cancel) -> io::Result<Option<Finished>> {
        self.folder()?;
        let helper = self.scratch.as_mut().and_then(|scratch| scratch.helper.as_mut().ok());
        match helper.map(|helper| helper.run(job, stop)) {
            Some(Ok(Some(reply))) => Ok(Some(reply?)),
            Some(Ok(None)) => {
                self.scratch = None;
                Ok(None)
            }
            _ => {
                self.scratch = None;
                Err(io::Error::other(
                    "the helper that measures it was killed, or the machine is out of processes",
                ))
            }
        }
    }
}
