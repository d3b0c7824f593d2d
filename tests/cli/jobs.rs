//! Three users' jobs, from start to finish.

use serde_json::json;

use crate::browser::in_browser;
use crate::gates::spinning;
use crate::support::*;

#[test]
fn a_candidate_learns_why_their_java_is_wrong_and_mends_it() {
    if !has(&["javac", "java"]) {
        return;
    }
    let (place, right) = (Place::new(), include_str!("../solutions/HideAndSeek.java"));
    let path = "삼성 기출/내 풀이.java";
    place
        .write(path, right.replace("ahead < 3", "ahead < n"))
        .shell(&format!("cp -r '{ROOT}/cases/hide-and-seek' tests"))
        .exits(0);
    let grade = format!("grade tests --filter 'catches-*' --solution '{path}'");
    let summary = place.run(&grade).exits(1).stdout;
    let next = summary.lines().find_map(|line| line.strip_prefix("To learn why: ")).unwrap();
    place.shell(&format!("{next} --budget 10m")).exits(1).says("The mistake is sight-unlimited");
    place.write(path, right).run(&format!("{grade} reports/failures")).exits(0);
}

#[test]
fn a_teacher_gets_a_table_of_thirty_solutions() {
    if !has(&["python3", "gcc", "node", "zip"]) {
        return;
    }
    let place = Place::with_sums(2);
    let languages = [
        ("py", "a, b = map(int, input().split()); print(a + b)"),
        ("c", ADD_C),
        (
            "js",
            "const [a, b] = require('fs').readFileSync(0, 'utf8').split(' ').map(Number); console.log(a + b)",
        ),
    ];
    for (n, (ending, source)) in languages.iter().cycle().take(30).enumerate() {
        let source = source.replace("a + b", ["a + b", "a + b", "a + b", "a - b", "a +"][n % 5]);
        place.write(format!("제출/학생 {n}.{ending}"), source);
    }
    let ran = place
        .shell("zip -qr tests.zip t && simgrade grade tests.zip --solution 제출 --scores -")
        .exits(1);
    assert!(ran.stdout.starts_with('\u{FEFF}'));
    assert_eq!(ran.column("passed").concat(), "22200".repeat(6));
    assert_eq!(ran.column("CE").concat(), "00002".repeat(6));
    assert!(
        ran.stderr.lines().all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_maintainer_sees_the_gate_trip_and_finds_the_commit() {
    if !has(&["git", "chromium"]) {
        return;
    }
    let place = Place::with_sums(2);
    place.script("solve", &spinning(0)).commit("start");
    let mut commits = vec![
        place.commit("harmless"),
        place.script("solve", &spinning(20_000)).commit("<b>slow</b>"),
    ];
    place.run("bench t --solution solve --against-rev HEAD~1").exits(1).says("trips the gate");
    commits.push(place.commit("harmless too"));
    place
        .run("bench t --solution solve --range HEAD~3..HEAD --max-slowdown 50% --rounds 10")
        .exits(0);
    let history = place.run("history --json - --html h.html").exits(0).json();
    let hashes = |list: &str| {
        history[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["commit"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!((hashes("runs"), hashes("changes")), (commits.clone(), vec![commits[1].clone()]));
    let elsewhere =
        place.shell("cd .. && simgrade history --history here/reports/history --json -").json();
    assert_eq!(elsewhere["runs"], history["runs"]);
    let script = "return [all('svg .change').map((it) => it.textContent), $('.panel').textContent.includes('<b>slow</b>'), all('.band').length];";
    assert_eq!(in_browser(&place, "h.html", script), json!([[&commits[1][..8]], true, 1]));
}
