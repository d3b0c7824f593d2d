//! The fast path for the commonest layout: `x.in` beside `x.out`, and nothing else called `x`.
//!
//! It takes only pairs that no other convention could touch, so the result is the one that
//! [`super::pairing`] would give. Their files never get a path or an entry of their own.

use std::collections::hash_map::Entry;
use std::path::PathBuf;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use memchr::memmem::Finder;

use super::listing::Folder;
use super::{Case, Conventions};
use crate::problem::case::Files;
use crate::text::show;

/// The endings of an answer that lies beside an input ending in `.in`.
const ENDINGS: [&str; 3] = ["out", "ans", "sol"];

/// The names of the files in one folder.
pub(super) struct Batch {
    pub(super) folder: Arc<Folder>,
    pub(super) path: PathBuf,
    /// Each name and a `/`, of the files that could be half of a plain pair.
    names: String,
    count: usize,
    /// The same for all other files.
    others: String,
}

fn split(name: &str) -> (&str, &str) {
    let dot = name.bytes().rposition(|byte| byte == b'.');
    dot.map_or((name, ""), |dot| (&name[..dot], &name[dot + 1..]))
}

fn each(names: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(b'/', names.as_bytes())
        .map(move |end| &names[std::mem::replace(&mut start, end + 1)..end])
}

impl Batch {
    pub(super) fn new(folder: Arc<Folder>, path: PathBuf) -> Self {
        Self { folder, path, names: String::new(), count: 0, others: String::new() }
    }

    /// Notes a file. If this returns false, the caller lists it.
    pub(super) fn add(&mut self, name: &str, is_regular: bool) -> bool {
        let ending = split(name).1;
        // `a.out` may be a program.
        let fits = is_regular
            && (ending == "in" || ENDINGS.contains(&ending))
            && !name.starts_with('.')
            && name != "a.out"
            && self.count < u32::MAX as usize - 1;
        let list = if fits { &mut self.names } else { &mut self.others };
        list.push_str(name);
        list.push('/');
        self.count += usize::from(fits);
        fits
    }
}

/// What keeps a pair from being plain.
pub(super) struct PlainPairs {
    /// Folders such as `in`, below which files pair across folders.
    folders: Vec<String>,
    /// Parts of names, such as `input`, by which other conventions pair files of any ending.
    infixes: Vec<Finder<'static>>,
}

/// A file that has no partner.
const NONE: u32 = u32::MAX;

impl PlainPairs {
    pub(super) fn under(conventions: &Conventions) -> Option<Self> {
        let rows = conventions.rows.iter();
        let patterns = rows.flat_map(|row| row.expected.iter().chain([&row.input]));
        let infixes = patterns.clone().filter_map(|pattern| pattern.infix());
        (!conventions.custom).then(|| Self {
            folders: patterns.filter_map(|pattern| pattern.folder().map(String::from)).collect(),
            infixes: infixes.map(|text| Finder::new(text).into_owned()).collect(),
        })
    }

    fn has_infix(&self, folded: &str) -> bool {
        self.infixes.iter().any(|infix| infix.find(folded.as_bytes()).is_some())
    }

    /// For each file of `batch`, the index of the only other one with its stem, or [`NONE`].
    fn partners(&self, batch: &Batch) -> Vec<u32> {
        let mut partners = vec![NONE; batch.count];
        let mut parts = batch.folder.folded.split('/');
        if batch.count < 2 || parts.any(|part| self.folders.iter().any(|it| it == part)) {
            return partners;
        }
        let is_folded = batch
            .names
            .bytes()
            .fold(true, |all, it| all & it.is_ascii() & !it.is_ascii_uppercase());
        let folded = (!is_folded).then(|| show::folded(&batch.names));
        let (folded, others) =
            (folded.as_ref().unwrap_or(&batch.names), show::folded(&batch.others));
        let may_have_infix = self.has_infix(folded);
        // The first file with each stem, or `NONE` once the stem is known not to be a plain pair's.
        let mut firsts: HashMap<&str, u32> = HashMap::with_capacity(batch.count / 2);
        firsts.extend(each(&others).map(|name| (split(name).0, NONE)));
        for (name, index) in each(folded).zip(0..) {
            let is_plain = !(may_have_infix && self.has_infix(name));
            match firsts.entry(split(name).0) {
                Entry::Vacant(place) => _ = place.insert(if is_plain { index } else { NONE }),
                Entry::Occupied(place) if *place.get() == NONE => {}
                Entry::Occupied(mut place) => match partners[*place.get() as usize] {
                    NONE if is_plain => {
                        partners[*place.get() as usize] = index;
                        partners[index as usize] = *place.get();
                    }
                    second => {
                        for file in
                            [place.insert(NONE), second].into_iter().filter(|&it| it != NONE)
                        {
                            partners[file as usize] = NONE;
                        }
                    }
                },
            }
        }
        partners
    }

    /// Adds the plain pairs of `batch` to `cases`, and returns the names of its other files.
    pub(super) fn take<'a>(
        &self,
        batch: &'a Batch,
        cases: &mut Vec<Case>,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let partners = self.partners(batch);
        let mut names = Vec::with_capacity(batch.count);
        names.extend(each(&batch.names));
        let Folder { name: shown, folded, .. } = &*batch.folder;
        let mut layouts = [const { None }; ENDINGS.len()];
        let (mut rest, mut whole) = (Vec::new(), shown.clone());
        cases.reserve(batch.count / 2);
        for (index, (&name, partner)) in names.iter().zip(partners).enumerate() {
            let Some(&other) = names.get(partner as usize) else {
                rest.push(name);
                continue;
            };
            if (partner as usize) < index {
                continue;
            }
            let (input, answer) = if name.ends_with(".in") { (name, other) } else { (other, name) };
            let (stem, ending) = split(answer);
            match ENDINGS
                .iter()
                .position(|it| *it == ending)
                .filter(|_| split(input) == (stem, "in"))
            {
                Some(kind) => {
                    let files = layouts[kind].get_or_insert_with(|| {
                        Files::by_name(folded.clone(), shown, &batch.path, ENDINGS[kind])
                    });
                    whole.truncate(shown.len());
                    whole.push_str(input);
                    cases.push(Case::among(files, &whole));
                }
                None => rest.extend([name, other]),
            }
        }
        rest.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Query, survey_with};
    use super::*;
    use crate::model::Cancel;
    use crate::testing::seeded;
    use crate::text::natural;
    use proptest::prelude::*;
    use proptest::sample::select;

    const FOLDERS: &[&str] = &["", "", "", "t/", "in/", "out/", "Input/x/", "output/x/"];
    const STEMS: &[&str] = &[
        "1",
        "01",
        "10",
        "a",
        "A",
        ".a",
        "가",
        "\u{1100}\u{1161}",
        "input",
        "output",
        "a.in",
        "a.out",
        "in1",
        "Makefile",
    ];
    const ENDINGS: &[&str] =
        &[".in", ".out", ".ans", ".sol", ".IN", ".Out", ".dat", ".ok", ".inp", ".txt", ""];

    proptest! {
        #![proptest_config(seeded(150))]

        #[test]
        fn the_fast_path_changes_nothing(
            pairs in prop::collection::vec((select(FOLDERS), select(STEMS), select(&ENDINGS[1..4])), 0..8),
            more in prop::collection::vec((select(FOLDERS), select(STEMS), select(ENDINGS)), 0..12),
        ) {
            let top = tempfile::tempdir().unwrap();
            let inputs = pairs.iter().map(|&(folder, stem, _)| (folder, stem, ".in"));
            for (folder, stem, ending) in inputs.chain(pairs.clone()).chain(more) {
                let path = top.path().join([folder, stem, ending].concat());
                std::fs::create_dir_all(top.path().join(folder)).unwrap();
                // Some of the names are taken by folders.
                let _ = std::fs::write(path, ending);
            }
            let query = Query { paths: vec![top.path().into()], ..Query::default() };
            let [fast, plain] = [PlainPairs::under(&query.conventions), None].map(|plain| {
                let mut set = survey_with(&query, plain, &Cancel::default()).unwrap();
                assert!(set.cases.is_sorted_by(|a, b| natural::compare(&a.name, &b.name).is_le()));
                set.ignored.sort_by(|a, b| a.0.cmp(&b.0));
                // Which of two twins a message names depends on the order of the listing.
                let about = |case: &Case| {
                    let expected = case.expected().ok().map(|path| std::fs::read(path).unwrap());
                    (case.name.clone(), case.input().into_owned(), expected, case.lacks_answer())
                };
                (set.cases.iter().map(about).collect::<Vec<_>>(), set.ignored)
            });
            prop_assert_eq!(fast, plain);
        }
    }
}
