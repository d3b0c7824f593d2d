//! Precompiles `<bits/stdc++.h>`, on which GCC spends most of a typical compile.
//!
//! That takes as long as several compiles, so nobody waits for it unless many will gain. It is
//! made in the background, after the run in which it was wanted for the second time. The run that
//! finds it done seals it with the hashes of all that went into it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use super::cache;
use super::hash::{self, Hash, Memo};
use super::language::Family;
use super::lexer::{self, Token::Mark, Token::Word};
use super::store::{self, Manifest};
use crate::exec::{files, machine};

const AREA: &str = "headers-v1";
const HEADER: &str = "bits/stdc++.h";
/// GCC takes this in place of `HEADER` in the same folder, if it fits the flags.
const PRECOMPILED: &str = "bits/stdc++.h.gch";
/// After so long, whoever began to make it has failed or was killed.
const GIVEN_UP: Duration = Duration::from_secs(3600);

/// Whether `text` starts by including the header. After a macro or a pragma it may mean
/// something else than the precompiled one does.
pub(super) fn is_wanted_by(text: &str) -> bool {
    let start = [Mark('#'), Word("include"), Mark('<'), Word("bits"), Mark('/'), Word("stdc")];
    text.contains(HEADER) && lexer::tokens(Family::Cpp, text).starts_with(&start)
}

/// The header under one compiler and one set of flags.
#[derive(Clone, Debug)]
pub(super) struct Header {
    /// To be searched before any other.
    pub(super) folder: PathBuf,
    /// The compiler and its flags.
    command: Vec<OsString>,
    pub(super) environment: Vec<(OsString, OsString)>,
}

impl Header {
    /// `None` if the user has no cache folder.
    pub(super) fn new(
        key: Hash,
        command: Vec<OsString>,
        environment: Vec<(OsString, OsString)>,
    ) -> Option<Self> {
        let folder = machine::cache_folder()?.join(AREA).join(hash::name(key));
        Some(Self { folder, command, environment })
    }

    /// What went into it, if it is ready, whole and current.
    pub(super) fn find(&self, hashes: &Memo<Option<Hash>>) -> Option<Manifest> {
        let (seal, precompiled) = (self.folder.join("seal"), self.folder.join(PRECOMPILED));
        if !precompiled.exists() {
            return None;
        }
        let own = hashes.get(&precompiled, || hash::of_file(&precompiled));
        let sealed = match seal.exists() {
            true => store::read_sealed::<(Manifest, Option<Hash>)>(&seal).map(|(it, _)| it),
            false => self.inputs().map(|manifest| (manifest, own)).inspect(|sealed| {
                let _ = store::write_sealed(&seal, sealed, &[]);
            }),
        };
        let sound = sealed.filter(|(manifest, hash)| *hash == own && manifest.is_current(hashes));
        match sound {
            Some(_) => cache::touch(&self.folder),
            None => self.discard(),
        }
        sound.map(|(manifest, _)| manifest)
    }

    fn inputs(&self) -> Option<Manifest> {
        let mut read = store::prerequisites(&fs::read(self.folder.join("deps")).ok()?);
        read.retain(|path| !path.starts_with(&self.folder));
        Manifest::of(&read, Vec::new(), hash::stamp(&self.folder.join("began"))?.1)
    }

    pub(super) fn discard(&self) {
        let _ = files::remove_all(&self.folder);
    }

    /// Notes that a compile had to do without it, and says whether one did before.
    pub(super) fn was_missed_before(&self) -> bool {
        let mark = self.folder.with_extension("wanted");
        let _ = fs::create_dir_all(self.folder.parent().unwrap_or(&self.folder));
        File::create_new(&mark).is_err() && mark.exists()
    }

    /// The command that makes it, unless somebody else is at work on it.
    pub(super) fn claim(&self) -> Option<Vec<OsString>> {
        let began = self.folder.join("began");
        if hash::stamp(&began).is_some_and(|it| it.1.elapsed().is_ok_and(|age| age > GIVEN_UP)) {
            self.discard();
        }
        fs::create_dir_all(self.folder.join("bits")).ok()?;
        File::create_new(began).ok()?;
        // GCC comes to this file if it cannot use the precompiled one.
        let header = self.folder.join(HEADER);
        fs::write(&header, format!("#include_next <{HEADER}>\n")).ok()?;
        let flags = ["-c", "-x", "c++-header", "-MD", "-MF"].map(OsString::from);
        let rest = [self.folder.join("deps"), header, "-o".into(), self.folder.join("part")];
        Some(self.command.iter().cloned().chain(flags).chain(rest.map(OsString::from)).collect())
    }

    /// Follows the command of [`Self::claim`], once that has succeeded.
    pub(super) fn finish(&self) {
        let _ = fs::rename(self.folder.join("part"), self.folder.join(PRECOMPILED));
    }

    /// Has it made by a process that may outlive ours.
    pub(super) fn make_in_background(&self) {
        if let Some(words) = self.claim() {
            let rename = ["part", PRECOMPILED];
            if machine::in_background(&words, &self.environment, &self.folder, rename).is_err() {
                self.discard();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_source_that_starts_with_it_uses_it() {
        assert!(super::is_wanted_by("// a\n/* b */ # include<bits/stdc++.h>\n#define int long"));
        for before in ["#define _GLIBCXX_DEBUG\n", "#pragma GCC optimize(3)\n", "int a;\n", "//"] {
            assert!(!super::is_wanted_by(&format!("{before}#include <bits/stdc++.h>")));
        }
    }
}
