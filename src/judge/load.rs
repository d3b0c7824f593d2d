//! Reads a case's files: whole if they are small, and within limits if they are not.

use std::io::{self, Read};
use std::path::Path;

use super::{Attempt, Setback};
use crate::exec::Content;
use crate::exec::files;
use crate::games::{Game, INPUT_LIMIT};
use crate::model::{Error, Result, Verdict, cause, units};
use crate::problem::discover::FILE_LIMIT;
use crate::text::{decode, scan, show};

/// Files up to this size are read whole. It holds the largest official inputs.
const HEAD: usize = 256 << 10;

/// A file, with its start in memory.
#[derive(Clone, Copy)]
pub(crate) struct Loaded<'a> {
    pub(super) head: &'a [u8],
    pub(super) path: Option<&'a Path>,
    /// The size of the file, if `head` is not all of it.
    pub(super) size: Option<u64>,
}

impl<'a> Loaded<'a> {
    pub(crate) fn bytes(bytes: &'a [u8]) -> Self {
        Self { head: bytes, path: None, size: None }
    }

    pub(crate) fn read(path: &'a Path, buffer: &'a mut Vec<u8>) -> io::Result<Self> {
        let rest = files::read_start(path, HEAD, buffer)?;
        let size = rest.map(|file| file.metadata().map(|it| it.len())).transpose()?;
        Ok(Self { head: buffer, path: Some(path), size })
    }

    /// Reads the file that is the case's `role`.
    pub(super) fn case_file(role: &str, path: &'a Path, buffer: &'a mut Vec<u8>) -> Attempt<Self> {
        Self::read(path, buffer).map_err(|error| unreadable(role, &error))
    }

    pub(super) fn check_size(&self, role: &str) -> Attempt<()> {
        match self.size.filter(|&size| size > FILE_LIMIT) {
            Some(size) => Err(Setback::new(Verdict::BadCase, too_large(role, size, FILE_LIMIT))),
            None => Ok(()),
        }
    }

    pub(crate) fn content(&self) -> Content<'a> {
        match (self.path, self.size) {
            (Some(path), Some(_)) => Content::File(path),
            _ => Content::Bytes(self.head),
        }
    }

    /// The whole of a built-in's input, read into `buffer` if need be.
    ///
    /// A large file is read on only if its start is valid, so junk costs no memory.
    pub(super) fn whole<'b>(&self, game: &Game, buffer: &'b mut Vec<u8>) -> Attempt<&'b [u8]>
    where
        'a: 'b,
    {
        let (Some(path), Some(size)) = (self.path, self.size) else { return Ok(self.head) };
        let over = (size > INPUT_LIMIT).then(|| too_large("input", size, INPUT_LIMIT));
        match (flaw_in_start(game, self.head), over) {
            (None, None) => {}
            (flaw, over) => {
                let causes: Vec<String> = flaw.into_iter().chain(over).collect();
                return Err(Setback::new(Verdict::BadCase, causes.join("; ")));
            }
        }
        files::read_start(path, size as usize, buffer)
            .map_err(|error| unreadable("input", &error))?;
        Ok(buffer)
    }
}

fn unreadable(role: &str, error: &io::Error) -> Setback {
    match files::is_exhaustion(error) {
        true => Setback::tool(&format!("read the {role}"), error),
        false => {
            Setback::new(Verdict::BadCase, format!("cannot read the {role}: {}", cause(error)))
        }
    }
}

fn too_large(role: &str, size: u64, limit: u64) -> String {
    format!("the {role} is {}, and the limit is {}", units::size(size), units::size(limit))
}

/// What is wrong with an input that starts with `head`, whatever follows.
fn flaw_in_start(game: &Game, head: &[u8]) -> Option<String> {
    let head = decode::clean(head, decode::OddSpaces::Clean);
    // The last word may be cut short.
    let cut = head.iter().rev().take(32).position(|&byte| scan::is_space(byte)).unwrap_or(0);
    game.parse(&head[..head.len() - cut])
        .err()
        .filter(|error| !error.ends_early())
        .map(|error| error.to_string())
}

/// The whole of one input for a built-in problem: a file, a pipe, or standard input for `None`.
pub(crate) fn read_input(game: &Game, path: Option<&Path>) -> Result<Vec<u8>> {
    let name = path.unwrap_or(Path::new("standard input"));
    let failed = |error: io::Error| {
        Error::io("read", name, &error).hint("Name one input file, or - for standard input.")
    };
    let mut source: Box<dyn Read> = match path {
        Some(path) => Box::new(std::fs::File::open(path).map_err(failed)?),
        None => Box::new(io::stdin().lock()),
    };
    let mut text = Vec::new();
    source.by_ref().take(HEAD as u64).read_to_end(&mut text).map_err(failed)?;
    if text.len() == HEAD {
        if let Some(flaw) = flaw_in_start(game, &text) {
            return Err(Error::new(format!("{}, {flaw}", show::path(name))));
        }
        source.take(INPUT_LIMIT).read_to_end(&mut text).map_err(failed)?;
    }
    if text.len() as u64 > INPUT_LIMIT {
        return Err(Error::new(format!(
            "{} is larger than the limit of {}",
            show::path(name),
            units::size(INPUT_LIMIT)
        )));
    }
    Ok(text)
}
