//! One project as one search sees it.

use std::{
    cmp::Ordering::{Equal, Greater, Less},
    io,
    ops::Range,
    sync::Arc,
};

use rayon::prelude::*;

use super::{
    HeldSource,
    best::Best,
    postings::{CHUNK_ROWS, Posting},
    project::{Chunk, ProjectIndex, State},
    row_set::RowSet,
    table::Direction::{self, Earlier, Later},
};
use crate::{
    memory::{
        Sight,
        backend::{Candidates, Facts, Handle, NEARBY, PassageFacts, Reading, SAMPLE, Statistics, Unembedded},
        recall::{Bm25, Vector},
    },
    protocol::Memory,
};

/// Fewer lookups of a term in a chunk are not worth waking another thread for.
const SHARED_LOOKUPS: usize = 128;

pub struct ProjectReading<'a> {
    project: Arc<ProjectIndex>,
    source: HeldSource<'a>,
    /// The rows that were recallable and in sight when the search began. No other is looked at.
    admitted: RowSet,
}

impl<'a> ProjectReading<'a> {
    pub fn new(project: Arc<ProjectIndex>, source: HeldSource<'a>, sight: &Sight) -> io::Result<Self> {
        let changing =
            sight.changed.as_ref().map(|file| source.changing(project.number, file)).transpose()?;
        let withdrawn = source.withdrawn(project.number);
        let state = project.state.read();
        let mut admitted = state.table.labelled(|label| sight.admits(project.number, label));
        withdrawn.iter().flat_map(|&serial| state.table.rows_of(serial)).for_each(|row| admitted.remove(row));
        if let Some(serials) = changing {
            let rows = serials.into_iter().flat_map(|serial| state.table.rows_of(serial));
            let all = std::mem::take(&mut admitted);
            rows.filter(|&row| all.contains(row)).for_each(|row| admitted.insert(row));
        }
        if let Some(since) = sight.since.map(|since| since.as_millisecond()) {
            let older = (0..state.table.len()).filter(|&row| state.table[row].millisecond < since);
            older.for_each(|row| admitted.remove(row));
        }
        drop(state);
        Ok(Self { project, source, admitted })
    }

    fn neighbours(&self, state: &State, first: usize, way: Direction, reach: usize) -> Vec<Range<usize>> {
        state
            .table
            .neighbours(first, way)
            .filter(|rows| self.admitted.contains(rows.start))
            .take(reach)
            .collect()
    }
}

impl Reading for ProjectReading<'_> {
    fn statistics(&self, terms: &[&str]) -> io::Result<Statistics> {
        let State { table, chunks, embedded, .. } = &*self.project.state.read();
        let rows_of = |number: usize| number * CHUNK_ROWS..table.len().min((number + 1) * CHUNK_ROWS);
        let is_whole = |number| self.admitted.count(rows_of(number)) == rows_of(number).len();
        let whole: Vec<_> = (0..chunks.len()).map(is_whole).collect();
        let frequency = |term: &&str| {
            let in_chunk = |(number, chunk): (usize, &Chunk)| {
                let is_admitted = |it: &&Posting| self.admitted.contains(number * CHUNK_ROWS + it.offset());
                let list = chunk.postings.of(term);
                if whole[number] { list.len() } else { list.iter().filter(is_admitted).count() }
            };
            chunks.iter().enumerate().map(in_chunk).sum()
        };
        let frequencies =
            terms.par_iter().with_min_len(SHARED_LOOKUPS / chunks.len().max(1)).map(frequency).collect();
        let (mut indexed, mut total_length) = (0, 0);
        for (number, chunk) in chunks.iter().enumerate() {
            let lengths = chunk.postings.lengths.iter().map(|&length| usize::from(length));
            let admitted =
                lengths.clone().zip(rows_of(number)).filter(|&(_, row)| self.admitted.contains(row));
            let (count, sum) = if whole[number] {
                (lengths.len(), chunk.postings.total_length)
            } else {
                admitted.fold((0, 0), |(count, sum), (length, _)| (count + 1, sum + length))
            };
            (indexed, total_length) = (indexed + count, total_length + sum);
        }
        let mut sample_sum = vec![0.0; embedded.space.dimensions];
        let sample =
            (0..table.len()).step_by(table.len() / SAMPLE + 1).filter(|&row| self.admitted.contains(row));
        let sample = sample.filter_map(|row| embedded.vectors.get(row));
        let sample_size = sample.inspect(|vector| vector.add_to(&mut sample_sum)).count();
        let (passages, mean_length) =
            (self.admitted.count(0..table.len()), total_length as f32 / indexed.max(1) as f32);
        Ok(Statistics { passages, mean_length, frequencies, sample_sum, sample_size })
    }

    fn candidates(&self, bm25: &Bm25, vector: Option<&Vector>, depth: usize) -> io::Result<Candidates> {
        let (state, admitted) = (&*self.project.state.read(), &self.admitted);
        let vectors = &state.embedded.vectors;
        let by_terms = || best_by_terms(state, admitted, bm25, depth);
        let by_vector = || vector.map(|it| vectors.nearest(admitted, it, depth)).unwrap_or_default();
        // In a small project, waking other threads takes longer than both searches.
        let (by_terms, by_vector) =
            if vectors.is_large() { rayon::join(by_terms, by_vector) } else { (by_terms(), by_vector()) };
        let [by_terms, by_vector] = [by_terms, by_vector].map(|rows| {
            rows.into_iter().map(|row| (Handle(state.table[row].serial()), vectors.owned(row))).collect()
        });
        Ok(Candidates { by_terms, by_vector })
    }

    fn facts(&self, bm25: &Bm25, memories: &[Handle], around: &[Handle]) -> io::Result<Vec<Facts>> {
        let state = &*self.project.state.read();
        let rows_of = |memory: &Handle| Some(state.table.rows_of(memory.0)).filter(|rows| !rows.is_empty());
        let sides = |rows: &Range<usize>, reach| {
            [Earlier, Later].map(|way| self.neighbours(state, rows.start, way, reach))
        };
        let next_to = around.iter().filter_map(rows_of).flat_map(|rows| sides(&rows, 1)).flatten();
        let mut memories: Vec<_> = memories.iter().filter_map(rows_of).chain(next_to).collect();
        memories.sort_by_key(|rows| rows.start);
        memories.dedup();

        let sessions: Vec<_> = memories.iter().map(|rows| sides(rows, NEARBY)).collect();
        let matches = Matches::among(state, bm25, memories.iter().chain(sessions.iter().flatten().flatten()));
        let alone = |rows: &Range<usize>| Facts {
            handle: Handle(state.table[rows.start].serial()),
            traits: state.table[rows.start].traits(),
            passages: rows
                .clone()
                .map(|row| passage_facts(state, bm25, row, matches.terms(&(row..row + 1))))
                .collect(),
            ..Facts::default()
        };
        let facts = memories.iter().zip(&sessions).map(|(rows, sides)| Facts {
            previous: sides[Earlier as usize].first().map(|rows| Box::new(alone(rows))),
            terms_nearby: sides.iter().flatten().fold(0, |terms, rows| terms | matches.terms(rows)),
            ..alone(rows)
        });
        Ok(facts.collect())
    }

    fn memories(&self, handles: &[Handle]) -> io::Result<Vec<Option<Memory>>> {
        let read = |handle: &Handle| {
            Ok(self.source.get(self.project.number, handle.0)?.filter(Memory::is_recallable))
        };
        handles.iter().map(read).collect()
    }

    fn latest_unembedded(&self, count: usize) -> io::Result<Vec<Unembedded>> {
        let state = self.project.state.read();
        let latest = (0..state.table.len()).rev().filter(|&row| self.admitted.contains(row));
        let latest = latest.filter(|&row| state.table[row].is_of_a_short_memory()).take(count);
        let waiting = latest.filter(|&row| state.embedded.is_waiting(&state.table, row)).collect();
        drop(state);
        self.project.unembedded(&*self.source, waiting)
    }
}

/// The admitted rows with the highest scores, best first. The newer wins a tie.
fn best_by_terms(state: &State, admitted: &RowSet, bm25: &Bm25, depth: usize) -> Vec<usize> {
    let mut best = Best::new(depth, 0.0);
    for (number, chunk) in state.chunks.iter().enumerate().rev().filter(|_| !bm25.searched.is_empty()) {
        let lengths = &chunk.postings.lengths;
        let mut scores = vec![0.0; lengths.len()];
        for (term, text) in &bm25.searched {
            for posting in chunk.postings.of(text) {
                scores[posting.offset()] +=
                    bm25.of_term(*term, posting.count(), lengths[posting.offset()].into());
            }
        }
        for (offset, score) in scores.into_iter().enumerate().rev() {
            let row = number * CHUNK_ROWS + offset;
            if score > best.floor && admitted.contains(row) {
                best.offer(row, score);
            }
        }
    }
    best.finish()
}

/// `terms` has a bit for each of the query's terms that the row has.
fn passage_facts(state: &State, bm25: &Bm25, row: usize, terms: u64) -> PassageFacts {
    let (postings, offset) = (&state.chunks[row / CHUNK_ROWS].postings, row % CHUNK_ROWS);
    let counts =
        bm25.searched.iter().filter(|(term, _)| terms >> term & 1 == 1).filter_map(|(term, text)| {
            let list = postings.of(text);
            Some((*term, list[list.binary_search_by_key(&offset, |posting| posting.offset()).ok()?].count()))
        });
    PassageFacts {
        bytes: state.table[row].bytes(),
        length: postings.lengths.get(offset).map_or(0, |&length| length.into()),
        counts: counts.collect(),
        vector: state.embedded.vectors.owned(row),
    }
}

/// Some rows in order, each with a bit for each of the query's terms that it has.
struct Matches(Vec<(usize, u64)>);

impl Matches {
    fn among<'a>(state: &State, bm25: &Bm25, memories: impl Iterator<Item = &'a Range<usize>>) -> Self {
        let mut rows: Vec<_> = memories.cloned().flatten().map(|row| (row, 0)).collect();
        rows.sort_unstable();
        rows.dedup();
        for rows in rows.chunk_by_mut(|one, other| one.0 / CHUNK_ROWS == other.0 / CHUNK_ROWS) {
            let postings = &state.chunks[rows[0].0 / CHUNK_ROWS].postings;
            for (term, text) in &bm25.searched {
                // Each side leaps to the other's next row, so the shorter one sets the cost.
                let (mut list, mut at) = (postings.of(text), 0);
                while let (Some(first), Some((row, terms))) = (list.first(), rows.get_mut(at)) {
                    let offset = *row % CHUNK_ROWS;
                    match first.offset().cmp(&offset) {
                        Less => list = &list[list.partition_point(|it| it.offset() < offset)..],
                        Greater => at += rows[at..].partition_point(|it| it.0 % CHUNK_ROWS < first.offset()),
                        Equal => (*terms, list, at) = (*terms | 1 << term, &list[1..], at + 1),
                    }
                }
            }
        }
        Self(rows)
    }

    fn terms(&self, rows: &Range<usize>) -> u64 {
        let start = self.0.partition_point(|(row, _)| *row < rows.start);
        self.0[start..start + rows.len()].iter().fold(0, |all, (_, terms)| all | terms)
    }
}
