//! Opening the store: the format is checked first, then whether anything is missing.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::FileExt,
    panic,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use parking_lot::{Mutex, RwLock};

use super::{
    Entry, Error, Result, Store, Writer,
    engine::{DAMAGE_FLAG, Engine, JOURNAL},
    keys::{self, Space, Table, VOLUME_SERIALS},
    mark::Mark,
    record,
    registry::Registry,
    salvage::{self, Loss},
};

const FORMAT: u32 = 1;
/// Written last, so a folder that has it is complete.
const FORMAT_FILE: &str = "format";
const COPY_PREFIX: &str = "store-damaged-";

/// The store's files in the state folder.
#[derive(Debug, Clone)]
pub struct Folders {
    pub state: PathBuf,
}

impl Folders {
    /// The caches that follow the store.
    pub fn search(&self) -> PathBuf {
        self.state.join("search")
    }

    /// The damaged stores that were set aside, oldest first.
    pub fn copies(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.state).into_iter().flatten().flatten();
        let copies = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(COPY_PREFIX));
        let mut copies: Vec<_> = copies.map(|entry| entry.path()).collect();
        copies.sort();
        copies
    }

    fn store(&self) -> PathBuf {
        self.state.join("store")
    }

    fn draft(&self) -> PathBuf {
        self.state.join("store.new")
    }

    fn mark(&self) -> PathBuf {
        self.state.join("store.mark")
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
            remove_folder(&folders.search())?;
        }
        store.writer.lock().mark =
            Some(File::options().write(true).create(true).truncate(false).open(folders.mark())?);
        Ok(store)
    }

    fn load(engine: Engine, journal_bytes: u64) -> Result<Self> {
        let unpurged = engine.prefix(&Table::Unpurged.key(&[])).next().is_some();
        let mut store = Self {
            unpurged: unpurged.into(),
            engine,
            registry: RwLock::new(Registry::from([Entry::global()])),
            writer: Mutex::new(Writer { commit: 0, mark: None }),
            upkeep: Mutex::default(),
            journal_bytes: journal_bytes.into(),
            unsynced: false.into(),
        };
        store.writer.get_mut().commit = store.read(&Table::Commit.key(&[]))?.unwrap_or(0);
        for (key, entry) in store.read_all(&Table::Project.key(&[]))? {
            store.registry.get_mut().insert(keys::place(&key).project, entry);
        }
        Ok(store)
    }
}

fn open_sound(folder: &Path, mark: Mark) -> Result<Store> {
    check_files(folder)?;
    let path = folder.join(JOURNAL);
    let journal = fs::read(&path).map_err(fjall::Error::from)?;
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
    store
}

/// What can be told before fjall touches anything.
fn check_files(folder: &Path) -> Result<()> {
    let format = fs::read(folder.join(FORMAT_FILE)).map_err(fjall::Error::from)?;
    match String::from_utf8_lossy(&format).trim().parse() {
        Ok(FORMAT) => {}
        Ok(newer) if newer > FORMAT => return Err(Error::Newer(newer)),
        _ => return Err(Error::Damaged("its format file can't be read".into())),
    }
    if let Ok(cause) = fs::read_to_string(folder.join(DAMAGE_FLAG)) {
        return Err(Error::Damaged(cause));
    }
    // fjall deletes tables that it finds no record of.
    let keyspaces = folder.join("keyspaces");
    let mut manifests = vec![keyspaces.join("0/current")];
    for keyspace in fs::read_dir(keyspaces).map_err(fjall::Error::from)? {
        let keyspace = keyspace?.path();
        if fs::read_dir(keyspace.join("tables")).is_ok_and(|mut tables| tables.next().is_some()) {
            manifests.push(keyspace.join("current"));
        }
    }
    Ok(manifests.iter().try_for_each(|file| fs::metadata(file).map(drop)).map_err(fjall::Error::from)?)
}

/// A write that a kill or a full disk tore is the only thing that may be missing, and was never acknowledged.
fn check_complete(store: &Store, mark: Mark, cut: &[u8]) -> Result<()> {
    let commit = store.writer.lock().commit;
    if commit < mark.commit || record::find_all(cut).any(|(_, record)| record.commit > commit + 1) {
        return Err(Error::Damaged("part of its journal is missing".into()));
    }
    let last_serial = store.registry.read().values().map(|entry| entry.last_serial).max().unwrap_or(0);
    let mut spaces = (0..=last_serial / VOLUME_SERIALS).map(Space::Volume).chain([Space::Index, Space::Live]);
    if !spaces.all(|space| store.engine.has(space)) {
        return Err(Error::Damaged("one of its folders is missing".into()));
    }
    Ok(())
}

/// Builds a store from what can be read of the present one, if any, and then swaps the two.
fn replace(folders: &Folders, mark: Mark, cause: &str) -> Result<()> {
    let (folder, draft) = (folders.store(), folders.draft());
    let name = format!("{COPY_PREFIX}{}", Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ"));
    let copy = folder.try_exists()?.then(|| folders.state.join(name));
    remove_folder(&draft)?;
    let store = Store::load(Engine::create(&draft)?, 0)?;
    if copy.is_some() || mark.commit > 0 {
        salvage::fill(&store, &folder, &Loss { cause, mark, copy: copy.as_deref() })?;
    }
    drop(store);
    remove_folder(&folders.search())?;
    let mut format = File::create(draft.join("format.new"))?;
    writeln!(format, "{FORMAT}")?;
    format.sync_all()?;
    fs::rename(draft.join("format.new"), draft.join(FORMAT_FILE))?;
    File::open(&draft)?.sync_all()?;
    if let Some(copy) = copy {
        fs::rename(&folder, copy)?;
    }
    fs::rename(draft, folder)?;
    Ok(File::open(&folders.state)?.sync_all()?)
}

fn remove_folder(folder: &Path) -> io::Result<()> {
    fs::remove_dir_all(folder)
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
