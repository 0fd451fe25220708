//! Standing rules: picked up from what the user says or saved on purpose, and given to every session.

use super::{
    Label, Sight,
    backend::{Filter, Result, Shelf, Transaction},
    thread::is_fit,
    wording::{Relation, Stance, Statement, statements, utterances},
};
use crate::{
    base::{
        digest::digest,
        text::{counted, one_line},
    },
    protocol::{Author, Code, Hit, Memory, MemoryId, MemoryKind, ProjectNumber, Refusal},
};

/// A longer one would take a third of what a session starts with.
const MAX_SAVED_BYTES: usize = 400;
/// A turn that states more is a document.
const MAX_OF_A_TURN: usize = 8;
/// Older rules are neither given nor compared.
const MAX_IN_FORCE: usize = 200;
/// More new rules are only counted for the user.
const MAX_QUOTED: usize = 3;

/// One holder's rules: theirs before their agents', and then the newest first.
pub fn in_force(
    records: &dyn Transaction,
    projects: &[ProjectNumber],
    holder: Option<&str>,
) -> Result<Vec<Memory>> {
    let of_the_holder =
        Filter { sight: Sight::only_of(holder), kind: Some(MemoryKind::Rule), ..Filter::default() };
    let (mut rules, mut agents_rules) = (Vec::new(), Vec::new());
    // However many an agent has saved, the user's are reached.
    for page in of_the_holder.pages(|filter| records.page(projects, filter, MAX_IN_FORCE)) {
        for (_, rule) in page? {
            if is_an_agents(&rule) { &mut agents_rules } else { &mut rules }.push(rule);
        }
        if rules.len() >= MAX_IN_FORCE {
            break;
        }
    }
    Ok(rules.into_iter().chain(agents_rules.into_iter().take(MAX_IN_FORCE)).collect())
}

/// Adds the rules that a turn states, and returns their ids. A turn that lists its rules was read before, as one
/// from an export was, and a rule of it that is missing now was dropped.
pub fn pick_up(
    transaction: &mut dyn Transaction,
    project: ProjectNumber,
    turn: &Memory,
) -> Result<Vec<MemoryId>> {
    let mut ids = turn.rules.clone();
    if turn.kind != MemoryKind::Turn || turn.is_bare_prompt() || !turn.is_recallable() || !ids.is_empty() {
        return Ok(ids);
    }
    for Statement { text, only_revises } in stated_in(turn).take(MAX_OF_A_TURN) {
        let rule = Memory {
            id: id_of(turn, text),
            kind: MemoryKind::Rule,
            text: text.to_owned(),
            time: turn.time,
            project: turn.project.clone(),
            session: turn.session.clone(),
            agent: turn.agent,
            author: Some(Author::Person),
            holder: turn.holder.clone(),
            ..Memory::default()
        };
        if transaction.memory(project, rule.id)?.is_none() && !transaction.is_buried(rule.id)? {
            let related = related(transaction, project, &rule)?;
            let overturns = related.iter().any(|(relation, _)| *relation == Relation::Contradicts);
            if Stance::of(text).is_empty() || (only_revises && !overturns) {
                continue;
            }
            enact(transaction, project, rule.clone(), related)?;
        }
        ids.push(rule.id);
    }
    Ok(ids)
}

/// A choice, `QUESTION → CHOICE`, is in the model's words, and what the harness prompted is not the user's either.
fn stated_in(turn: &Memory) -> impl Iterator<Item = Statement<'_>> {
    let own = turn.user_messages().into_iter().filter(|message| is_fit(turn) && !message.contains(" → "));
    own.flat_map(|message| statements(message, turn.prompt_and_answer().1))
}

/// The words of a turn that became rules. They are known by their ids, since another version may judge them otherwise.
pub fn taken_from(turn: &Memory) -> impl Iterator<Item = &str> {
    let messages = if turn.rules.is_empty() { Vec::new() } else { turn.user_messages() };
    messages.into_iter().flat_map(utterances).filter(|text| turn.rules.contains(&id_of(turn, text)))
}

/// Adds a rule that someone asks for. Returns it, or the one that it repeats.
pub fn save(transaction: &mut dyn Transaction, project: ProjectNumber, rule: Memory) -> Result<Memory> {
    if rule.text.len() > MAX_SAVED_BYTES {
        let error = format!("a rule holds at most {MAX_SAVED_BYTES} bytes; shorten it, or keep it as a note");
        return Err(Refusal::new(Code::TooLarge, error));
    }
    let related = related(transaction, project, &rule)?;
    let of_the_user =
        related.iter().find(|(relation, old)| *relation == Relation::Contradicts && outranks(old, &rule));
    if let Some((_, old)) = of_the_user {
        let error =
            format!("this contradicts the user's rule {}, which only the user can change", old.id.short());
        return Err(Refusal::new(Code::Forbidden, error));
    }
    enact(transaction, project, rule, related)
}

/// A hit without the rules that its turns stated and that are no longer in force. `None` if its turn was only that.
pub fn without_withdrawn(
    records: &dyn Transaction,
    projects: &[ProjectNumber],
    mut hit: Hit,
) -> Result<Option<Hit>> {
    for id in hit.memory.quoted_ids().collect::<Vec<_>>() {
        let Some((project, turn)) = records.find(projects, id)?.filter(|(_, turn)| !turn.rules.is_empty())
        else {
            continue;
        };
        for text in taken_from(&turn) {
            if records.memory(project, id_of(&turn, text))?.is_some_and(|rule| rule.is_recallable()) {
                continue;
            }
            if id == hit.memory.id && turn.prompt() == text {
                return Ok(None);
            }
            hit.passage = hit.passage.replace(text, "…");
        }
    }
    Ok(Some(hit))
}

/// The rules that their holder has not heard of yet, and will not hear of again.
pub fn take_news(
    transaction: &mut dyn Transaction,
    project: ProjectNumber,
    holder: Option<&str>,
) -> Result<Vec<Memory>> {
    let (prefix, mut rules) = (news_of(project, holder), Vec::new());
    for (key, _) in transaction.scan(Shelf::NewRule, &prefix, &prefix, usize::MAX)? {
        transaction.set(Shelf::NewRule, &key, None)?;
        let id = MemoryId(key.last_chunk().copied().unwrap_or_default());
        rules.extend(transaction.memory(project, id)?.filter(Memory::is_recallable));
    }
    Ok(rules)
}

/// How many rules of these projects their holders have not heard of yet.
pub fn count_news(records: &dyn Transaction, projects: &[ProjectNumber]) -> Result<usize> {
    let prefixes = projects.iter().map(|project| project.to_be_bytes());
    prefixes.map(|prefix| Ok(records.scan(Shelf::NewRule, &prefix, &prefix, usize::MAX)?.len())).sum()
}

pub fn mark_as_news(
    transaction: &mut dyn Transaction,
    project: ProjectNumber,
    holder: Option<&str>,
    rule: MemoryId,
) -> Result<()> {
    transaction.mark(Shelf::NewRule, &[&news_of(project, holder)[..], &rule.0].concat())
}

/// What the user is told of new rules.
pub fn notices(news: &[Memory]) -> Vec<String> {
    if news.len() > MAX_QUOTED {
        let count = counted(news.len(), "standing rule", "standing rules");
        return vec![format!("tenter has {count} that are new (see `tenter list --kind rule`)")];
    }
    let notice = |rule: &Memory| {
        let how = if is_an_agents(rule) { "keeps an agent's rule" } else { "picked up a rule" };
        format!(
            "tenter {how}: \"{}\" (`tenter forget {}` drops it)",
            one_line(&rule.text, 120),
            rule.id.short()
        )
    };
    news.iter().map(notice).collect()
}

pub fn is_an_agents(rule: &Memory) -> bool {
    rule.author == Some(Author::Agent)
}

/// The rules in force that this one has a bearing on.
fn related(
    records: &dyn Transaction,
    project: ProjectNumber,
    rule: &Memory,
) -> Result<Vec<(Relation, Memory)>> {
    let stance = Stance::of(&rule.text);
    let rules = in_force(records, &[project], rule.holder.as_deref())?.into_iter();
    Ok(rules.filter_map(|old| Some((stance.towards(&Stance::of(&old.text))?, old))).collect())
}

fn enact(
    transaction: &mut dyn Transaction,
    project: ProjectNumber,
    mut rule: Memory,
    related: Vec<(Relation, Memory)>,
) -> Result<Memory> {
    let repeated =
        related.iter().find(|(relation, old)| *relation == Relation::Repeats && !outranks(&rule, old));
    if let Some((_, old)) = repeated {
        return Ok(old.clone());
    }
    // An import may bring an earlier rule after a later one.
    let wins = |old: &Memory| outranks(old, &rule) || (old.time > rule.time && !outranks(&rule, old));
    let (stronger, weaker): (Vec<_>, Vec<_>) = related.into_iter().partition(|(_, old)| wins(old));
    let overturning = stronger.into_iter().find(|(relation, _)| *relation == Relation::Contradicts);
    rule.replaced_by = overturning.map(|(_, later)| later.id);
    for (_, old) in weaker {
        transaction.update(project, &Memory { replaced_by: Some(rule.id), ..old })?;
    }
    // Whoever saves a rule at their terminal knows of it.
    if rule.session.is_some() || is_an_agents(&rule) {
        mark_as_news(transaction, project, rule.holder.as_deref(), rule.id)?;
    }
    transaction.add(project, &rule).map(|()| rule)
}

fn id_of(turn: &Memory, statement: &str) -> MemoryId {
    digest(&[b"rule", &turn.id.0, statement.as_bytes()])
}

fn outranks(rule: &Memory, other: &Memory) -> bool {
    !is_an_agents(rule) && is_an_agents(other)
}

fn news_of(project: ProjectNumber, holder: Option<&str>) -> Vec<u8> {
    [&project.to_be_bytes()[..], &Label::tag(holder).to_be_bytes()].concat()
}
