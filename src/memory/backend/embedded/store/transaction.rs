//! A transaction of the embedded back end: writes that are gathered, and then applied as one batch.

use std::{
    collections::BTreeMap,
    iter,
    ops::{Bound, RangeInclusive},
    sync::{Arc, atomic::Ordering::Relaxed},
};

use parking_lot::MutexGuard;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Counts, ProjectRecord, Store,
    engine::{Bytes, Writes},
    keys::{self, Address, Key, KeyRange, Space, Table},
    record, timeline,
};
use crate::{
    memory::{
        backend::{
            Entry, Filter, Listing, Result, Shelf, Transaction, embedded::index::Index, from_stored,
            to_stored,
        },
        capture::error_of_lesson,
        registry::{KnownProject, Registry},
    },
    protocol::{Digest, Memory, MemoryId, ProjectNumber},
};

/// What the journal adds to each key and value.
const ITEM_OVERHEAD: usize = 21;

pub struct Batch<'a> {
    store: &'a Store,
    /// Is told of new memories.
    pub index: Option<&'a Index>,
    _writer: Option<MutexGuard<'a, ()>>,
    /// The number that its commit gets.
    number: u64,
    registry: Arc<Registry>,
    writes: Writes,
    /// Of the projects that it changes.
    counts: BTreeMap<ProjectNumber, Counts>,
}

impl<'a> Batch<'a> {
    /// One that `will_write` waits for the one before it.
    pub fn new(store: &'a Store, will_write: bool) -> Self {
        let _writer = will_write.then(|| store.writer.lock());
        let catalog = store.catalog.read();
        let (number, registry) = (catalog.commit + 1, catalog.registry.clone());
        Self { store, index: None, _writer, number, registry, writes: Writes::new(), counts: BTreeMap::new() }
    }

    /// Hands the changes to the operating system.
    pub(super) fn apply(mut self) -> super::Result<()> {
        let changed = std::mem::take(&mut self.counts);
        for (&number, &counts) in &changed {
            let record =
                ProjectRecord { known: self.registry.get(&number).cloned().unwrap_or_default(), counts };
            self.put_record(Table::Project.of(number), &record)?;
            self.put_record(Table::ProjectCopy.of(number), &record)?;
        }
        if self.writes.is_empty() {
            return Ok(());
        }
        self.put_record(Table::Commit.key(&[]), &{ self.number })?;

        let Self { store, index, _writer, number, registry, writes, .. } = self;
        let (mut bytes, mut withdrawals) = (0, Vec::new());
        for ((_, key), value) in &writes {
            bytes += key.len() + value.as_ref().map_or(0, Vec::len) + ITEM_OVERHEAD;
            withdrawals.extend(Table::Withdrawn.holds(key).then(|| (keys::address(key), value.is_some())));
            store.unpurged.fetch_or(Table::Unpurged.holds(key) && value.is_some(), Relaxed);
        }
        let applying = store.applying.write();
        store.engine.write(writes)?;
        drop(applying);
        store.journal_bytes.fetch_add(bytes as u64, Relaxed);

        let mut catalog = store.catalog.write();
        (catalog.commit, catalog.registry) = (number, registry);
        catalog.counts.extend(&changed);
        for (Address { project, serial }, is_withdrawn) in withdrawals {
            let serials = Arc::make_mut(catalog.withdrawn.entry(project).or_default());
            let _ = if is_withdrawn { serials.insert(serial) } else { serials.remove(&serial) };
        }
        drop((catalog, _writer));
        index.inspect(|index| changed.into_keys().for_each(|project| index.changed(project)));
        Ok(())
    }

    /// With the size of its JSON.
    pub(super) fn memory_at(&self, address: Address) -> Result<Option<(Memory, usize)>> {
        let value = self.value(self.store.memory_key(address))?;
        value.map(|value| Ok((self.decode_memory(address.project, &value)?, value.len()))).transpose()
    }

    /// A project may have been renamed since the memory was stored.
    pub(super) fn decode_memory(&self, project: ProjectNumber, value: &[u8]) -> Result<Memory> {
        let mut memory: Memory = self.decode(value)?;
        self.registry.get(&project).inspect(|known| memory.project.clone_from(&known.project.name));
        Ok(memory)
    }

    pub(super) fn decode<T: DeserializeOwned>(&self, value: &[u8]) -> Result<T> {
        from_stored(self.store.engine.watch(record::content(value))?)
    }

    /// What is stored, overlaid with this batch's own writes.
    pub(super) fn range(
        &self,
        space: Space,
        range: KeyRange,
        backwards: bool,
    ) -> impl Iterator<Item = Result<(Bytes, Bytes)>> {
        fn directed<I: DoubleEndedIterator>(mut items: I, backwards: bool) -> impl Iterator<Item = I::Item> {
            iter::from_fn(move || if backwards { items.next_back() } else { items.next() })
        }
        let in_space = |bound: &Bound<Key>| bound.clone().map(|key| (space, key));
        let written = self.writes.range((in_space(&range.0), in_space(&range.1)));
        let mut written = directed(written, backwards).peekable();
        let mut stored = directed(self.store.engine.range(space, range), backwards).peekable();
        iter::from_fn(move || {
            loop {
                let next_stored = stored.peek();
                let is_next = |key: &[u8]| match next_stored {
                    Some(Ok((other, _))) if backwards => key >= &**other,
                    Some(Ok((other, _))) => key <= &**other,
                    _ => next_stored.is_none(),
                };
                let Some(((_, key), value)) = written.next_if(|((_, key), _)| is_next(key)) else {
                    return stored.next().map(|pair| Ok(pair?));
                };
                stored.next_if(|pair| pair.as_ref().is_ok_and(|(other, _)| **other == key[..]));
                if let Some(value) = value {
                    return Some(Ok((key[..].into(), value[..].into())));
                }
            }
        })
    }

    pub(super) fn write(&mut self, key: Key, value: Option<Vec<u8>>) {
        self.writes.insert((Space::of(&key), key), value);
    }

    pub(super) fn value(&self, key: Key) -> Result<Option<Bytes>> {
        let key = (Space::of(&key), key);
        match self.writes.get(&key) {
            Some(value) => Ok(value.as_deref().map(Bytes::from)),
            None => Ok(self.store.engine.get(&key.1)?),
        }
    }

    fn put_record(&mut self, key: Key, value: &impl Serialize) -> Result<()> {
        let record = record::encode(self.number, &key, &to_stored(value)?);
        self.write(key, Some(record));
        Ok(())
    }

    fn put_memory(&mut self, address: Address, memory: &Memory) -> Result<()> {
        self.list(address, memory);
        self.put_record(self.store.memory_key(address), memory)
    }

    fn list(&mut self, address: Address, memory: &Memory) {
        index_entries(address, memory).into_iter().for_each(|(key, value)| self.write(key, Some(value)));
    }

    /// Deletes a memory and all that is derived from it.
    fn take_out(&mut self, address: Address, memory: &Memory) {
        index_entries(address, memory).into_iter().for_each(|(key, _)| self.write(key, None));
        self.write(self.store.memory_key(address), None);
    }

    fn locate(&self, project: ProjectNumber, id: MemoryId) -> Result<Option<(Address, Memory)>> {
        let _steady = self.store.applying.read();
        let Some(serial) = self.value(keys::id(id, project))? else { return Ok(None) };
        let address = Address { project, serial: u64::from_be_bytes(keys::ending(&serial)) };
        Ok(self.memory_at(address)?.map(|(memory, _)| (address, memory)))
    }

    /// The memories whose addresses are listed under a prefix, the last stored first.
    fn listed(&self, prefix: &[u8]) -> impl Iterator<Item = Result<Memory>> {
        let pairs = self.range(Space::Index, keys::starting_with(prefix), true);
        let memories =
            pairs.map(|pair| Ok(self.memory_at(keys::address(&pair?.0))?.map(|(memory, _)| memory)));
        memories.filter_map(Result::transpose)
    }

    fn counts_mut(&mut self, project: ProjectNumber) -> &mut Counts {
        self.counts.entry(project).or_insert_with(|| self.store.counts(project))
    }

    fn off_shelf(&self, shelf: Shelf, value: &[u8]) -> Result<Vec<u8>> {
        Ok(if is_bare(shelf, value) { value } else { self.store.engine.watch(record::content(value))? }
            .to_vec())
    }
}

impl Transaction for Batch<'_> {
    fn registry(&self) -> Result<Arc<Registry>> {
        Ok(self.registry.clone())
    }

    fn put_project(&mut self, number: ProjectNumber, project: KnownProject) -> Result<()> {
        Arc::make_mut(&mut self.registry).insert(number, project);
        self.counts_mut(number);
        Ok(())
    }

    fn counts(&self, projects: &[ProjectNumber]) -> Result<BTreeMap<ProjectNumber, u64>> {
        let counts =
            |project| self.counts.get(&project).copied().unwrap_or_else(|| self.store.counts(project));
        Ok(projects.iter().map(|&project| (project, counts(project).memories)).collect())
    }

    fn memory(&self, project: ProjectNumber, id: MemoryId) -> Result<Option<Memory>> {
        Ok(self.locate(project, id)?.map(|(_, memory)| memory))
    }

    fn ids(&self, range: RangeInclusive<MemoryId>) -> Result<Vec<(ProjectNumber, MemoryId)>> {
        let (first, last) = range.into_inner();
        if first == last && self.value(Table::Held.key(&[&first.0]))?.is_none() {
            return Ok(Vec::new());
        }
        let range =
            (Bound::Included(keys::id(first, 0)), Bound::Included(keys::id(last, ProjectNumber::MAX)));
        let read = |(key, _): (Bytes, Bytes)| {
            let id = MemoryId(keys::ending(&key[..key.len() - size_of::<ProjectNumber>()]));
            (ProjectNumber::from_be_bytes(keys::ending(&key)), id)
        };
        self.range(Space::Index, range, false).map(|pair| pair.map(read)).collect()
    }

    fn page(&self, projects: &[ProjectNumber], filter: &Filter<'_>, limit: usize) -> Result<Listing> {
        let _steady = self.store.applying.read();
        timeline::page(self, projects, filter, limit)
    }

    fn pinned(&self, project: ProjectNumber) -> Result<Vec<Memory>> {
        self.listed(&Table::Pinned.of(project)).collect()
    }

    fn lesson(&self, project: ProjectNumber, error: Digest) -> Result<Option<Memory>> {
        self.listed(&Table::Lesson.key(&[&project.to_be_bytes(), &error.0])).next().transpose()
    }

    fn add(&mut self, project: ProjectNumber, memory: &Memory) -> Result<()> {
        let counts = self.counts_mut(project);
        counts.last_serial += 1;
        counts.memories += 1;
        let address = Address { project, serial: counts.last_serial };
        self.write(Table::Held.key(&[&memory.id.0]), Some(Vec::new()));
        self.put_memory(address, memory)
    }

    fn update(&mut self, project: ProjectNumber, memory: &Memory) -> Result<()> {
        match self.locate(project, memory.id)? {
            // An upgrade lists most memories anew, and need not write their text again.
            Some((address, stored)) if stored == *memory => self.list(address, memory),
            Some((address, stored)) => {
                self.take_out(address, &stored);
                self.put_memory(address, memory)?;
            }
            None => {}
        }
        Ok(())
    }

    fn remove(&mut self, project: ProjectNumber, id: MemoryId) -> Result<()> {
        if let Some((address, memory)) = self.locate(project, id)? {
            self.take_out(address, &memory);
            let counts = self.counts_mut(project);
            counts.memories = counts.memories.saturating_sub(1);
            self.write(Table::Unpurged.at(address), Some(Vec::new()));
        }
        Ok(())
    }

    fn get(&self, shelf: Shelf, key: &[u8]) -> Result<Option<Vec<u8>>> {
        self.value(keys::on_shelf(shelf, key))?.map(|value| self.off_shelf(shelf, &value)).transpose()
    }

    fn scan(&self, shelf: Shelf, prefix: &[u8], from: &[u8], limit: usize) -> Result<Vec<Entry>> {
        let (from, (_, end)) =
            (keys::on_shelf(shelf, from), keys::starting_with(&keys::on_shelf(shelf, prefix)));
        let pairs = self.range(Space::of(&from), (Bound::Included(from), end), false).take(limit);
        pairs
            .map(|pair| pair.and_then(|(key, value)| Ok((key[1..].to_vec(), self.off_shelf(shelf, &value)?))))
            .collect()
    }

    fn set(&mut self, shelf: Shelf, key: &[u8], value: Option<&[u8]>) -> Result<()> {
        let key = keys::on_shelf(shelf, key);
        let wrap = |value| {
            if is_bare(shelf, value) { value.to_vec() } else { record::encode(self.number, &key, value) }
        };
        let value = value.map(wrap);
        self.write(key, value);
        Ok(())
    }

    /// No memory has serial 0, and the commit's number keeps a running purge from taking this for its own.
    fn ask_for_purge(&mut self) {
        let address = Address { project: self.number as ProjectNumber, serial: 0 };
        self.write(Table::Unpurged.at(address), Some(Vec::new()));
    }

    fn commit(self: Box<Self>) -> Result<()> {
        Ok(self.apply()?)
    }
}

/// Whether a shelf's value is stored as it is, and not as a record.
fn is_bare(shelf: Shelf, value: &[u8]) -> bool {
    value.is_empty() || matches!(shelf, Shelf::Line | Shelf::ReplySlot)
}

/// All that is derived from a memory.
fn index_entries(address: Address, memory: &Memory) -> Vec<(Key, Vec<u8>)> {
    let (project, serial) = (address.project, address.serial.to_be_bytes());
    let lesson =
        error_of_lesson(memory).map(|error| Table::Lesson.key(&[&project.to_be_bytes(), &error.0, &serial]));
    let listings = if memory.is_recallable() {
        [memory.pinned.then(|| Table::Pinned.at(address)), lesson]
    } else {
        [Some(Table::Withdrawn.at(address)), None]
    };
    let listings = listings.into_iter().flatten().map(|key| (key, Vec::new()));
    listings
        .chain(timeline::entries(address, memory))
        .chain([(keys::id(memory.id, project), serial.to_vec())])
        .collect()
}
