use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Agent, Digest, Memory, MemoryId, Project, ProjectNumber, Step};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recalled {
    /// Best first.
    pub memories: Vec<Hit>,
}

/// A memory that a search found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hit {
    #[serde(flatten)]
    pub memory: Memory,
    /// From 0 to 1; higher is better.
    pub score: f32,
    /// The part of the text that matters for the query.
    pub passage: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Explanation>,
}

/// Why a memory ranked where it did, and whether a prompt would get it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub signals: Vec<Signal>,
    pub injected: bool,
    /// One sentence on why it would or would not be injected.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Signal {
    pub name: String,
    pub value: f32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    pub memories: Vec<Memory>,
    /// Pass this as `after` for the next page. Absent on the last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Forgotten {
    pub count: usize,
    /// True if they were only hidden, because an agent asked.
    pub hidden: bool,
    /// Set-aside copies of a damaged store, which may still hold the text.
    pub copies: Vec<PathBuf>,
    /// Why the text is still in the store's files, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unerased: Option<String>,
    /// Digests of the names of their sessions, for a gateway's client to erase its own guard's log by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub sessions: Vec<Digest>,
}

/// A memory that was written or pinned.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Noted {
    #[serde(flatten)]
    pub memory: Memory,
    /// What its writer should know, such as that the pins no longer fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Imported {
    pub added: usize,
    pub known: usize,
    pub forgotten: usize,
    /// The standing rules that were picked up from the added turns.
    #[serde(default)]
    pub rules: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProjectSummary {
    pub number: ProjectNumber,
    pub project: Project,
    pub memories: u64,
}

/// What one prompt was given, and why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Injection {
    pub time: Timestamp,
    pub project: String,
    pub agent: Agent,
    pub session: String,
    /// Absent in an entry of the first release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<Trigger>,
    /// The start of the prompt.
    pub prompt: String,
    pub memories: Vec<InjectedMemory>,
    /// Why the prompt got nothing, if so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How many further memories it was given, which were forgotten since or quoted one that was.
    #[serde(default)]
    pub forgotten: usize,
}

/// What called for an injection.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Start,
    Prompt,
    Compaction,
    /// A command that failed, or the first edit of a file.
    Tool,
}

impl Trigger {
    pub fn of(step: &Step) -> Option<Self> {
        match step {
            Step::Start => Some(Self::Start),
            Step::Prompt { .. } => Some(Self::Prompt),
            Step::Compaction => Some(Self::Compaction),
            Step::Tool { .. } => Some(Self::Tool),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct InjectedMemory {
    pub id: MemoryId,
    pub score: f32,
    pub passage: String,
    pub explanation: Explanation,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stats {
    /// In the request's project, or in all without one.
    pub memories: u64,
    pub total_memories: u64,
    pub projects: u64,
    pub disk_bytes: u64,
    /// Memories that wait to be embedded.
    pub backlog: u64,
    /// Whether indexes are being built in the background.
    pub indexing: bool,
    pub model: String,
    pub model_state: ModelState,
    pub injections: u64,
    pub injected_bytes: u64,
    /// What is wrong, each with its remedy.
    pub problems: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelState {
    #[default]
    Loading,
    Downloading,
    Ready,
    /// Why not. Recall works by keywords meanwhile.
    Unavailable(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub label: String,
    /// The cosine, to three decimals.
    pub score: f64,
    pub store: String,
}
