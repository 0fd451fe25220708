//! Copies a person's own memories from this machine's store to a gateway.

use anyhow::Result;

use super::{
    Report, Target,
    export::each_memory,
    outbox::{Destination, Outbox},
    target::whole,
};
use crate::{
    protocol::{GLOBAL, Memory, MemoryKind, Operation, ProjectRef, ProjectSummary, Request, Scope},
    runtime::link::Link,
};

/// Brings the notes and rules of the target's project, or of all projects and the global notes. `with_history` adds
/// turns, lessons and imported lines.
pub fn bring_along(
    local: &Link,
    gateway: &Link,
    target: &Target<'_>,
    all: bool,
    with_history: bool,
) -> Result<Report> {
    let mut sources = Vec::new();
    if all {
        let projects: Vec<ProjectSummary> =
            local.ask(Request::new(Operation::Projects {}, Scope::everything()))?;
        // A project with a host is another machine's, from a time when this one was a gateway.
        for ProjectSummary { number, project, .. } in
            projects.into_iter().filter(|it| it.project.host.is_none())
        {
            let destination = match number {
                GLOBAL => Some(Destination::Global),
                _ => target.admits(&project, None).then_some(Destination::Project(project)),
            };
            sources.push((ProjectRef::Numbered(number), destination));
        }
    } else {
        target.check()?;
        let project = whole(&target.project);
        sources.push((ProjectRef::Described(project.clone()), Some(Destination::Project(project))));
    }
    let is_wanted = |memory: &Memory| {
        let is_note = matches!(memory.kind, MemoryKind::Note | MemoryKind::Rule);
        memory.holder.is_none() && memory.is_recallable() && (is_note || with_history)
    };
    Outbox::run(&|request| gateway.send(request), |outbox| {
        for (project, destination) in sources {
            each_memory(local, project, |memory| {
                match &destination {
                    _ if !is_wanted(&memory) => {}
                    Some(destination) => outbox.add(destination, memory, false)?,
                    None => outbox.report.left_out += 1,
                }
                Ok(())
            })?;
        }
        Ok(())
    })
}
