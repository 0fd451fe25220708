//! Cline.

mod dialect;
mod editor;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    adapter::{Adapter, Facts, PLUGIN_LIMIT, SessionFolder},
    install::{Content, Fault, Target, json, servers::usual_server},
    places::{from_env, in_home},
    transcripts::{Conversation, Reader},
    values::elements,
};

pub struct Cline;

impl Adapter for Cline {
    fn facts(&self) -> Facts {
        Facts {
            title: "Cline",
            shell_mark: "CLINE_CONNECTOR_CLI_LAUNCH",
            // It starts servers in its own folder, which in the hub is that of the first session.
            mcp_folder: Some(("@cline/core", SessionFolder::FromPlugin)),
            shell_tools: &["run_commands", "execute_command"],
            read_tools: &["read_files"],
            write_tools: &["editor", "write_to_file"],
            edit_tools: &["editor", "replace_in_file"],
            question_tools: &["ask_question", "ask_followup_question"],
            added_blocks: &["mode_notice", "environment_details"],
            wrappers: &["user_input", "user_command"],
            own_messages: &["[SYSTEM] "],
            aborts: &["agent_error", "agent_abort"],
            has_plugin: true,
            longest_hook_ms: Some(2000),
            hook_limits: &[PLUGIN_LIMIT],
            own_fields: &[&["messages", "updated_at"]],
            document_names: &[("", transcript::SUFFIX), ("", editor::FILE)],
            list_mark: Some("<task>"),
            ..Facts::default()
        }
    }

    fn folder(&self) -> Option<PathBuf> {
        from_env("CLINE_DIR").or_else(|| in_home(".cline"))
    }

    fn targets(&self, folder: &Path) -> Vec<Target> {
        let usual = data(folder).join("settings/cline_mcp_settings.json");
        let servers = from_env("CLINE_MCP_SETTINGS_PATH").unwrap_or(usual);
        let plugin = Content::Plugin(include_str!("plugin.js"));
        vec![
            Target { path: folder.join("plugins/tenter.js"), content: plugin },
            Target { path: servers, content: Content::Json(None, Some(usual_server)) },
        ]
    }

    fn fault(&self, folder: &Path, plugin: &Path, _: &Path) -> Result<Option<Fault>> {
        let file = data(folder).join("settings/global-settings.json");
        let settings = json::read(&file).unwrap_or_default();
        let is_off = elements(&settings["disabledPlugins"]).any(|name| *name == *plugin.to_string_lossy());
        let remedy = format!("remove it from disabledPlugins in {}", file.display());
        Ok(is_off.then(|| Fault::new("the plugin is turned off", remedy)))
    }

    fn transcript_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let sessions = from_env("CLINE_SESSION_DATA_DIR").unwrap_or_else(|| data(folder).join("sessions"));
        let tasks = editor::task_folders().into_iter().chain([data(folder).join("tasks")]);
        [sessions].into_iter().chain(tasks.filter(|folder| folder.is_dir())).collect()
    }

    fn transcript_reader(&self, file: &Path, conversation: &mut Conversation) -> Box<dyn Reader> {
        Box::new(transcript::Messages::new(file, conversation))
    }
}

/// Where it keeps its sessions and most of its settings.
fn data(folder: &Path) -> PathBuf {
    from_env("CLINE_DATA_DIR").unwrap_or_else(|| folder.join("data"))
}
