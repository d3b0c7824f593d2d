//! The inputs of a problem that is not built in, as the search sees them.

use std::borrow::Cow;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use super::tools::{Reference, Validators};
use crate::diagnose::search::{Space, Trial};
use crate::diagnose::shape::Shape;
use crate::engine::Plan;
use crate::judge::{Judge, Outcome, Validity, Worker};
use crate::model::{Cancel, Error, Result, Status, Verdict};
use crate::problem::package::Checking;
use crate::text::{scan, show};

/// An input of up to this many bytes should take a solution no longer than starting does.
const LIGHT: usize = 2 << 10;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    /// With the case's name.
    Test(Arc<str>),
    /// With the generator's seed.
    Seed(u64),
    /// Made from the shape.
    Shape,
}

#[derive(Clone)]
pub(crate) struct Input {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) words: usize,
    pub(crate) origin: Origin,
    /// Whether it is no longer as it came from its origin.
    pub(crate) is_shrunk: bool,
    /// A test's own answer.
    pub(super) answer: Option<Arc<[u8]>>,
    /// How a package checks the test that it is or was.
    pub(super) checking: Option<Arc<Checking>>,
}

impl Input {
    pub(crate) fn new(bytes: Vec<u8>, origin: Origin) -> Self {
        let words = scan::words(&bytes).count();
        Self { bytes: bytes.into(), words, origin, is_shrunk: false, answer: None, checking: None }
    }

    /// Whether it is of our making, and not the user's.
    pub(crate) fn is_made(&self) -> bool {
        self.is_shrunk || self.origin == Origin::Shape
    }

    pub(crate) fn is_light(&self) -> bool {
        self.bytes.len() <= LIGHT
    }

    /// Makes `judge` check outputs as the input's group does.
    pub(super) fn adjust(&self, plan: &Plan, judge: &mut Judge) {
        let Some(checking) = &self.checking else { return };
        judge.comparer = plan.problem.comparer(checking);
        if let Some(arguments) = plan.problem.checker_arguments(checking) {
            judge
                .checker
                .iter_mut()
                .chain(&mut judge.interactor)
                .for_each(|it| it.arguments = arguments.to_vec());
        }
    }

    pub(super) fn place(&self) -> String {
        match &self.origin {
            Origin::Test(name) if !self.is_shrunk => show::line(name).into_owned(),
            Origin::Seed(seed) if !self.is_shrunk => format!("seed {seed}"),
            _ => format!("the input \"{}\"", show::preview(self.bytes.trim_ascii_end(), 60)),
        }
    }
}

/// The reference and the validators, which together give an input's answer if it has one.
pub(crate) struct Oracle<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(crate) reference: Reference,
    pub(super) validators: Validators,
    /// The CPU time that the reference gets for an input of our making.
    pub(super) limit: Option<Duration>,
    /// The CPU time of the reference's first light run.
    usual: OnceLock<Duration>,
    /// How many inputs of our making the reference gave no answer for, and the first such failure.
    pub(super) unanswered: (AtomicUsize, OnceLock<Error>),
}

impl<'a> Oracle<'a> {
    pub(crate) fn new(plan: &'a Plan<'a>, reference: Reference, validators: Validators) -> Self {
        Self {
            plan,
            reference,
            validators,
            limit: None,
            usual: OnceLock::new(),
            unanswered: Default::default(),
        }
    }

    /// An error if the user's own `input` is invalid. `false` if ours is, or there was no time.
    pub(super) fn admits(&self, worker: &mut Worker, stop: &Cancel, input: &Input) -> Result<bool> {
        match self.validators.check(self.plan, worker, stop, input) {
            Validity::Valid => Ok(true),
            _ if stop.is_due() => Ok(false),
            Validity::Invalid(_) if input.is_made() => Ok(false),
            Validity::Invalid(why) => Err(Error::new(format!("{} is invalid: {}", input.place(), show::line(&why)))
                .hint("A validator reads an input on standard input, and exits with 0 or 42 if it is valid.")),
            Validity::Unknown(why) => Err(Error::new(format!("on {}, the validator {}", input.place(), show::line(&why)))),
        }
    }

    /// A slow reference may take for ever on a short input with large numbers.
    fn limit_for(&self, input: &Input) -> Option<Duration> {
        let limit = self.limit.filter(|_| input.is_made())?;
        let usual = self.usual.get().filter(|_| input.is_light());
        Some(usual.map_or(limit, |&usual| (usual * 10).max(Duration::from_millis(500))))
    }

    fn ask(&self, worker: &mut Worker, stop: &Cancel, input: &Input) -> Result<Option<Vec<u8>>> {
        let began = Instant::now();
        let (outcome, answer) =
            self.reference.answer(worker, stop, &input.bytes, self.limit_for(input))?;
        match outcome.status() {
            Status::Pass if input.is_light() => {
                self.usual.get_or_init(|| outcome.unnamed_row().cpu_time().unwrap_or_default());
            }
            Status::Pass => {}
            Status::Skipped if input.is_made() => {}
            Status::Skipped => self.plan.warn_if_cut_short(
                began,
                &format!("{}, on {}", self.reference.tool.title(), input.place()),
            ),
            Status::Fail if input.is_made() => self.note_unanswered(input, &outcome),
            _ => {
                let error = self.reference.tool.failure(&input.place(), &outcome);
                return Err(error.hint("A reference reads an input, and prints its answer."));
            }
        }
        Ok(answer)
    }

    fn note_unanswered(&self, input: &Input, outcome: &Outcome) {
        if outcome.reason.verdict() != Some(Verdict::TimeLimit) {
            self.unanswered.0.fetch_add(1, Relaxed);
            self.unanswered.1.get_or_init(|| self.reference.tool.failure(&input.place(), outcome));
        }
    }
}

#[derive(Clone)]
pub(crate) struct Inputs<'a> {
    pub(crate) oracle: &'a Oracle<'a>,
    /// What every test keeps to, and then what a validator allows beyond that. Either may be missing.
    pub(crate) shapes: Arc<[Shape]>,
}

impl Space for Inputs<'_> {
    type Input = Input;
    type Features = ();
    type Size = (usize, usize, Arc<[u8]>);

    fn bytes<'a>(&self, input: &'a Input) -> Cow<'a, [u8]> {
        Cow::Borrowed(&input.bytes)
    }

    fn size(&self, input: &Input) -> Self::Size {
        (input.words, input.bytes.len(), input.bytes.clone())
    }

    fn is_light(&self, input: &Input) -> bool {
        input.is_light()
    }

    fn describe(&self, input: &Input) -> String {
        input.place()
    }

    fn answer(&self, worker: &mut Worker, stop: &Cancel, input: &Input) -> Result<Option<Vec<u8>>> {
        match &input.answer {
            _ if stop.is_due() => Ok(None),
            Some(answer) => Ok(Some(answer.to_vec())),
            None if self.oracle.admits(worker, stop, input)? => {
                self.oracle.ask(worker, stop, input)
            }
            None => Ok(None),
        }
    }

    fn simpler<'a>(&'a self, input: &Input, stop: &Cancel) -> Box<dyn Iterator<Item = Input> + 'a> {
        let (stop, size, Input { bytes, origin, checking, .. }) =
            (stop.clone(), self.size(input), input.clone());
        // The stricter shape comes second: it would change an input that only the looser one fits.
        let edits = self.shapes.iter().rev().flat_map(move |shape| shape.simpler(&bytes));
        let shrunk = move |bytes| Input {
            is_shrunk: true,
            checking: checking.clone(),
            ..Input::new(bytes, origin.clone())
        };
        let inputs = edits.take_while(move |_| !stop.is_due()).flatten().map(shrunk);
        let mut seen = foldhash::HashSet::default();
        Box::new(
            inputs.filter(move |it| self.size(it) < size && seen.insert(blake3::hash(&it.bytes))),
        )
    }

    fn features(&self, _: &Input, _: &Trial) {}

    fn adjust(&self, judge: &mut Judge, input: &Input) {
        input.adjust(self.oracle.plan, judge);
    }
}
