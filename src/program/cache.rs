//! Keeps compiled programs between runs.
//!
//! `KEY/HASH/` holds a program and the list of other files that went into it. The key covers the
//! source, the command and the compiler; the hash covers that list. An entry appears by one
//! rename and never changes, so runs can share the cache without locks.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use crate::exec::{files, machine};

pub(super) const PROGRAM: &str = "solution";
const MANIFEST: &str = "manifest";

/// Files, relative to the source's folder where they can be, with the hashes of their contents.
type Manifest = Vec<(OsString, [u8; 32])>;

pub(super) struct Slot {
    folder: PathBuf,
}

fn hash_file(path: &Path) -> io::Result<[u8; 32]> {
    Ok(*blake3::Hasher::new().update_reader(files::open(path)?)?.finalize().as_bytes())
}

impl Slot {
    /// The place for whatever is compiled from `parts`; `None` if the user has no cache folder.
    pub(super) fn new<'a>(parts: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Some(Self {
            folder: machine::cache_folder()?
                .join("compiled-v1")
                .join(&hasher.finalize().to_hex()[..32]),
        })
    }

    /// A program whose other files are unchanged, as seen from the source's `folder`.
    pub(super) fn find(&self, folder: &Path) -> Option<PathBuf> {
        let is_current = |entry: &PathBuf| {
            let manifest = fs::read(entry.join(MANIFEST))
                .ok()
                .and_then(|bytes| postcard::from_bytes::<Manifest>(&bytes).ok());
            let unchanged = |(path, hash): &(OsString, [u8; 32])| {
                hash_file(&folder.join(path)).is_ok_and(|now| now == *hash)
            };
            manifest.is_some_and(|manifest| manifest.iter().all(unchanged))
                && entry.join(PROGRAM).exists()
        };
        let entries = fs::read_dir(&self.folder).ok()?.flatten();
        let entries =
            entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        Some(entries.map(|entry| entry.path()).find(is_current)?.join(PROGRAM))
    }

    /// Stores a copy of `program`, unless one of `others` changed after compiling `began`.
    pub(super) fn store(
        &self,
        program: &Path,
        folder: &Path,
        others: &[PathBuf],
        began: SystemTime,
    ) -> io::Result<()> {
        let mut manifest = Manifest::new();
        for other in others {
            let path = folder.join(other);
            manifest.push((other.into(), hash_file(&path)?));
            if (began..SystemTime::now()).contains(&path.metadata()?.modified()?) {
                return Ok(());
            }
        }
        let manifest = postcard::to_stdvec(&manifest).map_err(io::Error::other)?;
        fs::create_dir_all(&self.folder)?;
        let entry = tempfile::tempdir_in(&self.folder)?;
        for file in walkdir::WalkDir::new(program) {
            let file = file?;
            let below = file.path().strip_prefix(program).map_err(io::Error::other)?;
            let copy: PathBuf = entry.path().join(PROGRAM).join(below).components().collect();
            if file.file_type().is_dir() {
                fs::create_dir(copy)?;
            } else {
                fs::copy(file.path(), copy)?;
            }
        }
        fs::write(entry.path().join(MANIFEST), &manifest)?;
        // If another run got there first, its entry is as good.
        fs::rename(entry.path(), self.folder.join(&blake3::hash(&manifest).to_hex()[..32]))
    }
}

/// The prerequisites in a file of make rules, as compilers write them.
pub(super) fn prerequisites(rules: &[u8]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let (mut word, mut after_colon) = (Vec::new(), false);
    let mut bytes = rules.iter().copied().chain([b'\n']).peekable();
    while let Some(byte) = bytes.next() {
        match (byte, bytes.peek()) {
            (b'\\', Some(b' ' | b'#')) | (b'$', Some(b'$')) => word.extend(bytes.next()),
            (b'\\', Some(b'\n')) => drop(bytes.next()),
            (b'#', _) if word.is_empty() && !after_colon => drop(bytes.find(|&byte| byte == b'\n')),
            (b' ' | b'\n', _) => {
                if after_colon && !word.is_empty() {
                    paths.push(files::path_from(&word).to_owned());
                }
                after_colon = byte == b' ' && (after_colon || word.ends_with(b":"));
                word.clear();
            }
            _ => word.push(byte),
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    #[test]
    fn make_rules_are_read_with_their_escapes() {
        let rules = "out: /내\\ 풀이/a.c \\\n b\\#$$.h\n\n/내\\ 풀이/a.c:\n# env-dep: X\n";
        let paths = super::prerequisites(rules.as_bytes());
        assert_eq!(paths, ["/내 풀이/a.c", "b#$.h"].map(std::path::PathBuf::from));
    }
}
