//! Where each agent keeps its settings and sessions.

use std::{
    env,
    path::{self, PathBuf},
};

use crate::protocol::Agent;

/// The agent's own folder, whether it exists or not. `None` if there is no home folder.
pub fn folder(agent: Agent) -> Option<PathBuf> {
    let usual = || dirs::home_dir().map(|home| home.join(format!(".{agent}")));
    match agent {
        Agent::Claude => from_env("CLAUDE_CONFIG_DIR"),
        Agent::Codex => from_env("CODEX_HOME"),
        Agent::Gemini => from_env("GEMINI_CLI_HOME").map(|home| home.join(".gemini")),
        Agent::Cline => from_env("CLINE_DIR"),
    }
    .or_else(usual)
}

/// Where Cline keeps its sessions and its list of MCP servers.
pub fn cline_data() -> Option<PathBuf> {
    from_env("CLINE_DATA_DIR").or_else(|| Some(folder(Agent::Cline)?.join("data")))
}

/// Whether the agent has run for this user, or is on `PATH`.
pub fn is_present(agent: Agent) -> bool {
    folder(agent).is_some_and(|folder| folder.is_dir()) || on_path(agent.name()).next().is_some()
}

/// The file that lists the agent's MCP servers.
pub(super) fn servers_file(agent: Agent) -> Option<PathBuf> {
    match agent {
        Agent::Claude => Some(from_env("CLAUDE_CONFIG_DIR").or_else(dirs::home_dir)?.join(".claude.json")),
        Agent::Codex => Some(folder(agent)?.join("config.toml")),
        Agent::Gemini => hooks_file(agent),
        Agent::Cline => from_env("CLINE_MCP_SETTINGS_PATH")
            .or_else(|| Some(cline_data()?.join("settings/cline_mcp_settings.json"))),
    }
}

/// The file that makes the agent call tenter.
pub(super) fn hooks_file(agent: Agent) -> Option<PathBuf> {
    Some(folder(agent)?.join(match agent {
        Agent::Claude | Agent::Gemini => "settings.json",
        Agent::Codex => "hooks.json",
        Agent::Cline => "plugins/tenter.js",
    }))
}

/// Each file of this name in a folder of `PATH`.
pub(super) fn on_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders
        .into_iter()
        .map(move |folder| folder.join(name))
        .filter(|file| file.is_absolute() && file.is_file())
}

fn from_env(name: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(name)?).ok()
}
