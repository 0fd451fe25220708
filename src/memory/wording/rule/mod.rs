//! The sentences in which a user lays down how to work from then on. A missed rule costs little, since its turn
//! can still be recalled. A false one is given to every session, so each test here prefers to miss.

mod custom;
mod reply;
mod vocabulary;
mod wish;

use self::vocabulary::*;
pub use self::{
    vocabulary::RIVALS,
    wish::{Wish, wish},
};
use super::{
    sentences::{Sentence, is_question, sentences},
    words::{Phrases, words},
};
use crate::{
    base::text::is_one_of,
    memory::recall::{files_named, is_stop_word},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Statement<'a> {
    pub text: &'a str,
    /// Such as "we moved to yarn", which is a rule only where it overturns one.
    pub only_revises: bool,
}

/// How surely a clause is meant to last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Force {
    Revision,
    /// It is general, but beside a task it would be a condition of that task.
    General,
    Lasting,
}

const MAX_RULE_BYTES: usize = 280;
/// A longer prompt is mostly a plan, a log or a document.
const TYPED_BYTES: usize = 1000;

/// The rules in one message of a user, each in the user's own words. `answer` is what the model said to it.
pub fn statements<'a>(message: &'a str, answer: &str) -> Vec<Statement<'a>> {
    let is_template = message.starts_with(['/', '<', '#', '{']) || message.starts_with("You are a");
    if is_template {
        return Vec::new();
    }
    let all = joined_with_stresses(sentences(message));
    let is_typed = message.len() <= TYPED_BYTES && !message.contains("\n#");
    // Around a paste, only the first and the last line are the user's.
    let is_own = |line: &str| is_typed || message.starts_with(line) || message.trim_end().ends_with(line);
    let (mut forces, mut is_quoting) = (Vec::new(), false);
    for sentence in &all {
        let is_read = is_own(sentence.line) && !is_quoting;
        let is_agreed = message.len() <= MAX_RULE_BYTES && wish::is_an_agreed_norm(sentence.text, answer);
        let force = || if is_agreed { Some(Force::Lasting) } else { force_of(sentence, is_typed) };
        forces.push(is_read.then(force).flatten());
        is_quoting |= opens_a_quotation(sentence.text);
    }
    if message.len() <= MAX_RULE_BYTES && forces.iter().all(|force| *force < Some(Force::General)) {
        let promised = all.iter().position(|sentence| custom::is_promised(sentence.text, answer));
        promised.into_iter().for_each(|at| forces[at] = Some(Force::Lasting));
    }
    let has_task = all.iter().zip(&forces).any(|(sentence, force)| force.is_none() && is_task(sentence.text));
    let stated = all.iter().zip(forces).filter_map(|(Sentence { text, .. }, force)| {
        let is_aside = || words(text).starts("also|and|btw|by the way|oh");
        let force = force.filter(|&force| force != Force::General || !has_task || is_aside())?;
        Some(Statement { text, only_revises: force == Force::Revision })
    });
    stated.collect()
}

/// The parts of a message that may have been taken as rules.
pub fn utterances(message: &str) -> impl Iterator<Item = &str> {
    joined_with_stresses(sentences(message)).into_iter().map(|sentence| sentence.text)
}

/// Whether a message only keeps the work from being sent on for the time being.
pub fn is_a_hold(message: &str) -> bool {
    let said = if message.len() <= MAX_RULE_BYTES { words(message) } else { Vec::new() };
    let held = said.skip(FILLERS).skip("no").after("dont|do not|hold off on|hold off");
    let sends_on = |verb: &String| SENDING.iter().any(|stem| verb.starts_with(stem));
    held.and_then(<[_]>::first).is_some_and(sends_on)
        && said.has(FOR_NOW)
        && sentences(message).len() == 1
        && !is_question(message)
}

/// "Tabs. Always." is one sentence.
fn joined_with_stresses(sentences: Vec<Sentence<'_>>) -> Vec<Sentence<'_>> {
    let mut joined: Vec<Sentence<'_>> = Vec::new();
    for sentence in sentences {
        let before =
            joined.last_mut().filter(|before| before.line == sentence.line && is_stress(sentence.text));
        let span = before.as_ref().and_then(|before| {
            let rest = &sentence.line[sentence.line.find(before.text)?..];
            rest.get(
                ..before.text.len() + rest[before.text.len()..].find(sentence.text)? + sentence.text.len(),
            )
        });
        match before.zip(span) {
            Some((before, span)) => before.text = span,
            None => joined.push(sentence),
        }
    }
    joined
}

fn is_stress(text: &str) -> bool {
    words(text).skip(FILLERS).after(STRESSES).is_some_and(<[_]>::is_empty)
}

/// The clauses of a sentence that are its writer's own, without their fillers.
pub fn clauses(sentence: &str) -> Vec<Vec<String>> {
    let mut text =
        without_quotations(sentence).replace(" and always ", ", always ").replace(" and never ", ", never ");
    for joint in [". ", " - ", " (", " but ", " so "] {
        text = text.replace(joint, ", ");
    }
    let mut clauses = Vec::new();
    for part in text.split(": ") {
        clauses.extend(part.split([',', ';', '—', '–']).map(words));
        // What follows any other colon is an example, a message or a text to write.
        if !words(part).has(ANNOUNCEMENTS) && !words(part).has(REPETITIONS) {
            break;
        }
    }
    let own = clauses.iter().take_while(|clause| !clause.has(REPORTS) || clause.has("i said"));
    own.map(|clause| clause.skip(FILLERS).skip(POLITE).skip(IN_THE_PROJECT).skip(FILLERS).to_vec()).collect()
}

/// As "review this:" or "the guide says: …" does.
fn opens_a_quotation(sentence: &str) -> bool {
    match sentence.strip_suffix(':') {
        Some(lead) => !words(lead).has(ANNOUNCEMENTS) || words(lead).has(REPORTS),
        None => sentence.split_once(": ").is_some_and(|(lead, _)| words(lead).has(REPORTS)),
    }
}

fn force_of(sentence: &Sentence<'_>, is_typed: bool) -> Option<Force> {
    if sentence.text.len() > MAX_RULE_BYTES || sentence.text.ends_with(':') || !is_english(sentence.text) {
        return None;
    }
    let (whole, lead) = (words(&without_quotations(sentence.text)), words(sentence.lead));
    let is_asked = asks(sentence.text, &whole) && !whole.starts("how many times");
    let is_polite_order = whole
        .skip(FILLERS)
        .after(POLITE)
        .is_some_and(|order| order.skip(FILLERS).starts("always|never|stop") || order.has(FOR_GOOD));
    if whole.has(FOR_NOW) || is_local(&whole) || (is_asked && !is_polite_order) {
        return None;
    }
    let clauses = clauses(sentence.text);
    let is_plan =
        !is_polite_order && whole.has("might|may|maybe|could|will be|well|will need|plan to|want to add");
    let says_so = whole.len() > 3
        && clauses.iter().any(|it| {
            // "In the future tab" is a place.
            let leads_to_an_order = |rest: &[String]| {
                let rest = rest.skip(FILLERS).skip("always|never|dont|do not|only");
                rest.is_empty() || is_a_deed(rest) || rest.starts("i|id|we|you|no|all|every|when")
            };
            it.has("from now on|from here on|going forward")
                || it.after(FOR_GOOD).map_or(is_order(it) && it.has(FOR_GOOD), leads_to_an_order)
        });
    // "From now on the form should save itself" is a wish for the product.
    let is_a_feature = clauses.iter().any(|it| {
        let it = it.skip(FOR_GOOD).skip(FILLERS);
        it.starts("the|it|a|an|users") && !it.skip("the").starts(PRODUCTS) && it.has("should|will|shall")
    });
    let is_listed = is_typed && (lead.has(FOR_GOOD) || (lead.len() < 5 && lead.has("rules|conventions")));
    if (says_so || is_listed) && !is_plan && !is_a_feature {
        return Some(Force::Lasting);
    }
    let (first, others) = clauses.split_first().filter(|_| is_typed)?;
    let is_alone = |clause: &[String], phrases| clause.after(phrases).is_some_and(<[_]>::is_empty);
    let is_stressed =
        sentence.text.trim_end_matches('.').rsplit_once([',', '.']).is_some_and(|(_, end)| is_stress(end))
            && (is_order(first) || first.starts("you|we"));
    let is_practice = (is_order(first) && first.has("always"))
        || first.after("we").is_some_and(|it| it.starts(HABITS) && !it.has(AT_HAND));
    let is_contrasted =
        is_practice && others.iter().any(|it| it.starts("never") || (it.starts("not") && is_order(first)));
    let is_reminder = is_alone(first, "remember|rule|new rule")
        || first.after("remember that|remember|keep in mind that|keep in mind").is_some_and(|it| {
            it.starts("we|i") || (it.has("is|are|must|uses|needs") && !it.has("was|were|its|had"))
        });
    let is_the_agents_act = first.split(|word| word == "you").nth(1).is_some_and(is_a_deed);
    let follows = |clause: &Vec<String>| {
        is_a_deed(clause.skip("always|never|dont|do not")) || (is_the_agents_act && is_order(clause))
    };
    let recurs = first.starts("whenever|every time you|each time you|any time you|next time")
        && (others.iter().any(follows) || first.skip("next time").starts(HABITS));
    if (is_stressed || is_contrasted || is_reminder || recurs) && whole.len() > 1 {
        return Some(Force::Lasting);
    }
    let force = clauses.iter().filter_map(|clause| force_of_clause(clause, &whole)).max();
    let force = force.max(custom::force_of(&clauses, &whole).filter(|_| !is_plan))?;
    // In "fix the build, and don't add comments", the second half is a condition of the first.
    let has_task = first.len() > 1
        && is_order(first)
        && force_of_clause(first, &whole).or(custom::force_of(&clauses[..1], &whole)).is_none();
    // In "we don't log errors, add that", the first half is a complaint.
    let has_task =
        has_task || (first.starts("we") && others.iter().any(|it| it.starts(HABITS) && it.has(AT_HAND)));
    let is_of_the_moment = whole.has("this|ill|just") && !names_the_project(&whole)
        || (whole.has("that") && !files_named(sentence.text).is_empty());
    (force != Force::General || !(has_task || is_of_the_moment)).then_some(force)
}

/// `whole` is its sentence.
fn force_of_clause(clause: &[String], whole: &[String]) -> Option<Force> {
    if is_lasting(clause, whole) {
        Some(Force::Lasting)
    } else if is_general_order(clause, whole) {
        Some(Force::General)
    } else {
        let has_moved = clause
            .after("we have|weve|we")
            .is_some_and(|it| it.starts("switched|moved|migrated|now|no longer"));
        let allows = clause.starts("we use|were on|use|you can|you may|feel free")
            || clause.has("fine|ok|okay|allowed");
        (has_moved || (allows && whole.len() < 16 && whole.has("now|again|actually|instead")))
            .then_some(Force::Revision)
    }
}

fn is_lasting(clause: &[String], whole: &[String]) -> bool {
    // "For the dashboard we use …" names its scope first.
    let scope = clause.iter().position(|word| ["we", "always", "never"].contains(&&**word));
    let unscoped = &clause[scope.filter(|_| clause.starts("for|in|on|when")).unwrap_or(0)..];
    let order = without_subject(clause);
    let is_habit = |rest: &[String]| {
        let is_adverb = rest.first().is_some_and(|word| word.ends_with("ly")) && !is_a_deed(rest);
        let rest = &rest[usize::from(is_adverb)..];
        // "I always forget" tells of the user, and "never call this" of one thing at hand.
        let is_for_the_agent =
            !clause.starts("i") || rest.starts("want|use|prefer|write") || !order.starts("always|never");
        let has_antecedent = whole.len() > clause.len() + 2 && whole.ends_with(clause);
        is_for_the_agent
            && is_a_deed(rest)
            && (!rest[1..].starts("this|that|it|these|those|them")
                || has_antecedent
                || names_the_project(rest))
    };
    let forbids = order.starts("dont|do not|never|avoid|no|only") && order.len() > 1;
    let chooses = order.starts("use|only use|prefer|stick to|were using");
    let is_product = clause.starts(PRODUCTS)
        || clause.skip("keep|write|all|our|your").starts(PRODUCTS)
        || clause.starts("the commit messages");
    let is_norm = clause.has("should|shouldnt|must|mustnt|need|needs|go in|go under");
    let we_use = unscoped.after("we use|we only use|this project uses|this repo uses|we stick to|we follow");
    let stopped = clause.after("stop|quit").and_then(<[_]>::split_first);
    [
        without_subject(unscoped)
            .after("always|never ever|never|dont ever|do not ever|only ever|dont want you to ever")
            .is_some_and(is_habit),
        is_order(clause) && clause.has("must always|must never|should always|should never"),
        forbids && clause.last().is_some_and(|last| last == "ever"),
        (forbids || clause.starts(HABITS)) && clause.has(EVERY_TIME),
        clause
            .after("before every|before each|after every")
            .and_then(|it| it.get(1..))
            .is_some_and(is_a_deed),
        (forbids || chooses || (order.starts("not") && whole.len() > order.len()))
            && names_the_project(whole),
        is_product && (is_norm || (clause.starts("keep|write") && is_general(clause))),
        we_use.is_some_and(|it| !it.starts(AT_HAND))
            && whole.has("not|never|instead of|rather than|only|here"),
        clause.after("we dont|we do not|our team doesnt|this project doesnt").is_some_and(|it| {
            it.starts("use|allow|do") || (is_a_deed(it) && (it.has("here") || names_the_project(it)))
        }),
        stopped.is_some_and(|(verb, object)| {
            verb.ends_with("ing") && (!object.starts(AT_HAND) || object.starts("everything"))
        }),
        clause
            .after("id rather you|i would rather you|id prefer you|i prefer you")
            .is_some_and(|it| it.starts("never|always")),
        clause.starts("quit it with|stop it with|stop with|enough with|cut it out with")
            && !clause[2..].has(POINTERS),
        clause.starts("ask me before|ask before|check with me before") && !clause.has("it|this|that|the"),
    ]
    .contains(&true)
}

/// An order about a kind of thing, such as "don't commit to master" or "no new brokers".
fn is_general_order(clause: &[String], whole: &[String]) -> bool {
    const LIKES: &str = "i prefer|we prefer|prefer|i hate|i dislike|i dont like|i dont want|i do not like|\
        i do not want|i dont need|id rather you|i would rather you|avoid";
    let is_banned = |banned: &[String]| {
        let kind = banned.skip("new|more|extra|additional");
        let noun =
            kind.split(|word| ["in", "on", "please", "pls"].contains(&&**word)).next().unwrap_or_default();
        let is_kind =
            kind.len() < banned.len() || kind.has("in") || noun.last().is_some_and(|it| is_plural(it));
        is_kind && noun.len() <= 2 && is_general(kind) && is_order(kind) && !noun.has(OUTCOMES)
    };
    let forbidden = without_subject(clause).after("dont want you to|dont|do not|shouldnt|not|mustnt");
    let chosen = clause
        .after("use|only use|stick to|stick with")
        .filter(|it| it.first().is_some_and(|word| word.parse::<u32>().is_err()));
    let has_rival = RIVALS.iter().any(|rivals| whole.has(rivals));
    let is_class = |object: &[String]| object.iter().any(|word| is_plural(word)) || whole.has("over|rather");
    let occasion = clause.after("when you|before you|after you").and_then(|it| it.after(HABITS));
    [
        forbidden.and_then(|it| it.after(HABITS)).is_some_and(is_general),
        forbidden.is_some_and(|it| is_a_deed(it) && it.has(PRODUCTS) && is_general(it)),
        clause.after(LIKES).is_some_and(|object| (has_rival || is_general(object)) && is_class(object)),
        clause.starts("be terse|be brief|be concise"),
        chosen.is_some_and(|it| !it.starts("a|an|the")) && has_rival && whole.has("instead of|rather than"),
        clause
            .split_first()
            .is_some_and(|(things, rest)| is_plural(things) && rest.starts("go in|go under|belong in")),
        clause.starts(HABITS)
            && whole.starts("remember to|make sure")
            && clause.has("before committing|before pushing|before you commit|before you push"),
        clause.starts("all|every")
            && whole.has("never|not")
            && clause.has("go through|goes through|go in|goes in|go under|goes under"),
        clause.after("no").is_some_and(is_banned),
        chosen.is_some_and(is_general) && whole.has("not|never|only|for all|for everything|everywhere"),
        clause.after("we use").is_some_and(is_general) && whole.len() <= 7,
        occasion.is_some_and(|object| !object.has(AT_HAND)) && whole.len() > clause.len(),
    ]
    .contains(&true)
}

/// Whether the words start with a verb for the agent: a usual one, or any plain word that takes an object.
fn is_a_deed(words: &[String]) -> bool {
    let [verb, object, ..] = words else { return words.starts(HABITS) || words.starts(DEEDS) };
    let is_inflected = is_past(verb) || is_plural(verb) || verb.ends_with("ing");
    let is_plain = !is_inflected && !is_stop_word(verb) && !verb.ends_with("ly") && !words.starts(NO_DEEDS);
    let has_object =
        is_plural(object) || words[1..].starts("the|a|an|your|all|any|every|everything|anything");
    words.starts(HABITS)
        || words.starts(DEEDS)
        || RIVALS.iter().any(|rivals| words.starts(rivals))
        || (is_plain && has_object && !is_one_of(object, "is was has does"))
}

/// With a question mark or without. `whole` are the sentence's words.
fn asks(sentence: &str, whole: &[String]) -> bool {
    is_question(sentence) || whole.skip(FILLERS).starts(ASKING)
}

/// "in this file", unlike "in this repo".
fn is_local(words: &[String]) -> bool {
    words.has("in this|on this|for this") && !names_the_project(words)
}

fn names_the_project(words: &[String]) -> bool {
    let names_it = |at| words[at..].after("this|our").is_some_and(|it| it.starts(PROJECTS));
    words.has(IN_THE_PROJECT)
        || (1..words.len()).any(|at| words[at - 1..].starts("in|on|for") && names_it(at))
}

/// False for a heap of words: in a sentence, an article leads to a noun, and small words join the others.
fn is_english(sentence: &str) -> bool {
    const LONGEST_RUN: usize = 6;
    let prose: Vec<_> =
        sentence.split('`').step_by(2).flat_map(|it| it.split([',', ';', ':', '(', '"'])).collect();
    prose.into_iter().map(words).all(|words| {
        let is_dangling = |at: usize| words[at..].after("the|an").is_some_and(|it| it.starts(NO_NOUNS));
        let mut runs = words.split(|word| is_stop_word(word) || is_one_of(word, JOINERS));
        !(0..words.len()).any(is_dangling) && runs.all(|run| run.len() <= LONGEST_RUN)
    })
}

/// "we must never …" orders what "never …" does.
fn without_subject(clause: &[String]) -> &[String] {
    clause.after("you|we|i").map_or(clause, |rest| rest.skip(MUST))
}

/// Whether these words name a kind of thing, and not one that is at hand.
fn is_general(object: &[String]) -> bool {
    // In "the database in tests", the kind is the tests.
    let has_general_place = matches!(object, [.., place, things] if place == "in" && is_plural(things));
    // So it is in "comments that restate the code".
    let is_a_kind =
        object.first().is_some_and(|it| is_plural(it)) && !object.has(POINTERS) && !object.has("for|to");
    !object.is_empty()
        && (!object.has(AT_HAND) || has_general_place || (is_a_kind && !object.starts(AT_HAND)))
        && !object.starts("a|an")
        && !object.iter().any(|word| word.starts_with('@'))
}

/// Whether a sentence asks for some work, or for an answer.
fn is_task(sentence: &str) -> bool {
    let words = words(sentence);
    let words = words.skip(FILLERS).skip("no|thanks|thank you|looks|good|great|nice|perfect|wrong|stop|wait");
    is_question(sentence) || (words.len() > 1 && is_order(words))
}

fn is_order(clause: &[String]) -> bool {
    !clause.is_empty() && !clause.starts(SUBJECTS) && !clause.starts(ASKING)
}

fn is_plural(word: &str) -> bool {
    word.ends_with('s') && !word.ends_with("ss") && !word.ends_with("us")
}

fn is_past(verb: &str) -> bool {
    const IRREGULAR: &str =
        "did ran made wrote rewrote built found got took went broke lost left sent kept had saw";
    (verb.ends_with("ed") && !verb.ends_with("eed")) || is_one_of(verb, IRREGULAR)
}

/// A long quotation is someone else's sentence. A short one, or a command, names something.
fn without_quotations(sentence: &str) -> String {
    let parts = sentence.split(['"', '“', '”']).enumerate();
    parts
        .map(|(number, part)| if number % 2 == 1 && part.split(' ').count() > 2 { " … " } else { part })
        .collect()
}

#[cfg(test)]
mod tests;
