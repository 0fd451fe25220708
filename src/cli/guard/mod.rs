use std::process::ExitCode;

use anyhow::Result;

use super::context::Context;

#[derive(Debug, clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _context: &Context) -> Result<ExitCode> {
        match self {} // UNBUILT
    }
}
