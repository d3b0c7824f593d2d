//! Splits a command line into words, as the user of this system means it.

use shell_words::ParseError;

/// The words of `line`. Quotes group as in a Unix shell. On Windows a backslash is part of a path,
/// and escapes nothing but a single quote outside quotes.
pub(crate) fn split(line: &str) -> Result<Vec<String>, ParseError> {
    if cfg!(windows) { split_keeping_backslashes(line) } else { shell_words::split(line) }
}

fn split_keeping_backslashes(line: &str) -> Result<Vec<String>, ParseError> {
    let (mut escaped, mut quote) = (String::new(), None);
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        escaped.push(c);
        match (c, quote) {
            ('\\', None) if chars.peek() == Some(&'\'') => escaped.extend(chars.next()),
            ('\\', None | Some('"')) => escaped.push(c),
            ('"' | '\'', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            _ => {}
        }
    }
    shell_words::split(&escaped)
}

#[cfg(test)]
mod tests {
    use super::split_keeping_backslashes;

    #[test]
    fn windows_paths_keep_their_backslashes() {
        let line = r#".\bin\a.exe "C:\My Files\" '\\host\b' --in=..\c"#;
        let words = [r".\bin\a.exe", r"C:\My Files\", r"\\host\b", r"--in=..\c"];
        assert_eq!(split_keeping_backslashes(line).unwrap(), words);
        let odd = [r"C:\O'Brien\", "a \"b\"", ""];
        assert_eq!(split_keeping_backslashes(&shell_words::join(odd)).unwrap(), odd);
    }
}
