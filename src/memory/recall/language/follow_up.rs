//! Whether a prompt replies to the turn before it, told from the words of both.

use super::{Phrases, intent::RECORDING};
use crate::base::text::{head, is_one_of, tail};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FollowUp {
    /// It rejects the last answer, or says that it was wrong.
    Corrects,
    /// It accepts what was proposed, chooses among options, or confirms the result.
    Decides,
    /// It needs the last turn to be understood, and leaves that as it stands.
    Continues,
}

/// A reply shows in its first words. What comes later is often pasted.
const OPENING_BYTES: usize = 200;
/// An answer's question or offer is near its end.
const CLOSING_BYTES: usize = 400;
/// A prompt of more words says enough to stand alone, unless it opens as a reply.
const SHORT: usize = 8;

const FILLERS: &str = "oh ah hm hmm um uh well please pls sorry so then now just i think lets";
const OBJECTIONS: &str = "no|nope|nah|not|wrong|incorrect|but|however|actually|wait|stop|dont|do not|never|neither|\
    instead|rather|revert|undo|roll back|scratch that|forget it|forget that|nevermind|still|same|mean|meant|said|\
    was talking|we dont|we never|we cant|we already|there is no|theres no|there is only|theres only|nein|non|нет";
const FALSE_OBJECTIONS: &str = "no problem|no worries|not bad|not sure|dont forget|do not forget|same for|same with|\
    same thing for|wait for|wait until|stop the";
const COMPLAINTS: &str = "thats wrong|that is wrong|this is wrong|youre wrong|you are wrong|not what i|\
    not the cause|not the problem|not the issue|didnt help|did not help|didnt fix|did not fix|same error|\
    same problem|same issue|persists|it still|is still|are still|we still have|i still|still fail|still fails|\
    still failing|still not|still doesnt|still broken|still the same|still get|still getting|still happens|\
    still exists|still shows|are you sure|you said|you forgot|you missed|you broke|you misunderstood|why did you|\
    my fault|my bad|my mistake|i said|i told you|turned out|turns out|real cause|actual cause|reverted|undid|\
    i undo|rolled back|revert it|revert that|undo that|undo it|bad idea|you didnt|you did not|\
    look again|think again|thats already|its already|already tried|already did that|tried that|that cant be|cant be it|\
    cant be right|no luck|no difference|doesnt help|doubt it|doubt that";
const ALL_IS_WELL: &str =
    "still ok|still okay|still fine|still green|still good|still pass|still passes|still passing|still works";
/// How an answer opens that gives up what was said before.
const CONCESSIONS: &str = "youre right|you are right|youre absolutely right|my mistake|my bad|i was wrong|i misread|\
    i got that wrong|sorry|apologies|i apologize|the real cause|the actual cause";
/// These give it up only in reply to a denial.
const AGREEMENTS: &str = "true|correct|right|indeed|good catch|good point|fair";
/// Further in than a few words, these describe a new fault.
const DENIALS: &str = "thats not|that is not|that isnt|this is not|this isnt|its not|it is not|it isnt|it wasnt|\
    it was not|it should not|it shouldnt|not true|not right|not correct|not accurate|didnt work|did not work|\
    it doesnt|that doesnt|it does not|that does not|wont work";
/// How a user starts to state a fact of their own, and the words by which it contradicts.
const SUBJECTS: &str = "we weve our there theres";
const NEGATIONS: &str =
    "no not never dont cant wont isnt arent only already anymore removed dropped ripped stopped";
const ASSENTS: &str = "yes|yeah|yep|yup|y|sure|agreed|agree|go|proceed|do it|do that|do so|sounds|lgtm|approved|\
    correct|exactly|youre right|you are right|it works|that works|that worked|it worked|works now|that fixed|\
    that did it|option|the first|the second|the third|the last one|the former|the latter|first one|second one|both|\
    all except|all but|all of them|ja|oui|sí|да";
/// These also open a new request, so they count only after a question.
const NODS: &str = "ok okay k fine good great perfect cool alright nice thanks";
const LINKS: &str = "and|also|or|what about|how about|what else|why|same|continue|keep going|try again|again";
const PRONOUNS: &str = "it that this them they those these all both";
const DECIDING_VERBS: &str =
    "fix apply implement do use try take pick choose keep drop remove change make skip leave";
const OFFERS: &str = "want me to|shall i|should i|would you like|let me know|do you want|which do you|your call|\
    i suggest|i recommend|i propose|id go with|id choose|i would choose|my pick|my recommendation";
/// Words that any two texts may share.
const COMMON: &str = "there theres these those about after before should would could which their other think \
    update change changes issue issues review files anything";
/// For languages that put no spaces between words.
const UNSPACED_OBJECTIONS: [&str; 8] = ["不对", "不是", "不要", "不行", "还是不", "いいえ", "違", "아니"];
const UNSPACED_ASSENTS: [&str; 6] = ["好的", "可以", "是的", "はい", "お願い", "좋아"];

/// How `prompt` bears on the turn that ended with `answer`. `None` if it starts something new.
pub fn follow_up(prompt: &str, answer: &str) -> Option<FollowUp> {
    let opening = head(prompt.trim(), OPENING_BYTES);
    let all = words(opening);
    let is_nod = |word: &String| is_one_of(word, NODS);
    let lead = all.iter().take_while(|word| is_one_of(word, FILLERS) || is_nod(word)).count();
    let (has_nod, rest) = (all[..lead].iter().any(is_nod), &all[lead..]);
    let names = |list| rest.iter().any(|word| is_one_of(word, list));
    let echoes = |text: &str| {
        let offered = words(text);
        let is_telling = |word: &&String| word.len() > 4 && !is_one_of(word, COMMON);
        rest.len() <= 2 * SHORT && rest.iter().filter(is_telling).any(|word| offered.contains(word))
    };

    // A ban on committing, or on something that did not come up, finds no fault with the answer.
    let is_elsewhere = || rest.len() > 4 && !names(PRONOUNS) && !echoes(head(answer, 4 * CLOSING_BYTES));
    if rest.starts("dont commit|do not commit|dont push|do not push")
        || (rest.starts("dont|do not|never") && !rest.starts(FALSE_OBJECTIONS) && is_elsewhere())
    {
        return Some(FollowUp::Continues);
    }
    if (rest.starts(OBJECTIONS) && !rest.starts(FALSE_OBJECTIONS))
        || complains(&all)
        || rest[..rest.len().min(SHORT)].has(DENIALS)
        || (rest.first().is_some_and(|word| is_one_of(word, SUBJECTS))
            && names(NEGATIONS)
            && echoes(head(answer, 4 * CLOSING_BYTES)))
        || (all.has("instead") && !all.has("instead of"))
        || UNSPACED_OBJECTIONS.iter().any(|cue| opening.starts_with(cue))
    {
        return Some(FollowUp::Corrects);
    }
    if rest.iter().take(3).any(|word| is_one_of(word, RECORDING)) || opening.starts_with('/') {
        return None;
    }
    let closing = tail(answer, CLOSING_BYTES);
    let (is_short, is_question) = (rest.len() <= SHORT, opening.contains(['?', '？']));
    let has_verb = rest.first().is_some_and(|word| is_one_of(word, DECIDING_VERBS));
    let points_back = names(PRONOUNS) || rest.iter().any(|word| is_number(word));
    let picks = rest.first().is_some_and(|word| is_number(word) || word.chars().count() == 1)
        && opening
            .split_whitespace()
            .next()
            .is_some_and(|first| rest.len() == 1 || first.ends_with(['.', ',', ')', ':']));
    let answers = offers(answer)
        && !is_question
        && (has_nod || (has_verb && is_short) || (echoes(closing) && !opening.contains("://")));
    if (rest.starts(ASSENTS) && !rest.starts("go to"))
        || picks
        || answers
        || (has_verb && is_short && points_back && !is_question)
        || UNSPACED_ASSENTS.iter().any(|cue| opening.starts_with(cue))
    {
        return Some(FollowUp::Decides);
    }
    (rest.starts(LINKS) && (rest.len() <= 3 || !rest.starts("why")) || (is_short && names(PRONOUNS)))
        .then_some(FollowUp::Continues)
}

/// "The tests are still green" is no complaint.
fn complains(words: &[String]) -> bool {
    let rest = (0..words.len()).filter(|&at| !words[at..].starts(ALL_IS_WELL)).map(|at| words[at].clone());
    Vec::from_iter(rest).has(COMPLAINTS)
}

/// Whether an answer ends in a question or a proposal.
pub fn offers(answer: &str) -> bool {
    let closing = tail(answer, CLOSING_BYTES);
    closing.contains(['?', '？']) || words(closing).has(OFFERS)
}

/// Whether an answer takes the last one back, in whatever words the user objected.
pub fn concedes(answer: &str) -> bool {
    words(head(answer, 40)).has(CONCESSIONS)
}

/// Whether a prompt denies something, and the answer opens with a bare "True".
pub fn agrees_to_a_denial(prompt: &str, answer: &str) -> bool {
    let opening = words(head(answer, 40).split(['.', ',', '!', '—']).next().unwrap_or_default());
    opening.after(AGREEMENTS).is_some_and(<[_]>::is_empty)
        && !prompt.contains('?')
        && words(head(prompt, OPENING_BYTES)).iter().any(|it| is_one_of(it, NEGATIONS))
}

/// Whether a prompt states a fact, as one does who has checked the answer to the question that they `asked`.
pub fn reports_back(prompt: &str, asked: &str) -> bool {
    let has =
        |text, among, list| words(head(text, OPENING_BYTES)).iter().take(among).any(|it| is_one_of(it, list));
    has(asked, 3, "why")
        && !prompt.contains('?')
        && has(prompt, 5, "is isnt are arent was wasnt its shows says checked")
}

/// In small letters, and without apostrophes, which many leave out. Unlike in `wording`, any sign parts them.
pub(super) fn words(text: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(['\'', '’'], "");
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// The number of an item in a list.
fn is_number(word: &str) -> bool {
    word.len() <= 2 && word.parse::<u8>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::{FollowUp::*, *};

    #[test]
    fn replies_are_told_from_new_requests() {
        let (offer, report) =
            ("I could cache it in Redis or in memory. Which do you prefer?", "The cache is in.");
        let cases = [
            ("No, that table was dropped in May", report, Some(Corrects)),
            ("hmm, I still get the timeout", report, Some(Corrects)),
            ("ok but use a file instead", offer, Some(Corrects)),
            ("不对，只有一台服务器", report, Some(Corrects)),
            ("we dropped Redis in the spring", "Put it in Redis.", Some(Corrects)),
            ("why is login slow", report, None),
            ("2. we have no Redis here", offer, Some(Decides)),
            ("B", offer, Some(Decides)),
            ("in memory is enough", offer, Some(Decides)),
            ("Yes, please", offer, Some(Decides)),
            ("fix 2, 4 and 5", report, Some(Decides)),
            ("what about sessions", report, Some(Continues)),
            ("add a test for it", report, Some(Continues)),
            ("don't commit the samples", report, Some(Continues)),
            ("skip the slow tests for once, they take ages", report, None),
            ("don't touch the seed data today", report, Some(Continues)),
            ("that's already set, look again", report, Some(Corrects)),
            ("ok commit it", offer, None),
            ("see if the tests are still green", report, None),
            ("tests still pass but the upload still fails", report, Some(Corrects)),
            ("ok now add a sitemap", report, None),
            ("a user can't log in", offer, None),
            ("no problem, next up is the footer", report, None),
            ("why are the thumbnails of new products blurry on phones?", report, None),
        ];
        for (prompt, answer, expected) in cases {
            assert_eq!(follow_up(prompt, answer), expected, "{prompt}");
        }
    }
}
