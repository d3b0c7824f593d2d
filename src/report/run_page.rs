//! The page of a run, and the page of one solution's part in it.

use std::borrow::Cow;
use std::io::{self, Write};

use foldhash::HashMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{comparison, html, tally};
use crate::model::evidence::Excerpt;
use crate::model::run::{SolutionInfo, short};
use crate::model::{Row, Run, Status, Verdict};
use crate::text::show;

/// The title of a student's page, by which an earlier one is known.
pub(crate) const FEEDBACK_TITLE: &str = "simgrade feedback";

/// The bytes that a page spends on the context of rows that have no evidence.
const CONTEXT_BUDGET: usize = 4 << 20;

const SCRIPT: &str = concat!(
    include_str!("pages/listing.js"),
    include_str!("pages/failure.js"),
    include_str!("pages/run.js")
);

/// Tells by its name whether nothing may be shown of a case but its verdict and measurements.
pub(crate) type IsWithheld<'a> = &'a dyn Fn(&str) -> bool;

/// The input of each case, where it was kept.
pub(crate) type Inputs<'a> = HashMap<&'a str, &'a Excerpt>;

pub(crate) fn inputs(run: &Run) -> Inputs<'_> {
    let rows = run.results.iter();
    rows.filter_map(|row| Some((&*row.case, row.evidence.as_ref()?.input.as_ref()?))).collect()
}

/// An excerpt as an array, safe to show.
struct Shown<'a>(&'a Excerpt);

impl Serialize for Shown<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Excerpt { lines_before, bytes_before, bytes_after, .. } = self.0;
        let safe = |piece| show::lines(piece).replace('\u{A0}', "\\u{a0}");
        let pieces: Vec<_> = self.0.pieces().into_iter().map(safe).collect();
        (pieces, lines_before, bytes_before, bytes_after).serialize(serializer)
    }
}

/// Some rows of a run. Each is written as an array, which keeps a page of 100,000 small.
#[derive(Default)]
struct Part<'a> {
    rows: &'a [&'a Row],
    /// Each case, and whether it is withheld.
    cases: Vec<(&'a str, bool)>,
    case_places: HashMap<&'a str, usize>,
    solution_places: HashMap<&'a str, usize>,
}

impl Serialize for Part<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut room = CONTEXT_BUDGET;
        serializer.collect_seq(self.rows.iter().map(|row| {
            let case = self.case_places[&*row.case];
            // A compiler has not seen the case, so its message gives nothing away.
            let is_open = !self.cases[case].1 || row.verdict == Some(Verdict::CompileError);
            let failure = row.evidence.as_ref().filter(|_| is_open);
            let wants_context = is_open && failure.is_none_or(|it| it.output.is_none());
            let left = room.checked_sub(row.context.len()).filter(|_| wants_context);
            room = left.unwrap_or(room);
            let detail = match row.went_wrong() {
                _ if is_open => show::line(&row.detail),
                true => Cow::Borrowed("withheld"),
                false => Cow::Borrowed(""),
            };
            (
                case,
                self.solution_places[&*row.solution],
                row.status,
                row.code(),
                row.time_us,
                row.cpu_us,
                row.memory_kib,
                row.score,
                detail,
                show::lines(if left.is_some() { &row.context } else { "" }),
                failure.map(|it| {
                    [&it.expected, &it.output, &it.stderr].map(|it| it.as_ref().map(Shown))
                }),
            )
        }))
    }
}

#[derive(Serialize)]
struct Group<'a> {
    name: Cow<'a, str>,
    /// The most that it can score.
    most: Option<f64>,
    cases: Vec<usize>,
}

impl<'a> Part<'a> {
    fn new(rows: &'a [&'a Row], solutions: &'a [SolutionInfo], is_withheld: IsWithheld) -> Self {
        let solution_places = solutions.iter().map(|it| &*it.name).zip(0..).collect();
        let mut part = Self { rows, solution_places, ..Self::default() };
        for row in rows {
            part.case_places.entry(&row.case).or_insert_with(|| {
                part.cases.push((&row.case, is_withheld(&row.case)));
                part.cases.len() - 1
            });
        }
        part
    }

    /// The cases by `key`, in order of first appearance.
    fn groups(&self, key: impl Fn(&'a Row) -> &'a str) -> Vec<Group<'a>> {
        let (mut groups, mut places) = (Vec::new(), HashMap::default());
        let mut is_placed = vec![false; self.cases.len()];
        for row in self.rows {
            let case = self.case_places[&*row.case];
            if !std::mem::replace(&mut is_placed[case], true) {
                let place = *places.entry(key(row)).or_insert_with(|| {
                    groups.push(Group { name: show::line(key(row)), most: None, cases: vec![] });
                    groups.len() - 1
                });
                groups[place].cases.push(case);
            }
        }
        groups
    }
}

/// Writes a page that holds `rows` and `solutions`, and only the `inputs` that they fail on.
fn write(
    title: &'static str,
    about: Value,
    inputs: &Inputs,
    (solutions, rows): (&[SolutionInfo], &[&Row]),
    is_withheld: IsWithheld,
    out: &mut dyn Write,
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Data<'a> {
        about: Value,
        solutions: Vec<Value>,
        cases: Vec<(Cow<'a, str>, Option<Shown<'a>>, bool)>,
        problems: Vec<Group<'a>>,
        groups: Vec<Group<'a>>,
        rows: &'a Part<'a>,
    }
    let part = Part::new(rows, solutions, is_withheld);
    let failed: foldhash::HashSet<&str> =
        rows.iter().filter(|row| row.status == Status::Fail).map(|row| &*row.case).collect();
    let cases = part.cases.iter().map(|&(name, is_withheld)| {
        let input = inputs.get(name).copied().filter(|_| !is_withheld && failed.contains(name));
        (show::line(name), input.map(Shown), is_withheld)
    });
    let solution = |it: &SolutionInfo| {
        json!({
            "name": show::line(&it.name),
            "id": null,
            "late": null,
            "notes": [],
            "score": null,
            "scores": [],
            "compile_error": it.compile_error.as_deref().map(show::lines),
        })
    };
    let has_games = rows.iter().any(|row| row.problem.is_some());
    let problems = part.groups(|row| {
        row.problem.as_deref().unwrap_or(if has_games { "other" } else { "all cases" })
    });
    let mut groups = part.groups(|row| tally::group(&row.case));
    let says_no_more = groups.iter().map(|it| &it.cases).eq(problems.iter().map(|it| &it.cases));
    if groups.len() < 2 || (says_no_more && solutions.len() == 1) {
        groups.clear();
    }
    let data = Data {
        about,
        solutions: solutions.iter().map(solution).collect(),
        cases: cases.collect(),
        problems,
        groups,
        rows: &part,
    };
    html::styled_page(title, include_str!("pages/run.css"), SCRIPT, &data, out)
}

pub(crate) fn whole(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    let commit = run.commit.as_ref().map(|it| {
        format!(", commit {}{}", short(&it.hash), if it.dirty { " with changes" } else { "" })
    });
    let (word, status) = tally::outcome(run);
    let about = json!({
        "outcome": word,
        "status": status,
        "totals": tally::totals(run),
        "origin": format!("{} on {}{}", run.started, run.machine.cpu, commit.unwrap_or_default()),
        "baseline": run.baseline.as_ref().map(|changes| changes.lists()),
        "speed": run.comparison.as_ref().map(|found| json!({
            "status": comparison::status(found.outcome),
            "sentences": comparison::sentences(run, found),
            "movers": found.cases.iter().take(comparison::MOVERS).map(|it| [it.case.to_string(), it.cpu.to_string()]).collect::<Vec<_>>(),
        })),
    });
    let rows: Vec<&Row> = run.results.iter().collect();
    write("simgrade results", about, &inputs(run), (&run.solutions, &rows), &|_| false, out)
}

/// The page for the author of `solution`, whose results are `rows`.
pub(crate) fn feedback(
    run: &Run,
    inputs: &Inputs,
    solution: &SolutionInfo,
    rows: &[&Row],
    is_withheld: IsWithheld,
    out: &mut dyn Write,
) -> io::Result<()> {
    let count = |status| rows.iter().filter(|row| row.status == status).count();
    let (word, status) = match [Status::Fail, Status::Pass].map(count) {
        [(1..), _] => ("FAIL", Status::Fail),
        [_, passed] if passed == rows.len() => ("PASS", Status::Pass),
        _ => ("INCOMPLETE", Status::Error),
    };
    let about = json!({
        "outcome": word,
        "status": status,
        "totals": format!("{} of {} passed", count(Status::Pass), show::count(rows.len(), "case")),
        "origin": format!("Graded at {}", run.started),
    });
    write(FEEDBACK_TITLE, about, inputs, (std::slice::from_ref(solution), rows), is_withheld, out)
}
