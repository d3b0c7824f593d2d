//! The library, used by a program that is not `simgrade`.

use simgrade::{Grader, Verdict};

use crate::support::*;

#[test]
fn it_solves_and_reports_bad_input() {
    assert_eq!(simgrade::solve("rudolph", RUDOLPH).unwrap(), "4 2\n");
    assert_eq!(
        simgrade::solve("tag", "4").unwrap_err().to_string(),
        "line 1: n (the board size) is 4, but must be odd"
    );
}

#[test]
fn a_tiny_solution_has_its_own_peak_memory_under_a_large_grader() {
    let ballast = std::hint::black_box(vec![1u8; 300 << 20]);
    let place = Place::with_sums(2);
    let run = Grader::new().command("echo 3").grade(place.path("t")).unwrap();
    assert_eq!(
        run.rows().iter().map(|row| row.verdict().unwrap()).collect::<Vec<_>>(),
        [Verdict::Accepted, Verdict::WrongAnswer]
    );
    assert!((1..20 << 10).contains(&run.rows()[0].memory_kib().unwrap()), "{:?}", run.rows());
    drop(ballast);
    run.write_json(std::fs::File::create(place.path("run.json")).unwrap()).unwrap();
    place.run("report run.json").exits(1);
}
