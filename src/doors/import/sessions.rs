//! Imports a transcript of this machine, as far as its privacy settings allow.

use std::{io::BufRead, path::PathBuf};

use anyhow::Result;

use super::{
    Target,
    outbox::{Destination, Outbox},
    target::project_of,
    turns::Turns,
};
use crate::{
    agents::transcripts::{PastEvent, Skipped, Transcript},
    base::{
        access::{self, Pauses},
        project,
    },
    guard,
    memory::capture,
    protocol::{EventKind, Project},
};

pub fn read(
    mut transcript: Transcript<impl BufRead>,
    target: &Target<'_>,
    outbox: &mut Outbox<'_>,
) -> Result<Skipped> {
    let mut current: Option<Session> = None;
    while let Some(entry) = transcript.next_event()? {
        let session = current.take().filter(|session| session.id == entry.event.session);
        outbox.report.sessions += usize::from(session.is_none());
        let session = session.map_or_else(|| Session::new(&entry, target), Ok)?;
        current.insert(session).take(entry, target, outbox)?;
    }
    Ok(transcript.skipped())
}

struct Session {
    id: String,
    turns: Turns,
    /// Where the session worked, which gives its turns their branch and area.
    origin: Project,
    /// `None` if the session is left out.
    destination: Option<Destination>,
    pauses: Pauses,
    /// Whether a part of the current turn fell into a pause, or touched a place where memory is off.
    is_turn_private: bool,
    /// The folder that `origin.area` is of.
    workspace: PathBuf,
}

impl Session {
    fn new(PastEvent { event, setting, .. }: &PastEvent, target: &Target<'_>) -> Result<Self> {
        let origin = project_of(setting).unwrap_or_else(|| target.project.clone());
        let is_admitted = target.admits(&origin, Some(event.agent))
            && !access::is_left_out(target.home, event.agent, &event.session);
        Ok(Self {
            id: event.session.clone(),
            turns: Turns::default(),
            destination: is_admitted.then(|| target.destination_for(&origin)),
            pauses: Pauses::load(target.home)?.of(&origin),
            origin,
            is_turn_private: false,
            workspace: setting.folder.clone().unwrap_or_default(),
        })
    }

    fn take(&mut self, past: PastEvent, target: &Target<'_>, outbox: &mut Outbox<'_>) -> Result<()> {
        let PastEvent { event, setting, .. } = &past;
        self.is_turn_private |= guard::touches_private_place(target.home, target.config, event);
        let Some(step) = capture::step(event) else { return Ok(()) };
        if self.is_turn_private {
            self.turns.recorder.drop_leftovers();
        }
        // The reader ends each turn before the next prompt, so what follows a prompt is that turn's alone.
        self.is_turn_private &= !matches!(event.kind, EventKind::Prompt(_));
        self.is_turn_private |= self.pauses.include(event.time);
        self.origin.branch.clone_from(&setting.branch);
        if self.workspace != event.workspace {
            self.origin.area = project::identify(&event.workspace).area;
            self.workspace.clone_from(&event.workspace);
        }
        for memory in self.turns.take(past, step, &self.origin) {
            match self.destination.as_ref().filter(|_| !self.is_turn_private) {
                Some(destination) => {
                    if let Destination::Project(project) = destination {
                        outbox.report.projects.insert(project.root.display().to_string());
                    }
                    let earlier_ids = self.turns.earlier_ids(&memory);
                    outbox.add_unless_forgotten(destination, memory, earlier_ids)?;
                }
                None => outbox.report.left_out += 1,
            }
        }
        Ok(())
    }
}
