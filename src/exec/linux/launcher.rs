//! The launcher of any Unix, with a job's input and output kept in memory.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{MemfdFlags, SealFlags};

use crate::exec::runner::{self, Event, Streams};
use crate::exec::{Content, Finished, Input, Job, unix};

/// A job's input and output are kept in memory up to these sizes, and on disk beyond.
const INPUT_IN_MEMORY: u64 = 32 << 20;
const OUTPUT_IN_MEMORY: u64 = 64 << 20;

#[derive(Default)]
pub(in crate::exec) struct Launcher(unix::Launcher);

fn memory_file(name: &str) -> io::Result<File> {
    Ok(rustix::fs::memfd_create(name, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?.into())
}

impl runner::Launcher for Launcher {
    fn folder(&mut self) -> io::Result<&Path> {
        self.0.folder()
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
        self.0.start(job, kind, stdin, stdout)
    }

    fn wait(&mut self, patience: Duration) -> io::Result<Option<Event>> {
        self.0.wait(patience)
    }

    fn end(&mut self) -> io::Result<Finished> {
        self.0.end()
    }
}
