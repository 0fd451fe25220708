//! What a call would lose: the things that it deletes, overwrites or discards, and that exist nowhere else.
//!
//! Only a rule's `loses` condition asks, and only once its other conditions hold. `None` means that the disk can't
//! tell. `files` surveys paths, `verbs` knows git's commands, and `throwaway` databases and clusters. What `git`
//! has, what `earlier` commands of the line save, what the `session` made and what tools make (`kinds`) is no loss.

mod earlier;
mod files;
mod git;
mod kinds;
mod session;
mod throwaway;
mod verbs;

use std::{
    cell::{Cell, OnceCell},
    time::{Duration, Instant},
};

pub use self::session::Journal;
use self::{git::Answers, session::Made};
use super::{
    scene::Scene,
    shell::{Command, path},
    subject::{Subject, Subjects},
    target::{Target, below},
};
use crate::base::text::counted;

/// How long one verdict may look at the disk.
const TIME_LIMIT: Duration = Duration::from_secs(1);
/// Past this many files, the rest are not counted.
const COUNT_LIMIT: usize = 1000;

/// What is known of the disk during one verdict.
#[derive(Debug, Clone, Default)]
pub struct Disk {
    journal: Option<Journal>,
    /// Whatever a call touches counts as a loss, so that a rule's examples hold on any disk.
    is_imagined: bool,
    made: OnceCell<Made>,
    git: Answers,
    deadline: OnceCell<Instant>,
    gave_up: Cell<bool>,
}

impl Disk {
    pub fn of_session(journal: Journal) -> Self {
        Self { journal: Some(journal), ..Self::default() }
    }

    pub fn imagined() -> Self {
        Self { is_imagined: true, ..Self::default() }
    }

    /// Whether a question went unanswered, for lack of time or of git.
    pub fn gave_up(&self) -> bool {
        self.gave_up.get()
    }

    fn time_left(&self) -> Option<Duration> {
        let deadline = self.deadline.get_or_init(|| Instant::now() + TIME_LIMIT);
        deadline.checked_duration_since(Instant::now()).or_else(|| self.give_up())
    }

    fn give_up<T>(&self) -> Option<T> {
        self.gave_up.set(true);
        None
    }

    fn is_made_by_session(&self, file: &str) -> bool {
        self.made.get_or_init(|| self.journal.as_ref().map(Journal::read).unwrap_or_default()).includes(file)
    }
}

/// The default is that nothing is lost.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Loss {
    edited: usize,
    untracked: usize,
    commits: usize,
    /// Databases and secrets, each with the words for its kind.
    precious: Vec<(&'static str, String)>,
    /// The path that holds all the counted files.
    within: Option<String>,
}

/// One command or file tool, in its call.
#[derive(Clone, Copy)]
struct Inquiry<'a> {
    scene: &'a Scene,
    subject: &'a Subject,
    before: &'a [Subject],
}

impl<'a> Inquiry<'a> {
    fn commands_before(self) -> impl DoubleEndedIterator<Item = &'a Command> {
        self.before.iter().filter_map(|subject| subject.command.as_ref())
    }
}

/// What `subject` would lose at one of its paths, or else in all.
pub fn of<'a>(subjects: &Subjects<'_>, subject: &'a Subject, target: Option<&'a Target>) -> Option<&'a Loss> {
    let find = || {
        if subjects.scene.disk.is_imagined {
            return Some(Loss { edited: 1, ..Loss::default() });
        }
        let position = subjects.all.iter().position(|other| std::ptr::eq(other, subject))?;
        let inquiry = Inquiry { scene: subjects.scene, subject, before: &subjects.all[..position] };
        match (target, &subject.command) {
            (Some(target), _) => files::at(inquiry, target),
            _ if !subject.changed.is_empty() => {
                sum(subject.changed.iter().map(|target| of(subjects, subject, Some(target)).cloned()))
            }
            (None, Some(command)) if command.program == "git" => verbs::of_command(inquiry, command),
            (None, Some(command)) => throwaway::is_used_by(inquiry, command).then(Loss::default),
            (None, None) => None,
        }
    };
    target.map_or(&subject.loss, |target| &target.loss).get_or_init(find).as_ref()
}

/// What would go, in words, if a rule has asked about this subject or path.
pub fn described(subjects: &Subjects<'_>, subject: &Subject, target: Option<&Target>) -> Option<String> {
    let known = target.map_or(&subject.loss, |target| &target.loss).get()?.as_ref()?;
    let whole = match target {
        Some(target) => {
            let place = subjects.scene.place(target);
            let alike =
                |other: &&Target| other.effect == target.effect && subjects.scene.place(other) == place;
            let losses = subject.changed.iter().filter(alike).map(|other| of(subjects, subject, Some(other)));
            sum(losses.flatten().cloned().map(Some))?
        }
        None => known.clone(),
    };
    (!whole.is_nothing()).then(|| whole.describe(&subjects.scene.real().project))
}

/// A known loss stands, even if another part can't be told.
fn sum(parts: impl IntoIterator<Item = Option<Loss>>) -> Option<Loss> {
    let (mut whole, mut is_known) = (Loss::default(), true);
    for part in parts {
        is_known &= part.is_some();
        whole.add(part.unwrap_or_default());
    }
    (is_known || !whole.is_nothing()).then_some(whole)
}

impl Loss {
    pub fn is_nothing(&self) -> bool {
        self.edited + self.untracked + self.commits + self.precious.len() == 0
    }

    fn add(&mut self, other: Self) {
        self.edited += other.edited;
        self.untracked += other.untracked;
        self.commits += other.commits;
        self.precious.extend(other.precious);
        if let Some(file) = other.within {
            self.widen_to(&file);
        }
    }

    fn widen_to(&mut self, file: &str) {
        let within = self.within.get_or_insert_with(|| file.to_owned());
        while below(file, within).is_none() && within.len() > 1 {
            *within = path::parent(within);
        }
    }

    fn describe(&self, project: &str) -> String {
        let shown = |file: &str| below(file, project).unwrap_or(file).to_owned();
        let untracked = match (self.untracked, self.edited) {
            (COUNT_LIMIT.., _) => format!("{COUNT_LIMIT} or more files"),
            (count, 0) => counted(count, "file", "files"),
            (count, _) => count.to_string(),
        };
        let mut files = Vec::new();
        files.extend((self.edited > 0).then(|| counted(self.edited, "edited file", "edited files")));
        files.extend((self.untracked > 0).then(|| format!("{untracked} that git does not have")));
        let mut files = files.join(" and ");
        if let Some(within) = self.within.as_ref().filter(|within| *within != project) {
            let slash = if self.edited + self.untracked > 1 && within != "/" { "/" } else { "" };
            files += &format!(", in {}{slash}", shown(within));
        }

        let mut parts: Vec<String> =
            self.precious.iter().take(3).map(|(kind, file)| format!("{kind} {}", shown(file))).collect();
        parts.extend(
            (self.precious.len() > 3).then(|| format!("{} more such files", self.precious.len() - 3)),
        );
        let commits = counted(self.commits, "commit", "commits");
        parts.extend((self.commits > 0).then(|| format!("{commits} that nothing else holds")));
        parts.extend((!files.is_empty()).then_some(files));
        parts.join("; ")
    }
}
