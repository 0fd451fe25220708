//! Which memories a graph is about. It takes a few dozen reads at most, however large the project is.

use std::{cmp::Reverse, collections::HashSet};

use jiff::{SignedDuration, Timestamp};

use crate::{
    memory::{
        Label, Sight,
        backend::{Filter, Listing, Result, Transaction},
        view::View,
    },
    protocol::{Memory, MemoryId, MemoryKind, ProjectNumber},
};

/// How many memories one read takes.
const SAMPLE: usize = 200;
/// How many of a turn's files have their other turns read.
const FILES_FOLLOWED: usize = 3;
/// How many sessions are searched for lessons.
const SESSIONS_FOLLOWED: usize = 6;
/// How many memories that no sample holds are read by their ids.
const LOOKUPS: usize = 8;
/// How many memories links may add to those that the graph starts from.
const MAX_LINKED: usize = 100;

pub type Stored = (ProjectNumber, Memory);

#[derive(Default)]
pub struct Survey {
    /// Those that become nodes.
    pub shown: Vec<Stored>,
    /// Further turns, which only count towards the files that change together.
    pub counted: Vec<Stored>,
    /// The files that the graph is about, as [`Sight::changed`] names them. Empty for all.
    pub files: Vec<String>,
    pub more: bool,
}

pub struct Surveyor<'a> {
    pub records: &'a dyn Transaction,
    pub view: &'a View<'a>,
    pub projects: Vec<ProjectNumber>,
    /// With the file and the age that were asked for.
    pub sight: Sight,
    pub limit: usize,
}

impl Surveyor<'_> {
    /// The latest turns of a file, if the sight names one. Without it, also the notes that were replaced lately.
    pub fn around_latest_turns(&self) -> Result<Survey> {
        let turns = Filter { sight: self.sight.clone(), kind: Some(MemoryKind::Turn), ..Filter::default() };
        let mut survey = self.starting_from(self.page(&self.projects, turns)?);
        let notes = self.notes_and_rules()?;
        match &self.sight.changed {
            Some(file) => survey.files.push(file.clone()),
            None => {
                let is_recent = |note: &Memory| self.sight.since.is_none_or(|since| note.time >= since);
                let replaced = notes.iter().filter(|(project, note)| {
                    self.projects.contains(project) && note.replaced_by.is_some() && is_recent(note)
                });
                survey.shown.extend(replaced.take(self.limit).cloned());
            }
        }
        self.with_linked(survey, notes)
    }

    pub fn around_session(&self, session: &str) -> Result<Survey> {
        let filter = Filter { sight: self.sight.clone(), session: Some(session), ..Filter::default() };
        self.with_linked(self.starting_from(self.page(&self.projects, filter)?), self.notes_and_rules()?)
    }

    /// The memory comes first, and then the other turns that changed its files.
    pub fn around_memory(&self, centre: Stored) -> Result<Survey> {
        let memory = centre.1.clone();
        let files: Vec<_> = memory.changed_files().iter().map(|path| format!("./{path}")).collect();
        let mut turns = Listing::default();
        for file in files.iter().take(FILES_FOLLOWED) {
            let sight = Sight { changed: Some(file.clone()), ..self.sight.clone() };
            let filter = Filter { sight, kind: Some(MemoryKind::Turn), ..Filter::default() };
            let page = self.page(&self.projects, filter)?;
            turns.memories.extend(page.memories);
            turns.next = turns.next.or(page.next);
        }
        turns.memories.sort_by_key(|(_, turn)| Reverse(turn.time));
        turns.memories.insert(0, centre);
        let survey = Survey { files, ..self.starting_from(turns) };

        // What a note replaced, and the turn of a lesson or a rule, came before it.
        let mut candidates = self.notes_and_rules()?;
        if memory.kind != MemoryKind::Turn {
            let earlier = Filter { before: just_after(memory.time), ..self.unnarrowed() };
            let session = memory.session.as_deref();
            candidates.extend(self.sample(&self.projects, Filter { session, ..earlier.clone() })?);
            candidates.extend(self.sample(&self.projects, Filter { kind: Some(memory.kind), ..earlier })?);
        }
        self.with_linked(survey, candidates)
    }

    fn starting_from(&self, Listing { mut memories, next }: Listing) -> Survey {
        let mut ids = HashSet::new();
        memories.retain(|(_, memory)| ids.insert(memory.id));
        let counted = memories.split_off(self.limit.min(memories.len()));
        Survey { shown: memories, more: !counted.is_empty() || next.is_some(), counted, files: Vec::new() }
    }

    /// Adds the lessons, rules and replacements that the survey's memories are linked to.
    fn with_linked(&self, mut survey: Survey, mut candidates: Vec<Stored>) -> Result<Survey> {
        candidates.extend(self.lessons_of(&survey.shown)?);
        let (starts, mut lookups, mut next) = (survey.shown.len(), 0, 0);
        let mut ids: HashSet<_> = survey.shown.iter().map(|(_, memory)| memory.id).collect();
        // What is added is followed in its turn, so that a chain of replacements comes whole.
        while let Some((project, memory)) = survey.shown.get(next) {
            let linked = candidates.iter().filter(|(_, other)| are_linked(memory, other, next < starts));
            let mut found: Vec<_> = linked.filter(|(_, other)| ids.insert(other.id)).cloned().collect();
            for id in memory.replaced_by.iter().chain(&memory.rules) {
                if lookups < LOOKUPS && ids.insert(*id) {
                    lookups += 1;
                    found.extend(self.look_up(*project, *id)?);
                }
            }
            let room = starts + MAX_LINKED - survey.shown.len();
            survey.shown.extend(found.into_iter().take(room));
            next += 1;
        }
        Ok(survey)
    }

    fn lessons_of(&self, memories: &[Stored]) -> Result<Vec<Stored>> {
        let mut seen = HashSet::new();
        let with_commands = memories.iter().filter(|(_, memory)| !memory.commands.is_empty());
        let sessions = with_commands.filter_map(|(project, it)| Some((*project, it.session.as_deref()?)));
        let mut lessons = Vec::new();
        for (project, session) in sessions.filter(|&session| seen.insert(session)).take(SESSIONS_FOLLOWED) {
            let filter =
                Filter { session: Some(session), kind: Some(MemoryKind::Lesson), ..self.unnarrowed() };
            lessons.extend(self.sample(&[project], filter)?);
        }
        Ok(lessons)
    }

    /// The latest of each. A memory names the one that replaced it, but not the one that it replaced.
    fn notes_and_rules(&self) -> Result<Vec<Stored>> {
        let projects = self.view.with_global(&self.projects);
        let latest = |kind| self.sample(&projects, Filter { kind: Some(kind), ..self.unnarrowed() });
        Ok([latest(MemoryKind::Note)?, latest(MemoryKind::Rule)?].concat())
    }

    fn sample(&self, projects: &[ProjectNumber], filter: Filter<'_>) -> Result<Vec<Stored>> {
        Ok(self.page(projects, filter)?.memories)
    }

    /// Newest first, with the replaced memories and without the hidden. No filter tells those two apart.
    fn page(&self, projects: &[ProjectNumber], filter: Filter<'_>) -> Result<Listing> {
        let mut page = self.records.page(projects, &Filter { withdrawn: true, ..filter.clone() }, SAMPLE)?;
        page.memories.retain(|(_, memory)| !memory.hidden);
        let is_all_hidden = page.memories.is_empty() && page.next.is_some();
        if is_all_hidden { self.records.page(projects, &filter, SAMPLE) } else { Ok(page) }
    }

    fn look_up(&self, project: ProjectNumber, id: MemoryId) -> Result<Option<Stored>> {
        let found = self.records.find(&self.view.with_global(&[project]), id)?;
        Ok(found.filter(|(project, memory)| !memory.hidden && self.sight.admits(*project, Label::of(memory))))
    }

    /// All that the reader may see.
    fn unnarrowed(&self) -> Filter<'static> {
        Filter { sight: Sight { changed: None, since: None, ..self.sight.clone() }, ..Filter::default() }
    }
}

/// Whether the turn ran the command that the lesson found to work.
pub fn was_learnt_in(lesson: &Memory, turn: &Memory) -> bool {
    (lesson.kind, turn.kind) == (MemoryKind::Lesson, MemoryKind::Turn)
        && (&lesson.session, &lesson.holder) == (&turn.session, &turn.holder)
        && turn.time <= lesson.time
        && lesson.commands.last().is_some_and(|fix| turn.commands.contains(fix))
}

/// Beyond the memories that a graph starts from, only replacements are followed.
fn are_linked(memory: &Memory, other: &Memory, is_a_start: bool) -> bool {
    let either_way =
        |is_linked: fn(&Memory, &Memory) -> bool| is_linked(memory, other) || is_linked(other, memory);
    either_way(|old, new| old.replaced_by == Some(new.id))
        || (is_a_start
            && (either_way(was_learnt_in) || either_way(|turn, rule| turn.rules.contains(&rule.id))))
}

fn just_after(time: Timestamp) -> Option<Timestamp> {
    time.checked_add(SignedDuration::from_micros(1)).ok()
}
