//! Finds memories: language, embedding and ranking. It sees a back end only through [`Passages`].

mod embed;
mod find;
mod language;
mod rank;
mod vector;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use parking_lot::RwLock;

use self::embed::Worker;
pub use self::{
    embed::{Embedder, ModelChoice, fetch_model, model_problem},
    language::{
        Analyzer, Answered, FollowUp, Phrases, Request, Said, Traits, agrees_to_a_denial, concedes,
        files_named, follow_up, is_stop_word, offers, passages, past_filler, reports_back, sentence_features,
        sentences, title,
    },
    rank::{Bm25, is_an_aside},
    vector::{Vector, products, unit},
};
use super::{Sight, backend::Passages};
use crate::protocol::{Hit, ModelState, ProjectNumber};

/// What to look for.
#[derive(Debug, Clone)]
pub struct Query<'a> {
    /// Raw, perhaps with pasted logs, and of any length.
    pub text: &'a str,
    pub projects: &'a [ProjectNumber],
    pub sight: &'a Sight,
    pub limit: usize,
    /// A prompt waits for this, so it must be quick, and only hits worth injecting are returned.
    pub for_injection: bool,
    /// The model reads only the gist of a long text.
    pub as_prompt: bool,
    /// The session has had turns already, so the model knows more and lacks less.
    pub is_mid_session: bool,
    pub branch: Option<&'a str>,
    pub area: Option<&'a str>,
    /// "Now", for dates that the text names.
    pub time: jiff::Timestamp,
    /// When the caller stops waiting. The search goes without what is not ready well before then.
    pub deadline: Instant,
}

#[derive(Debug, Clone, Default)]
pub struct Found {
    /// Best first, each with its explanation.
    pub hits: Vec<Hit>,
    /// If there is no hit, one sentence on why. It quotes no memory and no prompt.
    pub silence: Option<&'static str>,
}

#[derive(Debug, Clone, Default)]
pub struct SearchStatus {
    pub model: String,
    pub model_state: ModelState,
    /// Memories that wait to be embedded.
    pub backlog: u64,
    pub indexing: bool,
}

/// Searches a back end, and embeds its backlog in the background. Dropped, it stops within about 50 ms.
pub struct Search {
    models: PathBuf,
    passages: Arc<dyn Passages>,
    /// A search holds the lock, so that it sees one model's vectors.
    worker: RwLock<Worker>,
}

impl Search {
    /// Returns at once. `model` is as the config names it, and loads from `models` in the background.
    pub fn open(models: &Path, model: Option<&str>, passages: Arc<dyn Passages>) -> Self {
        let worker = RwLock::new(Worker::start(models, model, &passages));
        Self { models: models.to_owned(), passages, worker }
    }

    /// Switches to another model, if it is one. Cheap otherwise.
    pub fn use_model(&self, model: Option<&str>) {
        if self.worker.read().configured.as_deref() == model {
            return;
        }
        let mut worker = self.worker.write();
        if worker.configured.as_deref() != model {
            worker.stop();
            *worker = Worker::start(&self.models, model, &self.passages);
        }
    }

    /// Cheap, unlike `status`.
    pub fn model_state(&self) -> ModelState {
        self.worker.read().model.state()
    }

    pub fn status(&self) -> SearchStatus {
        let (worker, progress) = (self.worker.read(), self.passages.progress());
        SearchStatus {
            model: worker.configured.clone().unwrap_or_else(|| ModelChoice::default().name),
            model_state: worker.model.state(),
            backlog: progress.backlog,
            indexing: progress.indexing,
        }
    }

    /// Whether embedding or indexing remains that could go on now.
    pub fn has_work(&self) -> bool {
        let status = self.status();
        status.indexing || (status.backlog > 0 && !matches!(status.model_state, ModelState::Unavailable(_)))
    }
}
