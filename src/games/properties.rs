//! What must hold for every game in the registry.

use std::fmt::Write;

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};

use super::board::{Cell, pick, skewed, square};
use super::*;
use crate::testing::seeded;

fn assert_fast_is_plain(solver: &mut Solver, game: &'static Game, text: &str) {
    let puzzle = game.parse(text.as_bytes()).unwrap();
    assert_eq!(solver.solve(game, text.as_bytes()).unwrap(), puzzle.unofficial());
    let head = &text[..text.len().min(400)];
    assert_eq!(solver.answer(), puzzle.answer(Mistakes::NONE).as_bytes(), "{head}");
}

fn samples(game: &Game, scale: usize) -> Vec<std::sync::Arc<dyn Puzzle>> {
    let mut random = Random::seed_from_u64(1);
    let mut samples: Vec<_> = [(Size::Tiny, 100), (Size::Small, 100), (Size::Mixed, 4)]
        .into_iter()
        .flat_map(|(size, count)| std::iter::repeat_n(size, count * scale))
        .chain([Size::Max])
        .map(|size| (game.generate)(&mut random, size))
        .collect();
    samples.extend((0..20 * scale).map(|_| (game.generate_unusual)(&mut random)));
    let varied: Vec<_> = samples.iter().step_by(4).map(|it| it.varied(&mut random)).collect();
    [samples, varied].concat()
}

#[test]
fn generated_inputs_are_official_round_trip_and_play_the_same_on_both_paths() {
    let mut solver = Solver::default();
    for game in GAMES {
        for puzzle in samples(game, 15) {
            let text = puzzle.to_string();
            assert_eq!(puzzle.unofficial(), None, "{text}");
            assert_eq!(game.parse(text.as_bytes()).unwrap().to_string(), text);
            assert_eq!(by_first_line(text.as_bytes()).unwrap(), *game);
            assert_fast_is_plain(&mut solver, game, &text);
        }
    }
}

#[test]
fn simpler_inputs_are_official_and_no_larger() {
    for game in GAMES {
        for puzzle in samples(game, 1) {
            for simpler in puzzle.simpler() {
                let text = simpler.to_string();
                assert_eq!(game.parse(text.as_bytes()).unwrap().unofficial(), None, "{text}");
                assert!(simpler.bulk() <= puzzle.bulk() && text != puzzle.to_string());
            }
        }
    }
}

#[test]
fn a_mistake_changes_the_answer_only_in_a_situation_that_it_concerns() {
    for game in GAMES {
        let samples = samples(game, 3);
        for mistake in game.mistakes {
            let wrong = mistake.alone;
            let shown: Vec<_> =
                samples.iter().filter(|it| it.answer(wrong) != it.answer(Mistakes::NONE)).collect();
            assert!(!shown.is_empty(), "{} never shows", mistake.name);
            for puzzle in shown {
                let trace = puzzle.trace(None);
                let concerned = |feature: &trace::Feature| {
                    trace.has(feature) && mistake.concerns.contains(&feature.situation)
                };
                assert!(game.features.iter().any(concerned), "{}\n{puzzle}", mistake.name);
            }
        }
    }
}

#[test]
fn every_feature_comes_about_and_at_an_event_that_is_told() {
    for game in GAMES {
        let mut unseen: Vec<_> = game.features.iter().collect();
        for puzzle in samples(game, 3) {
            let trace = puzzle.trace(None);
            for feature in unseen.extract_if(.., |feature| trace.has(feature)) {
                let moment = trace.moments(feature)[0];
                let told = puzzle.replay(Mistakes::NONE).told_at(moment);
                assert_eq!(told.is_some(), moment.turn > 0, "{feature:?}");
            }
        }
        assert!(unseen.is_empty(), "{unseen:?}");
    }
}

#[test]
fn a_game_without_a_tuned_simulator_is_solved_by_its_rules() {
    let plain = Box::leak(Box::new(Game { simulator: None, ..*GAMES[0] }));
    let mut solver = Solver::default();
    for puzzle in samples(plain, 1).iter().take(20) {
        assert_fast_is_plain(&mut solver, plain, &puzzle.to_string());
    }
}

#[test]
fn only_an_input_that_stops_short_ends_early() {
    let ends_early = |text: &str| GAMES[1].parse(text.as_bytes()).err().unwrap().ends_early();
    assert_eq!(
        ["", "5 1 1", "5 1 x", "6 1", "5 0 0 1 1"].map(ends_early),
        [true, true, false, false, false]
    );
}

#[test]
fn a_replay_ends_on_the_answer() {
    for game in GAMES {
        for puzzle in samples(game, 1) {
            let replay = puzzle.replay(Mistakes::NONE);
            let scores = replay.poses_after(replay.turns.len()).into_iter().map(|pose| pose.score);
            let scores: Vec<_> = scores.flatten().map(|it| it.to_string()).collect();
            assert_eq!(scores.join(" ") + "\n", puzzle.answer(Mistakes::NONE));
        }
    }
}

fn rudolph(random: &mut Random, [size, turns, santas, strength]: [u32; 4], crowd: u32) -> String {
    let corner = random.random_range(1..=size - crowd + 1) as i32;
    let cells = pick(random, square(Cell::new(corner, corner), crowd as i32).collect(), santas + 1);
    let (c, d) = (skewed(random, 1, strength), skewed(random, 1, strength));
    let mut text = format!("{size} {turns} {} {c} {d}\n", cells.len() - 1);
    for (id, cell) in cells.iter().enumerate() {
        let id = if id == 0 { String::new() } else { id.to_string() };
        writeln!(text, "{id} {} {}", cell.row, cell.column).unwrap();
    }
    text
}

#[test]
fn rudolph_plays_the_same_on_both_paths_up_to_the_accepted_limits() {
    let (mut random, mut solver) = (Random::seed_from_u64(2), Solver::default());
    let mut shapes = vec![
        ([1000, 100_000, 6, 3], 1000),
        ([1000, 40, 1000, 3], 40),
        ([1000, 40, 1000, 1000], 1000),
        ([1000, 3000, 20, 1000], 1000),
    ];
    for size in [3, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128, 511, 512, 1000] {
        shapes.extend([([size, 200, 70, 4], size.min(10)), ([size, 300, 33, size], size)]);
        shapes.extend([([size, 200, 32, 4], size.min(7)), ([size, 300, 32, 1000], size)]);
        shapes.push(([size, 300, 2, 2], size));
    }
    for (shape, crowd) in shapes {
        assert_fast_is_plain(&mut solver, GAMES[0], &rudolph(&mut random, shape, crowd));
    }
}

#[test]
fn hide_and_seek_plays_the_same_on_both_paths_up_to_the_accepted_limits() {
    let (mut random, mut solver) = (Random::seed_from_u64(3), Solver::default());
    let mut shapes = vec![[999, 1_000_000, 1_000_000, 3], [999, 8, 50, 1_000_000], [3, 0, 0, 1]];
    for size in (3..=31).step_by(2).cycle().take(300) {
        let area = size * size;
        let counts = [2 * area, 2 * area, 5 * area].map(|most| skewed(&mut random, 0, most));
        shapes.push([size, counts[0], counts[1], counts[2] + 1]);
    }
    for [size, runners, trees, turns] in shapes {
        let mut text = format!("{size} {runners} {trees} {turns}\n");
        for line in 0..runners + trees {
            let [row, column, d] = [size, size, 2].map(|most| random.random_range(1..=most));
            let d = if line < runners { d.to_string() } else { String::new() };
            writeln!(text, "{row} {column} {d}").unwrap();
        }
        assert_fast_is_plain(&mut solver, GAMES[1], &text);
    }
}

/// Official inputs have simulators of their own, whose window the wider boards overflow.
#[test]
fn hide_and_seek_plays_the_same_on_both_paths_on_crowded_official_boards() {
    let (mut random, mut solver) = (Random::seed_from_u64(4), Solver::default());
    for size in (5..=21).step_by(2).cycle().take(90) {
        let mut cells: Vec<Cell> = square(Cell::new(1, 1), size).collect();
        let count = skewed(&mut random, 1, cells.len() as u32);
        let trees = pick(&mut random, cells.clone(), count);
        cells.remove(cells.len() / 2);
        let mut text = format!("{size} {} {} 100\n", cells.len(), trees.len());
        for cell in cells {
            writeln!(text, "{} {} {}", cell.row, cell.column, random.random_range(1..=2)).unwrap();
        }
        trees.iter().for_each(|cell| writeln!(text, "{} {}", cell.row, cell.column).unwrap());
        assert_fast_is_plain(&mut solver, GAMES[1], &text);
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_damaged_input_is_refused_on_one_of_its_lines_or_played_by_the_rules(
        game in prop::sample::select(GAMES),
        seed: u64,
        at: prop::sample::Index,
        cut in 0..4usize,
        insert in "[0-9]{0,2}|[0-9]{10,12}|[ \n]|[-+.x\0\u{A0}]",
    ) {
        let mut text = (game.generate)(&mut Random::seed_from_u64(seed), Size::Tiny).to_string();
        let start = at.index(text.len());
        text.replace_range(start..(start + cut).min(text.len()), &insert);
        let mut solver = Solver::default();
        match game.parse(text.as_bytes()) {
            Ok(_) => assert_fast_is_plain(&mut solver, game, &text),
            Err(error) => {
                prop_assert!((1..=text.lines().count()).contains(&error.line));
                prop_assert_eq!(solver.solve(game, text.as_bytes()), Err(error));
            }
        }
    }
}

#[test]
fn each_kind_of_bad_input_gets_its_line_and_cause() {
    let cases: [(usize, &[u8], &str); 17] = [
        (0, b"", "line 1: the input is empty"),
        (0, b"\x7FELF\x02\x01", "line 1: binary data where a number should be: \\x7fELF\\x02\\x01"),
        (0, b"5 1 1 1 1\n1 1\n1 2 99999999999", "line 3: 99999999999 is too large"),
        (
            0,
            b"5 1 4000000000 1 1",
            "line 1: P (the Santas) is 4000000000, but must be from 1 to 1000",
        ),
        (0, b"5 1 1 1 1\r1 1\r1 6 2", "line 3: a Santa's row is 6, but must be from 1 to 5"),
        (0, b"5 1 1 1 1\n1 1\n1 1 1", "line 3: Santa 1 and Rudolph share (1, 1)"),
        (0, b"5 1 2 1 1\n1 1\n2 2 2\n1 2 2", "line 4: Santa 1 and Santa 2 share (2, 2)"),
        (0, b"5 1 2 1 1\n1 1\n1 2 2\n1 3 3", "line 4: Santa 1 is listed twice"),
        (0, b"5 1 2 1 1\n1 1\n1 2 2\n\n", "line 3: too few numbers: a Santa's id is missing"),
        (
            0,
            b"5 1 1 1 1\n1 1\n1 2 2\n7",
            "line 4: too many numbers: the first line promises 10 in all",
        ),
        (0, b"5 1 1 1 1\n1 1\n1 2 2\nend", "line 4: \"end\" is not a whole number"),
        (0, b"5 1 1 1 1\n-1 1", "line 2: -1 is negative"),
        (1, b"\n6 1 1 1", "line 2: n (the board size) is 6, but must be odd"),
        (1, b"5 1 0 1\n1 1 3", "line 2: a runner's d is 3, but must be from 1 to 2"),
        (
            1,
            b"5 1 0 1\n1 4000000000 1",
            "line 2: a runner's column is 4000000000, but must be from 1 to 5",
        ),
        (1, b"5 0 1 1\n0 1", "line 2: a tree's row is 0, but must be from 1 to 5"),
        (1, b"5 1000000 1 1\n1 1 1", "line 2: too few numbers: a runner's row is missing"),
    ];
    for (game, text, message) in cases {
        assert_eq!(GAMES[game].parse(text).err().unwrap().to_string(), message);
    }
}

#[test]
fn games_are_known_by_every_name() {
    for name in ["a/Rudolph's Rebellion/b", "tag/루돌프의 반란", "rudolph-rebellion.zip"] {
        assert_eq!(by_folder(name), Some(GAMES[0]), "{name}");
    }
    assert_eq!(by_folder("rudolph/Hide_and_Seek/1"), Some(GAMES[1]));
    assert_eq!(by_mention("삼성/술래잡기 2트.py"), Some(GAMES[1]));
    assert_eq!(by_mention("stage/main.py"), None);
}
