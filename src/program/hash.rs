//! Hashes of files, and of lists of values.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use foldhash::HashMap;

use crate::exec::files;

pub(crate) type Hash = [u8; 32];

/// Hashes a list of values, so that no two lists run together into the same bytes.
#[derive(Clone, Default)]
pub(crate) struct Hasher(blake3::Hasher);

impl Hasher {
    pub(crate) fn add(&mut self, value: impl AsRef<[u8]>) -> &mut Self {
        let value = value.as_ref();
        self.0.update(&(value.len() as u64).to_le_bytes()).update(value);
        self
    }

    pub(crate) fn path(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.add(path.as_ref().as_os_str().as_encoded_bytes())
    }

    pub(crate) fn finish(&self) -> Hash {
        self.0.finalize().into()
    }
}

/// `hash` as a file name.
pub(crate) fn name(hash: Hash) -> String {
    blake3::Hash::from(hash).to_hex()[..32].to_owned()
}

/// `None` if no regular file can be read there.
pub(crate) fn of_file(path: &Path) -> Option<Hash> {
    let hash = || -> io::Result<Option<Hash>> {
        let file = files::open(path)?;
        if !file.metadata()?.is_file() {
            return Ok(None);
        }
        Ok(Some(blake3::Hasher::new().update_reader(file)?.finalize().into()))
    };
    hash().ok()?
}

/// A file's size and time: a cheap sign that it was replaced.
pub(super) type Stamp = Option<(u64, SystemTime)>;

pub(super) fn stamp(path: &Path) -> Stamp {
    let found = path.metadata().ok()?;
    Some((found.len(), found.modified().ok()?))
}

/// Works each value out once, however many threads ask. Other keys do not wait for it.
pub(super) struct Memo<V>(Mutex<HashMap<PathBuf, Arc<OnceLock<V>>>>);

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V: Clone> Memo<V> {
    pub(super) fn get(&self, key: &Path, make: impl FnOnce() -> V) -> V {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = cells.entry(key.to_owned()).or_default().clone();
        drop(cells);
        cell.get_or_init(make).clone()
    }
}
