//! How likely a memory is to help with a prompt. A turn must have an answer that adds something, while a note was
//! saved in order to be recalled, so each has a logistic model of its own.

use super::{
    REPEAT_COSINE, Scorer,
    bm25::sum_of_terms,
    evidence::{Evidence, Meaning},
    verdict::Verdict,
    weights::{Term, total, weigh},
};
use crate::{
    memory::recall::language::{Intent, Request, tickets},
    protocol::{Memory, MemoryKind},
};

/// From this log of the odds on, which is a chance of 27%, a memory is injected.
const ENOUGH: f32 = -1.0;
/// The same for a turn that is judged by its meaning: 20%.
pub const ENOUGH_FOR_A_TURN: f32 = -1.4;
/// From 12% on, such a turn gets a line if a likelier memory is injected.
const ENOUGH_FOR_A_LINE: f32 = -2.0;
/// What naming the prompt's ticket adds to it, and what naming only others takes away.
const TICKET: f32 = 3.0;
/// The cosines from which a prompt is another's twin, and one of a series.
const TWIN_COSINE: f32 = 0.85;
const SERIES_COSINE: f32 = 0.7;
/// Two prompts are on one matter from about this cosine on, if each has this many subjects.
const KINDRED_COSINE: f32 = 0.3;
const KINDRED_SUBJECTS: usize = 6;
/// An answer of this many bytes has room for a reason.
const FULL_ANSWER: usize = 300;
/// One of fewer than this only says that the work is done.
const BARE_ANSWER: usize = 48;
/// A text up to this long, and of no session, states one fact that someone wanted kept.
const SHORT_NOTE: usize = 300;

/// Judges the candidates of one query, each against the rest.
pub struct Judge<'a> {
    pub scorer: &'a Scorer<'a>,
    is_mid_session: bool,
    best_score: f32,
    /// The fifth best score: what merely being in this project gets.
    usual_score: f32,
    /// From 0 to 1, how surely this request was made twice before.
    routine: f32,
}

#[derive(Clone)]
pub struct Relevance {
    pub terms: Vec<Term>,
    /// The log of the odds that the memory helps.
    pub odds: f32,
    pub verdict: Verdict,
}

/// The terms of the log of the odds, and from which sums on the memory is injected, and gets a line.
struct Estimate {
    terms: Vec<Term>,
    enough: f32,
    near: f32,
}

impl<'a> Judge<'a> {
    /// `sorted` is as [`Scorer::sorted`] gives it.
    pub fn new(scorer: &'a Scorer<'a>, sorted: &[(f32, Evidence)], is_mid_session: bool) -> Self {
        // What was said many times is no less of an answer.
        let rivals =
            sorted.iter().skip(1).filter(|(_, it)| it.similarity(&sorted[0].1) < Some(REPEAT_COSINE));
        let turns = sorted.iter().filter(|(_, it)| it.traits.answer_at > 0);
        let mut prompts: Vec<_> =
            turns.filter_map(|(_, it)| Some(it.meaning.as_ref()?.opening_cosine)).collect();
        prompts.sort_by(|left, right| right.total_cmp(left));
        let second_closest = prompts.get(1).filter(|_| scorer.ask.request.intent != Intent::Question);
        Self {
            scorer,
            is_mid_session,
            best_score: sorted.first().map_or(0.0, |(score, _)| *score),
            usual_score: rivals.map(|(score, _)| *score).nth(3).unwrap_or(0.0),
            routine: second_closest.map_or(0.0, |&cosine| past(SERIES_COSINE, cosine)),
        }
    }

    /// `score` is its own in the ranking.
    pub fn relevance(&self, it: &Evidence, memory: &Memory, score: f32) -> Relevance {
        let ask = self.scorer.ask;
        let (twin, asked) = (self.twin(it, memory), Request::of(memory.prompt_and_answer().0));
        let Estimate { mut terms, enough, near } = self.estimate(it, asked.subjects, score, twin);
        let is_turn = it.traits.answer_at > 0;
        let ticket = self.ticket(memory);
        terms.push(("relevance: the ticket named", TICKET * ticket));

        let odds = total(&terms);
        let verdict = match ask.request.intent {
            Intent::SmallTalk => Verdict::SmallTalk,
            Intent::Chore if !matches!(memory.kind, MemoryKind::Note | MemoryKind::Rule) => Verdict::Chore,
            _ if twin > 0.5 => Verdict::Twin,
            _ if odds < enough && is_turn && twin.max(self.routine) > 0.3 => Verdict::Twin,
            _ if odds < near => Verdict::TooFar,
            _ if odds < enough => Verdict::NearMiss,
            _ if ticket > 0.0 => Verdict::SameTicket,
            Intent::Task if memory.kind == MemoryKind::Turn && asked.intent == Intent::Chore => {
                Verdict::OfAChore
            }
            _ if it.coverage > 0.8 || it.meaning.is_none() => Verdict::SameWords,
            _ if is_turn && self.rare_terms(it.answer_terms) > 0.5 => Verdict::InTheAnswer,
            _ => Verdict::SameMeaning,
        };
        Relevance { terms, odds, verdict }
    }

    /// False if it would not be injected whatever its text says, so that it need not be read. It assumes the best:
    /// a prompt full of subjects, and no twin.
    pub fn may_help(&self, it: &Evidence, score: f32) -> bool {
        let at_best = self.estimate(it, Request::MOST_SUBJECTS, score, 0.0);
        total(&at_best.terms) >= ENOUGH_FOR_A_TURN || !self.scorer.ask.tickets.is_empty()
    }

    /// `asked` counts the subjects of the turn's own prompt.
    fn estimate(&self, it: &Evidence, asked: usize, score: f32, twin: f32) -> Estimate {
        let ask = self.scorer.ask;
        let by_words = self.by_words(it, twin);
        let by_meaning = it.meaning.as_ref().map(|meaning| match it.traits.answer_at {
            0 => self.of_a_note(it, meaning, score),
            _ => self.of_a_turn(it, meaning, asked, score, twin),
        });
        // The model is blind to other scripts, and to one sentence among many that has all of a question's words.
        let is_answered =
            ask.request.intent == Intent::Question && it.coverage > 0.9 && it.answer_terms == it.terms;
        // Later in a session, a question of a few common words is about what was just said.
        let may_be_blind = ask.has_other_script() || (is_answered && !self.is_mid_session);
        let is_blind = |by_meaning: &Vec<Term>| may_be_blind && total(&by_words) > total(by_meaning);
        match by_meaning.filter(|terms| !is_blind(terms)) {
            Some(terms) if it.traits.answer_at > 0 => {
                Estimate { terms, enough: ENOUGH_FOR_A_TURN, near: ENOUGH_FOR_A_LINE }
            }
            terms => Estimate { terms: terms.unwrap_or(by_words), enough: ENOUGH, near: ENOUGH },
        }
    }

    fn of_a_turn(&self, it: &Evidence, meaning: &Meaning, asked: usize, score: f32, twin: f32) -> Vec<Term> {
        // Two vague prompts are alike whatever they were about, and so are those of a series.
        let subjects = asked.min(self.scorer.ask.request.subjects).min(KINDRED_SUBJECTS);
        let substance = if self.routine > 0.0 { 0.0 } else { subjects as f32 / KINDRED_SUBJECTS as f32 };
        let answer = it.traits.answer_length().clamp(8, FULL_ANSWER);
        weigh([
            ("relevance of a turn: start", 1.0),
            ("relevance of a turn: meaning of the answer", meaning.answer),
            ("relevance of a turn: meaning of the whole", meaning.whole),
            ("relevance of a turn: rare keywords in the answer", self.rare_terms(it.answer_terms)),
            ("relevance of a turn: keywords in the answer", it.answer_bm25),
            ("relevance of a turn: its prompt has a subject", (asked as f32).ln_1p()),
            (
                "relevance of a turn: a kindred prompt",
                substance * (meaning.opening_cosine - KINDRED_COSINE).max(0.0),
            ),
            ("relevance of a turn: nearly all keywords", self.scorer.nearly_all_terms(it)),
            ("relevance of a turn: stands out", self.lead(score)),
            ("relevance of a turn: behind the best", self.best_score - score),
            ("relevance of a turn: little in the answer", (FULL_ANSWER as f32 / answer as f32).ln()),
            ("relevance of a turn: the same request again", twin),
            ("relevance of a turn: a routine request", self.routine),
            ("relevance of a turn: size of the project", self.size()),
            ("relevance of a turn: later in a session", self.is_mid_session.into()),
        ])
    }

    fn of_a_note(&self, it: &Evidence, meaning: &Meaning, score: f32) -> Vec<Term> {
        let brief = self.scorer.ask.brevity();
        // A question may be answered anywhere in a text, but a report must resemble the text as a whole.
        let cosine =
            brief * meaning.cosine + (1.0 - brief) * (meaning.opening_cosine + meaning.whole_cosine) / 2.0;
        weigh([
            ("relevance of a note: start", 1.0),
            ("relevance of a note: cosine", cosine),
            ("relevance of a note: cosine with a long query", cosine * (1.0 - brief)),
            // Some text always stands out for a long query, since its keywords are scored against the best match.
            ("relevance of a note: stands out", self.lead(score) * brief),
            ("relevance of a note: behind the best", self.best_score - score),
            ("relevance of a note: keywords", it.coverage),
            ("relevance of a note: a question", f32::from(self.scorer.ask.is_a_question()) * brief),
            (
                "relevance of a note: a short note",
                f32::from(it.traits.session == 0 && it.traits.length <= SHORT_NOTE),
            ),
        ])
    }

    fn by_words(&self, it: &Evidence, twin: f32) -> Vec<Term> {
        weigh([
            ("relevance by words: start", 1.0),
            ("relevance by words: share of keywords", it.coverage.min(it.bm25 * 1.5)),
            (
                "relevance by words: rare keywords",
                sum_of_terms(&self.scorer.rarities, it.terms).min(4.0).ln_1p(),
            ),
            ("relevance by words: size of the project", self.size()),
            ("relevance by words: the same request again", twin),
        ])
    }

    /// From 0 to 1, how surely the turn's prompt set the same task as this one.
    fn twin(&self, it: &Evidence, memory: &Memory) -> f32 {
        let ask = self.scorer.ask;
        if it.traits.answer_at == 0 || ask.request.intent == Intent::Report || ask.is_a_question() {
            return 0.0;
        }
        let Some(meaning) = &it.meaning else { return f32::from(memory.prompt_and_answer().0 == ask.prose) };
        if it.traits.answer_length() < BARE_ANSWER {
            // It tells no more about a similar task than about the same one.
            return f32::from(meaning.opening_cosine >= SERIES_COSINE);
        }
        past(TWIN_COSINE, meaning.opening_cosine)
    }

    /// 1 if it names a ticket of the prompt, -1 if it names only others, and else 0.
    fn ticket(&self, memory: &Memory) -> f32 {
        let asked = &self.scorer.ask.tickets;
        if asked.is_empty() {
            return 0.0;
        }
        let named = tickets(&memory.text).map(|ticket| asked.contains(&ticket));
        named.max().map_or(0.0, |is_asked| if is_asked { 1.0 } else { -1.0 })
    }

    /// Common terms count for next to nothing.
    fn rare_terms(&self, terms: u64) -> f32 {
        let squares: Vec<_> = self.scorer.rarities.iter().map(|rarity| rarity * rarity).collect();
        sum_of_terms(&squares, terms).ln_1p()
    }

    fn lead(&self, score: f32) -> f32 {
        (score - self.usual_score).clamp(-4.0, 10.0)
    }

    fn size(&self) -> f32 {
        ((self.scorer.passages + 3).min(2000) as f32).ln()
    }
}

pub fn chance(odds: f32) -> f32 {
    1.0 / (1.0 + (-odds).exp())
}

/// 0 up to `floor`, and from there rising to 1.
fn past(floor: f32, cosine: f32) -> f32 {
    (cosine - floor).max(0.0) / (1.0 - floor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fitted_weights_have_the_signs_that_the_best_case_assumes() {
        let terms = weigh([
            ("relevance of a turn: its prompt has a subject", 1.0),
            ("relevance of a turn: a kindred prompt", 1.0),
            ("relevance of a turn: the same request again", -1.0),
            ("relevance by words: the same request again", -1.0),
        ]);
        assert!(terms.iter().all(|(_, value)| *value >= 0.0), "{terms:?}");
    }
}
