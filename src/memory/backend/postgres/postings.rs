//! Which passages have which terms. A row packs those of one term in one block of passages, so that a query reads
//! a few hundred rows of even a large project, and scores them with ranking's own code.

use std::{collections::BTreeMap, ops::Range};

use tokio_postgres::Row;

use super::{
    pool::Exchange,
    statement::{Statement, sql},
};
use crate::{memory::backend::Result, protocol::ProjectNumber};

pub const BLOCK: i64 = 1 << 12;
/// An entry is the passage's place in its block and its count (16 bits), its length (16) and its audience (32).
const ENTRY_BYTES: usize = 8;
const COUNT_BITS: u32 = 3;
/// As in the embedded back end. BM25 gives little for more.
const MOST_COUNTED: usize = 1 << COUNT_BITS;

/// One passage that has a term.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Posting {
    pub passage: i64,
    pub audience: i32,
    /// Of the passage, in terms.
    pub length: u16,
    pub count: u8,
}

/// The entries to append, by term and block.
#[derive(Default)]
pub struct Additions(Vec<(i64, Posting)>);

/// A memory's passages go to another audience, or with `None` are erased.
pub struct Move {
    pub passages: Range<i64>,
    pub terms: Vec<i64>,
    pub audience: Option<i32>,
}

impl Additions {
    /// Passages must come in order. `terms` are sorted, and repeat as they do in the text.
    pub fn add(&mut self, passage: i64, audience: i32, terms: &[i64]) {
        let length = length_of(terms);
        for same in terms.chunk_by(PartialEq::eq) {
            let count = same.len().min(MOST_COUNTED) as u8;
            self.0.push((same[0], Posting { passage, audience, length, count }));
        }
    }

    pub fn append(mut self, project: ProjectNumber) -> Statement {
        self.0.sort_by_key(|&(term, _)| term);
        let lists = self.0.chunk_by(|one, other| (one.0, one.1.block()) == (other.0, other.1.block()));
        let lists = lists.map(|list| (list[0].0, list[0].1.block(), pack(list.iter().map(|it| it.1))));
        upsert(project, "postings.entries || excluded.entries", lists.collect())
    }
}

pub fn length_of(terms: &[i64]) -> u16 {
    terms.len().try_into().unwrap_or(u16::MAX)
}

/// Its rows are for [`unpack`].
pub fn query(project: ProjectNumber, terms: impl IntoIterator<Item = i64>) -> Statement {
    let statement =
        sql("SELECT term, block, entries FROM tenter.postings WHERE project = $1 AND term = ANY($2)");
    statement.with(project.cast_signed()).with_all(terms)
}

/// A row's term, and its postings in order.
pub fn unpack(row: &Row) -> Result<(i64, impl Iterator<Item = Posting>)> {
    let (block, entries): (i32, &[u8]) = (row.try_get(1)?, row.try_get(2)?);
    Ok((row.try_get(0)?, entries.as_chunks().0.iter().map(move |&entry| Posting::read(block, entry))))
}

/// The project must be locked. A row whose last entry is erased goes too.
pub fn rewrite(exchange: &mut Exchange<'_>, project: ProjectNumber, moves: &[Move]) -> Result<()> {
    let mut keys = Vec::new();
    for Move { passages, terms, .. } in moves {
        for block in passages.start / BLOCK..=(passages.end - 1) / BLOCK {
            keys.extend(terms.iter().map(|&term| (term, block as i32)));
        }
    }
    keys.sort_unstable();
    keys.dedup();
    // The limit makes the planner look each one up, whatever it believes about the table.
    let rows = exchange.rows(
        sql("SELECT found.* FROM unnest($2, $3) wanted (term, block), LATERAL (
                 SELECT term, block, entries FROM tenter.postings
                 WHERE project = $1 AND term = wanted.term AND block = wanted.block LIMIT 1) found")
        .with(project.cast_signed())
        .with_all(keys.iter().map(|key| key.0))
        .with_all(keys.iter().map(|key| key.1)),
    )?;

    let by_start: BTreeMap<_, _> = moves.iter().map(|it| (it.passages.start, it)).collect();
    let moved = |posting: Posting| match by_start.range(..=posting.passage).next_back() {
        Some((_, it)) if it.passages.contains(&posting.passage) => {
            Some(Posting { audience: it.audience?, ..posting })
        }
        _ => Some(posting),
    };
    let mut lists = Vec::new();
    for row in &rows {
        let (term, postings) = unpack(row)?;
        lists.push((term, row.try_get(1)?, pack(postings.filter_map(moved))));
    }
    let (emptied, kept): (Vec<_>, Vec<_>) = lists.into_iter().partition(|(_, _, entries)| entries.is_empty());
    exchange.queue(upsert(project, "excluded.entries", kept));
    exchange.queue(
        sql("DELETE FROM tenter.postings
             WHERE project = $1 AND term = ANY($2) AND (term, block) IN (SELECT * FROM unnest($2, $3))")
        .with(project.cast_signed())
        .with_all(emptied.iter().map(|list| list.0))
        .with_all(emptied.iter().map(|list| list.1)),
    );
    Ok(())
}

fn upsert(project: ProjectNumber, merged: &str, lists: Vec<(i64, i32, Vec<u8>)>) -> Statement {
    sql(format!(
        "INSERT INTO tenter.postings (project, term, block, entries) SELECT $1, * FROM unnest($2, $3, $4)
         ON CONFLICT (project, term, block) DO UPDATE SET entries = {merged}"
    ))
    .with(project.cast_signed())
    .with_all(lists.iter().map(|list| list.0))
    .with_all(lists.iter().map(|list| list.1))
    .with_all(lists.into_iter().map(|list| list.2))
}

fn pack(postings: impl Iterator<Item = Posting>) -> Vec<u8> {
    postings.map(Posting::entry).collect::<Vec<_>>().into_flattened()
}

impl Posting {
    fn block(&self) -> i32 {
        (self.passage / BLOCK) as i32
    }

    fn entry(self) -> [u8; ENTRY_BYTES] {
        let place_and_count = ((self.passage % BLOCK) as u64) << COUNT_BITS | u64::from(self.count - 1);
        (place_and_count << 48 | u64::from(self.length) << 32 | u64::from(self.audience.cast_unsigned()))
            .to_le_bytes()
    }

    fn read(block: i32, entry: [u8; ENTRY_BYTES]) -> Self {
        let entry = u64::from_le_bytes(entry);
        let place_and_count = (entry >> 48) as usize;
        Self {
            passage: i64::from(block) * BLOCK + (place_and_count >> COUNT_BITS) as i64,
            audience: entry as i32,
            length: (entry >> 32) as u16,
            count: (place_and_count % MOST_COUNTED) as u8 + 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_posting_survives_packing() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let (passage, audience) = (random.i64(0..1 << 40), random.i32(0..));
            let posting = Posting { passage, audience, length: random.u16(..), count: random.u8(1..=8) };
            assert_eq!(Posting::read(posting.block(), posting.entry()), posting);
        }
    }
}
