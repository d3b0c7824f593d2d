//! The page of a run, and the page of one solution's part in it.

use std::borrow::Cow;
use std::io::{self, Write};

use foldhash::HashMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{comparison, html, tally};
use crate::model::evidence::Excerpt;
use crate::model::run::{SolutionInfo, short};
use crate::model::scoring::Scheme;
use crate::model::verification::Filing;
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

/// What the pages of a run share.
pub(crate) struct Common<'a> {
    /// The input of each case, where it was kept.
    inputs: HashMap<&'a str, &'a Excerpt>,
    /// The problem's own groups, in the order of a solution's results, with their points and cases.
    groups: Vec<(&'a str, Option<f64>, Vec<&'a str>)>,
    filings: &'a [Filing],
    most: Option<f64>,
}

impl<'a> Common<'a> {
    pub(crate) fn new(run: &'a Run) -> Self {
        let input = |row: &'a Row| Some((&*row.case, row.evidence.as_ref()?.input.as_ref()?));
        let groups = |scheme: &'a Scheme| {
            scheme.shown().into_iter().map(move |group| {
                let cases = scheme.cases_of(group).into_iter().map(|at| &*scheme.cases[at].case);
                let most = scheme.best(group).filter(|_| scheme.scored);
                (&*scheme.groups[group].name, most, cases.collect())
            })
        };
        Self {
            inputs: run.results.iter().filter_map(input).collect(),
            groups: run.scheme.iter().flat_map(groups).collect(),
            filings: run.verification.as_ref().map_or(&[], |it| &it.submissions),
            most: run.most_points(),
        }
    }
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

/// Writes a page that holds `rows` and `solutions`, and only the inputs that they fail on.
fn write(
    title: &'static str,
    mut about: Value,
    common: &Common,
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
        let input =
            common.inputs.get(name).copied().filter(|_| !is_withheld && failed.contains(name));
        (show::line(name), input.map(Shown), is_withheld)
    });
    let solution = |it: &SolutionInfo| {
        // In a contest each solution has the groups of its own problem, which are no columns here.
        let groups = &it.groups[..it.groups.len().min(common.groups.len())];
        let filing = common.filings.iter().find(|filing| *filing.name == *it.name);
        json!({
            "name": show::line(&it.name),
            "id": it.id.as_deref().map(show::line),
            "late": it.late,
            "notes": it.notes.iter().map(|note| show::line(note)).collect::<Vec<_>>(),
            "score": it.score,
            "scores": groups.iter().map(|group| group.score).collect::<Vec<_>>(),
            "filed": filing.map(|it| (show::line(&it.filed_as), it.as_filed)),
            "blocked": groups.iter().map(|group| group.blocked).collect::<Vec<_>>(),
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
    if !common.groups.is_empty() {
        let place = |case: &&str| part.case_places.get(case).copied();
        let placed = |(name, most, cases): &(&str, Option<f64>, Vec<&str>)| Group {
            name: show::line(name).into_owned().into(),
            most: *most,
            cases: cases.iter().filter_map(place).collect(),
        };
        groups = common.groups.iter().map(placed).collect();
    }
    about["most"] = json!(common.most);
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
        "by_cpu": tally::has_cpu_times(run),
        "packages": run.verification.as_ref().map(|found| super::verification::for_page(run, found)),
        "baseline": run.baseline.as_ref().map(|changes| changes.lists()),
        "speed": run.comparison.as_ref().map(|found| json!({
            "status": comparison::status(found.outcome),
            "sentences": comparison::sentences(run, found),
            "movers": found.cases.iter().take(comparison::MOVERS).map(|it| [it.case.to_string(), it.cpu.to_string()]).collect::<Vec<_>>(),
        })),
    });
    let rows: Vec<&Row> = run.results.iter().collect();
    write("simgrade results", about, &Common::new(run), (&run.solutions, &rows), &|_| false, out)
}

/// The page for the author of `solution`, whose results are `rows`.
pub(crate) fn feedback(
    run: &Run,
    common: &Common,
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
        "by_cpu": rows.iter().any(|row| tally::shown_cpu_time(run, row).is_some()),
    });
    write(FEEDBACK_TITLE, about, common, (std::slice::from_ref(solution), rows), is_withheld, out)
}
