//! Keeps what a problem's own programs have made: inputs, answers and time limits.
//!
//! An entry is named by a hash of all that went into it, appears by one rename, and never changes.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::exec::{Content, Input, Scratch, files, machine};
use crate::program::hash::{self, Hasher};
use crate::program::{Program, cache};

/// All that went into an entry.
#[derive(Clone, Default)]
pub(super) struct Key(Hasher);

impl Key {
    pub(super) fn with(mut self, value: impl AsRef<[u8]>) -> Self {
        self.0.add(value);
        self
    }

    pub(super) fn with_file(self, path: &Path) -> io::Result<Self> {
        Ok(self
            .with(blake3::Hasher::new().update_reader(files::open(path)?)?.finalize().as_bytes()))
    }

    /// A generator goes by its sources alone. Every one that uses testlib could open files, and
    /// would otherwise run each time. Answers go by their input, so they still fit it.
    pub(super) fn with_generator(self, program: &Program) -> Self {
        let add = |key: Self, path: &PathBuf| key.with_file(path);
        match program.sources.iter().try_fold(self.clone(), add) {
            Ok(key)
                if program.digest.is_none()
                    && !program.sources.is_empty()
                    && program.language.is_some() =>
            {
                key
            }
            _ => self.with_program(program),
        }
    }

    /// If it is not known what `program` is made of, no later run shares the key.
    pub(super) fn with_program(self, program: &Program) -> Self {
        match program.digest {
            Some(digest) => self.with(digest),
            None => self.with(format!("{} {:?}", std::process::id(), std::time::SystemTime::now())),
        }
    }
}

/// The user's cache or, if that cannot be written, a folder that lasts as long as this.
#[derive(Default)]
pub(super) struct Made(OnceLock<Option<(PathBuf, Option<Arc<Scratch>>)>>);

impl Made {
    fn path(&self, key: &Key) -> io::Result<PathBuf> {
        let choose = || {
            let kept = machine::cache_folder().map(|cache| cache.join("made-v1"));
            let is_usable = |it: &PathBuf| {
                std::fs::create_dir_all(it).and_then(|()| files::check_creatable_in(it)).is_ok()
            };
            let for_now = || Scratch::new().ok().map(|it| (it.path().into(), Some(Arc::new(it))));
            kept.filter(is_usable).map(|kept| (kept, None)).or_else(for_now)
        };
        let folder = self.0.get_or_init(choose).as_ref();
        let (folder, _) = folder.ok_or_else(|| io::Error::other("no folder can be written"))?;
        Ok(folder.join(hash::name(key.0.finish())))
    }

    pub(super) fn find(&self, key: &Key) -> Option<PathBuf> {
        self.path(key).ok().filter(|path| path.is_file()).inspect(|path| cache::touch(path))
    }

    pub(super) fn store(&self, key: &Key, content: Content) -> io::Result<PathBuf> {
        let path = self.path(key)?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        Input::raw(content).copy_to(&mut file)?;
        file.persist(&path)?;
        Ok(path)
    }
}
