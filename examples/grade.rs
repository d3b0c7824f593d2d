//! Grades a test set through the library: `cargo run --example grade -- PATH [SOLUTION…]`.
//!
//! With no solution, the built-in simulators run. No `simgrade` binary is needed either way.

use std::process::ExitCode;

fn main() -> Result<ExitCode, simgrade::Error> {
    let mut arguments = std::env::args_os().skip(1);
    let path = arguments.next().unwrap_or("cases".into());
    let run = arguments.fold(simgrade::Grader::new(), simgrade::Grader::solution).grade(path)?;
    for row in run.rows() {
        let verdict = row.verdict().map_or("skipped".into(), |verdict| verdict.to_string());
        println!(
            "{verdict:4}{:?} {:?} {}",
            row.case(),
            row.time().unwrap_or_default(),
            row.detail()
        );
    }
    Ok(if run.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
