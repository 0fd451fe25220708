//! `pause` and `resume`.

use anyhow::{Result, ensure};

use super::context::{Context, say};
use crate::base::access::{Access, Pauses};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Stop recording and recalling in this project, until `resume`
    ///
    /// It takes effect in open sessions too. What is said meanwhile stays out of later imports.
    Pause {
        /// In all projects
        #[arg(long)]
        all: bool,
    },
    /// End this project's pause
    Resume {
        /// End every pause
        #[arg(long)]
        all: bool,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Pause { all } => pause(context, all),
            Self::Resume { all } => resume(context, all),
        }
    }
}

fn pause(context: &Context, all: bool) -> Result<()> {
    let project = context.project();
    Pauses::start(&context.home, (!all).then_some(&project))?;
    if all {
        say("Memory is paused in all projects. `tenter resume --all` turns it on again.")
    } else {
        say(&format!("Memory is paused in {}. `tenter resume` turns it on again.", project.name))
    }
}

fn resume(context: &Context, all: bool) -> Result<()> {
    let project = context.project();
    let ended = Pauses::end(&context.home, (!all).then_some(&project))?;
    ensure!(
        !Pauses::load(&context.home)?.is_paused(&project),
        "memory is still paused here, by a pause of all projects or of a folder above; use `tenter resume --all`"
    );
    let state = match context.access() {
        Access::On => "on",
        Access::ReadOnly => "read-only, by a [[project]] entry,",
        Access::Off => "off, by TENTER_MEMORY or the config,",
    };
    say(&format!(
        "{} Memory is {state} in {}.",
        if ended { "Resumed." } else { "There was no pause." },
        project.name
    ))
}
