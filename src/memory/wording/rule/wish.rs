//! Sentences that may say how the user wants things done, but are not surely meant to last. They are given only
//! while their turn is recent, so a false one costs little.

use super::{asks, clauses, is_english, is_local, names_the_project, reply::only_assents, vocabulary::*};
use crate::memory::{
    recall::{Request, Said},
    wording::{
        sentences::sentences,
        words::{Phrases, words},
    },
};

#[derive(Debug, Clone, PartialEq)]
pub struct Wish {
    pub text: String,
    /// That it is a rule.
    pub chance: f32,
}

/// A longer message is a task with its conditions.
const MESSAGE_BYTES: usize = 400;
const SENTENCE_BYTES: usize = 180;
/// A longer answer is to a task, and what came with that was mostly meant for it.
const BRIEF_ANSWER_BYTES: usize = 400;
/// From this chance on, a sentence is a wish if something else speaks for that too, or part of a wish beside it.
const BACKED_CHANCE: f32 = 0.25;
/// From this chance on, it is a wish by itself.
const WISH_CHANCE: f32 = 0.45;
/// From this chance on, a sentence to which the model only agreed is a rule.
const RULE_CHANCE: f32 = 0.85;
/// These set a sentence apart from the task, or widen it.
const WIDENINGS: &str = "btw|by the way|fyi|heads up|for the record|just so you know|in general|as a habit|\
    generally|throughout|convention|remember";
/// The user tells of their next step, or has the model wait for it.
const MOMENTS: &str = "i will|ill|we will|i guess|im going|let me|hold on|hold off|wait|sec|brb|later|\
    for a bit|go ahead|we need|we just|thanks|thank you|sounds good|keep going|carry on|continue";
/// These mostly mean the task at hand.
const OCCASIONS: &str = "you start|you begin|you are done|youre done|you finish";

/// What a message may want for good. `answer` is what the model said to it.
pub fn wish(message: &str, answer: &str) -> Option<Wish> {
    let answers_questions = message.contains(" → ") || (message.starts_with('1') && message.contains("2."));
    if message.len() > MESSAGE_BYTES || message.starts_with(['/', '<', '#', '{']) || answers_questions {
        return None;
    }
    let is_agreed = only_assents(answer);
    let is_likely = |sentence: &str, chance: f32| {
        // What names something, and leaves the model nothing to do but agree, is no task.
        let is_noted = || is_agreed && Request::of(sentence).subjects > 1 && !words(sentence).has(POINTERS);
        (chance >= BACKED_CHANCE || is_noted()) && may_last(sentence, &words(sentence))
    };
    let mut parts: Vec<_> = sentences(message).iter().map(|it| (it.text, Said::of(it.text).rule)).collect();
    parts.retain(|&(sentence, chance)| is_likely(sentence, chance));
    let chance = parts.iter().map(|&(_, chance)| chance).reduce(f32::max)?;
    let text = Vec::from_iter(parts.into_iter().map(|(sentence, _)| sentence)).join(" ");
    let said = words(&text);
    let is_widened = said.has(WIDENINGS) || said.has(REPETITIONS) || names_the_project(&said);
    let is_a_wish = is_agreed || is_widened || (answer.len() <= BRIEF_ANSWER_BYTES && chance >= WISH_CHANCE);
    is_a_wish.then_some(Wish { text, chance })
}

/// Whether a sentence states a norm, and the model had nothing to do but agree. Together they make a rule.
pub(super) fn is_an_agreed_norm(sentence: &str, answer: &str) -> bool {
    let whole = words(sentence);
    only_assents(answer)
        && whole.len() > 3
        && !whole.has(OCCASIONS)
        && Said::of(sentence).rule >= RULE_CHANCE
        && may_last(sentence, &whole)
        && is_english(sentence)
}

/// False for a question, a quotation, a fault, a verdict on the last answer, and what is said of the moment.
fn may_last(sentence: &str, whole: &[String]) -> bool {
    let is_quoting = sentence.contains(['@', '"']) || sentence.contains("://");
    let is_passing = whole.has(FOR_NOW)
        || whole.has(MOMENTS)
        || whole.skip("no|ok").starts("just") && !whole.has("so you know")
        || whole.has("i think");
    let opening = clauses(sentence).into_iter().find(|clause| clause != &["no"] && !clause.is_empty());
    let is_a_remark = opening.is_some_and(|it| it.has(FAULTS) || (it.len() <= 4 && it.has("that|thats")));
    whole.len() > 1
        && !is_a_remark
        && sentence.len() <= SENTENCE_BYTES
        && !(asks(sentence, whole) || is_quoting || is_local(whole) || is_passing)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wish_speaks_of_a_kind_of_thing_and_not_of_the_task_at_hand() {
        for message in [
            "use the logger, no print calls",
            "kebab-case for file names, not snake_case",
            "we're on poetry",
            "lowercase keywords please",
            "2, we can't run another server",
            "we name branches after the ticket",
            "for charts go with d3",
            "when you touch a query add a benchmark",
            "labels come from the catalogue, don't inline them",
        ] {
            assert_eq!(wish(message, "Changed.").map(|it| it.text).as_deref(), Some(message));
        }
        for message in [
            "commit, but don't push",
            "don't change anything",
            "don't deploy to staging today",
            "don't touch the header",
            "the blue one, not the green",
            "add a test for the login route",
            "no rows were saved",
            "is there no index?",
        ] {
            assert_eq!(wish(message, "Changed."), None);
        }
    }

    #[test]
    fn beside_a_long_report_a_wish_must_be_set_apart_and_after_a_bare_yes_it_may_have_any_words() {
        let report = &"The form has another field. ".repeat(20)[..];
        for (message, answer, is_a_wish) in [
            ("no, weights are grams", "Converted.", true),
            ("Add the parcel form. Weights are grams.", report, false),
            ("Add the parcel form. Btw weights are grams.", report, true),
            ("weights are grams", "Okay, grams.", true),
            ("no, weights are disappearing", "", false),
            ("shorter answers would help", "Understood.", true),
            ("after you rename a column, regenerate the client", "Sure.", true),
            ("module names should match their folder", "Sure.", true),
            ("hold off for now", "Understood.", false),
            ("let me look at the diff", "Sure.", false),
        ] {
            assert_eq!(wish(message, answer).is_some(), is_a_wish, "{message} / {answer}");
        }
    }
}
