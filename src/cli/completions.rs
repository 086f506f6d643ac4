//! `toolcrib completions`

use crate::terminal;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to write a script for
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

pub fn run(args: &CompletionsArgs, mut command: clap::Command) -> anyhow::Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "toolcrib", &mut script);
    Ok(terminal::print(&String::from_utf8(script)?)?)
}
