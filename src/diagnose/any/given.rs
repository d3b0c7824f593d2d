//! The tests of a problem: reads them, and holds the reference and the validators to them.

use std::sync::Arc;

use super::space::{Input, Oracle, Origin};
use crate::engine::Plan;
use crate::exec::Content;
use crate::judge::Worker;
use crate::model::{Cancel, Error, Result, Status, Verdict};
use crate::problem::discover::Case;
use crate::text::decode::{self, OddSpaces};
use crate::text::show;

/// The tests are held in memory, the smallest first, up to this many bytes.
const MOST_BYTES: u64 = 256 << 20;

/// The distinct tests, smallest first, and how many more there were no room for.
pub(super) fn read(plan: &Plan) -> Result<(Vec<Input>, usize)> {
    let mut sized = Vec::new();
    for case in plan.problem.cases() {
        // The search asks the reference for an answer that is missing.
        let answer = (!case.lacks_answer()).then(|| case.expected()).transpose();
        let answer = answer.map_err(|why| bad_case(plan, case, why))?;
        let size = |path: &std::path::Path| path.metadata().map_or(0, |it| it.len());
        sized.push((size(&case.input()), answer.as_deref().map_or(0, size), case, answer));
    }
    sized.sort_by_key(|it| it.0);
    let (mut tests, mut seen, mut room, mut left_out) =
        (Vec::new(), foldhash::HashSet::default(), MOST_BYTES, 0);
    for (input_size, answer_size, case, answer) in sized {
        if input_size + answer_size > room {
            left_out += 1;
            continue;
        }
        let read = |path| {
            Content::File(path).start(MOST_BYTES).map_err(|error| Error::io("read", path, &error))
        };
        let path = case.input();
        let (input, answer) = (cleaned(read(&path)?), answer.as_deref().map(read).transpose()?);
        if seen.insert((blake3::hash(&input), answer.as_deref().map(blake3::hash))) {
            room -= input_size + answer_size;
            let checking = plan.problem.test(case).map(|test| Arc::clone(&test.checking));
            let origin = Origin::Test(case.name.clone());
            tests.push(Input {
                answer: answer.map(Into::into),
                checking,
                ..Input::new(input, origin)
            });
        }
    }
    Ok((tests, left_out))
}

/// As a program is given it: in UTF-8 with plain line ends, unless it is binary.
pub(super) fn cleaned(input: Vec<u8>) -> Vec<u8> {
    if decode::is_plain(&input) || (decode::utf16(&input).is_none() && input.contains(&0)) {
        return input;
    }
    // Among numbers a non-breaking space was pasted in; in other text it may be data.
    let spaced = decode::clean(&input, OddSpaces::Clean);
    let is_numeric = spaced.iter().all(|byte| byte.is_ascii_digit() || b" \t\n+-.".contains(byte));
    if is_numeric { spaced } else { decode::clean(&input, OddSpaces::Keep) }.into_owned()
}

fn bad_case(plan: &Plan, case: &Case, why: &str) -> Error {
    let is_bad = |case: &&Case| case.flaw().is_some() && !case.lacks_answer();
    let others = plan.problem.cases().iter().filter(is_bad).count() - 1;
    let more = if others > 0 { format!(" (and so are {others} more)") } else { String::new() };
    Error::new(show::line(&format!("{} is a bad case{more}: {why}", case.name)))
        .hint("Mend it, or leave it out with --exclude.")
}

/// Refuses a reference that fails a test, and a validator that rejects one. Returns how many tests
/// there was no time for.
pub(super) fn check(oracle: &Oracle, tests: &[Input], stop: &Cancel) -> Result<usize> {
    let plan = oracle.plan;
    let is_checked = |worker: &mut Worker, test: &Input| -> Result<bool> {
        let is_valid = !stop.is_due() && oracle.admits(worker, stop, test)?;
        let Some(answer) = test.answer.as_ref().filter(|_| is_valid) else { return Ok(is_valid) };
        let outcome = oracle.reference.grade(plan, worker, stop, test, answer);
        plan.progress.step(true);
        match (outcome.status(), outcome.reason.verdict()) {
            (Status::Pass, _) => Ok(true),
            // A plain reference may be too slow for a large test, and still answer small ones.
            (Status::Skipped, _) => Ok(false),
            (_, Some(Verdict::TimeLimit)) if !test.is_light() => Ok(false),
            (Status::Error, _) => {
                Err(Error::new(format!("on {}: {}", test.place(), outcome.detail())))
            }
            (_, Some(Verdict::WrongAnswer)) => {
                let title = oracle.reference.tool.title();
                Err(Error::new(format!(
                    "{title} disagrees with {}: {}",
                    test.place(),
                    outcome.detail()
                ))
                .hint("If several answers are right, judge them with --checker or --tolerance."))
            }
            _ => Err(oracle.reference.tool.failure(&test.place(), &outcome)),
        }
    };
    plan.progress.begin("checking the reference", tests.len());
    let mut unchecked = 0;
    for batch in tests.chunks(8 * plan.pool().size()) {
        for result in plan.pool().map(plan.pool().size(), batch, is_checked) {
            unchecked += usize::from(!result?);
        }
    }
    Ok(unchecked)
}
