//! What would be graded, and what is ignored.

use super::screen::{BOLD, DIM, GOOD, ODD, PLAIN, Screen};
use crate::problem::discover::{Case, Ignored};
use crate::text::{natural, show};

pub(crate) fn terminal(cases: &[Case], ignored: &[(String, Ignored)]) -> Screen {
    let mut screen = Screen::default();
    for case in cases {
        match &case.expected() {
            Ok(expected) => {
                let name = show::path(expected.file_name().unwrap_or_default().as_ref());
                screen.line(&[
                    ("case     ", GOOD),
                    (&case.name, PLAIN),
                    (&format!("  ({name})"), DIM),
                ]);
            }
            Err(cause) => screen.line(&[
                ("bad      ", ODD),
                (&case.name, PLAIN),
                (&format!("  ({cause})"), DIM),
            ]),
        }
    }
    let mut ignored: Vec<_> = ignored.iter().collect();
    ignored.sort_by_cached_key(|(name, _)| (natural::key(name), name));
    for (name, reason) in &ignored {
        screen.line(&[("ignored  ", DIM), (name, PLAIN), (&format!("  ({reason})"), DIM)]);
    }
    let bad = cases.iter().filter(|case| case.expected().is_err()).count();
    screen.gap();
    screen.line(&[(
        &format!(
            "{}, {bad} bad, {} ignored",
            show::count(cases.len() - bad, "case"),
            ignored.len()
        ),
        BOLD,
    )]);
    screen
}
