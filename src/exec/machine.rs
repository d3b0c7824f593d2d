//! Facts about this machine.

use std::path::PathBuf;

use super::Backend;
pub(crate) use super::system::machine::*;
use crate::model::run::Machine;

/// The variable that names the temporary folder.
pub(crate) const TEMP_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub(crate) fn describe() -> Machine {
    Machine {
        host: host(),
        os: std::env::consts::OS.into(),
        arch: std::env::consts::ARCH.into(),
        cpu: processor().unwrap_or_else(|| "unknown".into()),
        cores: cores(),
        backend: Some(Backend::current().name().into()),
    }
}

fn user_folder(variable: &str, usual: Option<PathBuf>) -> Option<PathBuf> {
    let chosen = std::env::var_os(variable).map(PathBuf::from);
    Some([chosen, usual].into_iter().flatten().find(|path| path.is_absolute())?.join("simgrade"))
}

pub(crate) fn cache_folder() -> Option<PathBuf> {
    let [usual, _] = usual_folders();
    user_folder("XDG_CACHE_HOME", usual)
}

pub(crate) fn settings_folder() -> Option<PathBuf> {
    let [_, usual] = usual_folders();
    user_folder("XDG_CONFIG_HOME", usual)
}
