//! Sentences that may say how the user wants things done, but are not surely meant to last. They are given only
//! while their turn is recent, so a false one costs little.

use super::{clauses, is_a_deed, is_order, vocabulary::*};
use crate::memory::wording::{
    sentences::{is_question, sentences},
    words::{Phrases, words},
};

/// A longer message is a task with its conditions.
const MESSAGE_BYTES: usize = 300;
const SENTENCE_BYTES: usize = 140;
/// A sentence without one of these is not looked at further.
const SIGNS: &str = "no|not|dont|never|only|all|every|everything|anything|any|when|whenever|before|after|we|were|keep|for|hate|stand|please|pls";
const REFUSALS: &str = "dont|do not|never|you dont need to";
const DISLIKES: &str =
    "were not using|we dont have|i dont like|i dont want|i do not want|i hate|i cant stand";
const OCCASIONS: &str =
    "whenever you|when you|before you|after you|before merging|before committing|before pushing";
const EVERYWHERE: &str = "for all|for every|for everything|for anything|for any|on every|on everything|with every|in all|in every|sure every";
const CHOICES: &str = "were on|we use|we only use|only use|we got rid of|we dropped|we removed";
const OBSTACLES: &str = "no|not|nothing|never|cant|cannot|wont|dont|must|has to";
const THAT_JOINS: &str = "that goes for|that applies to|nothing that|anything that|everything that";
/// With "all", these still order one job.
const JOBS: &str =
    "add|remove|rename|write|bump|update|delete|apply|run|commit|give|show|check|make the|change";

/// How an answer opens that has nothing to do but take note.
const ACKNOWLEDGEMENTS: &str = "understood|noted|will do|got it|ill remember|ill keep that in mind";

/// `answer` is what the model said to the message, if it did nothing else.
pub fn wishes<'a>(message: &'a str, answer: &str) -> Vec<&'a str> {
    let answers_questions = message.contains(" → ") || (message.starts_with('1') && message.contains("2."));
    if message.len() > MESSAGE_BYTES || message.starts_with(['/', '<', '#', '{']) || answers_questions {
        return Vec::new();
    }
    let is_noted = answer.len() <= SENTENCE_BYTES && words(answer).skip("ok|okay").starts(ACKNOWLEDGEMENTS);
    // "2, we can't add servers" picks an option, and says what rules out the others.
    let option = message
        .split_once(['.', ',', ')'])
        .filter(|(option, rest)| option.len() == 1 && rest.starts_with(' '));
    let is_a_choice = option.is_some() && !message.contains('\n');
    let is_a_wish = |sentence: &&str| {
        let whole = words(sentence);
        let is_a_reason = is_a_choice && whole.len() > 5 && whole.has(OBSTACLES);
        (is_noted || is_a_reason || whole.has(SIGNS))
            && may_last(sentence, &whole)
            && (is_noted || is_a_reason || states_a_norm(sentence))
    };
    sentences(message).into_iter().map(|sentence| sentence.text).filter(is_a_wish).collect()
}

/// False for a question, a fault, and what is said of the moment or of a thing at hand.
fn may_last(sentence: &str, whole: &[String]) -> bool {
    let is_asked = is_question(sentence) || whole.skip(FILLERS).starts(ASKING);
    let is_quoting = sentence.contains(['@', '"']) || sentence.contains("://");
    let points = whole.has("this|these|those") || (whole.has("that") && !whole.has(THAT_JOINS));
    let is_passing =
        whole.has(FOR_NOW) || whole.has(FAULTS) || whole.has("just|first|was|i will|ill|i think");
    whole.len() > 2 && sentence.len() <= SENTENCE_BYTES && !(is_asked || is_quoting || points || is_passing)
}

fn states_a_norm(sentence: &str) -> bool {
    let clauses = clauses(sentence);
    clauses.iter().enumerate().any(|(at, clause)| {
        // Further in, "them" may point at what the sentence itself has named.
        let has_antecedent = at > 0 && clause.has("them") && clauses[at - 1].len() > 3;
        let before = at.checked_sub(1).map(|before| &clauses[before][..]);
        (has_antecedent || !clause.has("it|them|one|ones")) && is_a_norm(clause, before)
    })
}

fn is_a_norm(clause: &[String], before: Option<&[String]>) -> bool {
    let is_short = |rest: &[String], most| (1..=most).contains(&rest.len());
    let names_a_kind = [
        clause
            .after("no")
            .is_some_and(|it| is_short(it, 4) && is_order(it) && !it.has(OUTCOMES) && !it.has("were")),
        clause.after(REFUSALS).is_some_and(|it| {
            it.len() > 1 && (is_a_deed(it) || clause.starts("you")) && it[1..] != ["anything"]
        }),
        clause.after(DISLIKES).is_some_and(|it| !it.is_empty() && !it.starts("a|an|to")),
        clause.after("not").is_some_and(|it| is_short(it, 2)) && before.is_some_and(|it| !it.has("the|it")),
        clause.len() > 1 && clause.ends_with(&["only".to_owned()]),
        clause.starts(CHOICES),
        // "Small commits please" orders no job.
        clause.split_last().is_some_and(|(last, rest)| {
            ["please", "pls"].contains(&&**last)
                && rest.len() > 1
                && is_order(rest)
                && !rest.starts(HABITS)
                && !rest.starts(DEEDS)
                && !rest.starts(JOBS)
        }),
        clause.starts("for") && clause.has("use|go with|stick to|stick with") && !clause.has("a|an"),
    ];
    let is_a_practice = clause.len() > 3 && !clause[2..].starts("a|an|the|to") && !clause.has("here");
    (names_a_kind.contains(&true) && !clause.has("the"))
        || clause.after("we").is_some_and(|it| it.starts(HABITS) || it.starts(DEEDS)) && is_a_practice
        || clause.has(OCCASIONS)
        || (clause.has(EVERYWHERE) && !clause.starts(JOBS))
        || (clause.starts("all|every|everything") && clause.has("has to|must|goes|go"))
        || (clause.starts("keep") && clause.has(PRODUCTS))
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
        assert_eq!(wishes("shorter answers would help", "Understood.").len(), 1);
        assert!(wishes("hold off for now", "Understood.").is_empty());
    }
}
