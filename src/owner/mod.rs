//! The role of holding the store.

use serde::{Deserialize, Serialize};

use crate::hooks::HookStatus;

/// The result of the socket's `status`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OwnerStatus {
    pub pid: u32,
    pub version: String,
    pub socket: std::path::PathBuf,
    /// Why the store can't be opened or written, if so.
    pub store_problem: Option<String>,
    pub hooks: Vec<HookStatus>,
}
