use serde::Deserialize;

/// One `[[project]]` entry.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct ProjectSettings {}
