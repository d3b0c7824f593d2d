//! The Kattis problem package format: legacy, 2025-09, and the drafts between them.

mod constants;
mod data;
mod glob;
mod grading;
mod submissions;

use std::path::{Path, PathBuf};
use std::time::Duration;

use constants::Constants;

use super::yaml::{self, Field};
use super::{Format, Margins, Package, Root, Validator};
use crate::model::Result;
use crate::model::terms::{Protocol, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Version {
    Legacy,
    /// Such packages have the keys of either of the others.
    Draft,
    Current,
}

const VERSIONS: &[(&str, Version)] = &[
    ("legacy", Version::Legacy),
    ("legacy-icpc", Version::Legacy),
    ("2023-07-draft", Version::Draft),
    ("2023-07", Version::Draft),
    ("2025-09-draft", Version::Draft),
    ("2025-09", Version::Current),
];

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "problem_format_version", "type", "name", "uuid", "version", "author", "credits", "source",
    "source_url", "license", "rights_owner", "embargo_until", "limits", "validation",
    "validator_flags", "grading", "scoring", "keywords", "languages", "allow_file_writing",
    "constants",
];
#[rustfmt::skip]
const LIMIT_KEYS: &[&str] = &[
    "time_multiplier", "time_safety_margin", "time_multipliers", "time_limit", "time_resolution",
    "memory", "output", "code", "compilation_time", "compilation_memory", "validation_time",
    "validation_memory", "validation_output", "validation_passes",
];

/// Endings of the files that lie beside programs and are none.
const NOT_PROGRAMS: &[&str] = &["md", "txt", "yaml", "yml", "h", "hpp", "class", "pyc", "o", "exe"];

const SECONDS: std::ops::RangeInclusive<f64> = 0.001..=86_400.0;

/// What `problem.yaml` says the problem is.
#[derive(Default)]
struct Kind {
    scoring: bool,
    interactive: bool,
    /// Whether it says that it has a checker of its own, or that it has none.
    custom: Option<bool>,
    /// Whether its checker gives each accepted case its score.
    checker_scores: bool,
}

/// What the parts of the loader share.
struct Loader {
    root: Root,
    version: Version,
    kind: Kind,
    /// `problem.yaml`.
    meta: Field,
    constants: Constants,
    has_checker: bool,
    validators: Vec<Validator>,
    notes: Vec<String>,
}

pub(super) fn load(root: Root) -> Result<Package> {
    let text = root.read("problem.yaml", yaml::SIZE_LIMIT)?.unwrap_or_default();
    let meta = Field::parse(&root.name("problem.yaml"), &text)?;
    let mut loader = Loader {
        version: meta.get("problem_format_version")?.choice(VERSIONS)?.unwrap_or(Version::Legacy),
        kind: Kind::read(&meta)?,
        constants: Constants::read(&meta.get("constants")?)?,
        notes: meta.unknown_keys(KEYS)?,
        has_checker: false,
        validators: Vec::new(),
        meta,
        root,
    };
    let (mut terms, margins) = loader.limits()?;
    let checker = loader.checker()?;
    loader.has_checker = checker.is_some();
    terms.checker_protocol = checker.is_some().then_some(Protocol::Kattis);
    *(if loader.kind.interactive { &mut terms.interactor } else { &mut terms.checker }) = checker;
    for path in loader.programs_in(&["input_validators", "input_format_validators"])? {
        let (name, path) = (loader.root.name(&path), loader.root.program(&path)?);
        loader.validators.push(Validator { name, path, valid: &[42] });
    }
    for unused in ["static_validator", "answer_validators"] {
        if !loader.root.list(unused)?.is_empty() {
            loader.note(unused, "it is not run");
        }
    }

    let data = data::read(&mut loader)?;
    let filed = submissions::read(&mut loader, &data)?;
    terms.reference = filed.model;
    let include = match loader.root.list("include")?.is_empty() {
        true => None,
        false => Some(loader.root.program("include")?),
    };
    Ok(Package {
        format: Format::Kattis,
        root: loader.root,
        terms,
        tests: data.tests,
        scheme: data.scheme,
        validators: loader.validators,
        probes: data.probes,
        submissions: filed.submissions,
        exhaustive: filed.exhaustive,
        margins,
        include,
        resources: Vec::new(),
        constants: loader.constants.into_pairs(),
        notes: loader.notes,
    })
}

impl Kind {
    fn read(meta: &Field) -> Result<Self> {
        let mut kind = Self::default();
        let refuse = |field: &Field, word: &str| {
            Err(field.error(&format!("{word} problems are not supported")))
        };
        let field = meta.get("type")?;
        for word in field.words()? {
            match &*word {
                "pass-fail" => {}
                "scoring" => kind.scoring = true,
                "interactive" => kind.interactive = true,
                "multi-pass" | "submit-answer" => return refuse(&field, &word),
                _ => return Err(field.expected("pass-fail, scoring or interactive", &word)),
            }
        }
        let field = meta.get("validation")?;
        let words = match field.is_map() {
            // An early draft had `validation: {interactive: true}`.
            true => {
                let entries = field.entries()?.into_iter();
                let on = entries.filter(|(_, value)| !matches!(value.text(), Ok(Some("false"))));
                on.map(|(key, _)| key.to_owned()).collect()
            }
            false => field.words()?,
        };
        for word in words {
            match &*word {
                "default" => kind.custom = Some(false),
                "custom" => kind.custom = Some(true),
                "score" | "scoring" => kind.checker_scores = true,
                "interactive" => kind.interactive = true,
                "multi-pass" | "multipass" => return refuse(&field, "multi-pass"),
                _ => return Err(field.expected("default, custom, score or interactive", &word)),
            }
        }
        Ok(kind)
    }
}

impl Loader {
    fn note(&mut self, path: impl AsRef<Path>, words: &str) {
        self.notes.push(self.root.error(path, words).to_string());
    }

    /// The YAML file at `path`, with the constants filled in; `None` if there is none.
    fn yaml(&self, path: &Path) -> Result<Option<Field>> {
        let Some(text) = self.root.read(path, yaml::SIZE_LIMIT)? else { return Ok(None) };
        let filled = self.constants.fill(&text).map_err(|why| self.root.error(path, why))?;
        Field::parse(&self.root.name(path), &filled).map(Some)
    }

    fn limits(&mut self) -> Result<(Terms, Margins)> {
        let limits = self.meta.get("limits")?;
        self.notes.extend(limits.unknown_keys(LIMIT_KEYS)?);
        let time = |key: &str| -> Result<_> {
            let seconds = limits.get(key)?.number(SECONDS, "seconds, from 0.001 to 86400")?;
            Ok(seconds.map(Duration::from_secs_f64))
        };
        let size = |key: &str, usual: f64| -> Result<_> {
            let mebibytes = limits.get(key)?.number(0.001..=1e9, "a number of MiB above 0")?;
            Ok(Some((mebibytes.unwrap_or(usual) * 1_048_576.0) as u64))
        };
        let factor = |new: &str, old: &str| -> Result<_> {
            let read = |field: Field| field.number(1.0..=1e4, "a factor from 1 to 10000");
            Ok(read(limits.get("time_multipliers")?.get(new)?)?.or(read(limits.get(old)?)?))
        };
        let usual = match self.version {
            Version::Legacy => Margins { below: 5.0, above: 2.0, ..Margins::default() },
            _ => Margins::default(),
        };
        let margins = Margins {
            below: factor("ac_to_time_limit", "time_multiplier")?.unwrap_or(usual.below),
            above: factor("time_limit_to_tle", "time_safety_margin")?.unwrap_or(usual.above),
            resolution: time("time_resolution")?.unwrap_or(usual.resolution),
        };
        let terms = Terms {
            time_limit: match time("time_limit")? {
                None => self.time_limit_beside()?,
                stated => stated,
            },
            // The format leaves these to the judge, and calls these values typical.
            memory_limit: size("memory", 2048.0)?,
            output_limit: size("output", 8.0)?,
            compile_time_limit: time("compilation_time")?.or(Some(Duration::from_secs(60))),
            ..Terms::default()
        };
        Ok((terms, margins))
    }

    /// The time limit in one of the files that DOMjudge and its tools add.
    fn time_limit_beside(&self) -> Result<Option<Duration>> {
        for file in [".timelimit", "domjudge-problem.ini"] {
            let Some(text) = self.root.read(file, yaml::SIZE_LIMIT)? else { continue };
            let value = match file {
                ".timelimit" => Some(&*text),
                _ => text.lines().find_map(|line| {
                    line.split_once('=').filter(|(key, _)| key.trim() == "timelimit").map(|it| it.1)
                }),
            };
            let value = value.unwrap_or_default().trim().trim_matches(['"', '\'']);
            if !value.is_empty() {
                let seconds = value.parse().ok().filter(|seconds| SECONDS.contains(seconds));
                let cause = "timelimit: expected seconds, from 0.001 to 86400";
                let seconds = seconds.ok_or_else(|| self.root.error(file, cause))?;
                return Ok(Some(Duration::from_secs_f64(seconds)));
            }
        }
        Ok(None)
    }

    /// The files and folders in `folders`, each of which is a program.
    fn programs_in(&self, folders: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
        let mut programs = Vec::new();
        for folder in folders {
            for entry in self.root.list(folder)? {
                let ending = entry.name.rsplit_once('.').map_or("", |(_, ending)| ending);
                let is_program = match entry.is_folder {
                    true => !self.root.list(&entry.path)?.is_empty(),
                    false => !NOT_PROGRAMS.contains(&ending) && entry.name != "README",
                };
                programs.extend(is_program.then_some(entry.path));
            }
        }
        Ok(programs)
    }

    fn checker(&mut self) -> Result<Option<PathBuf>> {
        // `output_validator` is the program, unless all that it holds is a folder.
        let mut found = match &self.root.list("output_validator")?[..] {
            [] => self.programs_in(&["output_validators"])?,
            [only] if only.is_folder => vec![only.path.clone()],
            _ => vec!["output_validator".into()],
        };
        let wanted = self.kind.interactive || self.kind.custom == Some(true);
        let by_default = self.version != Version::Legacy && self.kind.custom.is_none();
        if !wanted && !by_default {
            for unused in found.drain(..) {
                self.note(
                    unused,
                    "it is not used, since problem.yaml does not say `validation: custom`",
                );
            }
        }
        match &found[..] {
            [] if wanted => {
                let field = self.meta.any_of(&["validation", "type"])?;
                let cause = "the problem needs an output validator, and the package has none";
                Err(field.as_ref().unwrap_or(&self.meta).error(cause))
            }
            [] => Ok(None),
            [only] => self.root.program(only).map(Some),
            _ => Err(self
                .root
                .error("output_validators", "more than one output validator is not supported")),
        }
    }
}
