//! A gateway's own hold on a database. It spools nothing and locks nothing in its home: what can't be stored now
//! is refused, and the client keeps it.

use std::{sync::OnceLock, thread, time::Duration};

use parking_lot::Mutex;

use crate::{
    base::{
        config::{DatabaseUrl, Home, LiveConfig},
        logging::contain_panic,
    },
    memory::{
        Service,
        backend::{Records, Result},
    },
    protocol::{Answer, Code, Refusal, Request},
};

const TICK: Duration = Duration::from_millis(500);

pub struct Database {
    home: Home,

    config: LiveConfig,
    /// Empty until the database has answered once. From then on the back end connects again by itself.
    service: OnceLock<Service>,
    /// The fault that the operator was last told of.
    fault: Mutex<Option<Refusal>>,
    tell: fn(&str),
}

impl Database {
    /// A few more than it has connections. Each thread keeps the memory of its largest search.
    pub const THREADS: usize = 12;

    /// A database that is down is no error, since it may come up. `tell` hears when it goes and comes.
    pub fn open(home: &Home, url: &DatabaseUrl, tell: fn(&str)) -> Result<Self> {
        let config = LiveConfig::new(home.config_file.clone());
        let database = Self {
            home: Home { database: Some(url.clone()), ..home.clone() },
            config,
            service: OnceLock::new(),
            fault: Mutex::default(),
            tell,
        };
        database.tick().map(|()| database)
    }

    /// Does the chores for ever, unless the database's first answer is a refusal that waiting will not mend.
    pub fn keep(&self) -> Refusal {
        loop {
            thread::sleep(TICK);
            if let Err(refusal) = self.tick() {
                return refusal;
            }
        }
    }

    pub fn handle(&self, request: Request) -> Answer {
        contain_panic(|| self.service()?.handle(&self.config.current(), request))
    }

    pub fn records(&self) -> Result<&dyn Records> {
        self.service().map(Service::records)
    }

    /// Asks the database itself.
    pub fn check(&self) -> Result<()> {
        self.records()?.refresh()
    }

    fn service(&self) -> Result<&Service> {
        self.service.get().ok_or_else(|| Refusal::new(Code::Unavailable, "the database has not answered yet"))
    }

    fn tick(&self) -> Result<()> {
        let state = match self.service.get() {
            Some(service) => contain_panic(|| self.check().map(|()| service.tick())),
            None => match Service::open(&self.home, &self.config.current()) {
                Err(refusal) if refusal.code != Code::Unavailable => return Err(refusal),
                opened => opened.map(|service| _ = self.service.set(service)),
            },
        };
        self.report(state.err());
        Ok(())
    }

    fn report(&self, fault: Option<Refusal>) {
        let mut told = self.fault.lock();
        if *told == fault {
            return;
        }
        let news = match &fault {
            Some(refusal) => format!("Answering 503 until this is over: {refusal}"),
            None => "The database answers.".to_owned(),
        };
        tracing::warn!("{news}");
        (self.tell)(&news);
        *told = fault;
    }
}
