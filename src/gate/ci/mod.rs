//! The two jobs of a CI service: to gate a proposal, and to record the default branch.

mod event;

use foldhash::HashSet;

pub(crate) use self::event::Event;
use self::event::base_of_proposal;
use super::bench::{Schedule, bench};
use super::git::Branch;
use super::range;
use super::revision::{Revision, Revisions};
use crate::history::{self, History, Home};
use crate::model::run::short;
use crate::model::{Error, Result, Run};

/// A larger push is recorded from its end, and the history shows the rest as a gap.
const MOST_COMMITS: usize = 20;

/// What a job is to do.
pub(crate) enum Work {
    /// Judge the work tree against this commit, if there is one.
    Gate(Option<String>),
    /// Record what is new on the checked-out branch, which was at `before`.
    RecordNew {
        before: Option<String>,
    },
    Record(Vec<String>),
}

pub(crate) struct Done {
    pub(crate) run: Run,
    /// Why speed was not compared, where the reason lies with the base.
    pub(crate) no_base: Option<String>,
    /// After recording.
    pub(crate) history: Option<History>,
}

impl Work {
    pub(crate) fn after(event: Event, revisions: &Revisions, remote: &str) -> Result<Self> {
        let repository = &revisions.repository;
        Ok(match event {
            Event::Proposal { target, head } => {
                Self::Gate(Some(base_of_proposal(repository, &target, head.as_deref())?))
            }
            Event::OnDefaultBranch { before } => Self::RecordNew { before },
            Event::Elsewhere { default_branch } => {
                let (head, tip) =
                    (repository.commit("HEAD")?, repository.branch(&default_branch, remote)?);
                // A tag on the default branch has nothing of its own but its last commit.
                let fork =
                    Some(repository.fork_point(&tip, &head.hash)?).filter(|it| *it != head.hash);
                Self::Gate(fork.or(head.parent))
            }
        })
    }

    pub(crate) fn run(
        self,
        revisions: &Revisions,
        branch: &Branch,
        schedule: Schedule,
    ) -> Result<Done> {
        match self {
            Self::Gate(base) => gate(revisions, base.as_deref(), schedule),
            Self::RecordNew { before } => record(revisions, branch, schedule, &|recorded| {
                unrecorded(revisions, before.as_deref(), recorded)
            }),
            Self::Record(hashes) => record(revisions, branch, schedule, &|_| Ok(hashes.clone())),
        }
    }
}

fn gate(revisions: &Revisions, base: Option<&str>, schedule: Schedule) -> Result<Done> {
    let (plan, repository) = (revisions.plan, &revisions.repository);
    let solutions = [revisions.current()?];
    let old = match base {
        Some(base) => revisions.at(&repository.commit(base)?)?.and_then(Revision::working),
        None => Err(Error::new("there is no commit before this one")),
    };
    let baseline = old.as_ref().ok().map(|old| old.baseline_on_old_cases(plan));
    let (cases, old_side) = (plan.problem.cases(), old.as_ref().ok().map(Revision::old_side));
    let schedule = Schedule { baseline: baseline.as_ref(), ..schedule };
    let mut run = bench(plan, cases, &solutions, old_side.as_ref(), schedule)?;
    run.baseline = baseline.map(|it| it.changes(&run, cases.iter().map(|case| &*case.name)));
    // If no commit can ever be measured, the gate would pass everything from now on.
    if old.is_err() && run.passed() {
        revisions.at(&repository.commit("HEAD")?)?.and_then(Revision::working).map_err(
            |error| {
                error.about("the solution works in the checkout, but not in a clean copy of it")
            },
        )?;
    }
    Ok(Done { run, no_base: old.err().map(|error| error.to_string()), history: None })
}

/// The commits since the last one that is `recorded`, or else those of the push. `HEAD` is always
/// among them.
fn unrecorded(
    revisions: &Revisions,
    before: Option<&str>,
    recorded: &HashSet<&str>,
) -> Result<Vec<String>> {
    let repository = &revisions.repository;
    let head = repository.resolve("HEAD")?;
    let mut latest = repository.latest(&head, MOST_COMMITS + 1)?;
    let pushed = |before: &str| {
        if !repository.descends(&head, before) && !repository.is_shallow() {
            revisions.plan.progress.warn(format!(
                "the history was rewritten, and {} is no longer in it. The trend will show any gap, \
                 with the command that fills it",
                short(before)
            ));
        }
        repository.range(&format!("{before}..{head}")).map_or(1, |hashes| hashes.len())
    };
    let pushed = before.map_or(1, pushed);
    let count = latest.iter().position(|hash| recorded.contains(&**hash)).unwrap_or(pushed);
    latest.truncate(count.clamp(1, MOST_COMMITS));
    latest.reverse();
    Ok(latest)
}

/// Chooses the commits to record, given those that are recorded.
type Choice<'a> = &'a dyn Fn(&HashSet<&str>) -> Result<Vec<String>>;

fn record(
    revisions: &Revisions,
    branch: &Branch,
    schedule: Schedule,
    choose: Choice,
) -> Result<Done> {
    let plan = revisions.plan;
    let (scratch, _keeper) = plan.tools.folder()?;
    let folder = scratch.join("history");
    if let Some(tip) = branch.fetch()? {
        revisions.repository.export(&tip, &folder)?;
    }
    // Damaged files are named once, when the history is read again below.
    let earlier = History::load(&folder, &Default::default()).ok();
    let (name, runs) = (revisions.source.name(), earlier.iter().flat_map(History::runs));
    let ours = runs.filter(|run| *run.solution == *name && !run.dirty);
    let hashes = choose(&ours.filter_map(|run| run.commit.as_deref()).collect())?;

    let mut files = Vec::new();
    let measured = range::measure(revisions, &hashes, schedule, &mut |run| {
        history::record(&folder, run).map(|file| files.push(file))
    });
    // What was measured is kept, whatever became of the rest.
    if let Some(last) = hashes.last().filter(|_| !files.is_empty()) {
        branch.add(&files, &format!("Record up to {last}"), &scratch)?;
    }
    let mut run = measured?.last.unwrap_or_else(|| Err(Error::new("no commit was recorded")))?;
    // A slowdown that is merged already is news, and no failure.
    run.comparison = None;
    let history = History {
        home: Home::Branch(branch.name.into()),
        ..History::load(&folder, plan.progress)?
    };
    Ok(Done { run, no_base: None, history: Some(history) })
}
