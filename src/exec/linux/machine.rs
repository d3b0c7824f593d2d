//! Facts about this machine.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Resource, getrlimit};

use crate::exec::shortage::{ORDINARY_NEED, Shortage};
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
        backend: Some(crate::exec::backend().into()),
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

/// The limit, if there is one, that is too low for an ordinary compiler or runtime. Under such a
/// limit they crash or hang without a word.
pub(in crate::exec) fn low_limit() -> Option<Shortage> {
    let is_low = |resource| getrlimit(resource).current.is_some_and(|it| it < ORDINARY_NEED);
    let limits =
        [(Resource::Nofile, Shortage::Descriptors), (Resource::Nproc, Shortage::Processes)];
    limits.into_iter().find_map(|(resource, shortage)| is_low(resource).then_some(shortage))
}

/// The most that one process may map, as under `ulimit -v`.
pub(crate) fn address_space() -> Option<u64> {
    [Resource::As, Resource::Data].into_iter().filter_map(|it| getrlimit(it).current).min()
}

/// Whether memory that is reserved and never touched has a cost.
pub(crate) fn address_space_is_scarce() -> bool {
    let is_strict = || fs::read("/proc/sys/vm/overcommit_memory").is_ok_and(|it| it == b"2\n");
    address_space().is_some() || is_strict()
}

/// How many bytes can still be written on the disk that holds `folder`.
pub(in crate::exec) fn free_disk(folder: &Path) -> Option<u64> {
    rustix::fs::statvfs(folder).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// How many processes the kernel has killed to free memory, since it started.
pub(super) fn memory_kills() -> u64 {
    let counters = fs::read_to_string("/proc/vmstat").unwrap_or_default();
    kib_field(&counters, "oom_kill ").unwrap_or(0)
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

/// Starts `words` in `folder` at the lowest priority, to go on after we have ended. If it
/// succeeds, the first file of `rename` gets the second name.
pub(crate) fn in_background(
    words: &[OsString],
    environment: &[(OsString, OsString)],
    folder: &Path,
    rename: [&str; 2],
) -> std::io::Result<()> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};
    const LINE: &str = r#"from=$1 to=$2; shift 2; (nice -n 19 "$@" && mv "$from" "$to") &"#;
    let mut command = Command::new("/bin/sh");
    command.args(["-c", LINE, "sh"]).args(rename).args(words).current_dir(folder).process_group(0);
    command.envs(environment.iter().cloned()).env("TMPDIR", folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().map(drop)
}
