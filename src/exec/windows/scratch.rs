//! A temporary folder.

use std::io;
use std::path::{Path, PathBuf};

use crate::exec::files;
use crate::exec::paths::Real;

/// A temporary folder that goes away when dropped. It stays behind if the grader is killed.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub(crate) fn new() -> io::Result<Self> {
        let folder = files::temporary_folder()?;
        let path = folder.path().real()?;
        let _ = folder.keep();
        Ok(Self(path))
    }

    /// One from which programs can be run.
    pub(crate) fn for_programs() -> io::Result<Self> {
        Self::new()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = files::remove_all(&self.0);
    }
}
