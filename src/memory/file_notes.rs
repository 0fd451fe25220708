//! What past turns said about a file: the reasons and warnings that they left, and what they changed.

use std::{cmp::Reverse, path::Path};

use super::{
    Label, Service, Sight,
    above::{Folder, OUTSIDE, SURPLUS},
    backend::{Filter, Result, Shelf, Transaction},
    block::Section,
    candidates::in_part,
    capture::path_in,
    excerpt::{Excerpt, turn_in, without_rules},
    recall::files_named,
    state::Session,
    thread::Threads,
    view::View,
    wording::{Remark, Weight, asks_for_history, clip, gist, remarks, subjects},
};
use crate::{
    base::digest::digest,
    protocol::{Digest, Memory, MemoryId, MemoryKind, ProjectNumber, Relation},
};

/// In a turn that changed more files than this, tests aside, a remark must name the one that it is about.
const FEW_FILES: usize = 2;
/// A longer message of the user is a plan or a paste.
const TYPED_BYTES: usize = 600;
/// A longer answer is an analysis, and most of its reasons are about other things than what it changed.
const REPORT_BYTES: usize = 1000;
/// How many turns with a remark are read for one file, and how many of their remarks are given.
const TURNS_READ: usize = 8;
const REMARKS_GIVEN: usize = 3;
const HISTORY_TURNS: usize = 4;
const HISTORY_TURN_BYTES: usize = 300;
/// How many files of one step are looked up, and how much is given for them all.
const FILES_A_STEP: usize = 8;
const BYTES_A_STEP: usize = 1400;

/// One session's look at the files of its project.
pub struct FileNotes<'a> {
    service: &'a Service,
    records: &'a dyn Transaction,
    view: &'a View<'a>,
    session: &'a Session,
    sight: Sight,
}

/// A remark, with its turn and the file as that names it.
#[derive(Clone)]
struct Found {
    weight: Weight,
    text: String,
    turn: Memory,
    file: String,
}

/// Lists a turn under the names of the files that it remarks on, so that a remark is found under any pile of
/// routine turns; or takes it off those lists.
pub fn list(
    transaction: &mut dyn Transaction,
    project: ProjectNumber,
    turn: &Memory,
    is_listed: bool,
) -> Result<()> {
    // The latest comes first.
    let age = (i64::MAX - turn.time.as_second().max(0)).to_be_bytes();
    for (file, _) in remarks_by_file(turn) {
        let key = [&listed_under(project, &file)[..], &age, &turn.id.0].concat();
        transaction.set(Shelf::Remark, &key, is_listed.then_some(&[]))?;
    }
    Ok(())
}

impl<'a> FileNotes<'a> {
    pub fn new(
        service: &'a Service,
        records: &'a dyn Transaction,
        view: &'a View<'a>,
        session: &'a Session,
    ) -> Result<Self> {
        Ok(Self { service, records, view, session, sight: view.sight(records, &session.projects)? })
    }

    /// For the files that the session had not edited before. Also returns the marks by which it then knows them.
    pub fn for_edit(&self, files: &[String]) -> Result<(Vec<Excerpt>, Vec<MemoryId>)> {
        let (mut excerpts, mut marks) = (Vec::new(), Vec::new());
        for path in files.iter().take(FILES_A_STEP).map(|file| path_in(&self.session.project, file)) {
            let mark = digest(&[b"edited", path.as_bytes()]);
            if !self.records.has_seen(self.session.key, mark)? {
                excerpts.extend(self.remarks(&path, |file| ends_in(&path, file))?);
                marks.push(mark);
            }
        }
        Ok((within_budget(excerpts), marks))
    }

    pub fn for_prompt(&self, prompt: &str) -> Result<Vec<Excerpt>> {
        let (mut excerpts, mut named) = (Vec::new(), files_named(prompt));
        named.dedup();
        // A plan or a stack trace names many files. Those that matter get their notes when they are edited.
        for path in named.iter().filter(|_| named.len() <= 3) {
            if asks_for_history(prompt) {
                excerpts.extend(self.history(path)?);
            }
            let remarks = self.remarks(path, |file| ends_in(path, file) || ends_in(file, path))?;
            let is_told = |remark: &Excerpt| {
                excerpts.iter().any(|told: &Excerpt| told.hit.passage.contains(&remark.hit.passage))
            };
            excerpts.extend(remarks.into_iter().filter(|remark| !is_told(remark)).collect::<Vec<_>>());
        }
        Ok(within_budget(excerpts))
    }

    /// Warnings before reasons, and then the latest. One that the session has seen leaves its place empty.
    fn remarks(&self, path: &str, is_it: impl Fn(&str) -> bool) -> Result<Vec<Excerpt>> {
        let mut found: Vec<Found> = Vec::new();
        for turn in self.listed(path)? {
            for (file, Remark { weight, text, .. }) in remarks_by_file(&turn)
                .into_iter()
                .filter(|(file, _)| !file.starts_with(OUTSIDE) && is_it(file))
            {
                let text = without_rules(&turn, &text).trim().to_owned();
                if !text.is_empty() && found.iter().all(|other| !other.text.contains(&text)) {
                    found.push(Found { weight, text, turn: turn.clone(), file });
                }
            }
        }
        found.sort_by_key(|found| Reverse(found.weight));
        found.truncate(REMARKS_GIVEN);
        let mut excerpts = Vec::new();
        for of_one_turn in found.chunk_by(|one, other| one.turn.id == other.turn.id) {
            let Found { turn, file, .. } = of_one_turn[0].clone();
            let text = of_one_turn.iter().map(|found| found.text.as_str()).collect::<Vec<_>>().join("\n");
            let is_own = turn.session.as_ref() == Some(&self.session.name);
            let is_known = self.records.has_seen(self.session.key, turn.id)?
                && (is_own || !self.records.has_seen(self.session.key, in_part(turn.id))?);
            let name = name_of(path);
            let passage = if text.contains(name) { text.clone() } else { format!("{name}: {text}") };
            let excerpt = self.excerpt(
                Section::FileNotes,
                turn,
                passage,
                "It left a reason or a warning about this file.",
            );
            if !is_known && !self.records.has_seen(self.session.key, excerpt.seen_as)? {
                let later = self.later_word(&file, &text, &excerpt.hit.memory)?;
                excerpts.extend([excerpt].into_iter().chain(later));
            }
        }
        Ok(excerpts)
    }

    /// The turns that may have a remark about this file, the latest first.
    fn listed(&self, path: &str) -> Result<Vec<Memory>> {
        let mut turns = Vec::new();
        for &project in &self.session.projects {
            turns.extend(self.listed_in(project, path)?);
        }
        for folder in self.above()? {
            let listed = self.listed_in(folder.project, path)?;
            turns.extend(listed.into_iter().filter_map(|turn| folder.seen_from_below(turn)));
        }
        Ok(latest(turns, TURNS_READ))
    }

    fn listed_in(&self, project: ProjectNumber, path: &str) -> Result<Vec<Memory>> {
        let (prefix, mut turns) = (listed_under(project, path), Vec::new());
        for (key, _) in self.records.scan(Shelf::Remark, &prefix, &prefix, 4 * TURNS_READ)? {
            let turn =
                self.records.memory(project, MemoryId(key.last_chunk().copied().unwrap_or_default()))?;
            turns.extend(
                turn.filter(|turn| turn.is_recallable() && self.sight.admits(project, Label::of(turn))),
            );
            if turns.len() == TURNS_READ {
                break;
            }
        }
        Ok(turns)
    }

    fn above(&self) -> Result<Vec<Folder>> {
        self.service.folders_above(self.records, self.view)
    }

    /// A correction of the turn, or else the latest change of the file, that speaks of the same thing as the remark.
    fn later_word(&self, file: &str, remark: &str, turn: &Memory) -> Result<Option<Excerpt>> {
        let above = self.above()?.into_iter().map(|folder| folder.project);
        let projects: &Vec<_> = &self.session.projects.iter().copied().chain(above).collect();
        let mut later = Vec::new();
        let is_the_models = !turn.prompt_and_answer().0.contains(remark);
        let thread = Threads { records: self.records, projects, sight: &self.sight }.of(turn)?;
        for correction in
            thread.iter().rev().filter(|other| is_the_models && other.relation == Relation::Correction)
        {
            later.extend(self.records.find(projects, correction.id)?.map(|(_, turn)| (turn, 1)));
        }
        let subject = &subjects(remark) - &subjects(file);
        let changes = self.changes(file, TURNS_READ)?.into_iter().filter(|later| later.time > turn.time);
        later.extend(changes.map(|turn| (turn, 2.max(subject.len() / 3))));
        let later = later.into_iter().find_map(|(later, enough)| {
            let (prompt, answer) = later.prompt_and_answer();
            let its_subject = subjects(&[clip(prompt, 200), gist(answer, 200)].join(" "));
            (its_subject.intersection(&subject).count() >= enough).then_some(later)
        });
        Ok(later.map(|later| {
            let text = turn_in(&later, HISTORY_TURN_BYTES * 2 / 3);
            self.excerpt(Section::FileNotes, later, text, "It changed the same thing later.")
        }))
    }

    fn history(&self, path: &str) -> Result<Vec<Excerpt>> {
        let mut turns = self.changes(path, HISTORY_TURNS)?;
        if turns.is_empty() {
            turns = self.changes(name_of(path), TURNS_READ)?;
            turns.retain(|turn| {
                turn.changed_files().iter().any(|file| ends_in(file, path) || ends_in(path, file))
            });
        }
        let excerpt = |turn| {
            let text = turn_in(&turn, HISTORY_TURN_BYTES);
            self.excerpt(Section::FileHistory, turn, text, "It changed the file that the prompt asks about.")
        };
        Ok(turns.into_iter().take(HISTORY_TURNS).map(excerpt).collect())
    }

    fn changes(&self, file: &str, limit: usize) -> Result<Vec<Memory>> {
        let changing = |file: &str| Filter {
            sight: Sight { changed: Some(file.to_owned()), ..self.sight.clone() },
            kind: Some(MemoryKind::Turn),
            ..Filter::default()
        };
        let own = self.records.page(&self.session.projects, &changing(file), limit)?;
        let mut turns: Vec<_> = own.memories.into_iter().map(|(_, turn)| turn).collect();
        let is_it = |changed: &String| !changed.starts_with(OUTSIDE) && ends_in(changed, file);
        for folder in self.above()? {
            let above = folder.latest(self.records, &changing(name_of(file)), SURPLUS * limit)?;
            turns.extend(above.into_iter().filter(|turn| turn.changed_files().iter().any(is_it)));
        }
        Ok(latest(turns, limit))
    }

    fn excerpt(&self, section: Section, turn: Memory, text: String, reason: &str) -> Excerpt {
        Excerpt::part(section, self.view.present(turn), text, self.session.project.branch.as_deref(), reason)
    }
}

/// Each remark of a turn, with each file that it is about.
fn remarks_by_file(turn: &Memory) -> Vec<(String, Remark<'_>)> {
    if turn.kind != MemoryKind::Turn || turn.is_bare_prompt() {
        return Vec::new();
    }
    let changed = turn.changed_files();
    let is_test = |file: &&String| file.contains("test") || file.contains("spec");
    let main: Vec<_> = changed.iter().filter(|file| changed.len() == 1 || !is_test(file)).collect();
    let said = turn.user_messages().into_iter().filter(|said| said.len() <= TYPED_BYTES);
    let mut found = Vec::new();
    for (remark, bytes) in said
        .map(|said| (said, false))
        .chain([(turn.prompt_and_answer().1, true)])
        .flat_map(|(text, is_an_answer)| remarks(text, is_an_answer).into_iter().map(|it| (it, text.len())))
    {
        let is_named = |file: &&String| remark.files.iter().any(|name| ends_in(file, name));
        let mut files: Vec<String> = changed.iter().filter(is_named).cloned().collect();
        if files.is_empty()
            && main.len() <= FEW_FILES
            && (bytes <= REPORT_BYTES || remark.weight == Weight::Warning)
        {
            files.extend(main.iter().copied().cloned());
        }
        if remark.weight == Weight::Warning && (changed.is_empty() || bytes <= REPORT_BYTES) {
            let as_touched = |name: &&str| {
                turn.files.iter().find(|file| ends_in(file, name)).map_or(name.to_string(), String::clone)
            };
            let others = remark.files.iter().map(as_touched).filter(|file| !files.contains(file));
            files.extend(others.collect::<Vec<_>>());
        }
        // A document has no behaviour that an edit could break.
        files.retain(|file| remark.weight > Weight::Hint || !file.ends_with(".md"));
        found.extend(files.into_iter().map(|file| (file, remark.clone())));
    }
    found
}

fn latest(mut turns: Vec<Memory>, limit: usize) -> Vec<Memory> {
    turns.sort_by_key(|turn| Reverse(turn.time));
    turns.truncate(limit);
    turns
}

fn within_budget(mut excerpts: Vec<Excerpt>) -> Vec<Excerpt> {
    let mut bytes = 0;
    excerpts.retain(|excerpt| {
        bytes += excerpt.entry.len();
        bytes <= BYTES_A_STEP
    });
    excerpts
}

fn listed_under(project: ProjectNumber, path: &str) -> Vec<u8> {
    [&project.to_be_bytes()[..], &Digest::of(&[name_of(path).as_bytes()]).0].concat()
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// By whole folders and names.
fn ends_in(path: &str, end: &str) -> bool {
    Path::new(path).ends_with(end)
}
