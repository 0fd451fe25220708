//! All that tenter needs to know of one agent.

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::{
    dialect::Dialect,
    install::{Fault, Target},
    transcripts::{Conversation, Reader},
};

/// `folder` is always the agent's own, as [`Adapter::folder`] gave it.
pub trait Adapter: Dialect {
    fn facts(&self) -> Facts;

    /// Where its settings are, whether it exists or not. `None` if there is no home folder.
    fn folder(&self) -> Option<PathBuf>;

    /// The files that `install` writes to. The one that makes the agent call tenter comes first.
    fn targets(&self, folder: &Path) -> Vec<Target>;

    /// Why the agent won't run the hooks that `file` has, for a user who works in `workspace`.
    fn fault(&self, folder: &Path, file: &Path, workspace: &Path) -> Result<Option<Fault>>;

    fn transcript_folders(&self, folder: &Path) -> Vec<PathBuf>;

    /// The rows of a file that only the agent's own program can read. `None` for any other file.
    fn dump(&self, _file: &Path) -> Option<io::Result<Vec<u8>>> {
        None
    }

    fn transcript_reader(&self, file: &Path, conversation: &mut Conversation) -> Box<dyn Reader>;
}

/// A plugin sends its agent back to work with a new prompt, for which a one-shot run does not wait.
pub const PLUGIN_LIMIT: (&str, &str) =
    ("agent_end", "goes back to work only in a session that stays open, not in a one-shot run");

type Names = &'static [&'static str];

/// The agent's own words for things. Tools and tags are understood from any agent, as hosts borrow them.
#[derive(Default)]
pub struct Facts {
    pub title: &'static str,
    /// A variable that the commands of its shell tool get, and a person's terminal does not.
    pub shell_mark: &'static str,
    /// Whether it skips hooks until the user has accepted them.
    pub needs_trust: bool,
    /// Its name as an MCP client and where its session is, if it may start a server elsewhere.
    pub mcp_folder: Option<(&'static str, SessionFolder)>,
    pub shell_tools: Names,
    pub read_tools: Names,
    pub write_tools: Names,
    pub edit_tools: Names,
    /// Those with which the model asks the user.
    pub question_tools: Names,
    /// The tags of blocks that it puts before or after the user's words.
    pub added_blocks: Names,
    /// The tags that it puts around the user's words.
    pub wrappers: Names,
    /// How the messages start that it sends itself.
    pub own_messages: Names,
    /// The events that end a turn which failed or was interrupted, and so can't be made to go on.
    pub aborts: Names,
    /// Whether its `stop_hook_active` holds for all of a turn that a hook has made go on.
    pub tells_sent_back: bool,
    /// Whether it runs the hooks in Claude Code's settings by itself.
    pub runs_claude_hooks: bool,
    /// Whether it runs those in a project's settings, though not the user's own.
    pub runs_claude_hooks_of_projects: bool,
    /// An event that brings the answer ahead of the turn's end. Hosted hooks get only the end.
    pub early_answer: Option<&'static str>,
    /// Whether a plugin passes its notices on, which then go to stderr.
    pub has_plugin: bool,
    /// Whether all its sessions are in one file.
    pub has_one_file: bool,
    /// The milliseconds that it leaves a hosted hook before a turn's end, if `install` can't raise that.
    pub longest_hook_ms: Option<u64>,
    /// What it can't do for a hosted hook, by tenter's name for the event.
    pub hook_limits: &'static [(&'static str, &'static str)],
    /// Sets of fields that only its transcripts start with.
    pub own_fields: &'static [Names],
    /// Sets of fields that show a transcript to be its, unless the file has another agent's `own_fields`.
    pub common_fields: &'static [Names],
    /// How the names start and end of transcripts that are one JSON document.
    pub document_names: &'static [(&'static str, &'static str)],
    /// What shows a document that is a bare list of messages to be its.
    pub list_mark: Option<&'static str>,
}

/// Who tells `tenter mcp` the folder of the session that calls it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionFolder {
    FromRoots,
    FromPlugin,
}
