//! The operations that change nothing.

use std::{cmp::Reverse, io, path::Path};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Service, Sight,
    backend::{Filter, PAGE_BYTES, Result},
    excerpt::certain,
    pins::Pins,
    recall::Query,
    thread::{Threads, is_fit, quote},
    view::View,
};
use crate::{
    base::{
        age,
        text::{head, one_line},
    },
    protocol::{
        Code, GLOBAL, Hit, Injection, List, Match, MatchQuery, Memory, ModelState, Page, ProjectNumber,
        ProjectSummary, Reach, Recall, Recalled, Refusal, Stats,
    },
};

/// The most memories in one answer.
const MAX_RESULTS: usize = 1000;
/// Of a memory that is asked for by its id.
const NAMED_PASSAGE_BYTES: usize = 8000;
/// In place of a fault's own words, which name this machine's files.
pub const SEE_THE_HOST: &str = "the gateway has a fault; run `tenter doctor` on its host";

impl Service {
    pub(super) fn recall(&self, view: &View<'_>, recall: &Recall) -> Result<Recalled> {
        if recall.query.trim().is_empty() {
            return Err(Refusal::new(Code::InvalidParams, "the query is empty; say what to look for"));
        }
        let (projects, here) = (view.with_global(&view.own), view.project.as_ref());
        let sight = view.sight(&*self.read()?, &projects)?;
        let query = Query {
            text: &recall.query,
            projects: &projects,
            sight: &narrowed(sight, view, recall.file.as_deref(), recall.since.as_deref())?,
            limit: recall.limit.unwrap_or(10).min(MAX_RESULTS),
            for_injection: false,
            as_prompt: recall.as_prompt,
            is_mid_session: false,
            branch: here.and_then(|here| here.branch.as_deref()),
            area: here.and_then(|here| here.area.as_deref()),
            time: Timestamp::now(),
            deadline: view.deadline,
        };
        if let Some(hit) = self.named_by(view, &query) {
            return Ok(Recalled {
                memories: vec![Hit { explanation: hit.explanation.filter(|_| recall.explain), ..hit }],
            });
        }
        let mut hits = self.search.find(&query).map_err(|error| self.search_failed(&error))?.hits;
        Threads { records: &*self.read()?, projects: &projects, sight: query.sight }.complete(&mut hits)?;
        self.search_above(&*self.read()?, view, &query, &mut hits)?;
        hits.retain(|hit| !view.actor.is_agent() || is_fit(&hit.memory));
        let present = |hit: Hit| Hit {
            memory: view.present(hit.memory),
            explanation: hit.explanation.filter(|_| recall.explain),
            ..hit
        };
        Ok(Recalled { memories: within_a_frame(hits.into_iter().map(present)) })
    }

    /// The memory whose id is all of the query. Other digits, such as a commit's, are searched for as a word.
    fn named_by(&self, view: &View<'_>, query: &Query<'_>) -> Option<Hit> {
        let digits = query.text.trim().trim_matches(['[', ']']);
        if !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) || query.sight.is_narrowed() {
            return None;
        }
        let is_given = |memory: &Memory| !view.actor.is_agent() || (memory.is_recallable() && is_fit(memory));
        let memory = self.show(view, digits).ok().filter(is_given)?;
        let passage = quote(&memory, head(&memory.text, NAMED_PASSAGE_BYTES));
        Some(certain(memory, passage, "The query is its id."))
    }

    pub(super) fn show(&self, view: &View<'_>, digits: &str) -> Result<Memory> {
        let records = self.read()?;
        let (project, memory) = view
            .open(&*records, digits)
            .or_else(|refusal| self.open_above(&*records, view, digits)?.ok_or(refusal))?;
        let sight = view.sight(&*records, &[project])?;
        let thread = Threads { records: &*records, projects: &[project], sight: &sight }.of(&memory)?;
        Ok(view.present(Memory { thread, ..memory }))
    }

    /// A session's list has the global notes too. One who sees all projects gets just the one asked for.
    pub(super) fn list(&self, view: &View<'_>, list: &List) -> Result<Page> {
        let records = self.read()?;
        let projects = if view.actor.reach == Reach::Everything {
            view.own.clone()
        } else {
            view.with_global(&view.own)
        };
        let limit = list.limit.unwrap_or(20).min(MAX_RESULTS);
        if list.pinned {
            let Pins { fitting, left_out } = Pins::of(&*records, view, &projects, usize::MAX)?;
            let pins = fitting.into_iter().map(|pin| pin.0).chain(left_out);
            return Ok(Page { memories: within_a_frame(pins), next: None });
        }
        let filter = Filter {
            sight: narrowed(
                view.sight(&*records, &projects)?,
                view,
                list.file.as_deref(),
                list.since.as_deref(),
            )?,
            session: list.session.as_deref(),
            kind: list.kind,
            withdrawn: list.hidden && !view.actor.is_agent(),
            oldest_first: list.oldest_first,
            after: list.after.as_deref(),
            ..Filter::default()
        };
        let page = records.page(&projects, &filter, limit)?;
        let memories = page.memories.into_iter().map(|(_, memory)| view.present(memory)).collect();
        Ok(Page { memories, next: page.next })
    }

    /// The global notes are listed, as project 0, only if there are some.
    pub(super) fn projects(&self, view: &View<'_>) -> Result<Vec<ProjectSummary>> {
        let records = self.read()?;
        let registry = records.registry()?;
        let numbers = registry.keys().copied();
        let in_reach =
            numbers.filter(|number| view.actor.reach == Reach::Everything || view.own.contains(number));
        let summary = |(number, memories)| {
            Some(ProjectSummary { number, project: registry.get(&number)?.project.clone(), memories })
        };
        let mut summaries: Vec<_> =
            records.counts(&Vec::from_iter(in_reach))?.into_iter().filter_map(summary).collect();
        summaries.retain(|summary| summary.number != GLOBAL || summary.memories > 0);
        summaries.sort_by_key(|summary| {
            view.own.iter().position(|own| *own == summary.number).filter(|_| view.project.is_some())
        });
        Ok(summaries)
    }

    pub(super) fn injections(&self, view: &View<'_>, limit: usize) -> Result<Vec<Injection>> {
        let (records, mut log) = (self.read()?, Vec::new());
        // A project that has no number yet was given global notes, and is logged with them.
        for project in if view.own.is_empty() { view.with_global(&[]) } else { view.own.clone() } {
            log.extend(records.injections(project)?);
        }
        let unnumbered = view.project.as_ref().filter(|_| view.own.is_empty());
        log.retain(|logged| {
            view.actor.owns(logged.holder.as_deref())
                && unnumbered.is_none_or(|it| it.name == logged.injection.project)
        });
        log.sort_by_key(|logged| Reverse(logged.logged_at));
        log.truncate(limit);
        // A prompt in the log may be one that a hook blocked, and a memory may have been hidden since.
        for logged in log.iter_mut().filter(|_| view.actor.is_agent()) {
            logged.injection.prompt.clear();
            logged.injection.memories.retain(|memory| view.open(&*records, &memory.id.to_string()).is_ok());
        }
        Ok(within_a_frame(log.into_iter().map(|logged| logged.injection)))
    }

    /// The backlog is the whole store's for everyone, since `import --wait` needs it.
    pub(super) fn stats(&self, view: &View<'_>) -> Result<Stats> {
        let (health, search, records) = (self.records.health()?, self.search.status(), self.read()?);
        let count = |projects: &[ProjectNumber]| records.counts(projects).map(|counts| counts.values().sum());
        let all = match view.actor.reach {
            Reach::Project => view.own.clone(),
            _ => records.registry()?.keys().copied().collect(),
        };
        let injected = records.injected(&all)?;
        let mut stats = Stats {
            memories: count(&view.own)?,
            total_memories: count(&all)?,
            projects: all.iter().filter(|&&number| number != GLOBAL).count() as u64,
            disk_bytes: health.disk_bytes,
            backlog: search.backlog,
            indexing: search.indexing,
            model: search.model,
            model_state: search.model_state,
            problems: health.problems,
            injections: injected.count,
            injected_bytes: injected.bytes,
        };
        if !view.actor.knows_the_host() {
            stats.disk_bytes = 0;
            stats.problems = stats.problems.first().map(|_| SEE_THE_HOST.to_owned()).into_iter().collect();
            if let ModelState::Unavailable(why) = &mut stats.model_state {
                *why = SEE_THE_HOST.to_owned();
            }
        }
        Ok(stats)
    }

    pub(super) fn nearest(&self, view: &View<'_>, query: &MatchQuery) -> Result<Vec<Match>> {
        let records = self.read()?;
        let registry = records.registry()?;
        let named = registry.iter().filter(|(_, known)| query.stores.contains(&known.project.name));
        let projects: Vec<_> =
            named.map(|(&number, _)| number).filter(|&number| view.reaches(number)).collect();
        // A script may hand these to a model.
        let sight = Sight { skips_bare_prompts: true, ..view.sight(&*records, &projects)? };
        let limit = query.limit.unwrap_or(5).min(MAX_RESULTS);
        let nearest = self
            .search
            .nearest(&query.text, &projects, &sight, limit)
            .map_err(|error| self.search_failed(&error))?;
        let near =
            nearest.into_iter().filter(|(_, cosine)| query.threshold.is_none_or(|floor| *cosine >= floor));
        let matches = near.map(|(memory, cosine)| Match {
            label: one_line(&memory.text, 120),
            score: (f64::from(cosine) * 1000.0).round() / 1000.0,
            store: memory.project,
        });
        Ok(matches.collect())
    }

    /// Blames the store if the search failed because of it.
    fn search_failed(&self, error: &io::Error) -> Refusal {
        (self.records.refresh().and_then(|()| self.read()))
            .err()
            .unwrap_or_else(|| Refusal::new(Code::Internal, format!("the search failed: {error}")))
    }
}

/// Some models fill every field, with an empty string for none.
pub fn narrowed(sight: Sight, view: &View<'_>, file: Option<&str>, since: Option<&str>) -> Result<Sight> {
    let from_the_top =
        |file: &str| match view.project.as_ref().map(|project| Path::new(file).strip_prefix(&project.root)) {
            Some(Ok(inside)) => format!("./{}", inside.display()),
            _ => file.to_owned(),
        };
    let since = since.filter(|since| !since.is_empty()).map(age::parse).transpose();
    let since =
        since.map_err(|hint| Refusal::new(Code::InvalidParams, format!("`since` is wrong: {hint}")))?;
    Ok(Sight { changed: file.filter(|file| !file.is_empty()).map(from_the_top), since, ..sight })
}

/// The first items, up to the one that fills a page.
fn within_a_frame<T: Serialize>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut bytes = 0;
    let fits = |item: &T| {
        let had_room = bytes < PAGE_BYTES;
        bytes += serde_json::to_vec(item).map_or(0, |json| json.len());
        had_room
    };
    items.take_while(fits).collect()
}
