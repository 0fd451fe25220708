use anyhow::Result;

use super::{Focus, ask, readable};
use crate::{
    base::text::counted,
    doors::{cli::context::Context, shell_author},
    memory::GLOBAL_NAME,
    protocol::{Author, GLOBAL, List, MemoryKind, Operation, Page, ProjectSummary},
};

const NOT_THE_GUARDS: &str =
    "Standing rules are memories that every session is told. For the guard's rules, run `tenter rules`.";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The most memories to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Only memories of this kind
    #[arg(long)]
    kind: Option<MemoryKind>,
    /// Only memories of this session
    #[arg(long)]
    session: Option<String>,
    #[command(flatten)]
    focus: Focus,
    /// Also those that an agent hid or a newer note replaced
    #[arg(long)]
    hidden: bool,
    /// Only the pinned ones, in the order in which sessions get them
    #[arg(long, conflicts_with_all = ["kind", "session", "hidden", "file", "since"])]
    pinned: bool,
    /// List all projects
    #[arg(long)]
    all: bool,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { limit, kind, session, focus, hidden, pinned, all } = self;
        let (file, since) = focus.file_and_since(context);
        let filter = List { session, kind, file, since, hidden, pinned, ..List::default() };
        // `--hidden` only widens a list.
        let is_narrowed = filter != List { hidden, ..List::default() };
        let Page { memories, next } = list(context, filter, limit, all)?;
        let has_none_here = next.is_none() && memories.iter().all(|memory| memory.project == GLOBAL_NAME);
        let others = if has_none_here && !is_narrowed && !all { other_projects(context) } else { 0 };
        context.print(&memories, |memories| match &memories[..] {
            [] if is_narrowed => "No memory matches these filters.".to_owned(),
            [] if others > 0 => "No memories here.".to_owned(),
            memories => readable::list(memories, next.is_some(), all),
        })?;
        if others > 0 {
            let others = counted(others, "other project has", "other projects have");
            context.hint(&format!("{others} memories; `tenter list --all` shows them."));
        }
        if kind == Some(MemoryKind::Rule) {
            context.hint(NOT_THE_GUARDS);
        }
        Ok(())
    }
}

/// Joins as many pages as `limit` takes.
fn list(context: &Context, filter: List, limit: usize, all: bool) -> Result<Page> {
    let mut listed = Page::default();
    loop {
        let list = List { limit: Some(limit - listed.memories.len()), after: listed.next, ..filter.clone() };
        let page: Page = ask(context, Operation::List(list), all)?;
        listed.memories.extend(page.memories);
        listed.next = page.next;
        if listed.next.is_none() || listed.memories.len() >= limit {
            return Ok(listed);
        }
    }
}

/// How many other projects have memories. Only a person can look at those.
fn other_projects(context: &Context) -> usize {
    if shell_author() == Author::Agent {
        return 0;
    }
    let here = context.project();
    let is_other = |ProjectSummary { number, project, memories }: &&ProjectSummary| {
        let is_here = project.root == here.root || (here.remote.is_some() && project.remote == here.remote);
        *number != GLOBAL && *memories > 0 && !is_here
    };
    let projects: Vec<ProjectSummary> = ask(context, Operation::Projects {}, true).unwrap_or_default();
    projects.iter().filter(is_other).count()
}
