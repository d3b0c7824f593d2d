//! A game turn by turn, in the terminal and as a page.

use std::io::{self, Write};

use serde_json::json;

use super::board::{self, Painter};
use super::html;
use super::screen::{BOLD, PLAIN, Screen, WIDTH};
use crate::games::Game;
use crate::games::board::{CLOCKWISE, Cell};
use crate::games::replay::{Pose, Replay, Turn};

/// Writes the turns one at a time, so that a pager can start at once.
pub(crate) fn terminal(replay: &Replay, first: usize, out: &mut dyn Write) -> io::Result<()> {
    let painter = Painter::new(replay);
    let mut poses = replay.poses_after(first);
    let mut screen = Screen::default();
    screen.text(&format!("{}.", replay.legend));
    for (number, turn) in replay.turns.iter().enumerate().skip(first) {
        turn.apply(&mut poses);
        screen.line(&[]);
        screen
            .line(&[(&if number == 0 { "Start".into() } else { format!("Turn {number}") }, BOLD)]);
        turn.events.iter().for_each(|event| screen.labelled(("  ", PLAIN), event, 4));
        for line in painter.draw(&poses, &turn.lit, &painter.view(&poses, WIDTH)) {
            board::put(&mut screen, &line);
        }
        let scores: Vec<String> =
            poses.iter().filter_map(|pose| Some(pose.score?.to_string())).collect();
        screen.labelled(
            (if scores.len() == 1 { "  Score: " } else { "  Scores: " }, PLAIN),
            &scores.join(" "),
            4,
        );
        write!(out, "{}", std::mem::take(&mut screen))?;
    }
    screen.line(&[]);
    screen.line(&[("Answer: ", BOLD), (replay.answer.trim_end(), PLAIN)]);
    write!(out, "{screen}")
}

/// The page opens at `turn`, under the paragraphs of `notes`.
pub(crate) fn html(
    game: &Game,
    replay: &Replay,
    turn: usize,
    notes: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let cells =
        |cells: &[Cell]| cells.iter().map(|cell| [cell.row, cell.column]).collect::<Vec<_>>();
    let change = |&(piece, pose): &(usize, Pose)| {
        let Cell { row, column } = pose.cell.unwrap_or_default();
        let facing = CLOCKWISE.iter().position(|&step| Some(step) == pose.facing);
        json!([piece, row, column, facing, u8::from(pose.stunned), pose.score])
    };
    let one_turn = |turn: &Turn| json!({ "events": turn.events, "lit": cells(&turn.lit), "changes": turn.changes.iter().map(change).collect::<Vec<_>>() });
    let data = json!({
        "game": game.name,
        "size": replay.size,
        "trees": cells(&replay.trees),
        "pieces": replay.pieces.iter().map(|piece| [&piece.name, &piece.mark]).collect::<Vec<_>>(),
        "turns": replay.turns.iter().map(one_turn).collect::<Vec<_>>(),
        "answer": replay.answer.trim_end(),
        "start": turn.min(replay.turns.len() - 1),
        "notes": notes,
    });
    html::page("simgrade replay", include_str!("pages/replay.js"), &data, out)
}
