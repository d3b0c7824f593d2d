//! Checks a package's inputs, and tries its validators and its checker on its own tests of them.

use std::path::Path;

use crate::engine::Plan;
use crate::exec::Content;
use crate::judge::{self, Loaded, Reason, Validator, Validity, Worker};
use crate::model::verification::{Fault, Verified};
use crate::model::{Result, Status, cause};
use crate::problem::package::{Format, Package, Probe};
use crate::program::{Simulator, Solution};
use crate::text::{decode, show};

/// Returns the names of the invalid cases. `built` has what became of each validator's source.
pub(super) fn check(
    plan: &Plan,
    package: &Package,
    built: &[Option<&Solution>],
    verified: &mut Verified,
) -> Result<Vec<String>> {
    let mut validators = Vec::new();
    for (at, (validator, built)) in plan.problem.validators.iter().zip(built).enumerate() {
        match plan.validator(validator, *built)? {
            Ok(validator) => validators.push((at, validator)),
            Err(why) => verified.warnings.push(why),
        }
    }
    verified.validators = validators.len();
    if built.is_empty() {
        verified.warnings.push("it has no input validator".into());
    }
    let (cases, mut invalid) = (plan.problem.cases(), Vec::new());
    for (at, validity) in plan.validate(&validators, cases) {
        let name = cases[at].name.to_string();
        match validity {
            Validity::Invalid(detail) => {
                invalid.push(name.clone());
                verified.faults.push(Fault { name, detail });
            }
            Validity::Unknown(why) if !plan.progress.cancel.is_due() => {
                verified.error.get_or_insert(format!("{name}: {why}"));
            }
            _ => {}
        }
    }
    if package.format == Format::Kattis {
        verified.warnings.extend(oddly_saved(plan));
    }

    // An input that must be refused may be meant for the validator that could not be run.
    let has_all = validators.len() == built.len()
        && !built.is_empty()
        && plan.problem.terms.validator.is_none();
    let can_try = |probe: &&Probe| match probe.output {
        None => has_all,
        Some(_) => plan.judge.interactor.is_none() || plan.judge.checker.is_some(),
    };
    let probes: Vec<&Probe> = package.probes.iter().filter(can_try).collect();
    if let left @ 1.. = package.probes.len() - probes.len() {
        verified
            .warnings
            .push(format!("{} of its validators cannot be tried", show::count(left, "test")));
    }
    plan.progress.begin("trying the validators", 0);
    let faults = plan.pool().map(plan.pool().size(), &probes, |worker, probe| {
        let detail = match try_probe(plan, worker, package.format, &validators, probe) {
            _ if plan.progress.cancel.is_due() => None,
            Ok(detail) => detail,
            Err(error) => Some(format!("it cannot be read: {}", cause(&error))),
        };
        detail.map(|detail| Fault { name: probe.name.clone(), detail })
    });
    verified.faults.extend(faults.into_iter().flatten());
    Ok(invalid)
}

/// Here such files are cleaned before any program reads them, but a Kattis judge does not do that.
fn oddly_saved(plan: &Plan) -> Option<String> {
    let is_odd = |path: &Path| {
        let head = Content::File(path).start(4096).unwrap_or_default();
        head.starts_with("\u{FEFF}".as_bytes())
            || decode::utf16(&head).is_some()
            || memchr::memmem::find(&head, b"\r\n").is_some()
    };
    let odd = plan.problem.cases().iter().filter(|case| is_odd(&case.input()));
    let names: Vec<&str> = odd.map(|case| &*case.name).collect();
    (!names.is_empty()).then(|| {
        let names = show::some_of(&names, 2);
        format!(
            "the format forbids CRLF, UTF-16 and byte-order marks, which are read past in {names}"
        )
    })
}

/// How the validators or the checker fail on `probe`, if they do.
fn try_probe(
    plan: &Plan,
    worker: &mut Worker,
    format: Format,
    validators: &[(usize, Validator)],
    probe: &Probe,
) -> std::io::Result<Option<String>> {
    let [input, answer, output] = &mut [Vec::new(), Vec::new(), Vec::new()];
    let input = Loaded::read(&probe.input, input)?;
    if let Some((output_path, answer_path)) = &probe.output {
        let files = [input, Loaded::read(answer_path, answer)?, Loaded::read(output_path, output)?];
        let nobody = Solution::builtin(Simulator::Tuned);
        let task = judge::Task { worth: 0.0, ..plan.task_in(&nobody, &probe.checking) };
        let reason: Reason = judge::rule_on(worker.executor(), task, files);
        let detail = judge::Outcome::from(reason.clone()).detail();
        return Ok(match (reason.status(), probe.passes) {
            (Status::Pass, false) => Some("this output must be rejected, and is accepted".into()),
            (Status::Fail, true) => Some(format!("this output must be accepted: {detail}")),
            (Status::Error, _) => Some(detail),
            _ => None,
        });
    }
    // In a Kattis package, odd line ends may be the very thing that has to be refused.
    let check = if format == Format::Kattis { Validator::check_bytes } else { Validator::check };
    let mut verdicts = validators.iter().map(|(at, validator)| {
        let arguments = plan.problem.validator_arguments(&probe.checking, *at);
        check(validator, worker.executor(), input, arguments, &plan.progress.cancel)
    });
    Ok(match (verdicts.find(|it| *it != Validity::Valid), probe.passes) {
        (None, false) => Some("this input must be refused, and no validator does so".into()),
        (Some(Validity::Invalid(why)), true) => Some(format!("this input must be valid: {why}")),
        (Some(Validity::Unknown(why)), _) => Some(why),
        _ => None,
    })
}
