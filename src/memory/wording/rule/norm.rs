//! The grammar of a norm. It speaks of a kind of thing in the plain present, where a task or a fault speaks of one
//! thing, or of what is going on.

use super::{is_a_deed, is_order, is_past, is_plural, names_the_project, vocabulary::*};
use crate::memory::{recall::is_stop_word, wording::words::Phrases};

/// How much a clause looks like a norm.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// Many a task and many a fault has this form too.
    Hint,
    /// An order about a kind of thing, which may be meant for one task.
    Order,
    /// A taste, a custom, or what to do on an occasion that recurs.
    Norm,
}

const ADVERBS: &str =
    "really|usually|generally|normally|typically|personally|much|strongly|kinda|also|do|only|mostly|just";
const TASTES: &str =
    "prefer|like|love|favour|favor|hate|dislike|expect|tend to|cant stand|dont like|do not like";
const DEMANDS: &str = "want|need|dont want|do not want|dont need|use|dont care about|dont care for";
const ANNOYANCES: &str =
    "annoys me|bugs me|bothers me|drives me|irritates me|not a fan|pet peeve|my preference|how i like";
const REFUSALS: &str = "dont|do not|never|you dont need to|you dont have to|no need to";
const CHOICES: &str = "were on|were not using|we dont have|we got rid of|we dropped|we removed";
const EVERYWHERE: &str = "for all|for every|for everything|for anything|for any|on every|on everything|with every|\
    in all|in every|sure every";
/// With "all" or a plural, these still order one job.
pub(super) const JOBS: &str = "add|remove|rename|write|bump|update|delete|apply|run|commit|give|show|check|make the|change|fix|\
    create|implement|list|push|review|move|hide|display";
/// After "when you", these happen once in a task, or in the product.
const NO_OCCASIONS: &str = "start|begin|starting|continue|continuing|proceed|proceeding|go|do|doing|done|finish|\
    finished|ready|can|want|think|get|have|are|said|say|click|clicking|press|scroll|scrolling|hover|open|select|log in";
const MODALS: &str = "should|shouldnt|must|mustnt|need|needs|have to|has to|require|requires";
/// Verbs that tell where a thing has its place, or what shape it has.
const SHAPES: &str = "go|goes|live|lives|belong|belongs|stay|stays|follow|follows|start with|starts with|end with|\
    end in|come from|comes from|get a|get an|gets a|gets an|use|uses|target";
const PEOPLE: &str = "user|users|admins|guests|visitors|customers|people";

/// `clauses` are those of one sentence.
pub(super) fn form_of(clauses: &[Vec<String>]) -> Option<Form> {
    let forms = clauses.iter().enumerate().filter_map(|(at, clause)| {
        let before = at.checked_sub(1).map(|before| &clauses[before][..]);
        if points(clause, before) {
            return None;
        }
        let recurs = occasion(clause).filter(|_| !clauses.iter().any(|it| it.has("doesnt|isnt|nothing")));
        if clause.has(FAULTS) {
            return recurs.filter(|_| clause.starts("if|when|whenever")).map(|_| Form::Hint);
        }
        [recurs, taste(clause), custom(clause), statement(clause), order(clause, before)].into_iter().max()?
    });
    forms.max()
}

/// Whether a clause points at something at hand, which a later session would not know.
pub(super) fn points(clause: &[String], before: Option<&[String]>) -> bool {
    // Further in, a pronoun may stand for what the sentence itself has named.
    let names_things = |words: &[String]| words.iter().any(|word| is_plural(word) && !is_stop_word(word));
    clause.iter().enumerate().any(|(at, word)| {
        let (earlier, rest) = clause.split_at(at);
        match &**word {
            "this" | "these" | "those" => !rest[1..].starts(PROJECTS) && !earlier.has("like"),
            "that" => {
                let joins = earlier.last().is_some_and(|it| is_plural(it) || it.ends_with("thing"));
                !joins && !rest.starts("that goes for|that applies to")
            }
            "it" => at < 4 && !rest.starts("it when") && !clause.has(ANNOYANCES),
            "them" => !names_things(earlier) && before.is_none_or(|it| it.len() <= 3),
            "one" | "ones" => earlier.has("the"),
            _ => false,
        }
    })
}

/// "semicolons", but not "the header" or "a toggle".
fn is_a_kind(object: &[String]) -> bool {
    !object.is_empty() && !object.starts("the|a|an|another|some|here|there|both|option")
}

/// "I prefer early returns" or "it annoys me when you apologise"
fn taste(clause: &[String]) -> Option<Form> {
    if clause.has(ANNOYANCES) || clause.starts("id rather you|id prefer you|i would rather you") {
        return Some(if clause.has("the") && !clause.has("you") { Form::Hint } else { Form::Norm });
    }
    let said = clause.after("i")?;
    let plain = if said.starts("do not") { said } else { said.skip(ADVERBS) };
    if let Some(object) = plain.after(TASTES) {
        let is_praise = object.starts("what|how|your|where");
        let is_of_one = object.has("the") && !object.has("you");
        return (is_a_kind(object) && !is_praise).then_some(if is_of_one { Form::Hint } else { Form::Norm });
    }
    if said.starts("usually|generally|normally|typically") {
        return Some(Form::Order);
    }
    let object = plain.after(DEMANDS).filter(|it| is_a_kind(it))?;
    let is_for_all = object.has("all|every|any|everything|everywhere") || plain.starts("dont|do not|use");
    (!object.starts("to|you") && !object.has("the")).then_some(if is_for_all {
        Form::Order
    } else {
        Form::Hint
    })
}

/// "when you touch a query, …" or "… before adding dependencies"
fn occasion(clause: &[String]) -> Option<Form> {
    let form_at = |at: usize| {
        let event = clause[at..].after("when|whenever|before|after|if")?;
        let act = event.after("you|u|youre");
        let verb = act.unwrap_or(event);
        let is_an_act = act.is_some() || verb.first()?.ends_with("ing");
        if !is_an_act || verb.starts(NO_OCCASIONS) || is_past(verb.first()?) {
            return event.starts("a|an|any").then_some(Form::Hint);
        }
        let is_the_agents =
            act.is_some() || verb.starts("committing|pushing|merging|editing|changing|writing");
        let is_general = (at == 0 || (is_a_deed(clause) && !clause.has("is|are")))
            && (verb.get(1).is_some_and(|it| is_plural(it)) || verb.has("any|anything"));
        Some(if clause[at] != "if" && (is_the_agents || is_general) { Form::Norm } else { Form::Hint })
    };
    let is_told = !clause.starts("i|it|the|there|its|we");
    (0..clause.len()).filter(|_| is_told).filter_map(form_at).max()
}

/// "we name branches after the ticket" or "nobody pushes to main"
fn custom(clause: &[String]) -> Option<Form> {
    if clause.starts(CHOICES) {
        return Some(Form::Order);
    }
    let scope = clause.iter().position(|word| word == "we").filter(|_| clause.starts("for|in|on|at|here"));
    let said = clause[scope.unwrap_or(0)..].after("we|our team|the team|nobody|everyone")?;
    let (verb, object) = said.after("dont|do not").unwrap_or(said.skip(ADVERBS)).split_first()?;
    let is_a_habit = !is_past(verb)
        && (!is_stop_word(verb) || verb == "do")
        && !said.skip("dont|do not|always|never").starts(NO_DEEDS)
        && !said.has("need|want|have|cant|wont|already|still");
    let is_of_a_kind = is_a_kind(object) && !object.starts("to");
    (is_a_habit && is_of_a_kind).then_some(if is_a_deed(said.skip("dont")) { Form::Norm } else { Form::Hint })
}

/// "function names start with a verb" or "money is integer cents"
fn statement(clause: &[String]) -> Option<Form> {
    let said = clause.skip("every|each|all|any|our|new");
    let is_quantified = clause.starts("every|each|all|any|anything|everything");
    let is_a_verb = |at: &usize| {
        let rest = &said[*at..];
        rest.starts("is|are") || rest.starts(MODALS) || rest.starts(SHAPES) || rest.starts("has")
    };
    // Any plain word after "tests" or "handlers" is likely their verb.
    let follows_parts = |at: &usize| {
        let (part, word) = (&said[at - 1..*at], &said[*at]);
        is_plural(&part[0]) && part.starts(PARTS) && !is_stop_word(word) && !is_past(word) && !is_a_deed(said)
    };
    let places = 1..said.len().min(6);
    let known = places.clone().find(is_a_verb);
    let (subject, verb) = said.split_at(known.or_else(|| places.clone().find(follows_parts))?);
    let is_a_subject = subject.starts("anything|everything")
        || (is_order(subject) && !subject.has("the|a|an|i|you|we|to|and|when|if|what|dont|lets|no|not"));
    let is_of_the_craft = subject.has(PARTS) || subject.has(PRODUCTS) || subject.has("names|code|messages");
    if !is_a_subject || subject.starts(PEOPLE) && !is_of_the_craft || verb.len() < 2 || verb.has("able to") {
        return None;
    }
    if let Some(state) = verb.after("is|are") {
        let is_going_on = state.skip("not|always").first()?.ends_with("ing");
        let is_a_fault = state.starts("not|too|so|very|a bit|down|up|done|ready|gone|good|ok|back|green|now");
        return (!is_going_on && !is_a_fault).then_some(Form::Hint);
    }
    let is_many = subject.iter().any(|word| is_plural(word));
    let prescribes = verb.starts(MODALS) || verb.starts(SHAPES);
    Some(if prescribes && (is_quantified || (is_of_the_craft && is_many)) { Form::Norm } else { Form::Hint })
}

/// "no print calls", "yarn only" or "for charts go with d3"
fn order(clause: &[String], before: Option<&[String]>) -> Option<Form> {
    let is_short = |rest: &[String], most| (1..=most).contains(&rest.len());
    let (last, rest) = clause.split_last()?;
    let is_a_job = clause.starts(JOBS);
    let names_a_kind = [
        clause.after("no").is_some_and(|it| {
            is_short(it, 6) && is_order(it) && !it.has(OUTCOMES) && !it.has("were|dont|got")
        }),
        clause.after(REFUSALS).is_some_and(|it| {
            it.len() > 1 && (is_a_deed(it) || !clause.starts("dont|do|never")) && it[1..] != ["anything"]
        }),
        clause.after("not").is_some_and(|it| is_short(it, 2)) && before.is_some_and(|it| !it.has("the|it")),
        clause.starts("avoid|prefer") && clause.len() > 1,
        last == "only" && !rest.is_empty(),
        // "Small commits please" orders no job.
        ["please", "pls"].contains(&&**last)
            && rest.len() > 1
            && is_order(rest)
            && !is_a_job
            && !is_a_deed(&rest[..1]),
        clause.starts("for") && clause.has("use|go with|stick to|stick with") && !clause.has("a|an"),
        clause.starts("keep") && clause.iter().take(3).any(|word| is_plural(word)),
    ];
    let is_everywhere =
        clause.has(EVERYWHERE) && !is_a_job && clause.len() <= 10 && !clause.starts("i|it|the|there");
    if (names_a_kind.contains(&true) && !clause.has("the")) || is_everywhere {
        return Some(Form::Order);
    }
    let is_general = is_a_deed(clause) && !is_a_job && is_a_kind(&clause[1..]) && !clause.has("the|a|an");
    ((is_general && clause.len() > 2) || names_the_project(clause) && !is_a_job).then_some(Form::Hint)
}
