//! Capture, recall, and the logic between them and a back end. [`Service`] is the one handler of requests; each
//! file here adds the operations of its name.

mod above;
pub mod backend;
pub mod block;
mod briefing;
mod candidates;
pub mod capture;
mod excerpt;
mod file_notes;
mod forget;
mod graph;
mod inject;
mod injection_log;
mod intake;
mod notice;
mod observe;
mod pins;
mod read;
pub mod recall;
mod recording;
mod registry;
mod replacement;
mod rights;
mod rules;
mod selection;
mod sight;
mod state;
mod sweep;
pub mod thread;
mod transfer;
mod upgrade;
mod view;
mod wording;

use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use self::{
    backend::{Lock, Records, Result, Transaction},
    recall::{ModelChoice, Search},
};
pub use self::{
    excerpt::turn_in,
    forget::erase_verdicts,
    intake::MAX_TEXT_BYTES,
    read::SEE_THE_HOST,
    registry::{GLOBAL_NAME, KnownProject},
    sight::{Label, Sight},
    transfer::transfer,
};
use crate::{
    base::config::{Config, Home},
    protocol::{Answer, Code, Operation, Refusal, Request, answer},
};

/// For a request that does not say how long its sender waits.
const USUAL_WAIT: Duration = Duration::from_secs(5);

/// A back end, and the model.
pub struct Service {
    records: Box<dyn Records>,
    search: Search,
    home: Home,
    next_sweep: Mutex<Timestamp>,
}

impl Service {
    /// Opens or creates the store that `home` names. The model loads in the background. While a database is out of
    /// reach, this and every request fail with `Code::Unavailable`; an open service then recovers by itself.
    pub fn open(home: &Home, config: &Config) -> Result<Self> {
        home.create().map_err(|error| {
            Refusal::new(Code::StoreUnavailable, format!("can't create {}: {error}", home.state.display()))
        })?;
        let (records, passages) = match &home.database {
            Some(url) => {
                let model = ModelChoice::named(config.model.as_deref())
                    .map_err(|error| Refusal::new(Code::StoreUnavailable, error.to_string()))?;
                backend::postgres::open(&url.0, &model.space)?
            }
            None => backend::embedded::open(&home.state)?,
        };
        let search = Search::open(&home.models, config.model.as_deref(), passages);
        let next_sweep = (Timestamp::now() + sweep::FIRST_AFTER).into();
        let service = Self { records, search, home: home.clone(), next_sweep };
        if let Err(refusal) = upgrade::run(&*service.records, home) {
            service.close();
            return Err(refusal);
        }
        Ok(service)
    }

    /// Answers one request. Many threads may call this. `config` is the current one, and may name a new model.
    /// After `Code::StoreUnavailable`, only a newly opened service is of use.
    pub fn handle(&self, config: &Config, request: Request) -> Answer {
        let Request { operation, scope, sending } = request;
        let deadline =
            Instant::now() + sending.wait_ms.map_or(USUAL_WAIT, |ms| Duration::from_millis(ms.min(1 << 20)));
        self.search.use_model(config.model.as_deref());
        self.records.refresh()?;
        let view = self.view(config, scope, &operation, deadline)?;
        match operation {
            Operation::Observe(observation) => {
                answer(&self.observe(view, observation, sending.is_spooled)?)
            }
            Operation::Remember(note) => answer(&self.remember(view, note)?),
            Operation::Import { memories } => answer(&self.import(view, memories)?),
            Operation::Pin { id, pinned } => answer(&self.pin(&view, &id, pinned)?),
            Operation::Restore { id } => answer(&self.restore(&view, &id)?),
            Operation::Forget(forget) => answer(&self.forget(&view, &forget)?),
            Operation::Bury { ids } => answer(&self.bury(&ids, true)?),
            Operation::Unbury { ids } => answer(&self.bury(&ids, false)?),
            Operation::Tombstones { after } => answer(&self.read()?.tombstones(after)?),
            Operation::Recall(recall) => answer(&self.recall(&view, &recall)?),
            Operation::Match(query) => answer(&self.nearest(&view, &query)?),
            Operation::List(list) => answer(&self.list(&view, &list)?),
            Operation::Show { id } => answer(&self.show(&view, &id)?),
            Operation::Graph(around) => answer(&self.graph(&view, &around)?),
            Operation::Projects {} => answer(&self.projects(&view)?),
            Operation::Injections { limit } => answer(&self.injections(&view, limit)?),
            Operation::Stats {} => answer(&self.stats(&view)?),
        }
    }

    /// For what a door keeps beside the memories.
    pub fn records(&self) -> &dyn Records {
        &*self.records
    }

    /// Syncs recent turns and expires sessions. The owner calls this twice a second; idle, it costs nothing.
    pub fn tick(&self) {
        self.records.tick();
        let (now, mut next_sweep) = (Timestamp::now(), self.next_sweep.lock());
        if now >= *next_sweep {
            *next_sweep = now + sweep::EVERY;
            if let Err(error) = sweep::run(&*self.records, now) {
                tracing::error!(%error, "can't expire old sessions");
            }
        }
    }

    /// Whether background work remains that could go on now, such as embedding.
    pub fn has_work(&self) -> bool {
        self.records.has_work() || (self.read().is_ok() && self.search.has_work())
    }

    /// Puts all that was acknowledged on the disk, for a process that is about to exit without `close`.
    pub fn sync(&self) {
        if let Err(error) = self.records.sync() {
            tracing::error!(%error, "can't sync the store");
        }
    }

    /// Stops background work and releases the store, so that another process can open it at once.
    pub fn close(self) {
        drop(self.search);
        self.records.close();
    }

    fn read(&self) -> Result<Box<dyn Transaction + '_>> {
        self.records.begin(Lock::None)
    }

    /// Commits what someone asked for, which must outlive a power cut.
    fn commit_to_disk(&self, transaction: Box<dyn Transaction + '_>) -> Result<()> {
        transaction.commit()?;
        self.records.sync()
    }
}
