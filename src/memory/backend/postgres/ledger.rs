//! A project's counts, and its audiences: the numbers that stand for labels in postings and beside vectors.

use tokio_postgres::Row;

use super::{
    pool::only,
    statement::{Statement, sql},
};
use crate::{
    memory::{Label, backend::Result},
    protocol::ProjectNumber,
};

/// The audience of hidden and replaced memories.
pub const NOBODY: i32 = 0;

pub struct Ledger {
    pub memories: i64,
    pub next_passage: i64,
    pub has_backlog: bool,
    pub audiences: Vec<Audience>,
}

pub struct Audience {
    pub number: i32,
    pub label: Label,
    pub passages: i64,
    /// The lengths of its passages, added up.
    pub terms: i64,
    is_changed: bool,
}

impl Ledger {
    pub fn query(project: ProjectNumber) -> Statement {
        let statement = sql("SELECT memories, next_passage,
                 (SELECT max(passage) FROM tenter.backlog WHERE project = $1) IS NOT NULL,
                 audience, holder, is_personal, is_bare_prompt, passages, terms
             FROM tenter.projects LEFT JOIN tenter.audiences USING (project) WHERE project = $1");
        statement.with(project.cast_signed())
    }

    pub fn read(rows: &[Row]) -> Result<Self> {
        let mut audiences = Vec::new();
        for row in rows {
            let Some(number) = row.try_get(3)? else { continue };
            let holder = row.try_get::<_, i64>(4)?.cast_unsigned();
            let label = Label { holder, is_personal: row.try_get(5)?, is_bare_prompt: row.try_get(6)? };
            let (passages, terms) = (row.try_get(7)?, row.try_get(8)?);
            audiences.push(Audience { number, label, passages, terms, is_changed: false });
        }
        audiences.sort_by_key(|audience| audience.number);
        let row = only(rows)?;
        Ok(Self {
            memories: row.try_get(0)?,
            next_passage: row.try_get(1)?,
            has_backlog: row.try_get(2)?,
            audiences,
        })
    }

    /// Makes one if the label is new.
    pub fn audience_of(&mut self, label: Label) -> i32 {
        if let Some(known) = self.audiences.iter().find(|audience| audience.label == label) {
            return known.number;
        }
        let number = self.audiences.last().map_or(NOBODY, |last| last.number) + 1;
        self.audiences.push(Audience { number, label, passages: 0, terms: 0, is_changed: true });
        number
    }

    pub fn add(&mut self, audience: i32, passages: i64, terms: i64) {
        if let Some(it) = self.audiences.iter_mut().find(|it| it.number == audience) {
            (it.passages, it.terms, it.is_changed) = (it.passages + passages, it.terms + terms, true);
        }
    }

    /// The project must have been locked since before it was read.
    pub fn save(&self, project: ProjectNumber) -> Statement {
        let changed = || self.audiences.iter().filter(|audience| audience.is_changed);
        sql("WITH counted AS (UPDATE tenter.projects SET memories = $2, next_passage = $3 WHERE project = $1)
             INSERT INTO tenter.audiences SELECT $1, * FROM unnest($4, $5, $6, $7, $8, $9)
             ON CONFLICT (project, audience) DO UPDATE SET passages = excluded.passages, terms = excluded.terms")
        .with(project.cast_signed())
        .with(self.memories)
        .with(self.next_passage)
        .with_all(changed().map(|it| it.number))
        .with_all(changed().map(|it| it.label.holder.cast_signed()))
        .with_all(changed().map(|it| it.label.is_personal))
        .with_all(changed().map(|it| it.label.is_bare_prompt))
        .with_all(changed().map(|it| it.passages))
        .with_all(changed().map(|it| it.terms))
    }
}
