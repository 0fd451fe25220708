//! The user's own hooks, kept warm.

use std::{sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    access::Access,
    config::{Config, Hook},
    protocol::{Answer, Control, Event, Project, Request},
};

/// One event for the hooks that want it, with all that is needed to run them in another process.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {}

impl Job {
    /// `None` if no hook wants the event, and then `place` is not called.
    pub fn for_event(
        _config: &Config,
        _event: &Event,
        _place: impl FnOnce() -> (Project, Access),
    ) -> Option<Self> {
        None // UNBUILT
    }

    /// The longest that running it can take.
    pub fn timeout(&self) -> Duration {
        Duration::ZERO // UNBUILT
    }

    /// What each hook's `on_failure` makes of a job whose answer was lost.
    pub fn failed(&self, _why: &str) -> Vec<Report> {
        Vec::new() // UNBUILT
    }
}

/// What one hook said, or what its `on_failure` says for it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Report {
    pub hook: String,
    pub control: Control,
    pub failure: Option<String>,
}

/// One hook's record since the owner started.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct HookStatus {
    pub hook: String,
    pub calls: u64,
    pub failures: u64,
    pub mean_ms: f64,
    pub last_error: Option<String>,
}

/// Carries a child's memory request. It may block.
pub type Asker = Arc<dyn Fn(Request) -> Answer + Send + Sync>;

/// Keeps children warm. It starts no thread or runtime until the first job, and ends its children on drop.
pub struct Host {}

impl Host {
    pub fn new(_asker: Asker) -> Self {
        Self {}
    }

    /// Runs the job's hooks side by side, and reports in config order. Many threads may call this.
    pub fn run(&self, _job: Job) -> Vec<Report> {
        Vec::new() // UNBUILT
    }

    /// Ends the children that are idle or no longer configured. The owner calls this twice a second.
    pub fn tidy(&self, _configured: &[Hook]) {} // UNBUILT

    pub fn status(&self) -> Vec<HookStatus> {
        Vec::new() // UNBUILT
    }

    /// Ends every child now, within about 50 ms.
    pub fn shut_down(&self) {} // UNBUILT
}
