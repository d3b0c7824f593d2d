//! Test sets as people really have them.

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;

use zip::write::SimpleFileOptions;

use crate::support::*;

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in entries {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Overwrites the bytes at `offset` after each `mark`.
fn patched(mut bytes: Vec<u8>, mark: &[u8], offset: usize, with: &[u8]) -> Vec<u8> {
    for at in memchr::memmem::find_iter(&bytes.clone(), mark) {
        bytes[at + offset..][..with.len()].copy_from_slice(with);
    }
    bytes
}

#[test]
fn every_convention_pairs_up_in_one_tree() {
    let pairs = [
        ("1.in", "1.OUT"),
        ("data/secret/group1/1.in", "data/secret/group1/1.ans"),
        ("task.g1-1.in", "task.g1-1.sol"),
        ("tests/01", "tests/01.a"),
        ("in/a.txt", "out/a.txt"),
        ("lc/IN/a.in", "lc/Out/a.out"),
        ("input/input0.txt", "output/output0.txt"),
        ("task.in.1a", "task.out.1a"),
        ("1/input.txt", "1/output.txt"),
        ("2/input.txt", "2/expected.txt"),
        ("sample_input.txt", "sample_output.txt"),
        ("input1.txt", "output1.txt"),
        ("1.in.txt", "1.out.txt"),
        ("예제.in", "\u{110B}\u{1168}\u{110C}\u{1166}.out"),
    ];
    let place = Place::new();
    for (n, (input, expected)) in pairs.iter().enumerate() {
        place.write(input, n.to_string()).write(expected, n.to_string());
    }
    for name in [
        "README.md",
        "problem.yaml",
        "a.out",
        "Makefile.in",
        ".DS_Store",
        ".git/1.in",
        "__MACOSX/._1.in",
        "in/.gitkeep",
        "out/.gitkeep",
    ] {
        place.write(name, "clutter");
    }
    place.run("grade . --command cat --json reports/run.json").exits(0).says("folder passed");
    assert_eq!(place.grade(". --command cat").exits(0).column("case").len(), pairs.len());
    place.run("grade . --list").exits(0).says("14 cases, 0 bad").says("ignored Makefile.in");
}

#[test]
fn two_expected_files_must_agree() {
    let place = Place::new();
    place
        .pair("t/1", TAG, "1\n")
        .write("t/1.ans", "2\n")
        .pair("t/2", TAG, "1\r\n")
        .write("t/2.ans", "1");
    place.grade("t").exits(2).verdicts("BAD AC").says("t/1.out and t/1.ans");
}

#[test]
fn a_path_may_be_one_input_and_paths_may_overlap() {
    let place = Place::new();
    place
        .pair("t/1", TAG, "1")
        .pair("t/2", TAG, "1")
        .write("t/in/a.txt", TAG)
        .write("t/OUT/a.txt", "1");
    assert_eq!(place.grade("t/2.in").exits(0).column("case"), ["t/2.in"]);
    place.grade("t/in/a.txt").verdicts("AC");
    place.grade("t/in").verdicts("AC");
    place.grade("t/*").verdicts("AC AC AC");
    place.grade("t/1.in t ./t/ t/in t/../t \"$PWD/t\"").verdicts("AC AC AC");
}

#[test]
fn an_unknown_layout_is_shown_and_can_be_described() {
    let place = Place::new();
    place.write("t/q1.dat", TAG).write("t/answers/1.dat", "1");
    place.grade("t").exits(2).says("t/q1.dat").says("--input-pattern");
    place
        .grade("t --input-pattern 'q*.dat' --expected-pattern 'answers/*.dat'")
        .exits(0)
        .verdicts("AC");
}

#[test]
fn links_pipes_and_deep_folders_never_hang() {
    let place = Place::new();
    place
        .pair("t/1", TAG, "1")
        .write("t/3.out", "1")
        .write("t/4.out", "1")
        .write(format!("t/{}1.in", "d/".repeat(101)), TAG);
    place.shell("cd t; ln -s 1.in 2.in; ln -s 1.out 2.ans; ln -s gone 3.in; mkfifo 4.in; ln -s . loop; ln -s ../t up").exits(0);
    place
        .grade("t")
        .exits(2)
        .verdicts("AC AC BAD BAD BAD")
        .says("broken link")
        .says("not a regular file")
        .says("limit of 100");
}

#[test]
fn an_unreadable_file_is_a_bad_case() {
    let place = Place::new();
    // Reading this file fails even for root.
    place.write("t/1.out", "1").shell("ln -s /proc/self/mem t/1.in").exits(0);
    place.grade("t").exits(2).verdicts("BAD").says("cannot read the input");
}

#[test]
fn awkward_names_are_graded() {
    let place = Place::new();
    for stem in [&b"=1+1"[..], b"-a, \"b\"", b"\xB0\xA1"] {
        place
            .write(OsStr::from_bytes(&[stem, b".in"].concat()), TAG)
            .write(OsStr::from_bytes(&[stem, b".out"].concat()), "1");
    }
    assert_eq!(
        place.grade(".").exits(0).column("case"),
        ["'-a, \"b\".in", "'=1+1.in", "\\xb0\\xa1.in"]
    );
    assert!(place.grade(". --excel").stdout.starts_with("\u{FEFF}case,"));
}

#[test]
fn a_file_gives_the_same_result_however_it_was_saved() {
    let forms: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{FEFF}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n")),
        |text| text.trim_end().into(),
        |text| format!("\n{}", text.replace(' ', "\t").replace('\n', "\n\n")).into(),
        |text| text.replace(' ', "\u{A0}\u{200B}").into(),
    ];
    let place = Place::new();
    for (n, form) in forms.iter().enumerate() {
        place.pair(&format!("t/{n}"), form(RUDOLPH), form("4 2\n"));
    }
    place.grade("t").exits(0);
    place.grade("t --compare exact").verdicts("WA WA WA WA WA WA WA");
    for (n, form) in forms[..4].iter().enumerate() {
        place.pair(&format!("u/{n}"), form("가 1\n2\n"), "가 1\n2\n");
    }
    place.grade("u --command cat --compare exact").exits(0);
}

#[test]
fn a_legacy_expected_file_is_compared_as_bytes() {
    let place = Place::new();
    place.pair("t/1", b"\xB0\xA1", b"\xB0\xA1\r\n").pair("t/2", "가", b"\xB0\xA1");
    place.grade("t --command cat").verdicts("AC WA").says("only the encoding differs");
}

#[test]
fn a_zip_is_graded_like_its_folder() {
    let place = Place::new();
    let entries = [
        ("예제/1.in", TAG),
        ("예제/1.out", "1"),
        ("QQ\\2.in", TAG),
        ("QQ\\2.out", "1"),
        ("__MACOSX/._1.in", ""),
    ];
    place.write("t.zip", patched(zip(&entries), b"QQ\\", 0, b"\xB0\xA1"));
    assert_eq!(place.grade("t.zip").exits(0).column("case"), ["t.zip/가/2.in", "t.zip/예제/1.in"]);
    assert!(place.scratch_is_empty());
}

#[test]
fn a_bad_zip_gets_a_clear_error() {
    let good = zip(&[("1.in", TAG), ("1.out", "1")]);
    let many: Vec<String> = (0..5).map(|n| format!("{n}.in")).collect();
    let many = zip(&many.iter().map(|name| (name.as_str(), "")).collect::<Vec<_>>());
    let central = b"PK\x01\x02";
    let zips = [
        (good[..good.len() / 2].to_vec(), "damaged"),
        (patched(good.clone(), central, 16, b"junk"), "damaged"),
        (zip(&[("../evil.in", TAG)]), "leads outside"),
        (zip(&[("/evil.in", TAG)]), "leads outside"),
        (patched(good.clone(), central, 8, &[1]), "encrypted"),
        (patched(good, central, 24, &(2u32 << 30).to_le_bytes()), "the limit for a file is 1 GiB"),
        (patched(many, central, 24, &(1u32 << 30).to_le_bytes()), "limit of 4 GiB"),
    ];
    let place = Place::new();
    for (bytes, cause) in zips {
        place.write("t.zip", bytes).grade("t.zip").exits(2).says("t.zip").says(cause);
        assert!(place.scratch_is_empty());
    }
}

#[test]
fn a_zip_of_too_many_entries_is_refused() {
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for number in 0..=500_000 {
        writer.start_file(number.to_string(), stored).unwrap();
    }
    let place = Place::new();
    place.write("t.zip", writer.finish().unwrap().into_inner());
    place.grade("t.zip").exits(2).says("500001 entries, and the limit is 500000");
    assert!(place.scratch_is_empty());
}
