//! What a reader needs in order to see why a case failed: its input, both outputs and stderr.

use serde::{Deserialize, Serialize};

fn is_zero(number: &u64) -> bool {
    *number == 0
}

/// A part of a text of any length.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Excerpt {
    pub(crate) text: Box<str>,
    /// The start and end, in bytes of `text`, of each stretch that differs from the other output.
    /// An empty one is where something is missing.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub(crate) marks: Box<[[u32; 2]]>,
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) lines_before: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) bytes_before: u64,
    #[serde(skip_serializing_if = "is_zero")]
    pub(crate) bytes_after: u64,
}

impl Excerpt {
    pub(crate) fn is_cut(&self) -> bool {
        self.bytes_before > 0 || self.bytes_after > 0
    }

    /// The whole text, in pieces that are plain and marked in turn.
    pub(crate) fn pieces(&self) -> Vec<&str> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for &[start, end] in &self.marks {
            let (start, end) = (start as usize, end as usize);
            // A run file may have been edited.
            if let Some((plain, marked)) = self.text.get(done..start).zip(self.text.get(start..end))
            {
                pieces.extend([plain, marked]);
                done = end;
            }
        }
        pieces.push(&self.text[done..]);
        pieces
    }

    /// The bytes that it holds on the heap.
    pub(crate) fn weight(&self) -> usize {
        self.text.len() + size_of_val(&*self.marks)
    }
}

/// What one solution made of one case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// Only one row of a case has it, however many solutions fail there.
    pub(crate) input: Option<Excerpt>,
    pub(crate) expected: Option<Excerpt>,
    /// `None` if it talked with an interactor.
    pub(crate) output: Option<Excerpt>,
    pub(crate) stderr: Option<Excerpt>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_that_do_not_fit_the_text_lose_none_of_it() {
        let marks = [[1, 2], [3, 4], [0, 3], [5, 99]].into();
        let excerpt = Excerpt { text: "가b c".into(), marks, ..Excerpt::default() };
        assert_eq!(excerpt.pieces(), ["가", "b", " c"]);
    }
}
