//! opencode.

mod database;
mod dialect;

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    adapter::{Adapter, Facts, PLUGIN_LIMIT},
    install::{Content, Fault, Setup, Target, json::Settings, servers},
    places::{from_env, in_home},
    transcripts::{Conversation, Reader},
};

pub struct Opencode;

impl Adapter for Opencode {
    fn facts(&self) -> Facts {
        Facts {
            title: "opencode",
            shell_mark: "OPENCODE",
            shell_tools: &["bash"],
            read_tools: &["read"],
            write_tools: &["write"],
            edit_tools: &["edit", "apply_patch"],
            aborts: &["agent_abort"],
            longest_hook_ms: Some(58_000),
            hook_limits: &[PLUGIN_LIMIT],
            own_fields: &[&["opencodeParts"]],
            has_plugin: true,
            has_one_file: true,
            ..Facts::default()
        }
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(from_env("XDG_CONFIG_HOME").or_else(|| in_home(".config"))?.join("opencode"))
    }

    /// It merges `opencode.json` with an `opencode.jsonc`, so tenter needs only the one.
    fn targets(&self, folder: &Path) -> Vec<Target> {
        vec![
            Target {
                path: folder.join("plugins/tenter.js"),
                content: Content::Plugin(include_str!("plugin.js")),
            },
            Target { path: folder.join("opencode.json"), content: Content::OtherServer(rewire_server) },
        ]
    }

    fn fault(&self, _: &Path, _: &Path, _: &Path) -> Result<Option<Fault>> {
        let is_pure = std::env::var("OPENCODE_PURE").is_ok_and(|value| value == "1" || value == "true");
        Ok(is_pure.then(|| Fault::new("it loads no plugins", "unset OPENCODE_PURE")))
    }

    fn transcript_folders(&self, _: &Path) -> Vec<PathBuf> {
        let data = from_env("XDG_DATA_HOME").or_else(|| in_home(".local/share"));
        Vec::from_iter(data.map(|data| data.join("opencode").join(database::NAME)))
    }

    fn dump(&self, file: &Path) -> Option<io::Result<Vec<u8>>> {
        file.ends_with(database::NAME).then(|| database::dump(file))
    }

    fn transcript_reader(&self, _: &Path, _: &mut Conversation) -> Box<dyn Reader> {
        Box::new(database::Rows)
    }
}

fn rewire_server(text: &str, setup: Option<&Setup>) -> Result<String> {
    let settings = Settings::parse(text, &[])?;
    servers::rewire(&settings, "mcp", server, setup)?;
    Ok(settings.text())
}

fn server(program: &str) -> Value {
    json!({"type": "local", "command": [program, "mcp"]})
}
