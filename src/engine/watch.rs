//! Notices when a file that a run depends on is saved.
//!
//! Folders are watched, and not files, because many editors save by renaming a new file over the
//! old one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use notify::event::{EventKind, ModifyKind};
use notify::{Event, RecursiveMode, Watcher as _};

use super::Plan;
use crate::exec::paths::{self, Real};
use crate::model::{Cancel, Error, Result};
use crate::program::{Runnable, Solution};
use crate::text::show;

/// One save is several changes in quick succession. A pass starts once they have paused this long.
const QUIET: Duration = Duration::from_millis(15);
/// What editors, downloads and reports leave beside the files that matter.
const CLUTTER: &[&str] =
    &["swp", "swx", "tmp", "bak", "part", "crdownload", "pyc", "log", "csv", "json", "html", "md"];

#[derive(Default)]
struct State {
    /// Files that a pass has read.
    files: BTreeSet<PathBuf>,
    /// Folders of cases or of solutions, where a new file matters too.
    folders: BTreeSet<PathBuf>,
    /// The folders that the programs lie in.
    program_folders: BTreeSet<PathBuf>,
    /// Whether a program did not compile, so that its other files are not known.
    is_wide: bool,
    /// What the passes write themselves.
    outputs: Vec<PathBuf>,
    /// When something last changed, if it has since the pass began.
    changed: Option<Instant>,
    pass: Cancel,
}

impl State {
    fn matters(&self, path: &Path, kind: EventKind) -> bool {
        let is_clutter = |below: &Path| {
            let is_hidden = |name: &std::ffi::OsStr| {
                let name = name.as_encoded_bytes();
                name.starts_with(b".") || name.starts_with(b"#") || name.ends_with(b"~")
            };
            below.iter().any(is_hidden) || paths::has_ending(below, CLUTTER)
        };
        let is_in = |folders: &BTreeSet<PathBuf>| {
            folders.iter().any(|folder| path.strip_prefix(folder).is_ok_and(|it| !is_clutter(it)))
        };
        // Writing to a file that no pass read changes nothing, unless it describes a package.
        let is_written =
            matches!(kind, EventKind::Modify(it) if !matches!(it, ModifyKind::Name(_)));
        let is_news = !is_written || paths::has_ending(path, &["yaml", "xml", "ini", "toml"]);
        self.files.contains(path)
            || (self.outputs.iter().all(|it| !it.starts_with(path) && !path.starts_with(it))
                && ((is_news && is_in(&self.folders))
                    || (self.is_wide && is_in(&self.program_folders) && is_source(path))))
    }

    fn outdate(&mut self) {
        self.changed = Some(Instant::now());
        self.pass.request();
    }
}

/// Whether it could be part of a program. Anything else may be our own output, redirected.
fn is_source(path: &Path) -> bool {
    path.extension().is_some() && !paths::has_ending(path, &["txt", "out", "err"])
}

/// `path` as the system reports it: absolute, with the links in its folders followed.
fn reported(path: &Path) -> PathBuf {
    let absolute = paths::absolute(path).unwrap_or_else(|_| path.to_owned());
    paths::resolved(&absolute).unwrap_or(absolute)
}

pub(crate) struct Watcher {
    shared: Arc<(Mutex<State>, Condvar)>,
    system: notify::RecommendedWatcher,
    /// Each folder that the system watches, and whether with all that is below it.
    watched: BTreeSet<(PathBuf, bool)>,
    began: SystemTime,
}

fn failed(error: notify::Error) -> Error {
    let place = error.paths.first().map_or("the files".into(), |path| show::path(path));
    Error::new(format!("cannot watch {place}: {}", notify::Error::new(error.kind)))
        .hint("Name fewer folders, or raise the system's limit on watches.")
}

impl Watcher {
    /// Watches the files and folders of `cases` and `programs`, but not the `outputs` among them.
    pub(crate) fn new(
        cases: &[PathBuf],
        programs: &[PathBuf],
        outputs: &[PathBuf],
    ) -> Result<Self> {
        let state = State {
            outputs: outputs.iter().map(|it| reported(it)).collect(),
            program_folders: programs
                .iter()
                .filter_map(|it| Some(reported(it).parent()?.into()))
                .collect(),
            ..State::default()
        };
        let shared = Arc::new((Mutex::new(state), Condvar::new()));
        let theirs = shared.clone();
        let hear = move |event: notify::Result<Event>| {
            let Some(event) = event.ok().filter(|it| !it.kind.is_access()) else { return };
            let mut state = theirs.0.lock().unwrap_or_else(PoisonError::into_inner);
            if event.need_rescan() || event.paths.iter().any(|it| state.matters(it, event.kind)) {
                state.outdate();
                theirs.1.notify_all();
            }
        };
        let system = notify::recommended_watcher(hear).map_err(failed)?;
        let mut watcher =
            Self { shared, system, watched: BTreeSet::new(), began: SystemTime::now() };
        watcher.add(cases.iter().chain(programs).cloned())?;
        Ok(watcher)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn watch(&mut self, folder: &Path, is_deep: bool) -> Result<()> {
        let is_covered = self.watched.iter().any(|(it, deep)| *deep && folder.starts_with(it));
        if is_covered || !folder.is_dir() || !self.watched.insert((folder.into(), is_deep)) {
            return Ok(());
        }
        let mode = if is_deep { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        self.system.watch(folder, mode).map_err(failed)
    }

    fn add(&mut self, paths: impl Iterator<Item = PathBuf>) -> Result<()> {
        // Both a link and the file that it leads to may be what is saved.
        let names = |path: PathBuf| [Some(reported(&path)), path.real().ok()];
        for path in paths.flat_map(names).flatten() {
            if !self.state().files.insert(path.clone()) {
                continue;
            }
            self.watch(path.parent().unwrap_or(&path), false)?;
            let Ok(found) = path.metadata() else { continue };
            if found.is_dir() {
                self.watch(&path, true)?;
                let mut state = self.state();
                state.files.remove(&path);
                state.folders.insert(path);
            } else if found.modified().is_ok_and(|it| (self.began..SystemTime::now()).contains(&it))
            {
                // It was saved after the pass may have read it, and before it was watched.
                self.state().outdate();
            }
        }
        Ok(())
    }

    /// Adds the files that a pass has found it depends on.
    pub(crate) fn learn(&mut self, plan: &Plan, solutions: &[Solution]) -> Result<()> {
        let programs = solutions.iter().filter_map(|solution| match &solution.runnable {
            Runnable::External(program) => Some(program),
            _ => None,
        });
        let tools = [&plan.judge.checker, &plan.judge.interactor].into_iter().flatten();
        let included =
            programs.chain(tools.map(|it| &it.program)).flat_map(|it| it.sources.clone());
        let cases = plan.problem.cases().iter();
        let cases = cases.flat_map(|case| case.expected().into_iter().chain([case.input()]));
        // Unpacked and generated cases are the pass's own, and go with it.
        let ours = [Some(std::env::temp_dir()), crate::exec::machine::cache_folder()];
        let is_ours = |path: &Path| {
            let is_scratch = path.iter().any(|it| it.as_encoded_bytes().starts_with(b"simgrade"));
            is_scratch && ours.iter().flatten().any(|folder| path.starts_with(folder))
        };
        let all = plan.problem.terms.files().chain(included).chain(cases.map(|it| it.into_owned()));
        self.add(all.filter(|path| !is_ours(path)))?;
        self.state().is_wide =
            solutions.iter().any(|it| matches!(it.runnable, Runnable::Unbuilt { .. }));
        Ok(())
    }

    /// After a pass that broke off, any source beside the programs may be what mends it.
    pub(crate) fn widen(&self) {
        self.state().is_wide = true;
    }

    /// Begins a pass. The next change cancels it, and so do the signals that `cancel` hears.
    pub(crate) fn begin(&mut self, cancel: &Cancel) -> Cancel {
        // The system stops watching a folder that is removed, even if it is then made again.
        for (folder, is_deep) in std::mem::take(&mut self.watched) {
            let _ = self.watch(&folder, is_deep);
        }
        self.began = SystemTime::now();
        let mut state = self.state();
        (state.changed, state.pass) = (None, cancel.branch());
        state.pass.clone()
    }

    /// Waits for a change, and says whether one came before `cancel`.
    pub(crate) fn wait(&self, cancel: &Cancel) -> bool {
        let mut state = self.state();
        while !cancel.is_due() {
            let left = state.changed.map(|changed| QUIET.saturating_sub(changed.elapsed()));
            if left.is_some_and(|left| left.is_zero()) {
                return true;
            }
            let woken =
                self.shared.1.wait_timeout(state, left.unwrap_or(Duration::from_millis(50)));
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
        false
    }
}
