//! A run's terms as it stores them: for a program to compare, and for a person to read.

use std::collections::BTreeMap;

use super::Plan;
use crate::exec::{Limits, paths};
use crate::model::terms::{Terms, Value};
use crate::model::units;
use crate::program;
use crate::text::show;

/// Every term by name. Two runs with equal conditions judge alike, on whichever machine.
pub(super) fn of(plan: &Plan) -> BTreeMap<String, String> {
    // What the settings say counts, and not where they were read from.
    let terms = Terms {
        settings: None,
        compile_time_limit: Some(plan.tools.settings.compile_time_limit),
        ..plan.problem.terms.with_defaults()
    };
    let stored = |value: Value| match value {
        Value::Switch(on) => on.to_string(),
        Value::Text(text) => show::lossless(text.as_encoded_bytes()).into_owned(),
        Value::Words(words) => shell_words::join(words),
        // A package may be unpacked anywhere, so a file goes by its name and its contents.
        Value::File(path) => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let hash = program::source_hash(std::slice::from_ref(&path));
            format!("{name} {}", hash.unwrap_or_default()).trim_end().to_owned()
        }
    };
    let entries = terms.entries().into_iter().map(|(name, value)| (name.into(), stored(value)));
    entries.chain([("languages".into(), plan.tools.languages_hash())]).collect()
}

/// The main terms in words.
pub(super) fn sentence(terms: &Terms) -> String {
    let (Limits { cpu, memory, output }, comparer) = (terms.limits(), terms.comparer());
    let (cpu, memory, output) = (units::limit(cpu), units::size(memory), units::size(output));
    let mut parts =
        vec![format!("{cpu} CPU, {memory} memory, {output} output"), comparer.mode.name().into()];
    parts.extend(comparer.ignore_case.then(|| "any case".into()));
    parts.extend(comparer.absolute_tolerance.map(|most| format!("absolute tolerance {most}")));
    parts.extend(comparer.relative_tolerance.map(|most| format!("relative tolerance {most}")));
    for (role, path) in [("checker", &terms.checker), ("interactor", &terms.interactor)] {
        parts.extend(path.as_ref().map(|path| format!("{role} {}", paths::name(path))));
    }
    parts.join(", ")
}
