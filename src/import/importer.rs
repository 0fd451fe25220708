use std::io::BufRead;

use anyhow::Result;
use jiff::Timestamp;

use super::{
    Report,
    batch::{Batch, Destination},
    row::{Exported, Row},
};
use crate::{
    access::{self, Access},
    agents::transcripts::Lines,
    config::{Config, Home},
    link::Link,
    project,
    protocol::{Memory, Operation, Project},
};

/// One run of `tenter import`.
pub struct Importer<'a> {
    link: &'a Link,
    home: &'a Home,
    config: &'a Config,
    /// Takes whatever names no project of its own.
    project: Project,
    /// Whether it takes all the rest too.
    overrides: bool,
    started: Timestamp,
    batch: Batch,
    report: Report,
}

impl<'a> Importer<'a> {
    pub fn new(
        link: &'a Link,
        home: &'a Home,
        config: &'a Config,
        project: Project,
        overrides: bool,
    ) -> Self {
        let (batch, report) = (Batch::new(Destination::Global), Report::default());
        Self { link, home, config, project, overrides, started: Timestamp::now(), batch, report }
    }

    /// Reads plain lines and exported memories. `name` is for messages.
    pub fn read_lines(&mut self, name: &str, reader: impl BufRead) -> Result<()> {
        let mut lines = Lines::new(reader);
        let here = self.access(&self.project);
        let mut last_origin: Option<(Project, Project, Access)> = None;
        while let Some(line) = lines.next_line()? {
            let exported = match Row::parse(line) {
                Ok(Row::Exported(exported)) => *exported,
                Ok(Row::Plain(plain)) => {
                    here.permit(&Operation::Import { memories: Vec::new() })?;
                    let memory = plain.into_memory(&self.project, self.started);
                    self.add(Destination::Project(self.project.clone()), memory)?;
                    continue;
                }
                Err(cause) => {
                    lines.skip(cause);
                    continue;
                }
            };
            let Exported { memory, origin, global } = exported;
            match origin.filter(|_| !self.overrides) {
                _ if global => self.add(Destination::Global, memory)?,
                Some(origin) => {
                    last_origin.take_if(|(last, ..)| *last != origin);
                    let (_, project, access) = last_origin.get_or_insert_with(|| {
                        let project = on_this_machine(&origin);
                        (origin, project.clone(), self.access(&project))
                    });
                    match access {
                        Access::On => self.add(Destination::Project(project.clone()), memory)?,
                        _ => self.report.left_out += 1,
                    }
                }
                None => {
                    here.permit(&Operation::Import { memories: Vec::new() })?;
                    self.add(Destination::CopyInto(self.project.clone()), memory)?;
                }
            }
        }
        self.report.count_skipped(name, lines.skipped);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Report> {
        self.send()?;
        Ok(self.report)
    }

    fn access(&self, project: &Project) -> Access {
        access::decide(self.home, self.config, project, None)
    }

    fn add(&mut self, destination: Destination, memory: Memory) -> Result<()> {
        if self.batch.is_full() || self.batch.destination != destination {
            self.send()?;
            self.batch = Batch::new(destination);
        }
        self.batch.push(memory);
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        self.report.count(self.batch.send(self.link)?);
        Ok(())
    }
}

/// After a move to another disk or machine, the same folder holds the same repository under a new mark.
fn on_this_machine(origin: &Project) -> Project {
    let found = project::identify(&origin.root);
    let is_same = origin.host.is_none() && found.root == origin.root && found.remote == origin.remote;
    if is_same && found.checkout.is_some() { found } else { origin.clone() }
}
