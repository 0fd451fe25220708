//! What the user is told: of a block that their agent was given, of new rules, and of faults.

use super::{
    Service,
    backend::{Damage, Result, Shelf, Transaction},
    block::Section,
    rules,
    state::{Reply, Session},
};
use crate::{
    base::{
        notices,
        text::{counted, one_line},
    },
    protocol::{Hit, MemoryKind, ModelState, Observation, Step},
};

impl Service {
    /// What is wrong with the store or the model, if the user has not heard of it yet.
    pub(super) fn warnings(&self, transaction: &mut dyn Transaction, step: &Step) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        if let Some(damage @ Damage { told: false, .. }) = transaction.read(Shelf::Damage, &[])? {
            warnings.push(damage.report.clone());
            transaction.put(Shelf::Damage, &[], &Damage { told: true, ..damage })?;
        }
        if let (Step::Prompt { .. }, ModelState::Unavailable(why)) = (step, self.search.model_state())
            && notices::once(&self.home, "no model")
        {
            let why = one_line(&why, 400);
            warnings.push(format!("tenter: recall goes by keywords alone: {why}. See `tenter doctor`."));
        }
        Ok(warnings)
    }
}

/// Tells the user of new rules, if this is a step whose notices they see.
pub fn announce_rules(
    transaction: &mut dyn Transaction,
    session: &Session,
    reply: &mut Reply,
    observation: &Observation,
) -> Result<()> {
    let is_read = match observation.step {
        Step::Answer { .. } => true,
        Step::Start | Step::Prompt { .. } => observation.context_limit > 0,
        _ => false,
    };
    if is_read {
        let news = rules::take_news(transaction, session.logged_with(), session.holder.as_deref())?;
        reply.outcome.notices.extend(rules::notices(&news));
        reply.told = news.iter().map(|rule| rule.id).collect();
    }
    Ok(())
}

/// `hits` were searched for, and the rest was `given` without a search.
pub fn notices_of(
    hits: &[Hit],
    given: &[(Section, Hit)],
    pins_left_out: usize,
    is_lesson: bool,
) -> Vec<String> {
    let recalled = match hits.first().filter(|_| is_lesson) {
        Some(lesson) => Some(quoting("what fixed this error before", lesson.memory.prompt_and_answer().1)),
        None => by_kind(hits, given),
    };
    let recalled = recalled.map(|what| format!("tenter recalled {what} (see `tenter last`)"));
    let left_out = (pins_left_out > 0).then(|| {
        let pins = counted(pins_left_out, "pin does", "pins do");
        format!("tenter: {pins} not fit (see `tenter list --pinned`)")
    });
    recalled.into_iter().chain(left_out).collect()
}

/// Such as `2 rules, 1 pinned note and where the last session stopped`. What the step itself called for is quoted.
fn by_kind(hits: &[Hit], given: &[(Section, Hit)]) -> Option<String> {
    let under = |section| given.iter().filter(move |(its, _)| *its == section).map(|(_, hit)| hit);
    let count = |count: usize, one, many| (count > 0).then(|| counted(count, one, many));
    let named = |section, name: &str| under(section).next().map(|_| name.to_owned());
    let standing = || under(Section::Rules).chain(under(Section::Notes));
    let rules = standing().filter(|hit| hit.memory.kind == MemoryKind::Rule).count();
    let found: Vec<_> =
        hits.iter().chain(under(Section::FileHistory)).chain(under(Section::FileNotes)).collect();
    let mut parts = Vec::from_iter(
        [
            count(rules, "rule", "rules"),
            count(under(Section::Wishes).count(), "recent wish", "recent wishes"),
            count(standing().count() - rules, "pinned note", "pinned notes"),
            named(Section::LastSession, "where the last session stopped"),
            named(Section::OwnSession, "where this session was"),
            found.first().map(|first| quoting(&counted(found.len(), "memory", "memories"), &first.passage)),
        ]
        .into_iter()
        .flatten(),
    );
    let last = parts.pop().or_else(|| named(Section::Lately, "recent work"))?;
    Some(if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) })
}

fn quoting(what: &str, text: &str) -> String {
    format!("{what}: \"{}\"", one_line(text, 60))
}
