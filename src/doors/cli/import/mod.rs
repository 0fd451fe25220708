//! `import`, `export` and `migrate`.

mod migrate;
mod past;

mod progress;
mod run;
mod wait;

use std::io::{self, BufWriter, Write};

use anyhow::Result;

use super::context::{Context, tell};
use crate::{
    doors::{import, shell_author},
    protocol::Author,
};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Add your agents' past sessions, a JSONL file or an export
    ///
    /// With no path, it finds the past sessions of every agent that tenter serves, and asks before it
    /// adds them. Each session is filed under the project that it ran in, unless --project names one. Running
    /// it again adds only what is new.
    Import(run::Arguments),
    /// Print the project's memories as JSONL that `import` reads
    Export {
        /// All projects, and the global notes
        #[arg(long)]
        all: bool,
    },
    /// Copy this machine's whole store, and its tokens, to the database in TENTER_DATABASE_URL
    ///
    /// Running it again adds only what is new. `export --all` and `import` bring the memories back.
    Migrate,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Import(arguments) => run::import(context, arguments),
            Self::Export { all } => export(context, all),
            Self::Migrate => migrate::migrate(context),
        }
    }
}

fn export(context: &Context, all: bool) -> Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    if all {
        import::export_all(&context.link, &context.home, &mut output)?;
    } else {
        import::export_project(&context.link, context.project(), &mut output)?;
    }
    if shell_author() == Author::Agent {
        tell(
            "tenter: an agent's export lacks what is hidden from agents. Make a backup at your own terminal.",
        );
    }
    Ok(output.flush()?)
}
