//! Natural order: `2` before `10`.

use std::cmp::Ordering;

/// Bytes that sort as `name` does in natural order, with a folder's files kept together.
pub(crate) fn key(name: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(name.len() + 8);
    push_key(name, &mut key);
    key
}

/// Adds the [`key`] of `name` to `key`.
pub(crate) fn push_key(name: &str, key: &mut Vec<u8>) {
    let same_run = |a: &u8, b: &u8| a.is_ascii_digit() && b.is_ascii_digit();
    for run in name.as_bytes().chunk_by(same_run) {
        match run[0] {
            b'0'..=b'9' => {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                key.extend([b'0', u8::try_from(digits.len()).unwrap_or(u8::MAX)]);
                key.extend_from_slice(digits);
            }
            b'/' => key.push(0),
            b'.' => key.push(1),
            other => key.push(other),
        }
    }
}

/// Natural order; names that differ only in leading zeros fall back on byte order.
pub(crate) fn compare(a: &str, b: &str) -> Ordering {
    key(a).cmp(&key(b)).then_with(|| a.cmp(b))
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_sort_by_value_and_folders_stay_together() {
        let sorted = ["a/02.in", "a/2.in", "a/2-b.in", "a/10.in", "a-b/1.in", "a2/1.in", "a10/1"];
        let mut names = sorted;
        names.reverse();
        names.sort_by(|a, b| super::compare(a, b));
        assert_eq!(names, sorted);
    }
}
