//! Recovery. It looks for records in the raw bytes of every file, so damage costs only the records it hits.

use std::{
    collections::{BTreeMap, btree_map},
    fs::{self, File},
    io::ErrorKind,
    ops::Range,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    rc::Rc,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use walkdir::WalkDir;

use super::{
    Entry, Result, Session, Store, Transaction,
    keys::{self, Key, Table},
    mark::Mark,
    record,
};
use crate::protocol::{Memory, MemoryId};

const BATCH_RECORDS: usize = 1000;
const CHECKPOINT_BYTES: u64 = 32 << 20;

/// What the user is told after a recovery.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Damage {
    pub report: String,
    pub time: Timestamp,
    pub copy: Option<PathBuf>,
    pub told: bool,
}

pub struct Loss<'a> {
    pub cause: &'a str,
    pub mark: Mark,
    /// Where the damaged store will be kept.
    pub copy: Option<&'a Path>,
}

impl Store {
    /// The last recovery, if there was one.
    pub fn damage(&self) -> Result<Option<Damage>> {
        self.read(&Table::Damage.key(&[]))
    }
}

impl Transaction<'_> {
    pub fn put_damage(&mut self, damage: &Damage) -> Result<()> {
        self.put(Table::Damage.key(&[]), damage)
    }
}

/// Fills an empty store from the files in `damaged`, and leaves a report in it.
pub fn fill(store: &Store, damaged: &Path, loss: &Loss<'_>) -> Result<()> {
    let found = newest_records(damaged)?;
    let order = [Table::ProjectCopy, Table::Project, Table::Forgotten, Table::Memory, Table::Session];
    for table in order {
        let records: Vec<_> = found.iter().filter(|(key, _)| table.holds(key)).collect();
        for batch in records.chunks(BATCH_RECORDS) {
            let mut transaction = store.begin();
            for (key, spot) in batch {
                restore(&mut transaction, table, key, spot)?;
            }
            transaction.commit()?;
            if store.journal_bytes() > CHECKPOINT_BYTES {
                store.checkpoint()?;
            }
        }
    }
    let recovered = store.registry.read().values().map(|entry| entry.memories).sum();
    let copy = loss.copy.map(Path::to_owned);
    let mut transaction = store.begin();
    transaction.follow(loss.mark.commit);
    transaction.put_damage(&Damage {
        report: loss.report(recovered),
        time: Timestamp::now(),
        copy,
        told: false,
    })?;
    transaction.commit()?;
    store.checkpoint()
}

/// Where a record lies.
struct Spot {
    commit: u64,
    file: Rc<Path>,
    range: Range<usize>,
}

fn newest_records(folder: &Path) -> Result<BTreeMap<Key, Spot>> {
    let mut found = BTreeMap::<Key, Spot>::new();
    for entry in WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let file = Rc::<Path>::from(entry.path());
        let bytes = match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(error.into()),
            read => read.unwrap_or_default(),
        };
        for (range, record) in record::find_all(&bytes) {
            let spot = Spot { commit: record.commit, file: file.clone(), range };
            match found.entry(record.key.to_vec()) {
                btree_map::Entry::Occupied(newer) if newer.get().commit >= spot.commit => {}
                entry => drop(entry.insert_entry(spot)),
            }
        }
    }
    Ok(found)
}

fn restore(transaction: &mut Transaction<'_>, table: Table, key: &[u8], spot: &Spot) -> Result<()> {
    let project = keys::place(key).project;
    match table {
        Table::Forgotten => transaction.bury(MemoryId(keys::ending(key))),
        Table::Session => transaction.put_session(MemoryId(keys::ending(key)), &spot.read::<Session>()?),
        Table::Memory => {
            let memory: Memory = spot.read()?;
            if transaction.is_buried(memory.id)? {
                return Ok(());
            }
            if transaction.store.project(project, |_| ()).is_none() {
                transaction.projects.entry(project).or_insert_with(|| Entry::named(&memory.project));
            }
            if let Some((place, unfinished)) = transaction.find(memory.id, &[project])? {
                transaction.remove(place, &unfinished);
            }
            transaction.add(project, &memory)
        }
        _ => {
            let mut entry: Entry = spot.read()?;
            (entry.last_serial, entry.memories) = (0, 0);
            transaction.projects.insert(project, entry);
            Ok(())
        }
    }
}

impl Spot {
    fn read<T: DeserializeOwned>(&self) -> Result<T> {
        let mut bytes = vec![0; self.range.len()];
        File::open(&self.file)?.read_exact_at(&mut bytes, self.range.start as u64)?;
        record::decode(&bytes)
    }
}

impl Loss<'_> {
    fn report(&self, recovered: u64) -> String {
        let lost = match self.mark.memories.saturating_sub(recovered) {
            _ if self.mark.commit == 0 => "an unknown number lost".to_owned(),
            0 => "none lost".to_owned(),
            lost => format!(
                "{lost} lost; `tenter import` brings back turns that the agents' transcripts still hold"
            ),
        };
        let copy = self.copy.map(|copy| {
            format!(
                " The damaged store is set aside in {}; delete that when you no longer need it.",
                copy.display()
            )
        });
        let (cause, copy) = (self.cause, copy.unwrap_or_default());
        format!("tenter's memory store was damaged ({cause}). Memories: {recovered} recovered, {lost}.{copy}")
    }
}
