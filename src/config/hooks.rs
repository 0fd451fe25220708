use serde::{Deserialize, Serialize};

/// One `[[hook]]` entry.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hook {}
