//! What can be told of a hook without running it. For `doctor`.

use std::path::Path;

use nix::unistd::{AccessFlags, access};

use super::launch::Launch;
use crate::{
    agents::{self, install},
    base::{
        access::{Access, is_within},
        config::{Config, Hook, HookDialect},
        files,
        project::worktree_root,
    },
    protocol::Agent,
};

const LARGEST_SCRIPT_BYTES: u64 = 256 * 1024;

/// The hooks that can't work in `folder`, each with its remedy.
pub fn problems(config: &Config, folder: &Path) -> Vec<String> {
    let hooks = config.hooks.iter().filter(|hook| is_within(&[], &hook.projects, None, folder));
    let top = worktree_root(folder);
    let problem = |hook: &Hook| {
        let words = hook.words_in(&top);
        let why = match hook.dialect {
            HookDialect::Tenter => match Launch::new(hook, &top, Access::On).command() {
                Err(why) => format!("can't start: {why}"),
                Ok(_) if is_written_for_claude(&words, &top) => {
                    r#"seems to be written for Claude Code; give it `dialect = "claude"`"#.to_owned()
                }
                Ok(_) => return None,
            },
            HookDialect::Claude => {
                let program =
                    words.first().filter(|word| word.starts_with('/') && !word.contains(['$', ';', '>']))?;
                format!("can't start: {program}: {}", access(&**program, AccessFlags::X_OK).err()?.desc())
            }
        };
        Some(format!("the hook `{}` {why}", hook.label()))
    };
    hooks.filter_map(problem).collect()
}

/// What a hook wants of a wired agent and won't get, each with a remedy.
pub fn shortfalls(hook: &Hook, agent: Agent) -> Vec<(String, String)> {
    if !hook.agents.is_empty() && !hook.agents.contains(&agent) {
        return Vec::new();
    }
    let (facts, wired) = (agents::facts(agent), install::wired_events(agent));
    let (install, leave_out) = (
        format!("run `tenter install {agent}`"),
        format!("accept that, or leave {agent} out of its `agents`"),
    );
    let mut lacks = Vec::new();
    for event in &hook.events {
        let entry = wired.iter().find(|wired| wired.serves(event));
        // A compaction may arrive as a session's start.
        if entry.is_none() && !wired.is_empty() && event != "pre_compact" {
            lacks.push((format!("is not wired for `{event}`"), format!("{install}, without --only")));
        }
        let given = entry.and_then(|entry| entry.timeout).filter(|given| *given < hook.timeout(event));
        match (given, facts.longest_hook_ms) {
            (Some(given), _) if entry.is_some_and(|entry| entry.is_too_short_for(hook)) => {
                lacks.push((format!("waits only {} s at `{event}`", given.as_secs()), install.clone()));
            }
            (Some(given), _) if hook.timeout_ms.is_some() => {
                lacks.push((format!("waits only {} s at `{event}`", given.as_secs()), leave_out.clone()));
            }
            (_, Some(given)) if event != "agent_end" && hook.timeout_ms > Some(given) => {
                lacks.push((format!("waits only {} s at `{event}`", given / 1000), leave_out.clone()));
            }
            _ => {}
        }
        let limits = facts.hook_limits.iter().filter(|(limited, _)| limited == event);
        lacks.extend(limits.map(|(_, limit)| ((*limit).to_owned(), leave_out.clone())));
    }
    if hook.dialect == HookDialect::Claude && install::runs_command(agent, &hook.command.to_string()) {
        lacks.push((
            "also runs it from its own settings".to_owned(),
            format!("leave {agent} out of its `agents`"),
        ));
    }
    lacks
        .into_iter()
        .map(|(lack, remedy)| (format!("{}: {} {lack}", hook.label(), facts.title), remedy))
        .collect()
}

/// Such a script finds none of its fields in tenter's payload, and most then pass everything without a word.
fn is_written_for_claude(words: &[String], top: &Path) -> bool {
    let texts = words
        .iter()
        .map(|word| files::read_text(&top.join(word), LARGEST_SCRIPT_BYTES).unwrap_or(word.clone()));
    let text: String = texts.collect();
    let has = |names: &[&str]| names.iter().any(|name| text.contains(name));
    has(&["tool_input", "hookSpecificOutput", "stop_hook_active"])
        && !has(&["hookName", "parsedJson", "tool_call", "tool_result", "userPromptSubmit"])
}
