//! The monitor's answers to the calls that name a file.

use std::ffi::{OsStr, c_int};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps};
use rustix::io::Errno;

use super::call::{Answer, Call, handle, location};
use super::monitor::Case;
use super::{filter, rules};
use crate::exec::sandbox::{Access, Refusal};

/// Runtimes look here as they start and do without what they are denied, so that explains no crash.
const PROBED: [&str; 4] = ["/proc", "/sys", "/etc", "/dev"];

/// The name of a file directly in `/tmp`. C's library, and many programs, ignore `TMPDIR`.
fn in_tmp(path: &Path) -> Option<&OsStr> {
    path.file_name().filter(|_| path.parent() == Some(Path::new("/tmp")))
}

fn open_path(path: &Path, flags: OFlags) -> Result<OwnedFd, Errno> {
    rustix::fs::open(path, flags | OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
}

/// Where the entry that `path` names is or would be.
fn entry(path: &Path) -> Option<PathBuf> {
    Some(location(&open_path(path.parent()?, OFlags::empty()).ok()?).ok()?.join(path.file_name()?))
}

impl Case {
    fn allows(&self, path: &Path, access: Access) -> bool {
        let mut roots = self.confinement.paths(access).chain(rules::SINKS.map(Path::new));
        path.starts_with(&self.folder) || roots.any(|root| path.starts_with(root))
    }

    /// Notes what Landlock is about to refuse.
    fn foresee(&mut self, path: Option<PathBuf>, access: Access) {
        // Pipes and the standard streams have no place.
        let is_file =
            |path: &PathBuf| path.is_absolute() && !path.to_string_lossy().starts_with("/memfd:");
        let Some(path) = path.filter(|path| is_file(path) && !self.allows(path, access)) else {
            return;
        };
        if path.starts_with("/dev/shm") {
            self.refused = Some(Refusal::SharedMemory);
        } else if access == Access::WriteFiles && !path.starts_with("/proc") {
            self.refused = Some(Refusal::Change(path.into()));
        } else if !PROBED.iter().any(|folder| path.starts_with(folder)) {
            self.refused = Some(Refusal::Read(path.into()));
        }
    }

    pub(super) fn open(&mut self, path: Result<PathBuf, Errno>, flags: c_int, mode: u64) -> Answer {
        let has = |flag| flags & flag != 0;
        let writes = [libc::O_WRONLY, libc::O_RDWR].contains(&(flags & libc::O_ACCMODE));
        self.made_files |= has(libc::O_CREAT | filter::UNNAMED);
        // Before its third version, Landlock lets a file be emptied by opening it to read.
        if has(libc::O_TRUNC) && !writes {
            return Answer::Fail(Errno::ACCESS);
        }
        let Ok(path) = path else { return Answer::Proceed };
        let own = match in_tmp(&path) {
            None if has(filter::UNNAMED) && path == Path::new("/tmp") => Some(self.folder.clone()),
            name => name.map(|name| self.folder.join(name)).filter(|own| {
                own.exists() || (has(libc::O_CREAT) && path.symlink_metadata().is_err())
            }),
        };
        if let Some(own) = own {
            return open_own(&own, flags, mode).map_or_else(Answer::Fail, Answer::Opened);
        }
        let found = open_path(&path, OFlags::empty()).and_then(|file| location(&file)).ok();
        let place = found.or_else(|| entry(&path).filter(|_| has(libc::O_CREAT)));
        if !has(libc::O_PATH) {
            let lists = place.as_ref().is_some_and(|place| place.is_dir());
            let reading = if lists { Access::List } else { Access::Read };
            self.foresee(place, if writes { Access::WriteFiles } else { reading });
        }
        Answer::Proceed
    }

    /// Making, renaming or removing a name, which Landlock checks.
    pub(super) fn change_name(&mut self, path: Result<PathBuf, Errno>) -> Answer {
        self.made_files = true;
        self.foresee(path.ok().and_then(|path| entry(&path)), Access::WriteFiles);
        Answer::Proceed
    }

    pub(super) fn make_folder(&mut self, path: Result<PathBuf, Errno>) -> Answer {
        // To make a deep folder, programs try each one above it too.
        self.change_name(
            path.and_then(|path| if path.exists() { Err(Errno::EXIST) } else { Ok(path) }),
        )
    }

    pub(super) fn remove(&mut self, path: Result<PathBuf, Errno>) -> Answer {
        let own =
            path.as_ref().ok().and_then(|path| in_tmp(path)).map(|name| self.folder.join(name));
        match own.map(rustix::fs::unlink) {
            Some(Ok(())) => Answer::Done,
            _ => self.change_name(path.and_then(|path| rustix::fs::lstat(&path).map(|_| path))),
        }
    }

    /// Makes a `change` that Landlock does not check, if `path` is the job's to change. The monitor
    /// makes it itself, on the very file that it checked.
    fn change(
        &mut self,
        path: Result<PathBuf, Errno>,
        flags: c_int,
        change: impl FnOnce(&Path) -> Result<(), Errno>,
    ) -> Answer {
        let follows = flags & libc::AT_SYMLINK_NOFOLLOW == 0;
        let changed = path.and_then(|path| {
            let file = open_path(&path, if follows { OFlags::empty() } else { OFlags::NOFOLLOW })?;
            let place = location(&file)?;
            let is_inside = |root: &Path| place.starts_with(root) && place != root;
            if !self.confinement.paths(Access::WriteFiles).chain([&*self.folder]).any(is_inside) {
                self.refused = Some(Refusal::Change(place.into()));
                return Err(Errno::PERM);
            }
            match FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode) {
                FileType::Symlink => Ok(()),
                _ => change(&handle(&file)),
            }
        });
        changed.into()
    }

    pub(super) fn set_mode(
        &mut self,
        path: Result<PathBuf, Errno>,
        mode: u64,
        flags: c_int,
    ) -> Answer {
        self.change(path, flags, |file| rustix::fs::chmod(file, permissions(mode)))
    }

    /// A job's files have the one owner that they can have.
    pub(super) fn set_owner(&mut self, path: Result<PathBuf, Errno>, flags: c_int) -> Answer {
        self.change(path, flags, |_| Ok(()))
    }

    pub(super) fn set_length(&mut self, call: &Call) -> Answer {
        let (length, most) = (call.word(1), self.largest_file);
        self.change(call.path(libc::AT_FDCWD, 0), 0, |file| {
            let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
            let file = rustix::fs::open(file, flags, Mode::empty())?;
            if length > most { Err(Errno::FBIG) } else { rustix::fs::ftruncate(file, length) }
        })
    }

    pub(super) fn set_times(&mut self, call: &Call) -> Answer {
        let path = match call.word(1) {
            0 => Ok(call.descriptor(call.int(0))),
            _ => call.path(call.int(0), 1),
        };
        self.change(path, call.int(3), |file| {
            let mut words = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW];
            if call.word(2) != 0 {
                let mut buffer = [0; 32];
                let given = call.read(call.word(2), &mut buffer).as_chunks::<8>().0;
                words =
                    <[[u8; 8]; 4]>::try_from(given).or(Err(Errno::FAULT))?.map(i64::from_ne_bytes);
            }
            let [last_access, last_modification] =
                [0, 2].map(|at| Timespec { tv_sec: words[at], tv_nsec: words[at + 1] });
            let times = Timestamps { last_access, last_modification };
            rustix::fs::utimensat(CWD, file, &times, AtFlags::empty())
        })
    }
}

/// `mode` without the set-id bits.
fn permissions(mode: u64) -> Mode {
    Mode::from_raw_mode(mode as u32 & 0o777)
}

/// Opens an ordinary file directly in the private folder, for a job that asked for one in `/tmp`.
fn open_own(path: &Path, flags: c_int, mode: u64) -> Result<OwnedFd, Errno> {
    let kept = OFlags::ACCMODE | OFlags::CREATE | OFlags::EXCL | OFlags::TRUNC | OFlags::APPEND;
    let flags = OFlags::from_bits_retain(flags as u32) & (kept | OFlags::TMPFILE);
    let careful = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = rustix::fs::open(path, flags | careful, permissions(mode))?;
    rustix::fs::fcntl_setfl(&file, flags & OFlags::APPEND)?;
    Ok(file)
}
