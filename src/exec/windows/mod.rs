//! The back end for Windows. Each job is a job object, which the system ends with the grader.

mod code_page;
pub(super) mod files;
mod job_object;
mod launcher;
pub(super) mod line_ends;
pub(super) mod machine;
mod scratch;
pub(crate) mod signals;

pub(super) use launcher::Launcher;
pub(crate) use scratch::Scratch;

/// The last error, if a call that returns a `BOOL` gave `result`.
fn checked(result: i32) -> std::io::Result<()> {
    if result == 0 { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}
