//! Ctrl-C to the grader, and the exceptions that end its jobs.

use std::io;

use signal_hook::consts::{SIGBREAK, SIGINT};

use crate::exec::End;
use crate::exec::finished::NOT_LOADED;
use crate::model::Cancel;

/// Makes Ctrl-C and Ctrl-Break set `stop`.
pub(crate) fn catch(stop: &Cancel) -> io::Result<()> {
    for signal in [SIGINT, SIGBREAK] {
        signal_hook::flag::register_usize(signal, stop.signal.clone(), SIGINT as usize)?;
    }
    Ok(())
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
