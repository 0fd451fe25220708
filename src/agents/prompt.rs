//! Finds the user's own words in what an agent calls a prompt.

/// Blocks that an agent puts before or after the user's words.
const ADDED_BLOCKS: [&str; 9] = [
    "hook_context",
    "session_context",
    "system-reminder",
    "ide_opened_file",
    "ide_selection",
    "mode_notice",
    "environment_details",
    "environment_context",
    "user_instructions",
];

/// Tags that an agent puts around the user's words.
const WRAPPERS: [&str; 2] = ["user_input", "user_command"];

/// How the messages start that an agent sends itself.
const HARNESS_OPENINGS: [&str; 15] = [
    "[SYSTEM] ",
    "[Request interrupted by user",
    "<task-notification>",
    "<teammate-message",
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<user_shell_command>",
    "<hook_prompt",
    "# AGENTS.md instructions for ",
    "This session is being continued from a previous conversation",
];

/// Codex's editor extension lists the open files, and then the request.
const EDITOR_PREAMBLE: (&str, &str) = ("# Context from my IDE setup:", "## My request for Codex:");

/// Gemini pastes each `@file` after this line.
const PASTED_FILES: &str = "\n--- Content from referenced files ---";

/// What the user typed, without any agent's envelopes; `None` if the harness wrote the prompt.
pub fn user_prompt(prompt: &str) -> Option<String> {
    let mut text = without_added_blocks(prompt);
    if let Some(inner) = WRAPPERS.iter().find_map(|tag| unwrap(text, tag)) {
        text = without_added_blocks(inner);
    }
    if text.starts_with(EDITOR_PREAMBLE.0) {
        text = text.split_once(EDITOR_PREAMBLE.1).map_or(text, |(_, request)| request);
    }
    text = text.split_once(PASTED_FILES).map_or(text, |(typed, _)| typed).trim();
    let from_harness = text.is_empty() || HARNESS_OPENINGS.iter().any(|opening| text.starts_with(opening));
    (!from_harness).then(|| text.to_owned())
}

/// Blocks in the middle stay, because there the user is writing about them.
fn without_added_blocks(prompt: &str) -> &str {
    let mut text = prompt.trim();
    while let Some(rest) = ADDED_BLOCKS.iter().find_map(|tag| after_leading_block(text, tag)) {
        text = rest.trim_start();
    }
    while let Some(rest) = ADDED_BLOCKS.iter().find_map(|tag| before_trailing_block(text, tag)) {
        text = rest.trim_end();
    }
    text
}

fn after_leading_block<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(after_opening(text, tag)?.split_once(&format!("</{tag}>"))?.1)
}

fn before_trailing_block<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let start = before_closing(text, tag)?.rfind(&format!("<{tag}"))?;
    after_opening(&text[start..], tag).map(|_| &text[..start])
}

fn unwrap<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    before_closing(after_opening(text, tag)?, tag)
}

fn after_opening<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let rest = text.strip_prefix('<')?.strip_prefix(tag).filter(|rest| rest.starts_with([' ', '>']))?;
    Some(rest.split_once('>')?.1)
}

fn before_closing<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    text.strip_suffix('>')?.strip_suffix(tag)?.strip_suffix("</")
}
