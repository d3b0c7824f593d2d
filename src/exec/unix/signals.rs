//! Signals, to the grader and from its jobs.

use std::io;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use crate::model::Cancel;

/// Makes SIGINT, SIGTERM and SIGHUP set `stop`.
///
/// A second one does no more: `timeout` and some terminals send one signal twice, and the reports
/// must still be written.
pub(crate) fn catch(stop: &Cancel) -> io::Result<()> {
    // SAFETY: with a null new action, `sigaction` only fills in the old one.
    let under_nohup = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    };
    for signal in [SIGINT, SIGTERM].into_iter().chain((!under_nohup).then_some(SIGHUP)) {
        flag::register_usize(signal, stop.signal.clone(), signal as usize)?;
    }
    Ok(())
}

/// "SIGSEGV".
pub(crate) fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), Into::into)
}
