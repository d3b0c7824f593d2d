//! What is asked: the cases, and the terms on which they are judged.

mod builtin;
mod case;
pub(crate) mod discover;
pub(crate) mod pairs;

pub(crate) use builtin::Builtin;
use discover::{Case, Query, TestSet};

use crate::model::terms::Protocol;
use crate::model::terms::Terms;
use crate::model::{Error, Progress, Result};
use crate::program::Settings;

pub(crate) struct Problem {
    pub(crate) terms: Terms,
    /// `None` for a search that makes its own cases.
    pub(crate) tests: Option<TestSet>,
}

impl Problem {
    /// Finds the cases that `query` names, and lays the user's `terms` over the problem's own.
    pub(crate) fn load(
        query: Option<&Query>,
        terms: Terms,
        settings: &Settings,
        progress: &Progress,
    ) -> Result<Self> {
        check(&terms, progress)?;
        let find = |query: &Query| {
            progress.begin("looking for cases", 0);
            let mut set = discover::survey(query, &progress.cancel)?;
            set.check_for_programs(query, |path| settings.is_program(path), progress)?;
            set.require_cases(query).map(|()| set)
        };
        Ok(Self { terms, tests: query.map(find).transpose()? })
    }

    /// In natural order.
    pub(crate) fn cases(&self) -> &[Case] {
        self.tests.as_ref().map_or(&[], |set| &set.cases)
    }
}

/// Refuses terms that cannot be had together, and warns of those that would have no effect.
fn check(terms: &Terms, progress: &Progress) -> Result<()> {
    let compares = terms.comparer() != Default::default();
    if compares && (terms.checker.is_some() || terms.interactor.is_some()) {
        let role = if terms.checker.is_some() { "checker" } else { "interactor" };
        progress.warn(format!(
            "the {role} alone judges the output, so tolerances and other ways of comparing have no effect"
        ));
    }
    if terms.checker_protocol.is_some() && terms.checker.is_none() && terms.interactor.is_none() {
        Err(Error::new("there is a checker protocol, but no checker or interactor")
            .hint("Name one with --checker or --interactor."))
    } else if terms.interactor.is_none() {
        Ok(())
    } else if terms.checker_protocol == Some(Protocol::Cms) {
        Err(Error::new("an interactor must follow the Kattis or the testlib protocol"))
    } else if terms.input_file.is_some() || terms.output_file.is_some() {
        Err(Error::new("an interactive solution talks on standard input and output, not by files"))
    } else {
        Ok(())
    }
}
