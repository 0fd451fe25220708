//! One project as one search sees it. What the search has fetched, it keeps until it ends.

mod facts;

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
    io,
    sync::Arc,
    thread::{self, JoinHandle},
};

use tokio_postgres::Row;

use super::{
    Database,
    backlog::unembedded,
    ledger::Ledger,
    pool::unavailable,
    postings::{self, Posting},
    rows,
    statement::{Statement, sql},
    vectors::{self, Scope},
};
use crate::{
    memory::{
        Sight,
        backend::{
            Candidates, Facts, Handle, Reading, Result, SAMPLE, SHORT_MEMORY, Statistics, Unembedded,
            term_hash, timeline::Strand,
        },
        recall::{Bm25, Vector},
    },
    protocol::{Memory, ProjectNumber},
};

/// A reader's latest passages are looked for among this many of the project's.
const RECENT_PASSAGES: i64 = 4096;

pub struct ProjectReading<'a> {
    database: &'a Arc<Database>,
    project: ProjectNumber,
    dimensions: usize,
    ledger: Ledger,
    /// Those in sight, in order.
    audiences: Vec<i32>,
    /// With `since` or `changed`, the passages in sight, in order.
    narrowed: Option<Vec<i64>>,
    /// How many passages are in sight, and their lengths added up.
    passages: i64,
    terms: i64,
    fetched: RefCell<Fetched>,
    /// The search of the vectors takes longest, and so runs on another connection while the terms are read.
    expected: Cell<Option<VectorSearch>>,
}

type VectorSearch = io::Result<JoinHandle<Result<Vec<Row>>>>;

#[derive(Default)]
struct Fetched {
    /// Only those in sight, in order.
    postings: HashMap<i64, Vec<Posting>>,
    /// By passage, each with its memory.
    vectors: HashMap<i64, (Handle, Option<Vector>)>,
    sample: Option<(Vec<f32>, usize)>,
}

impl<'a> ProjectReading<'a> {
    /// `None` if the project has no memories.
    pub fn open(
        database: &'a Arc<Database>,
        project: ProjectNumber,
        sight: &Sight,
        dimensions: usize,
    ) -> Result<Option<Self>> {
        let rows = database.pool.rows(Ledger::query(project))?;
        let ledger = (!rows.is_empty()).then(|| Ledger::read(&rows)).transpose()?;
        let Some(ledger) = ledger.filter(|ledger| ledger.memories > 0) else { return Ok(None) };
        let in_sight = || ledger.audiences.iter().filter(|audience| sight.admits(project, audience.label));
        let mut reading = Self {
            database,
            project,
            dimensions,
            audiences: in_sight().map(|audience| audience.number).collect(),
            narrowed: None,
            passages: in_sight().map(|audience| audience.passages).sum(),
            terms: in_sight().map(|audience| audience.terms).sum(),
            ledger,
            fetched: RefCell::default(),
            expected: Cell::default(),
        };
        if sight.since.is_some() || sight.changed.is_some() {
            reading.narrow(sight)?;
        }
        Ok(Some(reading))
    }

    fn narrow(&mut self, sight: &Sight) -> Result<()> {
        let changed = "AND kind = 'turn' AND serial IN (SELECT serial FROM tenter.changes WHERE project = $1 AND file = $4)";
        let statement = self.in_sight(format!(
            "SELECT array_agg(serial), array_agg(passages) FROM tenter.memories
             WHERE project = $1 AND audience = ANY($2) AND time >= $3 {} HAVING count(*) > 0",
            if sight.changed.is_some() { changed } else { "" }
        ));
        let since = sight.since.map_or(i64::MIN, |since| since.as_microsecond());
        let found = self.rows(
            statement
                .with(since)
                .with(sight.changed.as_deref().map(|file| Strand::of_asked_file(file).key())),
        )?;
        let (mut passages, mut terms) = (Vec::new(), 0);
        for row in &found {
            let (serials, cuts): (Vec<i64>, Vec<&[u8]>) = (row.try_get(0)?, row.try_get(1)?);
            for (serial, cuts) in serials.into_iter().zip(cuts.into_iter().map(rows::unpack_cuts)) {
                passages.extend(serial..serial + cuts.len() as i64);
                terms += rows::terms_in(&cuts);
            }
        }
        passages.sort_unstable();
        (self.passages, self.terms, self.narrowed) = (passages.len() as i64, terms, Some(passages));
        Ok(())
    }

    /// `$1` is the project, and `$2` the audiences in sight.
    fn in_sight(&self, text: String) -> Statement {
        sql(text).with(self.project.cast_signed()).with_all(self.audiences.iter().copied())
    }

    /// A condition on a memory's row. `$3` is what [`Self::with_narrowing`] gives.
    fn admitted(&self) -> &'static str {
        match self.narrowed {
            Some(_) => "audience = ANY($2) AND serial + 0 = ANY($3)",
            None => "audience = ANY($2)",
        }
    }

    fn with_narrowing(&self, text: String) -> Statement {
        self.in_sight(text).with_all(self.narrowed.iter().flatten().copied())
    }

    fn is_within_narrowing(&self, passage: i64) -> bool {
        self.narrowed.as_ref().is_none_or(|passages| passages.binary_search(&passage).is_ok())
    }

    fn rows(&self, statement: Statement) -> Result<Vec<Row>> {
        self.database.pool.rows(statement)
    }

    /// Fetches what it lacks of these terms' postings, and of the sample.
    fn fetch_terms(&self, terms: impl Iterator<Item = i64>) -> Result<()> {
        let fetched = &mut *self.fetched.borrow_mut();
        let mut lists: HashMap<_, _> = terms
            .filter(|term| !fetched.postings.contains_key(term))
            .map(|term| (term, Vec::new()))
            .collect();
        let query = postings::query(self.project, lists.keys().copied());
        let found = match fetched.sample {
            Some(_) if lists.is_empty() => return Ok(()),
            Some(_) => self.rows(query)?,
            None => {
                let [found, sample] = self.database.pool.all_rows([query, self.sample_query()])?;
                fetched.sample = Some(self.sum_of(&sample)?);
                found
            }
        };
        let is_in_sight = |posting: &Posting| {
            self.audiences.binary_search(&posting.audience).is_ok()
                && self.is_within_narrowing(posting.passage)
        };
        for row in &found {
            let (term, postings) = postings::unpack(row)?;
            lists.entry(term).or_default().extend(postings.filter(is_in_sight));
        }
        lists.values_mut().for_each(|list| list.sort_by_key(|posting| posting.passage));
        fetched.postings.extend(lists);
        Ok(())
    }

    fn sample_query(&self) -> Statement {
        let count = self.ledger.next_passage;
        let sample =
            (0..count).step_by(count as usize / SAMPLE + 1).filter(|&it| self.is_within_narrowing(it));
        // The sum keeps the planner from the index of audiences, which would lead through all of them.
        let text = "SELECT packed FROM tenter.vectors WHERE project = $1 AND audience + 0 = ANY($2) AND passage = ANY($3)";
        self.in_sight(text.into()).with_all(sample)
    }

    fn sum_of(&self, sample: &[Row]) -> Result<(Vec<f32>, usize)> {
        let mut sum = vec![0.0; self.dimensions];
        for row in sample {
            vectors::unpack(row.try_get(0)?).inspect(|vector| vector.add_to(&mut sum));
        }
        Ok((sum, sample.len()))
    }

    fn fetch_searched(&self, bm25: &Bm25) -> Result<()> {
        if bm25.searched.is_empty() {
            return Ok(());
        }
        self.fetch_terms(bm25.searched.iter().map(|(_, term)| key_of(term)))
    }

    /// Best first. The newer wins a tie.
    fn best_by_terms(&self, bm25: &Bm25, depth: usize) -> Vec<i64> {
        let fetched = self.fetched.borrow();
        let mut parts = Vec::new();
        for (term, postings) in fetched.searched(bm25) {
            parts.extend(
                postings.iter().map(|it| (it.passage, bm25.of_term(term, it.count.into(), it.length.into()))),
            );
        }
        parts.sort_by_key(|&(passage, _)| passage);
        let passages = parts.chunk_by(|one, other| one.0 == other.0);
        best(passages.map(|parts| (parts[0].0, parts.iter().map(|part| part.1).sum())).collect(), depth)
    }

    fn start_vector_search(&self, query: Option<&Vector>, depth: usize) -> Option<VectorSearch> {
        let scope = Scope {
            project: self.project,
            audiences: &self.audiences,
            passages: self.narrowed.as_deref(),
            count: self.passages,
            total: self.ledger.audiences.iter().map(|audience| audience.passages).sum(),
        };
        let statements = vectors::nearest(&scope, query.filter(|_| self.passages > 0)?, depth);
        let database = self.database.clone();
        Some(
            thread::Builder::new().spawn(move || database.pool.all_rows(statements).map(|[_, rows, _]| rows)),
        )
    }

    fn find_candidates(&self, bm25: &Bm25, query: Option<&Vector>, depth: usize) -> Result<Candidates> {
        let search = self.expected.take().or_else(|| self.start_vector_search(query, depth));
        self.fetch_searched(bm25)?;
        let by_terms = self.best_by_terms(bm25, depth);
        let located = if by_terms.is_empty() { Vec::new() } else { self.rows(self.locate(&by_terms))? };
        let nearest = match search.transpose().map_err(unavailable)? {
            Some(search) => search.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            None => Vec::new(),
        };

        let fetched = &mut *self.fetched.borrow_mut();
        fetched.keep_vectors(&located)?;
        let nearest = fetched.keep_vectors(&nearest)?.into_iter();
        let cosine = |passage| Some((passage, query?.cosine(fetched.vectors.get(&passage)?.1.as_ref()?)));
        let by_vector = best(nearest.filter_map(cosine).collect(), depth);
        let [by_terms, by_vector] = [by_terms, by_vector].map(|passages| {
            passages.iter().filter_map(|passage| fetched.vectors.get(passage).cloned()).collect()
        });
        Ok(Candidates { by_terms, by_vector })
    }

    /// Like [`vectors::of_passages`], with those that have no vector yet.
    fn locate(&self, passages: &[i64]) -> Statement {
        sql("SELECT passage, serial, packed FROM tenter.vectors WHERE project = $1 AND passage = ANY($2) UNION ALL
             SELECT passage, serial, NULL FROM tenter.backlog WHERE project = $1 AND passage = ANY($2)")
        .with(self.project.cast_signed())
        .with_all(passages.iter().copied())
    }

    fn read_memories(&self, handles: &[Handle]) -> Result<Vec<Option<Memory>>> {
        if handles.is_empty() {
            return Ok(Vec::new());
        }
        let text = "SELECT serial, record FROM tenter.memories WHERE project = $1 AND audience = ANY($2) AND serial = ANY($3)";
        let (registry, mut found) = (self.database.catalog.registry(), BTreeMap::new());
        for row in
            self.rows(self.in_sight(text.into()).with_all(handles.iter().map(|handle| handle.0 as i64)))?
        {
            let memory = rows::decode(&registry, self.project, row.try_get(1)?)?;
            found.insert(Handle(row.try_get::<_, i64>(0)? as u64), memory);
        }
        Ok(handles.iter().map(|handle| found.get(handle).cloned()).collect())
    }
}

impl Reading for ProjectReading<'_> {
    fn expect_candidates(&self, vector: Option<&Vector>, depth: usize) {
        self.expected.set(self.start_vector_search(vector, depth));
    }

    fn statistics(&self, terms: &[&str]) -> io::Result<Statistics> {
        self.fetch_terms(terms.iter().copied().map(key_of)).map_err(io::Error::other)?;
        let fetched = self.fetched.borrow();
        let (sample_sum, sample_size) = fetched.sample.clone().unwrap_or_default();
        Ok(Statistics {
            passages: self.passages as usize,
            mean_length: self.terms as f32 / self.passages.max(1) as f32,
            frequencies: terms.iter().map(|term| fetched.postings_of(term).len()).collect(),
            sample_sum,
            sample_size,
        })
    }

    fn candidates(&self, bm25: &Bm25, vector: Option<&Vector>, depth: usize) -> io::Result<Candidates> {
        self.find_candidates(bm25, vector, depth).map_err(io::Error::other)
    }

    fn facts(&self, bm25: &Bm25, memories: &[Handle], around: &[Handle]) -> io::Result<Vec<Facts>> {
        self.gather_facts(bm25, memories, around).map_err(io::Error::other)
    }

    fn memories(&self, handles: &[Handle]) -> io::Result<Vec<Option<Memory>>> {
        self.read_memories(handles).map_err(io::Error::other)
    }

    /// Also those that a gateway has taken, since a search can't wait for that one.
    fn latest_unembedded(&self, count: usize) -> io::Result<Vec<Unembedded>> {
        if !self.ledger.has_backlog {
            return Ok(Vec::new());
        }
        let statement = self.with_narrowing(format!(
            "SELECT project, serial, passage, text FROM tenter.backlog
             WHERE project = $1 AND NOT has_failed AND passage = ANY(ARRAY(
                 SELECT generate_series(serial + octet_length(passages) / {} - 1, serial, -1) FROM (
                     SELECT serial, passages FROM tenter.memories
                     WHERE project = $1 AND serial >= $5 AND {} AND text_bytes <= {SHORT_MEMORY}
                     ORDER BY serial DESC LIMIT $4) latest LIMIT $4))
             ORDER BY passage DESC",
            rows::CUT_BYTES,
            self.admitted()
        ));
        let found = self.rows(statement.with(count as i64).with(self.ledger.next_passage - RECENT_PASSAGES));
        found.and_then(|rows| unembedded(&rows)).map_err(io::Error::other)
    }
}

impl Fetched {
    fn postings_of(&self, term: &str) -> &[Posting] {
        self.postings.get(&key_of(term)).map_or(&[], Vec::as_slice)
    }

    /// Each searched term's number in the query, with its postings.
    fn searched(&self, bm25: &Bm25) -> Vec<(usize, &[Posting])> {
        bm25.searched.iter().map(|(number, term)| (*number, self.postings_of(term))).collect()
    }

    /// Returns their passages.
    fn keep_vectors(&mut self, rows: &[Row]) -> Result<Vec<i64>> {
        let keep = |row: &Row| {
            let (passage, serial, packed): (i64, i64, Option<&[u8]>) =
                (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?);
            self.vectors.insert(passage, (Handle(serial as u64), packed.and_then(vectors::unpack)));
            Ok(passage)
        };
        rows.iter().map(keep).collect()
    }
}

fn key_of(term: &str) -> i64 {
    term_hash(term).cast_signed()
}

/// The passages with the highest scores, best first. The newer wins a tie.
fn best(mut scored: Vec<(i64, f32)>, depth: usize) -> Vec<i64> {
    let order = |left: &(i64, f32), right: &(i64, f32)| right.1.total_cmp(&left.1).then(right.0.cmp(&left.0));
    if scored.len() > depth {
        scored.select_nth_unstable_by(depth, order);
        scored.truncate(depth);
    }
    scored.sort_unstable_by(order);
    scored.into_iter().map(|(passage, _)| passage).collect()
}
