//! Opening the store: the format is checked first, then whether anything is missing.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    panic,
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering::Relaxed},
};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    Batch, Catalog, Error, ProjectRecord, Result, Store,
    engine::{Engine, JOURNAL},
    keys::{self, Space, Table},
    mark::Mark,
    record,
    salvage::{self, Loss},
};
use crate::{
    base::{
        crash,
        files::{self, Survives},
    },
    memory::registry,
};

/// Every earlier format opens as it is. Memory's `upgrade` then completes it.
const FORMAT: u32 = 2;
/// Written last, so a folder that has it is complete.
const FORMAT_FILE: &str = "format";
const COPY_PREFIX: &str = "store-damaged-";

/// The state folder, and the store's files in it.
#[derive(Debug, Clone)]
pub struct Folders(pub PathBuf);

impl Folders {
    /// The caches that follow the store.
    pub fn search(&self) -> PathBuf {
        self.0.join("search")
    }

    /// The damaged stores that were set aside, oldest first.
    pub fn copies(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let copies = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(COPY_PREFIX));
        let mut copies: Vec<_> = copies.map(|entry| entry.path()).collect();
        copies.sort();
        copies
    }

    /// Without the caches, which know their own size.
    pub fn disk_bytes(&self) -> u64 {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        entries.filter(|path| *path != self.search()).map(|path| files::disk_bytes(&path)).sum()
    }

    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    fn draft(&self) -> PathBuf {
        self.0.join("store.new")
    }

    fn mark(&self) -> PathBuf {
        self.0.join("store.mark")
    }
}

impl Store {
    /// Opens the store, creates it, or recovers what can be read of a damaged one.
    pub fn open(folders: &Folders) -> Result<Self> {
        let (folder, mark) = (folders.store(), Mark::read(&folders.mark()));
        if !folder.try_exists()? {
            if folders.draft().join(FORMAT_FILE).try_exists()? {
                fs::rename(folders.draft(), &folder)?;
            } else {
                replace(folders, mark.unwrap_or_default(), "its folder was missing")?;
            }
        }
        let store = match open_sound(&folder, mark.unwrap_or_default()) {
            Err(Error::Damaged(cause)) => {
                tracing::error!(cause, "the store is damaged; recovering");
                replace(folders, mark.unwrap_or_default(), &cause)?;
                open_sound(&folder, Mark::default())?
            }
            opened => opened?,
        };
        if mark.is_none() {
            // Nothing shows that the caches belong to this store.
            files::remove(&folders.search())?;
        }
        if read_format(&folder)? < FORMAT {
            write_format(&folder)?;
            crash::step("upgrade: format written");
        }
        *store.mark_file.lock() =
            Some(File::options().write(true).create(true).truncate(false).open(folders.mark())?);
        match mark {
            Some(mark) => store.synced.store(mark.commit.min(store.mark().commit), Relaxed),
            None => store.sync()?,
        }
        Ok(store)
    }

    fn load(engine: Engine, journal_bytes: u64) -> Result<Self> {
        let unpurged = engine.prefix(&Table::Unpurged.key(&[])).next().is_some();
        let store = Self {
            unpurged: unpurged.into(),
            engine,
            catalog: Default::default(),
            writer: Mutex::default(),
            applying: Default::default(),
            upkeep: Mutex::default(),
            mark_file: Mutex::default(),
            synced: 0.into(),
            journal_bytes: journal_bytes.into(),
            purge_needs: 0.into(),
        };
        let (reader, mut registry, mut catalog) =
            (Batch::new(&store, false), registry::empty(), Catalog::default());
        if let Some(commit) = store.engine.get(&Table::Commit.key(&[]))? {
            catalog.commit = reader.decode(&commit)?;
        }
        for pair in store.engine.prefix(&Table::Project.key(&[])) {
            let (key, value) = pair?;
            let (number, ProjectRecord { known, counts }) =
                (keys::address(&key).project, reader.decode(&value)?);
            registry.insert(number, known);
            catalog.counts.insert(number, counts);
        }
        for pair in store.engine.prefix(&Table::Withdrawn.key(&[])) {
            let address = keys::address(&pair?.0);
            Arc::make_mut(catalog.withdrawn.entry(address.project).or_default()).insert(address.serial);
        }
        drop(reader);
        *store.catalog.write() = Catalog { registry: Arc::new(registry), ..catalog };
        Ok(store)
    }
}

fn open_sound(folder: &Path, mark: Mark) -> Result<Store> {
    read_format(folder)?;
    Engine::check_files(folder)?;
    let path = folder.join(JOURNAL);
    let journal = fs::read(&path).map_err(Error::of_file)?;
    let opened = panic::catch_unwind(|| Engine::open(folder))
        .unwrap_or_else(|_| Err(Error::Damaged("its files can't be understood".into())));
    let kept = journal.len().min(fs::metadata(&path)?.len() as usize);
    let cut = &journal[kept..];
    let store = opened.and_then(|engine| Store::load(engine, kept as u64));
    let store = store.and_then(|store| check_complete(&store, mark, cut).map(|()| store));
    if store.is_err() && !cut.is_empty() {
        // fjall has cut the journal at the first bad byte. What followed is still wanted.
        File::options().write(true).open(&path)?.write_all_at(cut, kept as u64)?;
    }
    // Without room for this the store still reads, and refuses writes that would hang.
    store.and_then(|store| match store.engine.relieve() {
        Ok(()) | Err(Error::NoRoom(_)) => Ok(store),
        Err(error) => Err(error),
    })
}

fn read_format(folder: &Path) -> Result<u32> {
    let format = fs::read(folder.join(FORMAT_FILE)).map_err(Error::of_file)?;
    match String::from_utf8_lossy(&format).trim().parse() {
        Ok(known @ 1..=FORMAT) => Ok(known),
        Ok(newer) if newer > FORMAT => Err(Error::Newer(newer)),
        _ => Err(Error::Damaged("its format file can't be read".into())),
    }
}

fn write_format(folder: &Path) -> io::Result<()> {
    files::replace(&folder.join(FORMAT_FILE), format!("{FORMAT}\n").as_bytes(), Survives::PowerCut)
}

/// A write that a kill or a full disk tore is the only thing that may be missing, and was never acknowledged.
fn check_complete(store: &Store, mark: Mark, cut: &[u8]) -> Result<()> {
    let commit = store.mark().commit;
    if commit < mark.commit || record::find_all(cut).any(|(_, record)| record.commit > commit + 1) {
        return Err(Error::Damaged("part of its journal is missing".into()));
    }
    let catalog = store.catalog.read();
    let filled = catalog.counts.values().filter(|counts| counts.last_serial > 0);
    let volumes = filled.flat_map(|counts| counts.first_volume.volumes(1, counts.last_serial));
    if !volumes.chain([Space::Volume(0), Space::Index, Space::Live]).all(|space| store.engine.has(space)) {
        return Err(Error::Damaged("one of its folders is missing".into()));
    }
    Ok(())
}

/// Builds a store from what can be read of the present one, if any, and then swaps the two.
fn replace(folders: &Folders, mark: Mark, cause: &str) -> Result<()> {
    let (folder, draft) = (folders.store(), folders.draft());
    let name = format!("{COPY_PREFIX}{}", Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ"));
    let copy = folder.try_exists()?.then(|| folders.0.join(name));
    files::remove(&draft)?;
    let store = Store::load(Engine::create(&draft)?, 0)?;
    crash::step("recovery: draft created");
    if copy.is_some() || mark.commit > 0 {
        let filled = salvage::fill(&store, &folder, &Loss { cause, mark, copy: copy.as_deref() });
        // Half a draft would keep the disk full.
        filled.inspect_err(|_| drop(files::remove(&draft)))?;
    }
    drop(store);
    files::remove(&folders.search())?;
    crash::step("recovery: draft filled");
    write_format(&draft)?;
    crash::step("recovery: draft completed");
    if let Some(copy) = copy {
        fs::rename(&folder, copy)?;
        crash::step("recovery: store set aside");
    }
    fs::rename(draft, folder)?;
    crash::step("recovery: draft in place");
    Ok(File::open(&folders.0)?.sync_all()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_whose_runs_have_piled_up_heals_when_it_is_opened() {
        let scratch = tempfile::tempdir().unwrap();
        let folders = Folders(scratch.path().to_owned());
        let write = |store: &Store| {
            let mut batch = Batch::new(store, true);
            batch.write(Table::Held.key(&[]), Some(Vec::new()));
            batch.apply()
        };
        let store = Store::open(&folders).unwrap();
        while write(&store).is_ok() {
            store.engine.empty_journal().unwrap();
        }
        assert_eq!(store.engine.most_runs(), 30);
        drop(store);
        write(&Store::open(&folders).unwrap()).unwrap();
    }
}
