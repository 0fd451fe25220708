use anyhow::Result;
use jiff::Timestamp;

use super::readable::count_of_memories;
use crate::{
    base::{age, digest::random_id},
    doors::cli::context::{Context, Reported, confirm, tell},
    memory::erase_verdicts,
    protocol::{Forget, Forgotten, Operation, Project, ProjectNumber, ProjectRef, Request},
};

/// Erasing more memories than this, other than by their ids, needs a yes.
const LARGE: usize = 10;

#[derive(Debug, clap::Args)]
#[command(
    group = clap::ArgGroup::new("what").required(true),
    after_help = "A forgotten memory does not come back with a later import.\n\n\
        Examples:\n  tenter forget 3f2a9c1e\n  tenter forget --older-than 90d\n  tenter forget --all --yes"
)]
pub struct Arguments {
    /// Memories' ids, or their first eight or more digits
    #[arg(value_name = "ID", group = "what")]
    ids: Vec<String>,
    /// Every memory of this session
    #[arg(long, group = "what")]
    session: Option<String>,
    /// Every memory older than an age (12h, 90d, 6mo) or a date (2026-01-31)
    #[arg(long, visible_alias = "before", value_name = "AGE", group = "what", value_parser = age::parse)]
    older_than: Option<Timestamp>,
    /// Every memory of this project; the global notes stay
    #[arg(long, group = "what")]
    all: bool,
    /// Act on the project with this number in `tenter projects`, such as one whose folder is gone
    #[arg(long = "in", value_name = "NUMBER")]
    number: Option<ProjectNumber>,
    /// Only count
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before erasing a whole project, or more than ten memories
    #[arg(long, short)]
    yes: bool,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { ids, session, older_than, all, number, dry_run, yes } = self;
        let mut scope = context.scope();
        scope.project = number.map(ProjectRef::Numbered).or(scope.project);
        let forget =
            Forget { ids, session, before: older_than, everything: all, dry_run, request: Some(random_id()) };
        let send = |dry_run| {
            let operation = Operation::Forget(Forget { dry_run, ..forget.clone() });
            context.link.ask::<Forgotten>(Request::new(operation, scope.clone()))
        };
        if forget.ids.is_empty() && !dry_run && !yes {
            let Forgotten { count, hidden, .. } = send(true)?;
            let (is_large, count) = (count > LARGE || (all && count > 0), count_of_memories(count));
            let question = if hidden { format!("Hide {count}?") } else { format!("Erase {count} for good?") };
            if is_large && !confirm(&question)? {
                tell("Nothing was forgotten.");
                return Err(Reported.into());
            }
        }
        let mut forgotten = send(dry_run)?;
        let sessions = std::mem::take(&mut forgotten.sessions);
        if context.link.gateway().is_some() && !dry_run && !forgotten.hidden {
            // The guard's log is on this machine, and not the gateway's.
            let project = if number.is_some() { Project::default() } else { context.project() };
            erase_verdicts(&context.home, &forget, Some(&project), &sessions)?;
        }
        context.print(&forgotten, |forgotten| report(forgotten, dry_run))
    }
}

fn report(forgotten: &Forgotten, dry_run: bool) -> String {
    let done = match (dry_run, forgotten.hidden) {
        (true, _) => "Would forget",
        (false, true) => "Hid",
        (false, false) => "Forgot",
    };
    let copies = forgotten.copies.iter().map(|copy| {
        format!("\nThe set-aside store {} may still hold the text; delete it to be sure.", copy.display())
    });
    let only_hidden = (forgotten.hidden && !dry_run).then_some(
        "From an agent's shell it only hides. The user can run it at their own terminal to erase.",
    );
    let more = only_hidden.or(forgotten.unerased.as_deref()).map(|more| format!("\n{more}"));
    format!(
        "{done} {}.{}",
        count_of_memories(forgotten.count),
        more.into_iter().chain(copies).collect::<String>()
    )
}
