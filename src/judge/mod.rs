//! One case against one solution. It knows programs and problems only by their interfaces.

mod batch;
mod checker;
pub(crate) mod compare;
mod crash;
pub(crate) mod evidence;
mod interactive;
mod load;
mod outcome;
mod ruling;
#[cfg(test)]
mod tests;
mod validator;
mod wording;
mod worker;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use checker::Checker;
pub(crate) use interactive::interactor_log;
pub(crate) use load::Loaded;
pub(crate) use outcome::{Outcome, Reason, Role};
pub(crate) use validator::{Validator, Validity, rule_on};
pub(crate) use worker::Worker;

use crate::exec::Limits;
use crate::model::Cancel;
use crate::model::terms::{Comparer, Terms};
use crate::problem::Builtin;
use crate::program::{Program, Solution};

/// A problem's terms, made ready: the limits fit this machine, and its programs are compiled.
#[derive(Clone, Default)]
pub(crate) struct Judge {
    /// The built-in problem that every case is of. Otherwise each input tells its own.
    pub(crate) builtin: Option<Builtin>,
    pub(crate) limits: Limits,
    /// What the time limit is multiplied by, for each language that has a factor.
    pub(crate) time_factors: BTreeMap<String, f64>,
    /// Whether the memory limit is the machine's, because the problem's was higher.
    pub(crate) memory_is_short: bool,
    pub(crate) comparer: Comparer,
    pub(crate) checker: Option<Checker>,
    pub(crate) interactor: Option<Checker>,
    pub(crate) input_file: Option<PathBuf>,
    pub(crate) output_file: Option<PathBuf>,
    /// How many more bytes than usual are kept from the start of a solution's standard error.
    pub(crate) more_stderr: usize,
}

impl Judge {
    /// A judge that is still without its checker and interactor.
    pub(crate) fn new(terms: &Terms) -> Self {
        Self {
            builtin: terms.problem.and_then(Builtin::named),
            limits: terms.limits(),
            time_factors: terms.time_factors.clone(),
            comparer: terms.comparer(),
            input_file: terms.input_file.clone(),
            output_file: terms.output_file.clone(),
            ..Self::default()
        }
    }

    /// The limits of `program`, with its language's time factor.
    pub(crate) fn limits_of(&self, program: &Program) -> Limits {
        Limits { cpu: self.time_limit_of(program, self.limits.cpu), ..self.limits }
    }

    /// The time that `program` has, where the limit is `usual` before its language's factor.
    pub(crate) fn time_limit_of(&self, program: &Program, usual: Duration) -> Duration {
        let factor = program.language.as_ref().and_then(|name| self.time_factors.get(name));
        let scaled = |factor| Duration::try_from_secs_f64(usual.as_secs_f64() * factor).ok();
        factor.and_then(scaled).unwrap_or(usual)
    }
}

/// A solution, and the terms on which it runs one case.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub(crate) judge: &'a Judge,
    pub(crate) solution: &'a Solution,
    pub(crate) cancel: &'a Cancel,
    /// The points that the case is worth, of which a checker may give a part.
    pub(crate) worth: f64,
    /// In place of the checker's and the interactor's own arguments.
    pub(crate) checker_arguments: Option<&'a [String]>,
}

impl<'a> Task<'a> {
    pub(crate) fn new(judge: &'a Judge, solution: &'a Solution, cancel: &'a Cancel) -> Self {
        Self { judge, solution, cancel, worth: 1.0, checker_arguments: None }
    }
}
