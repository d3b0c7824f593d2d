//! Notices a solution that still opens `input.txt`, for the hint on its failures.

/// The files that a solution seems to use instead of standard input and output.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Opened {
    pub(crate) input: Option<String>,
    pub(crate) output: Option<String>,
}

impl Opened {
    /// From a source file, or an error message.
    pub(crate) fn in_text(text: &str) -> Self {
        let mut opened = Self::default();
        if ["ONLINE_JUDGE", "ifdef LOCAL"].iter().any(|guard| text.contains(guard)) {
            return opened;
        }
        let code = text.lines().map(|line| line.split("//").next().unwrap_or(line).trim_start());
        let code = code.filter(|line| !line.starts_with(['#', '*']) && !line.starts_with("/*"));
        let words = code
            .flat_map(|line| line.split(|c: char| !(c.is_alphanumeric() || "._-/".contains(c))));
        for name in words.map(|word| word.trim_start_matches("./")) {
            // `System.in` and `System.out` are code, so those endings count only in quotes.
            let quoted =
                || ['"', '\''].iter().any(|quote| text.contains(&format!("{name}{quote}")));
            let slot = match name.rsplit_once('.') {
                Some(("", _)) | None => continue,
                Some((stem, "txt")) if stem.contains("out") => &mut opened.output,
                Some((_, "txt")) => &mut opened.input,
                Some((_, "out")) if quoted() => &mut opened.output,
                Some((_, "in")) if quoted() => &mut opened.input,
                _ => continue,
            };
            slot.get_or_insert_with(|| name.to_owned());
        }
        opened
    }

    /// From a compiled program, where only the usual names can be told from other strings.
    pub(super) fn in_binary(bytes: &[u8]) -> Self {
        let find =
            |name: &str| memchr::memmem::find(bytes, name.as_bytes()).map(|_| name.to_owned());
        Self { input: find("input.txt"), output: find("output.txt") }
    }
}

#[cfg(test)]
mod tests {
    use super::Opened;

    #[test]
    fn only_live_code_counts() {
        let input = |text| Opened::in_text(text).input;
        assert_eq!(
            input("freopen(\"./sample_input.txt\", \"r\", stdin);").unwrap(),
            "sample_input.txt"
        );
        assert_eq!(input("open('cow.in')").unwrap(), "cow.in");
        assert_eq!(
            input("# sys.stdin = open('input.txt')\nx; // input.txt\nnew Scanner(System.in)"),
            None
        );
    }
}
