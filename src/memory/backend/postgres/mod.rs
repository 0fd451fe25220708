//! A team's back end: everything is in one PostgreSQL database, which any number of gateways share.
//! `docs/postgres.md` describes it, and `migrations/` has the tables.
//!
//! A connection keeps nothing between transactions, so a pooler may stand in between. An outage is
//! `Code::Unavailable`, and passes by itself.

mod address;
mod backlog;
pub mod bench;
mod catalog;
mod ledger;
mod locks;
mod pool;
mod postings;
mod reading;
mod rows;
mod schema;
mod shelves;
mod statement;
mod timeline;
mod tls;
mod transaction;
mod vectors;
mod writing;

use std::{
    fmt::Display,
    sync::Arc,
    thread::{self, JoinHandle, Thread},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use self::{
    backlog::Searchable,
    catalog::Catalog,
    pool::{Pool, only},
    statement::sql,
    transaction::Work,
};
use super::{Backend, Health, Lock, Records, Remains, Result, Transaction, VectorSpace};
use crate::protocol::{Code, Refusal};

/// How often a gateway looks for passages that others have left, and for projects that have grown large.
const BACKLOG_EVERY: Duration = Duration::from_secs(1);
const INDEXES_EVERY: Duration = Duration::from_secs(10);
const WHAT_REMAINS: &str = "It is gone from every table. PostgreSQL still has it in dead rows until they are vacuumed \
    and overwritten, in its write-ahead log until that is recycled, likewise on each replica, and in every earlier \
    backup or log archive.";

/// Connects, and makes or upgrades the tables. `space` must be that of the vectors which are there.
pub fn open(url: &str, space: &VectorSpace) -> Result<Backend> {
    let database = Database::open(url)?;
    schema::claim_model(&database.pool, space)?;
    let passages = Searchable { database: database.clone(), space: space.clone() };
    Ok((Box::new(Postgres::new(database, Some(space.dimensions))), Arc::new(passages)))
}

/// For a command that needs no search, and so no model.
pub fn open_records(url: &str) -> Result<Box<dyn Records>> {
    Ok(Box::new(Postgres::new(Database::open(url)?, None)))
}

/// What the records and the passages share.
struct Database {
    pool: Pool,
    catalog: Catalog,
    embedder: Mutex<Option<Thread>>,
}

impl Database {
    fn open(url: &str) -> Result<Arc<Self>> {
        let database =
            Self { pool: Pool::new(url)?, catalog: Catalog::default(), embedder: Mutex::default() };
        schema::prepare(&database.pool)?;
        database.refresh()?;
        Ok(Arc::new(database))
    }

    fn refresh(&self) -> Result<()> {
        let checked = self.catalog.checked(|statement| self.pool.rows(statement));
        // New connections pass over a server that has become a standby.
        checked.map(drop).inspect_err(|_| self.pool.drop_idle())
    }

    fn wake_embedder(&self) {
        self.embedder.lock().iter().for_each(Thread::unpark);
    }
}

struct Postgres {
    database: Arc<Database>,
    /// Of the vectors, if this process may build their indexes.
    dimensions: Option<usize>,
    chores: Mutex<Chores>,
}

struct Chores {
    backlog_due: Instant,
    indexes_due: Instant,
    indexing: Option<JoinHandle<()>>,
}

impl Postgres {
    fn new(database: Arc<Database>, dimensions: Option<usize>) -> Self {
        let now = Instant::now();
        let chores = Chores { backlog_due: now, indexes_due: now + INDEXES_EVERY, indexing: None };
        Self { database, dimensions, chores: chores.into() }
    }
}

impl Records for Postgres {
    fn refresh(&self) -> Result<()> {
        self.database.refresh()
    }

    fn begin(&self, lock: Lock<'_>) -> Result<Box<dyn Transaction + '_>> {
        Ok(Box::new(Work::begin(&self.database, lock)?))
    }

    /// Every commit waits for the server's disk.
    fn sync(&self) -> Result<()> {
        Ok(())
    }

    fn purge(&self) -> Result<Remains> {
        Ok(Remains { copies: Vec::new(), unerased: Some(WHAT_REMAINS.to_owned()) })
    }

    fn health(&self) -> Result<Health> {
        let rows = self.database.pool.rows(sql("SELECT pg_database_size(current_database()),
                 ARRAY(SELECT name FROM unnest('{fsync,synchronous_commit}'::text[]) name
                       WHERE current_setting(name) = 'off')"))?;
        let (bytes, off): (i64, Vec<&str>) = (only(&rows)?.try_get(0)?, only(&rows)?.try_get(1)?);
        let problem =
            |name| format!("the database has `{name}` off, so a crash can lose memories; turn it on");
        Ok(Health { disk_bytes: bytes as u64, problems: off.into_iter().map(problem).collect() })
    }

    fn tick(&self) {
        self.database.pool.attend();
        let (now, mut chores) = (Instant::now(), self.chores.lock());
        if now >= chores.backlog_due {
            chores.backlog_due = now + BACKLOG_EVERY;
            self.database.wake_embedder();
        }
        if let Some(dimensions) = self.dimensions
            && now >= chores.indexes_due
            && chores.indexing.as_ref().is_none_or(JoinHandle::is_finished)
        {
            chores.indexes_due = now + INDEXES_EVERY;
            let database = self.database.clone();
            let work = move || {
                if let Err(error) = vectors::index_a_large_project(&database.pool, dimensions) {
                    tracing::warn!(%error, "indexing has to wait");
                }
            };
            chores.indexing = thread::Builder::new().name("upkeep".into()).spawn(work).ok();
        }
    }

    fn has_work(&self) -> bool {
        false
    }

    /// An index that is being built is left to the server.
    fn close(&self) {
        self.database.pool.close();
    }
}

/// For what no second try can mend.
fn unusable(why: impl Display) -> Refusal {
    Refusal::new(Code::StoreUnavailable, why.to_string())
}
