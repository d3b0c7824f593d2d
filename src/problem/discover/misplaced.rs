//! Programs that stand among the PATHs, where a forgotten `--solution` or a glob has left them.

use std::path::Path;

use super::{Ignored, Query, TestSet};
use crate::exec::paths;
use crate::model::{Error, Progress, Result};
use crate::text::show;

impl TestSet {
    /// Refuses a PATH that is a program, and warns of one that holds programs and no case. To pass
    /// over either in silence would let the run pass without grading what the user meant it to.
    pub(crate) fn check_for_programs(
        &self,
        query: &Query,
        is_program: impl Fn(&Path) -> bool,
        progress: &Progress,
    ) -> Result<()> {
        let (filtered, ignored): (Vec<_>, Vec<_>) =
            self.ignored.iter().partition(|(_, reason)| *reason == Ignored::Filtered);
        let ignored: foldhash::HashSet<&str> = ignored.iter().map(|(name, _)| &**name).collect();
        for path in query.paths.iter().filter(|_| !ignored.is_empty()) {
            let name = paths::name(path);
            if ignored.contains(&*name) && is_program(path) {
                let name = show::line(&name);
                return Err(Error::new(format!("{name} is a program, but is named as test cases"))
                    .hint(&format!(
                        "Give each program its own --solution, as in --solution {}",
                        show::shell_word(name.as_bytes())
                    )));
            } else if !path.is_dir() {
                continue;
            }
            let is_inside = |inner: &str| Path::new(inner).starts_with(&name);
            if ignored.iter().any(|inner| is_inside(inner) && is_program(Path::new(inner)))
                && !self.cases.iter().any(|case| is_inside(&case.name))
                && !filtered.iter().any(|(inner, _)| is_inside(inner))
            {
                progress.warn(format!(
                    "{} holds programs and no cases; to grade them, name it with --solution",
                    show::line(&name)
                ));
            }
        }
        Ok(())
    }
}
