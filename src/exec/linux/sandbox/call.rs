//! One system call that waits for the monitor: its arguments, and its answer.

use std::ffi::{OsString, c_int, c_long};
use std::fs;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

pub(super) enum Answer {
    /// The kernel carries the call out. The caller can still change any memory that the call points
    /// to, so this must never rest on what stood there.
    Proceed,
    /// The monitor has done what was asked.
    Done,
    /// The same, and the caller gets this file.
    Opened(OwnedFd),
    Fail(Errno),
}

impl From<Result<(), Errno>> for Answer {
    fn from(result: Result<(), Errno>) -> Self {
        result.map_or_else(Self::Fail, |()| Self::Done)
    }
}

pub(super) struct Call(libc::seccomp_notif);

/// Asks the kernel to run the monitor on the caller's core, which Linux 6.6 and later can.
pub(super) fn wake_promptly(listener: BorrowedFd) {
    const SYNC_WAKE_UP: libc::c_ulong = 1;
    // SAFETY: the argument is a value.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
}

impl Call {
    /// Waits for a call. It gives `None` if the caller was killed or interrupted first.
    pub(super) fn receive(listener: BorrowedFd) -> Option<Self> {
        // SAFETY: the structure is plain data, which the kernel wants zeroed and then fills in.
        unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            (libc::ioctl(listener.as_raw_fd(), request, &raw mut call) == 0).then_some(Self(call))
        }
    }

    pub(super) fn answer(self, listener: BorrowedFd, answer: Answer) {
        let (error, flags) = match answer {
            Answer::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Done => (0, 0),
            Answer::Fail(error) => (-error.raw_os_error(), 0),
            Answer::Opened(file) => {
                let gift = libc::seccomp_notif_addfd {
                    id: self.0.id,
                    flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
                    srcfd: file.as_raw_fd() as u32,
                    newfd: 0,
                    newfd_flags: 0,
                };
                let request = libc::SECCOMP_IOCTL_NOTIF_ADDFD;
                // SAFETY: `gift` is the structure that this request reads.
                if unsafe { libc::ioctl(listener.as_raw_fd(), request, &raw const gift) } >= 0 {
                    return;
                }
                (-libc::EMFILE, 0)
            }
        };
        let reply = libc::seccomp_notif_resp { id: self.0.id, val: 0, error, flags };
        // SAFETY: `reply` is the structure that this request reads. It fails if the caller is dead.
        unsafe {
            libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const reply)
        };
    }

    pub(super) fn number(&self) -> c_long {
        self.0.data.nr.into()
    }

    /// The id of the calling thread.
    pub(super) fn thread(&self) -> i32 {
        self.0.pid as i32
    }

    pub(super) fn word(&self, index: usize) -> u64 {
        self.0.data.args[index]
    }

    pub(super) fn int(&self, index: usize) -> c_int {
        self.word(index) as c_int
    }

    /// Reads the caller's memory at `address`, and returns as much as could be read.
    pub(super) fn read<'a>(&self, address: u64, bytes: &'a mut [u8]) -> &'a [u8] {
        let local = libc::iovec { iov_base: bytes.as_mut_ptr().cast(), iov_len: bytes.len() };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: bytes.len() };
        // SAFETY: `local` is `bytes`, and the kernel checks `remote`.
        let length = unsafe { libc::process_vm_readv(self.thread(), &local, 1, &remote, 1, 0) };
        &bytes[..length.max(0) as usize]
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) {
        let local =
            libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
        let remote = libc::iovec { iov_base: address as *mut _, iov_len: bytes.len() };
        // SAFETY: `local` is `bytes`, which is only read, and the kernel checks `remote`.
        unsafe { libc::process_vm_writev(self.thread(), &local, 1, &remote, 1, 0) };
    }

    /// A path by which the monitor reaches the caller's `descriptor`, or its working folder.
    pub(super) fn descriptor(&self, descriptor: c_int) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread()).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.thread()).into(),
        }
    }

    /// A path by which the monitor reaches what argument `index` names, starting from `folder`.
    pub(super) fn path(&self, folder: c_int, index: usize) -> Result<PathBuf, Errno> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        let bytes = self.read(self.word(index), &mut buffer);
        let length = memchr::memchr(0, bytes).ok_or(Errno::FAULT)?;
        let path = PathBuf::from(OsString::from_vec(bytes[..length].to_vec()));
        Ok(match path.strip_prefix("/proc/self").or(path.strip_prefix("/proc/thread-self")) {
            Ok(rest) => Path::new("/proc").join(self.thread().to_string()).join(rest),
            Err(_) if length == 0 => self.descriptor(folder),
            Err(_) => self.descriptor(folder).join(path),
        })
    }
}

/// The path that leads to `file` itself, whatever is renamed meanwhile.
pub(super) fn handle(file: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// Where `file` really is.
pub(super) fn location(file: &impl AsRawFd) -> Result<PathBuf, Errno> {
    fs::read_link(handle(file)).map_err(|_| Errno::ACCESS)
}
