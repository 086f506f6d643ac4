//! `toolcrib completions`

use clap::CommandFactory;

use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to write a script for
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "toolcrib", &mut script);
    Ok(terminal::print(&String::from_utf8(script)?)?)
}
