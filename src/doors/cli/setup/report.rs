//! What `install` and `uninstall` say.

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::NAME_WIDTH;
use crate::{
    agents::{install::Change, is_present},
    base::diff::unified,
    doors::cli::context::{Context, Reported, tell},
    protocol::Agent,
};

#[derive(Debug, Serialize)]
pub struct Report {
    #[serde(skip)]
    pub installs: bool,
    pub dry_run: bool,
    pub agents: Vec<AgentReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// What is left for the user.
    pub next: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct AgentReport {
    pub agent: Agent,
    pub changes: Vec<FileReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct FileReport {
    path: PathBuf,
    holds: &'static str,
    /// `create`, `change` or `delete`.
    action: &'static str,
    /// Only the lines that differ, since their neighbours may hold keys. Left out for the plugin's code.
    #[serde(skip)]
    diff: String,
}

impl From<Change> for FileReport {
    fn from(Change { path, holds, before, after, .. }: Change) -> Self {
        let action = match (&before, &after) {
            (None, _) => "create",
            (_, None) => "delete",
            _ => "change",
        };
        let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
        let is_code = path.extension().is_some_and(|extension| extension == "js");
        let diff = if is_code { String::new() } else { unified(&before, &after, 0) };
        Self { path, holds, action, diff }
    }
}

impl Report {
    /// Fails if an agent did.
    pub fn print(&self, context: &Context) -> Result<()> {
        context.print(self, |report| report.lines().join("\n"))?;
        for AgentReport { agent, error, .. } in &self.agents {
            if let Some(error) = error {
                tell(&format!("tenter: {agent}: {}\nMend that, and run this again.", error.trim_end()));
            }
        }
        if self.agents.iter().all(|one| one.error.is_none()) { Ok(()) } else { Err(Reported.into()) }
    }

    fn lines(&self) -> Vec<String> {
        let row = |name: &str, text: &str| format!("{name:NAME_WIDTH$}{text}");
        let mut lines = Vec::new();
        for AgentReport { agent, changes, error } in &self.agents {
            for FileReport { path, holds, action, diff } in changes {
                let verb = if self.dry_run { format!("would {action}") } else { format!("{action}d") };
                lines.push(row(agent.name(), &format!("{verb} {} ({holds})", path.display())));
                lines.extend(diff.lines().filter(|_| self.dry_run).map(|line| row("", line)));
            }
            let state = match (error, changes.is_empty()) {
                (Some(_), _) => "failed",
                (None, true) if self.installs => "already wired",
                (None, true) if is_present(*agent) => "not wired",
                (None, _) => continue,
            };
            lines.push(row(agent.name(), state));
        }
        if lines.is_empty() {
            lines.push("There is nothing to undo.".to_owned());
        }
        lines.extend(self.model.iter().map(|model| row("model", model)));
        if !self.next.is_empty() {
            lines.push(String::new());
            lines.extend(self.next.iter().cloned());
        }
        lines
    }
}
