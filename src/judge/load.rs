//! Reads a case's files: whole if they are small, and within limits if they are not.

use std::io;
use std::path::Path;

use super::{Judge, Reason};
use crate::exec::{Content, Input, files};
use crate::model::{cause, units};
use crate::problem::Builtin;
use crate::problem::discover::{FILE_LIMIT, unfetched};
use crate::text::decode::{self, OddSpaces};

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
    pub(crate) fn case_file(
        role: &str,
        path: &'a Path,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Self, Reason> {
        let file = Self::read(path, buffer).map_err(|error| unreadable(role, error))?;
        unfetched(file.head)
            .map_or(Ok(file), |what| Err(Reason::BadCase(format!("the {role} {what}"))))
    }

    pub(super) fn check_size(&self, role: &str) -> Result<(), Reason> {
        match self.size.filter(|&size| size > FILE_LIMIT) {
            Some(size) => Err(Reason::BadCase(too_large(role, size, FILE_LIMIT))),
            None => Ok(()),
        }
    }

    pub(crate) fn content(&self) -> Content<'a> {
        match (self.path, self.size) {
            (Some(path), Some(_)) => Content::File(path),
            _ => Content::Bytes(self.head),
        }
    }

    /// As a program is to read it: in UTF-8, with plain line ends.
    pub(super) fn cleaned(&self, is_builtin: bool) -> Input<'a> {
        Input { content: self.content(), cleaning: cleaning(self.head, is_builtin) }
    }

    /// As a checker is to read it. For exact comparing, it is left as it is.
    pub(super) fn as_answer(&self, judge: &Judge, is_builtin: bool) -> Input<'a> {
        let cleaned = self.cleaned(is_builtin);
        Input { cleaning: judge.comparer.cleaning().and(cleaned.cleaning), ..cleaned }
    }

    /// The whole of a built-in's input, read into `buffer` if need be.
    ///
    /// A large file is read on only if its start is valid, so junk costs no memory.
    pub(super) fn whole<'b>(
        &self,
        builtin: Builtin,
        buffer: &'b mut Vec<u8>,
    ) -> Result<&'b [u8], Reason>
    where
        'a: 'b,
    {
        let (Some(path), Some(size)) = (self.path, self.size) else { return Ok(self.head) };
        let over =
            (size > Builtin::INPUT_LIMIT).then(|| too_large("input", size, Builtin::INPUT_LIMIT));
        match (builtin.flaw_in_start(self.head), over) {
            (None, None) => {}
            (flaw, over) => {
                let causes: Vec<String> = flaw.into_iter().chain(over).collect();
                return Err(Reason::BadCase(causes.join("; ")));
            }
        }
        files::read_start(path, size as usize, buffer)
            .map_err(|error| unreadable("input", error))?;
        Ok(buffer)
    }
}

fn unreadable(role: &str, error: io::Error) -> Reason {
    match files::is_exhaustion(&error) {
        true => Reason::internal("read the case")(error),
        false => Reason::BadCase(format!("cannot read the {role}: {}", cause(&error))),
    }
}

fn too_large(role: &str, size: u64, limit: u64) -> String {
    format!("the {role} is {}, and the limit is {}", units::size(size), units::size(limit))
}

fn cleaning(head: &[u8], is_builtin: bool) -> Option<OddSpaces> {
    if decode::is_plain(head) {
        return Some(if is_builtin { OddSpaces::Clean } else { OddSpaces::Keep });
    } else if decode::utf16(head).is_none() && head.contains(&0) {
        // Binary data, in which a CR is no line end.
        return None;
    }
    // Among numbers a non-breaking space was pasted in; in other text it may be data.
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b" \t\n+-.".contains(byte);
    let only_numbers = decode::clean(head, OddSpaces::Clean).iter().all(is_numeric);
    Some(if is_builtin || only_numbers { OddSpaces::Clean } else { OddSpaces::Keep })
}
