use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a request was not carried out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{error}")]
pub struct Refusal {
    /// Stable, for programs.
    #[serde(default)]
    pub code: Code,
    /// A sentence that names the cause, for people.
    #[serde(default)]
    pub error: String,
}

impl Refusal {
    pub fn new(code: Code, error: impl Into<String>) -> Self {
        Self { code, error: error.into() }
    }
}

/// The kinds of refusal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The line is not JSON, or is nested too deeply.
    InvalidJson,
    /// The line is JSON, but not a request.
    InvalidFrame,
    /// A field of the payload or the params is missing or wrong.
    InvalidParams,
    /// A frame or a text is past its limit.
    TooLarge,
    UnknownOperation,
    /// The two sides speak different protocol versions. The channel ends.
    WrongProtocol,
    /// `hello` came twice on one channel.
    DuplicateHello,
    /// The socket was used before `hello`.
    HelloRequired,
    /// No memory has this id.
    NotFound,
    /// Several memories start with this prefix.
    AmbiguousId,
    /// Memory is off or read-only for this session or project.
    MemoryOff,
    /// The token is missing, wrong or revoked.
    Unauthorized,
    /// The request reaches outside what its sender may see or do.
    Forbidden,
    /// The store can't be opened or written, for example because the disk is full.
    StoreUnavailable,
    /// No owner or gateway answered in time.
    Unavailable,
    /// The process is ending. The request may be sent again elsewhere.
    ShuttingDown,
    /// A fault on the answering side, or a code that this version does not know.
    #[default]
    #[serde(other)]
    Internal,
}
