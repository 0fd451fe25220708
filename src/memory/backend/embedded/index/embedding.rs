//! A project's vectors under one model, and the backlog of rows that lack one.

use std::{collections::BTreeSet, fs, io, path::Path};

use super::{
    Source,
    agenda::Task,
    files,
    project::{ProjectIndex, State},
    table::{Row, Table},
    vectors::Vectors,
};
use crate::memory::{
    backend::{Handle, Unembedded, VectorSpace},
    recall::Vector,
};

pub struct Embedded {
    pub space: VectorSpace,
    pub vectors: Vectors,
    /// The rows without a vector, the most urgent last.
    backlog: BTreeSet<Urgency>,
    /// A memory is embedded from its end, so it waits as long as its first row does.
    waiting_memories: u64,
}

/// Whether the memory is short, its time, and the row.
type Urgency = (bool, i64, u32);

impl Embedded {
    pub fn load(folder: &Path, space: &VectorSpace, table: &Table, large_rows: usize) -> Self {
        let folder = folder.join(&space.model);
        let vectors = Vectors::load(folder.join("vectors"), space.dimensions, table, large_rows);
        // Format 1 kept large graphs here.
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        for graph in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with("graph-")) {
            files::log_failure(files::remove(&graph.path()));
        }
        let mut embedded =
            Self { space: space.clone(), vectors, backlog: BTreeSet::new(), waiting_memories: 0 };
        embedded.queue(table, 0);
        embedded
    }

    /// Puts the table's new rows on the backlog.
    pub fn follow(&mut self, table: &Table) {
        let known = self.vectors.len();
        self.vectors.resize(table.len());
        self.queue(table, known);
    }

    /// Only in memory, and before the table's row is erased.
    pub fn erase(&mut self, table: &Table, row: usize) {
        self.dequeue(table, row);
        self.vectors.clear(row);
    }

    pub fn is_waiting(&self, table: &Table, row: usize) -> bool {
        self.backlog.contains(&urgency(table, row))
    }

    fn queue(&mut self, table: &Table, from: usize) {
        let rows =
            (from..table.len()).filter(|&row| !table[row].is(Row::ERASED) && self.vectors.get(row).is_none());
        for row in rows {
            self.backlog.insert(urgency(table, row));
            self.waiting_memories += u64::from(table[row].is(Row::FIRST));
        }
    }

    /// Tells whether the row was waiting.
    fn dequeue(&mut self, table: &Table, row: usize) -> bool {
        let was_waiting = self.backlog.remove(&urgency(table, row));
        self.waiting_memories -= u64::from(was_waiting && table[row].is(Row::FIRST));
        was_waiting
    }
}

impl ProjectIndex {
    /// Fills in what is left to do for vectors.
    pub fn describe(&self, task: &mut Task) {
        let state = self.state.read();
        let Embedded { waiting_memories, backlog, .. } = &state.embedded;
        task.serial = state.read_to;
        task.waiting = (*waiting_memories).max((!backlog.is_empty()).into());
    }

    pub fn next_to_embed(&self, limit: usize) -> Vec<usize> {
        self.state.read().embedded.backlog.iter().rev().take(limit).map(|&(.., row)| row as usize).collect()
    }

    /// The texts of these rows. One whose memory is gone leaves the backlog.
    pub fn unembedded(&self, source: &dyn Source, numbers: Vec<usize>) -> io::Result<Vec<Unembedded>> {
        let state = self.state.read();
        let rows: Vec<_> = numbers.iter().map(|&row| state.table[row]).collect();
        drop(state);
        let texts =
            self.with_memories(source, &rows, |row, memory| Some(memory?.text.get(row.bytes())?.to_owned()))?;
        let mut passages = Vec::new();
        for ((at, row), text) in numbers.into_iter().zip(rows).zip(texts) {
            let number = at - self.state.read().table.rows_of(row.serial()).start;
            let with = |text| Unembedded { project: self.number, memory: Handle(row.serial()), number, text };
            match text {
                Some(text) => passages.push(with(text)),
                None => self.keep_vector(&with(String::new()), None),
            }
        }
        Ok(passages)
    }

    pub fn keep_vector(&self, passage: &Unembedded, vector: Option<&Vector>) {
        let State { table, embedded, .. } = &mut *self.state.write();
        // Meanwhile another thread may have embedded or erased it.
        if let Some(row) = table.rows_of(passage.memory.0).nth(passage.number)
            && embedded.dequeue(table, row)
            && let Some(vector) = vector
        {
            embedded.vectors.set(row, table[row].identity, vector);
            files::log_failure(embedded.vectors.save(&(row..row + 1)));
        }
    }
}

fn urgency(table: &Table, row: usize) -> Urgency {
    (table[row].is_of_a_short_memory(), table[row].millisecond, row as u32)
}
