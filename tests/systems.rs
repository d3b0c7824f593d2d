//! The command on every system. It needs no shell and no compiler: each solution is a copy of this
//! test program, which the fixture takes over.

#[path = "../src/exec/conformance/fixture.rs"]
mod fixture;

use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::io::Write;
use std::path::{MAIN_SEPARATOR, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

const SIMGRADE: &str = env!("CARGO_BIN_EXE_simgrade");

/// The clock by which the fixture spins.
fn thread_cpu_time() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// A folder with the case `t/1.in`, whose answer is `3`.
struct Place(tempfile::TempDir);

impl Place {
    fn new() -> Self {
        let place = Self(tempfile::Builder::new().prefix("내 풀이 ").tempdir().unwrap());
        place.write("t/1.in", "1 2\r\n").write("t/1.out", "3\n");
        fs::create_dir(place.path("tmp")).unwrap();
        place
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Copies the fixture to `name`, and returns the name that it has on this system.
    fn program(&self, name: &str) -> String {
        let name = format!("{name}{EXE_SUFFIX}");
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::copy(std::env::current_exe().unwrap(), self.path(&name)).unwrap();
        name
    }

    /// `simgrade`, with every program performing `script`.
    fn command(&self, words: &[&str], script: &str) -> Command {
        let mut command = Command::new(SIMGRADE);
        command.args(words).current_dir(self.0.path()).env(fixture::SCRIPT, script);
        // The portable back end is the one that Linux shares with macOS.
        command.env("SIMGRADE_BACKEND", if cfg!(windows) { "windows" } else { "unix" });
        command.envs(["TMPDIR", "TMP"].map(|name| (name, self.path("tmp"))));
        command.envs(["XDG_CACHE_HOME", "XDG_CONFIG_HOME"].map(|name| (name, self.path("own"))));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn grade(&self, flags: &[&str], script: &str) -> serde_json::Value {
        run_of(self.command(&[&["grade", "--json", "-"], flags].concat(), script))
    }

    /// The verdict and the detail of a solution that performs `script`.
    fn result(&self, flags: &[&str], script: &str) -> String {
        let solution = self.program("solution");
        let run = self.grade(&[&["t", "--command", &solution], flags].concat(), script);
        format!("{} {}", column(&run, "verdict")[0], column(&run, "detail")[0])
    }

    /// Starts grading a solution that leaves a process behind, and waits until that is there.
    fn start_lingering(&self) -> Child {
        let solution = self.program("solution");
        let script = format!("abandon {}; sleep 60000", self.path("lock").display());
        let words = ["grade", "t", "--command", &solution, "--time-limit", "60s"];
        let mut command = self.command(&words, &script);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP,
        );
        let grader = command.spawn().unwrap();
        wait_until("the solution has started", || self.is_locked());
        grader
    }

    fn is_locked(&self) -> bool {
        File::open(self.path("lock")).is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

fn said(output: &Output) -> String {
    let all = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
    all.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn run_of(mut command: Command) -> serde_json::Value {
    let output = command.output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", said(&output)))
}

fn column<'a>(run: &'a serde_json::Value, name: &str) -> Vec<&'a str> {
    let rows = run["results"].as_array().unwrap().iter();
    rows.map(|row| row[name].as_str().unwrap_or_default()).collect()
}

fn wait_until(what: &str, done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(50);
    while !done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn the_shipped_cases_pass_and_the_run_names_its_back_end() {
    let place = Place::new();
    let cases = format!("{}/cases", env!("CARGO_MANIFEST_DIR"));
    let run = place.grade(&[&cases], "");
    let verdicts = column(&run, "verdict");
    assert!(verdicts.len() > 50 && verdicts.iter().all(|&it| it == "AC"));
    assert_eq!(run["machine"]["backend"], if cfg!(windows) { "windows" } else { "unix" });
    assert!(place.path("reports/results.csv").is_file());
}

#[test]
fn each_way_to_fail_has_its_verdict() {
    let place = Place::new();
    let limits = ["--time-limit", "500ms", "--memory-limit", "100MiB", "--output-limit", "1MiB"];
    for (script, result) in [
        ("expect 1 2; say 3", "AC"),
        ("say 4", "WA line 1: expected 3, got 4"),
        ("say 3; exit 7", "RE exit code 7"),
        ("say 3; abort", "RE"),
        ("spin 60000", "TLE"),
        ("hold 150; sleep 1500", "MLE"),
        ("flood 2000000", "OLE"),
    ] {
        let found = place.result(&limits, script);
        assert!(found.starts_with(result), "{script}: {found}");
    }
    assert!(fs::read_dir(place.path("tmp")).unwrap().next().is_none());
}

#[test]
fn deep_recursion_passes() {
    let place = Place::new();
    let run = place.grade(&["t", "--solution", &place.program("deep")], "recurse 25; say 3");
    assert_eq!(column(&run, "verdict"), ["AC"]);
}

#[test]
fn crlf_counts_only_where_it_is_not_the_systems_own() {
    let place = Place::new();
    assert_eq!(place.result(&[], "say-crlf 3"), "AC ");
    let exact = || place.result(&["--compare", "exact"], "say-crlf 3");
    assert_eq!(exact().starts_with("AC"), cfg!(windows));
    place.write("t/1.out", "3\r\n");
    assert_eq!(exact(), "AC ");
}

#[test]
fn a_command_is_written_with_the_systems_own_separator() {
    let place = Place::new();
    place.program("my bin/a");
    let line = format!(r#""my bin{MAIN_SEPARATOR}a" --flag"#);
    place.write("t/1.out", "[\"--flag\"]");
    assert_eq!(column(&place.grade(&["t", "--command", &line], "arguments"), "verdict"), ["AC"]);
}

#[test]
fn cases_have_the_same_names_on_every_system() {
    let place = Place::new();
    place.write("t/가/in/2.txt", "").write("t/가/out/2.txt", "3");
    let mut zip = zip::ZipWriter::new(File::create(place.path("z.zip")).unwrap());
    for (name, text) in [("a/1.in", ""), ("a/1.out", "3")] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    let (solution, inputs) =
        (place.program("a"), ["t", "가", "in"].join(std::path::MAIN_SEPARATOR_STR));
    let run = place.grade(&["t/1.in", &inputs, "z.zip", "--command", &solution], "say 3");
    assert_eq!(column(&run, "case"), ["t/1.in", "t/가/in/2.txt", "z.zip/a/1.in"]);
    assert_eq!(column(&run, "verdict"), ["AC"; 3]);
}

#[test]
fn an_interactor_talks_with_the_solution() {
    let place = Place::new();
    let (solution, interactor) = (place.program("solution"), place.program("JUDGE"));
    let flags =
        ["--interactor", &interactor, "--checker-protocol", "kattis", "--time-limit", "500ms"];
    for (script, verdict) in [("expect a; say b", "AC"), ("say c", "WA"), ("read; read", "TLE")] {
        let words = [&["grade", "t", "--json", "-", "--command", &solution][..], &flags].concat();
        let mut command = place.command(&words, script);
        command.env(format!("{}_JUDGE", fixture::SCRIPT), "say a; expect b; exit 42");
        assert_eq!(column(&run_of(command), "verdict"), [verdict], "{script}");
    }
}

#[test]
fn a_class_is_graded_only_once_the_sandbox_is_waived() {
    let place = Place::new();
    place.program("runner");
    let runner = format!(".{MAIN_SEPARATOR}runner{EXE_SUFFIX}");
    let settings =
        format!("version = 1\n[languages.own]\nextensions = ['own']\nrun = '{runner} {{source}}'");
    place.write("simgrade.toml", settings).write("class/kim.own", "a program");
    let words = ["grade", "t", "--submissions", "class"];
    let refused = place.command(&words, "say 3").output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    let message = said(&refused);
    assert!(message.contains("the sandbox is for Linux") && message.contains("--no-sandbox"));
    let run = place.grade(&[&words[1..], &["--no-sandbox"]].concat(), "say 3");
    assert_eq!(column(&run, "verdict"), ["AC"]);
}

#[test]
fn warm_starts_and_unknown_back_ends_are_refused() {
    let place = Place::new();
    let mut unknown = place.command(&["grade", "t"], "");
    unknown.env("SIMGRADE_BACKEND", "plan9");
    for (mut command, words) in [
        (place.command(&["grade", "t", "--warm"], ""), "--warm is for Linux"),
        (unknown, "SIMGRADE_BACKEND is plan9"),
    ] {
        let output = command.output().unwrap();
        assert!(output.status.code() == Some(2) && said(&output).contains(words), "{output:?}");
    }
}

#[test]
fn no_process_outlives_a_grader_that_is_killed() {
    let place = Place::new();
    let mut grader = place.start_lingering();
    grader.kill().unwrap();
    grader.wait().unwrap();
    wait_until("its processes are gone", || !place.is_locked());
}

#[test]
fn an_interrupt_ends_every_process_and_exits_with_130() {
    let place = Place::new();
    let mut grader = place.start_lingering();
    #[cfg(unix)]
    // SAFETY: the id is that of our own child, which has not been collected.
    let is_sent = unsafe { libc::kill(grader.id() as i32, libc::SIGINT) == 0 };
    #[cfg(windows)]
    // SAFETY: the group is the one that our own child leads.
    let is_sent = unsafe {
        use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent};
        GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, grader.id()) != 0
    };
    if cfg!(windows) && !is_sent {
        let skip = b"skipped the check that Ctrl-Break stops a run: there is no console\n";
        std::io::stderr().write_all(skip).unwrap();
        grader.kill().unwrap();
    }
    let output = grader.wait_with_output().unwrap();
    if is_sent || cfg!(unix) {
        assert_eq!(output.status.code(), Some(130), "{}", said(&output));
        assert!(!place.is_locked() && fs::read_dir(place.path("tmp")).unwrap().next().is_none());
    }
}
