//! Points from a failure to the source: the line of a crash, the function to look at, and a fix.

mod bench;
mod coverage;
mod crash;
mod fix;
mod native;
mod python;

use self::bench::Bench;
pub(crate) use self::bench::Example;
pub(crate) use self::crash::Crash;
pub(crate) use self::fix::Fix;
use self::native::Native;
use self::python::Python;
use super::search::Trial;
use crate::engine::Plan;
use crate::exec::paths;
use crate::games::Game;
use crate::model::{Cancel, Verdict};
use crate::program::{Runnable, Solution};

/// The name of the code that is in no function, as Python's tracebacks have it.
pub(crate) const TOP_LEVEL: &str = "<module>";
const MOST_SUSPECTS: usize = 3;

/// Where the inputs of a fresh search come from.
pub(crate) enum Fresh<'a> {
    /// With the seed of the first search.
    Game(&'static Game, u64),
    /// Makes about so many valid inputs that have not been tried, with their answers.
    Other(&'a mut dyn FnMut(usize) -> Vec<Example>),
}

/// What a search has found out.
pub(crate) struct Evidence<'a> {
    /// The failure that is shown.
    pub(crate) example: &'a Trial,
    pub(crate) trials: Vec<&'a Trial>,
    pub(crate) fresh: Fresh<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Sanitizers,
    Coverage,
    Fix,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) crash: Option<Crash>,
    /// Names of functions, likeliest first.
    pub(crate) suspects: Vec<String>,
    pub(crate) fix: Option<Fix>,
    /// The steps that the budget cut.
    pub(crate) cut: Vec<Step>,
    /// The compiler's complaint, if the solution cannot be built with sanitizers.
    pub(crate) unbuilt: Option<String>,
}

/// Finds out what it can before `stop`. The user's files are only read.
pub(crate) fn examine(
    plan: &Plan,
    solution: &Solution,
    evidence: Evidence,
    stop: &Cancel,
) -> Findings {
    let mut found = Findings::default();
    let Runnable::External(program) = &solution.runnable else { return found };
    let bench = Bench { plan, solution, program, stop };
    let has_crashed = evidence.example.row.verdict == Some(Verdict::RuntimeError);
    if has_crashed {
        found.crash = crash::traced(bench, &evidence.example.into());
    }
    match program.language.as_deref() {
        Some("c" | "cpp") => examine_native(bench, &evidence, has_crashed, &mut found),
        // The runner of edits forks.
        Some("python" | "pypy") if cfg!(windows) => plan
            .progress
            .note("the function to look at and a fix are not available on Windows".into()),
        Some("python" | "pypy") if plan.judge.interactor.is_none() => {
            examine_python(bench, evidence, &mut found);
        }
        _ => {}
    }
    found.suspects.truncate(MOST_SUSPECTS);
    found
}

fn examine_native(bench: Bench, evidence: &Evidence, has_crashed: bool, found: &mut Findings) {
    bench.stage("rebuilding with sanitizers");
    let built = Native::build(bench);
    let runs = built.as_ref().ok().and_then(|native| {
        bench.stage("tracing");
        let sample = coverage::sample(evidence, |examples| bench.passes(bench.solution, examples));
        let example = native.run(&[evidence.example.into()])?.pop()?;
        let passing = native.run(&sample.passing);
        found.crash = native::cause(example, passing.as_deref().unwrap_or_default(), has_crashed);
        Some((native, sample, passing))
    });
    let Some((native, sample, passing)) = runs else {
        match bench.stop.is_due() {
            true => found.cut.extend([Step::Sanitizers, Step::Coverage]),
            false => found.unbuilt = built.err(),
        }
        return;
    };
    let suspects = || {
        let [failing, passing] = [native.run(&sample.failing)?, passing?]
            .map(|runs| runs.into_iter().map(|run| run.blocks).collect::<Vec<_>>());
        let scores = coverage::scores(&failing, &passing);
        let functions = native.functions(scores.keys().copied())?;
        let ranked = coverage::rank(&scores, |block| functions.get(&block).map(String::as_str));
        Some(if passing.is_empty() { Vec::new() } else { ranked })
    };
    match suspects() {
        Some(suspects) => found.suspects = suspects,
        None => found.cut.extend(bench.stop.is_due().then_some(Step::Coverage)),
    }
}

fn examine_python(bench: Bench, evidence: Evidence, found: &mut Findings) {
    let Some(python) = Python::new(bench) else { return };
    bench.stage("tracing");
    let sample = coverage::sample(&evidence, |examples| python.passes(examples));
    let traced = || {
        let (failing, passing) = (python.trace(&sample.failing)?, python.trace(&sample.passing)?);
        let outline = python.outline(&failing)?;
        Some((failing, passing, outline))
    };
    let Some((failing, passing, outline)) = traced() else {
        if bench.stop.is_due() {
            found.cut.extend([Step::Coverage, Step::Fix]);
        }
        return;
    };
    let lines = |runs: &[python::Run]| runs.iter().map(|it| it.lines.clone()).collect::<Vec<_>>();
    let scores = coverage::scores(&lines(&failing), &lines(&passing));
    if !passing.is_empty() {
        found.suspects = coverage::rank(&scores, |line| Some(outline.function_at(line)));
    } else if let Some(crash) = &found.crash
        && bench.program.main.as_deref().is_some_and(|main| paths::name(main) == crash.file)
    {
        found.suspects = vec![outline.function_at(crash.line).to_owned()];
    }

    bench.stage("trying small edits");
    let examples = sample.failing.iter().chain(&sample.passing);
    let screen = fix::screen(examples.zip(failing.iter().chain(&passing)));
    found.fix = fix::find(&python, fix::order(&outline.edits, &scores), screen, evidence);
    match &found.fix {
        // A line whose edit mends every failure is better evidence than coverage.
        Some(fix) => {
            let function = outline.function_at(fix.line);
            found.suspects.retain(|name| name != function);
            found.suspects.insert(0, function.to_owned());
        }
        None => found.cut.extend(bench.stop.is_due().then_some(Step::Fix)),
    }
}
