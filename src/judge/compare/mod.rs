//! Output against expected output, in constant memory.

mod difference;
mod excerpt;
mod subtests;
mod tolerance;
mod walk;

use std::io;

use crate::exec::Content;
pub(crate) use difference::Difference;
pub(crate) use excerpt::{Room, start_of};
pub(crate) use subtests::Subtests;

pub(crate) use crate::model::terms::{Comparer, Mode};
use crate::text::decode::OddSpaces;

impl Comparer {
    /// How the expected file is cleaned before it is compared.
    pub(crate) fn cleaning(&self) -> Option<OddSpaces> {
        match self.mode {
            // There git and editors write CRLF unasked, and an output's CRLF has become LF.
            Mode::Exact => cfg!(windows).then_some(OddSpaces::Keep),
            _ => Some(OddSpaces::Clean),
        }
    }

    /// The first difference that counts, if there is one.
    pub(crate) fn compare(
        &self,
        expected: Content,
        actual: Content,
    ) -> io::Result<Option<Difference>> {
        if expected.equals(actual)? {
            return Ok(None);
        }
        let walk =
            |cleaning| walk::first_mismatch(self, expected.open(cleaning)?, actual.open(None)?);
        let Some(mismatch) = walk(self.cleaning())? else { return Ok(None) };
        // The odd spaces in the expected file may be meant, if the output has them too.
        if self.mode != Mode::Exact
            && !mismatch.actual.text.is_ascii()
            && walk(Some(OddSpaces::Keep))?.is_none()
        {
            return Ok(None);
        }
        Difference::new(self, mismatch, expected, actual).map(Some)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    fn detail(comparer: Comparer, expected: &[u8], actual: &[u8]) -> String {
        let difference = comparer.compare(Content::Bytes(expected), Content::Bytes(actual));
        difference.unwrap().map(|found| found.describe(|_| None)).unwrap_or_default()
    }

    fn mode(mode: Mode) -> Comparer {
        Comparer { mode, ..Comparer::default() }
    }

    #[test]
    fn tokens_differ_by_line_and_word() {
        let rows: [(&[u8], &[u8], &str); 10] = [
            (b"1 2\n3\n", b" 1\t2 3 ", ""),
            (b"1\n2 3\n", b"1\n2 4\n", "line 2, word 2: expected 3, got 4"),
            (b"a b", b"ab", "line 1: expected a, got ab"),
            (b"3", b"3\0junk", "line 1: expected 3, got 3\\x00junk"),
            (b"1", b"1.0", "line 1: expected 1, got 1.0"),
            (b"1", b"", "no output: expected 1"),
            (b"1\n2", b"1\n", "line 2: expected 2, but the output ends"),
            (b"1", b"1 2", "line 1, word 2: expected the end, got 2"),
            ("\u{FEFF}1\u{A0}2\u{200B}\r\n".as_bytes(), b"1 2", ""),
            ("1\u{A0}2\r\n".as_bytes(), "1\u{A0}2".as_bytes(), ""),
        ];
        for (expected, actual, message) in rows {
            assert_eq!(detail(mode(Mode::Tokens), expected, actual), message);
        }
    }

    #[test]
    fn lines_and_exact_mind_the_spacing() {
        assert_eq!(detail(mode(Mode::Lines), b"a b\n\nc\n", b"a b \r\n \r\nc\n\n"), "");
        assert_eq!(
            detail(mode(Mode::Lines), b"a b", b"a  b"),
            "line 1: expected \" \", got \"  \""
        );
        assert_eq!(
            detail(mode(Mode::Exact), b"a\r\n", b"a\n"),
            if cfg!(windows) { "" } else { "line 1: expected \"\\r\\n\", got \"\\n\"" }
        );
    }

    #[test]
    fn tolerances_apply_to_finite_decimals_only() {
        let loose = Comparer { absolute_tolerance: Some(0.5), ..Comparer::default() };
        let relative = Comparer { relative_tolerance: Some(0.1), ..Comparer::default() };
        let passes =
            |comparer, a: &str, s: &str| detail(comparer, a.as_bytes(), s.as_bytes()).is_empty();
        assert!(
            passes(loose, "1", "1.5") && passes(loose, "10", "+1e1") && passes(loose, "nan", "nan")
        );
        assert!(
            !passes(loose, "1", "1.50001")
                && !passes(loose, "0x10", "16")
                && !passes(loose, "1", "nan")
        );
        assert!(!passes(loose, "inf", "1e999") && !passes(loose, "1", "1.4x"));
        assert!(passes(relative, "-100", "-109") && !passes(relative, "0", "0.001"));
    }

    #[test]
    fn a_mismatch_of_encodings_says_so() {
        let message = detail(mode(Mode::Tokens), b"\xB0\xA1 1\r\n", "가 1".as_bytes());
        assert_eq!(
            message,
            "only the encoding differs: the expected file is CP949 and the output is UTF-8"
        );
        assert!(detail(mode(Mode::Tokens), b"caf\xE9", "café".as_bytes()).contains("is Latin-1"));
        assert!(!detail(mode(Mode::Tokens), b"\xB0\xA1 1", "가 2".as_bytes()).contains("encoding"));
    }

    #[test]
    fn words_of_any_length_are_compared_to_their_end() {
        let long = |end: &str| "가".repeat(50_000) + end;
        assert_eq!(detail(mode(Mode::Tokens), long("a\n").as_bytes(), long("a").as_bytes()), "");
        let message = detail(mode(Mode::Tokens), long("a").as_bytes(), long("b").as_bytes());
        assert!(message.contains("가a, got …") && message.ends_with("가b"), "{message}");
        assert!(!message.contains("\\x"), "{message}");
    }

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn streaming_agrees_with_splitting(a in "[aA \n]{0,5}", b in "[aA \n]{0,5}", ignore_case: bool) {
            let fold = |text: &str| if ignore_case { text.to_lowercase() } else { text.to_owned() };
            let (x, y) = (fold(&a), fold(&b));
            let lines = |text: &str| text.trim_end().lines().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>();
            for (mode, same) in [
                (Mode::Tokens, x.split_whitespace().eq(y.split_whitespace())),
                (Mode::Lines, lines(&x) == lines(&y)),
                (Mode::Exact, x == y),
            ] {
                let comparer = Comparer { mode, ignore_case, ..Comparer::default() };
                prop_assert_eq!(detail(comparer, a.as_bytes(), b.as_bytes()).is_empty(), same);
            }
        }
    }
}
