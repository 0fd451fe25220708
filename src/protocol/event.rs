use std::{fmt, path::PathBuf, str::FromStr};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Something that happened, or is about to, in any agent's session.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub agent: Agent,
    pub session: String,
    /// The folder that the session was opened in, as far as the agent tells.
    pub workspace: PathBuf,
    /// The folder that a tool call runs in.
    pub cwd: PathBuf,
    pub time: Timestamp,
    /// A subagent's prompts and answers are not the user's.
    pub subagent: bool,
    pub kind: EventKind,
    pub turn: TurnFacts,
}

/// What an agent tells of the turn that an event belongs to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnFacts {
    /// The agent's name for the turn, if it has one. A message typed in mid-turn bears that of its turn.
    pub id: String,
    /// With an answer: the turn was answered before, and a hook sent the agent back to work.
    pub is_resumed: bool,
    /// With an answer: the prompt before it has turned out not to be the user's.
    pub is_unprompted: bool,
    /// With an answer: all the user's messages of the turn, where the transcript tells them.
    pub said: Vec<String>,
    /// With several answers in one, as a transcript gives them: the length of the last.
    pub ending_bytes: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum EventKind {
    SessionStart,
    /// What the user typed, without the agent's envelopes.
    Prompt(String),
    /// The agent prompts its model itself, as when a background task has ended.
    Wake,
    ToolCall(ToolCall),
    ToolResult(ToolResult),
    /// The final answer; empty after an abort or an error.
    TurnEnd(String),
    Compaction,
    SessionEnd,
    /// Anything that tenter has no use for.
    Other,
}

/// A call of a tool.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ToolCall {
    pub id: String,
    /// The agent's own name for the tool.
    pub name: String,
    /// The agent's own input, untouched.
    pub input: Value,
    /// What the tool does, in the same words for every agent. Filled in by tenter.
    pub kind: ToolKind,
    /// The shell command lines that it runs. Filled in by tenter.
    pub commands: Vec<String>,
    /// The files that it reads or writes, as the agent names them. Filled in by tenter.
    pub paths: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Shell,
    Read,
    /// Creates a file or replaces all of it.
    Write,
    /// Changes part of a file.
    Edit,
    #[default]
    #[serde(other)]
    Other,
}

impl ToolKind {
    /// As in JSON, in rules and in a hook's `tools`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Read => "read",
            Self::Write => "write",
            Self::Edit => "edit",
            Self::Other => "other",
        }
    }
}

/// A finished call of a tool.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ToolResult {
    #[serde(flatten)]
    pub call: ToolCall,
    /// The agent's own output, untouched.
    pub output: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Value>,
    /// How each shell command ended. Filled in by tenter.
    pub runs: Vec<CommandRun>,
}

/// How one shell command line ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CommandRun {
    pub command: String,
    pub output: String,
    /// Absent where the agent does not tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed: Option<bool>,
}

impl CommandRun {
    /// The run of a call whose agent gives one report for all of it; none if the call runs no command.
    pub fn of_call(call: &ToolCall, failed: Option<bool>, output: impl FnOnce() -> String) -> Vec<Self> {
        if call.commands.is_empty() {
            return Vec::new();
        }
        vec![Self { command: call.commands.join("\n"), output: output(), failed }]
    }
}

/// Declares [`Agent`] from one list of values and names.
macro_rules! agents {
    ($($(#[$attribute:meta])* $agent:ident = $name:literal,)*) => {
        /// The agents that tenter serves.
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum Agent { $($(#[$attribute])* #[serde(rename = $name)] $agent,)* }

        impl Agent {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$agent),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$agent => $name,)* }
            }
        }
    };
}

// Stores keep an agent's position, so a new one goes last.
agents! {
    Claude = "claude",
    Codex = "codex",
    Gemini = "gemini",
    #[default]
    Cline = "cline",
    Copilot = "copilot",
    Opencode = "opencode",
    Qwen = "qwen",
    Cursor = "cursor",
}

impl Agent {
    /// All the names, as a choice in words.
    pub fn choices() -> String {
        let [others @ .., last] = Self::ALL.map(Self::name);
        format!("{} or {last}", others.join(", "))
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|agent| agent.name() == name)
            .ok_or_else(|| format!("unknown agent {name:?}; use {}", Self::choices()))
    }
}
