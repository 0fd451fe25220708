//! Finds transcripts, and opens them.

use std::{
    fs::{self, File},
    io::{self, Cursor, Read},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use crate::{
    agents::{adapter, all_facts, notes},
    protocol::Agent,
};

/// The transcripts of all agents on this machine, with the folders that were searched.
pub fn past_sessions() -> (Vec<PathBuf>, Vec<PathBuf>) {
    let folders_of = |agent| Some(adapter(agent).transcript_folders(&adapter(agent).folder()?));
    let folders: Vec<PathBuf> = Agent::ALL.into_iter().filter_map(folders_of).flatten().collect();
    (folders.iter().flat_map(|folder| files_in(folder).flatten()).collect(), folders)
}

/// The files at any depth that may be transcripts or JSONL, in order of name.
pub fn files_in(folder: &Path) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> + use<> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.depth() == 0
            || if entry.file_type().is_dir() {
                name != "subagents"
            } else {
                is_importable(&name) || notes::is_note(entry.path())
            }
    };
    let entries =
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries
        .filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
        .map(|entry| Ok(entry?.into_path()))
}

/// A file's content, or the rows that its agent's program gives of it.
pub fn open(file: &Path) -> io::Result<Box<dyn Read>> {
    let opened = File::open(file)?;
    match Agent::ALL.into_iter().find_map(|agent| adapter(agent).dump(file)) {
        Some(rows) => Ok(Box::new(Cursor::new(rows?))),
        None => Ok(Box::new(opened)),
    }
}

/// The end of a transcript that is being written, at most `bytes` long. `None` if it is no regular file.
pub fn tail(file: &Path, bytes: u64) -> Option<Vec<u8>> {
    let length = fs::metadata(file).ok().filter(fs::Metadata::is_file)?.len();
    let mut tail = vec![0; length.min(bytes) as usize];
    File::open(file).ok()?.read_exact_at(&mut tail, length.saturating_sub(bytes)).ok()?;
    Some(tail)
}

fn is_importable(name: &str) -> bool {
    let mut documents = all_facts().flat_map(|facts| facts.document_names);
    // Agents list the prompts of all projects in this file.
    name != "history.jsonl"
        && ([".jsonl", ".jsonl.zst", ".ndjson"].iter().any(|end| name.ends_with(end))
            || documents.any(|(start, end)| name.starts_with(start) && name.ends_with(end)))
}
