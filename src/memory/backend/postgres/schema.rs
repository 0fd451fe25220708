//! Makes the tables or brings them up to date, and refuses a database that can't serve.

use std::time::Duration;

use super::{
    locks,
    pool::{Exchange, Pool, only},
    statement::{Statement, script, sql},
    unusable,
};
use crate::memory::backend::{Result, VectorSpace};

/// A released one never changes. The schema's version is how many have run.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];
pub const VERSION: i32 = MIGRATIONS.len() as i32;
const MIGRATION_PATIENCE: Duration = Duration::from_secs(3600);
/// The first with iterative index scans.
const OLDEST_PGVECTOR: [u32; 2] = [0, 8];

pub fn prepare(pool: &Pool) -> Result<()> {
    let mut exchange = Exchange::begin(pool);
    if version(&mut exchange)? == VERSION {
        return check_server(&mut exchange);
    }
    drop(exchange);

    // Gateways that start together take turns, and the later ones find the work done.
    let mut exchange = Exchange::begin(pool);
    exchange.patience = MIGRATION_PATIENCE;
    exchange.queue(script("SET LOCAL lock_timeout = 0"));
    exchange.queue(locks::store());
    let found = version(&mut exchange)?;
    exchange.queue(script(
        "DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector;
         EXCEPTION WHEN feature_not_supported OR undefined_file OR insufficient_privilege THEN NULL; END $$",
    ));
    check_server(&mut exchange)?;
    MIGRATIONS.iter().skip(found as usize).for_each(|&migration| exchange.queue(script(migration)));
    exchange.queue(sql("UPDATE tenter.store SET version = $1").with(VERSION));
    exchange.commit()
}

/// The first gateway chooses the model. Vectors of two models can't be compared.
pub fn claim_model(pool: &Pool, space: &VectorSpace) -> Result<()> {
    let claim = sql("UPDATE tenter.store SET model = $1, dimensions = $2 WHERE model IS NULL");
    let claim = claim.with(space.model.clone()).with(space.dimensions as i32);
    let [_, rows] = pool.all_rows([claim, sql("SELECT model FROM tenter.store")])?;
    check_model(only(&rows)?.try_get(0)?, &space.model)
}

pub fn check_model(stored: &str, configured: &str) -> Result<()> {
    if stored == configured {
        return Ok(());
    }
    Err(unusable(format!(
        "the database has the vectors of the model {stored}, but this gateway's config asks for {configured}; \
         set `model` alike for all gateways"
    )))
}

pub fn check_version(found: i32) -> Result<()> {
    if found <= VERSION {
        return Ok(());
    }
    Err(unusable(format!(
        "a newer tenter has brought the database to schema {found}, and this one knows {VERSION}; upgrade tenter"
    )))
}

/// Fails the transaction if a migration came between the start of its request and its lock.
pub fn guard() -> Statement {
    script(format!(
        "DO $$ BEGIN IF (SELECT version FROM tenter.store) <> {VERSION} THEN
             RAISE 'a newer tenter has changed its schema; upgrade tenter';
         END IF; END $$"
    ))
}

fn version(exchange: &mut Exchange<'_>) -> Result<i32> {
    if exchange
        .rows(sql("SELECT FROM pg_tables WHERE schemaname = 'tenter' AND tablename = 'store'"))?
        .is_empty()
    {
        return Ok(0);
    }
    let found = only(&exchange.rows(sql("SELECT version FROM tenter.store"))?)?.try_get(0)?;
    check_version(found).map(|()| found)
}

fn check_server(exchange: &mut Exchange<'_>) -> Result<()> {
    let rows = exchange
        .rows(sql("SELECT current_setting('server_encoding'), to_regtype('halfvec') IS NOT NULL,
             coalesce((SELECT extversion FROM pg_extension WHERE extname = 'vector'), '')"))?;
    let row = only(&rows)?;
    let (encoding, is_on_the_path, pgvector): (&str, bool, &str) =
        (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?);
    let numbers: Vec<u32> = pgvector.split('.').map_while(|part| part.parse().ok()).collect();
    if encoding != "UTF8" {
        Err(unusable(format!("the database's encoding is {encoding}; create one with ENCODING 'UTF8'")))
    } else if pgvector.is_empty() {
        Err(unusable(
            "the database lacks the extension pgvector; install it on the server, and have a superuser run \
             `CREATE EXTENSION vector` in this database",
        ))
    } else if numbers[..] < OLDEST_PGVECTOR[..] {
        Err(unusable(
            "the database needs the extension pgvector 0.8 or later; run `ALTER EXTENSION vector UPDATE`",
        ))
    } else if !is_on_the_path {
        Err(unusable("the schema of the extension pgvector is not on this role's search_path; add it"))
    } else {
        Ok(())
    }
}
