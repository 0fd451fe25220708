//! What the earlier commands of a call will have changed by the time that a later one runs. Each is taken to succeed.

use std::path::Path;

use super::{
    Inquiry,
    git::{ANY, Repository, State, TRACKED, UNIGNORED},
};
use crate::{
    base::{config::Effect, text::is_one_of},
    guard::{
        effects,
        shell::{
            Command, Host,
            options::{has, operands},
        },
        target::{Target, below, covers},
    },
};

/// How many commands back the maker of a path is looked for, which keeps the work linear.
const LOOK_BACK: usize = 64;

/// The files in some states under a path, which may be a glob.
type Files = (String, &'static [State]);

#[derive(Default)]
pub struct Earlier {
    /// Copied, moved away or committed.
    saved: Vec<Files>,
    stashed: Vec<Files>,
    staged: Vec<Files>,
    /// Revisions that a new branch, a tag, a merge or a push holds.
    pub held: Vec<String>,
    /// The branch that was switched to.
    pub branch: Option<String>,
    pub has_committed: bool,
    pub has_applied_stash: bool,
    /// The worktree has changes that the disk does not show yet.
    pub has_new_changes: bool,
}

impl Earlier {
    /// Of git's commands, only those in the worktree `top` count.
    pub fn of(inquiry: Inquiry<'_>, top: Option<&str>) -> Option<Self> {
        let mut earlier = Self::default();

        let mut previous: Option<&Command> = None;
        for command in inquiry.commands_before().filter(|command| command.host == Host::Local) {
            inquiry.scene.disk.time_left()?;
            // A redirection comes before its command.
            let output = previous
                .replace(command)
                .filter(|before| before.program == ">")
                .and_then(|to| to.args.first());
            if command.program != "git" {
                earlier.follow_copies(inquiry, command, output);
            } else if let Some(top) = top
                && Repository::around(inquiry.scene, &real(command, ".")).is_some_and(|own| own.top == top)
                && let Some((verb, args)) = command.args.split_first()
            {
                earlier.follow_changes(command, top, verb, args, output.is_some());
                earlier.follow_commits(verb, args);
            }
        }
        Some(earlier)
    }

    pub fn saves(&self, file: &str, state: State) -> bool {
        let mut all = self.saved.iter().chain(&self.stashed);
        all.any(|(path, states)| states.contains(&state) && covers(path, file))
    }

    pub fn has_stashed(&self) -> bool {
        !self.stashed.is_empty()
    }

    pub fn head(&self) -> &str {
        self.branch.as_deref().unwrap_or("HEAD")
    }

    fn follow_copies(&mut self, inquiry: Inquiry<'_>, command: &Command, output: Option<&String>) {
        let words = operands(&command.args, "");
        let changed = &inquiry.subject.changed;
        let is_doomed = |word: &str| {
            let file = real(command, word);
            changed.iter().any(|target| target.effect == Effect::Delete && covers(target.real_path(), &file))
        };
        let overwrites = changed.iter().all(|target| target.effect == Effect::Overwrite);
        let sources = match (command.program.as_str(), &words[..]) {
            ("cp" | "mv" | "rsync" | "scp" | "ditto", [sources @ .., to]) if !is_doomed(to) => sources,
            ("tar", [.., _]) if effects::archive(command).is_some_and(|to| !is_doomed(to)) => &words[..],
            ("zip", [_, sources @ ..]) => sources,
            ("sqlite3", [_, action]) if action.starts_with(".backup") || output.is_some() => &words[..1],
            // As in `[ -f .env ] || cp .env.example .env`, which writes only if there is nothing.
            ("test" | "[", _) if overwrites => &words[..],
            // As in `sed … .env > new && mv new .env`, which is an edit.
            ("cat" | "sed" | "awk" | "grep" | "jq" | "yq" | "sort" | "gzip" | "<", _) if output.is_some() => {
                &words[..]
            }
            _ => &[],
        };
        let is_copied = |word: &&&str| output.is_none_or(|to| to != **word);
        self.saved.extend(sources.iter().filter(is_copied).map(|word| (real(command, word), ANY)));
    }

    fn follow_changes(
        &mut self,
        command: &Command,
        top: &str,
        verb: &str,
        args: &[String],
        is_written: bool,
    ) {
        let words = operands(args, "-m|-F|-C|--message|--file|--author");
        let files = |words: &[&str], states: &'static [State]| match words {
            [] => vec![(top.to_owned(), states)],
            _ => words.iter().map(|word| (real(command, word), states)).collect(),
        };
        match (verb, &words[..]) {
            _ if has(args, "-p|--patch|--dry-run") => {}
            ("stash", ["pop" | "apply", ..]) => {
                self.has_new_changes |= self.stashed.is_empty();
                self.has_applied_stash = words[0] == "apply";
                self.stashed.clear();
            }
            ("stash", [action, ..]) if is_one_of(action, "list|show|drop|clear|create|store|branch") => {}
            ("stash", _) => {
                let states = match (has(args, "-a|--all"), has(args, "-u|--include-untracked")) {
                    _ if has(args, "-S|--staged") => &[State::Staged, State::Added],
                    (true, _) => ANY,
                    (_, true) => UNIGNORED,
                    _ => TRACKED,
                };
                let paths = match &words[..] {
                    ["save", ..] => &[],
                    ["push", paths @ ..] | paths => paths,
                };
                self.stashed.extend(files(paths, states));
                self.stashed.append(&mut self.staged);
            }
            ("add", _) => {
                self.staged.extend(files(&words, if has(args, "-u|--update") { TRACKED } else { UNIGNORED }))
            }
            ("commit", _) => {
                self.has_committed = true;
                self.saved.append(&mut self.staged);
                let takes_edits = has(args, "-a|--all") || !words.is_empty();
                self.saved.extend(files(
                    &words,
                    if takes_edits { TRACKED } else { &[State::Staged, State::Added] },
                ));
            }
            ("diff", ["HEAD", paths @ ..]) if is_written => self.saved.extend(files(paths, TRACKED)),
            ("diff", _) if is_written && !has(args, "--stat|--name-only|--cached|--staged") => {
                self.saved.extend(files(&words, &[State::Edited]));
            }
            ("reset", [revision, ..]) if revision.contains(['~', '^', '/']) || has(args, "--soft") => {
                self.has_new_changes |= !has(args, "--hard|--keep");
            }
            _ => {}
        }
    }

    fn follow_commits(&mut self, verb: &str, args: &[String]) {
        let words = operands(args, "-m|-s|-X|--message");
        let head = self.head().to_owned();
        match (verb, &words[..]) {
            _ if has(args, "-d|-D|--delete|-l|--list|--contains|--dry-run") => {}
            ("checkout" | "switch", [branch, start @ ..]) if has(args, "-b|-c") => {
                self.held.push(start.first().map_or(head, |start| (*start).to_owned()));
                self.branch = start.first().map(|_| (*branch).to_owned()).or(self.branch.take());
            }
            ("checkout" | "switch", [branch]) if !args.iter().any(|arg| arg == "--") => {
                self.branch = Some((*branch).to_owned());
            }
            ("branch" | "tag", [_]) | ("push", [] | [_]) => self.held.push(head),
            ("branch" | "tag" | "push", [_, revisions @ ..]) | ("merge", revisions) => {
                let sources = revisions.iter().filter_map(|word| word.split(':').next());
                self.held.extend(sources.filter(|source| !source.is_empty()).map(str::to_owned));
            }
            _ => {}
        }
    }
}

/// Whether a path lies in something that is not there yet, and that an earlier command makes. With `as_repository`,
/// only git's own ways to make one count.
pub fn is_created(inquiry: Inquiry<'_>, file: &str, as_repository: bool) -> bool {
    inquiry.commands_before().rev().take(LOOK_BACK).any(|command| {
        let words = operands(&command.args, "-b|-B|-m|--branch|--depth");
        let made = match (command.program.as_str(), &words[..]) {
            ("git", ["init"]) => &["."],
            ("git", ["init" | "clone", .., folder] | ["worktree", "add", folder, ..]) => {
                std::slice::from_ref(folder)
            }
            ("mkdir" | "touch" | ">", _) if !as_repository => &words[..],
            _ => &[],
        };
        made.iter()
            .map(|word| real(command, word))
            .any(|new| below(file, &new).is_some() && !Path::new(&new).exists())
    })
}

/// The path without links that a word of this command names.
pub fn real(command: &Command, word: &str) -> String {
    Target::new(Effect::Read, command.host, &command.folder, word).real_path().to_owned()
}
