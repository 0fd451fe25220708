use std::{collections::BTreeMap, env, fmt, num::NonZeroU8, path::Path, time::Duration};

use serde::{Deserialize, Deserializer, Serialize, de::Error};

use super::{NameMatcher, ProjectSelector, checked::Table};
use crate::protocol::{Agent, Control};

/// The events that a hook can ask for, by the `hookName` that it gets. `tool_error` is a `tool_result` that failed.
const HOOK_EVENTS: [&str; 8] = [
    "agent_start",
    "prompt_submit",
    "tool_call",
    "tool_result",
    "tool_error",
    "agent_end",
    "pre_compact",
    "session_shutdown",
];

pub const LONGEST_TIMEOUT_MS: u64 = 3_600_000;

const COMMAND_SHAPE: &str = r#"`command` must be a list such as ["python3", "/path/to/hook.py"], or a line with `dialect = "claude"`"#;

/// One `[[hook]]` entry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    pub name: Option<String>,
    #[serde(deserialize_with = "command")]
    pub command: HookCommand,
    #[serde(default)]
    pub dialect: HookDialect,
    #[serde(deserialize_with = "events")]
    pub events: Vec<String>,
    /// Narrows tool events to these tools, each an agent's own name or a kind such as `shell`.
    #[serde(default)]
    pub tools: Vec<String>,
    #[serde(default)]
    pub matcher: NameMatcher,
    /// Empty for all.
    #[serde(default)]
    pub agents: Vec<Agent>,
    /// Empty for all.
    #[serde(default)]
    pub projects: Vec<ProjectSelector>,
    #[serde(default)]
    pub mode: HookMode,
    #[serde(default, deserialize_with = "timeout_ms")]
    pub timeout_ms: Option<u64>,
    #[serde(default)]
    pub on_failure: OnFailure,
    /// How long a child stays after its last event.
    #[serde(default = "default_idle_seconds")]
    pub idle_seconds: u64,
    /// How many events of one project it may work on at once, each in a process of its own.
    #[serde(default = "default_max_processes")]
    pub max_processes: NonZeroU8,
    /// Added to the child's environment.
    #[serde(default, deserialize_with = "env")]
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum HookCommand {
    /// The program and its arguments. No shell reads them.
    Words(Vec<String>),
    /// For `sh`.
    Line(String),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HookDialect {
    #[default]
    Tenter,
    /// A script that was written for Claude Code.
    Claude,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HookMode {
    /// A child that speaks the worker frames, and stays.
    #[default]
    Persistent,
    /// A script that is run for each event.
    Oneshot,
}

/// What becomes of a tool call or a prompt whose hook gave no answer, mildest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    #[default]
    Pass,
    Review,
    Cancel,
}

impl fmt::Display for HookCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Words(words) => formatter.write_str(&words.join(" ")),
            Self::Line(line) => formatter.write_str(line),
        }
    }
}

impl OnFailure {
    pub fn control(self, reason: String) -> Control {
        let (cancel, review) = (self == Self::Cancel, self == Self::Review);
        Control { cancel, review, reason: (cancel || review).then_some(reason), ..Control::default() }
    }
}

impl Hook {
    /// Its `name`, or else its program and script without their folders, such as `python3 lint.py`.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| {
            let is_path = |word: &&String| word.contains(['.', '/']) && !word.contains([' ', '\n', '"', '=']);
            let all = self.words();
            let words = all.first().into_iter().chain(all.iter().skip(1).find(is_path));
            let names: Vec<_> = words.filter_map(|word| Path::new(word).file_name()?.to_str()).collect();
            names.join(" ")
        })
    }

    /// The program and its arguments. Of a line, only a guess that serves to name its files.
    pub fn words(&self) -> Vec<String> {
        match &self.command {
            HookCommand::Words(words) => words.clone(),
            HookCommand::Line(line) => shlex::split(line).unwrap_or_else(|| vec![line.clone()]),
        }
    }

    /// The words, with the folders that a path may start with filled in.
    pub fn words_in(&self, project: &Path) -> Vec<String> {
        let home = env::home_dir().unwrap_or_else(|| "~".into());
        let mut words = self.words();
        // A folder's name must not become part of a shell's code.
        for word in words.iter_mut().take_while(|word| *word != "-c") {
            let (folder, rest) = match word.split_once('/') {
                Some(("~" | "$HOME" | "${HOME}", rest)) => (&*home, rest),
                Some(("$CLAUDE_PROJECT_DIR" | "${CLAUDE_PROJECT_DIR}", rest)) => (project, rest),
                _ => continue,
            };
            *word = format!("{}/{rest}", folder.display());
        }
        words
    }

    /// The words that may name its scripts. A line's others are often data, such as a log.
    pub fn scripts_in(&self, project: &Path) -> Vec<String> {
        let is_list = matches!(self.command, HookCommand::Words(_));
        let words = self.words_in(project).into_iter().enumerate();
        words
            .filter(|(place, word)| is_list || *place == 0 || is_script(word))
            .map(|(_, word)| word)
            .collect()
    }

    pub fn takes(&self, event: &str) -> bool {
        self.events.iter().any(|name| name == event)
    }

    /// A script of Claude Code's has the defaults that it would have there.
    pub fn timeout(&self, event: &str) -> Duration {
        Duration::from_millis(self.timeout_ms.unwrap_or(match (self.dialect, event) {
            (HookDialect::Tenter, _) => 1000,
            (HookDialect::Claude, "session_shutdown") => 1500,
            (HookDialect::Claude, "prompt_submit") => 30_000,
            (HookDialect::Claude, _) => 600_000,
        }))
    }
}

impl Table for Hook {
    const NAME: &str = "hook";

    fn flaw(&self) -> Option<&'static str> {
        match (self.dialect, &self.command) {
            (HookDialect::Claude, _) => None,
            (_, HookCommand::Line(_)) => Some(COMMAND_SHAPE),
            _ if !self.matcher.is_everything() => {
                Some(r#"`matcher` needs `dialect = "claude"`; else use `tools`"#)
            }
            _ => None,
        }
    }
}

/// Tells a script among a hook's arguments from a file that it may write.
pub fn is_script(word: &str) -> bool {
    const EXTENSIONS: [&str; 11] = ["py", "js", "mjs", "cjs", "ts", "mts", "sh", "rb", "pl", "php", "lua"];
    word.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

fn default_idle_seconds() -> u64 {
    300
}

fn default_max_processes() -> NonZeroU8 {
    NonZeroU8::new(16).unwrap_or(NonZeroU8::MIN)
}

/// Any name is a variable's, so the keys of a `[[project]]` that lacks its header would vanish in a `[hook.env]`.
fn env<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    Some(BTreeMap::<String, String>::deserialize(deserializer)?)
        .filter(|variables| !variables.contains_key("memory"))
        .ok_or_else(|| {
            D::Error::custom("`memory` is a setting of a project, and needs `[[project]]` above it")
        })
}

fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<HookCommand, D::Error> {
    let names_a_program = |command: &HookCommand| match command {
        HookCommand::Words(words) => words.first().is_some_and(|program| !program.is_empty()),
        HookCommand::Line(line) => !line.trim().is_empty(),
    };
    HookCommand::deserialize(deserializer)
        .ok()
        .filter(names_a_program)
        .ok_or_else(|| Error::custom(COMMAND_SHAPE))
}

fn events<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let events = Vec::<String>::deserialize(deserializer)?;
    let problem = match events.iter().find(|event| !HOOK_EVENTS.contains(&event.as_str())) {
        Some(unknown) => format!("there is no event {unknown:?}"),
        None if events.is_empty() => "`events` is empty".to_owned(),
        None => return Ok(events),
    };
    Err(D::Error::custom(format!("{problem}; use {}", HOOK_EVENTS.join(", "))))
}

fn timeout_ms<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    Some(Option::deserialize(deserializer)?)
        .filter(|timeout: &Option<u64>| {
            timeout.is_none_or(|timeout: u64| (1..=LONGEST_TIMEOUT_MS).contains(&timeout))
        })
        .ok_or_else(|| D::Error::custom(format!("`timeout_ms` must be from 1 to {LONGEST_TIMEOUT_MS}")))
}
