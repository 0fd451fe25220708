//! Finds memories: embedding, the vector and keyword indexes, and ranking. The indexes are caches of a
//! [`Source`], and nothing here knows how that is stored.

mod embed;
mod language;
mod priority;

use std::{collections::HashSet, io, path::Path, sync::Arc};

use crate::protocol::{Explanation, Hit, Memory, MemoryId, ModelState, ProjectNumber};

pub use embed::{fetch_model, model_problem};

/// A memory's place in its project, from 1, in order of arrival. Never used twice.
pub type Serial = u64;

/// The truth that the indexes follow. A memory's text never changes; its flags may.
pub trait Source: Send + Sync {
    /// Every project, with the last serial that it has handed out.
    fn projects(&self) -> io::Result<Vec<(ProjectNumber, Serial)>>;
    /// The last serial that the project has handed out, or 0. Cheap.
    fn last_serial(&self, project: ProjectNumber) -> Serial;
    /// Up to `limit` memories after `serial`, in order.
    fn after(
        &self,
        project: ProjectNumber,
        serial: Serial,
        limit: usize,
    ) -> io::Result<Vec<(Serial, Memory)>>;
    /// `None` once it is erased.
    fn get(&self, project: ProjectNumber, serial: Serial) -> io::Result<Option<Memory>>;
}

/// What to look for.
#[derive(Debug, Clone)]
pub struct Query<'a> {
    /// Raw, perhaps with pasted logs, and of any length.
    pub text: &'a str,
    pub projects: &'a [ProjectNumber],
    pub limit: usize,
    /// A prompt waits for this, so it must be quick, and only hits worth injecting are returned.
    pub for_injection: bool,
    pub branch: Option<&'a str>,
    pub area: Option<&'a str>,
    /// "Now", for dates that the text names.
    pub time: jiff::Timestamp,
    /// What the session already has before its eyes. These keep their rank, so that no weaker match takes
    /// their place, and are then left out.
    pub seen: &'a HashSet<MemoryId>,
}

#[derive(Debug, Clone, Default)]
pub struct SearchStatus {
    pub model: String,
    pub model_state: ModelState,
    /// Memories that wait to be embedded.
    pub backlog: u64,
    pub indexing: bool,
}

/// The indexes of all projects, the model, and the thread that embeds and seals in the background.
pub struct Search {
    source: Arc<dyn Source>,
}

impl Search {
    /// Returns at once. `folder` holds the caches, and may be missing or damaged.
    pub fn open(_folder: &Path, _models: &Path, _model: Option<&str>, source: Arc<dyn Source>) -> Self {
        Self { source }
    }

    /// Switches to another model, if it is one. Cheap otherwise.
    pub fn use_model(&self, _model: Option<&str>) {}

    /// Tells that the source has new memories. Returns at once; the next `find` sees them.
    pub fn changed(&self, _project: ProjectNumber) {}

    /// Takes erased memories out, and returns when nothing of their text is left in the caches.
    pub fn erase(&self, _project: ProjectNumber, _serials: &[Serial]) -> io::Result<()> {
        Ok(())
    }

    /// Best first, each with its explanation. Leaves out what is not recallable.
    pub fn find(&self, query: &Query<'_>) -> io::Result<Vec<Hit>> {
        // UNBUILT: any shared long word, for the other modules' tests.
        let mut hits = Vec::new();
        for &project in query.projects {
            for (_, memory) in self.source.after(project, 0, usize::MAX)? {
                let shares =
                    query.text.split_whitespace().any(|word| word.len() > 4 && memory.text.contains(word));
                if shares && memory.is_recallable() && !query.seen.contains(&memory.id) {
                    let explanation = Some(Explanation::default());
                    hits.push(Hit { passage: memory.text.clone(), memory, score: 1.0, explanation });
                }
            }
        }
        hits.truncate(query.limit);
        Ok(hits)
    }

    /// The nearest memories by plain cosine, best first. Fails without a model.
    pub fn nearest(
        &self,
        _text: &str,
        _projects: &[ProjectNumber],
        _limit: usize,
    ) -> io::Result<Vec<(Memory, f32)>> {
        Ok(Vec::new())
    }

    pub fn status(&self) -> SearchStatus {
        SearchStatus::default()
    }

    /// Whether embedding or sealing remains that could go on now.
    pub fn has_work(&self) -> bool {
        false
    }

    /// Stops background work within about 50 ms. Afterwards nothing holds the source or writes to the folder.
    pub fn close(self) {}
}
