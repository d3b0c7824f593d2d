//! Keeps the cache folder within its size limit.
//!
//! Whatever is cached lies at `AREA/ENTRY`, as one file or one folder. Whole entries are removed,
//! those unused for longest first, so whoever uses one must [`touch`] it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use crate::exec::files;

/// Its time says when the cache was last measured.
const MARK: &str = "pruned";
/// How often the cache is measured by runs that build nothing.
const INTERVAL: Duration = Duration::from_secs(60);
/// Another run may be reading a folder that was used this lately. A file it would have read whole.
const IN_USE: Duration = Duration::from_secs(3600);

/// Notes that `entry` was used just now.
pub(crate) fn touch(entry: &Path) {
    let _ = files::set_modified(entry, SystemTime::now());
}

struct Entry {
    used: SystemTime,
    path: PathBuf,
    bytes: u64,
}

fn measure(path: PathBuf) -> Entry {
    let (mut used, mut bytes) = (SystemTime::UNIX_EPOCH, 0);
    let walk = WalkDir::new(&path).follow_root_links(false).into_iter();
    for found in walk.flatten().filter_map(|entry| entry.metadata().ok()) {
        used = used.max(found.modified().unwrap_or(used));
        // A small file still takes a block of the disk.
        bytes += found.len().next_multiple_of(4096);
    }
    Entry { used, path, bytes }
}

/// Prunes `cache` if it `has_grown`, or has not been measured lately.
pub(super) fn tend(cache: &Path, limit: u64, has_grown: bool) {
    let mark = cache.join(MARK);
    let age = mark.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
    if (has_grown || age.is_none_or(|age| age > INTERVAL)) && File::create(&mark).is_ok() {
        touch(&mark);
        prune(cache, limit, SystemTime::now());
    }
}

fn prune(cache: &Path, limit: u64, now: SystemTime) {
    let entries = WalkDir::new(cache).min_depth(2).max_depth(2).into_iter().flatten();
    // A run that cannot execute from TMPDIR keeps its programs in `running`.
    let entries = entries.filter(|entry| !entry.path().starts_with(cache.join("running")));
    let mut entries: Vec<Entry> = entries.map(|entry| measure(entry.into_path())).collect();
    let mut total: u64 = entries.iter().map(|entry| entry.bytes).sum();
    entries.sort_by_key(|entry| entry.used);
    // An empty file is a lock or a mark, and removing it gains nothing.
    for Entry { used, path, bytes } in entries.into_iter().filter(|entry| entry.bytes > 0) {
        if total <= limit {
            return;
        }
        let removed = if path.symlink_metadata().is_ok_and(|it| !it.is_dir()) {
            fs::remove_file(&path).is_ok()
        } else {
            // Renamed first, so that nobody finds half of it.
            let aside = path.with_extension("pruned");
            now.duration_since(used).is_ok_and(|idle| idle > IN_USE)
                && fs::rename(&path, &aside).and_then(|()| files::remove_all(&aside)).is_ok()
        };
        total -= if removed { bytes } else { 0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_unused_go_first_but_no_folder_in_use() {
        let cache = tempfile::tempdir().unwrap();
        let now = SystemTime::now();
        let entries = [("a/old", 50), ("b/folder/x", 40), ("a/used", 30), ("a/new", 20)];
        for (name, seconds) in entries {
            let path = cache.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, [0; 100_000]).unwrap();
            for path in [&path, path.parent().unwrap()] {
                files::set_modified(path, now - Duration::from_secs(seconds)).unwrap();
            }
        }
        touch(&cache.path().join("a/used"));
        let left = |limit, now| {
            prune(cache.path(), limit, now);
            let names = entries.iter().map(|entry| entry.0);
            names.filter(|name| cache.path().join(name).exists()).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(left(500_000, now), "a/old b/folder/x a/used a/new");
        assert_eq!(left(250_000, now), "b/folder/x a/used");
        assert_eq!(left(150_000, now + 2 * IN_USE), "a/used");
    }
}
