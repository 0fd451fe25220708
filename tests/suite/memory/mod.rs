//! The store and its service: sessions, lessons, forgetting, reach, damage, and the memory commands.

mod briefing;
mod commands;
mod crashes;
mod damage;
mod files;
mod forgetting;
mod lessons;
mod pins;
mod postgres;
mod reach;
mod rights;
mod rules;
mod sessions;
mod talk;
mod threads;
mod upgrade;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use tenter::{
    internal::{Config, DatabaseUrl, Home, Service, random_id},
    protocol::*,
};

use crate::support::Sandbox;

/// A service in this process, for requests that no command sends as they are needed here.
struct Open {
    service: Option<Service>,
    scope: Scope,
}

impl Open {
    fn new(sandbox: &Sandbox) -> Self {
        Self::try_new(sandbox).unwrap()
    }

    fn try_new(sandbox: &Sandbox) -> Result<Self, Refusal> {
        let (state, models) = (sandbox.home.clone(), sandbox.models.clone());
        let database = sandbox.database.as_ref().map(|database| DatabaseUrl(database.url.clone()));
        let home = Home { config_file: state.join("config.toml"), state, models, database };
        let service = Some(Service::open(&home, &Config::default())?);
        Ok(Self { service, scope: Scope::of(project("shop"), Author::Person) })
    }

    fn ask<T: DeserializeOwned>(&self, operation: Operation) -> Result<T, Refusal> {
        let request = Request::new(operation, self.scope.clone());
        read_answer(self.service.as_ref().unwrap().handle(&Config::default(), request))
    }

    fn remember(&self, text: &str) -> Memory {
        self.ask(Operation::Remember(Remember { text: text.into(), ..Remember::default() })).unwrap()
    }

    fn import(&self, memories: &[Memory]) -> Imported {
        self.ask(Operation::Import { memories: memories.to_vec() }).unwrap()
    }

    fn observe(&self, observation: &Observation) -> Option<String> {
        self.ask::<Outcome>(Operation::Observe(observation.clone())).unwrap().control.context
    }

    fn turn(&self, session: &str, question: &str, text: &str) {
        self.observe(&prompt(session, question));
        self.observe(&observation(session, Step::Answer { text: text.into() }));
    }

    /// Oldest first.
    fn memories(&self) -> Vec<Memory> {
        let (mut memories, mut after) = (Vec::new(), None);
        loop {
            let list = List { limit: Some(1000), after, oldest_first: true, ..List::default() };
            let page: Page = self.ask(Operation::List(list)).unwrap();
            memories.extend(page.memories);
            after = page.next;
            if after.is_none() {
                return memories;
            }
        }
    }

    fn texts(&self) -> Vec<String> {
        self.memories().into_iter().map(|memory| memory.text).collect()
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.service.take().unwrap().close();
    }
}

fn project(name: &str) -> Project {
    Project { name: name.into(), root: format!("/home/dev/{name}").into(), ..Project::default() }
}

fn observation(session: &str, step: Step) -> Observation {
    let (id, time, session) = (Digest(random_id().0), Timestamp::now(), session.to_owned());
    Observation {
        id,
        agent: Agent::Claude,
        session,
        time,
        record: true,
        context_limit: 10_000,
        step,
        turn: TurnFacts::default(),
    }
}

fn prompt(session: &str, text: &str) -> Observation {
    observation(session, Step::Prompt { text: text.into() })
}

fn event(kind: EventKind) -> Event {
    let (workspace, cwd) = (project("shop").root, project("shop").root.join("web"));
    Event {
        agent: Agent::Claude,
        session: "one".into(),
        workspace,
        cwd,
        time: Timestamp::now(),
        subagent: false,
        kind,
        turn: TurnFacts::default(),
    }
}

/// Hidden, so that nothing has to embed them.
fn filler(count: usize) -> Vec<Memory> {
    let line = |number| Memory {
        id: random_id(),
        text: format!("line {number}"),
        hidden: true,
        ..Memory::default()
    };
    (0..count).map(line).collect()
}

fn by_id(memory: &Memory) -> Forget {
    Forget { ids: vec![memory.id.short()], ..Forget::default() }
}
