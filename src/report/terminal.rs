//! The summary of a run. It fits one screen, but for a row for each of many solutions.

use unicode_width::UnicodeWidthStr;

use super::screen::{
    BAD, BOLD, Cell, DIM, GOOD, ODD, PLAIN, Screen, WIDTH, cell, flagged, safe, style_of,
};
use super::tally::{self, Tally};
use super::{class, comparison};
use super::{scores, verification};
use crate::model::run::{Changes, Kind};
use crate::model::{Remark, Row, Run, Status, Verdict, units};
use crate::text::show;

/// A screen of 24 lines, less the command and the next prompt.
const HEIGHT: usize = 22;
/// The failures get at least this many lines, whatever else there is.
const LEAST_FOR_FAILURES: usize = 6;

/// `footer` comes last, and counts towards the height.
pub(crate) fn summary(run: &Run, footer: Screen) -> Screen {
    if let Some(found) = &run.verification {
        return verification::terminal(run, found, footer);
    }
    let many = run.solutions.len() > 1 || class::is_class(run);
    let mut screen = Screen::default();
    if many {
        solutions(run, &mut screen)
    } else {
        problems(run, &mut screen)
    }
    class::notes(run, &mut screen);
    let shows_groups = scores::terminal(run, &mut screen);

    let mut end = Screen::default();
    if let Some(changes) = &run.baseline {
        baseline(changes, many, &mut end);
    }
    speed(run, &mut end);
    let unofficial =
        run.results.iter().filter(|row| row.remark == Some(Remark::Unofficial)).count();
    if unofficial > 0 {
        end.text(&format!(
            "Note: {} {}; the CSV says how.",
            show::count(unofficial, "input"),
            Row::UNOFFICIAL
        ));
    }
    if let count @ 1.. = run.results.iter().filter(|row| row.cached).count() {
        end.text(&format!(
            "Cached: {} reused, with the times measured then.",
            show::count(count, "result")
        ));
    }
    let (word, status) = tally::outcome(run);
    // Whoever forgot --solution must not take this for their own program's result.
    let is_builtin = matches!(&run.solutions[..], [only] if &*only.name == Row::BUILTIN);
    let whose = if is_builtin { " (built-in simulators)" } else { "" };
    end.labelled((word, style_of(status)), &format!(": {}{whose}", tally::totals(run)), 2);
    end.append(footer);

    let failures = tally::failures(run);
    let room = |screen: &Screen| HEIGHT.saturating_sub(screen.height() + end.height() + 2);
    let reserved = if failures.is_empty() { 0 } else { LEAST_FOR_FAILURES + 1 };
    if !many {
        let slowest = if run.kind == Kind::Bench && run.comparison.is_none() { 10 } else { 3 };
        if !shows_groups {
            folders(run, room(&screen).saturating_sub(reserved), &mut screen);
        }
        slowest_cases(run, room(&screen).saturating_sub(reserved + 1).min(slowest), &mut screen);
    }
    first_failures(
        run,
        &failures,
        room(&screen).max(LEAST_FOR_FAILURES + if many { 4 } else { 0 }),
        &mut screen,
    );
    screen.gap();
    screen.append(end);
    screen
}

fn counts(tally: &Tally) -> Vec<Cell> {
    let [passed, failed, errors] =
        [(Status::Pass, GOOD), (Status::Fail, BAD), (Status::Error, ODD)]
            .map(|(status, style)| flagged(tally.count(status), style));
    vec![cell(tally.name), passed, failed, errors]
}

fn problems(run: &Run, screen: &mut Screen) {
    let measured = run.results.iter().any(|row| row.memory_kib.is_some());
    let headings = [
        "<problem",
        "passed",
        "failed",
        "errors",
        "median",
        "p95",
        tally::longest_heading(run),
        "memory",
    ];
    let row = |tally: &Tally| {
        let memory = measured.then(|| cell(tally.shown_memory()));
        counts(tally).into_iter().chain(tally.shown_times().map(cell)).chain(memory).collect()
    };
    screen.table(
        &headings[..7 + usize::from(measured)],
        tally::by_problem(run).iter().map(row).collect(),
    );
}

/// The folder, with its `/`, that all the solutions lie in, if some names are too long with it.
fn folder_to_leave_out(run: &Run) -> &str {
    const ROOM: usize = 30;
    let names = || run.solutions.iter().map(|solution| &*solution.name);
    let long = names().find(|name| name.width() > ROOM).unwrap_or_default();
    let mut folders = long.rmatch_indices('/').map(|(at, _)| &long[..=at]);
    folders.find(|folder| names().all(|name| name.starts_with(folder))).unwrap_or_default()
}

fn solutions(run: &Run, screen: &mut Screen) {
    let folder = folder_to_leave_out(run);
    let row = |tally: &Tally| {
        let passed = tally.count(Status::Pass);
        let [median, _, longest] = tally.shown_times().map(cell);
        let passed =
            (format!("{passed}/{}", tally.rows), if passed == tally.rows { GOOD } else { BAD });
        vec![
            cell(tally.name.strip_prefix(folder).unwrap_or(tally.name)),
            passed,
            median,
            longest,
            cell(tally.shown_memory()),
            cell(tally.shown_verdicts()),
        ]
    };
    let headings =
        ["<solution", "passed", "median", tally::longest_heading(run), "memory", "<verdicts"];
    screen.table(&headings, tally::by_solution(run).iter().map(row).collect());
}

fn folders(run: &Run, room: usize, screen: &mut Screen) {
    let mut tallies = tally::by_folder(run);
    if tallies.is_empty() {
        return;
    }
    let total = tallies.len();
    let most = room.saturating_sub(1).max(4);
    if total > most {
        tallies.sort_by_key(|tally| tally.verdicts.is_empty());
        tallies.truncate(most - 1);
    }
    screen.gap();
    let row = |tally: &Tally| {
        counts(tally)
            .into_iter()
            .chain([cell(&tally.shown_times()[2]), cell(tally.shown_verdicts())])
            .collect()
    };
    screen.table(
        &["<folder", "passed", "failed", "errors", tally::longest_heading(run), "<"],
        tallies.iter().map(row).collect(),
    );
    if total > most {
        screen.block(
            &format!("… and {}", show::count(total - tallies.len(), "more folder")),
            0,
            1,
            DIM,
        );
    }
}

fn slowest_cases(run: &Run, most: usize, screen: &mut Screen) {
    let mut rows: Vec<&Row> = run.results.iter().filter(|row| row.time_us.is_some()).collect();
    if most == 0 || rows.is_empty() || (rows.len() == 1 && run.kind == Kind::Grade) {
        return;
    }
    let taken = |row: &Row| tally::shown_cpu_time(run, row).or(row.time_us);
    let slower = |a: &&Row, b: &&Row| {
        taken(b)
            .partial_cmp(&taken(a))
            .unwrap_or(std::cmp::Ordering::Equal)
            .then_with(|| a.case.cmp(&b.case))
    };
    if rows.len() > most {
        rows.select_nth_unstable_by(most, slower);
        rows.truncate(most);
    }
    rows.sort_by(slower);
    let time = |time: Option<f64>| cell(time.map_or("-".into(), units::time));
    screen.gap();
    if run.kind == Kind::Grade {
        return screen.table(
            &["<slowest", if tally::has_cpu_times(run) { "CPU time" } else { "time" }],
            rows.iter().map(|row| vec![cell(&row.case), time(taken(row))]).collect(),
        );
    }
    let row =
        |row: &&Row| {
            let spread =
                row.timing.as_ref().filter(|it| it.rounds > 1).zip(row.cpu_us).map(|(it, cpu)| {
                    format!("±{:.1}%", 50.0 * (it.cpu_high_us - it.cpu_low_us) / cpu)
                });
            let rounds = row.timing.as_ref().map_or(1, |timing| timing.rounds);
            vec![
                cell(&row.case),
                time(row.time_us),
                time(row.cpu_us),
                cell(spread.unwrap_or("-".into())),
                cell(rounds),
            ]
        };
    screen.table(
        &["<slowest", "median", "median CPU", "spread", "rounds"],
        rows.iter().map(row).collect(),
    );
}

fn failure(run: &Run, row: &Row, context_lines: usize) -> Screen {
    let mut screen = Screen::default();
    let compile_error = run
        .solutions
        .iter()
        .find(|it| it.name == row.solution)
        .and_then(|it| it.compile_error.as_ref());
    let compile_error = compile_error.filter(|_| row.verdict == Some(Verdict::CompileError));
    let names = |part: &str, columns: usize| show::tail(&safe(part), columns);
    let subject = match compile_error {
        Some(_) => names(&row.solution, WIDTH - 4),
        None if run.solutions.len() > 1 && row.verdict != Some(Verdict::BadCase) => {
            format!("{} on {}", names(&row.solution, 38), names(&row.case, 34))
        }
        None => names(&row.case, WIDTH - 4),
    };
    screen.line(&[(&format!("{:4}", row.code()), style_of(row.status)), (&subject, BOLD)]);
    match compile_error {
        Some(message) if context_lines > 0 => screen.block(message, 4, 2 * context_lines, PLAIN),
        _ => {
            screen.labelled(("    ", PLAIN), &row.detail, 4);
            screen.block(&row.context, 4, context_lines, DIM);
        }
    }
    screen
}

fn first_failures(run: &Run, failures: &[&Row], room: usize, screen: &mut Screen) {
    let mut part = Screen::default();
    let mut shown = 0;
    for row in failures {
        // Only the first has its context, and only where the detail does not say it all.
        let wants_context = shown == 0
            && run.solutions.len() == 1
            && (&*row.solution != Row::BUILTIN || failures.len() == 1);
        let mut next = failure(run, row, if wants_context { 7 } else { 0 });
        let left = room.saturating_sub(part.height() + usize::from(shown + 1 < failures.len()));
        if shown > 0 && next.height() > left {
            break;
        }
        next.cut(left);
        part.append(next);
        shown += 1;
    }
    if shown < failures.len() {
        part.block(&format!("… and {} more", failures.len() - shown), 0, 1, DIM);
    }
    if shown > 0 {
        screen.gap();
        screen.append(part);
    }
}

fn baseline(changes: &Changes, many: bool, screen: &mut Screen) {
    screen.labelled(("Baseline", BOLD), &format!(": {}", tally::changes(changes)), 2);
    for (name, keys) in changes.lists().into_iter().filter(|(_, keys)| !keys.is_empty()) {
        let names: Vec<String> = keys
            .iter()
            .map(|key| {
                if many {
                    format!("{} on {}", key.solution, key.case)
                } else {
                    key.case.to_string()
                }
            })
            .collect();
        let line = |most: usize| format!("{name}: {}", show::some_of(&names, most));
        let most = (1..=names.len().min(8)).rev().find(|&most| line(most).width() <= WIDTH - 2);
        screen.labelled(("  ", PLAIN), &line(most.unwrap_or(1)), 4);
    }
}

fn speed(run: &Run, screen: &mut Screen) {
    let Some(found) = &run.comparison else { return };
    let sentences = comparison::sentences(run, found);
    let style = style_of(comparison::status(found.outcome));
    screen.labelled(("Speed", style), &format!(": {}", sentences[0]), 2);
    sentences[1..].iter().for_each(|sentence| screen.text(sentence));
    screen.gap();
    let row = |case: &crate::model::comparison::CaseRatio| {
        let style = if case.outcome.is_a_change() {
            style_of(comparison::status(case.outcome))
        } else {
            PLAIN
        };
        vec![cell(&case.case), (case.cpu.to_string(), style)]
    };
    screen.table(
        &["<moved most", "change"],
        found.cases.iter().take(comparison::MOVERS).map(row).collect(),
    );
    screen.gap();
}
