use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{MemoryKind, ProjectNumber, is_false};

/// Names one memory, file or session to look around. With none, it is the latest turns.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Around {
    /// An id, or its first eight or more digits.
    pub memory: Option<String>,
    /// A path from the project's top or an absolute one, or a name in any folder.
    pub file: Option<String>,
    pub session: Option<String>,
    /// As in a list.
    pub since: Option<String>,
    /// How many memories to start from. Default: 20, and at most 100.
    pub limit: Option<usize>,
}

/// Both ends of every link are among the nodes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// There were more memories to start from than the limit.
    pub more: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// A memory's id, `file:PROJECT_NUMBER:PATH` or `session:PROJECT_NUMBER:NAME`.
    pub id: String,
    pub kind: NodeKind,
    /// The start of a memory's text, a file's path, or a session's name.
    pub label: String,
    pub project: String,
    pub project_number: ProjectNumber,
    /// Of a memory, like the fields below.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub replaced: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NodeKind {
    File,
    Session,
    #[serde(untagged)]
    Memory(MemoryKind),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub from: String,
    pub kind: LinkKind,
    pub to: String,
    /// For two files: how many turns changed both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkKind {
    /// From a turn to a file.
    Changed,
    /// From a memory to its session.
    InSession,
    /// From a lesson to the turn that found its fix.
    LearntIn,
    /// From a turn to a standing rule.
    Stated,
    /// From a memory to the one that took its place.
    ReplacedBy,
    /// Between two files, given once for the pair.
    ChangesWith,
}
