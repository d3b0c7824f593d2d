//! The baseline, shards, the speed gate and the history.

use serde_json::json;

use crate::support::*;

/// A right solution that does `work` steps of it. Only gross differences are ever asserted.
pub fn spinning(work: u32) -> String {
    format!("i=0; while [ $i -lt {work} ]; do i=$((i + 1)); done; read a b; echo $((a + b))")
}

#[test]
fn a_baseline_excuses_only_old_failures() {
    let place = Place::new();
    place
        .pair("t/old", TAG, "9")
        .pair("t/mended", TAG, "9")
        .pair("t/gone", TAG, "1")
        .pair("t/steady", TAG, "1");
    place.run("grade t --json base.json").exits(1);
    place.pair("t/mended", TAG, "1").pair("t/added", TAG, "1").shell("rm t/gone.*").exits(0);
    place
        .run("grade t --baseline base.json --json run.json")
        .exits(0)
        .says("vanished: t/gone.in")
        .says("newly passing: t/mended.in")
        .says("added: t/added.in");
    place.run("report run.json").exits(0).says("1 vanished");
    place
        .pair("t/steady", TAG, "9")
        .run("grade t --baseline base.json --fail-fast -j 1")
        .exits(1)
        .says("newly failing: t/steady.in");
    place
        .pair("t/steady", TAG, "1")
        .pair("t/added", TAG, "9")
        .run("grade t --baseline base.json")
        .exits(1);
}

#[test]
fn shards_join_into_the_whole_run_or_are_refused() {
    let place = Place::new();
    place.run("generate --out t --count 10 --size small").exits(0);
    place.pair("t/wrong", TAG, "9");
    let whole = place.grade("t").exits(1);
    place.shell("for i in 1 2 3; do simgrade grade t --shard $i/3 --json $i.json; done");
    let joined = place.run("report 3.json 1.json 2.json --csv -").exits(1);
    for column in ["case", "problem", "verdict", "detail"] {
        assert_eq!(joined.column(column), whole.column(column));
    }
    place.run("report 1.json 3.json").exits(2).says("missing: 2/3");
    place.shell("simgrade grade t --shard 2/3 --compare exact --json x.json; simgrade report 1.json x.json 3.json").exits(2).says("comparing flags");
    place.run("report 1.json 2.json 2.json 3.json").exits(2).says("repeated");
    place.pair("t/wrong", TAG, "1").run("grade t --shard 2/3 --json 2.json");
    place.run("report 1.json 2.json 3.json").exits(2).says("another case set");
    place.run("grade t --shard 0/3").exits(2);
}

#[test]
fn shards_of_a_class_join_with_their_scores() {
    let place = Place::with_sums(5);
    place
        .script("class/ann", &spinning(0))
        .script("class/bob", "echo 3")
        .write("class/eve.txt", "");
    // Half of a case's worth for any output that is not right.
    place.script("check", r#"cmp -s "$2" "$3" && echo 1 || echo 0.5"#);
    let grade = "simgrade grade t --submissions class --no-sandbox --checker check --checker-protocol cms --no-csv";
    let scores = |ran: Ran| ["solution", "passed", "score"].map(|column| ran.column(column));
    let whole = scores(place.shell(&format!("{grade} --scores -")).exits(1));
    assert_eq!(
        whole[2].iter().map(|it| it.parse().unwrap()).collect::<Vec<f64>>()[..2],
        [5.0, 3.0]
    );
    place.shell(&format!("for i in 1 2 3; do {grade} --shard $i/3 --json $i.json; done"));
    assert_eq!(scores(place.run("report 2.json 3.json 1.json --scores -").exits(1)), whole);
    place.script("class/bob", "echo 4").shell(&format!("{grade} --shard 2/3 --json 2.json"));
    place.run("report 1.json 2.json 3.json").exits(2).says("another version");
}

#[test]
fn shards_of_a_contest_join_with_their_scores() {
    let place = Place::new();
    for (name, points) in [("a", 10), ("b", 20), ("c", 30)] {
        let write = |path: &str, text: &str| place.write(format!("contest/{name}/{path}"), text);
        write("problem.yaml", "type: scoring");
        write("data/testdata.yaml", &format!("accept_score: {points}"));
        write("data/secret/1.in", "1 2\n");
        write("data/secret/1.ans", "3\n");
        place.script(&format!("contest/{name}/submissions/accepted/right"), &spinning(0));
    }
    place.script("contest/c/submissions/accepted/misfiled", "echo 0");
    let verify = "simgrade verify contest --no-sandbox --time-limit 10s";
    let filings = |ran: Ran| {
        let all = ran.exits(1).json()["submissions"].as_array().unwrap().clone();
        Vec::from_iter(all.iter().map(|it| json!([it["name"], it["score"], it["as_filed"]])))
    };
    let whole = filings(place.shell(&format!("{verify} --json -")));
    assert_eq!((whole.len(), &whole[1][1]), (4, &json!(20.0)));
    // One of the four has no package.
    place.shell(&format!("for i in 1 2 3 4; do {verify} --shard $i/4 --json $i.json; done"));
    assert_eq!(place.json("2.json")["submissions"].as_array().unwrap().len(), 1);
    assert_eq!(filings(place.run("report 4.json 3.json 1.json 2.json --json -")), whole);
    place.run("report 1.json 2.json 4.json").exits(2).says("missing: 3/4");
    place.shell(&format!("{verify} --memory-limit 99MiB --shard 2/4 --json 2.json")).exits(0);
    place.run("report 1.json 2.json 3.json 4.json").exits(2).says("other limits");
}

#[test]
fn bench_repeats_and_checks_every_answer() {
    let place = Place::with_sums(2);
    place.script("right", &spinning(0)).script("wrong", "echo 3");
    let run =
        place.run("bench t --solution right --rounds 4 --json -").exits(0).says("spread").json();
    assert_eq!(
        (&run["kind"], &run["results"][1]["timing"]["rounds"]),
        (&json!("bench"), &json!(4))
    );
    assert!(
        place
            .run("bench t --solution wrong --against right --json -")
            .exits(1)
            .json()
            .get("comparison")
            .is_none()
    );
    place
        .run("bench t --solution right --against-command false")
        .exits(2)
        .says("nothing to compare with");
    let mark = place.path("mark").display().to_string();
    place
        .script("once", &format!("mkdir '{mark}' && echo 3"))
        .run("bench t/1.in --solution once")
        .exits(1);
    place.pair("g/1", TAG, "1").run("bench g --rounds 2").exits(0);
}

#[test]
fn the_gate_trips_only_for_a_slowdown() {
    let place = Place::with_sums(3);
    place.script("quick", &spinning(0)).script("slow", &spinning(20_000));
    let outcome = |flags: &str, code| {
        place.run(&format!("bench t {flags} --json -")).exits(code).json()["comparison"]["outcome"]
            .clone()
    };
    assert_eq!(outcome("--solution slow --against quick", 1), "slower");
    assert_eq!(outcome("--solution quick --against-command ./slow", 0), "faster");
    assert_eq!(outcome("--solution quick --against quick --max-slowdown 90%", 0), "same");
    place
        .run("bench t --solution slow --against quick --rounds 1")
        .exits(0)
        .says("inconclusive")
        .says("--rounds");
    place.pair("t/known", "1 1", "9").run("grade t --solution quick --json base.json").exits(1);
    assert_eq!(outcome("--solution slow --against quick --baseline base.json", 1), "slower");
}

#[test]
fn a_revision_is_built_aside_and_a_shallow_clone_is_told_what_to_do() {
    if !has(&["git"]) {
        return;
    }
    let place = Place::with_sums(2);
    place.script("source", &spinning(0)).commit("quick");
    place.script("source", &spinning(20_000)).commit("slow");
    let state = || place.shell("find . -type f -exec cksum {} + | sort").stdout;
    let before = state();
    place
        .run("bench t --solution built --build 'cp source built' --against-rev HEAD~1")
        .exits(1)
        .says("% slower (");
    place.run("bench t --command 'sh source' --against-rev HEAD~1").exits(1);
    assert_eq!(state(), before);
    place.run("bench t --against-rev HEAD~1").exits(2).says("--solution");
    place.shell("git clone -q --depth 1 \"file://$PWD\" shallow && cd shallow && simgrade bench t --solution source --against-rev HEAD~1").exits(2).says("git fetch --unshallow");
}

#[test]
fn the_built_ins_of_a_revision_are_timed_by_its_own_build() {
    if !has(&["git"]) {
        return;
    }
    // Each commit's "build" is a script that reports a time of its own, around the real answer.
    let place = Place::new();
    place.pair("t/1", TAG, "1");
    for time in [10, 15] {
        place.script("src/timer", &format!("[ $1 = time-builtin-v1 ] && simgrade \"$@\" 2>/dev/null && echo {time} {time} >&2")).commit("step");
    }
    let build =
        "mkdir -p $CARGO_TARGET_DIR/release && cp src/timer $CARGO_TARGET_DIR/release/simgrade";
    place
        .run(&format!("bench t --against-rev HEAD~1 --build '{build}'"))
        .exits(1)
        .says("50.0% slower");
}

#[test]
fn recording_works_outside_git_and_in_parallel_and_exports() {
    let place = Place::new();
    place.pair("t/1", TAG, "1").run("history").exits(2).says("--record");
    for child in [(); 4].map(|()| place.start("bench t --rounds 3 --record")) {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    place.pair("t/2", TAG, "1").run("bench t --rounds 3 --record").exits(0);
    let ran = place
        .run("history --csv - --json j --bencher b --github-action-benchmark g")
        .exits(0)
        .says("different case sets");
    assert_eq!(
        ran.column("basis"),
        ["first run", "raw times", "raw times", "raw times", "other cases"]
    );
    let time = place.json("j")["runs"][4]["time_us"].as_f64().unwrap();
    assert_eq!(place.json("g")[0]["value"], time);
    assert_eq!(place.json("b")["builtin"]["latency"]["value"], time * 1e3);
}
