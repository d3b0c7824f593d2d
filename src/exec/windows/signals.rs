//! Ctrl-C to the grader, and the exceptions that end its jobs.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

use crate::exec::End;
use crate::exec::finished::NOT_LOADED;
use crate::model::Cancel;

/// The number of the signal that Ctrl-C is on Unix, which gives the same exit code here.
const INTERRUPT: usize = 2;

static LISTENERS: Mutex<Vec<Cancel>> = Mutex::new(Vec::new());

/// Windows calls it on a thread of its own. Any other event, such as a closed window, ends us.
extern "system" fn on_event(event: u32) -> i32 {
    let is_interrupt = [CTRL_C_EVENT, CTRL_BREAK_EVENT].contains(&event);
    let listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
    for stop in listeners.iter().filter(|_| is_interrupt) {
        stop.signal.store(INTERRUPT, Relaxed);
    }
    is_interrupt.into()
}

/// Makes Ctrl-C and Ctrl-Break set `stop`.
pub(crate) fn catch(stop: &Cancel) -> io::Result<()> {
    LISTENERS.lock().unwrap_or_else(PoisonError::into_inner).push(stop.clone());
    // SAFETY: the handler lives as long as the program.
    super::checked(unsafe { SetConsoleCtrlHandler(Some(on_event), 1) })
}

/// What an exit code means. An unhandled exception leaves its status there.
pub(super) fn ending(code: i32) -> End {
    match code as u32 {
        0xC000_0000..=0xC000_FFFF | 0x8000_0003 => End::Signal(code),
        _ => End::Code(code),
    }
}

/// "an access violation (0xC0000005)".
pub(crate) fn name(status: i32) -> String {
    let name = match status as u32 {
        0xC000_0005 => "an access violation",
        0xC000_001D | 0x8000_0003 => "an illegal instruction",
        0xC000_0094 => "a division by zero",
        0xC000_0095 => "an integer overflow",
        0xC000_00FD => "a stack overflow",
        status if NOT_LOADED.contains(&status) => "a missing or wrong DLL",
        0xC000_013A => "Ctrl-C",
        0xC000_0374 => "a corrupted heap",
        0xC000_0409 => "an abort",
        _ => "an exception",
    };
    format!("{name} (0x{status:08X})")
}
