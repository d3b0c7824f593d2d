//! Any bytes are refused, or played alike by the plain rules and the tuned simulator.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../src/games/mod.rs"]
mod games;
#[allow(dead_code)]
#[path = "../../src/text/mod.rs"]
mod text;

use games::{GAMES, Mistakes, Solver};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = games::by_first_line(bytes);
    let mut solver = Solver::default();
    for game in GAMES {
        match game.parse(bytes) {
            Err(error) => assert_eq!(solver.solve(game, bytes), Err(error)),
            // Long games are valid, but would starve the search.
            Ok(puzzle) if puzzle.turns() > 2_000 || puzzle.board() > 140 => {}
            Ok(puzzle) => {
                assert_eq!(solver.solve(game, bytes), Ok(puzzle.unofficial()));
                assert_eq!(solver.answer(), puzzle.answer(Mistakes::NONE).as_bytes());
            }
        }
    }
});
