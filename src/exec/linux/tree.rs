//! The processes below this one: finding, measuring and ending them, without cgroups.

use std::collections::BTreeSet;
use std::os::unix::fs::DirEntryExt;
use std::time::Duration;
use std::{fs, io};

use crate::exec::End;

#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) cpu: Duration,
    /// Resident bytes.
    pub(super) memory: u64,
}

impl Usage {
    /// Times add up; of two peaks, the higher stands.
    pub(super) fn add(&mut self, other: Self) {
        self.cpu += other.cpu;
        self.memory = self.memory.max(other.memory);
    }
}

/// Makes orphans below this process its children, so that even `setsid` does not get away.
pub(super) fn adopt_orphans() -> io::Result<()> {
    Ok(rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?)
}

pub(super) enum Reaped {
    One { pid: i32, end: End, usage: Usage },
    AllRunning,
    NoChildren,
}

/// Collects one child that has ended, without waiting.
pub(super) fn reap() -> Reaped {
    let mut status = 0;
    // SAFETY: `rusage` is plain data, and both pointers are to live values.
    let (pid, used) = unsafe {
        let mut used: libc::rusage = std::mem::zeroed();
        (libc::wait4(-1, &mut status, libc::WNOHANG | libc::__WALL, &mut used), used)
    };
    let time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1_000);
    let end = match libc::WIFEXITED(status) {
        true => End::Code(libc::WEXITSTATUS(status)),
        false => End::Signal(libc::WTERMSIG(status)),
    };
    let usage = Usage {
        cpu: time(used.ru_utime) + time(used.ru_stime),
        memory: (used.ru_maxrss as u64) << 10,
    };
    match pid {
        ..0 => Reaped::NoChildren,
        0 => Reaped::AllRunning,
        _ => Reaped::One { pid, end, usage },
    }
}

pub(super) fn kill_group(leader: i32) {
    // SAFETY: sending a signal touches no memory.
    unsafe { libc::kill(-leader, libc::SIGKILL) };
}

/// Kills and collects every process below this one, and returns what they used.
pub(super) fn end_all(tree: &mut Tree) -> Usage {
    /// A process that we may not kill, or that is stuck in the kernel, must not hang the grader.
    const MOST_ROUNDS: u32 = 20_000;
    let (mut total, mut rounds) = (Usage::default(), 0);
    while rounds < MOST_ROUNDS {
        match reap() {
            Reaped::One { usage, .. } => total.add(usage),
            Reaped::NoChildren => break,
            Reaped::AllRunning => {
                for member in tree.members() {
                    // If it leads a group, that goes at once, faster than it can fork.
                    kill_group(member.pid);
                    // SAFETY: sending a signal touches no memory.
                    unsafe { libc::kill(member.pid, libc::SIGKILL) };
                }
                rounds += 1;
                std::thread::sleep(Duration::from_micros(500));
            }
        }
    }
    total
}

struct Process {
    pid: i32,
    inode: u64,
    parent: i32,
    /// With that of the children it has collected.
    usage: Usage,
}

impl Process {
    fn read(pid: i32, inode: u64) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name may hold anything; the numbers follow its last bracket, from field 3.
        let after_name = std::str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?;
        let fields: Vec<&str> = after_name.split_ascii_whitespace().collect();
        let field = |number: usize| fields.get(number - 3)?.parse::<u64>().ok();
        let ticks = field(14)? + field(15)? + field(16)? + field(17)?;
        let usage = Usage {
            cpu: Duration::from_millis(ticks * 1_000 / rustix::param::clock_ticks_per_second()),
            memory: field(24)? * rustix::param::page_size() as u64,
        };
        Some(Self { pid, inode, parent: field(4)? as i32, usage })
    }

    /// Its resident bytes, with each shared page divided among those who share it.
    fn fair_share(&self) -> Option<u64> {
        let rollup = fs::read_to_string(format!("/proc/{}/smaps_rollup", self.pid)).ok()?;
        Some(super::machine::kib_field(&rollup, "Pss:").unwrap_or(0) << 10)
    }
}

/// Finds descendants in `/proc`, since not every kernel lists a process's children.
#[derive(Default)]
pub(super) struct Tree {
    /// The processes known not to be ours. The inode tells a reused id from the old one.
    strangers: BTreeSet<(i32, u64)>,
}

impl Tree {
    fn members(&mut self) -> Vec<Process> {
        let listed = fs::read_dir("/proc").into_iter().flatten().flatten();
        let listed = listed
            .filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.ino())));
        let (strangers, unknown): (BTreeSet<_>, BTreeSet<_>) =
            listed.partition(|process| self.strangers.contains(process));
        self.strangers = strangers;
        let mut rest: Vec<Process> =
            unknown.into_iter().filter_map(|(pid, inode)| Process::read(pid, inode)).collect();
        let mut members = Vec::new();
        let mut ours = BTreeSet::from([std::process::id() as i32]);
        loop {
            let known = members.len();
            members.extend(rest.extract_if(.., |process| ours.contains(&process.parent)));
            if members.len() == known {
                break;
            }
            ours.extend(members[known..].iter().map(|process| process.pid));
        }
        // One whose parent ended during the scan may be ours, so it is looked at again next time.
        rest.sort_unstable_by_key(|process| process.pid);
        for process in rest {
            let mut parent = self.strangers.range((process.parent, 0)..=(process.parent, u64::MAX));
            if process.parent == 0 || parent.next().is_some() {
                self.strangers.insert((process.pid, process.inode));
            }
        }
        members
    }

    /// What the living descendants use together. Memory is only exact above `peak`.
    pub(super) fn usage(&mut self, peak: u64) -> Usage {
        let members = self.members();
        let cpu = members.iter().map(|member| member.usage.cpu).sum();
        let resident = || members.iter().map(|member| member.usage.memory);
        let mut memory = resident().sum();
        if members.len() > 1 && memory > peak {
            // Forked processes share most of their pages, which a plain sum counts in each.
            let shares = members.iter().filter_map(Process::fair_share).sum::<u64>();
            memory = shares.max(resident().max().unwrap_or(0));
        }
        Usage { cpu, memory }
    }

    /// The longest that any living thread has waited for a core.
    pub(super) fn longest_queued(&mut self) -> Duration {
        let threads = self.members().into_iter().flat_map(|member| {
            fs::read_dir(format!("/proc/{}/task", member.pid)).into_iter().flatten().flatten()
        });
        let waits = threads.filter_map(|thread| {
            fs::read_to_string(thread.path().join("schedstat"))
                .ok()?
                .split(' ')
                .nth(1)?
                .parse()
                .ok()
        });
        Duration::from_nanos(waits.max().unwrap_or(0))
    }
}
