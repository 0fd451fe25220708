//! Holds one model, and gets it ready in the background.

use std::{
    io,
    path::Path,
    sync::{Arc, OnceLock, Weak},
    thread::{self, Thread},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use super::{Embedder, ModelChoice, check_runtime, download};
use crate::{base::logging::unless_it_panics, protocol::ModelState};

/// A model that is loading, ready or out of reach. Dropping it ends the attempts to get it.
#[derive(Default)]
pub struct ModelSlot {
    state: Mutex<(ModelState, Option<Arc<Embedder>>)>,
    changed: Condvar,
    waiter: OnceLock<Thread>,
}

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

impl ModelSlot {
    pub fn start(models: &Path, choice: io::Result<ModelChoice>) -> Arc<Self> {
        let slot = Arc::new(Self::default());
        let started = choice.and_then(|choice| {
            let (slot, models) = (Arc::downgrade(&slot), models.to_owned());
            thread::Builder::new().name("model".into()).spawn(move || load_patiently(&slot, &models, &choice))
        });
        if let Err(problem) = started {
            slot.set(ModelState::Unavailable(problem.to_string()), None);
        }
        slot
    }

    pub fn wake_when_ready(&self, thread: Thread) {
        self.waiter.get_or_init(|| thread);
    }

    pub fn state(&self) -> ModelState {
        self.state.lock().0.clone()
    }

    /// The model, if it is ready by the deadline. Waits for the disk, but never for a download.
    pub fn ready_by(&self, deadline: Instant) -> Option<Arc<Embedder>> {
        let mut state = self.state.lock();
        self.changed.wait_while_until(&mut state, |state| state.0 == ModelState::Loading, deadline);
        state.1.clone()
    }

    fn set(&self, state: ModelState, embedder: Option<Arc<Embedder>>) {
        *self.state.lock() = (state, embedder);
        self.changed.notify_all();
        self.waiter.get().map(Thread::unpark);
    }
}

/// Tries until the model is ready, or nobody wants it any more.
fn load_patiently(slot: &Weak<ModelSlot>, models: &Path, choice: &ModelChoice) {
    let mut pause = FIRST_PAUSE;
    while slot.strong_count() > 0 {
        let attempt =
            unless_it_panics("the model's files could not be loaded", || load_or_fetch(slot, models, choice));
        match (slot.upgrade(), attempt) {
            (None, _) => return,
            (Some(slot), Ok(embedder)) => return slot.set(ModelState::Ready, Some(Arc::new(embedder))),
            (Some(slot), Err(problem)) => {
                tracing::warn!(%problem, "recall goes by keywords alone");
                slot.set(ModelState::Unavailable(problem.to_string()), None);
            }
        }
        // The pause ends early if the files turn up, from another process or by hand.
        let present = || choice.locate(models).is_ok();
        let (before, end) = (present(), Instant::now() + pause);
        while Instant::now() < end && slot.strong_count() > 0 && present() == before {
            thread::sleep(FIRST_PAUSE);
        }
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

fn load_or_fetch(slot: &Weak<ModelSlot>, models: &Path, choice: &ModelChoice) -> io::Result<Embedder> {
    check_runtime(choice)?;
    Embedder::load(models, choice).or_else(|_| {
        // During a retry the state keeps the reason, so that the user is not told anew each time.
        if let Some(slot) = slot.upgrade().filter(|slot| slot.state() == ModelState::Loading) {
            slot.set(ModelState::Downloading, None);
        }
        download::fetch(models, choice)?;
        Embedder::load(models, choice)
    })
}
