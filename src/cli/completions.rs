//! `simgrade completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, console};
use crate::model::{Exit, Result};

/// Print shell completions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(simgrade completions bash)
  simgrade completions fish > ~/.config/fish/completions/simgrade.fish")]
pub(super) struct Args {
    /// Which shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub(super) fn run(args: Args) -> Result<Exit> {
    // The generators offer even hidden commands.
    let whole = Cli::command();
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command =
        clap::Command::new("simgrade").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "simgrade", &mut script);
    console::data(|out| out.write_all(&script)).map(|()| Exit::Passed)
}
