//! The passages that wait for a vector. A gateway takes some for a while; if it dies, they fall due again.

use std::{io, sync::Arc, thread::Thread};

use tokio_postgres::Row;

use super::{Database, pool::only, reading::ProjectReading, schema, statement::sql, vectors};
use crate::{
    memory::{
        Sight,
        backend::{Handle, Passages, Patience, Progress, Reading, Result, Unembedded, VectorSpace},
        recall::Vector,
    },
    protocol::ProjectNumber,
};

/// Lets the statement's commit skip the wait for the disk. What a crash takes back is simply done again.
const UNHURRIED: &str = "set_config('synchronous_commit', 'off', true) = 'off'";

pub struct Searchable {
    pub database: Arc<Database>,
    pub space: VectorSpace,
}

impl Passages for Searchable {
    fn use_model(&self, space: &VectorSpace) -> io::Result<()> {
        schema::check_model(&self.space.model, &space.model).map_err(io::Error::other)
    }

    /// Terms are stored with their memory, so there is nothing to wait for.
    fn read(
        &self,
        project: ProjectNumber,
        sight: &Sight,
        _: Patience,
    ) -> io::Result<Option<Box<dyn Reading + '_>>> {
        let reading = ProjectReading::open(&self.database, project, sight, self.space.dimensions);
        Ok(reading.map_err(io::Error::other)?.map(|reading| Box::new(reading) as _))
    }

    fn backlog(&self, limit: usize) -> io::Result<Vec<Unembedded>> {
        let take = sql(format!(
            "WITH taken AS (
                 UPDATE tenter.backlog SET taken_until = now() + interval '15 seconds' WHERE ctid = ANY(ARRAY(
                     SELECT ctid FROM tenter.backlog WHERE taken_until <= now()
                     ORDER BY is_short DESC, time DESC, passage DESC LIMIT $1 FOR UPDATE SKIP LOCKED))
                 RETURNING *)
             SELECT project, serial, passage, text FROM taken WHERE {UNHURRIED}
             ORDER BY is_short DESC, time DESC, passage DESC"
        ));
        let taken = self.database.pool.rows(take.with(i64::try_from(limit).ok()));
        taken.and_then(|rows| unembedded(&rows)).map_err(io::Error::other)
    }

    fn wake_for_backlog(&self, worker: Thread) {
        *self.database.embedder.lock() = Some(worker);
    }

    fn keep_vector(&self, passage: &Unembedded, vector: Option<&Vector>) -> io::Result<()> {
        let about_it = |text: String| {
            sql(text)
                .with(passage.project.cast_signed())
                .with(passage.memory.0 as i64 + passage.number as i64)
        };
        let statement = match vector {
            Some(vector) => about_it(format!(
                "WITH done AS (DELETE FROM tenter.backlog WHERE project = $1 AND passage = $2 RETURNING audience, serial)
                 INSERT INTO tenter.vectors (project, audience, passage, serial, embedding, packed)
                 SELECT $1, audience, $2, serial, $3::halfvec, $4 FROM done WHERE {UNHURRIED}"
            ))
            .with_all(vectors::floats(vector))
            .with(vectors::pack(vector)),
            None => about_it(
                "UPDATE tenter.backlog SET has_failed = true, taken_until = now() + interval '1 day'
                 WHERE project = $1 AND passage = $2"
                    .into(),
            ),
        };
        self.database.pool.rows(statement).map(drop).map_err(io::Error::other)
    }

    fn progress(&self) -> Progress {
        let ask = || {
            let rows = self.database.pool.rows(sql(format!(
                "SELECT count(*), EXISTS ({})
                 FROM (SELECT DISTINCT project, serial FROM tenter.backlog WHERE NOT has_failed) waiting",
                vectors::unindexed()
            )))?;
            let row = only(&rows)?;
            Result::Ok(Progress { backlog: row.try_get::<_, i64>(0)? as u64, indexing: row.try_get(1)? })
        };
        // Nobody may take an outage for the end of the work.
        ask().unwrap_or(Progress { backlog: 0, indexing: true })
    }
}

/// From rows of a project, a serial, a passage and its text.
pub fn unembedded(rows: &[Row]) -> Result<Vec<Unembedded>> {
    let read = |row: &Row| {
        let (serial, passage): (i64, i64) = (row.try_get(1)?, row.try_get(2)?);
        Ok(Unembedded {
            project: row.try_get::<_, i32>(0)?.cast_unsigned(),
            memory: Handle(serial as u64),
            number: (passage - serial) as usize,
            text: String::from_utf8_lossy(row.try_get(3)?).into_owned(),
        })
    };
    rows.iter().map(read).collect()
}
