//! Writes memories as JSONL, oldest first, so that an import stores them in the same order.

use std::io::Write;

use anyhow::Result;
use serde_json::json;

use super::{
    outbox::{scope_of, tombstones},
    row::{Exported, KeptOut},
    target::whole,
};
use crate::{
    base::{
        access::{self, Pauses},
        config::Home,
    },
    protocol::{GLOBAL, List, Memory, Operation, Page, Project, ProjectRef, ProjectSummary, Request, Scope},
    runtime::link::Link,
};

pub fn export_project(link: &Link, project: Project, output: &mut impl Write) -> Result<()> {
    write_memories(link, ProjectRef::Described(project), None, output)
}

/// The global notes, then every project's memories, each with a description of its project, and last what must
/// stay out of imports.
pub fn export_all(link: &Link, home: &Home, output: &mut impl Write) -> Result<()> {
    let projects: Vec<ProjectSummary> =
        link.ask(Request::new(Operation::Projects {}, Scope::everything()))?;
    write_memories(link, ProjectRef::Numbered(GLOBAL), None, output)?;
    for summary in projects.into_iter().filter(|summary| summary.number != GLOBAL) {
        let origin = whole(&summary.project);
        write_memories(link, ProjectRef::Numbered(summary.number), Some(origin), output)?;
    }
    let mut write = |kept_out: KeptOut| writeln!(output, "{}", json!({ "kept_out": kept_out }));
    for ids in tombstones(&|request| link.send(request))?.chunks(PAGE_LENGTH) {
        write(KeptOut { forgotten: ids.to_vec(), ..KeptOut::default() })?;
    }
    for sessions in access::all_left_out(home)?.chunks(PAGE_LENGTH) {
        write(KeptOut { sessions: sessions.to_vec(), ..KeptOut::default() })?;
    }
    if let Some(pauses) = Pauses::load(home)?.until_now() {
        write(KeptOut { pauses: Some(pauses), ..KeptOut::default() })?;
    }
    Ok(())
}

const PAGE_LENGTH: usize = 1000;

fn write_memories(
    link: &Link,
    project: ProjectRef,
    origin: Option<Project>,
    output: &mut impl Write,
) -> Result<()> {
    let global = project == ProjectRef::Numbered(GLOBAL);
    each_memory(link, project, |memory| {
        let row = Exported { memory, origin: origin.clone(), global };
        Ok(writeln!(output, "{}", serde_json::to_string(&row)?)?)
    })
}

/// Oldest first, with the hidden and replaced ones.
pub fn each_memory(
    link: &Link,
    project: ProjectRef,
    mut visit: impl FnMut(Memory) -> Result<()>,
) -> Result<()> {
    let scope = scope_of(project);
    let mut after = None;
    loop {
        let list =
            List { limit: Some(PAGE_LENGTH), after, hidden: true, oldest_first: true, ..List::default() };
        let page: Page = link.ask(Request::new(Operation::List(list), scope.clone()))?;
        page.memories.into_iter().try_for_each(&mut visit)?;
        after = page.next;
        if after.is_none() {
            return Ok(());
        }
    }
}
