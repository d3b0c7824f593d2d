//! Scores and groups, as the reports of a run word them.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::markdown;
use super::screen::{BAD, Cell, DIM, GOOD, ODD, PLAIN, Screen, WIDTH, cell, style_of};
use crate::model::run::SolutionInfo;
use crate::model::scoring::{GroupResult, points};
use crate::model::{Run, Verdict};

/// "30/100", "30", or "-" for no score.
pub(super) fn out_of(score: Option<f64>, most: Option<f64>) -> String {
    let most = most.map(|most| format!("/{}", points(most))).unwrap_or_default();
    score.map_or("-".into(), |score| points(score) + &most)
}

/// The score of a run's only solution, as in "; score 30/100".
pub(super) fn sole(run: &Run) -> String {
    match &run.solutions[..] {
        [only] if only.score.is_some() => {
            format!("; score {}", out_of(only.score, run.most_points()))
        }
        _ => String::new(),
    }
}

/// A group's name, without the `secret/` that all of a Kattis package's have.
pub(super) fn group_name(group: &GroupResult) -> &str {
    group.name.strip_prefix("secret/").unwrap_or(&group.name)
}

/// A group's points if it got any, and otherwise its verdict.
pub(super) fn group_cell(group: &GroupResult) -> Cell {
    let Some(verdict) = group.verdict.filter(|_| !group.blocked) else { return ("-".into(), DIM) };
    match group
        .score
        .filter(|&score| score != 0.0 || (verdict == Verdict::Accepted && group.most != Some(0.0)))
    {
        Some(score) if group.most.is_some_and(|most| score != most) => (short(score), ODD),
        Some(score) => (short(score), style_of(verdict.status())),
        None => (verdict.code().into(), style_of(verdict.status())),
    }
}

/// A score that fits a narrow column.
pub(super) fn short(score: f64) -> String {
    points((score * 100.0).round() / 100.0)
}

/// The name, the verdict and the score of each group of `solution`, and why it did not run.
pub(super) fn group_rows(solution: &SolutionInfo) -> Vec<Vec<Cell>> {
    let row = |group: &GroupResult| {
        let verdict = match group.verdict.filter(|_| !group.blocked) {
            Some(verdict) => (verdict.code().into(), style_of(verdict.status())),
            None => ("-".into(), DIM),
        };
        let style = match (group.score, group.most) {
            (Some(score), Some(most)) if most != 0.0 => {
                if score == most {
                    GOOD
                } else {
                    BAD
                }
            }
            _ => PLAIN,
        };
        let why = if group.blocked { "a group that it requires failed" } else { "" };
        vec![
            cell(&group.name),
            verdict,
            (out_of(group.score, group.most), style),
            (why.into(), DIM),
        ]
    };
    solution.groups.iter().map(row).collect()
}

/// A table with a column for each of `groups`, between the columns `before` and `after`. If the
/// groups' names do not fit, they are numbered; if that does not either, they are left out.
pub(super) fn by_groups(
    screen: &mut Screen,
    (before, groups, after): (&[&str], &[GroupResult], &[&str]),
    mut rows: Vec<Vec<Cell>>,
) {
    /// The room that the first column keeps, if it has use for it.
    const LEAST_FOR_NAMES: usize = 34;
    let fits = |headings: &[String], rows: &[Vec<Cell>]| {
        let width = |at: usize| {
            rows.iter()
                .map(|row| row[at].0.width())
                .fold(headings[at].trim_start_matches('<').width(), usize::max)
        };
        width(0).min(LEAST_FOR_NAMES) + (1..headings.len()).map(|at| 2 + width(at)).sum::<usize>()
            <= WIDTH
    };
    let with = |middle: Vec<String>| -> Vec<String> {
        let owned = |names: &[&str]| names.iter().map(|&it| it.to_owned()).collect::<Vec<_>>();
        [owned(before), middle, owned(after)].concat()
    };
    // A heading that starts with `<` would be taken for an alignment.
    let mut headings = with(groups.iter().map(|it| group_name(it).replace('<', "‹")).collect());
    let mut legend = String::new();
    if !fits(&headings, &rows) {
        let first = usize::from(groups.first().is_none_or(|it| it.name != "sample"));
        let names: Vec<_> =
            (first..).zip(groups).map(|(at, it)| format!("{at} {}", group_name(it))).collect();
        legend = format!("Groups: {}", names.join(", "));
        headings = with((first..first + groups.len()).map(|at| at.to_string()).collect());
    }
    if !fits(&headings, &rows) {
        legend = "The groups do not fit here; the HTML and the JSON have them.".into();
        headings = with(Vec::new());
        rows.iter_mut().for_each(|row| drop(row.drain(before.len()..before.len() + groups.len())));
    }
    screen.table(&headings.iter().map(String::as_str).collect::<Vec<_>>(), rows);
    if !legend.is_empty() && !groups.is_empty() {
        screen.labelled(("", DIM), &legend, 2);
    }
}

fn solution_rows(run: &Run) -> Vec<Vec<Cell>> {
    let groups = run.solutions.first().map_or(0, |first| first.groups.len());
    let row = |it: &SolutionInfo| {
        let score = cell(it.score.map_or("-".into(), short));
        [cell(&it.name)]
            .into_iter()
            .chain(it.groups.iter().map(group_cell))
            .chain([score])
            .collect()
    };
    run.solutions.iter().filter(|it| it.groups.len() == groups).map(row).collect()
}

/// The groups of one solution, or the scores of several. Returns whether there were any to show.
pub(super) fn terminal(run: &Run, screen: &mut Screen) -> bool {
    let height = screen.height();
    match &run.solutions[..] {
        _ if !run.is_scored() => {}
        [only] if !only.groups.is_empty() => {
            screen.gap();
            screen.table(&["<group", "verdict", "score", "<"], group_rows(only));
        }
        [first, _, ..] => {
            screen.gap();
            by_groups(screen, (&["<solution"], &first.groups, &["score"]), solution_rows(run));
        }
        _ => {}
    }
    screen.height() > height
}

/// Like [`by_groups`], in Markdown.
pub(super) fn markdown_by_groups(
    out: &mut dyn Write,
    (before, groups, after): (&[&str], &[GroupResult], &[&str]),
    mut rows: Vec<Vec<Cell>>,
) -> io::Result<()> {
    const MOST_GROUPS: usize = 20;
    let shown = groups.len().min(MOST_GROUPS);
    let names: Vec<_> = groups[..shown].iter().map(|it| markdown::inert(group_name(it))).collect();
    let headings = [before, &names.iter().map(String::as_str).collect::<Vec<_>>(), after].concat();
    rows.iter_mut()
        .for_each(|row| drop(row.drain(before.len() + shown..before.len() + groups.len())));
    markdown::table(out, &headings, rows.into_iter().map(texts))
}

fn texts(row: Vec<Cell>) -> Vec<String> {
    row.into_iter().map(|(text, _)| text).collect()
}

pub(super) fn markdown(run: &Run, out: &mut dyn Write) -> io::Result<()> {
    match &run.solutions[..] {
        _ if !run.is_scored() => Ok(()),
        [only] if !only.groups.is_empty() => {
            writeln!(out, "\n### Scores")?;
            let rows = group_rows(only).into_iter().map(texts);
            markdown::table(out, &["<group", "verdict", "score", "<"], rows)
        }
        [first, _, ..] => {
            writeln!(out, "\n### Scores")?;
            markdown_by_groups(out, (&["<solution"], &first.groups, &["score"]), solution_rows(run))
        }
        _ => Ok(()),
    }
}
