//! Reads whole numbers separated by whitespace.

/// Whitespace as C's `isspace` has it, which is what judges use.
pub(crate) const fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The words of `text`.
pub(crate) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| is_space(byte)).filter(|word| !word.is_empty())
}

/// The line, from 1, of word number `index`; the last line with a word if there are too few.
pub(crate) fn line_of_word(text: &[u8], index: usize) -> usize {
    let word = words(text).take(index + 1).last();
    let offset = word.map_or(0, |word| word.as_ptr().addr() - text.as_ptr().addr());
    1 + memchr::memchr_iter(b'\n', &text[..offset]).count()
}

/// Fills `out` with the numbers of `text`, and says whether nothing but numbers was met.
///
/// It stops at the first word that is no `u32`, and soon after `most` numbers.
pub(crate) fn scan(text: &[u8], most: usize, out: &mut Vec<u32>) -> bool {
    #[cfg(target_arch = "x86_64")]
    if super::avx2::scan(text, most, out) {
        return true;
    }
    scan_plain(text, most, out)
}

/// [`scan`], a byte at a time.
pub(crate) fn scan_plain(text: &[u8], most: usize, out: &mut Vec<u32>) -> bool {
    out.clear();
    for word in words(text).take(most + 1) {
        match number(word) {
            Some(value) => out.push(value),
            None => return false,
        }
    }
    true
}

pub(super) fn number(word: &[u8]) -> Option<u32> {
    word.iter().try_fold(0u32, |value, &byte| {
        value.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn the_fast_scanner_agrees_with_the_plain_one(
            text in prop_oneof![
                "([0-9]{1,2}[ \n]){0,90}[0-9]{0,2}",
                "([0-9]{1,9}[ \n\t\r\x0B\x0C]{1,3}){0,40}0{0,70}[0-9]{0,11}",
                "([0-9]{1,3} ){0,40}[\x00-\u{100}]([0-9]{1,3} ){0,40}",
            ],
        ) {
            let (mut fast, mut plain) = (vec![7], vec![8]);
            let whole = scan(text.as_bytes(), 1000, &mut fast);
            prop_assert_eq!(whole, scan_plain(text.as_bytes(), 1000, &mut plain));
            prop_assert_eq!(fast, plain);
        }
    }

    #[test]
    fn scanning_stops_soon_after_the_most_that_can_be_wanted() {
        let mut out = Vec::new();
        assert!(scan("1 ".repeat(10_000).as_bytes(), 100, &mut out));
        assert!((101..200).contains(&out.len()));
    }

    #[test]
    fn words_are_found_on_their_lines() {
        let lines: Vec<_> = (0..5).map(|word| line_of_word(b"\n1 2\n\n3\n\n", word)).collect();
        assert_eq!(lines, [2, 2, 4, 4, 4]);
    }
}
