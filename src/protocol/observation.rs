use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Agent, CommandRun, Digest, TurnFacts};

/// An event as memory gets it: redacted and bounded, so that it may be spooled or sent to a gateway.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// The same on every attempt to deliver it, so that it is applied once and answered alike.
    pub id: Digest,
    pub agent: Agent,
    pub session: String,
    pub time: Timestamp,
    /// False for a project whose memory is read-only.
    pub record: bool,
    /// The bytes of context that the sender can deliver; 0 asks for none.
    pub context_limit: usize,
    pub step: Step,
    #[serde(default)]
    pub turn: TurnFacts,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Start,
    Prompt {
        text: String,
    },
    /// The next answer adds to the last turn, if that has ended.
    Wake,
    /// A finished tool call. A run's output is only the gist of its error.
    Tool {
        call_id: String,
        files: Vec<String>,
        edited: bool,
        runs: Vec<CommandRun>,
    },
    /// What the user answered to the model's questions.
    Choice {
        text: String,
    },
    /// A plan that the user approved.
    Plan {
        text: String,
    },
    Answer {
        text: String,
    },
    /// The turn in progress has touched something private, and none of it may be kept.
    Withhold,
    Compaction,
    End,
}

impl Step {
    /// Names the files below `from` as if they lay below `to`. Memory knows a file by its path from its project's
    /// `root`, which may be another checkout than the one that the tool worked in.
    pub fn move_files(&mut self, from: &Path, to: &Path) {
        let Self::Tool { files, .. } = self else { return };
        for file in files {
            if let Ok(relative) = Path::new(file).strip_prefix(from) {
                *file = to.join(relative).to_string_lossy().into_owned();
            }
        }
    }
}
