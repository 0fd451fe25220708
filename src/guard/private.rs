//! Whether a tool call reaches into a place whose memory is off, read-only or paused.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    input::strings,
    scene::Scene,
    shell::{Host, path},
    subject::Subjects,
};
use crate::{
    base::{
        access::PrivatePlaces,
        config::{Config, Home},
    },
    protocol::{Event, EventKind, ToolCall, ToolKind},
};

/// Each path costs a few system calls. A call with more than this can't be checked, and counts as private.
const PATH_LIMIT: usize = 5000;

/// Whether the event is a tool call, or its result, that touches such a place.
pub fn touches_private_place(home: &Home, config: &Config, event: &Event) -> bool {
    match &event.kind {
        EventKind::ToolCall(call) => call_touches(home, config, event, call, &Value::Null),
        EventKind::ToolResult(result) => call_touches(home, config, event, &result.call, &result.output),
        _ => false,
    }
}

pub(super) fn call_touches(
    home: &Home,
    config: &Config,
    event: &Event,
    call: &ToolCall,
    output: &Value,
) -> bool {
    let Some(private) = PrivatePlaces::at(home, config, event.agent, event.time) else { return false };
    let scene = Scene::new(home, &event.workspace).in_folder(&event.cwd);
    let locate = |word: &str| path::resolve(&scene.folder, &scene.untilde(word));

    let mut files = BTreeSet::from([scene.folder.clone()]);
    for subject in &Subjects::of(call, &scene).all {
        let targets = subject.changed.iter().chain(subject.named());
        files.extend(targets.filter(|target| target.host == Host::Local).map(|target| target.shown()));
        files.extend(subject.command.iter().map(|command| command.folder.clone()));
    }
    // A path may also stand in inline code, or in the input of a tool that tenter does not know.
    if matches!(call.kind, ToolKind::Shell | ToolKind::Other) {
        let is_separator = |character: char| character.is_whitespace() || "\"'`()<>,;=|&".contains(character);
        let words = strings(&call.input, None).flat_map(|text| text.split(is_separator).chain([text]));
        let is_path = |word: &&str| word.contains('/') && !word.contains('\n') && !word.contains("://");
        files.extend(words.filter(is_path).map(locate));
    }
    // A search of a folder above such a place quotes its files as `path:text`.
    let lines = strings(output, None).flat_map(str::lines);
    let quoted = lines.filter_map(|line| Some(line.split_once(':')?.0)).filter(|file| file.contains('/'));
    files.extend(quoted.map(locate).filter(|file| Path::new(file).is_file()));

    let mut files = files.iter().filter(|file| file.starts_with('/')).flat_map(|file| with_matches(file));
    files.by_ref().take(PATH_LIMIT).any(|file| private.include(&file)) || files.next().is_some()
}

/// The path as it is written, and what it names as a glob. `**` is not followed down, which could take minutes.
fn with_matches(file: &str) -> impl Iterator<Item = PathBuf> {
    let matches = (!path::is_plain(file)).then(|| glob::glob(&file.replace("**", "*")).ok()).flatten();
    [PathBuf::from(file)].into_iter().chain(matches.into_iter().flatten().flatten())
}
