//! One project's caches: its passages, their terms and their vectors.
//!
//! On disk, the project's folder holds `rows`, a `terms-N` for each chunk, and a folder for each model with
//! `vectors` and `settled`.

use std::{
    fs, io,
    ops::Range,
    path::{Path, PathBuf},
};

use parking_lot::{Mutex, RwLock};

use super::{
    Serial, Source,
    embedding::Embedded,
    files::{self, log_failure},
    postings::{CHUNK_ROWS, Postings},
    table::{Row, Table},
};
use crate::{memory::backend::VectorSpace, protocol::ProjectNumber};

/// An open project. Slow work is done outside `state`'s lock, so that a search never waits for it.
pub struct ProjectIndex {
    pub number: ProjectNumber,
    pub folder: PathBuf,
    /// See [`LARGE_ROWS`](super::LARGE_ROWS).
    pub large_rows: usize,
    pub state: RwLock<State>,
    /// Held by whoever changes rows or terms, or saves them.
    pub intake: Mutex<()>,
}

pub struct State {
    pub table: Table,
    /// The table has every memory up to this one.
    pub read_to: Serial,
    pub chunks: Vec<Chunk>,
    pub embedded: Embedded,
}

#[derive(Default)]
pub struct Chunk {
    /// Of its first rows. The others are still to be read from the source.
    pub postings: Postings,
    /// How many rows its file has.
    pub saved: usize,
}

impl ProjectIndex {
    /// Keeps whatever is sound, and agrees with the source if there is one. The rest is then work to do, as new
    /// memories are.
    pub fn open(
        root: &Path,
        number: ProjectNumber,
        space: &VectorSpace,
        large_rows: usize,
        source: Option<&dyn Source>,
    ) -> Self {
        let folder = root.join(number.to_string());
        let mut table = Table::load(&folder);
        if let Some(source) = source {
            table.upgrade(|serial| source.get(number, serial).ok());
            if !follows(&table, number, source) {
                log_failure(files::remove(&folder));
                table = Table::empty(&folder);
            }
        }
        let chunks = table.chunks(CHUNK_ROWS).enumerate().map(|(chunk, rows)| {
            let bytes = files::load(&terms_file(&folder, chunk), !rows[0].identity);
            let postings = bytes.and_then(|bytes| Postings::from_bytes(&bytes));
            let postings = postings.filter(|it| it.lengths.len() <= rows.len()).unwrap_or_default();
            Chunk { saved: postings.lengths.len(), postings }
        });
        let (chunks, embedded) = (chunks.collect(), Embedded::load(&folder, space, &table, large_rows));
        let state = State { read_to: table.last_serial(), table, chunks, embedded };
        log_failure(remove_unused(&folder, &state, |path| !path.is_dir()));
        Self { number, folder, large_rows, state: RwLock::new(state), intake: Mutex::new(()) }
    }

    pub fn rows(&self) -> usize {
        self.state.read().table.len()
    }

    /// Loads this model's vectors, and tells whether it had another's.
    pub fn switch_to(&self, space: &VectorSpace) -> bool {
        if self.state.read().embedded.space == *space {
            return false;
        }
        let _intake = self.intake.lock();
        let state = &mut *self.state.write();
        if state.embedded.space != *space {
            state.embedded = Embedded::load(&self.folder, space, &state.table, self.large_rows);
        }
        true
    }

    /// No step depends on whether an earlier attempt took it, so a repeat finishes one that was cut short.
    pub fn erase(&self, serials: &[Serial]) -> io::Result<()> {
        let _intake = self.intake.lock();
        let mut state = self.state.write();
        let mut runs: Vec<_> = serials.iter().map(|&serial| state.table.rows_of(serial)).collect();
        runs.retain(|rows| !rows.is_empty());
        runs.sort_by_key(|rows| rows.start);
        // Neighbours become one run, and so one write.
        runs.dedup_by(|next, run| (next.start <= run.end).then(|| run.end = next.end).is_some());

        let State { table, chunks, embedded, .. } = &mut *state;
        let mut touched = Vec::new();
        for row in runs.iter().cloned().flatten() {
            embedded.erase(table, row);
            table.erase(row);
            touched.push(row / CHUNK_ROWS);
        }
        touched.dedup();
        for chunk in touched {
            let is_erased = |offset: usize| table[chunk * CHUNK_ROWS + offset].is(Row::ERASED);
            chunks[chunk] = Chunk { postings: chunks[chunk].postings.without(is_erased), saved: 0 };
        }
        drop(state);
        self.erase_on_disk(&runs).or_else(|error| {
            tracing::warn!(%error, "an index file can't be changed, so the project's are deleted");
            files::remove(&self.folder)
        })?;
        self.folder.ancestors().take(2).try_for_each(files::sync)
    }

    fn erase_on_disk(&self, runs: &[Range<usize>]) -> io::Result<()> {
        let state = self.state.read();
        let (rows, vectors) = (state.table.path.clone(), state.embedded.vectors.path.clone());
        for run in runs {
            state.embedded.vectors.save(run)?;
            files::write_at(
                &rows,
                run.start * size_of::<Row>(),
                bytemuck::cast_slice(&state.table[run.clone()]),
            )?;
        }
        files::shorten(&rows, size_of_val(&state.table[..]))?;
        state.embedded.vectors.shorten_file()?;
        remove_unused(&self.folder, &state, |_| true)?;
        drop(state);
        files::sync(&vectors).and_then(|()| files::sync(&rows))
    }
}

pub fn terms_file(folder: &Path, chunk: usize) -> PathBuf {
    folder.join(format!("terms-{chunk}"))
}

/// Removes what `state` does not use, such as outdated terms and other models' folders, if `may_go` agrees.
fn remove_unused(folder: &Path, state: &State, may_go: fn(&Path) -> bool) -> io::Result<()> {
    let saved = state.chunks.iter().enumerate().filter(|(_, chunk)| chunk.saved > 0);
    let mut used: Vec<_> = saved.map(|(chunk, _)| terms_file(folder, chunk)).collect();
    used.extend([state.table.path.clone(), folder.join(&state.embedded.space.model)]);
    for entry in files::if_present(fs::read_dir(folder))?.into_iter().flatten() {
        let path = entry?.path();
        if !used.contains(&path) && may_go(&path) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

/// Whether the table was made from this source: its newest memory that is still there must be the same one.
fn follows(table: &Table, project: ProjectNumber, source: &dyn Source) -> bool {
    let mut memories = table.iter().rev().filter(|row| row.is(Row::FIRST));
    let agrees = |row: &Row| Some(row.belongs_to(&source.get(project, row.serial()).ok()??));
    table.last_serial() <= source.last_serial(project) && memories.find_map(agrees).unwrap_or(false)
}
