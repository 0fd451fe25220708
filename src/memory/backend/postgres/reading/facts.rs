//! What ranking is told of some memories, and of those near them in their sessions.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use tokio_postgres::Row;

use super::{
    super::{
        postings::Posting,
        rows::{self, Cut},
        vectors,
    },
    Fetched, ProjectReading,
};
use crate::memory::{
    backend::{Facts, Handle, NEARBY, PassageFacts, Result},
    recall::{Bm25, Traits},
};

const COLUMNS: &str = "serial, time, conversation, text_bytes, answer_at, asks, passages";

/// A memory without its text.
struct Outline {
    serial: i64,
    traits: Traits,
    cuts: Vec<Cut>,
}

/// A memory, in a run of its session's that has all of its neighbours.
#[derive(Clone, Copy)]
struct Placed<'a> {
    run: &'a [Outline],
    at: usize,
}

impl ProjectReading<'_> {
    pub(super) fn gather_facts(
        &self,
        bm25: &Bm25,
        memories: &[Handle],
        around: &[Handle],
    ) -> Result<Vec<Facts>> {
        if memories.is_empty() && around.is_empty() {
            return Ok(Vec::new());
        }
        self.fetch_searched(bm25)?;
        let runs = self.runs(memories, around)?;
        let mut wanted = BTreeMap::new();
        for (&handle, run) in &runs {
            let Some(at) = run.iter().position(|it| it.serial == handle.0 as i64) else { continue };
            let reach = usize::from(around.contains(&handle));
            let places = at.saturating_sub(reach)..run.len().min(at + reach + 1);
            for place in places.filter(|&place| place != at || memories.contains(&handle)) {
                wanted.insert(run[place].serial, Placed { run, at: place });
            }
        }

        let fetched = &mut *self.fetched.borrow_mut();
        let told =
            wanted.values().flat_map(|placed| placed.previous().into_iter().chain([&placed.run[placed.at]]));
        let lacking: BTreeSet<_> = told
            .flat_map(Outline::passages)
            .filter(|passage| !fetched.vectors.contains_key(passage))
            .collect();
        if !lacking.is_empty() {
            fetched.keep_vectors(&self.rows(vectors::of_passages(self.project, lacking))?)?;
        }
        let searched = fetched.searched(bm25);
        Ok(wanted.into_values().map(|placed| placed.facts(fetched, &searched)).collect())
    }

    /// For each memory, itself and those near it, in order. The neighbours of `around` need theirs too.
    fn runs(&self, memories: &[Handle], around: &[Handle]) -> Result<BTreeMap<Handle, Vec<Outline>>> {
        let centres: BTreeSet<_> = memories.iter().chain(around).collect();
        let side = |beyond: char, order: &str| {
            format!(
                "(SELECT {COLUMNS} FROM tenter.memories
                  WHERE project = $1 AND conversation = centre.conversation AND conversation <> 0
                      AND serial {beyond} centre.serial AND {} ORDER BY serial {order} LIMIT wanted.reach)",
                self.admitted()
            )
        };
        let statement = self.with_narrowing(format!(
            "SELECT wanted.serial, near.* FROM unnest($4, $5) wanted (serial, reach),
             LATERAL (SELECT {COLUMNS} FROM tenter.memories WHERE project = $1 AND serial = wanted.serial LIMIT 1) centre,
             LATERAL (SELECT centre.* UNION ALL {} UNION ALL {}) near",
            side('<', "DESC"),
            side('>', "ASC"),
        ));
        let statement = statement
            .with_all(centres.iter().map(|handle| handle.0 as i64))
            .with_all(centres.iter().map(|handle| NEARBY as i64 + i64::from(around.contains(handle))));
        let mut runs = BTreeMap::<_, Vec<_>>::new();
        for row in self.rows(statement)? {
            runs.entry(Handle(row.try_get::<_, i64>(0)? as u64)).or_default().push(Outline::read(&row)?);
        }
        runs.values_mut().for_each(|run| run.sort_by_key(|outline| outline.serial));
        Ok(runs)
    }
}

impl Placed<'_> {
    fn previous(&self) -> Option<&Outline> {
        self.run[..self.at].last()
    }

    fn facts(&self, fetched: &Fetched, searched: &[(usize, &[Posting])]) -> Facts {
        let (earlier, later) = (self.run[..self.at].iter().rev(), self.run[self.at + 1..].iter());
        let nearby = earlier.take(NEARBY).chain(later.take(NEARBY));
        Facts {
            previous: self.previous().map(|previous| Box::new(previous.facts(fetched, searched))),
            terms_nearby: nearby.fold(0, |terms, other| terms | other.terms(searched)),
            ..self.run[self.at].facts(fetched, searched)
        }
    }
}

impl Outline {
    fn read(row: &Row) -> Result<Self> {
        let traits = Traits {
            time: Timestamp::from_microsecond(row.try_get(2)?).unwrap_or_default(),
            session: row.try_get::<_, i64>(3)? as u32,
            length: row.try_get::<_, i32>(4)? as usize,
            answer_at: row.try_get::<_, i32>(5)? as usize,
            asks: row.try_get(6)?,
        };
        Ok(Self { serial: row.try_get(1)?, traits, cuts: rows::unpack_cuts(row.try_get(7)?) })
    }

    fn passages(&self) -> std::ops::Range<i64> {
        self.serial..self.serial + self.cuts.len() as i64
    }

    /// A bit for each of the query's terms that it has.
    fn terms(&self, searched: &[(usize, &[Posting])]) -> u64 {
        let has = |postings: &[Posting]| {
            let next = postings.get(postings.partition_point(|posting| posting.passage < self.serial));
            next.is_some_and(|posting| self.passages().contains(&posting.passage))
        };
        searched.iter().filter(|(_, postings)| has(postings)).fold(0, |terms, (term, _)| terms | 1 << term)
    }

    fn facts(&self, fetched: &Fetched, searched: &[(usize, &[Posting])]) -> Facts {
        let passages = self.cuts.iter().zip(self.passages()).map(|(cut, passage)| {
            let count = |&(term, postings): &(usize, &[Posting])| {
                let at = postings.binary_search_by_key(&passage, |posting| posting.passage).ok()?;
                Some((term, postings[at].count.into()))
            };
            PassageFacts {
                bytes: cut.bytes.clone(),
                length: cut.length,
                counts: searched.iter().filter_map(count).collect(),
                vector: fetched.vectors.get(&passage).and_then(|(_, vector)| vector.clone()),
            }
        });
        Facts {
            handle: Handle(self.serial as u64),
            traits: self.traits,
            passages: passages.collect(),
            ..Facts::default()
        }
    }
}
