//! What Linux says of the machine.

use std::fs;
use std::path::Path;

pub(in crate::exec) fn processor() -> Option<String> {
    // The first processor's entry is enough, and the kernel builds the rest slowly.
    let mut info = Vec::new();
    let _ = crate::exec::files::read_start(Path::new("/proc/cpuinfo"), 512, &mut info);
    let info = String::from_utf8_lossy(&info);
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    model.map(|(_, name)| name.trim().into())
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

/// How many processes the kernel has killed to free memory, since it started.
pub(super) fn memory_kills() -> u64 {
    let counters = fs::read_to_string("/proc/vmstat").unwrap_or_default();
    kib_field(&counters, "oom_kill ").unwrap_or(0)
}
