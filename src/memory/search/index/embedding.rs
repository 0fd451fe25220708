//! Works off a project's backlog of vectors, seals its segments, and finds the nearest rows.

use std::{collections::HashSet, io, ops::Range, path::PathBuf, sync::atomic::AtomicBool};

use super::{
    Graph, ProjectIndex, Row, State, Vectors, files,
    vectors::{Best, Vector},
};
use crate::memory::search::{Serial, Source};

/// A full segment that lacks its graph. It holds a copy of the vectors, so sealing it takes no lock.
pub struct Unsealed {
    number: usize,
    vectors: Vectors,
    file: PathBuf,
    identity: u32,
}

pub struct Sealed {
    number: usize,
    graph: Graph,
    /// What to save, if it was newly built: the file, its identity and its content.
    unsaved: Option<(PathBuf, u32, Vec<u8>)>,
}

impl Unsealed {
    /// Loads the saved graph, or builds one, which takes many seconds. Writes nothing.
    pub fn seal(self, cancelled: &AtomicBool) -> io::Result<Sealed> {
        if let Some(graph) =
            files::load(&self.file, self.identity).and_then(|bytes| Graph::from_bytes(&bytes))
        {
            return Ok(Sealed { number: self.number, graph, unsaved: None });
        }
        let bytes = Graph::build(&self.vectors, cancelled)?;
        let graph = Graph::from_bytes(&bytes).ok_or_else(|| io::Error::other("a new graph is unreadable"))?;
        Ok(Sealed { number: self.number, graph, unsaved: Some((self.file, self.identity, bytes)) })
    }
}

impl Sealed {
    pub fn without_saving(self) -> Self {
        Self { unsaved: None, ..self }
    }
}

impl ProjectIndex {
    /// How many passages wait for a vector.
    pub fn waiting_passages(&self) -> usize {
        self.state.read().backlog.len()
    }

    /// How many memories wait for a vector.
    pub fn waiting_memories(&self) -> u64 {
        let state = self.state.read();
        // A memory is embedded from its end, so its first passage is the last to wait.
        state.backlog.iter().filter(|&&(_, row)| row == 0 || state.table[row - 1].is(Row::LAST)).count()
            as u64
    }

    pub fn newest_waiting_is_a_note(&self) -> bool {
        let state = self.state.read();
        state.backlog.last().is_some_and(|&(_, row)| state.table[row].is(Row::NOTE))
    }

    /// Embeds the newest passage that waits, and tells whether there was one.
    pub fn embed_newest(
        &self,
        source: &dyn Source,
        embed: impl FnOnce(&str) -> io::Result<Vec<f32>>,
    ) -> io::Result<bool> {
        let state = self.state.read();
        let Some(&key @ (_, at)) = state.backlog.last() else { return Ok(false) };
        let row = state.table[at];
        drop(state);
        let Some(memory) = source.get(self.number, row.serial)? else {
            return self.erase(&[row.serial]).map(|()| true);
        };
        // One that fails waits for the next opening, so that it holds up no other.
        let vector = embed(memory.text.get(row.bytes()).unwrap_or_default())
            .inspect_err(|error| tracing::warn!(%error, "a passage was not embedded"));
        let mut state = self.state.write();
        // Meanwhile another thread may have embedded or erased it.
        if state.backlog.remove(&key)
            && let Ok(vector) = vector
        {
            state.vectors.set(at, row.identity, &vector);
            state.vectors.save(&self.layout.model_file(self.number, "vectors"), &(at..at + 1));
        }
        Ok(true)
    }

    /// Gives each waiting row the vector that `generate` makes for it.
    pub fn fill_backlog(&self, generate: impl Fn(usize) -> Vec<f32>) {
        let state = &mut *self.state.write();
        for (_, row) in std::mem::take(&mut state.backlog) {
            state.vectors.set(row, state.table[row].identity, &generate(row));
        }
        state.vectors.save(&self.layout.model_file(self.number, "vectors"), &(0..state.table.len()));
    }

    pub fn needs_sealing(&self) -> bool {
        self.next_to_seal(&self.state.read()).is_some()
    }

    pub fn unsealed(&self) -> Option<Unsealed> {
        let state = self.state.read();
        let number = self.next_to_seal(&state)?;
        let rows = self.segment(number);
        Some(Unsealed {
            number,
            vectors: state.vectors.copy(&rows),
            file: self.layout.model_file(self.number, &format!("graph-{number}")),
            identity: files::checksum(state.table[rows.end - 1].identity, &rows.len().to_le_bytes()),
        })
    }

    pub fn install(&self, sealed: Sealed) {
        if let Some((file, identity, bytes)) = &sealed.unsaved {
            files::save(file, *identity, bytes);
        }
        self.state.write().graphs[sealed.number] = Some(sealed.graph);
    }

    /// The memories with the passages nearest to a unit vector, and their cosines, best first. With `exact`,
    /// no graph is used.
    pub fn nearest(&self, vector: &[f32], count: usize, exact: bool) -> Vec<(Serial, f32)> {
        let state = self.state.read();
        let query = Vectors::of(vector);
        let rows = if exact {
            let mut best = Best::new(count);
            state.vectors.scan(0..state.table.len(), query.get(0), &mut best);
            best.finish()
        } else {
            self.nearest_rows(&state, query.get(0), count)
        };
        let mut seen = HashSet::new();
        let memories = rows.into_iter().map(|(row, cosine)| (state.table[row].serial, cosine));
        memories.filter(|(serial, _)| seen.insert(*serial)).collect()
    }

    pub(super) fn nearest_rows(&self, state: &State, query: Vector<'_>, count: usize) -> Vec<(usize, f32)> {
        let mut best = Best::new(count);
        state.vectors.scan(self.segment(state.graphs.len()).start..state.table.len(), query, &mut best);
        for (number, graph) in state.graphs.iter().enumerate().rev() {
            let rows = self.segment(number);
            match graph.as_ref().filter(|_| suits_a_graph(&state.table[rows.clone()])) {
                Some(graph) => graph.search(&state.vectors, rows.start, query, &mut best),
                None => state.vectors.scan(rows, query, &mut best),
            }
        }
        best.finish()
    }

    fn next_to_seal(&self, state: &State) -> Option<usize> {
        (0..state.graphs.len()).filter(|&number| state.graphs[number].is_none()).find(|&number| {
            let mut rows = self.segment(number);
            suits_a_graph(&state.table[rows.clone()])
                && rows.all(|row| state.vectors.get(row).is_present() || state.table[row].is(Row::ERASED))
        })
    }

    fn segment(&self, number: usize) -> Range<usize> {
        number * self.layout.segment_rows..(number + 1) * self.layout.segment_rows
    }
}

/// Erased rows are holes in a graph. Once a quarter of a sample are, the scan is surer, and it skips them.
fn suits_a_graph(rows: &[Row]) -> bool {
    let sample = rows.iter().step_by((rows.len() / 64) | 1);
    sample.clone().filter(|row| row.is(Row::ERASED)).count() * 4 < sample.len()
}
