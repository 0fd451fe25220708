//! The truth: memories, projects and sessions, in fjall. `docs/storage.md` describes the files.

mod engine;
mod error;
mod injections;
mod keys;
mod lookup;
mod mark;
mod open;
mod record;
mod registry;
mod salvage;
mod sessions;
mod source;
mod transaction;

use std::{
    collections::BTreeSet,
    fs::File,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use parking_lot::{Mutex, RwLock};
use serde::de::DeserializeOwned;

use self::{
    engine::Engine,
    keys::{Space, Table},
    registry::Registry,
};
pub use self::{
    error::{Error, Result},
    injections::Logged,
    keys::Place,
    lookup::{Filter, Position},
    open::Folders,
    registry::{Entry, GLOBAL_NAME},
    salvage::Damage,
    sessions::{Reply, Session, SessionKey},
    transaction::Transaction,
};
use crate::protocol::{Project, ProjectNumber};

/// Past this many memories, a purge also clears the index of deleted keys, which scans would step over.
const LARGE_PURGE: usize = 4096;

/// Many threads may read, while one at a time holds a [`Transaction`].
pub struct Store {
    engine: Engine,
    registry: RwLock<Registry>,
    writer: Mutex<Writer>,
    /// Held while tables are written. Taken before `writer`.
    upkeep: Mutex<()>,
    journal_bytes: AtomicU64,
    unsynced: AtomicBool,
    unpurged: AtomicBool,
}

struct Writer {
    commit: u64,
    /// Absent while a store is being built.
    mark: Option<File>,
}

impl Store {
    /// Waits for the transaction before it.
    pub fn begin(&self) -> Transaction<'_> {
        Transaction::new(self)
    }

    /// Fails if the store has met an error, and must be opened again.
    pub fn check(&self) -> Result<()> {
        self.engine.check()
    }

    /// Puts every commit on the disk, and tells whether there were new ones.
    pub fn sync(&self) -> Result<bool> {
        let unsynced = self.unsynced.swap(false, Relaxed);
        if unsynced { self.engine.sync().map(|()| true) } else { Ok(false) }
    }

    /// Like `sync`, but does not rely on a sync that another thread has only begun.
    pub fn sync_now(&self) -> Result<()> {
        self.engine.sync()
    }

    /// How much the next open would have to replay.
    pub fn journal_bytes(&self) -> u64 {
        self.journal_bytes.load(Relaxed)
    }

    /// Moves the journal to tables, and merges those.
    pub fn checkpoint(&self) -> Result<()> {
        let _upkeep = self.upkeep.lock();
        self.empty_journal()?;
        self.engine.compact()
    }

    /// Whether the text of a removed memory may still be in some file.
    pub fn needs_purge(&self) -> bool {
        self.unpurged.load(Relaxed)
    }

    /// Takes the text of removed memories out of every file. `erase` does that for the caches. The places
    /// stay listed until all is done, so that a purge cut short by a crash is repeated.
    pub fn purge(&self, erase: impl FnOnce(&[Place]) -> Result<()>) -> Result<()> {
        let _upkeep = self.upkeep.lock();
        let places = {
            let _writer = self.writer.lock();
            self.unpurged.store(false, Relaxed);
            self.places(&Table::Unpurged.key(&[]))?
        };
        if places.is_empty() {
            return Ok(());
        }
        self.empty_journal()?;
        let removed: Vec<_> = places.iter().copied().filter(|place| place.serial > 0).collect();
        let volumes = removed.iter().map(|&place| Space::of(&Table::Memory.at(place)));
        for space in volumes.chain([Space::Live]).collect::<BTreeSet<_>>() {
            self.engine.rewrite(space)?;
        }
        self.engine.compact()?;
        erase(&removed)?;
        for places in places.chunks(LARGE_PURGE) {
            let mut transaction = self.begin();
            places.iter().for_each(|&place| transaction.delete(Table::Unpurged.at(place)));
            transaction.commit()?;
        }
        if places.len() > LARGE_PURGE {
            self.empty_journal()?;
            self.engine.rewrite(Space::Index)?;
        }
        Ok(())
    }

    /// The projects that a description means; new memories go to the first. Creates none.
    pub fn find_projects(&self, project: &Project) -> Vec<ProjectNumber> {
        registry::find(&self.registry.read(), project)
    }

    /// Reads a project's entry, if there is one.
    pub fn project<T>(&self, number: ProjectNumber, read: impl FnOnce(&Entry) -> T) -> Option<T> {
        self.registry.read().get(&number).map(read)
    }

    /// Every project's number, that of the global notes included.
    pub fn project_numbers(&self) -> Vec<ProjectNumber> {
        self.registry.read().keys().copied().collect()
    }

    /// Writers wait only for what they wrote while the bulk was flushed.
    fn empty_journal(&self) -> Result<()> {
        let writer = self.writer.lock();
        self.engine.seal();
        drop(writer);
        self.engine.flush()?;
        let _writer = self.writer.lock();
        self.engine.empty_journal()?;
        self.journal_bytes.store(0, Relaxed);
        Ok(())
    }

    fn read<T: DeserializeOwned>(&self, key: &[u8]) -> Result<Option<T>> {
        self.engine.get(key)?.map(|value| self.decode(&value)).transpose()
    }

    fn read_all<T: DeserializeOwned>(&self, prefix: &[u8]) -> Result<Vec<(keys::Key, T)>> {
        let decode = |(key, value): fjall::KvPair| Ok((key.to_vec(), self.decode(&value)?));
        self.engine.prefix(prefix).map(|pair| decode(pair?)).collect()
    }

    fn decode<T: DeserializeOwned>(&self, value: &[u8]) -> Result<T> {
        self.engine.watch(record::decode(value))
    }

    fn places(&self, prefix: &[u8]) -> Result<Vec<Place>> {
        self.engine.prefix(prefix).map(|pair| Ok(keys::place(&pair?.0))).collect()
    }
}
