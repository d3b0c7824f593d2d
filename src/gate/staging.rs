//! Gives the programs in a comparison the same start.
//!
//! A binary can run 1–2% slower as the linker left it than as a copy, so each side runs a copy.

use std::path::Path;

use crate::exec::files;
use crate::program::{Runnable, Solution, Toolchain};

/// `solution`, running a fresh copy of its binary; `None` if it has none of its own.
pub(super) fn staged(solution: &Solution, tools: &Toolchain) -> Option<Solution> {
    let mut staged = solution.clone();
    let (Runnable::External(program) | Runnable::SelfTimed(program)) = &mut staged.runnable else {
        return None;
    };
    let binary = Path::new(program.words.first().filter(|_| program.is_own_binary)?);
    let (folder, keeper) = tools.folder().ok()?;
    let copy = folder.join(binary.file_name()?);
    std::fs::copy(binary, &copy).and_then(|_| files::make_executable(&copy)).ok()?;
    program.words[0] = copy.into();
    program.keep(keeper);
    Some(staged)
}
