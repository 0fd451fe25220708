//! What recall needs of a back end, which only keeps and finds. How a memory is cut into passages and terms, and
//! how those are scored, it takes from [`recall`](crate::memory::recall).

use std::{io, ops::Range, thread::Thread, time::Instant};

use crate::{
    memory::{
        Sight,
        recall::{Bm25, Traits, Vector},
    },
    protocol::{Memory, ProjectNumber},
};

/// The passages of all memories, with their terms and vectors.
pub trait Passages: Send + Sync {
    /// Names the model whose vectors are kept and found from now on.
    fn use_model(&self, space: &VectorSpace) -> io::Result<()>;

    /// Starts a search of one project. `None` if it has no memories.
    fn read(
        &self,
        project: ProjectNumber,
        sight: &Sight,
        patience: Patience,
    ) -> io::Result<Option<Box<dyn Reading + '_>>>;

    /// Some passages that have no vector: those of short memories first, and then the newest. A back end that
    /// several processes share should give each of them different ones.
    fn backlog(&self, limit: usize) -> io::Result<Vec<Unembedded>>;

    /// Has this thread unparked whenever the backlog may have grown.
    fn wake_for_backlog(&self, worker: Thread);

    /// Takes the passage off the backlog. Without a vector it failed, and is tried again much later. Keeps nothing
    /// for a passage that was erased meanwhile.
    fn keep_vector(&self, passage: &Unembedded, vector: Option<&Vector>) -> io::Result<()>;

    fn progress(&self) -> Progress;
}

/// One project as one reader may see it; each call is one round trip. A memory that is hidden, replaced or out of
/// the reader's sight is left out before any limit. It is in no count, and is nobody's neighbour.
pub trait Reading {
    /// Announces the next `candidates`, so that a distant back end can search its vectors meanwhile.
    fn expect_candidates(&self, _vector: Option<&Vector>, _depth: usize) {}

    fn statistics(&self, terms: &[&str]) -> io::Result<Statistics>;

    /// The best `depth` passages by terms, and by cosine.
    fn candidates(&self, bm25: &Bm25, vector: Option<&Vector>, depth: usize) -> io::Result<Candidates>;

    /// About `memories`, and about those just before and after each of `around` in its session; each once.
    fn facts(&self, bm25: &Bm25, memories: &[Handle], around: &[Handle]) -> io::Result<Vec<Facts>>;

    /// In the same order, with `None` for one that is gone.
    fn memories(&self, handles: &[Handle]) -> io::Result<Vec<Option<Memory>>>;

    /// Of the `count` passages of short memories that arrived last, those without a vector, latest first.
    fn latest_unembedded(&self, count: usize) -> io::Result<Vec<Unembedded>>;
}

/// A memory of up to this many bytes is short.
pub const SHORT_MEMORY: usize = 8000;
/// How many memories on either side are near one in its session.
pub const NEARBY: usize = 2;
/// About how many passages stand for a project in its mean vector.
pub const SAMPLE: usize = 256;

/// What a back end keeps in place of a term. It is FNV-1a, and stored, so it must not change.
pub fn term_hash(term: &str) -> u64 {
    term.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Names a memory within its project. All that it tells is that a greater one arrived later.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle(pub(super) u64);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VectorSpace {
    pub model: String,
    pub dimensions: usize,
}

/// How long a search can wait for a back end whose indexes lag behind its memories.
#[derive(Debug, Clone, Copy)]
pub struct Patience {
    pub until: Instant,
    /// Also for a bulk of new memories, and not just for a few.
    pub for_bulk: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Statistics {
    pub passages: usize,
    /// Of a passage, in terms.
    pub mean_length: f32,
    /// For each term that was asked about, the passages that have it.
    pub frequencies: Vec<usize>,
    /// The sum of the vectors of an even sample of passages, and how many those are.
    pub sample_sum: Vec<f32>,
    pub sample_size: usize,
}

/// The memory and the vector of each passage, best first.
#[derive(Debug, Clone, Default)]
pub struct Candidates {
    pub by_terms: Vec<(Handle, Option<Vector>)>,
    pub by_vector: Vec<(Handle, Option<Vector>)>,
}

/// What is kept about one memory.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    pub handle: Handle,
    pub traits: Traits,
    pub passages: Vec<PassageFacts>,
    /// The memory before it in its session. Its own neighbours are not given.
    pub previous: Option<Box<Facts>>,
    /// A bit for each of the query's terms that one of the [`NEARBY`] memories has.
    pub terms_nearby: u64,
}

#[derive(Debug, Clone, Default)]
pub struct PassageFacts {
    /// Of the memory's text.
    pub bytes: Range<usize>,
    /// In terms.
    pub length: u32,
    /// The query's terms that it has, by number, and how often.
    pub counts: Vec<(usize, u32)>,
    pub vector: Option<Vector>,
}

#[derive(Debug, Clone)]
pub struct Unembedded {
    pub project: ProjectNumber,
    pub memory: Handle,
    /// Which of the memory's passages it is, from 0.
    pub number: usize,
    pub text: String,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    /// Memories that wait to be embedded.
    pub backlog: u64,
    /// Whether the back end has work of its own left.
    pub indexing: bool,
}
