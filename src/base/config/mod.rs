//! The user's settings, and where tenter keeps things.

mod access;
mod checked;
mod database;
mod guard;
mod home;
mod hooks;
mod load;
mod matcher;
mod salvage;

use serde::Deserialize;

pub use access::*;
pub use checked::checked;
pub use database::*;
pub use guard::*;
pub use home::*;
pub use hooks::*;
pub use load::*;
pub use matcher::*;

/// `config.toml`.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// A fastembed model to use in place of the default.
    pub model: Option<String>,
    pub memory: MemorySettings,
    pub worker: WorkerSettings,
    pub owner: OwnerSettings,
    pub guard: GuardSettings,
    #[serde(rename = "rule", deserialize_with = "checked")]
    pub rules: Vec<Rule>,
    #[serde(rename = "hook", deserialize_with = "checked")]
    pub hooks: Vec<Hook>,
    #[serde(rename = "project")]
    pub projects: Vec<ProjectSettings>,
    /// What could not be read, with file and line. The parts that could be read still apply.
    #[serde(skip)]
    pub problem: Option<String>,
    /// What could not be read may keep a project out of memory, so nothing may be recorded.
    #[serde(skip)]
    pub projects_unreadable: bool,
    /// The strictest `on_failure` that may be among what could not be read.
    #[serde(skip)]
    pub unreadable_hooks: OnFailure,
}

impl Config {
    /// What becomes of a tool call that no hook could be asked about.
    pub fn on_failure(&self) -> OnFailure {
        let checks = self.hooks.iter().filter(|hook| hook.takes("tool_call"));
        checks.map(|hook| hook.on_failure).fold(self.unreadable_hooks, Ord::max)
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    /// The most memories that one prompt gets.
    pub inject: usize,
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self { inject: 3 }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkerSettings {
    /// How long a worker goes on after SIGTERM. Cline kills it at 250 ms.
    pub grace_ms: u64,
}

impl Default for WorkerSettings {
    fn default() -> Self {
        Self { grace_ms: 200 }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OwnerSettings {
    /// How long a detached owner stays after its last request.
    pub idle_seconds: u64,
}

impl Default for OwnerSettings {
    fn default() -> Self {
        Self { idle_seconds: 900 }
    }
}
