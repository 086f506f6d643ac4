//! `toolcrib man`

use std::path::PathBuf;

use anyhow::Context;

use crate::terminal;

#[derive(clap::Args)]
pub struct ManArgs {
    /// Write it into this folder instead, with a page for each subcommand
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub fn run(args: &ManArgs, command: clap::Command) -> anyhow::Result<()> {
    let command = command.disable_help_subcommand(true);
    if let Some(folder) = &args.out {
        let written =
            std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
        return written.with_context(|| format!("cannot write to {}; give another --out", folder.display()));
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page)?;
    Ok(terminal::print(&String::from_utf8(page)?)?)
}
