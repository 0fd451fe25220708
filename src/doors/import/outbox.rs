//! Sends memories to the owner, in batches small enough that a hook never waits long behind one.

use std::{
    panic,
    sync::mpsc::{self, SyncSender},
    thread,
};

use anyhow::Result;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{Report, row::id_in};
use crate::{
    doors::shell_author,
    protocol::{
        Answer, Code, GLOBAL, Imported, Memory, MemoryId, Operation, Project, ProjectRef, Reach, Refusal,
        Request, Scope, read_answer,
    },
};

/// Carries a request to memory.
pub type Sender<'a> = &'a (dyn Fn(Request) -> Answer + Sync);

#[derive(Debug, Clone, PartialEq)]
pub enum Destination {
    Global,
    /// A memory that another project holds is skipped, and counted as known.
    Project(Project),
    /// A memory that another project holds is copied, under an id of its own.
    CopyInto(Project),
}

/// Holds a batch for each destination, since agents' sessions come in any order of projects.
/// A thread of its own sends them, so that reading goes on while the owner stores.
pub struct Outbox<'a> {
    send: Sender<'a>,
    /// Fetched when first needed.
    tombstones: Option<Vec<MemoryId>>,
    queue: SyncSender<Batch>,
    batches: Vec<Batch>,
    pub report: Report,
}

struct Batch {
    destination: Destination,
    /// Whether its memories come back even if they were forgotten.
    restores: bool,
    memories: Vec<Memory>,
    bytes: usize,
}

const MOST_BATCHES: usize = 32;
const MOST_MEMORIES: usize = 500;
const MOST_BYTES: usize = 512 * 1024;

impl<'a> Outbox<'a> {
    /// Lets `fill` add memories, and returns once all are stored.
    pub fn run(send: Sender<'a>, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<Report> {
        let (queue, batches) = mpsc::sync_channel(1);
        thread::scope(|scope| {
            let sender = scope.spawn(|| {
                batches.into_iter().map(|batch| deliver(send, batch)).collect::<Result<Vec<_>, _>>()
            });
            let mut outbox =
                Self { send, tombstones: None, queue, batches: Vec::new(), report: Report::default() };
            let filled = fill(&mut outbox)
                .and_then(|()| (0..outbox.batches.len()).try_for_each(|_| outbox.hand_over(0)));
            let Self { queue, mut report, .. } = outbox;
            drop(queue);
            let delivered = sender.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?;
            delivered.into_iter().for_each(|imported| report.count(imported));
            filled.map(|()| report)
        })
    }

    /// `earlier_ids` come from text with secrets in it, so they are compared here and never sent.
    pub fn add_unless_forgotten(
        &mut self,
        destination: &Destination,
        memory: Memory,
        earlier_ids: &[MemoryId],
    ) -> Result<()> {
        if self.tombstones.is_none() && !earlier_ids.is_empty() {
            self.tombstones = Some(tombstones(self.send)?);
        }
        let buried = self.tombstones.as_deref().unwrap_or_default();
        if earlier_ids.iter().any(|id| buried.binary_search(id).is_ok()) {
            self.report.forgotten += 1;
            return Ok(());
        }
        self.add(destination, memory, false)
    }

    pub fn bury(&mut self, ids: Vec<MemoryId>) -> Result<(), Refusal> {
        self.tombstones = None;
        if ids.is_empty() {
            return Ok(());
        }
        ask(self.send, Request::new(Operation::Bury { ids }, everything()))
    }

    pub fn add(&mut self, destination: &Destination, memory: Memory, restores: bool) -> Result<()> {
        let is_its = |batch: &Batch| batch.destination == *destination && batch.restores == restores;
        let place = self.batches.iter().position(is_its).unwrap_or_else(|| {
            let destination = destination.clone();
            self.batches.push(Batch { destination, restores, memories: Vec::new(), bytes: 0 });
            self.batches.len() - 1
        });
        let batch = &mut self.batches[place];
        batch.bytes += memory.bytes();
        batch.memories.push(memory);
        if batch.memories.len() >= MOST_MEMORIES || batch.bytes >= MOST_BYTES {
            self.hand_over(place)
        } else if self.batches.len() > MOST_BATCHES {
            self.hand_over(0)
        } else {
            Ok(())
        }
    }

    /// Fails only if the sending thread has failed, and `run` then returns that thread's error.
    fn hand_over(&mut self, place: usize) -> Result<()> {
        Ok(self.queue.send(self.batches.remove(place))?)
    }
}

/// One project, or the global notes, and nothing else.
pub fn scope_of(project: ProjectRef) -> Scope {
    let reach = if project == ProjectRef::Numbered(GLOBAL) { Reach::Everything } else { Reach::Project };
    Scope { project: Some(project), reach, ..everything() }
}

/// All ids that were forgotten, in order. A named token is told of none.
pub fn tombstones(send: Sender<'_>) -> Result<Vec<MemoryId>, Refusal> {
    let mut all = Vec::new();
    loop {
        let request = Request::new(Operation::Tombstones { after: all.last().copied() }, everything());
        match ask::<Vec<MemoryId>>(send, request) {
            Ok(page) if !page.is_empty() => all.extend(page),
            Err(refusal) if refusal.code != Code::Forbidden => return Err(refusal),
            _ => return Ok(all),
        }
    }
}

fn ask<T: DeserializeOwned>(send: Sender<'_>, request: Request) -> Result<T, Refusal> {
    read_answer(send(request))
}

fn everything() -> Scope {
    Scope::everything().by(shell_author())
}

fn deliver(
    send: Sender<'_>,
    Batch { destination, restores, memories, .. }: Batch,
) -> Result<Imported, Refusal> {
    let import = |project, memories: Vec<Memory>| {
        if restores {
            let ids = memories.iter().map(|memory| memory.id).collect();
            ask::<()>(send, Request::new(Operation::Unbury { ids }, everything()))?;
        }
        ask(send, Request::new(Operation::Import { memories }, scope_of(project)))
    };
    match destination {
        Destination::Global => import(ProjectRef::Numbered(GLOBAL), memories),
        Destination::Project(project) => import(ProjectRef::Described(project), memories),
        Destination::CopyInto(project) => copy(send, &project, memories, import),
    }
}

/// Ids are kept wherever they are free, so that a restored backup is the same as its original.
fn copy(
    send: Sender<'_>,
    project: &Project,
    memories: Vec<Memory>,
    import: impl Fn(ProjectRef, Vec<Memory>) -> Result<Imported, Refusal>,
) -> Result<Imported, Refusal> {
    let here = || ProjectRef::Described(project.clone());
    let first = import(here(), memories.clone())?;
    if first.known == 0 {
        return Ok(first);
    }
    let is_elsewhere =
        |id| Ok::<_, Refusal>(!holds(send, scope_of(here()), id)? && holds(send, everything(), id)?);
    let mut copies = Vec::new();
    for memory in memories {
        if is_elsewhere(memory.id)? {
            let replaced_by = memory.replaced_by.map(|newer| id_in(project, newer));
            let former_ids = memory.former_ids.iter().map(|&id| id_in(project, id)).collect();
            copies.push(Memory { id: id_in(project, memory.id), replaced_by, former_ids, ..memory });
        }
    }
    let known = first.known.saturating_sub(copies.len());
    let second = import(here(), copies)?;
    Ok(Imported {
        added: first.added + second.added,
        known: known + second.known,
        forgotten: first.forgotten + second.forgotten,
        rules: first.rules + second.rules,
    })
}

fn holds(send: Sender<'_>, scope: Scope, id: MemoryId) -> Result<bool, Refusal> {
    match ask::<IgnoredAny>(send, Request::new(Operation::Show { id: id.to_string() }, scope)) {
        Ok(_) => Ok(true),
        Err(refusal) if matches!(refusal.code, Code::NotFound | Code::Forbidden) => Ok(false),
        Err(refusal) => Err(refusal),
    }
}
