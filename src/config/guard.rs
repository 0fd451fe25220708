use serde::Deserialize;

/// The `[guard]` table.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct GuardSettings {}

/// One `[[rule]]` entry.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Rule {}
