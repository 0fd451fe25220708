//! A transaction. Its writes are gathered, and sent with the first read that could see them, or with the commit.
//! One that only reads holds no connection, and each of its reads sees the latest commits.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet, HashMap},
    mem,
    ops::RangeInclusive,
    sync::Arc,
};

use tokio_postgres::Row;

use super::{
    Database, catalog, locks,
    pool::Exchange,
    rows, schema,
    shelves::{self, Key, MAX_KEY_BYTES, Written},
    statement::{Statement, sql},
    timeline,
    writing::Writes,
};
use crate::{
    memory::{
        backend::{Entry, Filter, Listing, Lock, Result, Shelf, Transaction},
        registry::{KnownProject, Registry},
    },
    protocol::{Code, Digest, Memory, MemoryId, ProjectNumber, Refusal},
};

pub struct Work<'a>(RefCell<State<'a>>);

struct State<'a> {
    database: &'a Database,
    /// `None` if it only reads.
    exchange: Option<Exchange<'a>>,
    has_the_store: bool,
    locked: BTreeSet<ProjectNumber>,
    /// As checked under this transaction's lock.
    registry: Option<Arc<Registry>>,
    has_new_projects: bool,
    has_new_passages: bool,
    unsent_values: BTreeMap<Key, Written>,
    unsent_memories: BTreeMap<ProjectNumber, Writes>,
    /// What was expected or read since the last lock was taken. An id has its memory in each project.
    known_values: HashMap<Key, Option<Vec<u8>>>,
    known_memories: HashMap<MemoryId, BTreeMap<ProjectNumber, Memory>>,
}

impl<'a> Work<'a> {
    /// The locks go out with the first read.
    pub fn begin(database: &'a Database, lock: Lock<'_>) -> Result<Self> {
        let exchange = (lock != Lock::None).then(|| {
            let mut exchange = Exchange::begin(&database.pool);
            exchange.queue(if lock == Lock::Store { locks::store() } else { locks::share_of_store() });
            exchange.queue(schema::guard());
            exchange
        });
        let mut state = State {
            database,
            exchange,
            has_the_store: lock == Lock::Store,
            locked: BTreeSet::new(),
            registry: None,
            has_new_projects: false,
            has_new_passages: false,
            unsent_values: BTreeMap::new(),
            unsent_memories: BTreeMap::new(),
            known_values: HashMap::new(),
            known_memories: HashMap::new(),
        };
        match lock {
            Lock::Session(key) => state.writer()?.queue(locks::session(key)),
            Lock::Projects(projects) => state.lock(projects)?,
            Lock::None | Lock::Store => {}
        }
        Ok(Self(state.into()))
    }

    /// The memories of a statement whose rows are records.
    fn listed(&self, project: ProjectNumber, statement: Statement) -> Result<Vec<Memory>> {
        let state = &mut *self.0.borrow_mut();
        let (found, names) = (state.rows_about_memories(statement)?, state.names());
        found.iter().map(|row| rows::decode(&names, project, row.try_get(0)?)).collect()
    }

    fn change(&mut self, project: ProjectNumber, id: MemoryId, memory: Option<&Memory>) -> Result<()> {
        let state = self.0.get_mut();
        state.lock(&[project])?;
        if state.unsent_memories.get(&project).is_some_and(|writes| writes.adds(id)) {
            state.send_memories()?;
        }
        // An update does not bring back what was removed.
        let change = state.unsent_memories.entry(project).or_default().changed.entry(id);
        change.and_modify(|it| *it = it.as_ref().and(memory).cloned()).or_insert_with(|| memory.cloned());
        if let Some(holders) = state.known_memories.get_mut(&id)
            && holders.remove(&project).is_some()
        {
            holders.extend(memory.map(|memory| (project, memory.clone())));
        }
        Ok(())
    }
}

impl Transaction for Work<'_> {
    fn lock_projects(&mut self, projects: &[ProjectNumber]) -> Result<()> {
        self.0.get_mut().lock(projects)
    }

    fn expect(&self, memories: &[MemoryId], values: &[(Shelf, Vec<u8>)]) -> Result<()> {
        let state = &mut *self.0.borrow_mut();
        state.fetch_memories(memories)?;
        state.fetch_values(values.iter().map(|(shelf, key)| (*shelf as i32, key.clone())).collect())
    }

    fn registry(&self) -> Result<Arc<Registry>> {
        let state = &mut *self.0.borrow_mut();
        if let (None, Some(exchange)) = (&state.registry, &mut state.exchange) {
            state.registry = Some(state.database.catalog.checked(|statement| exchange.rows(statement))?);
        }
        Ok(state.names())
    }

    fn put_project(&mut self, number: ProjectNumber, project: KnownProject) -> Result<()> {
        let (mut registry, state) = (self.registry()?, self.0.get_mut());
        state.writer()?.queue(catalog::put_project(number, &project)?);
        Arc::make_mut(&mut registry).insert(number, project);
        (state.registry, state.has_new_projects) = (Some(registry), true);
        Ok(())
    }

    fn counts(&self, projects: &[ProjectNumber]) -> Result<BTreeMap<ProjectNumber, u64>> {
        let statement = sql("SELECT project, memories FROM tenter.projects WHERE project = ANY($1)")
            .with_all(projects.iter().map(|project| project.cast_signed()));
        let read =
            |row: &Row| Ok((row.try_get::<_, i32>(0)?.cast_unsigned(), row.try_get::<_, i64>(1)? as u64));
        self.0.borrow_mut().rows_about_memories(statement)?.iter().map(read).collect()
    }

    fn memory(&self, project: ProjectNumber, id: MemoryId) -> Result<Option<Memory>> {
        let state = &mut *self.0.borrow_mut();
        let (mut memory, names) = (state.holders(id)?.remove(&project), state.names());
        if let Some((memory, known)) = memory.as_mut().zip(names.get(&project)) {
            memory.project.clone_from(&known.project.name);
        }
        Ok(memory)
    }

    fn ids(&self, range: RangeInclusive<MemoryId>) -> Result<Vec<(ProjectNumber, MemoryId)>> {
        let (state, (first, last)) = (&mut *self.0.borrow_mut(), range.into_inner());
        if first == last {
            return Ok(state.holders(first)?.into_keys().map(|project| (project, first)).collect());
        }
        let statement =
            sql("SELECT project, id FROM tenter.memories WHERE id BETWEEN $1 AND $2 ORDER BY id, project");
        let found = state.rows_about_memories(statement.with(first.0.to_vec()).with(last.0.to_vec()))?;
        let read = |row: &Row| {
            let id = MemoryId(row.try_get::<_, &[u8]>(1)?.try_into().unwrap_or_default());
            Ok((row.try_get::<_, i32>(0)?.cast_unsigned(), id))
        };
        found.iter().map(read).collect()
    }

    fn page(&self, projects: &[ProjectNumber], filter: &Filter<'_>, limit: usize) -> Result<Listing> {
        let state = &mut *self.0.borrow_mut();
        let found = state.rows_about_memories(timeline::query(projects, filter, limit)?)?;
        timeline::listing(&found, &state.names(), limit)
    }

    fn pinned(&self, project: ProjectNumber) -> Result<Vec<Memory>> {
        let statement =
            sql("SELECT record FROM tenter.memories WHERE project = $1 AND is_pinned AND audience <> 0
             ORDER BY serial DESC");
        self.listed(project, statement.with(project.cast_signed()))
    }

    fn lesson(&self, project: ProjectNumber, error: Digest) -> Result<Option<Memory>> {
        let statement =
            sql("SELECT record FROM tenter.memories WHERE project = $1 AND error = $2 AND audience <> 0
             ORDER BY serial DESC LIMIT 1");
        Ok(self.listed(project, statement.with(project.cast_signed()).with(error.0.to_vec()))?.pop())
    }

    fn add(&mut self, project: ProjectNumber, memory: &Memory) -> Result<()> {
        let state = self.0.get_mut();
        state.lock(&[project])?;
        state.has_new_passages = true;
        state.unsent_memories.entry(project).or_default().added.push(memory.clone());
        state
            .known_memories
            .entry(memory.id)
            .and_modify(|holders| _ = holders.insert(project, memory.clone()));
        Ok(())
    }

    fn update(&mut self, project: ProjectNumber, memory: &Memory) -> Result<()> {
        self.change(project, memory.id, Some(memory))
    }

    fn remove(&mut self, project: ProjectNumber, id: MemoryId) -> Result<()> {
        self.change(project, id, None)
    }

    fn get(&self, shelf: Shelf, key: &[u8]) -> Result<Option<Vec<u8>>> {
        let (state, key) = (&mut *self.0.borrow_mut(), (shelf as i32, key.to_vec()));
        if let Some(written) = state.unsent_values.get(&key) {
            return Ok(written.value.clone());
        }
        state.fetch_values(vec![key.clone()])?;
        let keeps_it = state.exchange.is_some();
        Ok(if keeps_it { state.known_values.get(&key).cloned() } else { state.known_values.remove(&key) }
            .flatten())
    }

    fn scan(&self, shelf: Shelf, prefix: &[u8], from: &[u8], limit: usize) -> Result<Vec<Entry>> {
        self.0.borrow_mut().entries(shelf, shelves::scan(shelf as i32, prefix, from, limit))
    }

    fn quoting(&self, shelf: Shelf, memories: &[MemoryId]) -> Result<Vec<Entry>> {
        self.0.borrow_mut().entries(shelf, shelves::quoting(shelf as i32, memories))
    }

    fn set(&mut self, shelf: Shelf, key: &[u8], value: Option<&[u8]>) -> Result<()> {
        self.0.get_mut().set(shelf, key, Written { value: value.map(<[u8]>::to_vec), quotes: Vec::new() })
    }

    fn set_quoting(&mut self, shelf: Shelf, key: &[u8], value: &[u8], memories: &[MemoryId]) -> Result<()> {
        self.0.get_mut().set(shelf, key, Written { value: Some(value.to_vec()), quotes: memories.to_vec() })
    }

    /// What is deleted leaves its table at the commit, and the files are the server's.
    fn ask_for_purge(&mut self) {}

    fn commit(self: Box<Self>) -> Result<()> {
        let mut state = self.0.into_inner();
        state.send_memories()?;
        let Some(mut exchange) = state.exchange else { return Ok(()) };
        shelves::write(state.unsent_values).into_iter().for_each(|statement| exchange.queue(statement));
        exchange.commit()?;
        if state.has_new_passages {
            state.database.wake_embedder();
        }
        // The rest of this request must see them.
        if state.has_new_projects { state.database.refresh() } else { Ok(()) }
    }
}

impl<'a> State<'a> {
    fn writer(&mut self) -> Result<&mut Exchange<'a>> {
        self.exchange.as_mut().ok_or_else(|| Refusal::new(Code::Internal, "a write needs a lock"))
    }

    fn names(&self) -> Arc<Registry> {
        self.registry.clone().unwrap_or_else(|| self.database.catalog.registry())
    }

    fn lock(&mut self, projects: &[ProjectNumber]) -> Result<()> {
        let new: BTreeSet<_> = projects.iter().copied().filter(|it| !self.locked.contains(it)).collect();
        if self.has_the_store || new.is_empty() {
            return Ok(());
        }
        let exchange = self.writer()?;
        new.iter().for_each(|&project| exchange.queue(locks::project(project)));
        self.locked.extend(new);
        // Whoever had the lock before may have changed what was read without it.
        self.known_values.clear();
        self.known_memories.clear();
        Ok(())
    }

    fn rows(&mut self, statement: Statement) -> Result<Vec<Row>> {
        match &mut self.exchange {
            Some(exchange) => exchange.rows(statement),
            None => self.database.pool.rows(statement),
        }
    }

    fn rows_about_memories(&mut self, statement: Statement) -> Result<Vec<Row>> {
        self.send_memories()?;
        self.rows(statement)
    }

    fn send_memories(&mut self) -> Result<()> {
        for (project, writes) in mem::take(&mut self.unsent_memories) {
            let exchange = self.writer()?;
            writes.send(exchange, project).inspect_err(|refusal| exchange.spoil(refusal))?;
        }
        Ok(())
    }

    /// The memory with this id in each project that has it. A reader uses what it knows only once.
    fn holders(&mut self, id: MemoryId) -> Result<BTreeMap<ProjectNumber, Memory>> {
        self.fetch_memories(&[id])?;
        let keeps_it = self.exchange.is_some();
        let holders =
            if keeps_it { self.known_memories.get(&id).cloned() } else { self.known_memories.remove(&id) };
        Ok(holders.unwrap_or_default())
    }

    fn fetch_memories(&mut self, ids: &[MemoryId]) -> Result<()> {
        let ids: Vec<_> = ids.iter().copied().filter(|id| !self.known_memories.contains_key(id)).collect();
        if ids.is_empty() {
            return Ok(());
        }
        let is_touched =
            |writes: &Writes| ids.iter().any(|&id| writes.adds(id) || writes.changed.contains_key(&id));
        if self.unsent_memories.values().any(is_touched) {
            self.send_memories()?;
        }
        let statement = sql("SELECT project, record FROM tenter.memories WHERE id = ANY($1)");
        let mut fetched: HashMap<_, _> = ids.iter().map(|&id| (id, BTreeMap::new())).collect();
        for row in self.rows(statement.with_all(ids.iter().map(|id| id.0.to_vec())))? {
            let project = row.try_get::<_, i32>(0)?.cast_unsigned();
            let memory = rows::decode(&self.names(), project, row.try_get(1)?)?;
            fetched.entry(memory.id).or_default().insert(project, memory);
        }
        self.known_memories.extend(fetched);
        Ok(())
    }

    fn fetch_values(&mut self, mut keys: Vec<Key>) -> Result<()> {
        keys.retain(|key| !self.known_values.contains_key(key) && !self.unsent_values.contains_key(key));
        if keys.is_empty() {
            return Ok(());
        }
        let mut values = vec![None; keys.len()];
        for row in self.rows(shelves::get(&keys))? {
            values[row.try_get::<_, i32>(0)? as usize] = Some(row.try_get(1)?);
        }
        self.known_values.extend(keys.into_iter().zip(values));
        Ok(())
    }

    fn entries(&mut self, shelf: Shelf, statement: Statement) -> Result<Vec<Entry>> {
        let of_the_shelf = self.unsent_values.extract_if(.., |key, _| key.0 == shelf as i32).collect();
        for write in shelves::write(of_the_shelf) {
            self.writer()?.queue(write);
        }
        shelves::entries(&self.rows(statement)?)
    }

    fn set(&mut self, shelf: Shelf, key: &[u8], written: Written) -> Result<()> {
        if key.len() > MAX_KEY_BYTES {
            return Err(Refusal::new(Code::TooLarge, format!("a key holds at most {MAX_KEY_BYTES} bytes")));
        }
        self.writer()?;
        let key = (shelf as i32, key.to_vec());
        self.known_values.remove(&key);
        self.unsent_values.insert(key, written);
        Ok(())
    }
}
