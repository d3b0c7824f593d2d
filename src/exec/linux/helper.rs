//! The helper process on Linux, which adopts whatever a job leaves behind.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;

use super::children::Children;
use super::supervise::Supervisor;
use super::tree::Tree;
use crate::exec::files;
use crate::exec::unix::helper::{in_child, serve};

pub(in crate::exec) fn help(socket: &UnixStream, folder: &Path) -> io::Result<()> {
    let _ = rustix::thread::set_name(c"sg-helper");
    let mut children = Children::adopt_orphans()?;
    // The serving process then takes about 1 MiB, the least that any job can be seen to use.
    super::map_code_sparingly();
    in_child(|| {
        let mut supervisor = Supervisor::new(folder)?;
        serve(socket, |job, kind, files| supervisor.run(job, kind, files, socket))
    })?;
    children.end_all(&mut Tree::default());
    files::remove_all(folder)
}
