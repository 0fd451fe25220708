//! Gives passages their vectors: the backlog in the background, and the very latest on a search's own thread.

use std::{
    cell::LazyCell,
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::{Mutex, RwLock};

use super::{Embedder, ModelChoice, priority::LowPriority, slot::ModelSlot};
use crate::{
    base::logging::unless_it_panics,
    memory::{
        backend::{Passages, Patience, Reading, Unembedded},
        recall::Vector,
    },
};

/// How many passages the background takes from the backlog at once.
const BATCH: usize = 16;
/// The longest pause for searches, so that a steady stream of them can't stop the backlog.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// A search embeds only among this many of a project's latest passages. A prompt waits for fewer than a person.
const LATEST_FOR_A_PROMPT: usize = 16;
const LATEST_FOR_A_PERSON: usize = 64;
/// Longer passages count as several, by this many bytes.
const SHORT_PASSAGE: usize = 150;
/// How long a search waits for another one that is embedding, before it goes without.
const TURN_PATIENCE: Duration = Duration::from_millis(10);

/// One model and its background thread, which ends when this is dropped.
pub struct Worker {
    /// As the config names the model.
    pub configured: Option<String>,
    pub model: Arc<ModelSlot>,
    /// Each search under way holds it for reading.
    searches: Arc<RwLock<()>>,
    /// Held by the one search that may embed.
    turn: Mutex<()>,
    stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Worker {
    pub fn start(models: &Path, configured: Option<&str>, passages: &Arc<dyn Passages>) -> Self {
        let choice = ModelChoice::named(configured);
        let accepted = passages.use_model(&choice.as_ref().cloned().unwrap_or_default().space);
        let model = ModelSlot::start(models, accepted.and(choice));
        let (searches, stopped) = (Arc::new(RwLock::new(())), Arc::new(AtomicBool::new(false)));
        let shared = (passages.clone(), model.clone(), searches.clone(), stopped.clone());
        let thread = thread::Builder::new()
            .name("embed".into())
            .spawn(move || work_off_backlog(&*shared.0, &shared.1, &shared.2, &shared.3))
            .inspect_err(|error| tracing::error!(%error, "nothing is embedded in the background"))
            .ok();
        Self {
            configured: configured.map(str::to_owned),
            model,
            searches,
            turn: Mutex::new(()),
            stopped,
            thread,
        }
    }

    /// The background leaves the cores to a search for as long as that holds the result.
    pub fn pause(&self) -> impl Sized {
        self.searches.read()
    }

    /// Lets a search find by meaning what was stored a moment ago.
    pub fn embed_latest<'a>(
        &self,
        embedder: &Embedder,
        passages: &dyn Passages,
        readings: impl Iterator<Item = &'a dyn Reading>,
        patience: Patience,
    ) -> io::Result<()> {
        let Some(_turn) = self.turn.try_lock_for(TURN_PATIENCE) else { return Ok(()) };
        let most = if patience.for_bulk { LATEST_FOR_A_PERSON } else { LATEST_FOR_A_PROMPT };
        let mut count = 0;
        for reading in readings {
            for passage in reading.latest_unembedded(most)? {
                count += passage.text.len().div_ceil(SHORT_PASSAGE);
                if count > most || Instant::now() >= patience.until {
                    return Ok(());
                }
                embed(embedder, passages, &passage, None)?;
            }
        }
        Ok(())
    }

    pub fn stop(&mut self) {
        self.stopped.store(true, Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

/// This thread has normal priority, since it takes locks that searches need. The model runs at low priority.
fn work_off_backlog(passages: &dyn Passages, model: &ModelSlot, searches: &RwLock<()>, stopped: &AtomicBool) {
    passages.wake_for_backlog(thread::current());
    model.wake_when_ready(thread::current());
    let low = LazyCell::new(LowPriority::start);
    let embed_a_batch = || {
        let Some(embedder) = model.ready_by(Instant::now()) else { return Ok(0) };
        let batch = passages.backlog(BATCH)?;
        for passage in batch.iter().take_while(|_| !stopped.load(Relaxed)) {
            let paused = Instant::now();
            while searches.is_locked() && paused.elapsed() < LONGEST_PAUSE {
                thread::sleep(Duration::from_millis(2));
            }
            embed(&embedder, passages, passage, low.as_ref().ok())?;
        }
        io::Result::Ok(batch.len())
    };
    while !stopped.load(Relaxed) {
        let count = embed_a_batch().inspect_err(|error| tracing::warn!(%error, "embedding has to wait"));
        if count.unwrap_or(0) == 0 && !stopped.load(Relaxed) {
            thread::park();
        }
    }
}

/// A passage that fails leaves the backlog too, so that it holds up no other.
fn embed(
    embedder: &Embedder,
    passages: &dyn Passages,
    passage: &Unembedded,
    low: Option<&LowPriority>,
) -> io::Result<()> {
    let vector = unless_it_panics("the model panicked", || embedder.passage(&passage.text, low))
        .inspect_err(|error| tracing::warn!(%error, "a passage was not embedded"));
    passages.keep_vector(passage, vector.ok().as_deref().map(Vector::of).as_ref())
}
