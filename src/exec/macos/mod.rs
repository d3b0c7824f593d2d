//! What the portable back end needs to know of macOS, which has no `/proc`.

pub(super) mod machine;
pub(super) mod processes;

/// `ru_maxrss` is in bytes here (getrusage(2)).
pub(super) const MAXRSS_UNIT: u64 = 1;

/// Whether this program runs with more rights than its caller.
pub(super) fn is_privileged() -> bool {
    // SAFETY: it only reads.
    unsafe { libc::issetugid() != 0 }
}
