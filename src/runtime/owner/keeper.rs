//! The owner's own thread: periodic chores, and the end of the role.

use std::{
    io, mem,
    sync::{Arc, mpsc::Receiver},
    thread,
    time::{Duration, Instant},
};

use super::{
    Crashes, Ending, OwnerLock, Shared, Tenure, connection, older, socket::Listener, stall_marker,
    start_detached, succession,
};

/// Short enough that a turn is synced within a second, and that a hook outwaits a deleted socket.
const TICK: Duration = Duration::from_millis(500);
/// How long requests in progress get when nothing sets a deadline. A hosted hook's default timeout fits.
const FINISH_REQUESTS: Duration = Duration::from_millis(1200);
/// A last turn is embedded sooner than a successor could start.
const FINISH_WORK: Duration = Duration::from_millis(60);

pub(super) struct Keeper {
    shared: Arc<Shared>,
    lock: OwnerLock,
    tenure: Tenure,
    listener: Listener,
    started: Instant,
}

impl Keeper {
    pub fn new(shared: Arc<Shared>, lock: OwnerLock, tenure: Tenure) -> io::Result<Self> {
        if succession::is_taking_over(&shared.home)
            && let Some(pid) = lock.last_signer().filter(|&pid| pid != std::process::id())
        {
            older::note(&shared.home, pid);
        }
        lock.sign();
        let _ = Crashes::expect_last_words(&shared.home);
        Ok(Self { listener: listen(&shared)?, shared, lock, tenure, started: Instant::now() })
    }

    pub fn run(mut self, endings: &Receiver<Ending>) {
        tracing::info!(pid = std::process::id(), tenure = ?self.tenure, "became the owner");
        let ending = loop {
            if !self.lock.is_valid() {
                break Ending::Yield;
            }
            self.do_chores();
            if let Ok(ending) = endings.recv_timeout(TICK) {
                break ending;
            }
            if self.is_idle() {
                break Ending::Yield;
            }
        };
        self.end(ending);
    }

    fn do_chores(&mut self) {
        if !self.listener.is_reachable() {
            match listen(&self.shared) {
                Ok(listener) => self.listener = listener,
                Err(error) => tracing::warn!(%error, "can't bind the socket again"),
            }
        }
        self.shared.store.tick();
        stall_marker(&self.shared.home).clear();
        self.shared.hooks.tidy(&self.shared.config.current().hooks);
    }

    fn is_idle(&self) -> bool {
        let idle = Duration::from_secs(self.shared.config.current().owner.idle_seconds);
        let waited = match (self.tenure, self.shared.connections.last_used()) {
            (Tenure::Guest | Tenure::Foreground, _) => false,
            (Tenure::Successor, None) => true,
            (_, last_used) => last_used.unwrap_or(self.started).elapsed() >= idle,
        };
        waited
            && !self.shared.connections.is_busy()
            && !self.shared.store.has_work()
            && !older::any_runs(&self.shared.home)
    }

    fn end(self, ending: Ending) {
        let Self { shared, lock, tenure, listener, .. } = self;
        tracing::info!(pid = std::process::id(), ?ending, "giving up the role");
        drop(listener);
        let deadline = match ending {
            Ending::Exit(deadline) => deadline,
            Ending::Yield => Instant::now() + FINISH_REQUESTS,
        };
        shared.connections.refuse_new_requests();
        wait_until(deadline, || !shared.connections.is_busy());
        shared.hooks.shut_down();
        if lock.is_valid() {
            Crashes::note_orderly_end(&shared.home);
        }
        if let (Ending::Yield, Tenure::Guest) = (ending, tenure) {
            shared.store.release();
            drop(lock);
            return shared.connections.close_all();
        }
        let hands_over = matches!(ending, Ending::Exit(_)) && tenure == Tenure::Guest && {
            older::any_runs(&shared.home)
                || !wait_until(deadline.min(Instant::now() + FINISH_WORK), || !shared.store.has_work())
        };
        shared.store.sync();
        if !hands_over {
            // The lock must last as long as fjall's own, which the exit releases.
            mem::forget(lock);
        } else if let Err(error) = start_detached(&shared.home, lock, Tenure::Successor) {
            tracing::warn!(%error, "can't start a successor; the next owner finishes the work");
        }
        // Dropping the store would wait for fjall.
        mem::forget(shared);
    }
}

fn listen(shared: &Arc<Shared>) -> io::Result<Listener> {
    let served = shared.clone();
    let listener = Listener::bind(&shared.home, move |stream| connection::serve(&served, stream))?;
    shared.socket.lock().clone_from(&listener.path);
    Ok(listener)
}

/// Returns whether it held before the deadline.
fn wait_until(deadline: Instant, holds: impl Fn() -> bool) -> bool {
    while !holds() {
        if Instant::now() >= deadline {
            return false;
        }
        thread::sleep(Duration::from_millis(1));
    }
    true
}
