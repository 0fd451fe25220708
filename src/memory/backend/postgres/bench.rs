//! For the benchmark: fills a database faster than a model could, and measures an index against the exact scan.
//! No gateway may be running meanwhile.

use std::{io, path::Path, sync::Arc, time::Duration};

use super::{
    Database, Work,
    ledger::Ledger,
    pool::{Exchange, only},
    schema,
    statement::{Statement, script, sql},
    vectors::{self, Scope},
    writing::Writes,
};
use crate::{
    memory::{
        backend::{
            Lock, Result, Transaction,
            embedded::index::bench::{embed_all, generated_vector},
        },
        recall::{ModelChoice, Vector},
        registry::KnownProject,
    },
    protocol::{Memory, Project, ProjectNumber},
};

const BATCH: usize = 4096;
const PATIENCE: Duration = Duration::from_secs(3600);

pub struct BenchDatabase {
    database: Arc<Database>,
    dimensions: usize,
}

impl BenchDatabase {
    pub fn open(url: &str) -> Result<Self> {
        let (database, space) = (Database::open(url)?, ModelChoice::default().space);
        schema::claim_model(&database.pool, &space)?;
        Ok(Self { database, dimensions: space.dimensions })
    }

    /// The real vectors of some texts.
    pub fn embed(models: &Path, texts: &[&str]) -> io::Result<Vec<Vec<f32>>> {
        embed_all(models, texts)
    }

    /// The one value of a query.
    pub fn number(&self, query: &str) -> Result<f64> {
        Ok(only(&self.database.pool.rows(sql(format!("SELECT ({query})::float8")))?)?.try_get(0)?)
    }

    pub fn run(&self, statement: &str) -> Result<()> {
        self.database.pool.run_patiently(script(statement.to_owned()), PATIENCE)
    }

    pub fn add_project(&self, number: ProjectNumber, project: &Project) -> Result<()> {
        let (mut known, mut work) =
            (KnownProject::default(), Box::new(Work::begin(&self.database, Lock::Store)?));
        known.learn(project);
        work.put_project(number, known)?;
        work.commit()
    }

    /// The first passages get `seeds` as their vectors. The others get generated ones, as in the embedded store.
    pub fn fill(
        &self,
        project: ProjectNumber,
        mut memories: impl Iterator<Item = Memory>,
        seeds: &[Vec<f32>],
    ) -> Result<()> {
        loop {
            let writes = Writes { added: memories.by_ref().take(BATCH).collect(), ..Writes::default() };
            if writes.added.is_empty() {
                return Ok(());
            }
            let mut exchange = self.begin();
            writes.send(&mut exchange, project)?;
            let waiting = exchange.rows(sql("SELECT passage FROM tenter.backlog"))?;
            let passages = waiting.iter().map(|row| Ok(row.try_get(0)?)).collect::<Result<Vec<i64>>>()?;
            let vector_of = |&passage: &i64| match seeds.get(passage as usize) {
                Some(seed) => Vector::of(seed),
                None => generated_vector(seeds, passage as usize),
            };
            exchange
                .queue(self.insert_vectors(&passages, &passages.iter().map(vector_of).collect::<Vec<_>>()));
            exchange.queue(script("TRUNCATE tenter.backlog"));
            exchange.commit()?;
        }
    }

    /// Gives an empty project the memories of another, under new ids.
    pub fn copy(&self, from: ProjectNumber, to: ProjectNumber) -> Result<()> {
        let mut exchange = self.begin();
        for text in [
            "UPDATE tenter.projects SET memories = source.memories, next_passage = source.next_passage
             FROM tenter.projects source WHERE source.project = $1 AND projects.project = $2",
            "INSERT INTO tenter.audiences SELECT $2, audience, holder, is_personal, is_bare_prompt, passages, terms
             FROM tenter.audiences WHERE project = $1",
            "INSERT INTO tenter.memories SELECT $2, audience, serial, time, holder, conversation, text_bytes, answer_at,
                 asks, is_bare_prompt, is_pinned, kind, decode(new_id, 'hex'), session, branch, error, passages, terms,
                 overlay(record PLACING new_id::bytea FROM position(encode(id, 'hex')::bytea IN record))
             FROM tenter.memories, md5(id || int4send($2)) new_id WHERE project = $1",
            "INSERT INTO tenter.postings SELECT $2, block, term, entries FROM tenter.postings WHERE project = $1",
            "INSERT INTO tenter.vectors SELECT $2, audience, passage, serial, embedding, packed
             FROM tenter.vectors WHERE project = $1",
        ] {
            exchange.queue(sql(text).with(from.cast_signed()).with(to.cast_signed()));
        }
        exchange.commit()
    }

    /// The index that a gateway would build, at once and in memory.
    pub fn index(&self, project: ProjectNumber) -> Result<()> {
        let definition =
            vectors::index_definition(&self.database.pool, project.cast_signed(), self.dimensions)?;
        let mut exchange = self.begin();
        exchange.queue(script(format!("SET LOCAL maintenance_work_mem = '1GB'; CREATE INDEX {definition}")));
        exchange.commit()
    }

    /// The share of the exact top ten that a search of this depth has in its own.
    pub fn recall(&self, project: ProjectNumber, queries: &[Vec<f32>], depth: usize) -> Result<f64> {
        let ledger = Ledger::read(&self.database.pool.rows(Ledger::query(project))?)?;
        let audiences: Vec<_> = ledger.audiences.iter().map(|audience| audience.number).collect();
        let total = ledger.audiences.iter().map(|audience| audience.passages).sum();
        let top_ten = |query: &Vector, count| {
            let scope = Scope { project, audiences: &audiences, passages: None, count, total };
            let mut exchange = self.begin();
            let [_, rows, _] = exchange.all_rows(vectors::nearest(&scope, query, depth))?;
            let mut found = Vec::new();
            for row in rows {
                let cosine = vectors::unpack(row.try_get(2)?).map_or(0.0, |vector| query.cosine(&vector));
                found.push((cosine, row.try_get::<_, i64>(0)?));
            }
            found.sort_by(|left, right| right.0.total_cmp(&left.0));
            Result::Ok(found.into_iter().take(10).map(|(_, passage)| passage).collect::<Vec<_>>())
        };
        let mut shared = 0;
        for query in queries.iter().map(|query| Vector::of(query)) {
            // A reader who sees next to nothing gets the exact scan.
            let (exact, found) = (top_ten(&query, 1)?, top_ten(&query, total)?);
            shared += exact.iter().filter(|passage| found.contains(passage)).count();
        }
        Ok(shared as f64 / (10 * queries.len()) as f64)
    }

    fn begin(&self) -> Exchange<'_> {
        let mut exchange = Exchange::begin(&self.database.pool);
        exchange.patience = PATIENCE;
        exchange.queue(script(
            "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL synchronous_commit = off",
        ));
        exchange
    }

    fn insert_vectors(&self, passages: &[i64], all: &[Vector]) -> Statement {
        sql("INSERT INTO tenter.vectors (project, audience, passage, serial, embedding, packed)
             SELECT project, audience, passage, serial, ($3)[(place - 1) * $4 + 1 : place * $4]::halfvec, packed
             FROM unnest($1, $2) WITH ORDINALITY given (passage, packed, place) JOIN tenter.backlog USING (passage)")
        .with_all(passages.iter().copied())
        .with_all(all.iter().map(vectors::pack))
        .with_all(all.iter().flat_map(vectors::floats))
        .with(self.dimensions as i32)
    }
}
