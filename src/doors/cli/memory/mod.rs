//! The commands that read and change memories.

mod forget;
mod list;
mod readable;

use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;

use serde::de::DeserializeOwned;

use super::context::{Context, read_stdin, tell};
use crate::{
    base::{age, digest::random_id},
    doors::{file_for_request, shell_author},
    memory::MAX_TEXT_BYTES,
    protocol::{Injection, Noted, Operation, ProjectSummary, Recall, Recalled, Remember, Request, Scope},
};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Keep a note, for later sessions in this project to recall
    #[command(after_help = "Example:\n  tenter remember \"Staging deploys from the release branch\"")]
    Remember {
        /// The note, of at most 1 MiB; `-` reads it from stdin. Secrets are taken out
        #[arg(required = true)]
        text: Vec<String>,
        /// Keep it for all projects
        #[arg(long)]
        global: bool,
        /// Give it to every session at its start
        #[arg(long)]
        pin: bool,
        /// Keep it as a standing rule of this project, which every session is told. It is no rule of the guard (see `tenter rules`)
        #[arg(long, conflicts_with_all = ["global", "pin"])]
        rule: bool,
        /// The memory that this note outdates, which is then no longer recalled
        #[arg(long, value_name = "ID")]
        replaces: Option<String>,
    },
    /// Search this project's memories and the global notes, best match first
    #[command(after_help = "Example:\n  tenter recall \"how do we deploy?\" --explain")]
    Recall {
        /// A question or some keywords
        #[arg(required = true)]
        query: Vec<String>,
        /// The most results to show, up to 1000
        #[arg(long, short = 'n', value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
        limit: u16,
        /// Say why each result ranks where it does, and whether a prompt would get it
        #[arg(long)]
        explain: bool,
        /// Read a long query as a hook reads a prompt, by its most telling words
        #[arg(long)]
        as_prompt: bool,
        #[command(flatten)]
        focus: Focus,
        /// Search all projects
        #[arg(long)]
        all: bool,
    },
    /// List this project's memories and the global notes, newest first
    List(list::Arguments),
    /// Show all of one memory
    Show(Id),
    /// Erase memories for good, from the store and its indexes
    Forget(forget::Arguments),
    /// Give a memory to every session at its start
    Pin(Id),
    /// Recall a pinned memory only where it is relevant again
    Unpin(Id),
    /// Bring back a memory that an agent hid, or put a replaced one back in the place of the newer note
    Restore(Id),
    /// Show what this project's last prompt or session was given and why, or why nothing
    Last {
        /// How many to show; the last 50 that got something are kept, and the last 50 that did not
        #[arg(long, short = 'n', value_name = "N", default_value_t = 1)]
        limit: usize,
    },
    /// List the projects that tenter knows
    Projects,
}

#[derive(Debug, clap::Args)]
pub struct Id {
    /// The memory's id, or its first eight or more digits
    id: String,
}

#[derive(Debug, clap::Args)]
pub struct Focus {
    /// Only turns that changed this file. A name that is not in this folder is looked for in all
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    /// Only what is newer than an age (12h, 7d, 6mo) or a date (2026-01-31, today, yesterday)
    #[arg(long, value_name = "AGE", value_parser = age::parse)]
    since: Option<Timestamp>,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        let change = |operation, done: &str| {
            let readable =
                |noted: &Noted| readable::noted(format!("{done} {}.", noted.memory.id.short()), noted);
            context.print(&context.ask(operation)?, readable)
        };
        match self {
            Self::Remember { text, global, pin, rule, replaces } => {
                let (text, id) = (note_text(&text)?, Some(random_id()));
                let operation = Operation::Remember(Remember {
                    text,
                    id,
                    time: None,
                    global,
                    pinned: pin,
                    rule,
                    replaces,
                });
                context.permit(&operation)?;
                let note = context.ask(operation)?;
                if context.link.gateway().is_some() && context.link.spool_usage().writes > 0 {
                    tell("The gateway has not got this note yet; `tenter status` says why.");
                }
                context.print(&note, readable::remembered)
            }
            Self::Recall { query, limit, explain, as_prompt, focus, all } => {
                let (file, since) = focus.file_and_since(context);
                let operation = Operation::Recall(Recall {
                    query: query.join(" "),
                    limit: Some(limit.into()),
                    explain,
                    as_prompt,
                    file,
                    since,
                });
                context.permit(&operation)?;
                let recalled: Recalled = ask(context, operation, all)?;
                context.print(&recalled.memories, |hits| readable::hits(hits, all))
            }
            Self::List(arguments) => arguments.run(context),
            Self::Show(Id { id }) => context.print(&context.ask(Operation::Show { id })?, readable::memory),
            Self::Forget(arguments) => arguments.run(context),
            Self::Pin(Id { id }) => change(Operation::Pin { id, pinned: true }, "Pinned"),
            Self::Unpin(Id { id }) => change(Operation::Pin { id, pinned: false }, "Unpinned"),
            Self::Restore(Id { id }) => change(Operation::Restore { id }, "Restored"),
            Self::Last { limit } => {
                let injections: Vec<Injection> = context.ask(Operation::Injections { limit })?;
                context.print(&injections, |injections| readable::injections(injections))
            }
            Self::Projects => {
                let projects: Vec<ProjectSummary> = ask(context, Operation::Projects {}, true)?;
                context.print(&projects, |projects| readable::projects(projects))
            }
        }
    }
}

impl Focus {
    /// As a request has them.
    fn file_and_since(self, context: &Context) -> (Option<String>, Option<String>) {
        let file = self.file.map(|file| file_for_request(&context.folder, &file));
        (file, self.since.map(|time| time.to_string()))
    }
}

/// Asks about this folder's project, or about `all`.
fn ask<T: DeserializeOwned>(context: &Context, operation: Operation, all: bool) -> Result<T> {
    let scope = if all { Scope::everything().by(shell_author()) } else { context.scope() };
    Ok(context.link.ask(Request::new(operation, scope))?)
}

fn note_text(words: &[String]) -> Result<String> {
    if words == ["-"] { read_stdin("a note", MAX_TEXT_BYTES) } else { Ok(words.join(" ")) }
}
