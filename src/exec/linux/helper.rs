//! The helper process on Linux.
//!
//! It forks once. The child, which has touched almost no memory, serves. The parent stays to clear
//! up, even if a job kills the child.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;

use super::children::Children;
use super::supervise::Supervisor;
use super::tree::Tree;
use crate::exec::files;
use crate::exec::unix::helper::serve;

pub(in crate::exec) fn help(socket: &UnixStream, folder: &Path) -> io::Result<()> {
    let _ = rustix::thread::set_name(c"sg-helper");
    let mut children = Children::adopt_orphans()?;
    // The serving process then takes about 1 MiB, the least that any job can be seen to use.
    super::map_code_sparingly();
    // SAFETY: before `main` there is one thread, so the child may do anything.
    match unsafe { libc::fork() } {
        0 => {
            let mut supervisor = Supervisor::new(folder)?;
            return serve(socket, |job, kind, files| supervisor.run(job, kind, files, socket));
        }
        -1 => return Err(io::Error::last_os_error()),
        server => outlast(server, &children),
    };
    children.end_all(&mut Tree::default());
    files::remove_all(folder)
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
