//! The text of a token: `tenter_rw_1a2b3c4d_SECRET`.
//!
//! The part before the secret says what the token may do, so that a client knows it while the gateway is down.
//! The gateway believes it only because its hash covers the whole text.

use std::{fmt, path::PathBuf};

use super::shared_remote;
use crate::{
    base::config::Home,
    protocol::{Code, Digest, Operation, Project, Refusal},
};

/// The length of a project's tag, and of a token's id.
pub const TAG_DIGITS: usize = 8;
/// In the home of a gateway that has no database.
pub const FOLDER: &str = "tokens";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    pub read_only: bool,
    pub coverage: Coverage,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Coverage {
    All,
    /// A tag that all tokens of one project share.
    Project(String),
}

impl Label {
    pub fn of_token(token: &str) -> Option<Self> {
        let ["tenter", access @ ("ro" | "rw"), coverage, _secret] = token.split('_').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self { read_only: access == "ro", coverage: Coverage::parse(coverage)? })
    }

    pub fn mint_token(&self) -> String {
        format!("tenter_{}_{}_{}", if self.read_only { "ro" } else { "rw" }, self.coverage, Digest::random())
    }

    /// Refuses what such a token may not do. An event still gets its recall where it can't be recorded.
    pub fn confine(&self, operation: &mut Operation) -> Result<(), Refusal> {
        if let Operation::Observe(observation) = operation {
            observation.record &= !self.read_only;
        }
        let is_global = match operation {
            Operation::Remember(note) => note.global,
            Operation::Match(_) => true,
            _ => false,
        };
        if self.read_only && operation.writes() {
            Err(Refusal::new(Code::Forbidden, "this token is read-only"))
        } else if is_global && self.coverage != Coverage::All {
            Err(Refusal::new(Code::Forbidden, "this token covers one project, and not the global notes"))
        } else {
            Ok(())
        }
    }
}

impl Coverage {
    pub fn of_project(project: &Project) -> Self {
        Self::Project(format!("{:.TAG_DIGITS$}", fingerprint(project)))
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        let is_tag = text.len() == TAG_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_tag { Some(Self::Project(text.to_owned())) } else { (text == "all").then_some(Self::All) }
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::All => "all",
            Self::Project(tag) => tag,
        })
    }
}

/// A token holds 128 random bits, so a fast hash without salt is enough.
pub fn hash(token: &str) -> Digest {
    Digest::of(&[token.as_bytes()])
}

pub fn file(home: &Home, hash: Digest) -> PathBuf {
    home.state.join(FOLDER).join(hash.to_string())
}

pub(super) fn fingerprint(project: &Project) -> Digest {
    Digest::of(&[shared_remote(project).map_or(project.root.as_os_str().as_encoded_bytes(), str::as_bytes)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_tells_its_label() {
        for coverage in [Coverage::All, Coverage::of_project(&Project::default())] {
            for read_only in [false, true] {
                let label = Label { read_only, coverage: coverage.clone() };
                assert_eq!(Label::of_token(&label.mint_token()), Some(label));
            }
        }
    }

    /// A coverage becomes part of a folder's name.
    #[test]
    fn no_text_gives_a_coverage_that_is_more_than_letters_and_digits() {
        let mut random = fastrand::Rng::with_seed(9);
        let pieces = ["all", "1a2b", "../.", "é", "_", "-", "/", ""];
        let mut labels = 0;
        for _ in 0..5000 {
            let middle: String = (0..random.usize(..4)).filter_map(|_| random.choice(pieces)).collect();
            if let Some(label) = Label::of_token(&format!("tenter_rw_{middle}_secret")) {
                assert!(label.coverage.to_string().bytes().all(|byte| byte.is_ascii_alphanumeric()));
                labels += 1;
            }
        }
        assert!(labels > 0);
    }
}
