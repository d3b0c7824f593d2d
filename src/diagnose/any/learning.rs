//! Learning cannot be stopped half way, so it gets no more tests than there is time for.

use std::time::Instant;

use crate::diagnose::shape::{Example, Shape};

/// So many bytes take no time to speak of.
const FEW_BYTES: usize = 1 << 20;
const MOST_BYTES: usize = 12 << 20;

/// How many of the first `examples` have at most `bytes` in all. One at least, if there is one.
fn fitting(examples: &[Example], bytes: usize) -> usize {
    let mut total = 0;
    let fits = |example: &&Example| {
        total += example.input.len();
        total <= bytes
    };
    examples.iter().take_while(fits).count().max(1).min(examples.len())
}

/// The shape, and how many of the first `examples` it is learnt from. A few show how fast it goes.
pub(super) fn in_time(examples: &[Example], end: Instant) -> (Option<Shape>, usize) {
    let (began, few) = (Instant::now(), fitting(examples, FEW_BYTES));
    let shape = Shape::learn(&examples[..few]);
    let bytes: usize = examples[..few].iter().map(|it| it.input.len()).sum();
    let rounds = end.saturating_duration_since(Instant::now()).div_duration_f64(began.elapsed());
    match fitting(examples, ((bytes.max(FEW_BYTES) as f64 * rounds) as usize).min(MOST_BYTES)) {
        more if more > few => (Shape::learn(&examples[..more]), more),
        _ => (shape, few),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_large_test_is_learnt_from_only_if_there_is_time() {
        let large = format!("2\n5 7{}\n", " ".repeat(FEW_BYTES));
        let examples =
            [&b"1\n3\n"[..], large.as_bytes()].map(|input| Example { input, answer: b"" });
        let fits = |seconds| {
            let (shape, count) = in_time(&examples, Instant::now() + Duration::from_secs(seconds));
            (shape.unwrap().fits(b"2\n5 7\n"), count)
        };
        assert_eq!([fits(0), fits(36_000)], [(false, 1), (true, 2)]);
    }
}
