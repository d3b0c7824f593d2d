//! The built-in simulators as they were at some commit of this project.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Revisions;
use crate::exec::{files, machine};
use crate::model::{Error, Result};
use crate::program::{Program, TIMER_COMMAND};

const CARGO_BUILD: &str = "cargo build --release --bin simgrade";
/// What the simulators are built from.
const CRATE_FILES: [&str; 6] =
    ["Cargo.toml", "Cargo.lock", "build.rs", "rust-toolchain.toml", ".cargo", "src"];

impl Revisions<'_> {
    /// Builds simgrade from `tree`, or finds that build in the cache.
    pub(super) fn simulators(&self, tree: &Path) -> Result<Program> {
        let files = CRATE_FILES
            .iter()
            .flat_map(|name| walkdir::WalkDir::new(tree.join(name)).sort_by_file_name());
        let files: Vec<PathBuf> = files
            .flatten()
            .filter(|it| it.file_type().is_file())
            .map(|it| it.into_path())
            .collect();
        let line = self.build.unwrap_or(CARGO_BUILD);
        let mut hasher = blake3::Hasher::new();
        let mut has_timer = false;
        for file in &files {
            let bytes = fs::read(file).map_err(|error| Error::io("read", file, &error))?;
            has_timer |= memchr::memmem::find(&bytes, TIMER_COMMAND.as_bytes()).is_some();
            hasher.update(file.strip_prefix(tree).unwrap_or(file).as_os_str().as_encoded_bytes());
            hasher.update(blake3::hash(&bytes).as_bytes());
        }
        if !has_timer {
            return Err(Error::new(
                "there is no source of simgrade with `bench` to build the simulators from",
            )
            .hint("To compare your own solution, name it with --solution."));
        }
        let compiler = self.run_build("rustc --version --verbose", tree, Vec::new())?;
        let flags = std::env::vars_os().filter(|(name, _)| {
            name == "RUSTFLAGS" || name.as_encoded_bytes().starts_with(b"CARGO_PROFILE")
        });
        hasher
            .update(&compiler)
            .update(format!("{line} {:?}", flags.collect::<Vec<_>>()).as_bytes());

        let usable = |folder: &PathBuf| fs::create_dir_all(folder).is_ok();
        let cache = machine::cache_folder().map(|it| it.join("builds-v1")).filter(usable);
        let cache = cache.unwrap_or_else(|| tree.with_extension("builds"));
        let name = format!("simgrade{}", std::env::consts::EXE_SUFFIX);
        let binary = cache.join(&hasher.finalize().to_hex()[..32]).join(&name);
        let unwritable = |error: io::Error| Error::io("write to", &cache, &error);
        if !binary.exists() {
            // All commits share one target folder, so that the dependencies are built once.
            let _lock = self.lock(&cache).map_err(unwritable)?;
            for file in &files {
                // Cargo goes by file times, and would take the last commit's build for this one's.
                files::set_modified(file, SystemTime::now()).map_err(unwritable)?;
            }
            self.run_build(
                line,
                tree,
                vec![("CARGO_TARGET_DIR".into(), cache.join("target").into())],
            )?;
            let partial = cache.join("partial");
            fs::copy(cache.join("target/release").join(name), &partial)
                .and_then(|_| fs::create_dir_all(binary.parent().unwrap_or(&cache)))
                .and_then(|()| fs::rename(&partial, &binary))
                .map_err(unwritable)?;
        }
        let mut program = Program::new(vec![binary.into(), TIMER_COMMAND.into()]);
        program.is_own_binary = true;
        Ok(program)
    }

    fn lock(&self, folder: &Path) -> io::Result<File> {
        fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("lock"))?;
        loop {
            match lock.try_lock() {
                Err(fs::TryLockError::WouldBlock) if !self.plan.progress.cancel.is_due() => {
                    std::thread::sleep(Duration::from_millis(100));
                }
                locked => return Ok(locked.map(|()| lock)?),
            }
        }
    }
}
