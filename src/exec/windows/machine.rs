//! The part of [`crate::exec::machine`] that is for Windows.

use std::env::var_os;
use std::ffi::OsString;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use windows_sys::Win32::Foundation::FILETIME;
use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueW};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::{GetCurrentThread, GetThreadTimes};
use windows_sys::w;

use super::checked;
use crate::exec::Shortage;

pub(in crate::exec) fn host() -> String {
    var_os("COMPUTERNAME").unwrap_or_default().to_string_lossy().into_owned()
}

pub(in crate::exec) fn processor() -> Option<String> {
    let mut name = [0u16; 256];
    let mut bytes = size_of_val(&name) as u32;
    // SAFETY: both names end in a zero, and `bytes` is the room in `name`.
    let error = unsafe {
        RegGetValueW(
            HKEY_LOCAL_MACHINE,
            w!("HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0"),
            w!("ProcessorNameString"),
            RRF_RT_REG_SZ,
            std::ptr::null_mut(),
            name.as_mut_ptr().cast(),
            &mut bytes,
        )
    };
    let name = name.split(|&unit| unit == 0).next().filter(|_| error == 0)?;
    Some(String::from_utf16_lossy(name).trim().into())
}

/// The folders that hold programs' caches and their settings, unless the user has chosen others.
pub(in crate::exec) fn usual_folders() -> [Option<PathBuf>; 2] {
    ["LOCALAPPDATA", "APPDATA"].map(|name| var_os(name).map(PathBuf::from))
}

/// How many more bytes programs can use without paging.
pub(crate) fn available_memory() -> Option<u64> {
    let size = size_of::<MEMORYSTATUSEX>() as u32;
    let mut status = MEMORYSTATUSEX { dwLength: size, ..Default::default() };
    // SAFETY: the structure states its own size.
    checked(unsafe { GlobalMemoryStatusEx(&mut status) }).ok().map(|()| status.ullAvailPhys)
}

/// Windows has nothing like `ulimit`.
pub(in crate::exec) fn low_limit() -> Option<Shortage> {
    None
}

pub(crate) fn address_space() -> Option<u64> {
    None
}

pub(crate) fn address_space_is_scarce() -> bool {
    false
}

/// How many bytes can still be written on the disk that holds `folder`.
pub(in crate::exec) fn free_disk(folder: &Path) -> Option<u64> {
    let name: Vec<u16> = folder.as_os_str().encode_wide().chain([0]).collect();
    let (mut free, unused) = (0, std::ptr::null_mut());
    // SAFETY: the name ends in a zero, and the other two results may be left out.
    let result = unsafe { GetDiskFreeSpaceExW(name.as_ptr(), &mut free, unused, unused) };
    checked(result).ok().map(|()| free)
}

/// The CPU time of the calling thread, in steps of 16 ms.
pub(crate) fn thread_cpu_time() -> Duration {
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: all four pointers are to live values.
    unsafe { GetThreadTimes(GetCurrentThread(), &mut created, &mut ended, &mut kernel, &mut user) };
    let count =
        |time: FILETIME| u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime);
    Duration::from_nanos((count(kernel) + count(user)) * 100)
}

/// The words that run `line` in the system's shell.
pub(crate) fn shell(line: &str) -> Vec<OsString> {
    let shell = var_os("ComSpec").unwrap_or_else(|| r"C:\Windows\System32\cmd.exe".into());
    vec![shell, "/c".into(), line.into()]
}

/// Nothing of ours outlives the grader here.
pub(crate) fn in_background(
    _words: &[OsString],
    _environment: &[(OsString, OsString)],
    _folder: &Path,
    _rename: [&str; 2],
) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
