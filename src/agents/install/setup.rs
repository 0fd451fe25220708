//! What to install, and the command that agents run.

use std::{
    env,
    path::{self, Component, Path, PathBuf},
};

use anyhow::{Context, Result};

use super::own_copy::{OwnCopy, packaged_binary};
use crate::{
    agents::{adapter, dialect::abilities, places},
    base::config::Hook,
    protocol::{Agent, EventKind, Outcome},
};

/// What the user is told at the start of a session when the binary has gone.
pub(super) const MISSING: &str = "tenter is missing, so this session has no guard and no memory. \
                                  Put it back, and run: tenter install";

const COMMAND_START: &str = "test -x ";

/// One half of tenter, for someone who wants no more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Part {
    Memory,
    Guard,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setup {
    /// The absolute path of the binary, since an agent started from a desktop may have another `PATH`.
    pub program: String,
    pub only: Option<Part>,
    /// The user's own hooks, which the agent has to wait for.
    pub hosted: Vec<Hook>,
}

impl Setup {
    pub fn for_this_binary(only: Option<Part>, hosted: Vec<Hook>) -> Result<Self> {
        let program = lasting_path()?.into_os_string().into_string().ok();
        Ok(Self {
            program: program.context("the path of tenter is not UTF-8; move it elsewhere")?,
            only,
            hosted,
        })
    }

    pub fn has_memory(&self) -> bool {
        self.only != Some(Part::Guard)
    }

    /// The flags for `tenter hook` and `tenter worker`.
    pub fn flags(&self) -> &'static [&'static str] {
        match self.only {
            None => &[],
            Some(Part::Memory) => &["--only", "memory"],
            Some(Part::Guard) => &["--only", "guard"],
        }
    }

    /// A line for sh, bash, zsh or fish, whichever the agent uses. The shell becomes tenter, so there is no
    /// second process. Without the binary it reads the event and succeeds, since an agent may block on a failure.
    pub(super) fn hook_command(&self, agent: Agent, starts_session: bool) -> Result<String> {
        let program = shlex::try_quote(&self.program)?;
        let arguments = [&["hook", "--agent", agent.name()], self.flags()].concat().join(" ");
        let otherwise = if starts_session {
            let outcome = Outcome { notices: vec![MISSING.to_owned()], ..Outcome::default() };
            let notice = adapter(agent).encode(&EventKind::SessionStart, abilities(false, false), &outcome);
            // A compaction also counts as a start, and by then the user has been told.
            format!(r#"grep '"compact"' >/dev/null 2>&1 || echo '{notice}'"#)
        } else {
            "cat >/dev/null 2>&1 || true".to_owned()
        };
        Ok(format!("{COMMAND_START}{program} && exec {program} {arguments}; {otherwise}"))
    }

    /// The setup that wrote this command; `None` if it is not tenter's.
    pub fn of_hook_command(command: &str) -> Option<Self> {
        let words = shlex::split(command.strip_prefix(COMMAND_START)?)?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match words.as_slice() {
            [program, "&&", "exec", _, "hook", "--agent", _, rest @ ..] => {
                Some(Self::of_words(program, rest))
            }
            _ => None,
        }
    }

    pub(super) fn of_words(program: &str, flags: &[&str]) -> Self {
        let only = match flags {
            ["--only", half, ..] if half.starts_with("memory") => Some(Part::Memory),
            ["--only", ..] => Some(Part::Guard),
            _ => None,
        };
        Self { program: program.to_owned(), only, hosted: Vec::new() }
    }
}

/// A package manager keeps each version in its own folder and points a link at the newest, so a link that
/// leads to this binary outlasts the binary's own path. npm's link leads to a script, so there a copy serves.
fn lasting_path() -> Result<PathBuf> {
    if packaged_binary().is_some() {
        return Ok(OwnCopy::of_user()?.program());
    }
    let binary =
        env::current_exe().and_then(|binary| binary.canonicalize()).context("can't find tenter itself")?;
    let invoked = env::args_os().next().and_then(|invoked| path::absolute(invoked).ok());
    let is_lasting_link = |link: &PathBuf| {
        *link != binary && !goes_up(link) && link.canonicalize().is_ok_and(|target| target == binary)
    };
    Ok(invoked.into_iter().chain(places::on_path("tenter")).find(is_lasting_link).unwrap_or(binary))
}

fn goes_up(path: &Path) -> bool {
    path.components().any(|part| part == Component::ParentDir)
}
