//! Memories, as a person reads them at a terminal.

use crate::{
    base::text::{counted, one_line},
    doors::cli::context::local,
    memory::{GLOBAL_NAME, thread},
    protocol::{Author, Explanation, GLOBAL, Hit, Injection, Memory, MemoryKind, Noted, ProjectSummary},
};

const PASSAGE_CHARACTERS: usize = 400;

pub fn remembered(note: &Noted) -> String {
    let Memory { id, project, pinned, author, kind, .. } = &note.memory;
    let pinned = if *pinned { ", pinned" } else { "" };
    let author = match (kind, author) {
        (MemoryKind::Rule, Some(Author::Agent)) => ", as an agent's standing rule",
        (MemoryKind::Rule, _) => ", as a standing rule",
        (_, Some(Author::Agent)) => ", as an agent's note",
        _ => "",
    };
    noted(format!("Remembered {} in {project}{pinned}{author}.", id.short()), note)
}

pub fn noted(done: String, noted: &Noted) -> String {
    [Some(done), noted.notice.clone()].into_iter().flatten().collect::<Vec<_>>().join("\n")
}

pub fn hits(hits: &[Hit], name_projects: bool) -> String {
    let entry = |hit: &Hit| {
        let (heading, passage) = (
            heading(&hit.memory, name_projects),
            one_line(&hit.passage, PASSAGE_CHARACTERS * (1 + 2 * hit.memory.thread.len())),
        );
        let explanation = hit.explanation.as_ref().map(explanation).unwrap_or_default();
        format!("{heading}  score {:.2}\n    {passage}\n{explanation}", hit.score)
    };
    join(hits.iter().map(entry), "Nothing matches.")
}

pub fn list(memories: &[Memory], has_more: bool, name_projects: bool) -> String {
    let line = |memory: &Memory| {
        format!(
            "{}  {}",
            heading(memory, name_projects),
            one_line(&memory.text, if memory.kind == MemoryKind::Rule { PASSAGE_CHARACTERS } else { 72 })
        )
    };
    let more = has_more.then(|| "There are more; raise --limit to see them.".to_owned());
    join(memories.iter().map(line).chain(more), "No memories here. `tenter import` brings in past sessions.")
}

pub fn memory(memory: &Memory) -> String {
    let author = memory.author.map(|author| if author == Author::Agent { "an agent" } else { "a person" });
    let fields = [
        ("id", Some(memory.id.to_string())),
        ("kind", Some(format!("{}{}", kind(memory), marks(memory, false)))),
        ("time", Some(local(memory.time, "%Y-%m-%d %H:%M:%S %Z"))),
        ("project", Some(memory.project.clone())),
        ("branch", memory.branch.clone()),
        ("folder", memory.area.clone()),
        ("agent", memory.agent.map(|agent| agent.to_string())),
        ("session", memory.session.clone()),
        ("author", author.map(str::to_owned)),
        ("from", memory.holder.clone()),
        ("source", memory.source.clone()),
    ];
    let fields = fields.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?)));
    let files = memory
        .files
        .iter()
        .map(|file| (if memory.changed.contains(file) { "changed" } else { "file" }, file));
    let commands = memory.commands.iter().map(|command| ("command", command));
    let lines = fields
        .chain(files)
        .chain(commands)
        .map(|(name, value)| format!("{name:<8} {}\n", one_line(value, 200)));
    format!("{}\n{}", lines.collect::<String>(), thread::quote(memory, &memory.text))
}

pub fn injections(injections: &[Injection]) -> String {
    let entry = |injection: &Injection| {
        let Injection { time, agent, session, prompt, memories, reason, forgotten, .. } = injection;
        let prompt = if prompt.is_empty() { String::new() } else { format!("Prompt: {prompt}\n") };
        let memories = memories.iter().map(|memory| {
            let (id, passage) = (memory.id.short(), one_line(&memory.passage, PASSAGE_CHARACTERS));
            let Explanation { signals, reason, .. } = &memory.explanation;
            // A pin, a rule or a lesson is given without a search, so it has no score.
            let score =
                if signals.is_empty() { String::new() } else { format!("  score {:.2}", memory.score) };
            format!("{id}{score}\n    {passage}\n    {reason}\n")
        });
        let memories =
            memories.chain(reason.iter().map(|reason| format!("Nothing was injected. {reason}\n")));
        let gone = (*forgotten > 0).then(|| format!("Forgotten since: {}.\n", count_of_memories(*forgotten)));
        let memories = memories.chain(gone);
        let (time, memories) = (local(*time, "%Y-%m-%d %H:%M"), memories.collect::<String>());
        format!("{time}  {agent}, session {}\n{prompt}{memories}", one_line(session, 80))
    };
    join(injections.iter().map(entry), "Nothing has been injected in this project yet.")
}

pub fn projects(projects: &[ProjectSummary]) -> String {
    let width = projects.iter().map(|summary| summary.project.name.chars().count()).max().unwrap_or(0);
    let line = |ProjectSummary { number, project, memories }: &ProjectSummary| {
        let root = project.root.to_string_lossy();
        let root = if *number == GLOBAL { "(notes for all projects)" } else { &root };
        let count = count_of_memories(*memories as usize);
        format!("{number:>3}  {:<width$}  {count:>14}  {root}", project.name)
    };
    join(projects.iter().map(line), "No project has memories yet.")
}

pub fn count_of_memories(count: usize) -> String {
    counted(count, "memory", "memories")
}

fn heading(memory: &Memory, name_project: bool) -> String {
    let (id, date) = (memory.id.short(), local(memory.time, "%Y-%m-%d"));
    format!("{id}  {date}  {}{}", kind(memory), marks(memory, name_project))
}

fn kind(memory: &Memory) -> &'static str {
    match memory.kind {
        MemoryKind::Turn => "turn",
        MemoryKind::Note => "note",
        MemoryKind::Lesson => "lesson",
        MemoryKind::Rule if memory.author == Some(Author::Agent) => "agent's rule",
        MemoryKind::Rule => "rule",
        MemoryKind::Imported => "imported",
    }
}

fn marks(memory: &Memory, name_project: bool) -> String {
    let marks = [
        (name_project || memory.project == GLOBAL_NAME).then(|| memory.project.clone()),
        memory.holder.as_ref().map(|name| format!("from {}", one_line(name, 64))),
        memory.pinned.then(|| "pinned".to_owned()),
        memory.hidden.then(|| "hidden".to_owned()),
        memory.replaced_by.map(|newer| format!("replaced by {}", newer.short())),
    ];
    let marks: Vec<_> = marks.into_iter().flatten().collect();
    if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) }
}

fn explanation(explanation: &Explanation) -> String {
    let signals: Vec<_> =
        explanation.signals.iter().map(|signal| format!("{} {:.2}", signal.name, signal.value)).collect();
    let signals =
        if signals.is_empty() { String::new() } else { format!("    signals: {}\n", signals.join(", ")) };
    let verdict = if explanation.injected { "injected" } else { "not injected" };
    format!("{signals}    {verdict}: {}\n", explanation.reason)
}

fn join(entries: impl Iterator<Item = String>, if_none: &str) -> String {
    let entries: Vec<_> = entries.collect();
    if entries.is_empty() { if_none.to_owned() } else { entries.join("\n") }
}
