//! The evidence that a run keeps of its failures, and the page for each student.

use serde_json::json;

use crate::support::*;

/// Ann is right, Bob is wrong on `t/secret/1.in`, and Cy crashes on everything.
pub fn class() -> Place {
    let place = Place::new();
    place.pair("t/sample/1", "1 2\n", "3\n").pair("t/secret/1", "70707 10101\n", "80808\n");
    place.script("class/ann-a", "read a b; echo $((a + b))");
    place.script("class/bob-b", "read a b; echo \"bob saw $a\" >&2; echo $((a % 1000 + b))");
    place.script("class/cy-c", "read a b; echo \"<img src=x> cy saw $a\" >&2; exit 1");
    place
}

pub const CLASS: &str = "t --solution class/ann-a --solution class/bob-b --solution class/cy-c";

fn pages(place: &Place, folder: &str) -> Vec<String> {
    let entries = place.path(folder).read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_student_sees_their_own_results_and_nobody_elses() {
    let place = class();
    place.run(&format!("grade {CLASS} --feedback out")).exits(1).says("Feedback: 3 pages in out");
    assert_eq!(pages(&place, "out"), ["ann-a.html", "bob-b.html", "cy-c.html"]);
    let has = |page: &str| {
        let page = place.read(&format!("out/{page}.html"));
        ["ann-a", "bob-b", "cy-c", "bob saw", "cy saw", "70707 10101"]
            .map(|it| u8::from(page.contains(it)))
    };
    assert_eq!(has("ann-a"), [1, 0, 0, 0, 0, 0]);
    assert_eq!(has("bob-b"), [0, 1, 0, 1, 0, 1]);
    assert_eq!(has("cy-c"), [0, 0, 1, 0, 1, 1]);
}

#[test]
fn nothing_of_a_withheld_case_is_on_a_page_even_from_stored_shards() {
    let place = class();
    for shard in 1..=2 {
        place.run(&format!("grade {CLASS} --shard {shard}/2 --json {shard}.json")).exits(1);
    }
    place
        .run("report 1.json 2.json --feedback out --withhold secret/ --html all.html")
        .says("withholding 1 of 2 cases");
    for secret in ["70707", "10101", "80808", "10808"] {
        assert!(place.read("all.html").contains(secret));
        for page in pages(&place, "out") {
            assert!(!place.read(&format!("out/{page}")).contains(secret), "{secret} in {page}");
        }
    }
    assert!(place.read("out/cy-c.html").contains("cy saw 1"));
    for command in [&*format!("grade {CLASS}"), "report 1.json 2.json"] {
        place
            .run(&format!("{command} --feedback no --withhold secrte"))
            .exits(2)
            .says("matches no case");
        assert!(!place.path("no").exists());
    }
}

#[test]
fn no_name_steers_where_a_page_is_written() {
    let place = Place::with_sums(1);
    let mut run = place.run("grade t --command true --json -").json();
    let names = ["../up", "/tmp/root", "index", "link", "Bob", "bob", "b/ob", "NUL", ""];
    let row = run["results"][0].clone();
    run["solutions"] = names.map(|name| json!({ "name": name })).into();
    run["results"] = names.map(|_| row.clone()).into();
    names.iter().enumerate().for_each(|(at, name)| run["results"][at]["solution"] = json!(name));
    place
        .write("run.json", run.to_string())
        .write("a/out/index.html", "mine")
        .write("a/own", "mine");
    std::os::unix::fs::symlink("../own", place.path("a/out/link.html")).unwrap();
    for _ in 0..2 {
        place.run("report run.json --feedback a/out").exits(1);
        assert_eq!(pages(&place, "a/out").len(), names.len() + 2);
    }
    assert_eq!(pages(&place, "a"), ["out", "own"]);
    assert_eq!([place.read("a/own"), place.read("a/out/index.html")], ["mine"; 2]);
    assert!(!place.path("a/out/bob.html").exists() && !place.path("a/out/Bob.html").exists());
    place.run("grade t --command true --feedback a/out").says("still has older pages");
    place.run("grade t --feedback a/own").exits(2).says("Choose another folder with --feedback");
}

#[test]
fn evidence_has_a_budget_that_no_solution_can_take_from_another() {
    let place = Place::new();
    let text = "123456789 ".repeat(1000);
    for n in 0..420 {
        place.pair(&format!("t/{n}"), format!("{n}\n{text}"), &text);
    }
    place.script("a", "cat >&2; seq 9000").script("b", "read n; [ $n = 419 ] && seq 9000 || cat");
    place.run("grade t --solution a --solution b --json run.json").exits(1);
    let run = place.json("run.json");
    let rows = run["results"].as_array().unwrap();
    let bytes = |part: &str| -> usize {
        rows.iter().filter_map(|row| row["evidence"][part]["text"].as_str()).map(str::len).sum()
    };
    assert!((1 << 20..2 << 20).contains(&bytes("input")));
    assert!((3 << 20..4 << 20).contains(&(bytes("expected") + bytes("output") + bytes("stderr"))));
    assert_eq!(rows[839]["evidence"]["expected"]["text"].as_str().unwrap().len(), 8 << 10);
}

#[test]
fn a_folder_of_feedback_inside_the_download_is_no_student() {
    let place = Place::with_sums(1);
    place.script("ann", "echo 3");
    for _ in 0..2 {
        let ran = place.grade("t --submissions . --no-sandbox --feedback out").exits(0);
        assert_eq!(ran.column("solution"), ["ann"]);
    }
}
