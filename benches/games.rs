//! Parsing and simulating each game, plain beside tuned; and a whole run beside reading its files.

use std::path::Path;

use divan::Bencher;
use rand::SeedableRng;

use games::{Game, Mistakes, Random, Size, Solver};

// The modules are compiled in, so that the library need not make them public.
#[allow(dead_code, unused_imports)]
#[path = "../src/games/mod.rs"]
mod games;
#[allow(dead_code)]
#[path = "../src/testing.rs"]
mod testing;
#[allow(dead_code, unused_imports)]
#[path = "../src/text/mod.rs"]
mod text;

const WORK: [&str; 4] =
    ["rudolph small", "rudolph max", "hide-and-seek small", "hide-and-seek max"];

fn main() {
    divan::main();
}

/// Runs `work` on one input after another, so that the processor cannot learn one by heart.
fn over_inputs<T>(bencher: Bencher, name: &str, mut work: impl FnMut(&'static Game, &[u8]) -> T) {
    let (game, size) = name.split_once(' ').unwrap();
    let game = games::by_name(game).unwrap();
    let (size, count) = if size == "max" { (Size::Max, 20) } else { (Size::Small, 500) };
    let mut random = Random::seed_from_u64(1);
    let inputs: Vec<String> =
        (0..count).map(|_| (game.generate)(&mut random, size).to_string()).collect();
    bencher.counter(inputs.len()).bench_local(|| {
        for input in &inputs {
            divan::black_box(work(game, input.as_bytes()));
        }
    });
}

#[divan::bench(args = WORK)]
fn scan_plain(bencher: Bencher, name: &str) {
    let mut numbers = Vec::new();
    over_inputs(bencher, name, |game, input| {
        text::scan::scan_plain(input, game.most_numbers, &mut numbers)
    });
}

#[divan::bench(args = WORK)]
fn scan_tuned(bencher: Bencher, name: &str) {
    let mut numbers = Vec::new();
    over_inputs(bencher, name, |game, input| {
        text::scan::scan(input, game.most_numbers, &mut numbers)
    });
}

#[divan::bench(args = WORK)]
fn scan_and_validate(bencher: Bencher, name: &str) {
    over_inputs(bencher, name, |game, input| assert!(game.parse(input).is_ok()));
}

#[divan::bench(args = WORK, max_time = 2)]
fn solve_plain(bencher: Bencher, name: &str) {
    over_inputs(bencher, name, |game, input| game.parse(input).unwrap().answer(Mistakes::NONE));
}

#[divan::bench(args = WORK)]
fn solve_tuned(bencher: Bencher, name: &str) {
    let mut solver = Solver::default();
    over_inputs(bencher, name, |game, input| solver.solve(game, input).unwrap());
}

/// 4,000 small cases in one folder.
fn test_set() -> tempfile::TempDir {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), Random::seed_from_u64(1));
    for (number, game) in games::GAMES.iter().cycle().take(4_000).enumerate() {
        let puzzle = (game.generate)(&mut random, Size::Small);
        let write = |ending: &str, text: String| {
            std::fs::write(folder.path().join(format!("{number}.{ending}")), text)
        };
        write("in", puzzle.to_string()).and(write("out", puzzle.answer(Mistakes::NONE))).unwrap();
    }
    folder
}

#[divan::bench(sample_count = 20)]
fn whole_run(bencher: Bencher) {
    let set = test_set();
    bencher.bench_local(|| {
        let run = simgrade::Grader::new().jobs(1).grade(set.path()).unwrap();
        run.write_csv(std::io::sink()).unwrap();
        assert!(run.passed());
    });
}

#[divan::bench(sample_count = 20)]
fn whole_run_only_reading(bencher: Bencher) {
    let set = test_set();
    let read = |path: &Path| std::fs::read(path).unwrap().len();
    bencher.bench_local(|| {
        set.path().read_dir().unwrap().map(|file| read(&file.unwrap().path())).sum::<usize>()
    });
}
