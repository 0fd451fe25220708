//! The files of each agent that tenter writes to.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Setup, codex, hooks, json::Settings, plugin, servers};
use crate::{agents::places, protocol::Agent};

pub struct Target {
    pub agent: Agent,
    pub path: PathBuf,
    has_hooks: bool,
    has_server: bool,
}

impl Target {
    /// The file with the hooks comes first.
    pub fn all(agent: Agent) -> Result<Vec<Self>> {
        let files = places::hooks_file(agent).zip(places::servers_file(agent));
        let (hooks, servers) = files.context("there is no home folder; set HOME")?;
        let target = |path, has_hooks, has_server| Self { agent, path, has_hooks, has_server };
        Ok(if hooks == servers {
            vec![target(hooks, true, true)]
        } else {
            vec![target(hooks, true, false), target(servers, false, true)]
        })
    }

    pub fn holds(&self) -> &'static str {
        match (self.has_hooks, self.has_server) {
            (true, true) => "hooks and MCP server",
            (true, false) if self.is_plugin() => "plugin",
            (true, false) => "hooks",
            (false, _) => "MCP server",
        }
    }

    pub fn is_needed_by(&self, setup: &Setup) -> bool {
        self.has_hooks || setup.has_memory()
    }

    pub fn is_plugin(&self) -> bool {
        self.agent == Agent::Cline && self.has_hooks
    }

    pub fn is_json(&self) -> bool {
        !self.is_plugin() && !self.is_toml()
    }

    /// The text with tenter's entries as `setup` wants them, or with none. A key that this leaves empty goes
    /// too, unless it is among `keep`.
    pub fn rewire(&self, text: &str, setup: Option<&Setup>, keep: &[String]) -> Result<String> {
        let server_setup = setup.filter(|setup| setup.has_memory());
        if self.is_plugin() {
            return plugin::rewire(text, setup);
        }
        if self.is_toml() {
            return codex::rewire(text, server_setup);
        }
        let settings = Settings::parse(text, keep)?;
        if self.has_hooks {
            hooks::rewire(&settings, self.agent, setup)?;
        }
        if self.has_server {
            servers::rewire(&settings, self.agent, server_setup)?;
        }
        Ok(settings.text())
    }

    fn is_toml(&self) -> bool {
        self.agent == Agent::Codex && self.has_server
    }
}
