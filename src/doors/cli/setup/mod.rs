//! `install`, `uninstall`, `doctor`, `adopt` and `hooks`.

mod adopt;
mod check;
mod doctor;
mod install;
mod new_hook;
mod report;

use anyhow::Result;

use super::context::Context;

/// The column of names in a report: the longest, `opencode`, and two spaces.
const NAME_WIDTH: usize = 10;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Wire coding agents to tenter: hooks, the MCP server and the model
    ///
    /// Your other settings stay as they are, and no permission is granted. Running it twice is the same as
    /// running it once.
    Install(install::Install),
    /// Undo `install`. The memories stay
    Uninstall(install::Selection),
    /// Check the config, the model, the store, the background process and your agents, and say how to mend what is wrong
    ///
    /// Exits with 1 if a check fails.
    Doctor,
    /// Run the hooks of your Claude Code settings in the other agents too
    ///
    /// Each becomes a [[hook]] in tenter's config. Claude Code goes on running them itself, so none runs twice.
    Adopt(adopt::Adopt),
    /// Work on hooks of your own
    #[command(subcommand)]
    Hooks(HooksCommand),
}

#[derive(Debug, clap::Subcommand)]
pub enum HooksCommand {
    /// Write a working hook and a fixture that tests it into this folder
    New(new_hook::NewHook),
}

impl Command {
    /// Whether it decides for itself what becomes of the binary that agents run. A dry run must leave that alone.
    pub fn manages_the_copy(&self) -> bool {
        matches!(self, Self::Install(_) | Self::Uninstall(_))
    }

    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Install(options) => install::install(context, &options),
            Self::Uninstall(selection) => install::uninstall(context, &selection),
            Self::Doctor => doctor::run(context),
            Self::Adopt(adopt) => adopt.run(context),
            Self::Hooks(HooksCommand::New(hook)) => hook.run(context),
        }
    }
}
