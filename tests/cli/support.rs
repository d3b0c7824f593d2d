//! A folder to run the command in, and what came of a run.

use std::collections::HashMap;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

pub const SIMGRADE: &str = env!("CARGO_BIN_EXE_simgrade");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// A Rudolph input whose answer is `4 2`.
pub const RUDOLPH: &str = "5 2 2 1 1\n1 1\n1 1 3\n2 5 5\n";
/// A Hide-and-Seek input whose answer is `1`.
pub const TAG: &str = "5 1 1 1\n2 4 1\n1 1\n";
pub const ADD_C: &str = "#include <stdio.h>\nint main() { int a, b; scanf(\"%d %d\", &a, &b); printf(\"%d\\n\", a + b); }\n";

/// Whether every program is on PATH. If not, the test says that it is skipped; in CI it fails.
pub fn has(programs: &[&str]) -> bool {
    let Some(missing) = programs.iter().find(|program| which::which(program).is_err()) else {
        return true;
    };
    assert!(std::env::var_os("SIMGRADE_SKIP_NOTHING").is_none(), "{missing} is not installed");
    // Written past the test harness, which would swallow it.
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::io::stderr()
        .write_all(format!("skipped {test}: {missing} is not installed\n").as_bytes())
        .unwrap();
    false
}

pub fn wait_until(what: &str, done: impl Fn() -> bool) {
    for _ in 0..6000 {
        if done() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("gave up waiting until {what}");
}

pub struct Place {
    top: tempfile::TempDir,
}

impl Place {
    pub fn new() -> Self {
        let top = tempfile::tempdir().unwrap();
        for name in ["here", "tmp"] {
            std::fs::create_dir(top.path().join(name)).unwrap();
        }
        Self { top }
    }

    /// With `t/1.in` and so on, each asking for the sum of two numbers.
    pub fn with_sums(count: u32) -> Self {
        let place = Self::new();
        for n in 1..=count {
            place.pair(&format!("t/{n}"), format!("{n} 2\n"), format!("{}\n", n + 2));
        }
        place
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.top.path().canonicalize().unwrap().join("here").join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn pair(&self, stem: &str, input: impl AsRef<[u8]>, expected: impl AsRef<[u8]>) -> &Self {
        self.write(format!("{stem}.in"), input).write(format!("{stem}.out"), expected)
    }

    pub fn script(&self, name: &str, body: &str) -> &Self {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(self.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        self
    }

    /// Writes one of the benchmarks' Python solutions, with `faults` switched on.
    pub fn faulty(&self, name: &str, game: &str, faults: &[&str]) -> &Self {
        let source =
            std::fs::read_to_string(format!("{ROOT}/benches/solutions/{game}.py")).unwrap();
        self.write(name, source.replace("sys.argv[1:]", &format!("{faults:?}")))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        let path = format!(
            "{}:{}",
            Path::new(SIMGRADE).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        command
            .args(["-c", line])
            .current_dir(self.path(""))
            .env("PATH", path)
            .stdin(Stdio::null());
        for (name, folder) in
            [("TMPDIR", "tmp"), ("XDG_CACHE_HOME", "cache"), ("XDG_CONFIG_HOME", "config")]
        {
            command.env(name, self.top.path().join(folder));
        }
        command.envs([
            ("GIT_CONFIG_GLOBAL", "/dev/null"),
            ("GIT_AUTHOR_NAME", "test"),
            ("GIT_COMMITTER_NAME", "test"),
            ("EMAIL", "test@example.com"),
        ]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a shell line, with the program under test on PATH.
    pub fn shell(&self, line: &str) -> Ran {
        Ran::from(self.command(line).output().unwrap())
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.shell(&format!("exec simgrade {arguments}"))
    }

    pub fn start(&self, arguments: &str) -> Child {
        self.command(&format!("exec simgrade {arguments}")).spawn().unwrap()
    }

    /// `grade`, with the CSV on standard output. If there is a Python program, it is graded again
    /// with `--warm`, which must give the same verdicts.
    pub fn grade(&self, arguments: &str) -> Ran {
        let cold = self.run(&format!("grade --csv - {arguments}"));
        let mut files = walkdir::WalkDir::new(self.path("")).into_iter().flatten();
        let may_differ = ["--warm", "--cached", "--fail-fast"];
        if !may_differ.iter().any(|flag| arguments.contains(flag))
            && cold.stdout.starts_with("case,")
            && files.any(|file| file.path().extension().is_some_and(|it| it == "py"))
        {
            let warm = self.run(&format!("grade --warm --csv - {arguments}"));
            assert_eq!(warm.column("verdict"), cold.column("verdict"), "{warm:?}");
        }
        cold
    }

    pub fn commit(&self, subject: &str) -> String {
        let line = format!(
            "git init -q . && git add -A && git commit -q --allow-empty -m '{subject}' && git rev-parse HEAD"
        );
        self.shell(&line).exits(0).stdout.trim().to_owned()
    }

    pub fn scratch_is_empty(&self) -> bool {
        self.top.path().join("tmp").read_dir().unwrap().next().is_none()
    }
}

pub fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -s {name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream has `words`, however the lines are wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        let all = format!("{}\n{}", self.stdout, self.stderr);
        assert!(
            all.split_whitespace().collect::<Vec<_>>().join(" ").contains(words),
            "no {words:?} in:\n{all}"
        );
        self
    }

    pub fn column(&self, name: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_reader(self.stdout.as_bytes());
        reader
            .deserialize()
            .map(|row: Result<HashMap<String, String>, _>| row.unwrap()[name].clone())
            .collect()
    }

    #[track_caller]
    pub fn verdicts(self, wanted: &str) -> Self {
        assert_eq!(self.column("verdict").join(" "), wanted, "{}\n{}", self.stdout, self.stderr);
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
