//! The holes in a test set.

use std::io::{self, Write};

use serde_json::json;

use super::json;
use super::screen::{BAD, BOLD, GOOD, ODD, PLAIN, Screen};
use crate::diagnose::audit::{Audit, Holes};
use crate::text::show;

pub(crate) fn terminal(audit: &Audit) -> Screen {
    let mut screen = Screen::default();
    let mut holes = 0;
    for Holes { game, cases, missed, unreached } in &audit.games {
        let (mistakes, situations) = (game.mistakes.len(), game.situations.len());
        let (caught, reached) = (mistakes - missed.len(), situations - unreached.len());
        let counts = format!(
            ": {}, {caught} of {mistakes} mistakes caught, {reached} of {situations} situations reached",
            show::count(cases, "case")
        );
        screen.labelled((game.name, BOLD), &counts, 2);
        for mistake in missed {
            screen.labelled(
                ("  lets through ", BAD),
                &format!("{}: {}", mistake.name, mistake.wrong),
                6,
            );
        }
        for situation in unreached {
            screen.labelled(
                ("  never reaches ", ODD),
                &format!("{}: {}", situation.name, situation.when),
                6,
            );
        }
        holes += missed.len() + unreached.len();
    }
    screen.gap();
    if holes == 0 {
        screen.line(&[("No holes.", GOOD)]);
    } else if audit.added.is_empty() {
        screen.labelled(
            (&show::count(holes, "hole"), BAD),
            ". To add a small case for each, run this again with --fix.",
            2,
        );
    } else {
        screen.line(&[(
            &format!("Added {} to close the holes:", show::count(audit.added.len(), "case")),
            GOOD,
        )]);
        audit
            .added
            .iter()
            .for_each(|path| screen.line(&[("  ", PLAIN), (&show::path(path), PLAIN)]));
    }
    screen
}

pub(crate) fn json(audit: &Audit, out: &mut dyn Write) -> io::Result<()> {
    let missed = audit.games.iter().flat_map(|Holes { game, missed, .. }| {
        missed.iter().map(|mistake| json!({ "problem": game.name, "mistake": mistake.name }))
    });
    let unreached = audit.games.iter().flat_map(|Holes { game, unreached, .. }| {
        unreached
            .iter()
            .map(|situation| json!({ "problem": game.name, "situation": situation.name }))
    });
    let fields = json!({
        "missed": missed.collect::<Vec<_>>(),
        "unreached": unreached.collect::<Vec<_>>(),
        "added": audit.added.iter().map(|path| show::path(path)).collect::<Vec<_>>(),
    });
    json::versioned("audit", fields, out)
}
