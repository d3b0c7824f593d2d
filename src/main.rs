//! The `simgrade` command.

fn main() -> std::process::ExitCode {
    simgrade::main()
}
