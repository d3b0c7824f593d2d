//! The helper process, which starts jobs on a launcher's behalf.
//!
//! A child's peak memory starts at its parent's, so jobs must be started by a small process. The
//! helper is the running program started again: a constructor takes it over before `main`, so a
//! program that merely links this library needs no other binary and no call of its own.
//!
//! The helper forks once. The child, which has touched almost no memory, serves. The parent stays
//! to clear up, even if a job kills the child.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use super::children::Children;
use super::files;
use super::supervise::Supervisor;
use super::tree::Tree;
use super::wire::{self, Reply, Request};
use crate::exec::runner::Event;

pub(super) const MARKER: &str = "SIMGRADE_HELPER_PROCESS";

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = take_over;

/// The variable that turns a process into a helper. Using it keeps the constructor linked in.
pub(super) fn marker() -> &'static str {
    std::hint::black_box(&BEFORE_MAIN);
    MARKER
}

extern "C" fn take_over() {
    if std::env::var_os(MARKER).is_none() {
        return;
    }
    // A set-user-id program must not run jobs for its caller. Nor may it go on to `main`, which
    // could start another helper, and so on without end.
    // SAFETY: `getauxval` only reads.
    let privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    let code = i32::from(privileged || help().is_err());
    // SAFETY: the program's own `main` and exit handlers must not run.
    unsafe { libc::_exit(code) }
}

fn help() -> io::Result<()> {
    // SAFETY: the launcher made standard input a socket, and nothing else uses it. Blocking every
    // signal leaves the closing of that socket as the one way to end a helper.
    let socket = unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
        // A signal that whoever started the grader ignores would stay ignored in every job.
        (1..32).for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
        UnixStream::from_raw_fd(0)
    };
    let _ = rustix::thread::set_name(c"sg-helper");
    let folder = PathBuf::from(wire::receive::<OsString>(&socket)?.0);
    let mut children = Children::adopt_orphans()?;
    // The serving process then takes about 1 MiB, the least that any job can be seen to use.
    super::code::map_sparingly();
    // SAFETY: before `main` there is one thread, so the child may do anything.
    match unsafe { libc::fork() } {
        0 => return serve(&socket, &folder),
        -1 => return Err(io::Error::last_os_error()),
        server => outlast(server, &children),
    };
    children.end_all(&mut Tree::default());
    files::remove_all(&folder)
}

/// Waits for the serving process to end. A job that stops it must not hang the grader.
fn outlast(server: i32, children: &Children) {
    let mut status = 0;
    // SAFETY: the pointer is to a live value.
    while unsafe { libc::waitpid(server, &mut status, libc::WUNTRACED) } > 0
        && libc::WIFSTOPPED(status)
    {
        // If the user is suspending the whole run, this process is stopped too in the meantime.
        std::thread::sleep(std::time::Duration::from_millis(200));
        children.get(server).iter().for_each(|server| server.resume());
    }
}

fn serve(socket: &UnixStream, folder: &Path) -> io::Result<()> {
    let mut supervisor = Supervisor::new(folder)?;
    wire::send(socket, &Reply::Ready, &[])?;
    loop {
        let (Request::Start(job, kind), files) = wire::receive(socket)? else { continue };
        // The kernel drops the files that a process has no descriptors left for.
        let finished = <[_; 2]>::try_from(files)
            .map_err(|_| io::Error::from_raw_os_error(libc::EMFILE))
            .and_then(|files| supervisor.run(&job, kind, files.map(File::from), socket));
        let reply = match finished {
            Ok(finished) => Reply::Event(Event::Ended(finished)),
            Err(error) => Reply::Failed(error.into()),
        };
        wire::send(socket, &reply, &[])?;
    }
}
