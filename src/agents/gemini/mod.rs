//! Gemini CLI.

mod dialect;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    adapter::{Adapter, Facts, SessionFolder},
    install::{Content, Fault, Target, hooks::Hooks, json},
    places::{from_env, in_home},
    transcripts::{Conversation, Reader},
    values::elements,
};
use crate::protocol::Agent;

pub struct Gemini;

const HOOKS: Hooks = Hooks {
    agent: Agent::Gemini,
    guard: "BeforeTool",
    memory: &["BeforeAgent", "AfterTool", "AfterAgent", "PreCompress", "SessionEnd"],
    group,
    syntax: json::Syntax::Comments,
    ..Hooks::USUAL
};

impl Adapter for Gemini {
    fn facts(&self) -> Facts {
        Facts {
            title: "Gemini CLI",
            shell_mark: "GEMINI_CLI",
            // Under an editor, one process serves sessions in any folder.
            mcp_folder: Some(("gemini-cli-mcp-client", SessionFolder::FromRoots)),
            shell_tools: &["run_shell_command"],
            read_tools: &["read_file", "read_many_files"],
            write_tools: &["write_file"],
            edit_tools: &["replace"],
            question_tools: &["ask_user"],
            added_blocks: &["hook_context", "session_context"],
            own_messages: &[super::dialect::SENT_BACK],
            own_fields: &[&["projectHash"], &["$set"]],
            document_names: &[("session-", ".json")],
            ..Facts::default()
        }
    }

    fn folder(&self) -> Option<PathBuf> {
        from_env("GEMINI_CLI_HOME").map(|home| home.join(".gemini")).or_else(|| in_home(".gemini"))
    }

    fn targets(&self, folder: &Path) -> Vec<Target> {
        vec![Target {
            path: folder.join("settings.json"),
            content: Content::Json(Some(&HOOKS), Some(server)),
        }]
    }

    fn fault(&self, folder: &Path, file: &Path, workspace: &Path) -> Result<Option<Fault>> {
        let settings = json::read(file)?;
        let switches = &settings["hooksConfig"];
        if switches["enabled"] == false || elements(&switches["disabled"]).any(|name| name == "tenter") {
            return Ok(Some(Fault::new(
                "its hooks are turned off",
                "start gemini, and type /hooks enable-all",
            )));
        }
        let rules = json::read(&folder.join("trustedFolders.json")).unwrap_or_default();
        let is_off = distrusts(&rules, workspace) && settings["security"]["folderTrust"]["enabled"] != false;
        let problem = "it runs no hooks in this folder, which is not trusted";
        Ok(is_off.then(|| Fault::new(problem, "start gemini here, and type /permissions trust")))
    }

    fn transcript_folders(&self, folder: &Path) -> Vec<PathBuf> {
        vec![folder.join("tmp")]
    }

    fn transcript_reader(&self, file: &Path, conversation: &mut Conversation) -> Box<dyn Reader> {
        Box::new(transcript::Rows::new(file, conversation))
    }
}

/// Gemini counts in milliseconds, and shows the whole command of a hook that has no name.
fn group(event: &str, command: &str, seconds: u32) -> Value {
    let hooks = json!([{"name": "tenter", "type": "command", "command": command, "timeout": seconds * 1000}]);
    // Without a matcher it fires before every model call.
    if event == "PreCompress" {
        json!({"matcher": "manual", "hooks": hooks})
    } else {
        json!({"hooks": hooks})
    }
}

/// Gemini withholds any variable with TOKEN in its name, unless the entry asks for it.
fn server(program: &str) -> Value {
    json!({"command": program, "args": ["mcp"], "env": {"TENTER_TOKEN": "$TENTER_TOKEN"}})
}

/// The rule with the longest path decides.
fn distrusts(rules: &Value, workspace: &Path) -> bool {
    let covering = rules.as_object().into_iter().flatten().filter(|(path, trust)| {
        let path = Path::new(path);
        workspace.starts_with(path.parent().filter(|_| *trust == "TRUST_PARENT").unwrap_or(path))
    });
    covering.max_by_key(|(path, _)| path.len()).is_some_and(|(_, trust)| trust == "DO_NOT_TRUST")
}
