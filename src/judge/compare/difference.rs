//! Puts a mismatch into words, with the text around it.

use std::io::{self, Read};

use encoding_rs::{EUC_KR, WINDOWS_1252};

use super::Comparer;
use super::walk::{self, Mismatch, Stretch};
use crate::exec::{Content, Reader, common_prefix};
use crate::text::decode::OddSpaces;
use crate::text::scan::is_space;
use crate::text::show;

/// How many characters of a word are shown.
const WORD: usize = 24;
/// How many bytes are shown before a difference.
const BEFORE: u64 = 24;

#[derive(Debug)]
enum Kind {
    /// The expected and the actual word; empty where the text has ended.
    Word(String, String),
    Spacing(String, String),
    Encoding(&'static str, &'static str),
}

/// The first place where an output is wrong.
#[derive(Debug)]
pub(crate) struct Difference {
    kind: Kind,
    /// The words before it in the whole output.
    words: usize,
    /// Both from 1.
    line: u64,
    column: u64,
    /// The line of each text, around the difference.
    pub(crate) context: String,
}

fn skipped<'a>(
    content: Content<'a>,
    cleaning: Option<OddSpaces>,
    bytes: u64,
) -> io::Result<Reader<'a>> {
    let mut reader = content.open(cleaning)?;
    io::copy(&mut reader.by_ref().take(bytes), &mut io::sink())?;
    Ok(reader)
}

/// The bytes around `offset`, starting on a whole character, and where `offset` is in them.
fn window(
    content: Content,
    cleaning: Option<OddSpaces>,
    offset: u64,
) -> io::Result<(Vec<u8>, usize)> {
    let start = offset.saturating_sub(BEFORE);
    let mut bytes = Vec::new();
    skipped(content, cleaning, start)?.take(400).read_to_end(&mut bytes)?;
    let at = ((offset - start) as usize).min(bytes.len());
    let inside =
        bytes.iter().take(at.min(3)).take_while(|&&byte| start > 0 && byte & 0xC0 == 0x80).count();
    bytes.drain(..inside);
    Ok((bytes, at - inside))
}

/// One text's side of a mismatch.
struct Side {
    word: String,
    gap: String,
    line: String,
}

impl Side {
    /// `alike` is how many bytes from the start of `stretch` the two texts share.
    fn new(
        content: Content,
        cleaning: Option<OddSpaces>,
        stretch: &Stretch,
        alike: u64,
    ) -> io::Result<Self> {
        // A long word is shown where it differs, not where it starts.
        let deep = alike >= WORD as u64 && stretch.text.len() >= WORD;
        let offset = stretch.offset + if deep { alike } else { 0 };
        let (bytes, at) = window(content, cleaning, offset)?;
        let until = |bytes: &'_ [u8], stop: fn(u8) -> bool| {
            bytes.iter().take_while(|&&byte| !stop(byte)).count()
        };
        let word = match deep {
            true => format!("…{}", show::preview(&bytes[..until(&bytes, is_space)], 2 * WORD)),
            false => show::preview(&stretch.text, WORD + 8),
        };
        let gap = show::preview(&bytes[at..at + until(&bytes[at..], |byte| !is_space(byte))], WORD);
        let line_start = memchr::memrchr(b'\n', &bytes[..at]).map(|found| found + 1);
        let cut = if line_start.is_none() && offset > BEFORE { "…" } else { "" };
        let line = &bytes[line_start.unwrap_or(0)..];
        let line = show::preview(&line[..until(line, |byte| byte == b'\n')], 52);
        Ok(Self { word, gap, line: format!("{cut}{line}") })
    }
}

/// The encodings of the two texts, if they say the same in different ones.
fn encodings(comparer: &Comparer, expected: Content, actual: Content) -> io::Result<Option<Kind>> {
    const MOST: u64 = 4 << 20;
    let texts = [expected.start(MOST)?, actual.start(MOST)?];
    if texts.iter().any(|text| text.len() as u64 == MOST) {
        return Ok(None);
    }
    let legacy = usize::from(std::str::from_utf8(&texts[0]).is_ok());
    for (encoding, name) in [(EUC_KR, "CP949"), (WINDOWS_1252, "Latin-1")] {
        let decoded = encoding.decode_without_bom_handling(&texts[legacy]).0;
        let (mut sides, mut names) = ([&texts[0][..], &texts[1][..]], ["UTF-8"; 2]);
        (sides[legacy], names[legacy]) = (decoded.as_bytes(), name);
        let [expected, actual] = sides.map(Content::Bytes);
        if walk::first_mismatch(comparer, expected.open(comparer.cleaning())?, actual.open(None)?)?
            .is_none()
        {
            return Ok(Some(Kind::Encoding(names[0], names[1])));
        }
    }
    Ok(None)
}

impl Difference {
    pub(super) fn new(
        comparer: &Comparer,
        mismatch: Mismatch,
        expected: Content,
        actual: Content,
    ) -> io::Result<Self> {
        let cleaning = comparer.cleaning();
        let Mismatch { in_gap, words, expected: wanted, actual: got } = mismatch;
        let (alike, _) = common_prefix(
            &mut skipped(expected, cleaning, wanted.offset)?,
            &mut skipped(actual, None, got.offset)?,
            comparer.ignore_case,
        )?;
        let ours = Side::new(expected, cleaning, &wanted, alike)?;
        let theirs = Side::new(actual, None, &got, alike)?;
        let mut context = format!("expected, line {}: {}", wanted.line + 1, ours.line);
        if words > 0 || !got.text.is_empty() {
            context += &format!("\n  output, line {}: {}", got.line + 1, theirs.line);
        }
        let foreign = !wanted.text.is_ascii() && !got.text.is_ascii();
        let kind = match if foreign { encodings(comparer, expected, actual)? } else { None } {
            Some(kind) => kind,
            None if in_gap => Kind::Spacing(ours.gap, theirs.gap),
            None => Kind::Word(ours.word, theirs.word),
        };
        let place = if !in_gap && got.text.is_empty() { &wanted } else { &got };
        Ok(Self { kind, words, line: place.line + 1, column: place.column + 1, context })
    }

    /// One line. `label` may know what the word at an index means, such as "Santa 3".
    pub(crate) fn describe(&self, label: impl Fn(usize) -> Option<String>) -> String {
        let place = match self.column {
            1 => format!("line {}", self.line),
            column => format!("line {}, word {column}", self.line),
        };
        match &self.kind {
            Kind::Encoding(expected, actual) => format!(
                "only the encoding differs: the expected file is {expected} and the output is {actual}"
            ),
            Kind::Spacing(expected, actual) => {
                format!("{place}: expected \"{expected}\", got \"{actual}\"")
            }
            Kind::Word(expected, actual) if expected.is_empty() => {
                format!("{place}: expected the end, got {actual}")
            }
            Kind::Word(expected, actual) if actual.is_empty() && self.words == 0 => {
                format!("no output: expected {expected}")
            }
            Kind::Word(expected, actual) => {
                let place = label(self.words).unwrap_or(place);
                match actual.as_str() {
                    "" => format!("{place}: expected {expected}, but the output ends"),
                    _ => format!("{place}: expected {expected}, got {actual}"),
                }
            }
        }
    }
}
