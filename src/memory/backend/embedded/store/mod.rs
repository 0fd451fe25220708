//! The truth of the embedded back end: memories, projects and shelves, in fjall.

mod engine;
mod error;
mod keys;
mod mark;
mod open;
mod record;
mod salvage;
mod source;
mod timeline;
mod transaction;
mod upkeep;

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::{Mutex, RwLock};
use serde::{Deserialize, Serialize};

use self::{
    engine::Engine,
    error::{Error, Result},
    keys::FirstVolume,
    mark::Mark,
};
pub use self::{open::Folders, transaction::Batch};
use super::index::Serial;
use crate::{
    memory::registry::{KnownProject, Registry},
    protocol::ProjectNumber,
};

/// Many threads may read, while one at a time holds a [`Batch`] that writes.
pub struct Store {
    engine: Engine,
    catalog: RwLock<Catalog>,
    writer: Mutex<()>,
    /// Shared by a read that follows an index to a memory, which a commit in between could move.
    applying: RwLock<()>,
    /// Held while tables are written. Taken before `writer`.
    upkeep: Mutex<()>,
    /// Absent while a store is being built.
    mark_file: Mutex<Option<File>>,
    /// The last commit that is known to be on the disk.
    synced: AtomicU64,
    journal_bytes: AtomicU64,
    unpurged: AtomicBool,
    /// The free space that the last purge lacked, or 0.
    purge_needs: AtomicU64,
}

/// What is also kept in memory, as of the last commit.
#[derive(Default)]
struct Catalog {
    commit: u64,
    registry: Arc<Registry>,
    counts: BTreeMap<ProjectNumber, Counts>,
    withdrawn: BTreeMap<ProjectNumber, Arc<BTreeSet<Serial>>>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Counts {
    #[serde(default)]
    first_volume: FirstVolume,
    last_serial: Serial,
    memories: u64,
}

/// A project as it is stored.
#[derive(Serialize, Deserialize)]
struct ProjectRecord {
    #[serde(flatten)]
    known: KnownProject,
    #[serde(flatten)]
    counts: Counts,
}

impl Store {
    /// Fails if the store has met an error, and must be opened again.
    pub fn check(&self) -> Result<()> {
        self.engine.check()
    }

    /// Puts every commit on the disk. Only then may the mark move, or a power cut would look like damage.
    pub fn sync(&self) -> Result<()> {
        let mark = self.mark();
        self.engine.sync()?;
        let file = self.mark_file.lock();
        if self.synced.fetch_max(mark.commit, Relaxed) <= mark.commit
            && let Some(Err(error)) = file.as_ref().map(|file| mark.write(file))
        {
            tracing::warn!(%error, "can't move the store's high-water mark");
        }
        Ok(())
    }

    pub fn is_unsynced(&self) -> bool {
        self.synced.load(Relaxed) < self.catalog.read().commit
    }

    /// How much the next open would have to replay.
    pub fn journal_bytes(&self) -> u64 {
        self.journal_bytes.load(Relaxed)
    }

    fn mark(&self) -> Mark {
        let catalog = self.catalog.read();
        Mark { commit: catalog.commit, memories: catalog.counts.values().map(|counts| counts.memories).sum() }
    }

    fn counts(&self, project: ProjectNumber) -> Counts {
        let new = Counts { first_volume: FirstVolume::of_new(project), last_serial: 0, memories: 0 };
        self.catalog.read().counts.get(&project).copied().unwrap_or(new)
    }

    fn memory_key(&self, address: keys::Address) -> keys::Key {
        self.counts(address.project).first_volume.memory_key(address)
    }
}
