//! `grade`, `solve` and `generate` with the built-in simulators.

use crate::support::*;

#[test]
fn the_shipped_cases_pass_and_have_no_holes() {
    let place = Place::new();
    place.shell(&format!("cp -r '{ROOT}/cases' .")).exits(0);
    let ran = place.run("").exits(0).says("CSV: reports/results.csv");
    assert_eq!(ran.stderr, "");
    let csv = place.read("reports/results.csv");
    assert!(
        csv.starts_with("case,problem,solution,status,verdict,time_us,cpu_us,memory_kib,detail\n")
    );
    for game in ["rudolph", "hide-and-seek"] {
        assert!(csv.matches(&format!(",{game},builtin,pass,AC,")).count() >= 40);
    }
    place.run("audit").exits(0).says("No holes");
}

#[test]
fn the_game_comes_from_the_flag_then_the_folder_then_the_first_line() {
    let place = Place::new();
    place.pair("t/10", RUDOLPH, "4 2").pair("t/2", format!("\n \n{TAG}"), "1").pair(
        "t/술래잡기/x/1",
        TAG.replace('\n', " "),
        "1",
    );
    let ran = place.grade("./t/").exits(0);
    assert_eq!(ran.column("case"), ["t/2.in", "t/10.in", "t/술래잡기/x/1.in"]);
    assert_eq!(ran.column("problem"), ["hide-and-seek", "rudolph", "hide-and-seek"]);
    assert_eq!(place.grade("\"$PWD/t\" -j 1").column("case"), ran.column("case"));
    place.grade("t --problem rudolph-rebellion").exits(2).verdicts("BAD AC BAD");
}

#[test]
fn a_failure_is_told_in_the_games_terms_on_one_screen() {
    let place = Place::new();
    for n in 0..200 {
        place.pair(
            &format!("아주 긴 폴더 이름이 계속 이어지는 경우를 위한 폴더/그룹 {}/{n}", n % 30),
            RUDOLPH,
            "4 11",
        );
    }
    let ran = place.run("grade .").exits(1).says("Santa 2: expected 11, got 2").says("200 failed");
    assert!(ran.stdout.lines().count() <= 23, "{}", ran.stdout);
    assert!(
        ran.stdout.lines().all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80),
        "{}",
        ran.stdout
    );
    assert!(!ran.stdout.contains('\x1b'));
}

#[test]
fn bad_cases_get_a_row_each_and_the_rest_are_graded() {
    let place = Place::new();
    place.pair("rudolph/1", "", "").pair("rudolph/2", "5 1 4000000000 1 1", "").pair(
        "rudolph/3",
        "",
        "",
    );
    std::fs::File::create(place.path("rudolph/3.in")).unwrap().set_len(5 << 30).unwrap();
    place
        .write("rudolph/4.in", RUDOLPH)
        .write("rudolph/5.out", "1")
        .pair("rudolph/6", RUDOLPH, "0")
        .pair("rudolph/7", RUDOLPH, "4 2");
    let ran = place.grade("rudolph").exits(2).verdicts("BAD BAD BAD BAD BAD WA AC");
    let causes = [
        "line 1: the input is empty",
        "line 1: P (the Santas)",
        "the limit is 64 MiB",
        "no expected file",
        "no input",
    ];
    assert!(
        ran.column("detail").iter().zip(causes).all(|(detail, cause)| detail.contains(cause)),
        "{ran:?}"
    );
}

#[test]
fn an_input_beyond_the_official_bounds_passes_with_a_note() {
    let place = Place::new();
    place.pair("t/1", "3 0 0 1\n", "0").pair(
        "t/2",
        format!("5 200000 0 1\n{}", "2 3 1\n".repeat(200_000)),
        "200000",
    );
    place.grade("t").exits(0).says("outside the official bounds: n is not from 5 to 99");
}

#[test]
fn cases_can_be_chosen_and_a_run_cut_short() {
    let place = Place::new();
    place.pair("t/a/1", TAG, "1").pair("t/a/2", TAG, "7").pair("t/b/3", TAG, "1");
    assert_eq!(place.grade("t --filter a/ --exclude '2.*'").exits(0).column("case"), ["t/a/1.in"]);
    assert_eq!(
        place.grade("t --fail-fast -j 1").exits(1).column("status"),
        ["pass", "fail", "skipped"]
    );
    place.grade("t --filter nothing").exits(2).says("--filter");
    place.run("grade t --no-csv").exits(1);
    assert!(!place.path("reports").exists());
    place.run("").exits(2).says("simgrade generate");
}

#[test]
fn solve_reads_a_file_or_standard_input() {
    let place = Place::new();
    place.write("a", RUDOLPH).write("b", "5 1 1 1\n9 9 1\n");
    assert_eq!(place.run("solve rudolph a").exits(0).stdout, "4 2\n");
    assert_eq!(place.run("solve '루돌프의 반란' < a").exits(0).stdout, "4 2\n");
    place.run("solve tag b").exits(2).says("b, line 2: a runner's row is 9");
    place.run("solve tag < /dev/zero").exits(2).says("binary data");
}

#[test]
fn generate_repeats_itself_and_overwrites_nothing() {
    let place = Place::new();
    place.shell("simgrade generate --out a --count 5 --seed 3 && simgrade generate --out b --count 5 --seed 3 -j 1 && diff -r a b").exits(0);
    assert_eq!(place.grade("a").exits(0).column("case").len(), 10);
    place.write("a/rudolph/mixed-s3-2.out", "mine");
    place.run("generate --out a --seed 3").exits(2).says("exists already");
    assert_eq!(place.read("a/rudolph/mixed-s3-2.out"), "mine");
    place.run("generate rudolph --out c --count 1 --size small").exits(0);
    assert_eq!(
        place.read("c/rudolph/small-s1-1.in"),
        include_str!("../../cases/rudolph/small-s1-1.in")
    );
}

#[test]
fn completions_cover_the_four_shells() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let ran = Place::new().run(&format!("completions {shell}")).exits(0).says("against-rev");
        assert!(!ran.stdout.contains("time-builtin"));
    }
}
