//! The monitor: a thread of the helper, outside the filter, that answers the calls which the filter
//! does not let through.

use std::ffi::c_long;
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use libc::*;
use rustix::io::Errno;

use super::call::{self, Answer, Call};
use crate::exec::linux::tree::{self, Tree};
use crate::exec::sandbox::{Confinement, Refusal};

/// What the monitor knows of the job that is running.
pub(super) struct Case {
    pub(super) confinement: Arc<Confinement>,
    pub(super) folder: PathBuf,
    pub(super) largest_file: u64,
    /// No fewer than the job's processes and threads. They are counted when this reaches the limit.
    pub(super) tasks: u32,
    /// The processes below the helper that are not the job's.
    pub(super) spared: Vec<i32>,
    pub(super) made_files: bool,
    /// The latest refusal, as the likeliest cause of a crash.
    pub(super) refused: Option<Refusal>,
}

pub(super) type Shared = Arc<Mutex<Option<Case>>>;

/// Answers calls for as long as the helper lives. Those of the helper's own thread all proceed.
pub(super) fn serve(listener: &OwnedFd, shared: &Shared) {
    let (listener, helper, mut tree) = (listener.as_fd(), std::process::id(), Tree::default());
    call::wake_promptly(listener);
    loop {
        let Some(call) = Call::receive(listener) else { continue };
        let answer = if call.thread() == helper as i32 {
            Answer::Proceed
        } else {
            let mut case = shared.lock().unwrap_or_else(PoisonError::into_inner);
            case.as_mut().map_or(Answer::Fail(Errno::PERM), |case| case.answer(&call, &mut tree))
        };
        call.answer(listener, answer);
    }
}

// The `libc` crate does not name these on every processor.
const FCHMODAT2: c_long = 452;
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

impl Case {
    fn answer(&mut self, call: &Call, tree: &mut Tree) -> Answer {
        let at = || call.path(call.int(0), 1);
        #[allow(non_upper_case_globals, reason = "the calls have the kernel's names")]
        match call.number() {
            SYS_openat => self.open(at(), call.int(2), call.word(3)),
            SYS_unlinkat => self.remove(at()),
            SYS_mkdirat => self.make_folder(at()),
            SYS_mknodat | RENAMEAT | SYS_renameat2 => self.change_name(at()),
            SYS_fchmod => self.set_mode(Ok(call.descriptor(call.int(0))), call.word(1), 0),
            SYS_fchmodat => self.set_mode(at(), call.word(2), 0),
            FCHMODAT2 => self.set_mode(at(), call.word(2), call.int(3)),
            SYS_fchown => self.set_owner(Ok(call.descriptor(call.int(0))), 0),
            SYS_fchownat => self.set_owner(at(), call.int(4)),
            SYS_utimensat => self.set_times(call),
            SYS_truncate => self.set_length(call),

            SYS_clone => self.start_task(call.int(0), tree),
            SYS_rt_sigaction => restart_after_handler(call),
            SYS_kill => self.aim_at_group(call.int(0), call),
            SYS_setpgid => self.aim_at_group(call.int(1).saturating_neg(), call),
            SYS_setpriority if call.int(0) == PRIO_PROCESS as c_int => self.aim_at(call.int(1)),
            SYS_tkill
            | SYS_tgkill
            | SYS_rt_sigqueueinfo
            | SYS_rt_tgsigqueueinfo
            | SYS_prlimit64
            | SYS_sched_setaffinity
            | SYS_sched_setscheduler
            | SYS_sched_setparam
            | SYS_sched_setattr => self.aim_at(call.int(0)),
            SYS_ptrace
            | SYS_process_vm_readv
            | SYS_process_vm_writev
            | SYS_setpriority
            | SYS_pidfd_getfd => self.refuse(Refusal::OtherProcess, Errno::PERM),

            // The C library tries a local socket whenever it looks up a user.
            SYS_socket if call.int(0) == AF_UNIX => Answer::Fail(Errno::ACCESS),
            SYS_socket | SYS_socketpair | SYS_connect | SYS_bind | SYS_listen | SYS_sendto
            | SYS_sendmsg | SYS_sendmmsg => self.refuse(Refusal::Network, Errno::ACCESS),
            SYS_shmget | SYS_semget | SYS_msgget | SYS_mq_open => {
                self.refuse(Refusal::SharedMemory, Errno::ACCESS)
            }

            // Libraries try these, and take another way when a system lacks them.
            SYS_ioctl => Answer::Fail(Errno::NOTTY),
            SYS_fcntl | SYS_prctl => Answer::Fail(Errno::INVAL),
            SYS_fallocate | SYS_setxattr..=SYS_fremovexattr => Answer::Fail(Errno::OPNOTSUPP),
            SYS_clone3
            | SYS_openat2
            | SYS_io_uring_setup
            | SYS_memfd_create
            | SYS_close_range
            | SYS_pidfd_send_signal => Answer::Fail(Errno::NOSYS),
            _ => self.answer_older(call, tree),
        }
    }

    /// The older forms of the same calls, which only x86-64 has.
    #[cfg(target_arch = "x86_64")]
    fn answer_older(&mut self, call: &Call, tree: &mut Tree) -> Answer {
        let path = || call.path(AT_FDCWD, 0);
        #[allow(non_upper_case_globals, reason = "the calls have the kernel's names")]
        match call.number() {
            SYS_open => self.open(path(), call.int(1), call.word(2)),
            SYS_creat => self.open(path(), O_CREAT | O_WRONLY | O_TRUNC, call.word(1)),
            SYS_unlink | SYS_rmdir => self.remove(path()),
            SYS_mkdir => self.make_folder(path()),
            SYS_mknod | SYS_rename => self.change_name(path()),
            SYS_chmod => self.set_mode(path(), call.word(1), 0),
            SYS_chown => self.set_owner(path(), 0),
            SYS_lchown => self.set_owner(path(), AT_SYMLINK_NOFOLLOW),
            SYS_fork | SYS_vfork => self.start_task(0, tree),
            number => self.refuse(Refusal::SystemCall(number as i32), Errno::NOSYS),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn answer_older(&mut self, call: &Call, _: &mut Tree) -> Answer {
        self.refuse(Refusal::SystemCall(call.number() as i32), Errno::NOSYS)
    }

    fn refuse(&mut self, refusal: Refusal, error: Errno) -> Answer {
        self.refused = Some(refusal);
        Answer::Fail(error)
    }

    /// `RLIMIT_NPROC` would not bind root, and would count the user's other programs.
    fn start_task(&mut self, flags: c_int, tree: &mut Tree) -> Answer {
        const NAMESPACES: c_int = CLONE_NEWNS
            | CLONE_NEWCGROUP
            | CLONE_NEWUTS
            | CLONE_NEWIPC
            | CLONE_NEWUSER
            | CLONE_NEWPID
            | CLONE_NEWNET;
        // A thread with descriptors of its own could hold files that the disk limit does not see.
        if flags & NAMESPACES != 0 || flags & (CLONE_THREAD | CLONE_FILES) == CLONE_THREAD {
            return self.refuse(Refusal::SystemCall(SYS_clone as i32), Errno::PERM);
        }
        if self.tasks >= self.confinement.processes {
            self.tasks = tree.tasks(&self.spared);
        }
        if self.tasks >= self.confinement.processes {
            return self.refuse(Refusal::Processes(self.confinement.processes), Errno::AGAIN);
        }
        self.tasks += 1;
        Answer::Proceed
    }

    /// A call that acts on the process or thread `target`, where 0 is the caller.
    fn aim_at(&mut self, target: i32) -> Answer {
        match tree::is_below(target) {
            _ if target == 0 => Answer::Proceed,
            Some(true) if !self.spared.contains(&target) => Answer::Proceed,
            Some(_) => self.refuse(Refusal::OtherProcess, Errno::PERM),
            None => Answer::Fail(Errno::SRCH),
        }
    }

    /// The same, where a negative `target` is a process group. Each of a job's groups has, or had,
    /// one of its processes as leader.
    fn aim_at_group(&mut self, target: i32, call: &Call) -> Answer {
        // SAFETY: the call touches no memory.
        let own_group = unsafe { getpgid(call.thread()) };
        match target {
            _ if own_group > 1 && target == -own_group => Answer::Proceed,
            -1 => self.refuse(Refusal::OtherProcess, Errno::PERM),
            _ => self.aim_at(target.saturating_abs()),
        }
    }
}

/// A signal can interrupt a call that waits for the monitor, even `fork`, which nothing expects to
/// be interrupted: a shell would fail whenever one part of a pipeline ended as it started the next.
/// So a handler for `SIGCHLD` is made to restart calls.
fn restart_after_handler(call: &Call) -> Answer {
    // The kernel's `sigaction` starts with the handler and the flags.
    let mut buffer = [0; 16];
    if let [handler, flags] = call.read(call.word(1), &mut buffer).as_chunks::<8>().0
        && usize::from_ne_bytes(*handler) > SIG_IGN
    {
        let flags = u64::from_ne_bytes(*flags) | SA_RESTART as u64;
        call.write(call.word(1).wrapping_add(8), &flags.to_ne_bytes());
    }
    Answer::Proceed
}
