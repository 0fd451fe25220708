//! Sentences that may say how the user wants things done, but are not surely meant to last. They are given only
//! while their turn is recent, so a false one costs little.

use super::{
    asks, clauses, is_english, is_local, names_the_project,
    norm::{Form, JOBS, form_of, points},
    reply::only_assents,
    vocabulary::*,
};
use crate::memory::wording::{
    sentences::sentences,
    words::{Phrases, words},
};

/// A longer message is a task with its conditions.
const MESSAGE_BYTES: usize = 400;
const SENTENCE_BYTES: usize = 160;
const OBSTACLES: &str = "no|not|nothing|never|cant|cannot|wont|dont|must|has to";
/// A message that opens so puts the model right.
const CORRECTIONS: &str = "no|nope|nah|wrong|ugh|thats not|again|you|why did you";
/// These set a sentence apart from the task, or widen it.
const WIDENINGS: &str = "btw|by the way|fyi|heads up|for the record|just so you know|in general|as a habit|\
    always|generally|throughout|convention|remember";
/// The user tells of their next step, or has the model wait for it.
const MOMENTS: &str = "was|i will|ill|i guess|im going|let me|hold on|hold off|wait|sec|brb|later|now|\
    for a bit|go ahead|lets|we need|we have|thanks|thank you|sounds good|keep going|carry on|continue";

/// `answer` is what the model said to the message, if it did nothing else.
pub fn wishes<'a>(message: &'a str, answer: &str) -> Vec<&'a str> {
    let answers_questions = message.contains(" → ") || (message.starts_with('1') && message.contains("2."));
    if message.len() > MESSAGE_BYTES || message.starts_with(['/', '<', '#', '{']) || answers_questions {
        return Vec::new();
    }
    let is_noted = only_assents(answer);
    // "2, we can't add servers" picks an option, and says what rules out the others.
    let option = message
        .split_once(['.', ',', ')'])
        .filter(|(option, rest)| option.len() == 1 && rest.starts_with(' '));
    let is_a_choice = option.is_some() && !message.contains('\n');
    let is_a_wish = |sentence: &&str| {
        let whole = words(sentence);
        if !may_last(sentence, &whole) {
            return false;
        }
        let clauses = clauses(sentence);
        let is_a_reason = is_a_choice && whole.len() > 5 && whole.has(OBSTACLES);
        match form_of(&clauses) {
            Some(Form::Order | Form::Norm) => true,
            Some(Form::Hint) => {
                !whole.has(MOMENTS) && (is_noted || is_a_reason || is_widened(message, &clauses, &whole))
            }
            None => (is_noted || is_a_reason) && stands_alone(&clauses, &whole),
        }
    };
    sentences(message).into_iter().map(|sentence| sentence.text).filter(is_a_wish).collect()
}

/// Whether a sentence states a norm, and the model had nothing to do but agree. Together they make a rule.
pub(super) fn is_an_agreed_norm(sentence: &str, answer: &str) -> bool {
    let whole = words(sentence);
    only_assents(answer) && may_last(sentence, &whole) && is_english(sentence) && {
        let clauses = clauses(sentence);
        // In "we use Stripe, add a refund button", the norm only explains the job.
        let has_a_job =
            clauses.iter().skip(1).any(|it| it.starts(JOBS)) && !whole.has("when|whenever|before|after");
        form_of(&clauses) == Some(Form::Norm) && !has_a_job && stands_alone(&clauses, &whole)
    }
}

/// False for a question, a quotation, and what is said of the moment.
fn may_last(sentence: &str, whole: &[String]) -> bool {
    let is_quoting = sentence.contains(['@', '"']) || sentence.contains("://");
    let is_passing = whole.has(FOR_NOW)
        || whole.skip("no|ok").starts("just") && !whole.has("so you know")
        || whole.has("i think");
    whole.len() > 1
        && sentence.len() <= SENTENCE_BYTES
        && !(asks(sentence, whole) || is_quoting || is_local(whole) || is_passing)
}

/// Whether a sentence would mean the same in a later session.
fn stands_alone(clauses: &[Vec<String>], whole: &[String]) -> bool {
    let before = |at: usize| at.checked_sub(1).map(|before| &clauses[before][..]);
    whole.len() > 2
        && !whole.has(MOMENTS)
        && !whole.has(FAULTS)
        && !clauses.iter().enumerate().any(|(at, clause)| points(clause, before(at)))
}

/// Whether something beside its form says that a sentence is about more than the task.
fn is_widened(message: &str, clauses: &[Vec<String>], whole: &[String]) -> bool {
    let all = words(message);
    let is_placed = |it: &Vec<String>| it.last().is_some_and(|last| last == "here" || last == "everywhere");
    all.starts(CORRECTIONS)
        || all.has(REPETITIONS)
        || whole.has(WIDENINGS)
        || names_the_project(whole)
        || clauses.iter().any(is_placed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wish_speaks_of_a_kind_of_thing_and_not_of_the_task_at_hand() {
        for wish in [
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
            assert_eq!(wishes(wish, ""), [wish]);
        }
        for message in [
            "commit, but don't push",
            "don't change anything",
            "don't deploy to staging today",
            "don't touch the header",
            "the blue one, not the green",
            "add a test for every route",
            "no rows were saved",
            "is there no index?",
        ] {
            assert_eq!(wishes(message, ""), [""; 0], "{message}");
        }
    }

    #[test]
    fn a_plain_statement_is_a_wish_if_it_corrects_is_set_apart_or_gets_only_a_yes() {
        for (message, answer, is_a_wish) in [
            ("weights are grams", "", false),
            ("no, weights are grams", "", true),
            ("Add the parcel form. Btw weights are grams.", "", true),
            ("weights are grams", "Okay, grams.", true),
            ("weights are grams", "Okay. Converted them.", false),
            ("no, weights are disappearing", "", false),
            ("shorter answers would help", "Understood.", true),
            ("hold off for now", "Understood.", false),
            ("let me look at the diff", "Sure.", false),
        ] {
            assert_eq!(wishes(message, answer).len(), usize::from(is_a_wish), "{message} / {answer}");
        }
    }
}
