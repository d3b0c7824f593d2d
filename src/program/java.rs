//! Lays Java sources out as `javac` demands, whatever their files are called.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::mirror::SOURCE_LIMIT;
use crate::exec::Content;
use crate::text::decode;

/// What to compile, and what to run.
pub(super) struct Layout {
    /// Each file's relative path and text; the solution's own comes first.
    pub(super) files: Vec<(PathBuf, String)>,
    pub(super) main_class: String,
}

/// What one file declares and mentions.
#[derive(Default)]
struct Unit {
    text: String,
    package: Vec<String>,
    imports: Vec<Vec<String>>,
    /// The top-level types, and which is public.
    types: Vec<String>,
    public: Option<String>,
    /// Every type that it declares, nested ones too.
    declared: HashSet<String>,
    /// The binary names of the types with a `main` method.
    mains: Vec<String>,
    words: HashSet<String>,
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// The identifiers and punctuation of `text`, without comments and literals.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let skipped = [("//", "\n"), ("/*", "*/"), ("\"\"\"", "\"\"\""), ("\"", "\""), ("'", "'")];
        if let Some((open, close)) = skipped.into_iter().find(|(open, _)| text.starts_with(open)) {
            let mut rest = text[open.len()..].chars();
            while !rest.as_str().starts_with(close)
                && let Some(c) = rest.next()
            {
                if c == '\\' && open == close {
                    rest.next();
                }
            }
            text = rest.as_str().strip_prefix(close).unwrap_or("");
            continue;
        }
        let length = if is_word(first) {
            text.find(|c| !is_word(c)).unwrap_or(text.len())
        } else {
            first.len_utf8()
        };
        tokens.extend((!first.is_whitespace()).then(|| &text[..length]));
        text = &text[length..];
    }
    tokens
}

impl Unit {
    fn new(bytes: &[u8]) -> Self {
        let text = decode::guess_text(bytes).replace("\r\n", "\n").replace('\r', "\n");
        let tokens = tokens(&text);
        let mut unit =
            Self { words: tokens.iter().map(|&word| word.to_owned()).collect(), ..Self::default() };
        // For each open brace, the type whose body it opens, if it does.
        let mut open: Vec<Option<&str>> = Vec::new();
        let (mut pending, mut is_public) = (None, false);
        for at in 0..tokens.len() {
            let dotted = || {
                let parts = tokens[at + 1..].iter().take_while(|&&token| token != ";");
                parts
                    .filter(|&&token| token != "." && token != "static")
                    .map(|&part| part.to_owned())
                    .collect()
            };
            match tokens[at..] {
                ["package", ..] if open.is_empty() => unit.package = dotted(),
                ["import", ..] if open.is_empty() => unit.imports.push(dotted()),
                ["public", ..] if open.is_empty() => is_public = true,
                ["class" | "interface" | "enum", name, ..] | ["record", name, "(" | "<", ..]
                    if name.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$') =>
                {
                    pending = Some(name);
                    unit.declared.insert(name.into());
                    if open.is_empty() {
                        unit.types.push(name.into());
                        unit.public = unit
                            .public
                            .take()
                            .or(std::mem::take(&mut is_public).then(|| name.into()));
                    }
                }
                ["{", ..] => open.push(pending.take()),
                ["}", ..] => drop(open.pop()),
                ["void", "main", "(", ..] => {
                    unit.mains.push(open.iter().flatten().copied().collect::<Vec<_>>().join("$"));
                }
                _ => {}
            }
        }
        unit.package.retain(|part| part.chars().all(is_word));
        Self { text, ..unit }
    }

    fn read(path: &Path) -> Option<Self> {
        let is_java = path.extension().is_some_and(|ending| ending == "java") && path.is_file();
        Some(Self::new(&Content::File(is_java.then_some(path)?).start(SOURCE_LIMIT).ok()?))
    }

    fn name(&self) -> &str {
        self.public.as_ref().or(self.types.first()).map_or("Main", String::as_str)
    }
}

/// The Java files in `folder`, in a fixed order.
fn units_in(folder: &Path) -> Vec<(PathBuf, Unit)> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
        .into_iter()
        .filter_map(|path| Some((Unit::read(&path)?, path)))
        .map(|(unit, path)| (path, unit))
        .collect()
}

/// `source`, and the files near it that declare types it uses.
///
/// The folder may be a whole class's solutions, each with its own `Main` and `Point`. So a file
/// with a `main` of its own is taken only for the type that it is named after.
pub(super) fn lay_out(source: &Path, bytes: &[u8]) -> Layout {
    let folder = source.parent().unwrap_or(source);
    let own = Unit::new(bytes);
    let main = own.mains.iter().find(|name| *name == own.name()).or(own.mains.first());
    let main = main.filter(|name| !name.is_empty()).map_or(own.name(), String::as_str);
    let main_class =
        own.package.iter().map(String::as_str).chain([main]).collect::<Vec<_>>().join(".");
    let package: PathBuf = own.package.iter().collect();
    let depth = if folder.ends_with(&package) { own.package.len() } else { 0 };
    let root = folder.ancestors().nth(depth).unwrap_or(folder);

    let mut seen: HashSet<PathBuf> = [folder.to_owned()].into_iter().collect();
    let mut near = units_in(folder);
    near.retain(|(path, unit)| path != source && unit.package == own.package);
    let mut taken = vec![own];
    let mut next = 0;
    while next < taken.len() {
        for import in &taken[next].imports {
            let imported =
                root.join(import[..import.len().saturating_sub(1)].iter().collect::<PathBuf>());
            if imported.starts_with(root) && seen.insert(imported.clone()) {
                near.extend(units_in(&imported));
            }
        }
        while let Some(found) =
            near.iter().position(|(path, unit)| is_needed(path, unit, &taken, next))
        {
            taken.push(near.remove(found).1);
        }
        next += 1;
    }
    let file = |unit: Unit| {
        (unit.package.iter().collect::<PathBuf>().join(format!("{}.java", unit.name())), unit.text)
    };
    Layout { files: taken.into_iter().map(file).collect(), main_class }
}

fn is_needed(path: &Path, unit: &Unit, taken: &[Unit], by: usize) -> bool {
    let names_file = |name: &String| path.file_stem().is_some_and(|stem| stem == name.as_str());
    let used = |name: &String| taken[by].words.contains(name) && !taken[by].declared.contains(name);
    let clashes = |other: &Unit| {
        other.package == unit.package && other.types.iter().any(|name| unit.types.contains(name))
    };
    unit.types.iter().any(|name| used(name) && (unit.mains.is_empty() || names_file(name)))
        && !taken.iter().any(clashes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_and_the_main_class_come_from_the_code() {
        let rows = [
            ("class Main { public static void main(String[] a) {} }", "Main.java", "Main"),
            (
                "// class A\nclass P { char c = '{'; String s = \"\\\"}\"; } public final class 풀이 { static void main(",
                "풀이.java",
                "풀이",
            ),
            (
                "package a.b; public class X { Object o = X.class; } class Y { void main(",
                "a/b/X.java",
                "a.b.Y",
            ),
            ("class A { static class B { public static void main(", "A.java", "A$B"),
        ];
        for (text, file, class) in rows {
            let layout = lay_out(Path::new("/nowhere/내 풀이.java"), text.as_bytes());
            assert_eq!(
                (layout.files[0].0.to_str().unwrap(), layout.main_class.as_str()),
                (file, class)
            );
        }
    }
}
