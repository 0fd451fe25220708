//! A person who has set a gateway, and whose earlier memories are still only on this machine.

use std::path::PathBuf;

use super::token;
use crate::{
    base::{
        config::{Home, create_private_folder},
        files::Marker,
    },
    memory::backend::embedded,
    runtime::owner::last_stats,
};

#[derive(Clone)]
pub struct Newcomer {
    /// With its embedded store.
    pub home: Home,
    /// This gateway's folder in the home.
    pub(super) folder: PathBuf,
    pub(super) token: String,
    pub covers_all: bool,
}

impl Newcomer {
    pub const NEWS: &str =
        "the gateway does not have the notes that this machine kept before, so they are not recalled";
    pub const REMEDY: &str =
        "run `tenter join` in a project to copy its notes and rules there, for the team to read";

    /// Opens no store, since a hook asks.
    pub fn has_left_memories_behind(&self) -> bool {
        embedded::exists(&self.home.state)
            && !self.marker("joined").is_set()
            // A token that was made here is for a gateway that serves this very store.
            && !token::file(&self.home, token::hash(&self.token)).exists()
            && last_stats(&self.home).is_none_or(|stats| stats.total_memories > 0)
    }

    /// What the person should hear, the first time only.
    pub fn take_notice(&self) -> Option<String> {
        let is_due = !self.marker("told").is_set() && self.has_left_memories_behind();
        (is_due && self.set("told")).then(|| format!("tenter: {}; {}.", Self::NEWS, Self::REMEDY))
    }

    pub fn mark_joined(&self) {
        self.set("joined");
    }

    fn set(&self, name: &str) -> bool {
        create_private_folder(&self.folder).and_then(|()| self.marker(name).set()).is_ok()
    }

    fn marker(&self, name: &str) -> Marker {
        Marker(self.folder.join(name))
    }
}
