//! A search over memories that the test holds in memory, or that it has put in a database.

use std::{
    collections::BTreeSet,
    io,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;
use tenter::{
    internal::{
        Found, Index, KnownProject, LARGE_ROWS, Lock, ModelChoice, Query, Records, Search, Serial, Sight,
        Source, open_postgres, random_id,
    },
    protocol::{Hit, Memory, MemoryKind, ProjectNumber},
};

use crate::support::{Database, eventually, real_models};

pub const PROJECT: ProjectNumber = 1;

/// One project's memories, by serial.
#[derive(Default)]
pub struct Memories(pub Mutex<Vec<Option<Memory>>>);

impl Source for Memories {
    fn projects(&self) -> io::Result<Vec<(ProjectNumber, Serial)>> {
        Ok(vec![(PROJECT, self.last_serial(PROJECT))])
    }

    fn last_serial(&self, _: ProjectNumber) -> Serial {
        self.0.lock().unwrap().len() as Serial
    }

    fn changing(&self, _: ProjectNumber, _: &str) -> io::Result<Vec<Serial>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn after(&self, _: ProjectNumber, serial: Serial, limit: usize) -> io::Result<Vec<(Serial, Memory)>> {
        let memories = self.0.lock().unwrap();
        let later = (1..).zip(memories.iter()).skip(serial as usize);
        Ok(later.filter_map(|(serial, memory)| Some((serial, memory.clone()?))).take(limit).collect())
    }

    fn get(&self, _: ProjectNumber, serial: Serial) -> io::Result<Option<Memory>> {
        Ok(self.0.lock().unwrap().get(serial as usize - 1).cloned().flatten())
    }

    fn withdrawn(&self, _: ProjectNumber) -> Arc<BTreeSet<Serial>> {
        let memories = self.0.lock().unwrap();
        let withdrawn = (1..).zip(memories.iter()).filter(|(_, it)| it.iter().any(|it| !it.is_recallable()));
        Arc::new(withdrawn.map(|(serial, _)| serial).collect())
    }
}

/// A search of PostgreSQL.
struct OnDatabase {
    search: Search,
    records: Box<dyn Records>,
    _database: Database,
}

impl OnDatabase {
    fn new(database: Database, shelf: &Shelf) -> Self {
        let (records, passages) = open_postgres(&database.url, &ModelChoice::default().space).unwrap();
        let mut transaction = records.begin(Lock::Store).unwrap();
        transaction.put_project(PROJECT, KnownProject::named("shop")).unwrap();
        transaction.commit().unwrap();
        let opened =
            Self { search: Search::open(&shelf.models, shelf.model, passages), records, _database: database };
        shelf.memories.0.lock().unwrap().chunks(500).for_each(|batch| opened.add(batch.iter().flatten()));
        opened
    }

    fn add<'a>(&self, memories: impl IntoIterator<Item = &'a Memory>) {
        let mut transaction = self.records.begin(Lock::Projects(&[PROJECT])).unwrap();
        memories.into_iter().for_each(|memory| transaction.add(PROJECT, memory).unwrap());
        transaction.commit().unwrap();
    }
}

pub struct Shelf {
    pub running: Option<(Search, Arc<Index>)>,
    /// In place of `running`.
    on_database: Option<OnDatabase>,
    pub sight: Sight,
    pub memories: Arc<Memories>,
    pub folder: TempDir,
    pub models: PathBuf,
    pub model: Option<&'static str>,
    pub large_rows: usize,
}

impl Shelf {
    pub fn of(memories: impl IntoIterator<Item = Memory>) -> Self {
        let mut shelf = Self::closed(memories);
        shelf.open();
        shelf.settle();
        shelf
    }

    pub fn closed(memories: impl IntoIterator<Item = Memory>) -> Self {
        Self {
            running: None,
            on_database: None,
            sight: Sight::default(),
            memories: Arc::new(Memories(Mutex::new(memories.into_iter().map(Some).collect()))),
            folder: TempDir::new().unwrap(),
            models: real_models().to_owned(),
            model: None,
            large_rows: LARGE_ROWS,
        }
    }

    pub fn open(&mut self) {
        self.close();
        if let Some(database) = Database::if_switched_on() {
            self.on_database = Some(OnDatabase::new(database, self));
            return;
        }
        let index = Index::open(self.folder.path(), self.large_rows, self.memories.clone());
        self.running = Some((Search::open(&self.models, self.model, index.clone()), index));
    }

    pub fn close(&mut self) {
        if let Some((search, index)) = self.running.take() {
            drop(search);
            index.close();
            assert_eq!(Arc::strong_count(&self.memories), 1, "something still holds the source");
        }
    }

    pub fn search(&self) -> &Search {
        self.on_database.as_ref().map_or_else(|| &self.running.as_ref().unwrap().0, |opened| &opened.search)
    }

    fn index(&self) -> &Index {
        &self.running.as_ref().unwrap().1
    }

    pub fn settle(&self) {
        eventually("the background work is done", || !self.search().has_work());
    }

    pub fn add(&self, memory: Memory) {
        if let Some(opened) = &self.on_database {
            return opened.add([&memory]);
        }
        self.memories.0.lock().unwrap().push(Some(memory));
        self.index().changed(PROJECT);
    }

    pub fn erase(&self, serial: Serial) {
        self.memories.0.lock().unwrap()[serial as usize - 1] = None;
        self.index().erase(PROJECT, &[serial]).unwrap();
    }

    /// Runs a prompt's query, after `adjust` has had its say.
    pub fn find(&self, text: &str, adjust: impl FnOnce(&mut Query<'_>)) -> Vec<Hit> {
        self.found(text, adjust).hits
    }

    pub fn found(&self, text: &str, adjust: impl FnOnce(&mut Query<'_>)) -> Found {
        let mut query = Query {
            text,
            projects: &[PROJECT],
            limit: 3,
            for_injection: true,
            as_prompt: true,
            is_mid_session: false,
            branch: None,
            area: None,
            time: day(100),
            sight: &self.sight,
            deadline: Instant::now() + Duration::from_secs(60),
        };
        adjust(&mut query);
        self.search().find(&query).unwrap()
    }

    pub fn injected(&self, prompt: &str) -> Vec<String> {
        passages(self.find(prompt, |_| {}))
    }

    pub fn recalled(&self, query: &str) -> Vec<String> {
        passages(self.find(query, |query| query.for_injection = false))
    }

    /// The one nearest memory by plain cosine, if any is embedded.
    pub fn nearest(&self, text: &str) -> io::Result<Vec<String>> {
        let nearest = self.search().nearest(text, &[PROJECT], &self.sight, 1)?;
        Ok(nearest.into_iter().map(|(memory, _)| memory.text).collect())
    }

    pub fn files(&self) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.folder.path()).into_iter().flatten();
        entries.map(|entry| entry.into_path()).filter(|path| path.is_file()).collect()
    }
}

pub fn passages(hits: Vec<Hit>) -> Vec<String> {
    hits.into_iter().map(|hit| hit.passage).collect()
}

/// Noon, so many days after 1 January 2026.
pub fn day(number: i64) -> Timestamp {
    "2026-01-01T12:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_hours(24 * number)
}

pub fn note(text: &str) -> Memory {
    Memory {
        id: random_id(),
        kind: MemoryKind::Note,
        text: text.to_owned(),
        time: day(0),
        ..Memory::default()
    }
}

pub fn turn(session: &str, prompt: &str, answer: &str) -> Memory {
    Memory {
        kind: MemoryKind::Turn,
        answer_at: Some(prompt.len() + 2),
        session: Some(session.to_owned()),
        ..note(&format!("{prompt}\n\n{answer}"))
    }
}

/// Notes that differ from each other, and that no test asks about.
pub fn filler(count: usize) -> impl Iterator<Item = Memory> {
    const SUBJECTS: [&str; 11] = [
        "sidebar",
        "parser",
        "scheduler",
        "wizard",
        "ledger",
        "router",
        "calendar",
        "tooltip",
        "wishlist",
        "editor",
        "inbox",
    ];
    const FACTS: [&str; 7] = [
        "has a keyboard shortcut",
        "needs a longer timeout",
        "sorts by surname",
        "is hidden from guests",
        "was rewritten in spring",
        "ignores trailing commas",
        "opens in a new window",
    ];
    (0..count).map(|at| note(&format!("The {} {} (ticket {at}).", SUBJECTS[at % 11], FACTS[at % 7])))
}
