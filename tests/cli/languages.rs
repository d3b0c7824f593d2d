//! Compiling and running solutions in each language.

use crate::support::*;

const JAVA_BODY: &str = "{ public static void main(String[] a) { java.util.Scanner s = new java.util.Scanner(System.in); System.out.print(s.nextInt() + s.nextInt()); } }";

fn cp949(text: &str) -> Vec<u8> {
    encoding_rs::EUC_KR.encode(text).0.into_owned()
}

#[test]
fn python_runs_however_it_was_saved_and_leaves_nothing_behind() {
    if !has(&["python3"]) {
        return;
    }
    let place = Place::with_sums(1);
    let source = "# 풀이\r\nfrom helper import add\r\nprint(add(input()), end=' ')";
    place
        .write("s/helper.py", "def add(line): return sum(map(int, line.split()))")
        .write("s/내 풀이.py", format!("\u{FEFF}{source}"));
    place.write("s/옛 풀이.py", cp949(source)).write("s/broken.py", "def f(:");
    place
        .grade("t --solution 's/내 풀이.py' --solution 's/옛 풀이.py' --solution s/broken.py")
        .verdicts("AC AC CE")
        .says("SyntaxError");
    assert_eq!(place.path("s").read_dir().unwrap().count(), 4);
    assert!(place.scratch_is_empty());
}

#[test]
fn java_runs_whatever_its_class_package_and_encoding() {
    if !has(&["javac", "java"]) {
        return;
    }
    let place = Place::with_sums(1);
    place.write(
        "반 1/내 풀이.java",
        cp949(&format!("// 풀이\r\npackage a.b;\r\npublic class 풀이 {JAVA_BODY}")),
    );
    place.write("반 1/Other.java", format!("\u{FEFF}class Point {{}} class Solution {JAVA_BODY}"));
    place.write(
        "uses/Main.java",
        "public class Main { public static void main(String[] a) { System.out.println(Util.N); } }",
    );
    place.write("uses/Util.java", "class Util { static int N = 3; }");
    place
        .shell("LC_ALL=C simgrade grade t --csv - --solution '반 1' --solution uses/Main.java")
        .verdicts("AC AC AC");
    place
        .write("uses/Util.java", "class Util { static int N = 4; }")
        .grade("t --solution uses/Main.java")
        .verdicts("WA");
    place.write("Oom.java", "class Oom { public static void main(String[] a) { System.out.println(new long[1 << 28].length); } }");
    place.write("Fits.java", "class Fits { public static void main(String[] a) { System.out.println(new int[48_000_000].length / 16_000_000); } }");
    place
        .grade("t --solution Oom.java --solution Fits.java --memory-limit 256MiB")
        .verdicts("MLE AC");
}

#[test]
fn javascript_runs() {
    if !has(&["node"]) {
        return;
    }
    let place = Place::with_sums(1);
    place.write("a.js", "const [a, b] = require('fs').readFileSync('/dev/stdin', 'utf8').split(' '); console.log(+a + +b)");
    place
        .write("b.js", "null.x")
        .grade("t --solution a.js --solution b.js")
        .verdicts("AC RE")
        .says("TypeError");
}

#[test]
fn rust_notices_a_changed_module() {
    let place = Place::with_sums(1);
    place
        .write("내 풀이.rs", "mod n; fn main() { println!(\"{}\", n::N) }")
        .write("n.rs", "pub const N: u8 = 3;");
    place.grade("t --solution '내 풀이.rs'").verdicts("AC");
    place.write("n.rs", "pub const N: u8 = 4;").grade("t --solution '내 풀이.rs'").verdicts("WA");
}

#[test]
fn cpp_may_recurse_a_million_frames_deep() {
    if !has(&["g++"]) {
        return;
    }
    let place = Place::with_sums(1);
    let source = "#include <cstdio>\nint f(int n) { volatile char pad[100]; pad[0] = 0; return n ? f(n - 1) + pad[0] : 3; }\nint main() { printf(\"%d\", f(1000000)); }";
    place.write("deep.cpp", source).grade("t --solution deep.cpp").verdicts("AC");
}

#[test]
fn c_is_compiled_once_until_a_header_or_a_flag_changes() {
    if !has(&["gcc"]) {
        return;
    }
    let place = Place::with_sums(1);
    let log = place.path("log");
    place.script(
        "cc",
        &format!("[ \"$1\" = --version ] || echo >> '{}'; exec gcc \"$@\"", log.display()),
    );
    let settings = |flags: &str| {
        format!(
            "version = 1\n[languages.c]\ncompile = '{} {flags} -o {{out}} {{source}}'",
            place.path("cc").display()
        )
    };
    place
        .write("simgrade.toml", settings(""))
        .write("a.c", "#include <stdio.h>\n#include \"a b.h\"\nint main() { printf(\"%d\", N); }");
    let grade = |verdict, compiles| {
        place.grade("t --solution a.c").verdicts(verdict);
        assert_eq!(place.read("log").len(), compiles);
    };
    place.write("a b.h", "#define N 3");
    grade("AC", 1);
    grade("AC", 1);
    place.write("a b.h", "#define N 4");
    grade("WA", 2);
    place.write("simgrade.toml", settings("-O1"));
    grade("WA", 3);
}

#[test]
fn runs_can_share_an_empty_cache() {
    if !has(&["gcc"]) {
        return;
    }
    let place = Place::with_sums(3);
    place.write("a.c", ADD_C);
    for child in [(); 4].map(|()| place.start("grade t --solution a.c --no-csv")) {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
}

#[test]
fn compiling_can_fail_take_too_long_or_be_impossible() {
    let place = Place::with_sums(2);
    place
        .write("a.rs", "fn main() { nothing }")
        .grade("t --solution a.rs")
        .exits(1)
        .verdicts("CE CE")
        .says("cannot find value");
    place.write("a.slow", "").write("s.toml", "[languages.slow]\nextensions = ['slow']\ncompile = \"sh -c 'while :; do :; done' {out}\"\nrun = '{out}'");
    place
        .grade("t --solution a.slow --settings s.toml --compile-time-limit 100ms")
        .verdicts("CE CE")
        .says("time limit of 100ms");
    place
        .write("a.cpp", "")
        .shell(&format!("PATH=/nowhere '{SIMGRADE}' grade t --solution a.cpp"))
        .exits(2)
        .says("Install G++");
    place.grade("t --command no-such-program").exits(2).says("no-such-program");
}

#[test]
fn settings_of_version_1_open_and_faults_in_them_are_located() {
    let place = Place::with_sums(1);
    place
        .write("simgrade.toml", include_str!("../formats/settings-v1.toml"))
        .write("a.sh", "read a b; echo $((a + b))");
    place.grade("t --solution a.sh").verdicts("AC");
    place
        .write("simgrade.toml", "version = 1\n[languages.c]\ncompiler = 'x'")
        .grade("t")
        .exits(2)
        .says("simgrade.toml, line 3");
    place.write("simgrade.toml", "version = 2\nnew = 1").grade("t").exits(2).says("upgrade");
}

#[test]
fn a_solution_that_opens_files_gets_a_hint_and_a_private_folder() {
    let place = Place::with_sums(8);
    place.script(
        "a",
        "read a b < input.txt || exit 1; [ -e output.txt ] && exit 1; echo $((a + b)) > output.txt",
    );
    place.grade("t/1.in --solution a").verdicts("RE").says("--input-file input.txt");
    place.grade("t --solution a --input-file input.txt --output-file output.txt -j 4").exits(0);
    place
        .grade("t/1.in --command true --output-file output.txt")
        .verdicts("WA")
        .says("did not write output.txt");
}

#[test]
fn a_script_may_have_been_saved_on_windows() {
    let place = Place::with_sums(1);
    place
        .script("a", "")
        .write("a", "#!/bin/sh\r\necho 3\r\n")
        .grade("t --solution a")
        .verdicts("AC");
    place
        .write("a", "#!/no/such/shell\n")
        .grade("t --solution a")
        .exits(2)
        .says("needs /no/such/shell");
}

#[test]
fn a_command_is_split_but_not_expanded_and_its_files_are_found() {
    let place = Place::new();
    place.pair("t/1", "", "$HOME * ;").write("my script", "echo \"$@\"");
    place.grade("t --command 'sh \"my script\" $HOME * ;'").verdicts("AC");
}
