//! JSON, for any value.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::model::run::FORMAT_VERSION;

/// Also escapes the characters that JSON allows but that a terminal or an HTML parser acts on.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let is_active = |c: char| matches!(c, '<' | '\u{7F}'..='\u{9F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        let mut done = 0;
        for (at, found) in text.match_indices(is_active) {
            writer.write_all(&text.as_bytes()[done..at])?;
            found.chars().try_for_each(|c| write!(writer, "\\u{:04x}", u32::from(c)))?;
            done = at + found.len();
        }
        writer.write_all(&text.as_bytes()[done..])
    }
}

pub(crate) fn write(value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Inert))?;
    out.write_all(b"\n")
}

/// Writes the object `fields` with its version and `kind`.
pub(super) fn versioned(
    kind: &str,
    fields: serde_json::Value,
    out: &mut dyn Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Versioned<'a> {
        version: u32,
        kind: &'a str,
        #[serde(flatten)]
        fields: serde_json::Value,
    }
    write(&Versioned { version: FORMAT_VERSION, kind, fields }, out)
}
