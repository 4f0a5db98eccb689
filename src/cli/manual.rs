//! Man pages and shell completions, from the flag definitions.

use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::args::Args;
use super::output::Output;

pub fn completions(shell: clap_complete::Shell, output: &Output) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "reclass-explorer", &mut script);
    output.write(&String::from_utf8(script)?)
}

pub fn man_pages(folder: &Path) -> Result<()> {
    clap_mangen::generate_to(Args::command(), folder)
        .with_context(|| format!("cannot write into {}", folder.display()))
}
