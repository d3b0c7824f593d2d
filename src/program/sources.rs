//! The files of one program, as they were when it was read.
//!
//! A program is compiled and run from a private copy of its own files. So it does not meet its
//! neighbours, and nothing that happens to the originals in mid-run can change a verdict.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::hash::{Hash, Hasher};
use super::lexer;
use crate::exec::{Content, files, paths};
use crate::text::decode;

/// The largest source file.
pub(super) const SOURCE_LIMIT: u64 = 16 << 20;

#[derive(Clone, Debug, Default)]
pub(super) struct File {
    pub(super) bytes: Vec<u8>,
    /// The user's file that it came from; `None` if we made it.
    pub(super) origin: Option<PathBuf>,
    pub(super) is_executable: bool,
    /// Whether `bytes` differ from the user's file.
    pub(super) is_changed: bool,
}

/// Whether we know all the files near a program that it uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    #[default]
    Closed,
    /// It may look for files near itself, by names that we cannot know.
    Nearby,
}

#[derive(Debug, Default)]
pub(super) struct Sources {
    /// The user's folder that the names are relative to.
    pub(super) root: PathBuf,
    pub(super) files: BTreeMap<PathBuf, File>,
    /// The file that it starts in.
    pub(super) main: PathBuf,
    /// The other files that the compiler must be given.
    pub(super) others: Vec<PathBuf>,
    /// The class that it starts in, in Java and Kotlin.
    pub(super) class: String,
    pub(super) reach: Reach,
    /// Whether it would go wrong where it lies, even though it looks for files nearby.
    pub(super) needs_copy: bool,
    /// Whether it is a bundle, which has no neighbours.
    pub(super) is_bundle: bool,
    /// The data files that each case finds in its folder.
    pub(super) work_files: Vec<(PathBuf, Vec<u8>)>,
    pub(super) warnings: Vec<String>,
}

impl File {
    pub(super) fn made(text: &str) -> Self {
        Self { bytes: text.into(), is_changed: true, ..Self::default() }
    }

    /// The file at `path`, as it is.
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let bytes = Content::File(path).start(SOURCE_LIMIT + 1)?;
        if bytes.len() as u64 > SOURCE_LIMIT {
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than 16MiB"));
        }
        Ok(Self { bytes, origin: Some(path.to_owned()), ..Self::default() })
    }

    /// The source at `path`, in an encoding that compilers take.
    pub(super) fn source(path: &Path) -> io::Result<Self> {
        let mut file = Self::read(path)?;
        file.convert();
        Ok(file)
    }

    /// Turns it into UTF-8, unless it is that or says itself what it is.
    pub(super) fn convert(&mut self) {
        let text = decode::guess_text(&self.bytes);
        let declares_other = text.lines().take(2).any(|line| {
            line.starts_with('#')
                && (line.contains("coding:") || line.contains("coding="))
                && !line.to_lowercase().contains("utf")
        });
        let is_wide = decode::utf16(&self.bytes).is_some();
        if is_wide || (std::str::from_utf8(&self.bytes).is_err() && !declares_other) {
            self.replace(text.into_owned().into());
        }
    }

    /// Makes a script executable, even if it was saved on Windows. The kernel would take the CR
    /// for part of the interpreter's name.
    pub(super) fn make_script(&mut self) {
        let clean = decode::clean(&self.bytes, decode::OddSpaces::Keep);
        let line = self.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
        if clean.starts_with(b"#!") && (line.ends_with(b"\r") || !line.starts_with(b"#!")) {
            self.replace(clean.into_owned());
        }
        self.is_executable = true;
    }

    pub(super) fn replace(&mut self, bytes: Vec<u8>) {
        (self.bytes, self.is_changed) = (bytes, true);
    }

    pub(super) fn text(&self) -> Cow<'_, str> {
        decode::guess_text(&self.bytes)
    }

    /// What follows `#!` on its first line.
    pub(super) fn shebang(&self) -> Option<String> {
        Some(self.text().lines().next()?.strip_prefix("#!")?.trim().to_owned())
    }
}

impl Sources {
    /// From files under their absolute paths, of which `main` is one.
    pub(super) fn from_absolute(main: &Path, files: BTreeMap<PathBuf, File>) -> Self {
        let holds_all = |folder: &&Path| files.keys().all(|path| path.starts_with(folder));
        let root = main.ancestors().skip(1).find(holds_all).unwrap_or(main).to_owned();
        let relative = |path: &Path| path.strip_prefix(&root).unwrap_or(path).to_owned();
        let files = files.into_iter().map(|(path, file)| (relative(&path), file)).collect();
        Self { main: relative(main), files, root, ..Self::default() }
    }

    pub(super) fn main_file(&self) -> &File {
        &self.files[&self.main]
    }

    /// Gives the main file another name in the copy.
    pub(super) fn rename_main(&mut self, name: &str) {
        let renamed = self.main.with_file_name(name);
        if !self.files.contains_key(&renamed)
            && let Some(file) = self.files.remove(&self.main)
        {
            self.files.insert(renamed.clone(), file);
            (self.main, self.needs_copy) = (renamed, true);
        }
    }

    /// Whether it must be used where it lies, to find the files near it, and can be.
    pub(super) fn stays_in_place(&self) -> bool {
        let is_changed = |file: &File| file.is_changed && file.origin.is_some();
        self.reach == Reach::Nearby && !self.needs_copy && !self.files.values().any(is_changed)
    }

    /// The user's files that it was read from.
    pub(super) fn origins(&self) -> Vec<PathBuf> {
        self.files.values().filter_map(|file| file.origin.clone()).collect()
    }

    pub(super) fn mentions(&self, text: &str) -> bool {
        self.files.values().any(|it| memchr::memmem::find(&it.bytes, text.as_bytes()).is_some())
    }

    /// Covers every name and byte.
    pub(super) fn hash(&self) -> Hash {
        self.hash_with(Cow::Borrowed)
    }

    /// The same on any machine, whatever line ends git gave its files there.
    pub(super) fn portable_hash(&self) -> Hash {
        self.hash_with(|bytes| decode::clean(bytes, decode::OddSpaces::Keep))
    }

    fn hash_with<'a>(&'a self, form: impl Fn(&'a [u8]) -> Cow<'a, [u8]>) -> Hash {
        let mut hasher = Hasher::default();
        hasher.add(paths::text(&self.main)).add(&self.class);
        for (name, file) in &self.files {
            hasher.add(paths::text(name)).add(form(&file.bytes));
        }
        for (name, bytes) in &self.work_files {
            hasher.add(paths::text(name)).add(form(bytes));
        }
        hasher.finish()
    }

    /// Writes the files below `copy`.
    pub(super) fn write(&self, copy: &Path) -> io::Result<()> {
        for (name, file) in &self.files {
            let path = copy.join(name);
            fs::create_dir_all(path.parent().unwrap_or(copy))?;
            fs::write(&path, &file.bytes)?;
            if file.is_executable {
                files::make_executable(&path)?;
            }
        }
        Ok(())
    }

    /// Adds to `copy` a link to each neighbour of the main file that the program mentions.
    pub(super) fn link_neighbours(&self, copy: &Path) -> io::Result<()> {
        let texts: Vec<_> = self.files.values().map(File::text).collect();
        let words: foldhash::HashSet<&str> =
            texts.iter().flat_map(|text| text.split(|c| !lexer::is_word(c))).collect();
        let folder = self.main.parent().unwrap_or(Path::new(""));
        for entry in fs::read_dir(self.root.join(folder))?.flatten() {
            let name = entry.file_name();
            let stem = Path::new(&name).file_stem().unwrap_or_default().to_string_lossy();
            let mut parts = stem.split(|c| !lexer::is_word(c)).filter(|part| !part.is_empty());
            let is_wanted = name == "node_modules" || parts.all(|part| words.contains(part));
            let link = copy.join(folder).join(&name);
            if is_wanted && !super::imports::hides_a_standard_module(&link) && !link.exists() {
                files::symlink(entry.path(), link)?;
            }
        }
        Ok(())
    }
}
