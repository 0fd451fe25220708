//! Memories in and out: JSONL files, exports, and the agents' transcripts. A client of the owner like any other.

mod export;
mod join;
mod jsonl;
mod notes;
mod outbox;
mod report;
mod row;
mod sessions;
mod source;
mod survey;
mod target;
mod turns;
mod upload;

use std::{io, path::PathBuf};

use anyhow::Result;

pub use self::{
    export::{export_all, export_project},
    join::bring_along,
    report::Report,
    survey::{Found, survey},
    target::Target,
    upload::{UNNAMED, upload},
};
use self::{outbox::Outbox, source::Source};
use crate::{
    agents::{notes::is_note, transcripts::Transcript},
    runtime::link::Link,
};

/// Imports each file, or stdin for `-`. One that can't be read is reported, and the others go on.
/// `on_read` is told of the bytes that are read.
pub fn import(
    link: &Link,
    target: &Target<'_>,
    files: &[PathBuf],
    on_read: &mut dyn FnMut(usize),
) -> Result<Report> {
    Outbox::run(&|request| link.send(request), |outbox| {
        for file in files {
            let name = source::name_of(file);
            let read = if is_note(file) {
                notes::read(file, target, outbox)
            } else {
                Source::open(file, on_read).map_err(Into::into).and_then(|source| match source.format {
                    Some(format) => {
                        sessions::read(Transcript::new(format, file, source.reader)?, target, outbox)
                    }
                    None => jsonl::read(source.reader, target, outbox),
                })
            };
            match read {
                Ok(skipped) => outbox.report.count_skipped(&name, skipped),
                Err(error) => outbox.report.count_failed(&name, error.downcast::<io::Error>()?),
            }
        }
        Ok(())
    })
}
