//! Where transcripts lie.

use std::{
    env,
    path::{Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::cline;
use crate::{agents, protocol::Agent};

/// The transcripts of all agents on this machine, with the folders that were searched.
pub fn past_sessions() -> (Vec<PathBuf>, Vec<PathBuf>) {
    let folders: Vec<PathBuf> = Agent::ALL.into_iter().flat_map(session_folders).collect();
    (folders.iter().flat_map(|folder| files_in(folder).flatten()).collect(), folders)
}

/// The files at any depth that may be transcripts or JSONL, in order of name.
pub fn files_in(folder: &Path) -> impl Iterator<Item = Result<PathBuf, walkdir::Error>> + use<> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        entry.depth() == 0
            || if entry.file_type().is_dir() { name != "subagents" } else { is_importable(&name) }
    };
    let entries =
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
    entries
        .filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()))
        .map(|entry| Ok(entry?.into_path()))
}

fn session_folders(agent: Agent) -> Vec<PathBuf> {
    let Some(folder) = agents::folder(agent) else { return Vec::new() };
    match agent {
        Agent::Claude => vec![folder.join("projects")],
        Agent::Codex => vec![folder.join("sessions"), folder.join("archived_sessions")],
        Agent::Gemini => vec![folder.join("tmp")],
        Agent::Cline => {
            let named =
                env::var_os("CLINE_SESSION_DATA_DIR").filter(|value| !value.is_empty()).map(PathBuf::from);
            named.or_else(|| Some(agents::cline_data()?.join("sessions"))).into_iter().collect()
        }
    }
}

fn is_importable(name: &str) -> bool {
    // Claude Code and Codex list the prompts of all projects in this file.
    name != "history.jsonl"
        && ([".jsonl", ".jsonl.zst", ".ndjson", cline::SUFFIX].iter().any(|end| name.ends_with(end))
            || (name.starts_with("session-") && name.ends_with(".json")))
}
