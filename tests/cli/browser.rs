//! The HTML pages, driven in Chromium.

use serde_json::{Value, json};

use crate::reports::HOSTILE;
use crate::support::*;

/// Loads `page`, runs `script` in it, and returns what that returns.
pub fn in_browser(place: &Place, page: &str, script: &str) -> Value {
    let probe = format!(
        "<script>{{ const $ = (it) => document.querySelector(it), all = (it) => [...document.querySelectorAll(it)];
         const press = (key) => document.dispatchEvent(new KeyboardEvent('keydown', {{ key }}));
         const type = (field, value) => {{ field.value = value; field.dispatchEvent(new Event('input')); }};
         document.title = encodeURIComponent(JSON.stringify((() => {{ {script} }})())); }}</script>"
    );
    place.write("probe.html", place.read(page) + &probe);
    let flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    let line = format!(
        "chromium {flags} $([ $(id -u) = 0 ] && echo --no-sandbox) --user-data-dir=../profile --dump-dom probe.html"
    );
    let dom = place.shell(&line).exits(0).stdout;
    let encoded = dom.split_once("<title>").unwrap().1.split_once("</title>").unwrap().0;
    let mut pieces = encoded.split('%');
    let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    serde_json::from_slice(&bytes).unwrap_or_else(|_| panic!("the script failed: {encoded}"))
}

#[test]
fn a_run_of_100_000_cases_sorts_filters_and_shows_text_as_text() {
    if !has(&["chromium"]) {
        return;
    }
    let place = Place::new();
    let mut run = place
        .pair("t/1", TAG, "1")
        .pair(&format!("t/{HOSTILE}"), TAG, "9")
        .run("grade t --json -")
        .json();
    let passed = run["results"][0].clone();
    run["results"].as_array_mut().unwrap().extend((2..100_000).map(|n| {
        let mut row = passed.clone();
        (row["case"], row["time_us"]) = (json!(format!("t/{n}.in")), json!(1e7 + f64::from(n)));
        row
    }));
    place.write("run.json", run.to_string()).run("report run.json --html run.html").exits(1);
    let script = "const first = () => $('#results td').textContent, seen = [first().slice(0, 6), $('#range').textContent];
        all('#results th').find((it) => it.textContent === 'time').click();
        seen.push(first());
        type($('input'), '/7777');
        return [...seen, $('#range').textContent, all('img').length, all('svg rect').length > 0];";
    assert_eq!(
        in_browser(&place, "run.html", script),
        json!(["t/<img", "1–100 of 100000", "t/99999.in", "1–11 of 11", 0, true])
    );
}

#[test]
fn a_replay_steps_by_keyboard_and_slider() {
    if !has(&["chromium"]) {
        return;
    }
    let (place, case) = (Place::new(), format!("{ROOT}/cases/hide-and-seek/max-s1-1"));
    place.run(&format!("replay hide-and-seek '{case}.in' --html r.html")).exits(0);
    let script = "const turn = () => $('#turn').textContent, board = $('canvas').toDataURL(), seen = [];
        press('ArrowRight'); seen.push(turn(), $('canvas').toDataURL() !== board, $('#events').textContent.includes('The seeker steps up'));
        type($('input'), 40); seen.push(turn());
        press('End'); return [...seen, $('#scores b').textContent];";
    let answer = std::fs::read_to_string(format!("{case}.out")).unwrap();
    assert_eq!(
        in_browser(&place, "r.html", script),
        json!(["Turn 1 of 100", true, true, "Turn 40 of 100", answer.trim()])
    );
}

#[test]
fn an_explanation_opens_at_the_first_wrong_turn() {
    if !has(&["chromium", "python3"]) {
        return;
    }
    let place = Place::new();
    place
        .faulty("a.py", "hide_and_seek", &["late-turn-at-ends"])
        .run("explain --solution a.py --budget 10m --html e.html")
        .exits(1);
    let script =
        "return [$('#turn').textContent, $('.panel').textContent.includes('late-turn-at-ends')];";
    assert_eq!(in_browser(&place, "e.html", script), json!(["Turn 24 of 24", true]));
}
