//! A confinement in the kernel's form: a Landlock ruleset.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope,
};
use rustix::fs::{Mode, OFlags};

use crate::exec::sandbox::{Access, Confinement};

/// The oldest Landlock that will do, from Linux 5.19. The monitor covers what later ones added.
pub(super) const OLDEST: u32 = 2;
/// The newest Landlock whose rights are asked for, where the kernel has them.
const NEWEST: ABI = ABI::V6;

/// The devices that a job may also write to.
pub(super) const SINKS: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

/// The version of Landlock that this kernel offers.
pub(super) fn version() -> io::Result<u32> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call takes no attributes, and makes nothing.
    match unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) } {
        -1 => Err(io::Error::last_os_error()),
        version => Ok(version as u32),
    }
}

fn rights(access: Access) -> BitFlags<AccessFs> {
    use AccessFs::{
        IoctlDev, MakeBlock, MakeChar, MakeReg, MakeSock, RemoveFile, Truncate, WriteFile,
    };
    match access {
        Access::List => AccessFs::ReadDir.into(),
        Access::Read => AccessFs::from_read(NEWEST),
        Access::WriteFiles => rights(Access::Read) | MakeReg | RemoveFile | Truncate | WriteFile,
        Access::Write => AccessFs::from_all(NEWEST) & !(MakeChar | MakeBlock | MakeSock | IoctlDev),
    }
}

pub(super) struct Rules {
    ruleset: OwnedFd,
    /// A rule holds for one inode, and `/proc` makes new ones for files that are not open.
    _kept_open: Vec<OwnedFd>,
}

impl Rules {
    pub(super) fn new(confinement: &Confinement, own: &[(PathBuf, Access)]) -> io::Result<Self> {
        let handled = Ruleset::default().handle_access(AccessFs::from_all(NEWEST));
        let scoped = handled.and_then(|it| it.scope(Scope::from_all(NEWEST)));
        let mut ruleset = scoped.and_then(Ruleset::create).map_err(io::Error::other)?;
        let mut kept_open = Vec::new();
        let granted = confinement.grants.iter().map(|(path, access)| (Path::new(path), *access));
        let own = own.iter().map(|(path, access)| (&**path, *access));
        let sinks = SINKS.map(|path| (Path::new(path), Access::Write));
        for (path, access) in granted.chain(own).chain(sinks) {
            let flags = OFlags::PATH | OFlags::CLOEXEC | OFlags::NOFOLLOW;
            let file = match rustix::fs::open(path, flags, Mode::empty()).map_err(io::Error::from) {
                Ok(file) => file,
                Err(error) if crate::exec::files::is_exhaustion(&error) => return Err(error),
                Err(_) => continue,
            };
            let rule = PathBeneath::new(file.as_fd(), rights(access));
            ruleset = ruleset.add_rule(rule).map_err(io::Error::other)?;
            kept_open.extend(path.starts_with("/proc").then_some(file));
        }
        let ruleset = Option::<OwnedFd>::from(ruleset).ok_or(io::ErrorKind::Unsupported)?;
        Ok(Self { ruleset, _kept_open: kept_open })
    }

    pub(super) fn descriptor(&self) -> RawFd {
        self.ruleset.as_raw_fd()
    }
}

/// Lets the calling process read its own folder in `/proc`, where runtimes look up their stack and
/// their memory. It allocates nothing, so it may run between `clone` and `execve`.
pub(super) fn grant_own_proc(ruleset: RawFd) {
    #[repr(C, packed)]
    struct Beneath(u64, RawFd);
    const PATH_BENEATH: u32 = 1;
    if let Ok(own) = rustix::fs::open(c"/proc/self", OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
    {
        let rule = Beneath((AccessFs::ReadFile | AccessFs::ReadDir).bits(), own.as_raw_fd());
        // SAFETY: `rule` has the layout of `landlock_path_beneath_attr`.
        unsafe { libc::syscall(libc::SYS_landlock_add_rule, ruleset, PATH_BENEATH, &rule, 0) };
    }
}

/// Puts the calling process under `ruleset`. It allocates nothing either.
pub(super) fn enforce(ruleset: RawFd) -> bool {
    // SAFETY: the call touches no memory.
    unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) == 0 }
}
