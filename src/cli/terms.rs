//! The flags that say how solutions run and how their output is judged.

use std::path::{Component, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::flags::{Jobs, path_word};
use crate::engine::Session;
use crate::engine::Setup;
use crate::exec::Limits;
use crate::games::Game;
use crate::judge::compare::{Comparer, Mode};
use crate::judge::{Judge, Protocol};
use crate::model::{Progress, Result, units};
use crate::program::Settings;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum CompareMode {
    Tokens,
    Lines,
    Exact,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum CheckerProtocol {
    Testlib,
    Kattis,
    Cms,
}

fn parse_tolerance(text: &str) -> std::result::Result<f64, String> {
    text.parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0)
        .ok_or_else(|| "write a number of 0 or more, such as 1e-6".into())
}

fn parse_private_file(text: &str) -> std::result::Result<PathBuf, String> {
    let path = PathBuf::from(text.trim_start_matches("./"));
    let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
    Some(path)
        .filter(|path| stays_inside && path.file_name().is_some())
        .ok_or_else(|| "write a relative name, such as input.txt".into())
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(super) struct Terms {
    #[command(flatten)]
    jobs: Jobs,
    /// CPU time per case; the wall-clock backstop is twice it plus 1s [default: 10s]
    #[arg(long, value_name = "TIME", value_parser = units::parse_limit)]
    time_limit: Option<Duration>,
    /// Memory per case [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size)]
    memory_limit: Option<u64>,
    /// Output per case [default: 64MiB]
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size)]
    output_limit: Option<u64>,
    /// The file that the solution opens for its input
    #[arg(long, value_name = "NAME", value_parser = parse_private_file)]
    input_file: Option<PathBuf>,
    /// The file that the solution writes its output to
    #[arg(long, value_name = "NAME", value_parser = parse_private_file)]
    output_file: Option<PathBuf>,
    /// CPU time for compiling one solution [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = units::parse_limit)]
    compile_time_limit: Option<Duration>,
    /// The commands for each language [default: simgrade.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,

    /// What must match: the words, the lines but for trailing space, or the bytes
    #[arg(long, value_name = "MODE", default_value = "tokens", help_heading = "Comparing")]
    compare: CompareMode,
    /// Take ASCII letters of either case as the same
    #[arg(long, help_heading = "Comparing")]
    ignore_case: bool,
    /// Accept a number within E of the expected one
    #[arg(long, value_name = "E", value_parser = parse_tolerance, help_heading = "Comparing")]
    abs_tolerance: Option<f64>,
    /// Accept a number within E times the expected one
    #[arg(long, value_name = "E", value_parser = parse_tolerance, help_heading = "Comparing")]
    rel_tolerance: Option<f64>,
    /// Both tolerances at once
    #[arg(long, value_name = "E", value_parser = parse_tolerance, help_heading = "Comparing")]
    tolerance: Option<f64>,
    /// A program, as source or executable, that judges the output instead
    #[arg(long, value_name = "PATH", help_heading = "Comparing")]
    checker: Option<PathBuf>,
    /// How the checker is called
    #[arg(
        long,
        value_name = "NAME",
        default_value = "testlib",
        requires = "checker",
        help_heading = "Comparing"
    )]
    checker_protocol: CheckerProtocol,
}

impl Terms {
    pub(super) fn session<'a>(
        &self,
        problem: Option<&'static Game>,
        progress: &'a Progress,
    ) -> Result<Session<'a>> {
        let usual = Limits::default();
        let limits = Limits {
            cpu: self.time_limit.unwrap_or(usual.cpu),
            memory: self.memory_limit.unwrap_or(usual.memory),
            output: self.output_limit.unwrap_or(usual.output),
            ..usual
        };
        let comparer = Comparer {
            mode: match self.compare {
                CompareMode::Tokens => Mode::Tokens,
                CompareMode::Lines => Mode::Lines,
                CompareMode::Exact => Mode::Exact,
            },
            ignore_case: self.ignore_case,
            absolute_tolerance: self.abs_tolerance.or(self.tolerance),
            relative_tolerance: self.rel_tolerance.or(self.tolerance),
        };
        let protocol = match self.checker_protocol {
            CheckerProtocol::Testlib => Protocol::Testlib,
            CheckerProtocol::Kattis => Protocol::Kattis,
            CheckerProtocol::Cms => Protocol::Cms,
        };
        let (input_file, output_file) = (self.input_file.clone(), self.output_file.clone());
        let setup = Setup {
            judge: Judge { problem, limits, comparer, input_file, output_file, ..Judge::default() },
            checker: self.checker.clone().map(|path| (path, protocol)),
            settings: Settings::load(self.settings.as_deref())?,
            compile_time_limit: self.compile_time_limit,
            ..self.jobs.setup(problem)
        };
        Session::new(setup, progress)
    }

    /// The files that these flags have the run read.
    pub(super) fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.checker.iter().chain(&self.settings).cloned()
    }

    /// The flags that another command needs in order to see the same failures.
    pub(super) fn to_pass_on(&self) -> Vec<String> {
        let path = |path: &Option<PathBuf>| path.as_deref().map(path_word);
        let compare =
            self.compare.to_possible_value().filter(|_| self.compare != CompareMode::Tokens);
        let flags = [
            ("time-limit", self.time_limit.map(units::limit)),
            ("memory-limit", self.memory_limit.map(|bytes| units::size(bytes).replace(' ', ""))),
            ("input-file", path(&self.input_file)),
            ("output-file", path(&self.output_file)),
            ("settings", path(&self.settings)),
            ("compare", compare.map(|mode| mode.get_name().to_owned())),
        ];
        flags.into_iter().filter_map(|(flag, value)| Some(format!("--{flag} {}", value?))).collect()
    }
}
