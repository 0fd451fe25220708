//! Imports what a gateway's client has sent. No path in it is opened, and this machine's settings have no say.

use std::{
    io::{self, BufRead},
    path::PathBuf,
};

use anyhow::{Result, bail};
use jiff::Timestamp;

use super::{
    Report,
    outbox::{Destination, Outbox, Sender},
    row::{Exported, KeptOut, Row},
    source::Source,
    turns::Turns,
};
use crate::{
    agents::transcripts::{Lines, Skipped, Transcript},
    memory::capture,
    protocol::{Code, Digest, Project, Refusal},
};

pub const UNNAMED: &str =
    "this token covers all projects, so the URL must name one, as in `?project=acme/shop`";

/// All goes into `project`. Without one, only an export of all projects says where its memories go.
/// `session` names a transcript that has no name in it.
pub fn upload(
    send: Sender<'_>,
    body: &[u8],
    project: Option<&Project>,
    session: Option<&str>,
) -> Result<Report, Refusal> {
    let imported = Outbox::run(send, |outbox| {
        let Source { format, reader } = Source::of(body)?;
        let skipped = match (format, project) {
            (None, _) => read_lines(reader, project, outbox)?,
            (Some(format), Some(project)) => {
                let transcript = Transcript::new(format, &stand_in_file(body, session)?, reader)?;
                read_sessions(transcript, project, outbox)?
            }
            (Some(_), None) => bail!(invalid(UNNAMED)),
        };
        outbox.report.count_skipped("the body", skipped);
        Ok(())
    });
    let report = imported.map_err(|error| match error.downcast::<io::Error>() {
        Ok(unreadable) => invalid(format!("the body can't be read: {unreadable}")),
        Err(error) => {
            error.downcast().unwrap_or_else(|error| Refusal::new(Code::Internal, error.to_string()))
        }
    })?;
    match report.problems.first() {
        Some(problem) if report.is_all_problems() => Err(invalid(problem)),
        _ => Ok(report),
    }
}

fn read_lines(reader: impl BufRead, project: Option<&Project>, outbox: &mut Outbox<'_>) -> Result<Skipped> {
    let (now, nowhere) = (Timestamp::now(), Project::default());
    let mut lines = Lines::new(reader);
    while let Some(line) = lines.next_line()? {
        match (Row::parse(line, project.unwrap_or(&nowhere), now), project) {
            (Err(cause), _) => lines.skip(cause),
            (Ok(Row::Plain(..)), None) => lines.skip(UNNAMED.to_owned()),
            (Ok(Row::Plain(memory, earlier_ids)), Some(project)) => {
                outbox.add_unless_forgotten(&Destination::Project(project.clone()), memory, &earlier_ids)?;
            }
            (Ok(Row::Exported(exported)), _) => match destination_of(&exported, project) {
                Ok(destination) => outbox.add(&destination, exported.memory, false)?,
                Err(cause) => lines.skip(cause.to_owned()),
            },
            // Its pauses and sessions are about the transcripts on the machine that made the export.
            (Ok(Row::KeptOut(KeptOut { forgotten, .. })), _) => match outbox.bury(forgotten) {
                Err(refusal) if refusal.code == Code::Forbidden => lines.skip(refusal.error),
                buried => buried?,
            },
        }
    }
    Ok(lines.skipped)
}

/// An export of all projects must not spill the others into the one that is named.
fn destination_of(exported: &Exported, project: Option<&Project>) -> Result<Destination, &'static str> {
    let is_same =
        |origin: &Project, project: &Project| origin.name == project.name && origin.remote == project.remote;
    match (&exported.origin, project) {
        (_, None) if exported.global => Ok(Destination::Global),
        (Some(origin), None) => Ok(Destination::Project(origin.clone())),
        (None, None) => Err(UNNAMED),
        (origin, Some(project))
            if !exported.global && origin.iter().all(|origin| is_same(origin, project)) =>
        {
            Ok(Destination::CopyInto(project.clone()))
        }
        (_, Some(_)) => Err("it belongs to another project, or to the global notes"),
    }
}

fn read_sessions(
    mut transcript: Transcript<impl BufRead>,
    project: &Project,
    outbox: &mut Outbox<'_>,
) -> Result<Skipped> {
    let destination = Destination::Project(project.clone());
    let (mut session, mut turns) = (None, Turns::default());
    while let Some(past) = transcript.next_event()? {
        if session.as_ref() != Some(&past.event.session) {
            (session, turns) = (Some(past.event.session.clone()), Turns::default());
            outbox.report.sessions += 1;
        }
        let Some(step) = capture::step(&past.event) else { continue };
        let root = past.setting.folder.clone().unwrap_or_else(|| project.root.clone());
        let origin = Project { root, branch: past.setting.branch.clone(), ..project.clone() };
        for memory in turns.take(past, step, &origin) {
            let earlier_ids = turns.earlier_ids(&memory);
            outbox.add_unless_forgotten(&destination, memory, earlier_ids)?;
        }
    }
    Ok(transcript.skipped())
}

/// Some agents name a session only by its file or its folder, and keep more about it beside them. Nothing can lie
/// below `/dev/null`.
fn stand_in_file(body: &[u8], session: Option<&str>) -> Result<PathBuf, Refusal> {
    let name = session.map_or_else(|| Digest::of(&[body]).to_string(), str::to_owned);
    if name.len() > 100 || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        return Err(invalid("`session` holds at most 100 letters, digits, `-` and `_`"));
    }
    Ok(["/dev/null", &name, &name].iter().collect())
}

fn invalid(error: impl Into<String>) -> Refusal {
    Refusal::new(Code::InvalidParams, error)
}
