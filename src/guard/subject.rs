//! A tool call, taken apart into what rules can match.

use std::{borrow::Cow, cell::OnceCell};

use super::{
    effects,
    loss::Loss,
    scene::Scene,
    target::{Target, covers},
    tools,
};
use crate::{
    base::config::{Effect, Unreadable},
    guard::shell::{self, Command, Host, path},
    protocol::{ToolCall, ToolKind},
};

/// How many of the files that one call writes are noted in its session's journal.
const WRITTEN_LIMIT: usize = 32;
/// How many commands back a deletion looks for a move, which keeps the work linear.
const MOVE_REACH: usize = 16;

pub struct Subjects<'a> {
    pub call: &'a ToolCall,
    pub scene: &'a Scene,
    /// The call itself comes first.
    pub all: Vec<Subject>,
}

/// The call itself, one command that it would run, or a command line that could not be read.
#[derive(Default)]
pub struct Subject {
    /// Which of the call's command lines it is from.
    pub line: Option<usize>,
    pub command: Option<Command>,
    pub unreadable: Option<Unreadable>,
    pub changed: Vec<Target>,
    pub loss: OnceCell<Option<Loss>>,
    named: OnceCell<Vec<Target>>,
}

impl<'a> Subjects<'a> {
    pub fn of(call: &'a ToolCall, scene: &'a Scene) -> Self {
        let effect = match call.kind {
            ToolKind::Write => Effect::Overwrite,
            ToolKind::Edit => Effect::Edit,
            _ => Effect::Read,
        };
        let files = call.paths.iter().map(|file| (effect, file.clone())).chain(tools::changed(call));
        let files = files
            .map(|(effect, file)| Target::new(effect, Host::Local, &scene.folder, &scene.untilde(&file)));
        let (named, changed): (Vec<_>, _) = files.partition(|target| target.effect == Effect::Read);
        let mut all = vec![Subject { changed, named: named.into(), ..Subject::default() }];
        all.extend(
            tools::statements(call, scene)
                .map(|command| Subject { command: Some(command), ..Subject::default() }),
        );
        for (line, script) in shell::read(&call.commands, scene).into_iter().enumerate() {
            let line = Some(line);
            let changed = changes(&script.commands);
            let commands = script.commands.into_iter().zip(changed);
            all.extend(commands.map(|(command, changed)| Subject {
                line,
                changed,
                command: Some(command),
                ..Subject::default()
            }));
            all.extend(script.gap.map(|why| Subject { line, unreadable: Some(why), ..Subject::default() }));
        }
        Self { call, scene, all }
    }

    /// The files here that the call names and writes, without links.
    pub fn written(&self) -> impl Iterator<Item = &str> {
        let targets = self.all.iter().flat_map(|subject| &subject.changed);
        let written = targets.filter(|target| matches!(target.effect, Effect::Edit | Effect::Overwrite));
        let plain = written.filter(|target| target.host == Host::Local && path::is_plain(&target.path));
        plain.take(WRITTEN_LIMIT).map(Target::real_path)
    }

    /// What an objection to this subject is about. It leaves out what an agent words anew on a second try.
    pub fn text_of(&self, subject: &Subject) -> Cow<'a, str> {
        match subject.line.and_then(|line| self.call.commands.get(line)) {
            Some(line) => line.into(),
            None if !self.call.commands.is_empty() => self.call.commands.join("\n").into(),
            None if !self.call.paths.is_empty() => self.call.paths.join(" ").into(),
            None => format!("{} {}", self.call.name, self.call.input).into(),
        }
    }
}

impl Subject {
    /// The paths that it reads or merely names. Few rules ask, so they are worked out on demand.
    pub fn named(&self) -> &[Target] {
        self.named.get_or_init(|| {
            let Some(command) = &self.command else { return Vec::new() };
            let mut named = targets(command, effects::named(command));
            // A command that changes every path that it names, as `rm` does, reads none of them.
            if self.changed.len() >= named.len() {
                named.clear();
            }
            named
        })
    }
}

/// What each command of a line changes. To delete the place that something was moved to is to delete that thing.
fn changes(commands: &[Command]) -> Vec<Vec<Target>> {
    let mut changes: Vec<Vec<Target>> = Vec::new();
    for (position, command) in commands.iter().enumerate() {
        let mut words = effects::changed(command);
        words.extend(effects::restored(commands, position));
        let mut changed = targets(command, words);
        let deletes = |file: &str| {
            changed.iter().any(|target| target.effect == Effect::Delete && covers(&target.path, file))
        };
        let recent = commands[..position].iter().zip(&changes).rev().take(MOVE_REACH);
        let moves = recent.filter(|(earlier, _)| {
            earlier.program == "mv"
                && earlier.args.last().is_some_and(|to| deletes(&path::resolve(&earlier.folder, to)))
        });
        let moved = moves.flat_map(|(_, targets)| targets).filter(|target| target.effect == Effect::Move);
        let lost: Vec<Target> =
            moved.map(|from| Target::new(Effect::Delete, from.host, "/", &from.shown())).collect();
        changed.extend(lost);
        changes.push(changed);
    }
    changes
}

fn targets(command: &Command, words: Vec<(Effect, String)>) -> Vec<Target> {
    let target = |folder: &str, effect, word: &str| match word.split_once(':') {
        // `host:path`, which starts in the home folder there.
        Some((host, file)) if command.program == "rsync" && !host.contains('/') => {
            Target::new(effect, Host::Remote, "/home/…", file.strip_prefix("~/").unwrap_or(file))
        }
        _ => Target::new(effect, command.host, folder, word),
    };
    let folders = [&command.folder].into_iter().chain(&command.stranded);
    let words = words.iter().filter(|(_, word)| !word.is_empty());
    folders.flat_map(|folder| words.clone().map(|(effect, word)| target(folder, *effect, word))).collect()
}
