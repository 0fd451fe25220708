//! [`Passages`] as caches of a [`Source`], in memory and in files. Nothing here knows how that is stored.

mod agenda;
pub mod bench;
mod best;
mod embedding;
mod files;
mod intake;
mod postings;
mod project;
mod reading;
mod row_set;
mod signs;
mod table;
mod upkeep;
mod vectors;

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle, Thread},
};

use parking_lot::{MappedRecursiveRwLockReadGuard, Mutex, RecursiveRwLock, RecursiveRwLockReadGuard, RwLock};

use self::{agenda::Agenda, project::ProjectIndex, reading::ProjectReading};
use crate::{
    base::files::disk_bytes,
    memory::{
        Sight,
        backend::{Passages, Patience, Progress, Reading, Unembedded, VectorSpace},
        recall::{ModelChoice, Vector},
    },
    protocol::{Memory, ProjectNumber},
};

/// A memory's place in its project, from 1, in order of arrival. Never used twice.
pub type Serial = u64;

/// The truth that the indexes follow. A memory's text never changes; its flags may.
pub trait Source: Send + Sync {
    /// Every project, with the last serial that it has handed out.
    fn projects(&self) -> io::Result<Vec<(ProjectNumber, Serial)>>;
    /// The last serial that the project has handed out, or 0. Cheap.
    fn last_serial(&self, project: ProjectNumber) -> Serial;
    /// Up to `limit` memories after `serial`, in order.
    fn after(
        &self,
        project: ProjectNumber,
        serial: Serial,
        limit: usize,
    ) -> io::Result<Vec<(Serial, Memory)>>;
    /// `None` once it is erased.
    fn get(&self, project: ProjectNumber, serial: Serial) -> io::Result<Option<Memory>>;
    /// The turns that changed a file, which is named as in [`Sight`].
    fn changing(&self, project: ProjectNumber, file: &str) -> io::Result<Vec<Serial>>;
    /// The hidden and replaced memories. Cheap.
    fn withdrawn(&self, project: ProjectNumber) -> Arc<BTreeSet<Serial>>;
}

/// With this many vectors, a project is searched by their signs first.
pub const LARGE_ROWS: usize = 16_384;
/// Projects are closed while the open ones have more rows than this, which take about 50 MB.
const MOST_OPEN_ROWS: usize = 100_000;
/// What an open project costs beside its rows, counted in rows.
const ROWS_PER_PROJECT: usize = 150;
/// This many stay open at any size: a session's project, the global notes, and two more.
const ALWAYS_OPEN: usize = 4;

/// The caches of all projects, and the thread that keeps them up to date.
pub struct Index {
    folder: PathBuf,
    large_rows: usize,
    /// Gone once closed. Whatever reads or writes holds the lock, so that closing waits for it.
    source: RecursiveRwLock<Option<Arc<dyn Source>>>,
    space: RwLock<VectorSpace>,
    /// The most recently used comes last.
    open: Mutex<Vec<(ProjectNumber, Arc<Slot>)>>,
    agenda: Agenda,
    /// The size of each project's files, until work on it is reported.
    sizes: Mutex<BTreeMap<ProjectNumber, u64>>,
    /// Set when the model is named: what earlier processes left undone for it is not on the agenda yet.
    needs_survey: Mutex<bool>,
    embedder: Mutex<Option<Thread>>,
    upkeep: Mutex<Option<JoinHandle<()>>>,
    stopped: AtomicBool,
}

/// Filled outside the list's lock, so that opening a large project holds up no other.
type Slot = OnceLock<Arc<ProjectIndex>>;
type HeldSource<'a> = MappedRecursiveRwLockReadGuard<'a, dyn Source>;

impl Index {
    /// Returns at once. `folder` holds the caches, and may be missing or damaged. Outside tests, `large_rows` is
    /// [`LARGE_ROWS`].
    pub fn open(folder: &Path, large_rows: usize, source: Arc<dyn Source>) -> Arc<Self> {
        let index = Arc::new(Self {
            folder: folder.to_owned(),
            large_rows,
            source: RecursiveRwLock::new(Some(source)),
            space: RwLock::new(ModelChoice::default().space),
            open: Mutex::default(),
            agenda: Agenda::default(),
            sizes: Mutex::default(),
            needs_survey: Mutex::new(false),
            embedder: Mutex::default(),
            upkeep: Mutex::default(),
            stopped: AtomicBool::default(),
        });
        let weak = Arc::downgrade(&index);
        *index.upkeep.lock() = thread::Builder::new()
            .name("index".into())
            .spawn(move || upkeep::run(&weak))
            .inspect_err(|error| tracing::error!(%error, "nothing is indexed in the background"))
            .ok();
        index
    }

    /// Tells that the source has new memories. Returns at once; the next search sees them.
    pub fn changed(&self, project: ProjectNumber) {
        self.agenda.add(project, || self.settled_at(project));
        self.wake();
    }

    /// Takes out memories that the source no longer has. Once it succeeds, nothing of them is left on the disk.
    /// If it fails or is cut short, repeat it.
    pub fn erase(&self, project: ProjectNumber, serials: &[Serial]) -> io::Result<()> {
        let source = self.source()?;
        let erased = self.project(project, &*source).erase(serials);
        self.changed(project);
        erased
    }

    pub fn disk_bytes(&self) -> u64 {
        let projects = self.source().and_then(|source| source.projects()).unwrap_or_default();
        let size = |(project, _): (ProjectNumber, Serial)| {
            let measure = || disk_bytes(&self.folder.join(project.to_string()));
            *self.sizes.lock().entry(project).or_insert_with(measure)
        };
        projects.into_iter().map(size).sum()
    }

    /// Stops the background work. Afterwards nothing holds the source, or writes to the folder.
    pub fn close(&self) {
        self.stopped.store(true, Ordering::Relaxed);
        self.wake();
        let upkeep = self.upkeep.lock().take();
        upkeep.map(JoinHandle::join);
        *self.source.write() = None;
    }

    fn source(&self) -> io::Result<HeldSource<'_>> {
        RecursiveRwLockReadGuard::try_map(self.source.read(), Option::as_deref)
            .map_err(|_| io::Error::other("the index is closed"))
    }

    fn wake(&self) {
        self.upkeep.lock().as_ref().inspect(|upkeep| upkeep.thread().unpark());
    }

    /// Opens the project if need be. Whatever that finds damaged or undone goes on the agenda.
    fn project(&self, number: ProjectNumber, source: &dyn Source) -> Arc<ProjectIndex> {
        let mut open = self.open.lock();
        let slot = match open.iter().rposition(|(other, _)| *other == number) {
            Some(at) => open.remove(at).1,
            None => {
                close_unused(&mut open);
                Arc::default()
            }
        };
        open.push((number, slot.clone()));
        drop(open);
        let (space, mut is_new) = (self.space.read(), false);
        let project = slot.get_or_init(|| {
            is_new = true;
            Arc::new(ProjectIndex::open(&self.folder, number, &space, self.large_rows, Some(source)))
        });
        is_new |= project.switch_to(&space);
        drop(space);
        if is_new {
            self.changed(number);
            self.report(project, 0);
        }
        project.clone()
    }
}

impl Passages for Index {
    fn use_model(&self, space: &VectorSpace) -> io::Result<()> {
        self.space.write().clone_from(space);
        *self.needs_survey.lock() = true;
        self.wake();
        Ok(())
    }

    fn read(
        &self,
        project: ProjectNumber,
        sight: &Sight,
        patience: Patience,
    ) -> io::Result<Option<Box<dyn Reading + '_>>> {
        let source = self.source()?;
        if source.last_serial(project) == 0 {
            return Ok(None);
        }
        let project = self.project(project, &*source);
        project.catch_up(&*source, patience)?;
        Ok(Some(Box::new(ProjectReading::new(project, source, sight)?)))
    }

    fn backlog(&self, limit: usize) -> io::Result<Vec<Unembedded>> {
        let source = self.source()?;
        while let Some(task) = self.agenda.next(|task| task.waiting > 0) {
            let project = self.project(task.project, &*source);
            let passages = project.unembedded(&*source, project.next_to_embed(limit));
            self.report(&project, 0);
            match passages {
                Ok(passages) if passages.is_empty() => {}
                Ok(passages) => return Ok(passages),
                Err(error) => self.agenda.abandon(task.project, &error),
            }
        }
        Ok(Vec::new())
    }

    fn wake_for_backlog(&self, worker: Thread) {
        *self.embedder.lock() = Some(worker);
    }

    fn keep_vector(&self, passage: &Unembedded, vector: Option<&Vector>) -> io::Result<()> {
        let source = self.source()?;
        let project = self.project(passage.project, &*source);
        project.keep_vector(passage, vector);
        self.report(&project, 0);
        Ok(())
    }

    fn progress(&self) -> Progress {
        let Ok(source) = self.source() else { return Progress::default() };
        self.survey(&*source);
        let tasks = self.agenda.tasks();
        let unread = |task: &agenda::Task| source.last_serial(task.project).saturating_sub(task.serial);
        Progress {
            backlog: tasks.iter().map(|task| task.waiting + unread(task)).sum(),
            indexing: tasks.iter().any(|task| task.changes > 0),
        }
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::Relaxed);
        self.wake();
    }
}

/// One that is in use stays, or its files could get a second writer.
fn close_unused(open: &mut Vec<(ProjectNumber, Arc<Slot>)>) {
    let cost = |slot: &Slot| ROWS_PER_PROJECT + slot.get().map_or(0, |index| index.rows());
    let mut rows: usize = open.iter().map(|(_, slot)| cost(slot)).sum();
    let mut spare = (open.len() + 1).saturating_sub(ALWAYS_OPEN);
    open.retain(|(_, slot)| {
        let is_unused =
            Arc::strong_count(slot) == 1 && slot.get().is_none_or(|index| Arc::strong_count(index) == 1);
        let closes = rows > MOST_OPEN_ROWS && spare > 0 && is_unused;
        spare = spare.saturating_sub(1);
        if closes {
            rows = rows.saturating_sub(cost(slot));
        }
        !closes
    });
}
