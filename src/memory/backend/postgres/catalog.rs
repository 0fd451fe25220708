//! The registry of projects, which is all that a gateway keeps between requests. Each request checks it first.

use std::sync::Arc;

use parking_lot::RwLock;
use tokio_postgres::Row;

use super::{
    pool::{only, unavailable},
    schema,
    statement::{Statement, sql},
};
use crate::{
    memory::{
        backend::{Result, from_stored, to_stored},
        registry::{self, KnownProject, Registry},
    },
    protocol::ProjectNumber,
};

#[derive(Default)]
pub struct Catalog(RwLock<Snapshot>);

#[derive(Clone, Default)]
struct Snapshot {
    stamp: String,
    registry: Arc<Registry>,
}

impl Catalog {
    /// As it was last read.
    pub fn registry(&self) -> Arc<Registry> {
        self.0.read().registry.clone()
    }

    /// The registry as it is now. Fails if the database is no longer one that this gateway may use.
    pub fn checked(&self, mut ask: impl FnMut(Statement) -> Result<Vec<Row>>) -> Result<Arc<Registry>> {
        let rows = ask(sql(
            "SELECT version, registry_stamp, current_setting('transaction_read_only') FROM tenter.store",
        ))?;
        let (row, known) = (only(&rows)?, self.0.read().clone());
        schema::check_version(row.try_get(0)?)?;
        if row.try_get::<_, &str>(2)? == "on" {
            return Err(unavailable("it does not allow writes"));
        } else if row.try_get::<_, &str>(1)? == known.stamp {
            return Ok(known.registry);
        }

        // If another thread has stored one meanwhile, nothing tells which is the newer, so it is read again.
        let mut seen = known.stamp;
        loop {
            let fresh = read(&ask(sql(
                "SELECT registry_stamp, project, description FROM tenter.store, tenter.projects",
            ))?)?;
            let mut current = self.0.write();
            if current.stamp == seen || current.stamp == fresh.stamp {
                *current = fresh;
                return Ok(current.registry.clone());
            }
            seen.clone_from(&current.stamp);
        }
    }
}

pub fn put_project(number: ProjectNumber, project: &KnownProject) -> Result<Statement> {
    let statement = sql("WITH stamped AS (UPDATE tenter.store SET registry_stamp = gen_random_uuid())
         INSERT INTO tenter.projects (project, description) VALUES ($1, $2)
         ON CONFLICT (project) DO UPDATE SET description = excluded.description");
    Ok(statement.with(number.cast_signed()).with(to_stored(project)?))
}

fn read(rows: &[Row]) -> Result<Snapshot> {
    let mut registry = registry::empty();
    for row in rows {
        if let Some(json) = row.try_get(2)? {
            registry.insert(row.try_get::<_, i32>(1)?.cast_unsigned(), from_stored(json)?);
        }
    }
    Ok(Snapshot { stamp: only(rows)?.try_get(0)?, registry: Arc::new(registry) })
}
