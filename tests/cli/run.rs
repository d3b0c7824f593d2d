//! `simgrade run`, and the count of right tests in a multi-test file.

use crate::support::*;

const ADD: &str = "read a b; echo thinking >&2; echo $((a + b))";

#[test]
fn a_case_is_shown_whole_with_or_without_an_answer() {
    let place = Place::with_sums(1);
    place.script("add", ADD).pair("t/2", "2 2\n", "5\n").write("t/3.in", "4 5\n");
    place
        .run("run t/3.in --solution add")
        .exits(0)
        .says("input 1 │ 4 5 output 1 │ 9 stderr 1 │ thinking RAN: 1 with no answer");
    place
        .run("run t --solution add")
        .exits(1)
        .says("expected > 1 │ 5 output > 1 │ 4")
        .says("FAIL: 1 passed, 1 failed, 1 with no answer to compare WA t/2.in");
    assert!(!place.path("t/3.out").exists() && !place.path("reports").exists());
    place
        .script("crash", "echo half; exit 3")
        .run("run t/3.in --solution crash")
        .exits(1)
        .says("half");
    place.write("t/4.out", "1").run("run t --solution add").exits(2).says("BAD t/4");
    place.run("run t").exits(2).says("run needs a solution");
}

#[test]
fn accepting_answers_only_the_cases_that_lack_one_and_end_well() {
    let place = Place::new();
    place.script("add", "read a b; echo $((a + b)); [ $a != 0 ]").pair("t/1", "1 1\n", "7\n");
    place.write("t/2.in", "2 2\n").write("t/3.in", "0 3\n").write("u/input.txt", "5 5\n");
    place.run("run t u --solution add --accept").exits(1).says("Saved as the answer: t/2.out");
    assert_eq!([place.read("t/1.out"), place.read("t/2.out")], ["7\n", "4\n"]);
    place.grade("t u --solution add").verdicts("WA AC BAD AC");
}

#[test]
fn long_text_is_cut_and_saved_where_it_is_no_case() {
    let place = Place::new();
    let numbers: String = (1..=50_000).map(|n| format!("{n}\n")).collect();
    place.script("copy", "seq 50000 >&2; sed s/^30000$/oops/").pair("t/input", &numbers, &numbers);
    let ran = place.run("run t --solution copy").exits(1).says("29999 │ 29999 >30000 │ oops");
    assert!(ran.stdout.lines().count() < 200);
    let saved = ran.stdout.lines().filter_map(|line| line.split_once("all of it is in "));
    let saved: Vec<_> = saved.map(|(_, path)| place.read(path.trim_end_matches(')'))).collect();
    assert!(saved == [&*numbers, &numbers, &numbers.replace("30000", "oops"), &numbers]);
    place.grade(". --solution copy").verdicts("WA");
}

#[test]
fn what_a_solution_prints_cannot_act_on_the_terminal() {
    let place = Place::with_sums(1);
    let ran = place.script("rude", r"printf '\033[2J\377'; printf '\033]0;x\007' >&2");
    let ran = ran.run("run t --solution rude").says(r"│ \x1b[2J\xff").says(r"│ \x1b]0;x\x07");
    assert!(!ran.stdout.contains(['\x1b', '\x07']));
}

#[test]
fn the_right_tests_of_a_multi_test_file_are_counted() {
    let place = Place::new();
    place
        .write("t/sample_input.txt", "4\n")
        .write("t/sample_output.txt", "#1 1\r\n#2 4\r\n#3 9\r\n#4 16\r\n");
    place.script("double", "for n in 1 2 3 4; do echo \"#$n $((n * 2))\"; done");
    place.script("crash", "echo '#1 1'; echo '#2 4'; exit 1");
    for command in ["grade", "run"] {
        let run = |name| place.run(&format!("{command} t --solution {name}")).exits(1);
        run("double").says("1 of 4 tests right, not #1, #3-#4");
        run("crash").says("2 of 4 tests right, not #3-#4");
    }
}

#[test]
fn a_file_of_any_name_is_an_input_when_it_is_named() {
    let place = Place::new();
    place
        .write("mine.txt", "seven\n")
        .run("run mine.txt --command 'tr a-z A-Z'")
        .exits(0)
        .says("SEVEN");
}
