use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de};
use serde_json::json;

use super::{Around, Call, Code, Memory, MemoryId, MemoryKind, Observation, Refusal, Scope};

/// The one request type for memory, whether a call, the socket, MCP or HTTP carries it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    #[serde(flatten)]
    pub operation: Operation,
    pub scope: Scope,
    #[serde(default)]
    pub sending: Sending,
}

impl Request {
    pub fn new(operation: Operation, scope: Scope) -> Self {
        Self { operation, scope, sending: Sending::default() }
    }
}

/// How one attempt to deliver a request was made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sending {
    /// How much longer the sender waits for the answer.
    pub wait_ms: Option<u64>,
    /// It comes from a spool, so its sender never got an answer to it.
    pub is_spooled: bool,
}

/// What can be asked of memory. Each names its result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", content = "params", rename_all = "snake_case")]
pub enum Operation {
    /// Stores a note. Result: `Noted`.
    Remember(Remember),
    /// Searches. Result: `Recalled`.
    Recall(Recall),
    /// Pages through memories, newest first. Result: `Page`.
    List(List),
    /// Result: the memory.
    Show { id: String },
    /// Erases memories, or hides them if an agent asks. Result: `Forgotten`.
    Forget(Forget),
    /// Result: `Noted`.
    Pin { id: String, pinned: bool },
    /// Brings back a hidden or replaced memory, in place of what replaced it. Result: `Noted`.
    #[schemars(skip)]
    Restore { id: String },
    /// Result: `Outcome`.
    #[schemars(skip)]
    Observe(Observation),
    /// Adds finished memories, skipping those that are known or were forgotten. Result: `Imported`.
    #[schemars(skip)]
    Import { memories: Vec<Memory> },
    /// A page of the ids that were forgotten, in order. Result: a list of ids, empty after the last.
    #[schemars(skip)]
    Tombstones { after: Option<MemoryId> },
    /// Keeps ids that no memory has from ever being imported. Result: null.
    #[schemars(skip)]
    Bury { ids: Vec<MemoryId> },
    /// Lets forgotten ids be imported again. Result: null.
    #[schemars(skip)]
    Unbury { ids: Vec<MemoryId> },
    /// Result: a list of `ProjectSummary`.
    #[schemars(skip)]
    Projects {},
    /// What was injected lately, newest first. Result: a list of `Injection`.
    #[schemars(skip)]
    Injections { limit: usize },
    /// Result: `Stats`.
    #[schemars(skip)]
    Stats {},
    /// The links around a memory, a file or a session. Result: `Graph`.
    #[schemars(skip)]
    Graph(Around),
    /// A script's search, by cosine alone. Result: a list of `Match`.
    #[schemars(skip)]
    Match(MatchQuery),
}

impl Operation {
    /// The operations that an agent or a hosted hook may send.
    pub const PUBLIC: [&str; 6] = ["remember", "recall", "list", "show", "forget", "pin"];

    /// Reads a call from an agent or a hosted hook.
    pub fn from_public_call(call: &Call) -> Result<Self, Refusal> {
        if Self::PUBLIC.contains(&call.op.as_str()) { Self::from_call(call) } else { Err(unknown(&call.op)) }
    }

    pub fn from_call(call: &Call) -> Result<Self, Refusal> {
        serde_json::from_value(json!({ "op": call.op, "params": call.params })).map_err(|error| {
            let name_only = de::value::MapDeserializer::new([("op", call.op.as_str())].into_iter());
            if let Err(Misread::Name) = Self::deserialize(name_only) {
                unknown(&call.op)
            } else {
                Refusal::new(Code::InvalidParams, format!("the params of `{}` are wrong: {error}", call.op))
            }
        })
    }

    /// Whether a read-only project or token must refuse it. An observation says so itself.
    pub fn writes(&self) -> bool {
        match self {
            Self::Remember(_)
            | Self::Forget(_)
            | Self::Pin { .. }
            | Self::Restore { .. }
            | Self::Bury { .. }
            | Self::Unbury { .. }
            | Self::Import { .. } => true,
            Self::Observe(observation) => observation.record,
            _ => false,
        }
    }
}

/// A serde error that tells an unknown name from every other mistake.
#[derive(Debug, thiserror::Error)]
#[error("{self:?}")]
enum Misread {
    Name,
    Other,
}

impl de::Error for Misread {
    fn custom<T>(_: T) -> Self {
        Self::Other
    }

    fn unknown_variant(_: &str, _: &[&str]) -> Self {
        Self::Name
    }
}

fn unknown(op: &str) -> Refusal {
    let error = format!("there is no operation {op:?}; use hello, {}", Operation::PUBLIC.join(", "));
    Refusal::new(Code::UnknownOperation, error)
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Remember {
    pub text: String,
    /// Minted by the first sender if absent, so that sending it again stores nothing new.
    pub id: Option<MemoryId>,
    /// RFC 3339. Default: when it is first sent.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// Keep it for all projects.
    #[serde(default)]
    pub global: bool,
    /// Inject it at the start of every session.
    #[serde(default)]
    pub pinned: bool,
    /// Keep it as a standing rule of the project, of at most 400 bytes, which every session is told.
    #[serde(default)]
    pub rule: bool,
    /// The id of a memory that this note outdates.
    pub replaces: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Recall {
    pub query: String,
    /// Default: 10.
    pub limit: Option<usize>,
    /// Say why each result ranks where it does.
    #[serde(default)]
    pub explain: bool,
    /// Read a long query as a hook reads a prompt: the model gets only its most telling words.
    #[serde(default)]
    pub as_prompt: bool,
    /// Only turns that changed this file: a path from the project's top or an absolute one, or a name in any folder.
    pub file: Option<String>,
    /// Only what is this recent: an age (12h, 7d, 6mo), a date, `today`, `yesterday`, or a time in RFC 3339.
    pub since: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct List {
    /// Default: 20. A page may be shorter, to fit a frame.
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub after: Option<String>,
    pub session: Option<String>,
    pub kind: Option<MemoryKind>,
    /// Only turns that changed this file: a path from the project's top or an absolute one, or a name in any folder.
    pub file: Option<String>,
    /// Only what is this recent: an age (12h, 7d, 6mo), a date, `today`, `yesterday`, or a time in RFC 3339.
    pub since: Option<String>,

    /// Also list hidden and replaced memories. An agent is not given them.
    pub hidden: bool,
    /// Only the pinned memories, in the order in which sessions get them.
    pub pinned: bool,
    /// Turn the order round.
    pub oldest_first: bool,
}

/// Names what to forget, in exactly one way.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Forget {
    /// Ids, or prefixes of eight or more digits.
    pub ids: Vec<String>,
    pub session: Option<String>,
    /// Everything in the project that is older than this time, in RFC 3339.
    #[schemars(with = "Option<String>")]
    pub before: Option<Timestamp>,
    /// Everything in the project.
    pub everything: bool,
    /// Only count.
    pub dry_run: bool,
    /// Minted by the first sender, so that sending it again gets the same answer, and not `not_found`.
    pub request: Option<MemoryId>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MatchQuery {
    pub text: String,
    /// `global`, or projects' names.
    pub stores: Vec<String>,
    pub threshold: Option<f32>,
    pub limit: Option<usize>,
}
