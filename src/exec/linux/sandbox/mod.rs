//! The sandbox: Landlock decides which files a job may open, and seccomp all that Landlock does not.
//!
//! Installing a seccomp filter for each job would cost a sixth of a small case. So the helper puts
//! its own thread under the filter once, when the first sandboxed job comes, and jobs inherit it.
//! Two threads that were started before stay outside: one starts the jobs that are not sandboxed,
//! and the other is the [`monitor`].

mod call;
mod disk;
mod filter;
mod monitor;
mod paths;
mod rules;
mod system;

use std::fs::File;
use std::os::fd::RawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::{io, thread};

use rustix::thread::{CapabilitySet, CapabilitySets};

use self::monitor::Case;
use self::rules::Rules;
pub(super) use self::system::environment;
pub(in crate::exec) use self::system::offered;
use crate::exec::sandbox::{Access, Confinement, Refusal};
use crate::exec::{Captured, Exceeded, Job};

static PASS: AtomicU64 = AtomicU64::new(0);

/// A secret that, as the third argument of `clone` or `kill`, spares the helper a wait for the
/// monitor. The kernel ignores that argument, and no job can read the helper's memory.
pub(super) fn pass() -> u64 {
    PASS.load(Ordering::Relaxed)
}

/// Whether a standard stream is a file with a name, which needs a rule to open as `/dev/stdin`.
pub(super) fn is_on_disk(stream: &File) -> bool {
    stream.metadata().is_ok_and(|it| it.is_file() && it.nlink() > 0)
}

type Errand = Box<dyn FnOnce() + Send>;

/// A helper's side of the sandbox.
pub(super) struct Guard {
    case: monitor::Shared,
    outside: Sender<Errand>,
    /// The last job's rules, what they were made for, and how many more jobs may use them.
    rules: Option<(Rules, (u64, u64), u32)>,
    capabilities: CapabilitySets,
}

/// What a new process needs to enter the sandbox.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    ruleset: RawFd,
    capabilities: CapabilitySets,
}

impl Entry {
    /// It allocates nothing, so it may run between `clone` and `execve`.
    pub(super) fn enter(&self) -> bool {
        rules::grant_own_proc(self.ruleset);
        rules::enforce(self.ruleset)
            && rustix::thread::set_capabilities(None, self.capabilities).is_ok()
    }
}

fn start_thread(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().stack_size(256 << 10).spawn(work).map(drop)
}

impl Guard {
    /// Puts the calling thread, which must be the helper's first, under the filter for good.
    pub(super) fn install() -> io::Result<Self> {
        let mut secret = [0u8; 8];
        // SAFETY: the kernel writes at most that many bytes.
        if unsafe { libc::getrandom(secret.as_mut_ptr().cast(), secret.len(), 0) } != 8 {
            return Err(io::Error::last_os_error());
        }
        PASS.store(u64::from_ne_bytes(secret), Ordering::Relaxed);
        // Root keeps the right to read other users' files, of which Landlock leaves it few.
        let kept = rustix::thread::capabilities(None)?.effective & CapabilitySet::DAC_READ_SEARCH;
        let capabilities = CapabilitySets {
            effective: kept,
            permitted: kept,
            inheritable: CapabilitySet::empty(),
        };

        let (outside, errands) = mpsc::channel::<Errand>();
        start_thread(move || errands.iter().for_each(|errand| errand()))?;
        let (case, (give, listener)) = (monitor::Shared::default(), mpsc::channel());
        let shared = Arc::clone(&case);
        start_thread(move || listener.iter().for_each(|it| monitor::serve(&it, &shared)))?;
        give.send(filter::install(pass())?).map_err(io::Error::other)?;
        Ok(Self { case, outside, rules: None, capabilities })
    }

    /// Does `work` on a thread that is not under the filter.
    pub(super) fn outside<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<T> {
        let (done, result) = mpsc::channel();
        let _ = self.outside.send(Box::new(move || drop(done.send(work()))));
        result.recv().map_err(io::Error::other)
    }

    fn case(&self) -> MutexGuard<'_, Option<Case>> {
        self.case.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tells the monitor of `job`, which is about to start in `folder`.
    /// `spared` are the processes below the helper that are not the job's.
    pub(super) fn begin(
        &self,
        job: &Job,
        confinement: &Arc<Confinement>,
        folder: &Path,
        spared: &[i32],
    ) {
        *self.case() = Some(Case {
            confinement: Arc::clone(confinement),
            folder: folder.to_owned(),
            largest_file: job.file_limit,
            tasks: 1,
            spared: spared.to_vec(),
            made_files: false,
            refused: None,
        });
    }

    /// The way in for a job with this private `folder`, standard input and standard output.
    pub(super) fn entry(
        &mut self,
        confinement: &Confinement,
        folder: &Path,
        streams: [&File; 2],
    ) -> io::Result<Entry> {
        /// Each job adds a rule for its own folder in `/proc`.
        const MOST_USES: u32 = 32;
        let mut own = vec![(folder.to_owned(), Access::Write)];
        for (stream, access) in streams.into_iter().zip([Access::Read, Access::Write]) {
            if is_on_disk(stream) {
                own.push((call::location(stream)?, access));
            }
        }
        // The rules keep the folder's inode from being used again.
        let purpose = (confinement.id, folder.metadata()?.ino());
        let fits = |it: &(Rules, _, u32)| it.1 == purpose && it.2 > 0 && own.len() == 1;
        let (rules, _, uses) = match self.rules.take().filter(fits) {
            Some(last) => last,
            None => {
                let uses = if own.len() == 1 { MOST_USES } else { 1 };
                (Rules::new(confinement, &own)?, purpose, uses)
            }
        };
        let ruleset = rules.descriptor();
        self.rules = Some((rules, purpose, uses - 1));
        Ok(Entry { ruleset, capabilities: self.capabilities })
    }

    /// Whether the job, whose processes are `ids`, holds too much disk space. A copy of its input
    /// may lie in its folder, and is not held against it.
    pub(super) fn over_disk_limit(&self, ids: &[i32], stdin: &File) -> Option<Exceeded> {
        let (confinement, folder, largest_file) = {
            let case = self.case();
            let case = case.as_ref().filter(|case| case.made_files)?;
            (Arc::clone(&case.confinement), case.folder.clone(), case.largest_file)
        };
        let limit = confinement.disk.max(largest_file);
        let mut tally =
            disk::Tally::new(limit.saturating_add(stdin.metadata().map_or(0, |it| it.len())));
        let folders: Vec<&Path> = confinement.paths(Access::WriteFiles).chain([&*folder]).collect();
        folders.iter().for_each(|folder| tally.add_folder(folder));
        ids.iter().for_each(|&id| tally.add_deleted(id, &folders, largest_file));
        tally.is_over().then_some(Exceeded::Disk(limit))
    }

    /// Ends the job's record, and returns the last thing that it was refused.
    pub(super) fn finish(&self, stderr: &Captured) -> Option<Refusal> {
        let complains = || ["Permission denied", "EACCES"].iter().any(|it| stderr.contains(it));
        self.case().take()?.refused.or_else(|| complains().then_some(Refusal::SomeFile))
    }
}
