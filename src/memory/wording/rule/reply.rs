//! What the model's answer tells of the message. A task gets a report, and a preference gets only a yes.

use super::{is_past, vocabulary::*};
use crate::memory::wording::{
    sentences::sentences,
    words::{Phrases, words},
};

const ASSENT_BYTES: usize = 300;
const ASSENTS: &str = "ok|okay|sure|alright|all right|understood|noted|got it|gotcha|will do|agreed|fair|right|\
    makes sense|that makes sense|of course|no problem|happy to|sounds good|good to know|good point|thanks|sorry|\
    youre right|absolutely|point taken";
const PLEDGES: &str = "ill|i will|i wont";
/// The model has done something, or is about to.
const WORK: &str = "done|ive|i have|now|heres|here is|let me|next|first ill";

/// Whether the answer agrees, and neither reports nor begins any work.
pub(super) fn only_assents(answer: &str) -> bool {
    if answer.len() > ASSENT_BYTES {
        return false;
    }
    let said: Vec<_> = sentences(answer).iter().map(|sentence| words(sentence.text)).collect();
    let tells_of_work = |sentence: &Vec<String>| {
        let rest = sentence.skip(ASSENTS).skip("i");
        let is_a_report = rest.first().is_some_and(|verb| is_past(verb) || verb.ends_with("ing"));
        is_a_report || (sentence.has(WORK) && !sentence.has(FOR_GOOD) && !sentence.has("next time"))
    };
    let agrees = said.first().is_some_and(|it| it.starts(ASSENTS) || it.starts(PLEDGES));
    agrees && !said.iter().any(tells_of_work)
}
