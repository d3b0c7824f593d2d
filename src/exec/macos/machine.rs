//! What macOS says of the machine.

use std::ffi::CStr;

fn sysctl<const SIZE: usize>(name: &CStr) -> Option<[u8; SIZE]> {
    let (mut value, mut length) = ([0; SIZE], SIZE);
    // SAFETY: `length` is the room in `value`, and nothing is set.
    let result = unsafe {
        let value = value.as_mut_ptr().cast();
        libc::sysctlbyname(name.as_ptr(), value, &mut length, std::ptr::null_mut(), 0)
    };
    (result == 0).then_some(value)
}

pub(super) fn number(name: &CStr) -> Option<u64> {
    sysctl(name).map(u64::from_le_bytes)
}

pub(in crate::exec) fn processor() -> Option<String> {
    let name = sysctl::<256>(c"machdep.cpu.brand_string")?;
    Some(CStr::from_bytes_until_nul(&name).ok()?.to_string_lossy().trim().into())
}

/// macOS keeps little memory free and makes room on demand, so this is a share of all that there is.
pub(crate) fn available_memory() -> Option<u64> {
    number(c"hw.memsize").map(|all| all / 4 * 3)
}
