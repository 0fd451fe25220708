//! What a turn said that the next person to change a file should know.

use super::{
    sentences::{Sentence, is_lead, is_question, sentences, unmarked},
    words::{Phrases, words},
};
use crate::base::text::head;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// It may be a reason. A long report is full of such sentences, which only say what the code does.
    Hint,
    /// Why the code is as it is.
    Reason,
    /// What must not be done to it.
    Warning,
}

#[derive(Debug, Clone)]
pub struct Remark<'a> {
    pub weight: Weight,
    /// Its paragraph if that is short, since a sentence alone may not say what "it" is.
    pub text: &'a str,
    /// The files that it names, or else that its paragraph or heading does.
    pub files: Vec<&'a str>,
}

const MAX_REMARK_BYTES: usize = 280;
/// A longer text gives no hints.
const SHORT_TEXT_BYTES: usize = 600;

const ALARMS: &str =
    "dont|do not|never|careful|be careful|beware|warning|caution|caveat|gotcha|watch out|heads up";
const WARNINGS: &str = "must not|mustnt|must never|must stay|must remain|must match|must come|must run|\
    must be kept|must be mirrored|has to stay|have to stay|needs to stay|need to stay|has to come|has to run|\
    has to match|have to match|on purpose|intentional|deliberate|deliberately|by design|in sync with|will break|\
    would break|it breaks|or else|works around|work around|is a workaround|as a workaround|order matters|\
    load-bearing|not safe|by hand|leave it|leave that|leave them|leave this";
/// These lead to a reason, but also to much that a reader of the code would see anyway…
const CAUSES: &str = "since|so|to avoid|to prevent|due to|otherwise|or|must|keep|note|important";
/// …so the sentence must also name something that the code does not show: a demand from outside, or a harm.
const UNSEEN: &str = "requires|required by|demands|expects|rejects|says|insists|relies|rely|depends|depend|\
    only accepts|only supports|only allows|doesnt support|does not support|dont work|doesnt work|contract|law|legal|\
    spec|upstream|vendor|legacy|customers|clients|breaks|break|crash|crashes|deadlock|deadlocks|race|corrupt|\
    corrupts|leak|leaks|hang|hangs|overflows|twice|lose|loses|lost|times out|rate limit|rate-limits";
const UPKEEP: &str = "keep|leave|always|avoid|make sure|remember to";
const EXPERIENCE: &str = "because|we tried|last time|the reason";
/// A sentence with these is about the conversation or the state of the work, and not about the code.
const PASSING: &str = "worry|forget|let me|want me|id|ill|yet|for now|commit|committed|push|pushed|\
    pre-existing|unrelated|skipped|no change|no changes|pr|false positive|already|think|know|understand";
const HISTORY: &str = "who|history|when did|when was|why did|why was|why is|why does|what did|what have|what has|\
    what changed|whats changed|what happened|what was|last changed|last change|last touched|recently|lately";

pub fn remarks(text: &str) -> Vec<Remark<'_>> {
    let least = if text.len() <= SHORT_TEXT_BYTES { Weight::Hint } else { Weight::Reason };
    let remarks = sentences(text).into_iter().filter_map(|Sentence { text, line, lead }| {
        // A line that ends in a colon says nothing without the list under it.
        let weight = weigh(text).filter(|&weight| weight >= least && !is_lead(line))?;
        let files = [text, line, lead].map(files_named).into_iter().find(|files| !files.is_empty());
        let text = if line.len() <= MAX_REMARK_BYTES { unmarked(line) } else { text };
        Some(Remark { weight, text, files: files.unwrap_or_default() })
    });
    remarks.collect()
}

/// The words of a text that look like a file's name or path.
pub fn files_named(text: &str) -> Vec<&str> {
    let pieces = head(text, 4000)
        .split(|character: char| character.is_whitespace() || "`'\"*,;:?!<>(){}#".contains(character));
    let paths =
        pieces.map(|piece| piece.trim_start_matches('@').trim_start_matches("./").trim_end_matches('.'));
    let is_file = |path: &&str| {
        let name = path.rsplit('/').next().unwrap_or(path);
        let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
            stem.len() != 1
                && extension.starts_with(|first: char| first.is_ascii_lowercase())
                && extension.chars().all(|it| it.is_ascii_alphanumeric())
        });
        !path.starts_with("//")
            && (has_extension || (name.ends_with("file") && name.starts_with(char::is_uppercase)))
    };
    paths.filter(is_file).collect()
}

/// Whether a prompt asks what was done, as in "who touched auth.py?".
pub fn asks_for_history(prompt: &str) -> bool {
    prompt.len() < 300 && words(prompt).has(HISTORY)
}

fn weigh(sentence: &str) -> Option<Weight> {
    let whole = words(sentence);
    if sentence.len() > MAX_REMARK_BYTES || whole.len() < 4 || is_question(sentence) {
        return None;
    }
    let clauses = || sentence.split([';', ':', '—']).flat_map(|part| part.split(", so ")).map(words);
    let orders = |verbs| clauses().any(|clause| clause.skip("so|and|but|please").starts(verbs));
    let rules_out = || whole.has("since") && whole.has("not|cant|cannot|wont|instead of|rather than");
    let is_explained_order = || clauses().count() > 1 && orders(UPKEEP);
    let weight = if whole.has(WARNINGS) || (whole.has(ALARMS) && orders(ALARMS)) {
        Weight::Warning
    } else if whole.has(EXPERIENCE) {
        Weight::Reason
    } else if (whole.has(CAUSES) && whole.has(UNSEEN)) || rules_out() || is_explained_order() {
        Weight::Hint
    } else {
        return None;
    };
    (!whole.has(PASSING)).then_some(weight)
}
