//! What a sandboxed job may touch, and what it was refused.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use crate::exec::paths::Real;
use crate::model::run::SandboxInfo;
use crate::text::show;

/// How much of a path, and of everything below it, a job may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Access {
    /// See the names in a folder.
    List,
    /// That, and read and execute files.
    Read,
    /// That, and make and change ordinary files, but no link or pipe to lead their reader astray.
    WriteFiles,
    Write,
}

/// The paths that a sandboxed job may use, besides its private folder.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Confinement {
    /// Tells confinements apart, so that the kernel's form of one is built once.
    pub(super) id: u64,
    /// Real paths, without symlinks.
    pub(super) grants: Vec<(OsString, Access)>,
    /// The most processes and threads at once.
    pub(super) processes: u32,
    /// The most bytes in all of its files, unless one file may be larger.
    pub(super) disk: u64,
}

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Confinement {
    /// This, for one job that also reads the files `reads` and leaves files in `outbox`.
    pub(crate) fn widened(&self, reads: &[&Path], outbox: &Path) -> Self {
        let reads =
            real(reads.iter()).filter(|it| it.is_file()).map(|it| (it.into(), Access::Read));
        let outbox = real([outbox].into_iter()).map(|it| (it.into(), Access::WriteFiles));
        let grants = self.grants.iter().cloned().chain(reads).chain(outbox).collect();
        Self { id: new_id(), grants, ..*self }
    }

    #[cfg(any(test, target_os = "linux"))]
    pub(super) fn paths(&self, least: Access) -> impl Iterator<Item = &Path> {
        self.grants.iter().filter(move |it| it.1 >= least).map(|it| Path::new(&it.0))
    }
}

/// What the sandbox kept a job from doing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Refusal {
    Read(OsString),
    Change(OsString),
    Network,
    /// Signalling, tracing or changing a process that is not the job's.
    OtherProcess,
    /// Having more than this many processes and threads.
    Processes(u32),
    SharedMemory,
    SystemCall(i32),
    /// The job says that it was denied access, and the kernel does not tell to what.
    SomeFile,
}

/// "the sandbox refused to let it use the network".
impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let deed = match self {
            Self::Read(path) => format!("read {}", show::path(Path::new(path))),
            Self::Change(path) => format!("change {}", show::path(Path::new(path))),
            Self::Network => "use the network".into(),
            Self::OtherProcess => "reach another process".into(),
            Self::Processes(most) => format!("have more than {most} processes and threads"),
            Self::SharedMemory => "use shared memory or semaphores".into(),
            Self::SystemCall(number) => format!("make system call {number}"),
            Self::SomeFile => return f.write_str("the sandbox lets it open only its own files"),
        };
        write!(f, "the sandbox refused to let it {deed}")
    }
}

/// The sandbox of one run. It makes each program's [`Confinement`].
#[derive(Debug)]
pub(crate) struct Sandbox {
    info: SandboxInfo,
    /// Folders that stay closed even where they lie inside a readable one.
    hidden: BTreeSet<PathBuf>,
    system: Vec<(OsString, Access)>,
}

impl Sandbox {
    /// Makes a sandbox that hides the `private` folders and the user's own.
    /// The error says what this system lacks.
    pub(crate) fn new(private: impl IntoIterator<Item = PathBuf>) -> Result<Self, String> {
        super::Backend::require_linux("the sandbox")?;
        let (landlock, system) = super::extras::offered_sandbox()?;
        // Compilers and runtimes start a few threads for each core.
        let processes = (4 * super::machine::cores() as u32).max(256);
        let info = SandboxInfo { landlock, seccomp: true, processes, disk_bytes: 256 << 20 };
        let users = [
            std::env::home_dir(),
            std::env::current_dir().ok(),
            Some(std::env::temp_dir()),
            super::machine::cache_folder(),
            super::machine::settings_folder(),
        ];
        let hidden = private.into_iter().chain(users.into_iter().flatten());
        Ok(Self::with(info, hidden.collect(), &system))
    }

    fn with(info: SandboxInfo, hidden: BTreeSet<PathBuf>, system: &[PathBuf]) -> Self {
        let hidden = real(hidden.iter()).collect();
        let mut sandbox = Self { info, hidden, system: Vec::new() };
        let mut grants = Vec::new();
        for path in real(system.iter()).collect::<BTreeSet<_>>() {
            sandbox.grant_reading(path, &mut grants);
        }
        sandbox.system = grants;
        sandbox
    }

    /// What is in force, for the run's record.
    pub(crate) fn info(&self) -> &SandboxInfo {
        &self.info
    }

    /// Confines a job that starts the `programs`, reads its own files `reads`, and may change
    /// anything in the folders `writes`.
    pub(crate) fn confine(
        &self,
        programs: &[PathBuf],
        reads: &[PathBuf],
        writes: &[PathBuf],
    ) -> Arc<Confinement> {
        let mut grants = self.system.clone();
        for path in real(reads.iter()) {
            // An interpreter lists a script's folder to find its modules.
            let folder = path.parent().filter(|_| path.is_file());
            grants.extend(folder.map(|folder| (folder.into(), Access::List)));
            self.grant_reading(path, &mut grants);
        }
        let own: Vec<PathBuf> = real(reads.iter()).filter(|it| it.is_dir()).collect();
        let is_own = |program| {
            real([program].into_iter()).any(|it| own.iter().any(|own| it.starts_with(own)))
        };
        for program in programs.iter().filter(|it| !is_own(*it)) {
            for path in real(installation(program).iter()) {
                self.grant_reading(path, &mut grants);
            }
        }
        grants.extend(real(writes.iter()).map(|path| (path.into(), Access::Write)));
        let SandboxInfo { processes, disk_bytes: disk, .. } = self.info;
        Arc::new(Confinement { id: new_id(), grants, processes, disk })
    }

    /// Grants `path`, without the hidden folders in it. The kernel can only add access, so a folder
    /// that holds a hidden one is granted entry by entry.
    fn grant_reading(&self, path: PathBuf, grants: &mut Vec<(OsString, Access)>) {
        let covers = |it: &(OsString, Access)| it.1 >= Access::Read && path.starts_with(&it.0);
        match self.hidden.range(path.clone()..).next().filter(|it| it.starts_with(&path)) {
            None if grants.iter().any(covers) => {}
            None => grants.push((path.into(), Access::Read)),
            Some(hidden) if *hidden == path => {}
            Some(_) => {
                for entry in fs::read_dir(path).into_iter().flatten().flatten() {
                    if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                        self.grant_reading(entry.path(), grants);
                    }
                }
            }
        }
    }
}

fn real(paths: impl Iterator<Item = impl AsRef<Path>>) -> impl Iterator<Item = PathBuf> {
    paths.filter_map(|path| path.as_ref().real().ok())
}

/// The folders of an installation that hold code. Its `etc`, `share` and `var` may hold anything.
const CODE_FOLDERS: &[&str] =
    &["bin", "lib", "lib64", "libexec", "include", "conf", "jre", "pkg", "src", "pyvenv.cfg"];

/// The files of the compiler or interpreter `program`, wherever it is installed.
fn installation(program: &Path) -> Vec<PathBuf> {
    let prefix_of = |program: &Path| {
        let bin = program.parent().filter(|folder| folder.ends_with("bin"))?;
        bin.parent().map(Path::to_owned)
    };
    let mut prefixes: Vec<PathBuf> = prefix_of(program).into_iter().collect();
    // A Python environment names the installation that it was made from.
    let settings = prefixes.first().and_then(|it| fs::read_to_string(it.join("pyvenv.cfg")).ok());
    let base = settings.iter().flat_map(|text| text.lines()).find_map(|line| {
        let (name, folder) = line.split_once('=')?;
        (name.trim() == "home").then(|| Path::new(folder.trim()).join("python"))
    });
    prefixes.extend(
        base.into_iter().chain(real([program].into_iter())).filter_map(|it| prefix_of(&it)),
    );
    let home = real(std::env::home_dir().into_iter()).next();
    let mut paths = vec![program.to_owned()];
    // In `~/bin` there is no installation, and `~/src` is the user's.
    for prefix in real(prefixes.iter()).filter(|prefix| Some(prefix) != home.as_ref()) {
        let is_go = prefix.join("pkg/tool").is_dir();
        let names = CODE_FOLDERS.iter().filter(|name| is_go || !["pkg", "src"].contains(name));
        paths.extend(names.map(|name| prefix.join(name)));
        // A compiler keeps its system's headers in a folder such as `x86_64-conda-linux-gnu`.
        let entries = fs::read_dir(&prefix).into_iter().flatten().flatten();
        let targets = entries.filter(|it| it.file_name().to_string_lossy().contains("-linux-"));
        paths.extend(targets.map(|entry| entry.path()));
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Files(tempfile::TempDir);

    impl Files {
        fn new(names: &[&str]) -> Self {
            let files = Self(tempfile::tempdir().unwrap());
            for path in files.paths(names) {
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, "").unwrap();
            }
            files
        }

        fn paths(&self, names: &[&str]) -> Vec<PathBuf> {
            names.iter().map(|name| self.0.path().real().unwrap().join(name)).collect()
        }

        fn sandbox(&self, hidden: &[&str], system: &[&str]) -> Sandbox {
            let hidden = self.paths(hidden).into_iter().collect();
            Sandbox::with(SandboxInfo::default(), hidden, &self.paths(system))
        }

        fn readable<'a>(&self, policy: &Confinement, names: &[&'a str]) -> Vec<&'a str> {
            let is_readable = |name: &&str| {
                policy.paths(Access::Read).any(|root| self.paths(&[name])[0].starts_with(root))
            };
            names.iter().copied().filter(is_readable).collect()
        }
    }

    #[test]
    fn hidden_folders_are_cut_out_of_readable_ones() {
        let names = ["usr/lib/c", "usr/share/a", "usr/share/course/t/1.out", "usr/share/course/b"];
        let files = Files::new(&names);
        let sandbox = files.sandbox(&["usr/share/course/t"], &["usr"]);
        let policy = sandbox.confine(&[], &[], &[]);
        assert_eq!(files.readable(&policy, &names), [names[0], names[1], names[3]]);
    }

    #[test]
    fn own_files_are_readable_inside_a_hidden_folder() {
        let names = ["t/s.py", "t/1.out"];
        let files = Files::new(&names);
        let own = files.paths(&["t/s.py", "t"]);
        let policy = files.sandbox(&["t"], &[]).confine(&own[..1], &own, &[]);
        assert_eq!(files.readable(&policy, &names), ["t/s.py"]);
    }

    #[test]
    fn an_installation_gives_its_code_and_no_more() {
        let names =
            ["env/bin/python", "env/lib/x", "base/lib/os.py", "base/etc/token", "env/src/a"];
        let files = Files::new(&names);
        let [settings, base, python] = &files.paths(&["env/pyvenv.cfg", "base/bin", names[0]])[..]
        else {
            unreachable!()
        };
        fs::write(settings, format!("home = {}\n", base.display())).unwrap();
        let policy = files.sandbox(&[""], &[]).confine(std::slice::from_ref(python), &[], &[]);
        assert_eq!(files.readable(&policy, &names), names[..3]);
    }

    #[test]
    fn a_solution_in_a_bin_folder_is_no_installation() {
        let names = ["bin/mine", "lib/classmate"];
        let files = Files::new(&names);
        let own = files.paths(&["bin"]);
        let policy = files.sandbox(&[], &[]).confine(&files.paths(&names[..1]), &own, &[]);
        assert_eq!(files.readable(&policy, &names), ["bin/mine"]);
    }
}
