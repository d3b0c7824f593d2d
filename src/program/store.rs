//! Keeps builds between runs.
//!
//! An entry is one file, named by a hash of the sources, the command, the compiler and its
//! environment. It holds a checksum, the [`Manifest`] of whatever else the compiler read, and the
//! files that it made. A run unpacks its own copy, so an entry may be removed at any moment.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::cache;
use super::hash::{self, Hash, Hasher, Memo};
use crate::exec::{Content, files, machine};

const AREA: &str = "compiled-v2";
/// A larger build is not kept.
const MOST_BYTES: u64 = 256 << 20;

/// What a build depends on that is known only once it is done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// Absolute paths and their contents; `None` where it matters that there is no file.
    pub(super) files: Vec<(OsString, Option<Hash>)>,
    pub(super) variables: Vec<(String, Option<OsString>)>,
}

impl Manifest {
    /// Of these as they are now; `None` if a file changed after compiling `began`.
    pub(super) fn of(paths: &[PathBuf], variables: Vec<String>, began: SystemTime) -> Option<Self> {
        let files = paths.iter().map(|path| (path.into(), hash::of_file(path))).collect();
        let during = began..SystemTime::now();
        let changed = |path: &PathBuf| hash::stamp(path).is_some_and(|it| during.contains(&it.1));
        let variables = variables.into_iter().map(|name| (name.clone(), std::env::var_os(name)));
        (!paths.iter().any(changed)).then(|| Self { files, variables: variables.collect() })
    }

    pub(super) fn is_current(&self, hashes: &Memo<Option<Hash>>) -> bool {
        let now = |path: &Path| hashes.get(path, || hash::of_file(path));
        self.variables.iter().all(|(name, value)| std::env::var_os(name) == *value)
            && self.files.iter().all(|(path, hash)| now(path.as_ref()) == *hash)
    }

    /// The files that were there.
    pub(super) fn read_files(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().filter(|(_, hash)| hash.is_some()).map(|(path, _)| path.into())
    }
}

/// What a compiler made.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Built {
    pub(super) manifest: Manifest,
    /// Which of the language's standards it compiled under.
    pub(super) standard: usize,
    /// Each file's relative name, whether it is executable, and its length in `bytes`.
    files: Vec<(OsString, bool, usize)>,
    #[serde(skip)]
    pub(super) bytes: Vec<u8>,
}

impl Built {
    /// The files below `folder`; `None` if they are too large, or one is a link.
    pub(super) fn pack(folder: &Path) -> Option<Self> {
        let mut built = Self::default();
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
            let entry = entry.ok()?;
            if entry.file_type().is_dir() {
                continue;
            }
            let room = MOST_BYTES - built.bytes.len() as u64;
            let fits = entry.file_type().is_file() && entry.metadata().ok()?.len() <= room;
            let bytes = Content::File(fits.then_some(entry.path())?).start(room).ok()?;
            let name = entry.path().strip_prefix(folder).ok()?;
            built.files.push((name.into(), files::may_execute(entry.path()), bytes.len()));
            built.bytes.extend(bytes);
        }
        Some(built)
    }

    pub(super) fn unpack(&self, folder: &Path) -> io::Result<()> {
        let mut rest = &self.bytes[..];
        for (name, is_executable, length) in &self.files {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(&path, rest.split_off(..*length).ok_or(io::ErrorKind::InvalidData)?)?;
            if *is_executable {
                files::make_executable(&path)?;
            }
        }
        Ok(())
    }

    pub(super) fn hash(&self) -> Hash {
        let mut hasher = Hasher::default();
        for (name, _, length) in &self.files {
            hasher.path(name).add(length.to_le_bytes());
        }
        hasher.add(&self.bytes).finish()
    }
}

/// Writes a checksum, `value` and `rest` to `path`, all at once or not at all.
pub(super) fn write_sealed(path: &Path, value: &impl Serialize, rest: &[u8]) -> io::Result<()> {
    let head = postcard::to_stdvec(value).map_err(io::Error::other)?;
    let checksum = blake3::Hasher::new().update(&head).update(rest).finalize();
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    [checksum.as_bytes(), &head[..], rest].iter().try_for_each(|part| file.write_all(part))?;
    Ok(file.persist(path).map(drop)?)
}

/// What [`write_sealed`] wrote; `None` if it is missing or damaged.
pub(super) fn read_sealed<T: DeserializeOwned>(path: &Path) -> Option<(T, Vec<u8>)> {
    let bytes = Content::File(path).start(2 * MOST_BYTES).ok()?;
    let (checksum, body) = bytes.split_first_chunk::<32>()?;
    let body = (blake3::hash(body) == *checksum).then_some(body)?;
    postcard::take_from_bytes(body).ok().map(|(value, rest)| (value, rest.to_vec()))
}

/// The place for one build.
pub(super) struct Slot(PathBuf);

impl Slot {
    /// `None` if the user has no cache folder.
    pub(super) fn new(key: Hash) -> Option<Self> {
        Some(Self(machine::cache_folder()?.join(AREA).join(hash::name(key))))
    }

    /// The build, if it is whole and all that went into it is unchanged.
    pub(super) fn find(&self, hashes: &Memo<Option<Hash>>) -> Option<Built> {
        let (built, bytes) = read_sealed::<Built>(&self.0)?;
        built.manifest.is_current(hashes).then(|| {
            cache::touch(&self.0);
            Built { bytes, ..built }
        })
    }

    pub(super) fn store(&self, built: &Built) -> io::Result<()> {
        write_sealed(&self.0, built, &built.bytes)
    }
}

/// The prerequisites in a file of make rules, as compilers write them.
pub(super) fn prerequisites(rules: &[u8]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let (mut word, mut after_colon) = (Vec::new(), false);
    let mut bytes = rules.iter().copied().filter(|&byte| byte != b'\r').chain([b'\n']).peekable();
    while let Some(byte) = bytes.next() {
        match (byte, bytes.peek()) {
            (b'\\', Some(b' ' | b'#' | b':')) | (b'$', Some(b'$')) => word.extend(bytes.next()),
            (b'\\', Some(b'\n')) => drop(bytes.next()),
            (b'#', _) if word.is_empty() && !after_colon => drop(bytes.find(|&byte| byte == b'\n')),
            (b' ' | b'\n', _) => {
                if after_colon && !word.is_empty() {
                    paths.push(files::path_from(&word).into_owned());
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

/// The environment variables that rustc lists among such rules.
pub(super) fn variables(rules: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(rules);
    let name = |line: &str| Some(line.strip_prefix("# env-dep:")?.split('=').next()?.to_owned());
    text.lines().filter_map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn make_rules_are_read_with_their_escapes() {
        let rules = "out: /내\\ 풀이/a.c \\\n b\\#$$.h\n\n/내\\ 풀이/a.c:\n# env-dep:X=1\n";
        assert_eq!(prerequisites(rules.as_bytes()), ["/내 풀이/a.c", "b#$.h"].map(PathBuf::from));
        assert_eq!(variables(rules.as_bytes()), ["X"]);
    }

    #[test]
    #[cfg(unix)]
    fn an_entry_of_version_2_opens_and_any_damage_to_it_is_noticed() {
        // No manifest, standard 1, and a file `a` of two bytes that is not executable.
        let body = b"\0\0\x01\x01\0\x01a\0\x02hi";
        let whole = [blake3::hash(body).as_bytes(), &body[..]].concat();
        let folder = tempfile::tempdir().unwrap();
        let slot = Slot(folder.path().join("entry"));
        let find = |bytes: &[u8]| {
            fs::write(&slot.0, bytes).unwrap();
            slot.find(&Memo::default())
        };
        find(&whole).unwrap().unpack(folder.path()).unwrap();
        assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"hi");
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            assert_eq!((find(&whole[..at]), find(&flipped)), (None, None));
        }
    }
}
