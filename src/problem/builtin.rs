//! The problems that are built in, whose reference runs in this process.

use std::io::{self, Read};
use std::path::Path;

use crate::games::{self, GAMES, Game};
use crate::model::{Error, Result, units};
use crate::text::{decode, scan, show};

/// A built-in problem. Its parser is its validator, and it can name the words of an answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Builtin(&'static Game);

impl From<&'static Game> for Builtin {
    fn from(game: &'static Game) -> Self {
        Self(game)
    }
}

impl Builtin {
    /// The largest input that one reads.
    pub(crate) const INPUT_LIMIT: u64 = games::INPUT_LIMIT;

    pub(crate) fn named(name: &str) -> Option<Self> {
        games::by_name(name).ok().map(Self)
    }

    /// The one that a case's folder is named after. That is a hint, and no proof.
    pub(crate) fn of_folder(folder: &str) -> Option<Self> {
        games::by_folder(folder).map(Self)
    }

    /// The one that an input resembles, or why there is none. That is a hint too.
    pub(crate) fn resembling(head: &[u8]) -> std::result::Result<Self, String> {
        games::by_first_line(head).map(Self).map_err(|error| error.to_string())
    }

    /// All of them, with `likeliest` first.
    pub(crate) fn all(likeliest: Option<Self>) -> impl Iterator<Item = Self> {
        let others = GAMES.iter().map(|&game| Self(game)).filter(move |&it| Some(it) != likeliest);
        likeliest.into_iter().chain(others)
    }

    pub(crate) fn game(self) -> &'static Game {
        self.0
    }

    pub(crate) fn name(self) -> &'static str {
        self.0.name
    }

    /// What the answer's word at `index` means, such as "Santa 3".
    pub(crate) fn label(self, index: usize) -> Option<String> {
        (self.0.label)(index)
    }

    /// What is wrong with `input`, if anything is.
    pub(crate) fn validate(self, input: &[u8]) -> std::result::Result<(), String> {
        self.0.parse(input).map(drop).map_err(|error| error.to_string())
    }

    pub(crate) fn accepts(self, input: &[u8]) -> bool {
        /// Another problem's input nearly always fails this early, and is then not read on.
        const GLANCE: usize = 256;
        (input.len() <= GLANCE || self.flaw_in_start(&input[..GLANCE]).is_none())
            && self.validate(input).is_ok()
    }

    /// What is wrong with an input that starts with `head`, whatever follows.
    pub(crate) fn flaw_in_start(self, head: &[u8]) -> Option<String> {
        let head = decode::clean(head, decode::OddSpaces::Clean);
        // The last word may be cut short.
        let cut = head.iter().rev().take(32).position(|&byte| scan::is_space(byte)).unwrap_or(0);
        let error = self.0.parse(&head[..head.len() - cut]).err();
        error.filter(|error| !error.ends_early()).map(|error| error.to_string())
    }

    /// The whole of one input: a file, a pipe, or standard input for `None`.
    pub(crate) fn read_input(self, path: Option<&Path>) -> Result<Vec<u8>> {
        /// Junk is refused after this much, so that it costs no memory.
        const HEAD: usize = 256 << 10;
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
            if let Some(flaw) = self.flaw_in_start(&text) {
                return Err(Error::new(format!("{}, {flaw}", show::path(name))));
            }
            source.take(Self::INPUT_LIMIT).read_to_end(&mut text).map_err(failed)?;
        }
        if text.len() as u64 > Self::INPUT_LIMIT {
            let limit = units::size(Self::INPUT_LIMIT);
            let name = show::path(name);
            return Err(Error::new(format!("{name} is larger than the limit of {limit}")));
        }
        Ok(text)
    }
}
