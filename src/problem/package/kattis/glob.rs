//! The patterns of `submissions.yaml`: `*` within one name, and `{a,b}`.

/// Braces multiply, so their product is bounded.
const MOST_ALTERNATIVES: usize = 256;
const LONGEST: usize = 1000;

pub(super) struct Glob(Vec<String>);

impl Glob {
    pub(super) fn new(pattern: &str) -> Result<Self, &'static str> {
        if pattern.len() > LONGEST {
            return Err("the pattern is too long");
        }
        let (mut open, mut done) = (vec![pattern.trim_end_matches('/').to_owned()], Vec::new());
        while let Some(pattern) = open.pop() {
            // The last brace to open holds no other.
            let Some((before, rest)) = pattern.rsplit_once('{') else {
                done.push(pattern);
                continue;
            };
            let (inside, after) = rest.split_once('}').ok_or("a brace is not closed")?;
            open.extend(inside.split(',').map(|choice| format!("{before}{choice}{after}")));
            if open.len() + done.len() > MOST_ALTERNATIVES {
                return Err("its braces stand for too many patterns");
            }
        }
        Ok(Self(done))
    }

    /// Whether it matches `path` itself.
    pub(super) fn is(&self, path: &str) -> bool {
        let depth = path.split('/').count();
        self.0.iter().any(|it| it.split('/').count() == depth && starts(it, path))
    }

    /// Whether it matches `path`, or a folder above it.
    pub(super) fn covers(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| starts(pattern, path))
    }
}

fn starts(pattern: &str, path: &str) -> bool {
    let mut names = path.split('/');
    pattern.split('/').all(|part| names.next().is_some_and(|name| fits(part, name)))
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(first).and_then(|name| name.strip_suffix(last));
    let after =
        |text| middle.split('*').try_fold(text, |text: &str, part| Some(text.split_once(part)?.1));
    between.and_then(after).is_some()
}

#[cfg(test)]
mod tests {
    use super::Glob;

    #[test]
    fn stars_stay_within_a_name_and_braces_nest() {
        let glob = Glob::new("secret/{*-easy,g{1,2}*x*y}").unwrap();
        for path in ["secret/01-easy", "secret/-easy/3", "secret/g2xy", "secret/g1axby"] {
            assert!(glob.covers(path), "{path}");
        }
        for path in ["secret", "secret/a/b-easy", "secret/g3xy", "secret/g1y", "sample/1-easy"] {
            assert!(!glob.covers(path), "{path}");
        }
        assert!(glob.is("secret/01-easy") && !glob.is("secret/01-easy/3"));
        assert!(Glob::new(&"{a,b}".repeat(20)).is_err());
    }
}
