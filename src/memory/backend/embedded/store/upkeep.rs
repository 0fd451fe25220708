//! Moving the journal to tables, and erasing removed text. Either may be cut short at any step, or find the
//! disk too full, and is then simply done again later.

use std::{collections::BTreeSet, sync::atomic::Ordering::Relaxed};

use super::{
    Batch, Error, Result, Store,
    keys::{self, Address, Space, Table},
};
use crate::{base::crash, memory::backend::embedded::index::Index};

/// Past this many memories, a purge also clears the index of deleted keys, which scans would step over.
const LARGE_PURGE: usize = 4096;

impl Store {
    /// Moves the journal to tables, and merges those. On a nearly full disk it waits for another time.
    pub fn checkpoint(&self) -> Result<()> {
        let _upkeep = self.upkeep.lock();
        match self.empty_journal().and_then(|()| self.engine.compact()) {
            Err(Error::NoRoom(_)) => Ok(()),
            done => done,
        }
    }

    /// Whether removed text may still be in some file, and there is room to do something about it.
    pub fn can_purge(&self) -> bool {
        self.unpurged.load(Relaxed) && self.engine.need_room(self.purge_needs.load(Relaxed)).is_ok()
    }

    /// Why removed text is still in the files, if the last purge had to give up.
    pub fn unerased(&self) -> Option<String> {
        let needed = self.purge_needs.load(Relaxed);
        (needed > 0).then(|| {
            format!(
                "What was forgotten is no longer recalled, but its text is still in the store's files. \
                 tenter erases it as soon as {} MB are free on that disk.",
                self.engine.room_for(needed).div_ceil(1_000_000)
            )
        })
    }

    /// Takes the text of removed memories out of every file. They stay listed until all is done.
    pub fn purge(&self, index: &Index) -> Result<()> {
        let _upkeep = self.upkeep.lock();
        let listed = {
            let _writer = self.writer.lock();
            self.unpurged.store(false, Relaxed);
            let pairs = self.engine.prefix(&Table::Unpurged.key(&[]));
            pairs.map(|pair| Ok(keys::address(&pair?.0))).collect::<Result<Vec<_>>>()?
        };
        let erased = if listed.is_empty() { Ok(()) } else { self.erase(&listed, index) };
        if let Err(Error::NoRoom(bytes)) = erased {
            self.unpurged.store(true, Relaxed);
            self.purge_needs.store(bytes.max(1), Relaxed);
            return Ok(());
        }
        erased.map(|()| self.purge_needs.store(0, Relaxed))
    }

    fn erase(&self, listed: &[Address], index: &Index) -> Result<()> {
        // The caches must not lose what a power cut would bring back.
        self.sync()?;
        let removed: Vec<_> = listed.iter().copied().filter(|address| address.serial > 0).collect();
        for of_project in removed.chunk_by(|one, other| one.project == other.project) {
            let serials: Vec<_> = of_project.iter().map(|address| address.serial).collect();
            index.erase(of_project[0].project, &serials)?;
            crash::step("purge: indexes erased");
        }
        self.empty_journal()?;
        let volumes = removed.iter().map(|&address| Space::of(&self.memory_key(address)));
        for space in [Space::Live].into_iter().chain(volumes.collect::<BTreeSet<_>>()) {
            self.engine.rewrite(space)?;
            crash::step("purge: tables rewritten");
        }
        self.engine.compact()?;
        for addresses in listed.chunks(LARGE_PURGE) {
            let mut batch = Batch::new(self, true);
            addresses.iter().for_each(|&address| batch.write(Table::Unpurged.at(address), None));
            batch.apply()?;
            crash::step("purge: list cleared");
        }
        if listed.len() > LARGE_PURGE {
            match self.empty_journal().and_then(|()| self.engine.rewrite(Space::Index)) {
                Ok(()) | Err(Error::NoRoom(_)) => {}
                failed => return failed,
            }
        }
        Ok(())
    }

    /// Writers wait only for what they wrote while the bulk was flushed.
    fn empty_journal(&self) -> Result<()> {
        self.engine.need_room(self.journal_bytes())?;
        self.engine.relieve()?;
        let writer = self.writer.lock();
        self.engine.seal();
        drop(writer);
        self.engine.flush()?;
        let _writer = self.writer.lock();
        self.engine.empty_journal()?;
        self.journal_bytes.store(0, Relaxed);
        Ok(())
    }
}
