//! The commands about the guard.

use std::io::{self, IsTerminal};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use super::context::{Context, Reported, local, read_stdin, tell};
use crate::{
    base::{config::Action, project, text},
    guard::{self, Guard, Lifetime, Listing, Source, Verdict, log},
    protocol::MAX_FRAME_BYTES,
};

const NOT_STANDING_RULES: &str = "These are the guard's rules, which judge tool calls. \
    For the standing rules that every session is told, run `tenter list --kind rule`.";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show what the guard would say about a shell command, and by which rule. Runs nothing
    #[command(after_help = "Example: tenter check 'cd .. && rm -rf *'")]
    Check {
        /// The command line, in quotes; `-` reads it from standard input
        command: String,
        #[arg(hide = true, allow_hyphen_values = true)]
        unquoted: Vec<String>,
    },
    /// Lift one objection of the guard, so that the agent can repeat its call
    Allow {
        /// The id in the refusal, or in `tenter verdicts`
        id: String,
        /// For the rest of that agent's session, not just once
        #[arg(long)]
        session: bool,
    },
    /// List what the guard recently objected to, newest first
    Verdicts {
        /// The most verdicts to show
        #[arg(long, short = 'n', default_value_t = 20, value_name = "N")]
        limit: usize,
        /// Of all projects
        #[arg(long)]
        all: bool,
    },
    /// List the guard's rules for tool calls, and check their examples; fails if one does not hold
    #[command(after_help = NOT_STANDING_RULES)]
    Rules,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Check { command, unquoted } if unquoted.is_empty() => check(context, command),
            Self::Check { command, unquoted } => {
                bail!("put the command in quotes: tenter check '{command} {}'", unquoted.join(" "))
            }
            Self::Allow { id, session } => allow(context, &id, session),
            Self::Verdicts { limit, all } => verdicts(context, limit, all),
            Self::Rules => rules(context),
        }
    }
}

#[derive(Serialize)]
struct Check {
    /// `pass`, or the strictest action.
    verdict: &'static str,
    #[serde(flatten)]
    details: Verdict,
}

fn check(context: &Context, command: String) -> Result<()> {
    let command = if command == "-" { read_stdin("a command", MAX_FRAME_BYTES)? } else { command };
    let call = guard::shell_call(&command);
    let mut details =
        Guard::new(context.home.clone()).explain(&context.config, &context.folder, &context.folder, &call);
    details.problems.extend(context.config.problem.clone());
    warn(&details.problems);
    context.print(&Check { verdict: details.action().map_or("pass", name), details }, |check| {
        let Verdict { findings, rewritten, unparsed, unanswered, .. } = &check.details;
        let mut lines = vec![check.verdict.to_owned()];
        for finding in findings {
            let observed = if finding.observed { ", only observed" } else { "" };
            let heading =
                format!("{} ({}, {}{observed})", finding.rule, origin(finding.source), name(finding.action));
            lines.push(format!("  {heading} matches `{}`\n    {}", finding.matched, finding.reason));
            lines.extend(finding.loss.iter().map(|loss| format!("    It would lose {loss}.")));
            lines.extend(finding.instead.iter().map(|instead| format!("    {instead}")));
        }
        lines.extend(rewritten.iter().map(|call| format!("  runs as: {}", call.commands.join("\n"))));
        lines.extend(unanswered.then(|| format!("  {}", guard::UNANSWERED)));
        lines.extend(unparsed.then(|| format!("  {}", guard::UNPARSED)));
        lines.join("\n")
    })
}

fn allow(context: &Context, id: &str, session: bool) -> Result<()> {
    ensure!(
        io::stdin().is_terminal(),
        "only the user can lift an objection: run `tenter allow` in your own terminal"
    );
    let (lifetime, how_long) =
        if session { (Lifetime::Session, "for that session") } else { (Lifetime::Once, "once") };
    let entry = guard::allow(&context.home, id, lifetime)?;
    context.print(&entry, |entry| {
        let rule = entry.rule.as_deref().unwrap_or_default();
        format!(
            "Allowed {how_long}, despite {rule}:\n  {}\nTell {} to repeat the call.",
            entry.subject, entry.agent
        )
    })
}

fn verdicts(context: &Context, limit: usize, all: bool) -> Result<()> {
    let top = project::worktree_root(&context.folder);
    let entries = log::recent(&context.home, usize::MAX).into_iter().filter(|entry| all || entry.is_in(&top));
    let entries: Vec<_> = entries.take(limit).collect();
    context.print(&entries, |entries| {
        if entries.is_empty() {
            let none = if all { "." } else { " in this project; --all shows every project's." };
            return format!("No verdicts{none}");
        }
        let line = |entry: &log::Entry| {
            // Of a script, the start may say nothing of why it was stopped.
            let is_script = entry.subject.contains('\n') || entry.subject.len() > 100;
            format!(
                "{:12}  {}  {:9}  {}  {}\n",
                entry.id.as_deref().unwrap_or("-"),
                local(entry.time, "%F %R"),
                format!("{:?}", entry.verdict).to_lowercase(),
                entry.rule.as_deref().unwrap_or("-"),
                text::one_line(entry.matched.as_ref().filter(|_| is_script).unwrap_or(&entry.subject), 100),
            )
        };
        entries.iter().map(line).collect()
    })
}

fn rules(context: &Context) -> Result<()> {
    let rules = Guard::new(context.home.clone()).rules(&context.config, &context.folder);
    let width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or_default().min(40);
    let line = |rule: &Listing| {
        let action = if rule.enabled { name(rule.action) } else { "off" };
        format!(
            "{:width$}  {action:7}  {:10}  {}\n",
            rule.id,
            origin(rule.source),
            text::one_line(&rule.reason, 100)
        )
    };
    context.print(&rules, |rules| rules.iter().map(line).collect())?;
    context.hint(NOT_STANDING_RULES);
    let mut problems = guard::problems(&context.home, &context.config, &context.folder);
    problems.extend(context.config.problem.clone());
    warn(&problems);
    if problems.is_empty() { Ok(()) } else { Err(Reported.into()) }
}

fn warn(problems: &[String]) {
    problems.iter().for_each(|problem| tell(&format!("tenter: {problem}")));
}

fn name(action: Action) -> &'static str {
    match action {
        Action::Context => "context",
        Action::Rewrite => "rewrite",
        Action::Review => "review",
        Action::Cancel => "cancel",
    }
}

fn origin(source: Source) -> &'static str {
    match source {
        Source::BuiltIn => "built in",
        Source::User => "yours",
        Source::Repository => "repository",
    }
}
