//! Where a turn left the work.

use super::{
    sentences::{Sentence, is_lead, is_question, sentences},
    words::{Phrases, words},
};
use crate::{
    base::text::{head, one_line},
    memory::recall::Answered,
};

const LOOSE_ENDS: &str = "next time|next step|next steps|next up|up next|still to|left to|left for|whats left|\
    still need|still needs|what remains|remaining|outstanding|follow-up|tomorrow|that leaves|todo";
const NONE_LEFT: &str = "no remaining|any remaining|0 remaining|nothing remains|nothing left|nothing is left|unchanged|the same|intact";

/// An answer in about `bytes`: how it opens, and what it says is left.
pub fn gist(answer: &str, bytes: usize) -> String {
    let all = sentences(answer);
    let mut order: Vec<_> =
        (0..all.len()).filter(|&at| !is_title(&all[at]) || is_loose_end(&all[at])).collect();
    let is_bland = |at: usize| Answered::of(all[at].text).is_filler();
    let opening = order.iter().copied().find(|&at| !is_bland(at));
    let is_last_question = |at: usize| at + 1 == all.len() && is_question(all[at].text);
    order.sort_by_cached_key(|&at| {
        (Some(at) != opening, !is_loose_end(&all[at]), !is_last_question(at), is_bland(at))
    });
    let (mut room, mut chosen) = (bytes, Vec::new());
    for at in order {
        let text = clip(all[at].text, if all.len() == 1 { bytes } else { bytes * 2 / 3 });
        let Some(left) = room.checked_sub(text.len() + 1) else { break };
        room = left;
        chosen.push((at, text));
    }
    chosen.sort();
    let mut gist = String::new();
    for (number, (at, text)) in chosen.iter().enumerate() {
        let is_next = number == 0 || chosen[number - 1].0 + 1 == *at;
        gist += match gist.chars().next_back() {
            None => "",
            Some(last) if !is_next && last != '…' => " … ",
            Some('.' | '!' | '?' | ':' | '…') => " ",
            Some(_) => "; ",
        };
        gist += text;
    }
    if gist.is_empty() { clip(answer, bytes) } else { gist }
}

/// `text` on one line of at most about `bytes`.
pub fn clip(text: &str, bytes: usize) -> String {
    let line = one_line(text, bytes + 1);
    if line.len() <= bytes {
        return line;
    }
    let start = head(&line, bytes);
    format!("{}…", start.rsplit_once(' ').filter(|(_, cut)| cut.len() < 30).map_or(start, |(whole, _)| whole))
}

pub fn has_loose_ends(answer: &str) -> bool {
    sentences(answer).iter().any(is_loose_end)
}

fn is_title(sentence: &Sentence<'_>) -> bool {
    let bold = sentence.line.strip_prefix("**").and_then(|line| line.strip_suffix("**"));
    let is_bold = bold.is_some_and(|bold| !bold.ends_with(['.', '?']));
    sentence.line.starts_with('#') || is_lead(sentence.text) || is_bold
}

fn is_loose_end(sentence: &Sentence<'_>) -> bool {
    let says_so = |text: &str, is_likely: bool| {
        let words = words(text);
        (is_likely || words.has(LOOSE_ENDS) || words.starts("next|left|pending|todo|to do"))
            && !words.has(NONE_LEFT)
    };
    says_so(sentence.text, Answered::of(sentence.text).open > 0.5) || says_so(sentence.lead, false)
}
