//! The default back end: fjall and its search indexes, in the owner's state folder. `docs/storage.md` describes
//! the files.

pub mod index;
mod store;

use std::{
    path::Path,
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use self::{
    index::Index,
    store::{Batch, Folders, Store},
};
use super::{Health, Lock, Passages, Records, Remains, Result, Transaction};

/// A journal of this size is emptied even while writes go on. It bounds the time that an open takes.
const FULL_JOURNAL_BYTES: u64 = 12 << 20;
/// One of this size is emptied at the next quiet moment.
const LONG_JOURNAL_BYTES: u64 = 2 << 20;
/// The request that the store was opened for goes before any chore.
const FIRST_CHORES_AFTER: Duration = Duration::from_millis(400);

/// Opens, creates or recovers the store in the state folder. Only the holder of the owner's lock may.
pub fn open(state: &Path) -> Result<(Box<dyn Records>, Arc<dyn Passages>)> {
    let folders = Folders(state.to_owned());
    let store = Arc::new(Store::open(&folders)?);
    let index = Index::open(&folders.search(), index::LARGE_ROWS, store.clone());
    let embedded =
        Embedded { store, index: index.clone(), folders, opened: Instant::now(), chores: None.into() };
    Ok((Box::new(embedded), index))
}

/// Whether there is a store to open.
pub fn exists(state: &Path) -> bool {
    Folders(state.to_owned()).store().exists()
}

struct Embedded {
    store: Arc<Store>,
    index: Arc<Index>,
    folders: Folders,
    opened: Instant,
    /// Chores have a thread while they last, so that they never delay a sync.
    chores: Mutex<Option<JoinHandle<()>>>,
}

impl Records for Embedded {
    fn begin(&self, lock: Lock<'_>) -> Result<Box<dyn Transaction + '_>> {
        self.store.check()?;
        let mut batch = Batch::new(&self.store, lock != Lock::None);
        batch.index = Some(&self.index);
        Ok(Box::new(batch))
    }

    fn sync(&self) -> Result<()> {
        self.store.sync()?;
        // An import would otherwise write faster than the chores follow.
        if self.store.journal_bytes() > FULL_JOURNAL_BYTES {
            self.store.checkpoint()?;
        }
        Ok(())
    }

    fn purge(&self) -> Result<Remains> {
        self.store.purge(&self.index)?;
        Ok(Remains { copies: self.folders.copies(), unerased: self.store.unerased() })
    }

    fn health(&self) -> Result<Health> {
        let problems = self.store.recent_damage()?.into_iter().chain(self.store.unerased()).collect();
        Ok(Health { disk_bytes: self.folders.disk_bytes() + self.index.disk_bytes(), problems })
    }

    fn tick(&self) {
        let was_busy = self.store.is_unsynced();
        // The store remembers a failure, and the next request reports it.
        if self.store.check().is_err() || (was_busy && self.store.sync().is_err()) {
            return;
        }
        let mut chores = self.chores.lock();
        let purge = !was_busy && self.store.can_purge();
        let checkpoint =
            self.store.journal_bytes() > if was_busy { FULL_JOURNAL_BYTES } else { LONG_JOURNAL_BYTES };
        if !(purge || checkpoint)
            || self.opened.elapsed() < FIRST_CHORES_AFTER
            || chores.as_ref().is_some_and(|chores| !chores.is_finished())
        {
            return;
        }
        let (store, index) = (self.store.clone(), self.index.clone());
        let work = move || {
            if let Err(error) = if purge { store.purge(&index) } else { store.checkpoint() } {
                tracing::error!(%error, "the store's upkeep failed");
            }
        };
        *chores = thread::Builder::new().name("upkeep".into()).spawn(work).ok();
    }

    fn has_work(&self) -> bool {
        self.store.check().is_ok() && self.store.can_purge()
    }

    fn close(&self) {
        let _ = self.chores.lock().take().map(JoinHandle::join);
        self.index.close();
        let _ = self.store.sync();
    }
}
