//! The languages known without any settings.

/// How one language is compiled and run. The commands hold placeholders such as `{source}`.
#[derive(Clone, Debug, Default)]
pub(super) struct Language {
    pub(super) name: String,
    pub(super) extensions: Vec<String>,
    /// Empty if there is no such step. Without `{out}`, it only checks the syntax.
    pub(super) compile: Vec<String>,
    /// Added to `compile`, to make it list in `{deps}` the files that it read.
    pub(super) dependency_flags: Vec<String>,
    pub(super) run: Vec<String>,
    /// What to install if a command is missing.
    pub(super) install: &'static str,
}

/// Other names of the default programs, tried in order when one is missing.
pub(super) const ALTERNATIVES: &[&[&str]] = &[
    &["gcc", "cc", "clang"],
    &["g++", "c++", "clang++"],
    &["python3", "python", "pypy3"],
    &["node", "nodejs"],
];

const MAKE_DEPENDENCIES: &str = "-MMD -MF {deps}";

/// Name, extensions, compile, dependency flags, run, and what to install.
const TABLE: &[[&str; 6]] = &[
    [
        "c",
        "c",
        "gcc -O2 -w -DONLINE_JUDGE -iquote {folder} -o {out} -x c {source} -lm",
        MAKE_DEPENDENCIES,
        "{out}",
        "GCC or Clang (on Debian and Ubuntu: apt install gcc)",
    ],
    [
        "cpp",
        "cpp cc cxx c++ C",
        "g++ -O2 -w -std=gnu++20 -DONLINE_JUDGE -pthread -iquote {folder} -o {out} -x c++ {source}",
        MAKE_DEPENDENCIES,
        "{out}",
        "G++ or Clang (on Debian and Ubuntu: apt install g++)",
    ],
    [
        "rust",
        "rs",
        "rustc -O --edition 2021 -A warnings --crate-name solution -o {out} {source}",
        "--emit=link,dep-info={deps}",
        "{out}",
        "Rust (see rustup.rs)",
    ],
    [
        "java",
        "java",
        "javac -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -nowarn -encoding UTF-8 -d {out} {source}",
        "",
        // A small young generation leaves room for one array that is nearly the whole limit.
        "java -XX:+UseSerialGC -XX:NewRatio=8 -XX:-UsePerfData -Xss256m -Xmx{memory}m \
         -Dfile.encoding=UTF-8 -DONLINE_JUDGE=1 -cp {out} {class}",
        "a JDK (on Debian and Ubuntu: apt install default-jdk)",
    ],
    [
        "python",
        "py",
        "python3 -S -c \"import sys; sys.tracebacklimit = 0; \
         compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')\" {source}",
        "",
        "python3 -B -X utf8 {source}",
        "Python 3 (on Debian and Ubuntu: apt install python3)",
    ],
    [
        "javascript",
        "js mjs cjs",
        "node --check {source}",
        "",
        "node --stack-size=65500 --max-old-space-size={memory} {source}",
        "Node.js (on Debian and Ubuntu: apt install nodejs)",
    ],
];

pub(super) fn defaults() -> Vec<Language> {
    let words = |line: &str| shell_words::split(line).unwrap_or_default();
    let language = |&[name, extensions, compile, dependency_flags, run, install]: &[&'static str;
                         6]| Language {
        name: name.into(),
        extensions: words(extensions),
        compile: words(compile),
        dependency_flags: words(dependency_flags),
        run: words(run),
        install,
    };
    TABLE.iter().map(language).collect()
}

impl Language {
    /// Whether compiling makes something, as opposed to only checking.
    pub(super) fn builds(&self) -> bool {
        self.compile.iter().any(|word| word.contains("{out}"))
    }
}
