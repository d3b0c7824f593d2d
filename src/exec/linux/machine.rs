//! Facts about this machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::run::Machine;

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub(crate) fn describe() -> Machine {
    // The first processor's entry is enough, and the kernel builds the rest slowly.
    let mut info = Vec::new();
    let _ = super::files::read_start(Path::new("/proc/cpuinfo"), 512, &mut info);
    let info = String::from_utf8_lossy(&info);
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    Machine {
        host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
        os: std::env::consts::OS.into(),
        arch: std::env::consts::ARCH.into(),
        cpu: model.map_or("unknown", |(_, name)| name.trim()).into(),
        cores: cores(),
    }
}

/// The number after `name` in a file such as `/proc/meminfo`.
pub(super) fn kib_field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

/// How many more bytes programs can use without swapping or meeting a container's limit.
pub(crate) fn available_memory() -> Option<u64> {
    let free = kib_field(&fs::read_to_string("/proc/meminfo").ok()?, "MemAvailable:")? << 10;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().filter_map(|line| {
        let (controller, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controller {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |group: &Path| {
            fs::read_to_string(format!("{root}/{}/{file}", group.display()))
                .ok()?
                .trim()
                .parse()
                .ok()
        };
        Path::new(group).ancestors().filter_map(limit).min()
    });
    Some(limits.fold(free, u64::min))
}

/// The limit, if there is one, that leaves too little for an ordinary compiler or runtime.
pub(crate) fn cramped() -> Option<&'static str> {
    use rustix::process::{Resource, getrlimit};
    let is_low = |resource| getrlimit(resource).current.is_some_and(|limit| limit < 32);
    let limits = [
        (Resource::Nofile, "`ulimit -n` is below 32"),
        (Resource::Nproc, "`ulimit -u` is below 32"),
    ];
    limits.into_iter().find_map(|(resource, words)| is_low(resource).then_some(words))
}

/// The CPU time of the calling thread.
pub(crate) fn thread_cpu_time() -> Duration {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn user_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let chosen = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let default = || Some(std::env::home_dir().filter(|home| home.is_absolute())?.join(in_home));
    Some(chosen.or_else(default)?.join("simgrade"))
}

pub(crate) fn cache_folder() -> Option<PathBuf> {
    user_folder("XDG_CACHE_HOME", ".cache")
}

pub(crate) fn settings_folder() -> Option<PathBuf> {
    user_folder("XDG_CONFIG_HOME", ".config")
}

/// The words that run `line` in the system's shell.
pub(crate) fn shell(line: &str) -> [&str; 3] {
    ["/bin/sh", "-c", line]
}
