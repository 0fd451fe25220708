use std::{collections::BTreeSet, fmt};

use serde::Serialize;

use crate::{
    agents::transcripts::Skipped,
    base::{redact::redact, text::counted},
    protocol::Imported,
};

/// What an import did.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub added: usize,
    /// Standing rules that were picked up from the added turns, and are stored beside them.
    pub rules: usize,
    /// Memories that the store already had.
    pub known: usize,
    /// Memories that were forgotten, and stay so.
    pub forgotten: usize,
    /// Memories of projects or sessions whose memory is or was off or read-only.
    pub left_out: usize,
    /// Agents' sessions that were read.
    pub sessions: usize,
    /// Lines that could not be used.
    pub skipped: u64,
    /// Files that could not be read.
    pub failed: usize,
    /// Whether an export was among the files.
    #[serde(skip)]
    pub had_export: bool,
    /// The folders of the projects that got their own sessions.
    pub projects: BTreeSet<String>,
    /// The first skipped lines and failed files, each with its place and cause.
    pub problems: Vec<String>,
}

impl Report {
    pub fn count(&mut self, imported: Imported) {
        self.added += imported.added;
        self.rules += imported.rules;
        self.known += imported.known;
        self.forgotten += imported.forgotten;
    }

    pub fn count_skipped(&mut self, file: &str, skipped: Skipped) {
        self.skipped += skipped.count;
        for (line, cause) in skipped.examples {
            self.note(format!("{file}, line {line}: {cause}"));
        }
    }

    pub fn count_failed(&mut self, file: &str, cause: impl fmt::Display) {
        self.failed += 1;
        self.note(format!("{file}: {cause}"));
    }

    /// Whether something was wrong, and nothing was right.
    pub fn is_all_problems(&self) -> bool {
        !self.problems.is_empty()
            && self.added + self.known + self.forgotten + self.left_out + self.sessions == 0
    }

    fn note(&mut self, problem: String) {
        const MOST_PROBLEMS: usize = 20;
        if self.problems.len() < MOST_PROBLEMS {
            self.problems.push(redact(&problem).into_owned());
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Imported {}", counted(self.added, "memory", "memories"))?;
        if self.sessions > 0 {
            write!(formatter, " from {}", counted(self.sessions, "session", "sessions"))?;
        }
        let others = [
            (self.known as u64, "was already known", "were already known"),
            (self.forgotten as u64, "stays forgotten", "stay forgotten"),
            (self.left_out as u64, "was left out by a privacy setting", "were left out by a privacy setting"),
            (self.skipped, "broken line was skipped", "broken lines were skipped"),
            (self.failed as u64, "file could not be read", "files could not be read"),
        ];
        for (count, one, many) in others.into_iter().filter(|(count, ..)| *count > 0) {
            write!(formatter, "; {}", counted(count, one, many))?;
        }
        write!(formatter, ".")?;
        if self.rules > 0 {
            let rules = counted(self.rules, "standing rule", "standing rules");
            write!(formatter, "\nPicked up {rules} from what you said; see `tenter list --kind rule`.")?;
        }
        if self.had_export && self.forgotten > 0 {
            write!(formatter, "\nTo bring those of an export back, add --restore-forgotten.")?;
        }
        Ok(())
    }
}
