//! Gives a turn its thread: the turn that it replies to, and what became of it. A thread is worked out when it
//! is read, so forgetting one turn takes it out of all others, and old turns have threads too.

use jiff::SignedDuration;

use super::{
    Sight,
    backend::{Filter, Result, Transaction},
    capture::is_sound_lesson,
    recall::{FollowUp, Request, agrees_to_a_denial, concedes, follow_up, offers, past_filler, reports_back},
    wording::{is_a_hold, subjects},
};
use crate::{
    agents::user_prompt,
    base::text::{head, one_line, tail},
    protocol::{Hit, Memory, MemoryKind, Neighbour, ProjectNumber, Relation},
};

/// How many follow-ups in a row are read. Of more than three, the first and the last two are quoted.
const MOST_LATER: usize = 6;
/// "Yes" may reply to a turn that was itself only a reply.
const MOST_EARLIER: usize = 3;
/// "Also, …" with this many subjects is understood without the turn before it.
const STANDS_ALONE: usize = 4;
const PROMPT_CHARACTERS: usize = 240;
const ANSWER_CHARACTERS: usize = 400;
/// For both, beside a match that is less likely to help than not. A correction keeps its length.
const SHORTER_CHARACTERS: usize = 160;
/// So much of two turns is compared for a common subject.
const READ_BYTES: usize = 600;
const LIKELY: f32 = 0.5;

/// Where a reader's threads come from.
pub struct Threads<'a> {
    pub records: &'a dyn Transaction,
    pub projects: &'a [ProjectNumber],
    pub sight: &'a Sight,
}

impl Threads<'_> {
    /// Fills in each hit's `thread`, and quotes it in the passage.
    pub fn complete(&self, hits: &mut [Hit]) -> Result<()> {
        for hit in hits {
            hit.memory.thread = self.of(&hit.memory)?;
            hit.passage = quote(&hit.memory, &hit.passage);
        }
        Ok(())
    }

    /// Like `complete`, for hits that are given together: a turn that a better hit quotes in full is dropped,
    /// like what is not fit to be given, and none is quoted as the earlier turn if a better or a likely hit shows it.
    pub fn weave(&self, hits: Vec<Hit>) -> Result<Vec<Hit>> {
        let mut woven: Vec<Hit> = Vec::new();
        let in_full: Vec<_> =
            hits.iter().filter(|hit| hit.score >= LIKELY).map(|hit| hit.memory.id).collect();
        for mut hit in hits.into_iter().filter(|hit| is_fit(&hit.memory) && !has_lapsed(&hit.memory)) {
            let mut quoted = woven.iter().flat_map(|better| &better.memory.thread);
            let is_quoted = quoted.any(|turn| turn.id == hit.memory.id && !turn.answer.contains('…'));
            let mut thread = self.of(&hit.memory)?;
            let is_shown = |turn: &Neighbour| {
                woven.iter().any(|better| better.memory.quoted_ids().any(|id| id == turn.id))
            };
            if is_quoted && thread.iter().all(is_shown) {
                continue;
            }
            thread.retain(|turn| {
                turn.relation != Relation::Earlier || !(is_shown(turn) || in_full.contains(&turn.id))
            });
            for turn in
                thread.iter_mut().filter(|it| hit.score < LIKELY && it.relation != Relation::Correction)
            {
                turn.prompt = one_line(&turn.prompt, SHORTER_CHARACTERS);
                turn.answer = one_line(&turn.answer, SHORTER_CHARACTERS);
            }
            hit.memory.thread = thread;
            hit.passage = quote(&hit.memory, &hit.passage);
            woven.push(hit);
        }
        Ok(woven)
    }

    /// Oldest first. Empty for anything but a turn.
    pub fn of(&self, turn: &Memory) -> Result<Vec<Neighbour>> {
        let mut thread = Vec::new();
        if turn.kind != MemoryKind::Turn || turn.session.as_deref().is_none_or(str::is_empty) {
            return Ok(thread);
        }
        let mut reply = turn.clone();
        while thread.len() < MOST_EARLIER
            && let Some(earlier) = self.beside(&reply, false)?
            && let Some(bearing) = bearing(&reply, &earlier)
        {
            let only_continues = bearing == FollowUp::Continues;
            if !only_continues || Request::of(reply.prompt()).subjects < STANDS_ALONE {
                thread.insert(0, brief(&earlier, Relation::Earlier));
            }
            if only_continues {
                break;
            }
            reply = earlier;
        }
        // The first names the subject, and the last is what was replied to.
        if thread.len() > 2 {
            thread.drain(1..thread.len() - 1);
        }

        let (mut later, mut last) = (Vec::new(), turn.clone());
        while later.len() < MOST_LATER
            && let Some(next) = self.beside(&last, true)?
        {
            later.push(match bearing(&next, &last) {
                Some(FollowUp::Corrects) => brief(&next, Relation::Correction),
                Some(FollowUp::Decides) => brief(&next, Relation::Decision),
                Some(FollowUp::Continues) | None => break,
            });
            last = next;
        }
        if later.len() > 3 {
            later.drain(1..later.len() - 2);
        }
        thread.append(&mut later);
        Ok(thread)
    }

    /// The session's next or previous turn, past any that only commit. A hidden one ends the thread.
    fn beside(&self, turn: &Memory, is_next: bool) -> Result<Option<Memory>> {
        let mut filter = Filter {
            sight: Sight { changed: None, since: None, ..self.sight.clone() },
            session: turn.session.as_deref(),
            kind: Some(MemoryKind::Turn),
            withdrawn: true,
            oldest_first: is_next,
            ..Filter::default()
        };
        if is_next {
            filter.sight.since = Some(turn.time);
        } else {
            filter.before = turn.time.checked_add(SignedDuration::from_micros(1)).ok();
        }
        // The turn comes first, unless others bear the same time.
        for limit in [2, 8, 256] {
            let page = self.records.page(self.projects, &filter, limit)?;
            let turns = page.memories.into_iter().map(|(_, memory)| memory);
            let mut others =
                turns.skip_while(|other| other.id != turn.id).filter(|other| other.id != turn.id);
            let found = others.find(|other| {
                other.agent == turn.agent && is_fit(other) && !Request::of(other.prompt()).records_work
            });
            if found.is_some() || page.next.is_none() {
                return Ok(found.filter(|other| other.is_recallable() && other.holder == turn.holder));
            }
        }
        Ok(None)
    }
}

/// A passage of a turn with its thread, what the user said meanwhile, and how it ended. Corrections come first, where
/// no cut reaches them.
pub fn quote(turn: &Memory, passage: &str) -> String {
    let lines = |is_wanted: fn(Relation) -> bool| -> String {
        let line = |Neighbour { id, relation, prompt, answer }: &Neighbour| {
            let label = match relation {
                Relation::Earlier => "Before this",
                Relation::Decision => "Afterwards",
                Relation::Correction => "Corrected afterwards",
            };
            let answer = if answer.is_empty() { String::new() } else { format!(" Answer: {answer}") };
            format!("{label} [{}], the user said: \"{prompt}\"{answer}\n", id.short())
        };
        turn.thread.iter().filter(|turn| is_wanted(turn.relation)).map(line).collect()
    };
    let (earlier, later) = (lines(|it| it == Relation::Earlier), lines(|it| it != Relation::Earlier));
    let unquoted = turn.user_messages().into_iter().skip(1).filter(|said| !passage.contains(head(said, 60)));
    let meanwhile: String = unquoted
        .take(3)
        .map(|said| format!("The user added: \"{}\"\n", one_line(said, PROMPT_CHARACTERS)))
        .collect();
    let ending = tail(&turn.text, turn.ending_bytes).trim();
    let ending = if passage.contains(head(ending, 60)) {
        String::new()
    } else {
        format!("It ended with: {}\n", one_line(ending, ANSWER_CHARACTERS))
    };
    let meanwhile = meanwhile + &ending;
    let parts = if turn.thread.iter().any(|turn| turn.relation == Relation::Correction) {
        [&later, "What was corrected:\n", &earlier, passage, "\n", &meanwhile].concat()
    } else {
        [&earlier, passage, "\n", &meanwhile, &later].concat()
    };
    if turn.thread.is_empty() && meanwhile.is_empty() {
        passage.to_owned()
    } else {
        parts.trim_end().to_owned()
    }
}

/// False for what an earlier tenter should not have stored: a turn that the harness prompted, or a lesson that
/// teaches no repair. No agent is given those.
pub fn is_fit(memory: &Memory) -> bool {
    let prompt = memory.prompt();
    is_sound_lesson(memory) && (prompt.is_empty() || user_prompt(prompt).is_some())
}

/// "Don't push yet" held in its session, and would mislead a later one.
fn has_lapsed(turn: &Memory) -> bool {
    let (said, answer) = turn.prompt_and_answer();
    let is_slight = turn.changed_files().is_empty() && answer.len() <= SHORTER_CHARACTERS;
    turn.kind == MemoryKind::Turn && is_slight && is_a_hold(said)
}

fn bearing(reply: &Memory, earlier: &Memory) -> Option<FollowUp> {
    let ((said, answer), (asked, earlier_answer)) = (reply.prompt_and_answer(), earlier.prompt_and_answer());
    let shared = |text| {
        subjects(head(text, READ_BYTES)).intersection(&subjects(head(earlier_answer, READ_BYTES))).count()
    };
    // People choose in all sorts of words, but work on what was just proposed is its outcome.
    let acts_on_an_offer = || {
        !reply.changed_files().is_empty()
            && offers(earlier_answer)
            && (Request::of(said).subjects < 2 || shared(&reply.text) >= 2)
    };
    let takes_it_back = || concedes(answer) || (agrees_to_a_denial(said, answer) && shared(said) > 0);
    match follow_up(reply.prompt(), earlier_answer) {
        // A long prompt brings a matter of its own, on which the model may well agree.
        told if reply.prompt().len() > PROMPT_CHARACTERS => told,
        None | Some(FollowUp::Continues) if takes_it_back() => Some(FollowUp::Corrects),
        None | Some(FollowUp::Continues)
            if earlier.changed_files().is_empty() && (acts_on_an_offer() || reports_back(said, asked)) =>
        {
            Some(FollowUp::Decides)
        }
        told => told,
    }
}

fn brief(turn: &Memory, relation: Relation) -> Neighbour {
    let (said, answer) = turn.prompt_and_answer();
    let answer = if answer.len() > SHORTER_CHARACTERS { past_filler(answer) } else { answer };
    // An answer states its finding first, and its proposal last.
    let answer = if relation == Relation::Earlier && answer.chars().nth(ANSWER_CHARACTERS).is_some() {
        let half = ANSWER_CHARACTERS / 2;
        format!("{} {}", one_line(answer, half), one_line(tail(answer, half), half))
    } else {
        one_line(answer, ANSWER_CHARACTERS)
    };
    Neighbour { id: turn.id, relation, prompt: one_line(said, PROMPT_CHARACTERS), answer }
}
