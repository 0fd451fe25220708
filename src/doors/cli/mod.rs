//! The command line. Each command is a thin door to the other modules.

mod context;
mod gateway;
mod guard;
mod import;
mod memory;
mod owner;
mod pause;
mod replay;
mod setup;
mod status;

use std::{env, io, path::PathBuf, process::ExitCode, sync::Arc};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::context::{Context, Reported};
use crate::{
    agents::install::own_copy,
    base::{config::Home, logging},
    doors::{
        mcp,
        worker::{self, hook},
    },
    protocol::{Code, Refusal},
};

const AFTER_HELP: &str = "Start with `tenter install`, then `tenter import`.\n\n\
    The owner is the background process that holds the store. It starts and ends by itself.";

/// Local memory and a guard against accidents, for coding agents.
#[derive(Debug, Parser)]
#[command(name = "tenter", version, after_help = AFTER_HELP)]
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
    Pause(pause::Command),
    #[command(flatten)]
    Guard(guard::Command),
    /// Print a new gateway token for this project, or list or revoke tokens
    Token(Box<gateway::Token>),
    /// Copy this project's local notes and standing rules to the gateway in TENTER_URL, where the team reads them
    Join(gateway::Join),
    /// Open a page that shows what is remembered, injected and stopped
    Ui(gateway::Ui),
    /// Serve this project's memory as MCP tools, on stdio
    Mcp,
    /// Play fixtures against a scratch store, and compare the answers
    #[command(after_help = "`tenter worker --record FILE` makes a fixture. A fixture can configure hooks, \
                            which really run: replay only what you trust.")]
    Replay(replay::Replay),
    /// Show the background process (the owner), the counts, the embedding backlog and any problem
    Status,
    /// Run the owner in the foreground, or a gateway with --http
    Serve(owner::Serve),
    /// End the background process (the owner). Nothing is lost, and the next request starts another
    Stop,
    /// Answer an agent's events, one JSON frame a line, until stdin ends
    Worker(worker::Options),
    /// Answer one event from stdin
    Hook(hook::Options),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Answer one event from stdin
#[derive(Debug, Parser)]
#[command(name = "tenter hook", bin_name = "tenter hook")]
struct HookCli {
    #[command(flatten)]
    options: hook::Options,
}

pub fn main() -> ExitCode {
    // Past a limit on file size a write should fail, as on a full disk, and not kill the process.
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    // Parsed apart: it is quicker, and a bad flag must not block the agent as clap's exit status would.
    if env::args_os().nth(1).is_some_and(|command| command == "hook") {
        match HookCli::try_parse_from(env::args_os().skip(1)) {
            Ok(cli) => hook::run(&cli.options),
            Err(error) if error.use_stderr() => {
                hook::reply(Err(Refusal::new(Code::InvalidParams, error.to_string())))
            }
            Err(help) => drop(help.print()),
        }
        return ExitCode::SUCCESS;
    }
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<Reported>() => ExitCode::FAILURE,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            context::tell(&format!("tenter: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    let home = Home::from_env()?;
    logging::start(&home);
    if !matches!(&cli.command, Command::Setup(command) if command.manages_the_copy())
        && let Err(error) = own_copy::keep_up_with_this_binary()
    {
        context::tell(&format!("tenter: {error:#}"));
    }
    let context = || Context::new(home.clone(), cli.project.as_deref(), cli.json);
    match cli.command {
        Command::Status => status::run(&context()?),
        Command::Serve(serve) => serve.run(&context()?),
        Command::Stop => owner::stop(&context()?),
        Command::Worker(options) => match worker::run(&home, &options)? {},
        Command::Hook(options) => {
            hook::run(&options);
            Ok(())
        }
        Command::Setup(command) => command.run(&context()?),
        Command::Memory(command) => {
            let context = context()?;
            context.tell_newcomer();
            command.run(&context)
        }
        Command::Import(command) => command.run(&context()?),
        Command::Pause(command) => command.run(&context()?),
        Command::Guard(command) => command.run(&context()?),
        Command::Token(token) => token.run(&context()?),
        Command::Join(join) => join.run(&context()?),
        Command::Ui(ui) => ui.run(&context()?),
        Command::Mcp => mcp::serve(&home, &context()?.folder, cli.project.is_some()),
        Command::Replay(replay) => replay.run(&context()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tenter", &mut script);
            context::say(&String::from_utf8_lossy(&script))
        }
    }
}

/// As after `tenter export | head`.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
