//! Hands an input's numbers to a game's parser, and turns its complaints into lines and causes.

use std::borrow::Cow;
use std::fmt;
use std::ops::RangeInclusive;

use crate::text::decode::{self, OddSpaces};
use crate::text::{scan, show};

/// Why an input is refused.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct InputError {
    pub(crate) line: usize,
    pub(crate) cause: String,
    pub(super) ends_early: bool,
}

impl InputError {
    /// Whether more text could have made the input valid.
    pub(crate) fn ends_early(&self) -> bool {
        self.ends_early
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

/// A parser's complaint about the word at an index.
pub(crate) struct Flaw {
    word: usize,
    cause: String,
    /// Whether the parser wanted a number there and had none.
    is_missing: bool,
}

impl Flaw {
    #[cold]
    pub(super) fn new(word: usize, cause: fmt::Arguments) -> Self {
        Self { word, cause: cause.to_string(), is_missing: false }
    }
}

/// The numbers of an input, up to the first word that is none.
pub(crate) struct Numbers<'a> {
    values: &'a [u32],
    /// Whether `values` ends because the text does.
    whole: bool,
    at: usize,
}

impl<'a> Numbers<'a> {
    /// The index of the next word.
    pub(super) fn at(&self) -> usize {
        self.at
    }

    /// The next number, which the statement calls `name`.
    #[inline]
    pub(super) fn next(&mut self, name: &str, range: RangeInclusive<u32>) -> Result<u32, Flaw> {
        let Some(&value) = self.values.get(self.at) else {
            let flaw = Flaw::new(self.at, format_args!("too few numbers: {name} is missing"));
            return Err(Flaw { is_missing: true, ..flaw });
        };
        if !range.contains(&value) {
            let (low, high) = range.into_inner();
            let cause = format_args!("{name} is {value}, but must be from {low} to {high}");
            return Err(Flaw::new(self.at, cause));
        }
        self.at += 1;
        Ok(value)
    }

    /// The next `count` rows, whose columns have the given names and lie from 1 to the given most.
    #[inline]
    pub(super) fn rows<const N: usize>(
        &mut self,
        count: u32,
        columns: [(&str, u32); N],
    ) -> Result<&'a [[u32; N]], Flaw> {
        let (start, end) = (self.at, self.at + N * count as usize);
        match self.values.get(start..end) {
            Some(values) if all_within(values, columns.map(|(_, most)| most)) => self.at = end,
            // Go through them one by one to find the first at fault.
            _ => {
                for (name, most) in columns.into_iter().cycle().take(end - start) {
                    self.next(name, 1..=most)?;
                }
            }
        }
        Ok(self.values[start..end].as_chunks().0)
    }

    /// Checks that nothing is left.
    pub(super) fn finish(self) -> Result<(), Flaw> {
        if self.whole && self.at == self.values.len() {
            return Ok(());
        }
        let cause = format_args!("too many numbers: the first line promises {} in all", self.at);
        Err(Flaw::new(self.at, cause))
    }
}

/// Whether each value is from 1 to the most for its column.
#[inline]
fn all_within<const N: usize>(values: &[u32], most: [u32; N]) -> bool {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<const N: usize>(values: &[u32], most: [u32; N]) -> bool {
            all_within_by_strides(values, most)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(values, most) };
    }
    all_within_by_strides(values, most)
}

/// [`all_within`], in a form that the compiler vectorises.
#[inline(always)]
fn all_within_by_strides<const N: usize>(values: &[u32], most: [u32; N]) -> bool {
    /// A whole number of rows, and of vectors.
    const STRIDE: usize = 24;
    const { assert!(STRIDE.is_multiple_of(N)) };
    let most: [u32; STRIDE] = std::array::from_fn(|index| most[index % N]);
    // Less 1, a value of 0 becomes the largest of all.
    let mut largest = [0; STRIDE];
    let mut include = |values: &[u32; STRIDE]| {
        for (largest, value) in largest.iter_mut().zip(values) {
            *largest = value.wrapping_sub(1).max(*largest);
        }
    };
    values.as_chunks::<STRIDE>().0.iter().for_each(&mut include);
    // The last stride starts on a row too, so it may overlap the one before.
    let Some(last) = values.last_chunk() else {
        return values.iter().zip(most).all(|(value, most)| value.wrapping_sub(1) < most);
    };
    include(last);
    largest.iter().zip(most).fold(true, |all, (&largest, most)| all & (largest < most))
}

/// `text` as if it had been saved cleanly.
pub(super) fn cleaned(text: &[u8]) -> Cow<'_, [u8]> {
    let mut text = decode::clean(text, OddSpaces::Clean);
    // A lone 0xA0 is the non-breaking space of Latin-1.
    if text.contains(&0xA0) && text.iter().all(|&byte| byte.is_ascii() || byte == 0xA0) {
        text.to_mut().iter_mut().filter(|byte| **byte == 0xA0).for_each(|byte| *byte = b' ');
    }
    text
}

/// Why the word at `index` is no number, if it is none.
pub(super) fn unreadable(text: &[u8], index: usize) -> Option<String> {
    let Some(word) = scan::words(text).nth(index) else {
        return (index == 0).then(|| "the input is empty".into());
    };
    let shown = show::preview(word, 24);
    if word.iter().all(u8::is_ascii_digit) {
        (!scan::scan_plain(word, 1, &mut Vec::new())).then(|| format!("{shown} is too large"))
    } else if word.iter().any(u8::is_ascii_control) {
        Some(format!("binary data where a number should be: {}", show::preview(word, 8)))
    } else if word.starts_with(b"-") && word.get(1).is_some_and(u8::is_ascii_digit) {
        Some(format!("{shown} is negative"))
    } else {
        Some(format!("\"{shown}\" is not a whole number"))
    }
}

/// Scans `text` into `values` and lets `parse` read them.
#[inline]
pub(super) fn read<T>(
    text: &[u8],
    most: usize,
    values: &mut Vec<u32>,
    parse: impl FnOnce(Numbers) -> Result<T, Flaw>,
) -> Result<T, InputError> {
    let whole = scan::scan(text, most, values) || scan::scan(&cleaned(text), most, values);
    parse(Numbers { values, whole, at: 0 }).map_err(|flaw| locate(text, flaw))
}

#[cold]
fn locate(text: &[u8], flaw: Flaw) -> InputError {
    let text = cleaned(text);
    let cause = unreadable(&text, flaw.word).unwrap_or(flaw.cause);
    let ends_early = flaw.is_missing && scan::words(&text).nth(flaw.word).is_none();
    InputError { line: scan::line_of_word(&text, flaw.word), cause, ends_early }
}
