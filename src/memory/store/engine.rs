//! fjall, without its background threads.
//!
//! Left alone, fjall keeps deleted text in its journal until that reaches 64 MB, and replays all of it at
//! every open. So flushing and compacting happen here, on demand, and the journal is emptied once the tables
//! hold all of it. That leans on hidden parts of fjall's interface and on its appending to a reopened
//! journal, which is why its version is pinned.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    ops::RangeBounds,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use fjall::{
    AbstractTree, CompressionType, Database, Keyspace, KeyspaceCreateOptions, KvPair, PersistMode, SeqNo,
    Slice,
    config::{CompressionPolicy, PartitioningPolicy},
    util::prefix_to_range,
};
use parking_lot::{RecursiveRwLock, RwLock};

use super::{Error, Result, keys::Key, keys::Space};

/// Without background threads fjall never starts a second journal.
pub const JOURNAL: &str = "0.jnl";
/// Left in the folder when a read meets damage, so that the next open recovers.
pub const DAMAGE_FLAG: &str = "damaged";

const CACHE_BYTES: u64 = 4 << 20;
const TABLE_BYTES: u64 = 64 << 20;
/// Nothing reads from a snapshot, so every overwritten value may go.
const KEEP_NO_HISTORY: SeqNo = SeqNo::MAX;

/// Values to write, or `None` to delete.
pub type Writes = BTreeMap<(Space, Key), Option<Vec<u8>>>;

pub struct Engine {
    spaces: RwLock<BTreeMap<Space, Keyspace>>,
    database: Database,
    folder: PathBuf,
    /// Shared by running reads, which keep replaced files from being deleted.
    reading: RecursiveRwLock<()>,
    failure: OnceLock<Error>,
}

impl Engine {
    pub fn create(folder: &Path) -> Result<Self> {
        // Only a journal that was reopened is appended to.
        drop(Self::open(folder)?);
        let engine = Self::open(folder)?;
        for space in [Space::Index, Space::Live, Space::Volume(0)] {
            engine.create_space(space)?;
        }
        Ok(engine)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let database = Database::builder(folder)
            .worker_threads_unchecked(0)
            .cache_size(CACHE_BYTES)
            .journal_compression(CompressionType::None)
            .open()?;
        let mut spaces = BTreeMap::new();
        for space in database.list_keyspace_names().iter().filter_map(|name| Space::named(name)) {
            spaces.insert(space, database.keyspace(&space.name(), options)?);
        }
        let (reading, failure) = Default::default();
        Ok(Self { spaces: RwLock::new(spaces), database, folder: folder.to_owned(), reading, failure })
    }

    pub fn has(&self, space: Space) -> bool {
        self.spaces.read().contains_key(&space)
    }

    pub fn get(&self, key: &[u8]) -> Result<Option<Slice>> {
        let _reading = self.reading.read();
        self.space(Space::of(key)).map_or(Ok(None), |keyspace| self.watch(keyspace.get(key)))
    }

    pub fn range<K: AsRef<[u8]>, R: RangeBounds<K>>(
        &self,
        space: Space,
        range: R,
    ) -> impl DoubleEndedIterator<Item = Result<KvPair>> + use<'_, K, R> {
        let reading = self.reading.read();
        self.space(space).map(|keyspace| keyspace.range(range)).into_iter().flatten().map(move |item| {
            let _reading = &reading;
            self.watch(item.into_inner())
        })
    }

    pub fn prefix(&self, prefix: &[u8]) -> impl DoubleEndedIterator<Item = Result<KvPair>> + use<'_> {
        self.range(Space::of(prefix), prefix_to_range(prefix))
    }

    /// Hands one atomic batch to the operating system. The caller keeps other writers out.
    pub fn write(&self, writes: Writes) -> Result<()> {
        self.check()?;
        let mut batch = self.database.batch().durability(Some(PersistMode::Buffer));
        for ((space, key), value) in writes {
            let keyspace = self.space(space).map_or_else(|| self.create_space(space), Ok)?;
            match value {
                Some(value) => batch.insert(&keyspace, key, value),
                None => batch.remove(&keyspace, key),
            }
        }
        self.watch(batch.commit())
    }

    pub fn sync(&self) -> Result<()> {
        self.watch(self.database.persist(PersistMode::SyncData))
    }

    /// Marks what was written so far for the next `flush`. The caller keeps writers out.
    pub fn seal(&self) {
        for keyspace in self.keyspaces() {
            keyspace.tree.rotate_memtable();
        }
    }

    /// Writes what is sealed to tables.
    pub fn flush(&self) -> Result<()> {
        // Were a table ahead of the journal, a power cut could leave half of a batch.
        self.sync()?;
        for keyspace in self.keyspaces() {
            self.watch(keyspace.tree.flush(&keyspace.tree.get_flush_lock(), KEEP_NO_HISTORY))?;
        }
        Ok(())
    }

    /// Moves the rest of the journal to tables, and empties it. The caller keeps writers out.
    pub fn empty_journal(&self) -> Result<()> {
        self.seal();
        self.flush()?;
        self.watch(File::create(self.folder.join(JOURNAL)).and_then(|journal| journal.sync_all()))
    }

    /// Merges tables where they have piled up.
    pub fn compact(&self) -> Result<()> {
        for keyspace in self.keyspaces() {
            // One step for the new table, and one for the level that it may overfill.
            for _ in 0..2 {
                let strategy = keyspace.config.compaction_strategy.clone();
                self.watch(keyspace.tree.compact(strategy, KEEP_NO_HISTORY))?;
            }
        }
        Ok(())
    }

    /// Rewrites a keyspace's tables without what was deleted, and returns when the old files are gone.
    pub fn rewrite(&self, space: Space) -> Result<()> {
        if let Some(keyspace) = self.space(space) {
            self.watch(keyspace.tree.major_compact(TABLE_BYTES, KEEP_NO_HISTORY))?;
        }
        drop(self.reading.write());
        Ok(())
    }

    /// Fails once anything has failed: only a new open makes the store trustworthy again.
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Remembers a failure for `check`.
    pub fn watch<T>(&self, result: std::result::Result<T, impl Into<Error>>) -> Result<T> {
        result.map_err(Into::into).inspect_err(|error| {
            if let Error::Damaged(cause) = error {
                let _ = fs::write(self.folder.join(DAMAGE_FLAG), cause);
            }
            let _ = self.failure.set(error.clone());
        })
    }

    fn space(&self, space: Space) -> Option<Keyspace> {
        self.spaces.read().get(&space).cloned()
    }

    fn keyspaces(&self) -> Vec<Keyspace> {
        self.spaces.read().values().cloned().collect()
    }

    fn create_space(&self, space: Space) -> Result<Keyspace> {
        let keyspace = self.watch(self.database.keyspace(&space.name(), options))?;
        self.spaces.write().insert(space, keyspace.clone());
        Ok(keyspace)
    }
}

/// Uncompressed, so that recovery finds records in the raw files. Partitioned, since a whole filter or
/// index of a large table would not stay in the small cache.
fn options() -> KeyspaceCreateOptions {
    KeyspaceCreateOptions::default()
        .data_block_compression_policy(CompressionPolicy::disabled())
        .filter_block_partitioning_policy(PartitioningPolicy::all(true))
        .index_block_partitioning_policy(PartitioningPolicy::all(true))
}
