//! Capture, storage and search. [`Service`] is the one handler of memory requests.

pub mod capture;
pub mod search;

use crate::{
    config::{Config, Home},
    protocol::{Answer, Code, Refusal, Request},
};

/// The store, its indexes and the model. Only the holder of the owner's lock opens one.
pub struct Service {}

impl Service {
    /// Opens or creates the store. The model loads in the background.
    pub fn open(_home: &Home, _config: &Config) -> Result<Self, Refusal> {
        Ok(Self {}) // UNBUILT
    }

    /// Answers one request. Many threads may call this. `config` is the current one, and may name a new model.
    pub fn handle(&self, _config: &Config, _request: Request) -> Answer {
        Err(Refusal::new(Code::Internal, "UNBUILT"))
    }

    /// Syncs recent turns and expires sessions. The owner calls this twice a second; idle, it costs nothing.
    pub fn tick(&self) {}

    /// Whether background work remains that could go on now, such as embedding.
    pub fn has_work(&self) -> bool {
        false
    }

    /// Puts all that was acknowledged on the disk, for a process that is about to exit without `close`.
    pub fn sync(&self) {}

    /// Stops background work and releases the store, so that another process can open it at once.
    pub fn close(self) {}
}
