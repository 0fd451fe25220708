//! Sends memories to the owner, in batches small enough that a hook never waits long behind one.

use std::mem;

use serde::de::IgnoredAny;

use super::row::id_in;
use crate::{
    link::Link,
    protocol::{
        Author, Code, GLOBAL, Imported, Memory, MemoryId, Operation, Project, ProjectRef, Reach, Refusal,
        Request, Scope,
    },
};

#[derive(Debug, Clone, PartialEq)]
pub enum Destination {
    Global,
    /// A memory that any project holds is known.
    Project(Project),
    /// A memory that another project holds is copied, under an id of its own.
    CopyInto(Project),
}

pub struct Batch {
    pub destination: Destination,
    memories: Vec<Memory>,
    bytes: usize,
}

const MOST_MEMORIES: usize = 500;
const MOST_BYTES: usize = 512 * 1024;

impl Batch {
    pub fn new(destination: Destination) -> Self {
        Self { destination, memories: Vec::new(), bytes: 0 }
    }

    pub fn push(&mut self, memory: Memory) {
        let extras = memory.commands.iter().chain(&memory.files).chain(&memory.source).chain(&memory.session);
        self.bytes += memory.text.len() + extras.map(String::len).sum::<usize>();
        self.memories.push(memory);
    }

    pub fn is_full(&self) -> bool {
        self.memories.len() >= MOST_MEMORIES || self.bytes >= MOST_BYTES
    }

    /// Sends what has been pushed, and leaves the batch empty.
    pub fn send(&mut self, link: &Link) -> Result<Imported, Refusal> {
        self.bytes = 0;
        let memories = mem::take(&mut self.memories);
        match &self.destination {
            Destination::Global => import(link, scope_of(ProjectRef::Numbered(GLOBAL)), memories),
            Destination::Project(project) => {
                import(link, scope_of(ProjectRef::Described(project.clone())), memories)
            }
            Destination::CopyInto(project) => copy(link, project, memories),
        }
    }
}

/// One project, without the global notes.
pub fn scope_of(project: ProjectRef) -> Scope {
    Scope { project: Some(project), reach: Reach::Project, author: Author::Person }
}

fn import(link: &Link, scope: Scope, memories: Vec<Memory>) -> Result<Imported, Refusal> {
    if memories.is_empty() {
        return Ok(Imported::default());
    }
    link.ask(Request { operation: Operation::Import { memories }, scope })
}

/// Ids are kept wherever they are free, so that a restored backup is the same as its original.
fn copy(link: &Link, project: &Project, memories: Vec<Memory>) -> Result<Imported, Refusal> {
    let scope = scope_of(ProjectRef::Described(project.clone()));
    let first = import(link, scope.clone(), memories.clone())?;
    if first.known == 0 {
        return Ok(first);
    }
    let is_elsewhere =
        |id| Ok::<_, Refusal>(!holds(link, scope.clone(), id)? && holds(link, Scope::everything(), id)?);
    let mut copies = Vec::new();
    for memory in memories {
        if is_elsewhere(memory.id)? {
            let replaced_by = memory.replaced_by.map(|newer| id_in(project, newer));
            copies.push(Memory { id: id_in(project, memory.id), replaced_by, ..memory });
        }
    }
    let known = first.known.saturating_sub(copies.len());
    let second = import(link, scope, copies)?;
    Ok(Imported {
        added: first.added + second.added,
        known: known + second.known,
        forgotten: first.forgotten + second.forgotten,
    })
}

fn holds(link: &Link, scope: Scope, id: MemoryId) -> Result<bool, Refusal> {
    match link.ask::<IgnoredAny>(Request { operation: Operation::Show { id: id.to_string() }, scope }) {
        Ok(_) => Ok(true),
        Err(refusal) if matches!(refusal.code, Code::NotFound | Code::Forbidden) => Ok(false),
        Err(refusal) => Err(refusal),
    }
}
