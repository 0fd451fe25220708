//! Which rows of one chunk have which terms. A chunk is small enough to be copied whenever it gains or loses rows,
//! so that one compact structure serves for saved and fresh rows alike.

use std::iter;

use bytemuck::{Pod, Zeroable};

use crate::memory::backend::term_hash;

pub const CHUNK_ROWS: usize = 1 << (16 - COUNT_BITS);
/// A term counts up to 8 times in a passage. BM25 gives little for more.
const COUNT_BITS: u32 = 3;

#[derive(Default)]
pub struct Postings {
    /// Hashes, in order.
    terms: Vec<u64>,
    /// For each term, where its entries end.
    ends: Vec<u32>,
    entries: Vec<Posting>,
    /// For each row, how many terms it has.
    pub lengths: Vec<u16>,
    pub total_length: usize,
}

/// A row's offset in its chunk, and how often it has a term.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Posting(u16);

impl Postings {
    /// The rows that have the term, in order.
    pub fn of(&self, term: &str) -> &[Posting] {
        let (hash, terms) = (term_hash(term), &self.terms);
        // Hashes are spread evenly, so two guesses come close. A binary search would miss the cache at each step.
        let places =
            |from: u64| (((i128::from(hash) - i128::from(from)) * terms.len() as i128) >> 64) as isize;
        let first = places(0).cast_unsigned();
        let Some(&guessed) = terms.get(first) else { return &[] };
        let second = first.saturating_add_signed(places(guessed)).min(terms.len());
        let start = terms[..second].iter().rposition(|&other| other <= hash).unwrap_or(0);
        let found = (start..terms.len()).find(|&at| terms[at] >= hash).filter(|&at| terms[at] == hash);
        found.map_or(&[], |at| self.list(at))
    }

    /// With one more row for each text, whose terms are set apart by spaces.
    pub fn with(&self, texts: &[String]) -> Self {
        let mut grown = Self { lengths: self.lengths.clone(), ..Self::default() };
        let mut occurrences = Vec::new();
        for text in texts {
            let before = occurrences.len();
            occurrences.extend(text.split_whitespace().map(term_hash).zip(iter::repeat(grown.lengths.len())));
            grown.lengths.push((occurrences.len() - before).try_into().unwrap_or(u16::MAX));
        }
        occurrences.sort_unstable();
        grown.entries.reserve_exact(self.entries.len() + occurrences.len());
        let mut old = self.lists().peekable();
        for of_term in occurrences.chunk_by(|one, other| one.0 == other.0) {
            let term = of_term[0].0;
            while let Some((term, list)) = old.next_if(|(other, _)| *other <= term) {
                grown.push(term, list.iter().copied());
            }
            grown.push(term, of_term.chunk_by(PartialEq::eq).map(|same| Posting::new(same[0].1, same.len())));
        }
        old.for_each(|(term, list)| grown.push(term, list.iter().copied()));
        grown.finished()
    }

    /// With these rows emptied. A term that only they had is gone.
    pub fn without(&self, is_erased: impl Fn(usize) -> bool) -> Self {
        let lengths =
            self.lengths.iter().enumerate().map(|(at, &length)| if is_erased(at) { 0 } else { length });
        let mut rest = Self { lengths: lengths.collect(), ..Self::default() };
        for (term, list) in self.lists() {
            rest.push(term, list.iter().copied().filter(|posting| !is_erased(posting.offset())));
        }
        rest.finished()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        use bytemuck::cast_slice;
        let parts: [&[u8]; 4] = [
            cast_slice(&self.terms),
            cast_slice(&self.ends),
            cast_slice(&self.entries),
            cast_slice(&self.lengths),
        ];
        postcard::to_stdvec(&parts).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        fn read<T: Pod>(bytes: &[u8]) -> Vec<T> {
            bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
        }
        let [terms, ends, entries, lengths]: [&[u8]; 4] = postcard::from_bytes(bytes).ok()?;
        let (terms, ends, entries, lengths) = (read(terms), read(ends), read(entries), read(lengths));
        Some(Self { terms, ends, entries, lengths, total_length: 0 }.finished())
    }

    fn list(&self, at: usize) -> &[Posting] {
        &self.entries
            [at.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[at] as usize]
    }

    fn lists(&self) -> impl Iterator<Item = (u64, &[Posting])> {
        self.terms.iter().enumerate().map(|(at, &term)| (term, self.list(at)))
    }

    /// Terms must come in order. The last one may come again.
    fn push(&mut self, term: u64, postings: impl Iterator<Item = Posting>) {
        let before = self.entries.len();
        self.entries.extend(postings);
        if self.entries.len() > before {
            if self.terms.last() == Some(&term) {
                self.ends.pop();
            } else {
                self.terms.push(term);
            }
            self.ends.push(self.entries.len() as u32);
        }
    }

    fn finished(mut self) -> Self {
        self.total_length = self.lengths.iter().map(|&length| usize::from(length)).sum();
        self.terms.shrink_to_fit();
        self.ends.shrink_to_fit();
        self.entries.shrink_to_fit();
        self.lengths.shrink_to_fit();
        self
    }
}

impl Posting {
    fn new(offset: usize, count: usize) -> Self {
        Self((offset << COUNT_BITS | (count.min(1 << COUNT_BITS) - 1)) as u16)
    }

    pub fn offset(self) -> usize {
        usize::from(self.0 >> COUNT_BITS)
    }

    pub fn count(self) -> u32 {
        u32::from(self.0 % (1 << COUNT_BITS)) + 1
    }
}
