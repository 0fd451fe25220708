//! What kind of thing an English prompt wants, told by its words alone. Search, threads and the briefing all go by it.

use std::{collections::HashSet, sync::LazyLock};

use super::{
    Analyzer, FollowUp, Said,
    follow_up::{follow_up, words},
    sentences::sentences,
};
use crate::base::text::{head, is_one_of};

#[derive(Debug, Clone, Copy)]
pub struct Request {
    pub intent: Intent,
    /// How many of its words name something that not every project has. At most [`Request::MOST_SUBJECTS`].
    pub subjects: usize,
    /// It reads as a reply to the turn before it, and says too little to be searched for.
    pub is_reply: bool,
    /// It only has the work committed or sent on.
    pub records_work: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// "ok, go on", "what do you think?": it has no subject.
    SmallTalk,
    /// "commit and push", "fix the failing test": it names only what any project has, and means today's state of it.
    Chore,
    /// It asks how, why, what, which, where, when or who. Asked again, it wants the same answer.
    Question,
    /// It tells of a fault, which may be an old one.
    Report,
    /// Any other request. Made again, it wants the work done again.
    Task,
}

/// Words that say nothing about a subject, and so are no keywords in a short prompt.
const FILLERS: &str = "ok okay yes yeah yep yup nope sure thanks thank thx ty cheers pls plz hi hello hey bye sorry \
    think opinion idea maybe want need like seem work something anything everything else thing really way lets dont \
    thats whats im ive tell know look";
/// Words that may name a subject, but don't by themselves.
const SMALL_TALK: &str = "great good nice cool perfect fine awesome excellent right correct alright continue proceed \
    go ahead keep carry next step try retry sounds lgtm morning wait stop got make sense lot much many well agree \
    agreed exactly understood better best one still wrong see first second last latest recent new current previous \
    remaining rest another take give use get help possible worth mind never ready \
    manually night tomorrow later btw";
const CHORES: &str = "commit amend push pull merge rebase stage stash squash branch main master git github pr \
    status diff ship open close create write run rerun test spec lint linter typecheck format build compile compiler check verify \
    validate review fix apply implement plan update add remove delete undo revert redo change edit improve clean \
    cleanup tidy refactor simplify explain summarize summarise summary show finish start restart fail pass broken \
    error warning bug issue problem conflict resolve typo code file comment doc documentation readme changelog md \
    message reply task ci suggestion bump version origin request ignore gitignore package json claude agents \
    npm pnpm yarn bun cargo";
pub(super) const RECORDING: &str = "commit push merge pr ship deploy";
const CHECKS: &str = "test tests suite specs build check checks lint linter";
const QUESTION_WORDS: &str = "how why what whats which where wheres who";
const FAULTS: &str = "error errors exception panic panics fail fails failed failing failure crash crashes crashed \
    bug warning warnings broken wrong again not cannot doesnt dont didnt cant couldnt wont isnt arent wasnt";

/// A prompt shows in this many bytes what it wants.
const OPENING: usize = 600;
/// A prompt of up to this many bytes is a chore if each of its sentences has this chance of being routine.
const CHORE_BYTES: usize = 200;
const CHORE_CHANCE: f32 = 0.75;

impl Request {
    /// A prompt with this many says enough, and no more of it is read.
    pub const MOST_SUBJECTS: usize = 8;

    pub fn of(prompt: &str) -> Self {
        Self::with_paste(prompt, head(prompt, OPENING))
    }

    /// `whole` is the `prose` with the logs and code around it.
    pub fn with_paste(prose: &str, whole: &str) -> Self {
        let (subjects, words) = (subjects(whole), words(head(prose, OPENING)));
        let has = |list, among| words.iter().take(among).any(|word| is_one_of(word, list));
        let intent = match subjects {
            None => Intent::SmallTalk,
            _ if has(QUESTION_WORDS, 3) => Intent::Question,
            Some(0) => Intent::Chore,
            _ if has(FAULTS, 60) => Intent::Report,
            _ if reads_as_a_chore(whole) => Intent::Chore,
            // "Run the slow tests" only says which.
            Some(1) if has("run rerun", 2) && words.last().is_some_and(|last| is_one_of(last, CHECKS)) => {
                Intent::Chore
            }
            _ => Intent::Task,
        };
        let subjects = subjects.unwrap_or(0);
        let may_reply = intent != Intent::Question && subjects < Self::MOST_SUBJECTS;
        let reply = may_reply.then(|| follow_up(prose, "")).flatten();
        let records = match intent {
            Intent::Chore => has(RECORDING, words.len()),
            Intent::Task => (subjects == 1 && has(RECORDING, 3)) || (subjects == 2 && has("deploy", 1)),
            _ => false,
        };
        let records_work = records && matches!(reply, None | Some(FollowUp::Decides));
        Self { intent, subjects, is_reply: reply.is_some(), records_work }
    }

    /// Such as "thanks" or "run the tests".
    pub fn is_routine(&self) -> bool {
        matches!(self.intent, Intent::SmallTalk | Intent::Chore)
    }

    /// Unlike "yes, fix it" or "now the endpoint".
    pub fn names_its_work(&self) -> bool {
        self.subjects >= 3 && !self.is_reply
    }
}

/// In whatever words, as "kick off the linter" is.
fn reads_as_a_chore(prompt: &str) -> bool {
    let is_plain = prompt.len() <= CHORE_BYTES && !prompt.contains('\n') && tickets(prompt).next().is_none();
    let least = || sentences(prompt).iter().map(|it| Said::of(it.text).routine).reduce(f32::min);
    is_plain && least().is_some_and(|chance| chance >= CHORE_CHANCE)
}

/// `None` for small talk, and 0 if there are only the words of chores.
fn subjects(text: &str) -> Option<usize> {
    static SMALL_TERMS: LazyLock<HashSet<String>> = LazyLock::new(|| terms_of(SMALL_TALK));
    static CHORE_TERMS: LazyLock<HashSet<String>> = LazyLock::new(|| terms_of(CHORES));
    // A letter or a small number picks from a list.
    let is_choice = |term: &str| term.is_ascii() && term.len() == 1 || term.parse::<u8>().is_ok();
    let is_small = |term: &str| is_choice(term) || is_filler(term) || SMALL_TERMS.contains(term);
    let (mut analyzer, mut found, mut says_something) = (Analyzer::default(), HashSet::new(), false);
    for word in text.split_whitespace() {
        let terms = analyzer.terms(word);
        let mut telling = terms.split_whitespace().filter(|term| !is_small(term)).peekable();
        says_something |= telling.peek().is_some();
        // An identifier names one thing, but a run of Chinese names many.
        let things = if word.is_ascii() { usize::from(!is_a_place(word)) } else { usize::MAX };
        found.extend(telling.filter(|term| !CHORE_TERMS.contains(*term)).take(things).map(str::to_owned));
        if found.len() >= Request::MOST_SUBJECTS {
            return Some(Request::MOST_SUBJECTS);
        }
    }
    says_something.then_some(found.len())
}

/// A file's path or a link says where to work, and the same places come up for every kind of work.
fn is_a_place(word: &str) -> bool {
    let is_a_path = word.rsplit_once('/').is_some_and(|(_, name)| {
        let name = name.trim_end_matches(|character: char| !character.is_alphanumeric());
        name.is_empty() || name.contains('.')
    });
    (is_a_path || word.contains("://")) && tickets(word).next().is_none()
}

pub fn is_filler(term: &str) -> bool {
    static TERMS: LazyLock<HashSet<String>> = LazyLock::new(|| terms_of(FILLERS));
    TERMS.contains(term)
}

fn terms_of(words: &str) -> HashSet<String> {
    Analyzer::default().terms(words).split_whitespace().map(str::to_owned).collect()
}

/// The names of tickets and errors in a text, such as `SHOP-231` and `E4711`, in capitals.
pub fn tickets(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    let is_ticket = |word: &&str| {
        let name = word.trim_end_matches(|character: char| character.is_ascii_digit());
        let digits = word.len() - name.len();
        match name.strip_suffix('-') {
            Some(name) => {
                digits >= 2 && name.len() >= 2 && name.bytes().all(|byte| byte.is_ascii_alphabetic())
            }
            None => digits >= 4 && !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_uppercase()),
        }
    };
    words.filter(is_ticket).map(str::to_ascii_uppercase)
}

#[cfg(test)]
mod tests {
    use super::{Intent::*, *};

    #[test]
    fn prompts_are_told_apart() {
        for (prompt, intent) in [
            ("OK, continue!", SmallTalk),
            ("thanks a lot 🎉", SmallTalk),
            ("", SmallTalk),
            ("do the same for the other one", SmallTalk),
            ("what do you think?", SmallTalk),
            ("2", SmallTalk),
            ("commit and push pls", Chore),
            ("do we need to update the docs?", Chore),
            ("fix the failing tests", Chore),
            ("run the slow tests", Chore),
            ("kick off the linter", Chore),
            ("check the webhook", Task),
            ("run billing_worker", Task),
            ("update @docs/ and guides/setup.md, see https://example.com/12", Chore),
            ("see https://example.com/SHOP-231", Task),
            ("ok, which port?", Question),
            ("how do I run the tests?", Question),
            ("the export doesn't open in Excel", Report),
            ("regenerate the API client", Task),
            ("用户", Task),
        ] {
            assert_eq!(Request::of(prompt).intent, intent, "{prompt}");
        }
    }

    #[test]
    fn a_reply_and_a_wrap_up_do_not_name_the_work() {
        // Whether it names its work, is a reply, and records the work.
        for (prompt, expected) in [
            ("add coupons to the checkout form", (true, false, false)),
            ("push notifications arrive twice on Android", (true, false, false)),
            ("no, make the basket badge blue", (false, true, false)),
            ("now the endpoint", (false, false, false)),
            ("run the tests and commit", (false, false, true)),
            ("deploy to production", (false, false, true)),
            ("don't commit", (false, true, false)),
        ] {
            let request = Request::of(prompt);
            assert_eq!(
                (request.names_its_work(), request.is_reply, request.records_work),
                expected,
                "{prompt}"
            );
        }
    }

    #[test]
    fn tickets_are_told_from_other_numbers() {
        let found: Vec<_> = tickets("shop-231, (E4711) in utf-8 on 2026-01-05, v1000 and H264").collect();
        assert_eq!(found, ["SHOP-231", "E4711"]);
    }
}
