//! The owner's hold on memory: opened once, opened again after a disk fault, and fed from the spool first.

use std::{
    fs,
    io::{self, Write},
    mem,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, RwLock};

use super::leaving;
use crate::{
    base::{
        config::{Home, LiveConfig},
        logging::contain_panic,
    },
    memory::{Service, backend::embedded},
    protocol::{Answer, Author, Code, Operation, Refusal, Request, Scope, Stats, Step},
    runtime::spool::Spool,
};

/// How long a fault stands before the store is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// How long events wait for a store that is being created. That takes 74 syncs, and on a Mac each takes 20 ms.
const CREATION_WAIT: Duration = Duration::from_millis(250);

/// The counts that the last owner left, for a `status` that starts none.
pub fn last_stats(home: &Home) -> Option<Stats> {
    serde_json::from_slice(&fs::read(stats_path(home)).ok()?).ok()
}

/// Why the state folder can't be written now, such as a full or read-only disk.
pub fn disk_problem(home: &Home) -> Option<String> {
    let probe = tempfile::tempfile_in(&home.state).and_then(|mut file| file.write_all(&vec![1; 256 * 1024]));
    let error = probe.err().filter(|error| error.kind() != io::ErrorKind::NotFound)?;
    Some(format!("can't write in {}: {error}", home.state.display()))
}

pub(super) struct Store {
    home: Home,
    config: Arc<LiveConfig>,
    state: RwLock<State>,
    /// Held while draining, so that no live write overtakes a spooled one.
    spool: Mutex<Spool>,
    /// With the time at which the store was last tried.
    fault: Mutex<Option<(Refusal, Instant)>>,
    /// Until when events wait, while the store is being created and has nothing to recall.
    creating: Mutex<Option<Instant>>,
    created: Condvar,
}

enum State {
    Unopened,
    Open(Box<Service>),
    Released,
}

impl Store {
    pub fn new(home: Home, config: Arc<LiveConfig>) -> Self {
        let spool = Mutex::new(Spool::of_owner(&home));
        let is_new = home.database.is_none() && !embedded::exists(&home.state);
        let creating = Mutex::new(is_new.then(|| Instant::now() + CREATION_WAIT));
        let (state, fault) = (RwLock::new(State::Unopened), Mutex::default());
        Self { home, config, state, spool, fault, creating, created: Condvar::new() }
    }

    pub fn handle(&self, request: Request) -> Answer {
        if self.should_spool_for_now(&request) {
            return Err(Refusal::new(Code::Unavailable, "the store is being created"));
        }
        // A person may have just mended the cause of a fault.
        self.open_if_due(request.scope.author == Author::Person);
        match &*self.state.read() {
            State::Open(service) => match self.drain_spool(service, false) {
                Err(refusal) if request.operation.writes() => Err(refusal),
                _ => self.apply(service, request),
            },
            State::Unopened => {
                Err(self.fault.lock().as_ref().map_or_else(leaving, |(refusal, _)| refusal.clone()))
            }
            State::Released => Err(leaving()),
        }
    }

    /// The periodic work. It takes the locks that a request does, so its return shows that the store is not stuck.
    pub fn tick(&self) {
        // Only a request retries a fault, so that a broken store costs nothing while nobody asks.
        if self.problem().is_none() {
            self.open_if_due(false);
            if let State::Open(service) = &*self.state.read() {
                let _ = contain_panic(|| {
                    service.tick();
                    self.drain_spool(service, false)
                });
            }
        }
    }

    pub fn problem(&self) -> Option<String> {
        self.fault.lock().as_ref().map(|(refusal, _)| refusal.error.clone())
    }

    pub fn has_work(&self) -> bool {
        self.problem().is_none() && matches!(&*self.state.read(), State::Open(service) if service.has_work())
    }

    /// For a process that is about to exit: closing would wait for fjall, and gains nothing.
    pub fn sync(&self) {
        if let State::Open(service) = &*self.state.read() {
            service.sync();
            self.save_stats(service);
        }
    }

    /// Lets go of the store, so that another process can open it.
    pub fn release(&self) {
        if let State::Open(service) = mem::replace(&mut *self.state.write(), State::Released) {
            self.save_stats(&service);
            service.close();
        }
    }

    /// A store that is slow to be created has nothing to recall, so a hook loses nothing by spooling its step and
    /// going on. A gateway's client waits, since only its own next request would deliver its spool.
    fn should_spool_for_now(&self, request: &Request) -> bool {
        let (Operation::Observe(observation), None) = (&request.operation, &request.scope.bearer) else {
            return false;
        };
        let mut creating = self.creating.lock();
        if let Some(until) = *creating {
            self.created.wait_until(&mut creating, until);
        }
        let is_slow = creating.is_some();
        if matches!(observation.step, Step::Answer { .. }) {
            // From now on there is a turn to recall, which is worth the wait.
            *creating = None;
        }
        is_slow
    }

    /// Opens the store the first time, and again after a fault: `at_once`, or when that has stood for a while.
    fn open_if_due(&self, at_once: bool) {
        let is_due = |state: &State| match (state, &*self.fault.lock()) {
            (State::Released, _) | (State::Open(_), None) => false,
            (State::Unopened, None) => true,
            (_, Some((_, tried))) => at_once || tried.elapsed() >= RETRY_AFTER,
        };
        if !is_due(&self.state.read()) {
            return;
        }
        let mut state = self.state.write();
        if !is_due(&state) {
            return;
        }
        // fjall refuses all writes after one has failed, but while the disk is full it still reads.
        if matches!(*state, State::Open(_)) && disk_problem(&self.home).is_some() {
            return self.fault.lock().iter_mut().for_each(|(_, tried)| *tried = Instant::now());
        }
        if let State::Open(service) = mem::replace(&mut *state, State::Unopened) {
            service.close();
        }
        match contain_panic(|| Service::open(&self.home, &self.config.current())) {
            Ok(service) => {
                *self.fault.lock() = None;
                // A restart or an upgrade may have mended what made a write fail.
                let _ = self.drain_spool(&service, true);
                *state = State::Open(Box::new(service));
            }
            Err(refusal) => self.note_fault(Refusal { code: Code::StoreUnavailable, ..refusal }),
        }
        *self.creating.lock() = None;
        self.created.notify_all();
    }

    fn drain_spool(&self, service: &Service, with_set_aside: bool) -> Result<(), Refusal> {
        self.spool.lock().drain(with_set_aside, |request| self.apply(service, request))
    }

    fn apply(&self, service: &Service, request: Request) -> Answer {
        let answer = contain_panic(|| service.handle(&self.config.current(), request));
        if let Err(refusal @ Refusal { code: Code::StoreUnavailable, .. }) = &answer
            && self.problem().is_none()
        {
            self.note_fault(refusal.clone());
        }
        answer
    }

    fn note_fault(&self, refusal: Refusal) {
        if self.problem().as_ref() != Some(&refusal.error) {
            tracing::error!(%refusal, "the store is unavailable");
        }
        *self.fault.lock() = Some((refusal, Instant::now()));
    }

    fn save_stats(&self, service: &Service) {
        let request = Request::new(Operation::Stats {}, Scope::everything());
        if let Ok(stats) = service.handle(&self.config.current(), request) {
            let _ = fs::write(stats_path(&self.home), stats.get());
        }
    }
}

fn stats_path(home: &Home) -> PathBuf {
    home.owner_file("stats.json")
}
