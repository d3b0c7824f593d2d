//! `simgrade explain`.

use std::path::PathBuf;

use super::destination::Destinations;
use super::display;
use super::flags::{Cases, Searching, Solutions};
use super::terms::TermFlags;
use crate::diagnose::explain::{Options, explain};
use crate::engine::Request;
use crate::model::{Exit, Result};
use crate::problem::pairs;
use crate::report::explanation as show;

/// Say why a solution to a built-in problem is wrong
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  simgrade explain --solution my.py
  simgrade explain tests/7.in --solution Main.java --html why.html")]
#[command(mut_args(Solutions::help_for_one))]
pub(super) struct Args {
    /// Cases to try first: folders, zip files or input files
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    solutions: Solutions,
    #[command(flatten)]
    searching: Searching,
    /// Write a replay page that opens where the solution goes wrong
    #[arg(long, value_name = "FILE", help_heading = "Searching")]
    html: Option<PathBuf>,
    /// Use no list of known mistakes: place the fault by statistics alone
    #[arg(long, help_heading = "Searching")]
    no_naming: bool,
    #[command(flatten)]
    cases: Cases,
    #[command(flatten)]
    terms: TermFlags,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    let destinations =
        Destinations::new([("json", args.searching.json.clone()), ("html", args.html.clone())])?;
    destinations.protect(args.terms.paths().chain(args.solutions.paths()))?;
    args.searching.check_out()?;
    let query = args.cases.query(&args.paths)?;
    let options = Options {
        budget: args.searching.budget,
        seed: args.searching.seed,
        naming: !args.no_naming,
    };
    display::command(|display| {
        let explanation = display.during(|| {
            let engine = args.terms.engine()?;
            let query = (!args.paths.is_empty()).then_some(query);
            let request = Request { query, ..args.terms.request(args.cases.problem)? };
            let plan = engine.plan(request, &display.progress)?;
            let cases = plan.problem.cases();
            destinations.protect_cases(cases)?;
            let solution = args.solutions.only_external(&plan, "explain")?;
            explain(&plan, &solution, cases, options)
        })?;
        let saved = explanation.fault.as_ref().map(|fault| {
            let (input, answer) = (&fault.example.input, &fault.example.expected);
            pairs::save_failure(&args.searching.out, explanation.game.name, input, answer)
        });
        let path = saved.as_ref().and_then(|saved| saved.as_deref().ok());
        destinations.deliver(
            &[
                ("json", &|out| show::json(&explanation, path, out)),
                ("html", &|out| show::html(&explanation, out)),
            ],
            |written| show::terminal(&explanation, path).then(written),
        )?;
        let found = saved.transpose()?.is_some();
        Ok(if explanation.bad_cases > 0 { Exit::Broken } else { Exit::failed_if(found) })
    })
}
