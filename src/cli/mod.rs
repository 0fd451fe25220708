//! The command line. Each command is a thin door to the other modules.

mod context;
mod gateway;
mod guard;
mod import;
mod memory;
mod setup;
mod tools;

use std::{io, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::context::Context;

/// Local memory and a guard against accidents, for coding agents.
#[derive(Debug, Parser)]
#[command(name = "tenter", version, after_help = "Start with `tenter install`, then `tenter import`.")]
struct Cli {
    /// Act on the project of this folder, not of the current one
    #[arg(long, global = true, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Print data as JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Memory(memory::Command),
    #[command(flatten)]
    Import(import::Command),
    #[command(flatten)]
    Guard(guard::Command),
    #[command(flatten)]
    Gateway(gateway::Command),
    #[command(flatten)]
    Tools(tools::Command),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("tenter: {}", crate::text::printable(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<ExitCode> {
    let context = Context::new(cli.project.as_deref(), cli.json)?;
    match cli.command {
        Command::Setup(command) => command.run(&context),
        Command::Memory(command) => command.run(&context),
        Command::Import(command) => command.run(&context),
        Command::Guard(command) => command.run(&context),
        Command::Gateway(command) => command.run(&context),
        Command::Tools(command) => command.run(&context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tenter", &mut script);
            context::say(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
        }
    }
}

/// As after `tenter export | head`.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
