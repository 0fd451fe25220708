//! The statements for the shelves, which are one table. A new shelf is only a new letter.

use std::collections::BTreeMap;

use tokio_postgres::Row;

use super::statement::{Statement, sql};
use crate::{
    memory::backend::{Entry, Result},
    protocol::MemoryId,
};

/// Well within what an index takes.
pub const MAX_KEY_BYTES: usize = 1024;

/// A shelf's letter, and a key on it.
pub type Key = (i32, Vec<u8>);

pub struct Written {
    /// `None` deletes.
    pub value: Option<Vec<u8>>,
    pub quotes: Vec<MemoryId>,
}

/// Its rows are the place of a key that is there, from 0, and its value.
pub fn get(keys: &[Key]) -> Statement {
    if let [(shelf, key)] = keys {
        return sql("SELECT 0, value FROM tenter.shelves WHERE shelf = $1 AND key = $2")
            .with(*shelf)
            .with(key.clone());
    }
    sql("SELECT place::integer - 1, value FROM unnest($1, $2) WITH ORDINALITY wanted (shelf, key, place),
         LATERAL (SELECT value FROM tenter.shelves WHERE shelf = wanted.shelf AND key = wanted.key LIMIT 1) found")
    .with_all(keys.iter().map(|key| key.0))
    .with_all(keys.iter().map(|key| key.1.clone()))
}

pub fn scan(shelf: i32, prefix: &[u8], from: &[u8], limit: usize) -> Statement {
    // No key with this prefix sorts after it.
    let last = [prefix, &[u8::MAX; MAX_KEY_BYTES]].concat();
    sql("SELECT key, value FROM tenter.shelves WHERE shelf = $1 AND key BETWEEN $2 AND $3 ORDER BY key LIMIT $4")
        .with(shelf)
        .with(from.max(prefix).to_vec())
        .with(last)
        .with(i64::try_from(limit).ok())
}

pub fn quoting(shelf: i32, ids: &[MemoryId]) -> Statement {
    let statement = sql("SELECT key, value FROM tenter.shelves WHERE shelf = $1 AND quotes && $2");
    statement.with(shelf).with_all(ids.iter().map(MemoryId::to_string))
}

pub fn entries(rows: &[Row]) -> Result<Vec<Entry>> {
    rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
}

pub fn write(written: BTreeMap<Key, Written>) -> Vec<Statement> {
    let (kept, deleted): (Vec<_>, Vec<_>) = written.into_iter().partition(|(_, it)| it.value.is_some());
    let mut statements = Vec::new();
    for of_a_shelf in deleted.chunk_by(|(one, _), (other, _)| one.0 == other.0) {
        let delete =
            sql("DELETE FROM tenter.shelves WHERE shelf = $1 AND key = ANY($2)").with(of_a_shelf[0].0.0);
        statements.push(delete.with_all(of_a_shelf.iter().map(|((_, key), _)| key.clone())));
    }
    if !kept.is_empty() {
        let listed = |ids: &[MemoryId]| ids.iter().map(MemoryId::to_string).collect::<Vec<_>>().join(" ");
        let quotes: Vec<_> =
            kept.iter().map(|(_, it)| (!it.quotes.is_empty()).then(|| listed(&it.quotes))).collect();
        statements.push(
            sql("INSERT INTO tenter.shelves (shelf, key, quotes, value)
                 SELECT shelf, key, string_to_array(quotes, ' '), value
                 FROM unnest($1, $2, $3, $4) given (shelf, key, quotes, value)
                 ON CONFLICT (shelf, key) DO UPDATE SET value = excluded.value, quotes = excluded.quotes")
            .with_all(kept.iter().map(|((shelf, _), _)| *shelf))
            .with_all(kept.iter().map(|((_, key), _)| key.clone()))
            .with_all(quotes)
            .with_all(kept.into_iter().map(|(_, it)| it.value)),
        );
    }
    statements
}
