//! A job object: a process and all that it starts, measured and ended together.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{HANDLE, WAIT_TIMEOUT};
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::*;

use super::checked;
use crate::exec::meter::Usage;

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library keeps the handle of a new process's thread to itself.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

/// The exit code of a process that we ended: `STATUS_FATAL_APP_EXIT`.
const TERMINATED: u32 = 0x4000_0015;

/// Dropping it ends all of its processes. So does the end of the grader, however that comes.
pub(super) struct JobObject {
    handle: OwnedHandle,
    pub(super) first: Child,
}

/// A count and the ids, as `JOBOBJECT_BASIC_PROCESS_ID_LIST` has them.
#[repr(C)]
struct Members {
    _assigned: u32,
    listed: u32,
    ids: [usize; 512],
}

/// The working set of `process`, now and at its peak.
fn working_set(process: &impl AsRawHandle) -> (u64, u64) {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: `size` is the room in `counters`, which stay 0 if the call fails.
    unsafe { K32GetProcessMemoryInfo(process.as_raw_handle(), &mut counters, size) };
    (counters.WorkingSetSize as u64, counters.PeakWorkingSetSize as u64)
}

/// Whether `process` ends within `patience`.
pub(super) fn ends_within(process: &impl AsRawHandle, patience: Duration) -> bool {
    let millis = patience.as_micros().div_ceil(1000).min(60_000) as u32;
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), millis) != WAIT_TIMEOUT }
}

impl JobObject {
    /// Starts `command` in a new job object, before it can start anything itself. The time is that
    /// at which it began to run.
    pub(super) fn start(mut command: Command) -> io::Result<(Self, Instant)> {
        // SAFETY: no attributes and no name are allowed, and a new handle has no other owner.
        let handle = unsafe {
            let handle = CreateJobObjectW(std::ptr::null(), std::ptr::null());
            checked(i32::from(!handle.is_null())).map(|()| OwnedHandle::from_raw_handle(handle))?
        };
        // Its memory limit would count what is reserved and never touched, as judges do not.
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        // SAFETY: the structure is the one of this class, and its size is given.
        checked(unsafe {
            let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
            SetInformationJobObject(handle.as_raw_handle(), class, (&raw const limits).cast(), size)
        })?;
        // In a group of its own it does not hear Ctrl-C, which would pass for a crash.
        let mut first =
            command.creation_flags(CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP).spawn()?;
        let process = first.as_raw_handle();
        // SAFETY: both handles are open.
        let assigned =
            checked(unsafe { AssignProcessToJobObject(handle.as_raw_handle(), process) });
        let started = Instant::now();
        // SAFETY: the handle is open.
        let resumed = assigned.and_then(|()| match unsafe { NtResumeProcess(process) } {
            0.. => Ok(()),
            status => Err(io::Error::other(format!("it did not start (status {status:#X})"))),
        });
        resumed.inspect_err(|_| _ = first.kill())?;
        Ok((Self { handle, first }, started))
    }

    /// # Safety
    /// `T` must be the plain structure that belongs to `class`.
    unsafe fn query<T>(&self, class: JOBOBJECTINFOCLASS) -> T {
        // SAFETY: the size of `value` is given. It stays 0 where the call fails.
        unsafe {
            let (mut value, size): (T, u32) = (std::mem::zeroed(), size_of::<T>() as u32);
            let (job, unused) = (self.handle.as_raw_handle(), std::ptr::null_mut());
            QueryInformationJobObject(job, class, (&raw mut value).cast(), size, unused);
            value
        }
    }

    /// Its living processes. They are opened only to be measured and waited for.
    fn members(&self) -> Vec<OwnedHandle> {
        // SAFETY: `Members` has the layout of this class.
        let members: Members = unsafe { self.query(JobObjectBasicProcessIdList) };
        let rights = PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_VM_READ | PROCESS_SYNCHRONIZE;
        // SAFETY: a new handle has no other owner.
        let open = |&id: &usize| unsafe {
            let handle = OpenProcess(rights, 0, id as u32);
            (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))
        };
        members.ids.iter().take(members.listed as usize).filter_map(open).collect()
    }

    /// What it has used, and a number that grows whenever it runs, reads or writes.
    pub(super) fn sample(&self) -> (Usage, u64) {
        // SAFETY: the structure is the one of this class.
        let JOBOBJECT_BASIC_AND_IO_ACCOUNTING_INFORMATION { BasicInfo: basic, IoInfo: io } =
            unsafe { self.query(JobObjectBasicAndIoAccountingInformation) };
        let hundreds_of_nanos = (basic.TotalUserTime + basic.TotalKernelTime) as u64;
        let sets: Vec<_> = self.members().iter().map(working_set).collect();
        let peaks = sets.iter().map(|(_, peak)| *peak).chain([working_set(&self.first).1]);
        let memory = peaks.fold(sets.iter().map(|(now, _)| now).sum(), u64::max);
        let usage = Usage { cpu: Duration::from_nanos(hundreds_of_nanos * 100), memory };
        (usage, hundreds_of_nanos + io.ReadOperationCount + io.WriteOperationCount)
    }

    /// Ends all of its processes, and waits until they have let go of their files.
    pub(super) fn end_all(&self) {
        /// A process that is stuck in a driver must not hang the grader.
        const PATIENCE: Duration = Duration::from_secs(10);
        let members = self.members();
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.handle.as_raw_handle(), TERMINATED) };
        let deadline = Instant::now() + PATIENCE;
        ends_within(&self.first, PATIENCE);
        for member in members.iter().chain(&self.members()) {
            ends_within(member, deadline.saturating_duration_since(Instant::now()));
        }
    }
}

impl Drop for JobObject {
    fn drop(&mut self) {
        self.end_all();
    }
}
