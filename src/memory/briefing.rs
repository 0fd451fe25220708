//! What a session starts with: the standing rules, where the work stopped, and what was done before that.

use std::cmp::Reverse;

use jiff::SignedDuration;

use super::{
    Service, Sight,
    backend::{Filter, Result, Transaction},
    block::{self, Section},
    excerpt::{Excerpt, asked_in, turn_in, without_rules},
    recall::Request,
    rules,
    state::Session,
    sweep::keep_open_turn,
    thread::{Threads, is_fit},
    view::View,
    wording::{Wish, clip, has_loose_ends, is_superseded, wish},
};
use crate::protocol::{Memory, MemoryKind, Relation};

/// With the block's frame.
const BRIEFING_BYTES: usize = 1500;
/// For the line that counts the rules that are left out.
const COUNT_BYTES: usize = 50;
/// What is kept for where the work stopped, however many rules there are.
const MIN_STATE_BYTES: usize = 520;
/// Most sessions start something new, and then a few lines on finished work are enough.
const FINISHED_BYTES: usize = 380;
const UNFINISHED_BYTES: usize = 760;
const EARLIER_BYTES: usize = 260;
const WRAP_UP_BYTES: usize = 110;
/// A shorter answer to a prompt that names next to nothing is not worth telling.
const ONE_LINE_BYTES: usize = 80;
const WISHES: usize = 6;
/// What where the work stopped gives up for them, down to its least.
const WISHES_BYTES: usize = 700;
/// How many earlier pieces of work are named, and in how many bytes each.
const LATELY: usize = 4;
const TITLE_BYTES: usize = 80;
/// How many turns are looked at.
const LOOK_BACK: usize = 40;
/// Work on another branch is mentioned if it is this much later than the last on the session's own.
const MUCH_LATER: SignedDuration = SignedDuration::from_hours(48);

/// A turn, and the most bytes that it is worth.
type Pick = (Memory, usize);

impl Service {
    /// `after_compaction`, it is the session's own work that it lacks. Also counts the user's rules that do not fit.
    pub(super) fn briefing(
        &self,
        view: &View<'_>,
        session: &Session,
        after_compaction: bool,
    ) -> Result<(Vec<Excerpt>, usize)> {
        self.store_latest_open_turn(session, after_compaction)?;
        let records = self.read()?;
        let own =
            latest_turns(&*records, session, Filter { session: Some(&session.name), ..Filter::default() })?;
        let mut projects = session.projects.clone();
        let (section, turns, off_the_branch) = match own.is_empty() {
            true => {
                let (mut turns, off_the_branch) = on_the_branch(&*records, session)?;
                for folder in self.folders_above(&*records, view)? {
                    let above =
                        folder.latest(&*records, &holders_turns(session, Filter::default()), LOOK_BACK)?;
                    turns.extend(above.into_iter().filter(is_fit));
                    turns.sort_by_key(|turn| Reverse(turn.time));
                    projects.push(folder.project);
                }
                (Section::LastSession, turns, off_the_branch)
            }
            false if after_compaction => (Section::OwnSession, own, Vec::new()),
            // It was resumed, and has its own turns in view.
            false => (Section::OwnSession, Vec::new(), Vec::new()),
        };

        let sight = Sight::only_of(session.holder.as_deref());
        let threads = Threads { records: &*records, projects: &projects, sight: &sight };
        let mut picks = pick(&turns, section == Section::OwnSession);
        picks.extend(much_later(&off_the_branch, &turns).map(|turn| (turn.clone(), EARLIER_BYTES)));
        let picks = with_outcomes(&threads, picks)?;
        let wished = wished(turns.iter().chain(&off_the_branch).collect(), &picks);
        let lately = lately(
            &threads,
            turns,
            picks.iter().map(|(turn, _)| turn).chain(wished.iter().map(|(turn, _)| turn)).collect(),
        )?;
        let mut room = BRIEFING_BYTES - block::frame_bytes(&[Section::Rules, section]) - COUNT_BYTES;
        let reserved = if picks.is_empty() { 0 } else { MIN_STATE_BYTES };
        let (mut excerpts, branch) = (Vec::new(), session.project.branch.as_deref());
        let (users, agents): (Vec<_>, Vec<_>) =
            rules::in_force(&*records, &session.projects, session.holder.as_deref())?
                .into_iter()
                .partition(|rule| !rules::is_an_agents(rule));
        let mut offer = |excerpt: Excerpt, room: &mut usize, reserved: usize| {
            if excerpt.entry.len() + reserved <= *room {
                *room -= excerpt.entry.len();
                excerpts.push(excerpt);
            }
        };
        let as_rule =
            |section, rule: Memory| Excerpt::whole(section, view.present(rule), "It is a standing rule.");
        let stated = users.len();
        users.into_iter().for_each(|rule| offer(as_rule(Section::Rules, rule), &mut room, reserved));
        let wishes_lead = if wished.is_empty() { 0 } else { block::frame_bytes(&[Section::Wishes]) };
        let wanted: usize = wished.iter().map(|(turn, wish)| block::entry(turn, wish, branch).len()).sum();
        let for_wishes = (wishes_lead + wanted).min(WISHES_BYTES).min(room.saturating_sub(reserved));
        room -= for_wishes;
        for (turn, bytes) in picks {
            // The heading, the labels and the marks of the quotation come on top.
            let overhead = 60 + block::heading(&turn, branch).len();
            let Some(bytes) =
                room.checked_sub(overhead).filter(|&room| room >= WRAP_UP_BYTES).map(|room| room.min(bytes))
            else {
                break;
            };
            let (text, reason) = (turn_in(&turn, bytes), "It is where the work stopped.");
            offer(Excerpt::part(section, view.present(turn), text, branch, reason), &mut room, 0);
        }
        room += for_wishes;
        let lead = if agents.is_empty() { 0 } else { block::frame_bytes(&[Section::Notes]) };
        agents.into_iter().for_each(|rule| offer(as_rule(Section::Notes, rule), &mut room, lead));
        let lead = lead + wishes_lead;
        for (turn, wish) in wished {
            let reason = "It may say how the user wants things done.";
            offer(Excerpt::part(Section::Wishes, view.present(turn), wish, branch, reason), &mut room, lead);
        }
        let leads = lead + block::frame_bytes(&[Section::Lately]);
        for turn in lately {
            let (title, reason) = (title_of(&turn), "It is recent work.");
            offer(
                Excerpt::part(Section::Lately, view.present(turn), title, branch, reason),
                &mut room,
                leads,
            );
        }
        // The turns are told in their order.
        excerpts.sort_by_key(|excerpt| (excerpt.section == section).then_some(excerpt.hit.memory.time));
        let given = excerpts.iter().filter(|excerpt| excerpt.section == Section::Rules).count();
        Ok((excerpts, stated - given))
    }

    /// A session that died in mid-turn never ended that turn. Stored, it can be given, shown and forgotten like
    /// any other, and its answer still completes it.
    fn store_latest_open_turn(&self, session: &Session, is_own: bool) -> Result<()> {
        let (records, mut open) = (self.read()?, Vec::new());
        for key in records.sessions_at_work(session.holder.as_deref())? {
            let other = if (key == session.key) == is_own { records.session(key)? } else { None };
            open.extend(other.filter(|other| {
                other.holder == session.holder
                    && other.projects.iter().any(|project| session.projects.contains(project))
                    && other.recorder.unanswered().is_some_and(|turn| !turn.is_bare_prompt())
            }));
        }
        drop(records);
        let latest = open
            .into_iter()
            .max_by_key(|other| (other.project.branch == session.project.branch, other.last_heard));
        latest
            .filter(|other| !other.turn_is_kept)
            .map_or(Ok(()), |other| keep_open_turn(&*self.records, other.key))
    }
}

/// Puts what became of a turn ahead of it, so that a turn is not told if there is no room for its outcome.
fn with_outcomes(threads: &Threads<'_>, picks: Vec<Pick>) -> Result<Vec<Pick>> {
    let mut told = Vec::<Pick>::new();
    for (turn, bytes) in picks {
        let outcome = threads.of(&turn)?.into_iter().rfind(|later| later.relation != Relation::Earlier);
        let outcome =
            outcome.map(|later| threads.records.find(threads.projects, later.id)).transpose()?.flatten();
        for pick in outcome.map(|(_, later)| (later, EARLIER_BYTES)).into_iter().chain([(turn, bytes)]) {
            if told.iter().all(|(other, _)| other.id != pick.0.id) {
                told.push(pick);
            }
        }
    }
    Ok(told)
}

/// What the user said lately that may be a rule, unless they have repeated or overturned it since. The likeliest
/// comes first.
fn wished(mut turns: Vec<&Memory>, picks: &[Pick]) -> Vec<(Memory, String)> {
    turns.sort_by_key(|turn| Reverse(turn.time));
    let untold = turns
        .iter()
        .copied()
        .enumerate()
        .filter(|(_, turn)| picks.iter().all(|(told, _)| told.id != turn.id));
    let wished = untold.filter_map(|(at, turn)| {
        let Wish { text, chance } =
            wish(without_rules(turn, turn.prompt()).trim(), turn.prompt_and_answer().1)?;
        let is_void = is_superseded(&text, turns[..at].iter().map(|later| later.prompt()));
        (!is_void).then_some((chance, turn, text))
    });
    let mut wished: Vec<_> = wished.collect();
    wished.sort_by(|one, other| other.0.total_cmp(&one.0));
    wished.into_iter().take(WISHES).map(|(_, turn, text)| (turn.clone(), text)).collect()
}

/// The latest turns that changed something and are not told otherwise. A title has no room for a correction, so a
/// turn that got one is left out.
fn lately(threads: &Threads<'_>, turns: Vec<Memory>, told: Vec<&Memory>) -> Result<Vec<Memory>> {
    let (mut named, mut titles) = (Vec::new(), Vec::from_iter(told.into_iter().map(title_of)));
    for turn in turns.into_iter().filter(|turn| !turn.changed_files().is_empty()) {
        let title = title_of(&turn);
        if !titles.contains(&title)
            && Request::of(&asked_in(&turn)).names_its_work()
            && threads.of(&turn)?.iter().all(|later| later.relation != Relation::Correction)
        {
            named.push(turn);
            titles.push(title);
        }
        if named.len() == LATELY {
            break;
        }
    }
    Ok(named)
}

fn title_of(turn: &Memory) -> String {
    clip(&asked_in(turn), TITLE_BYTES)
}

/// The latest turns of the session's branch, or else of the project; and those of the project's latest that are on
/// another branch.
fn on_the_branch(records: &dyn Transaction, session: &Session) -> Result<(Vec<Memory>, Vec<Memory>)> {
    let branch = session.project.branch.as_deref();
    let anywhere = latest_turns(records, session, Filter::default())?;
    if anywhere.iter().all(|turn| turn.branch.as_deref() == branch) {
        return Ok((anywhere, Vec::new()));
    }
    let here = latest_turns(records, session, Filter { branch, ..Filter::default() })?;
    if here.is_empty() {
        return Ok((anywhere, Vec::new()));
    }
    Ok((here, anywhere.into_iter().filter(|turn| turn.branch.as_deref() != branch).collect()))
}

/// The latest work `elsewhere`, if it is much later than the latest `here`.
fn much_later<'a>(elsewhere: &'a [Memory], here: &[Memory]) -> Option<&'a Memory> {
    let stopped = here.first()?.time;
    let latest = elsewhere.iter().find(|turn| !is_wrap_up(turn));
    latest.filter(|turn| turn.time.duration_since(stopped) > MUCH_LATER)
}

fn holders_turns<'a>(session: &Session, filter: Filter<'a>) -> Filter<'a> {
    Filter { sight: Sight::only_of(session.holder.as_deref()), kind: Some(MemoryKind::Turn), ..filter }
}

/// The holder's own, newest first.
fn latest_turns(records: &dyn Transaction, session: &Session, filter: Filter<'_>) -> Result<Vec<Memory>> {
    Ok(records
        .page(&session.projects, &holders_turns(session, filter), LOOK_BACK)?
        .memories
        .into_iter()
        .map(|(_, turn)| turn)
        .filter(is_fit)
        .collect())
}

/// The turns that tell where the work stands, the most telling first. `turns` are the latest, newest first.
fn pick(turns: &[Memory], goes_on: bool) -> Vec<Pick> {
    let Some(at) = turns.iter().position(|turn| !is_wrap_up(turn)) else {
        return turns
            .iter()
            .find(did_something)
            .map(|turn| (turn.clone(), FINISHED_BYTES))
            .into_iter()
            .collect();
    };
    let (last, earlier) = (&turns[at], turns[at + 1..].iter().filter(|turn| !is_wrap_up(turn)));
    let is_open = goes_on || is_unfinished(last);
    let mut picks = vec![(last.clone(), if is_open { UNFINISHED_BYTES } else { FINISHED_BYTES })];

    // A question on the side leaves the work before it where it was.
    let is_aside = |turn: &Memory| turn.changed_files().is_empty() && !is_unfinished(turn);
    let work = earlier.clone().take(4).find(|turn| !is_aside(turn)).filter(|_| is_aside(last));
    let work = work.filter(|turn| is_unfinished(turn) || turn.session == last.session);
    picks.extend(
        work.map(|turn| (turn.clone(), if is_unfinished(turn) { FINISHED_BYTES } else { EARLIER_BYTES })),
    );

    // "yes, do it" does not say what the work is.
    let leans = |turn: &Memory| !Request::of(turn.prompt_and_answer().0).names_its_work();
    let task = earlier.clone().filter(|turn| turn.session == last.session).take(6).find(|turn| !leans(turn));
    let task = task.filter(|turn| (is_open || leans(last)) && work.is_none_or(|work| work.id != turn.id));
    picks.extend(task.map(|turn| (turn.clone(), if is_open { FINISHED_BYTES } else { EARLIER_BYTES })));

    // The last answer seldom repeats all that the ones before it left open.
    let recent = earlier.take(2).filter(|turn| is_open && turn.session == last.session);
    picks.extend(recent.filter(|turn| is_unfinished(turn)).map(|turn| (turn.clone(), EARLIER_BYTES)));

    let wrap_up = turns[..at].iter().find(did_something);
    picks.extend(wrap_up.map(|turn| (turn.clone(), WRAP_UP_BYTES)));
    picks
}

/// Unlike a greeting, or a question on the side.
fn did_something(turn: &&Memory) -> bool {
    !turn.commands.is_empty() || Request::of(turn.prompt()).records_work
}

/// Such as "commit", "thanks", "what day is it?", or a "yes" that is answered in a line.
fn is_wrap_up(turn: &Memory) -> bool {
    let (prompt, answer) = turn.prompt_and_answer();
    let is_much = !turn.changed_files().is_empty() || !(1..300).contains(&answer.len());
    let only_states_rules = !is_much && !turn.rules.is_empty() && without_rules(turn, prompt).len() < 20;
    let request = Request::of(prompt);
    let is_slight =
        !is_much && (request.is_routine() || (request.subjects < 2 && answer.len() < ONE_LINE_BYTES));
    (request.records_work || is_slight || only_states_rules) && !has_loose_ends(answer)
}

fn is_unfinished(turn: &Memory) -> bool {
    let answer = turn.prompt_and_answer().1;
    answer.is_empty() || has_loose_ends(answer)
}
