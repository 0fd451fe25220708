//! Text to the terms that keyword search matches.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
    sync::LazyLock,
};

use rust_stemmers::{Algorithm, Stemmer};

use crate::protocol::Memory;

/// Splits, folds and stems. It remembers the words that it has met, so keep one for a batch of texts.
#[derive(Default)]
pub struct Analyzer {
    known: HashMap<String, String>,
}

/// A longer word is data, such as base64. A SHA-256 in hexadecimal fits.
const LONGEST_WORD: usize = 80;

const STOP_WORDS: &str = "a about above after again all also am an and any are as at be because been before \
    being between both but by can could d did didn do does doesn doing don done down during each few for from \
    further had has have having he her here hers herself him himself his how i if in into is isn it its itself \
    just let ll m may me might more most must my myself no nor not now of off on once only or other our ours out \
    over own please re s same shall she should so some such t than that the their theirs them then there these \
    they this those through to too under until up us ve very was wasn we were what when where which while who \
    whom whose why will with won would you your yours";

impl Analyzer {
    /// The terms of `text`, in order, each followed by a space. An identifier counts whole and in parts.
    pub fn terms(&mut self, text: &str) -> String {
        let mut terms = String::with_capacity(text.len());
        for word in text.split(|character: char| !character.is_alphanumeric() && character != '_') {
            if !word.is_ascii() && word.contains(is_unspaced) {
                push_unspaced(word, &mut terms);
                word.split(is_unspaced).for_each(|word| self.push_word(word, &mut terms));
            } else {
                self.push_word(word, &mut terms);
            }
        }
        terms
    }

    /// The terms of one passage. The files and commands of a turn count as part of its last one.
    pub fn of_passage(&mut self, memory: &Memory, bytes: Range<usize>, is_last: bool) -> String {
        let mut terms = self.terms(memory.text.get(bytes).unwrap_or_default());
        if is_last {
            let touched: String =
                memory.files.iter().chain(&memory.commands).map(|it| self.terms(it)).collect();
            terms.extend(touched.split_inclusive(' ').collect::<HashSet<_>>());
        }
        terms
    }

    fn push_word(&mut self, word: &str, terms: &mut String) {
        if word.is_empty() || word.len() > LONGEST_WORD {
            return;
        }
        match self.known.get(word) {
            Some(known) => terms.push_str(known),
            None => terms.push_str(self.known.entry(word.to_owned()).or_insert(terms_of_word(word))),
        }
    }
}

/// Whether this is a Chinese character.
pub fn is_ideograph(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2fa1f}')
}

/// `word` is in lower case.
pub fn is_stop_word(word: &str) -> bool {
    static STOP: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
    STOP.contains(word)
}

fn terms_of_word(word: &str) -> String {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut parts = parts(word);
    if parts.len() > 1 {
        parts.insert(0, parts.concat());
    }
    let kept = parts.iter().filter(|part| !is_stop_word(part));
    kept.map(|part| stemmer.stem(part).into_owned() + " ").collect()
}

/// `parseHTTPReply_v2` is `parse`, `http`, `reply`, `v` and `2`. A hash stays whole.
fn parts(word: &str) -> Vec<String> {
    if word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return vec![word.to_lowercase()];
    }
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let letters: Vec<char> = piece.chars().collect();
        let mut start = 0;
        for at in 1..=letters.len() {
            let ends_here = letters.get(at).is_none_or(|this| {
                let before = letters[at - 1];
                // The `s` of `URLs` starts no word.
                let starts_word = matches!(letters[at + 1..], [next, _, ..] if next.is_lowercase());
                before.is_numeric() != this.is_numeric()
                    || (this.is_uppercase() && (before.is_lowercase() || starts_word))
            });
            if ends_here {
                parts.push(letters[start..at].iter().collect::<String>().to_lowercase());
                start = at;
            }
        }
    }
    parts
}

/// Whether this belongs to a script whose words can't be told by spaces: Chinese, Japanese, Korean or Thai.
fn is_unspaced(character: char) -> bool {
    is_ideograph(character)
        || matches!(character, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{ac00}'..='\u{d7af}')
}

/// Each pair of neighbouring characters is a term, and so is each ideograph.
fn push_unspaced(word: &str, terms: &mut String) {
    // Hiragana among other letters is mostly grammar, as stop words are, and so are these characters.
    const GRAMMAR: &str = "的了吗呢吧啊是在哪里什么怎样何我你们这那请和";
    let is_hiragana = |character| matches!(character, '\u{3040}'..='\u{309f}');
    let is_all_hiragana = word.chars().all(is_hiragana);
    let mut before = None;
    for character in word.chars() {
        let is_grammar = GRAMMAR.contains(character) || (is_hiragana(character) && !is_all_hiragana);
        let this = Some(character).filter(|&character| is_unspaced(character) && !is_grammar);
        if let (Some(before), Some(this)) = (before, this) {
            terms.extend([before, this, ' ']);
        }
        if this.is_some_and(is_ideograph) {
            terms.extend([character, ' ']);
        }
        before = this;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_become_terms() {
        for (text, terms) in [
            ("Why are the builds failing?", "build fail "),
            ("parseHTTPReply_v2", "parsehttpreplyv2 pars http repli v 2 "),
            ("URLs of commit 3fa9c1d", "url commit 3fa9c1d "),
            ("删除用户id", "删 删除 除 除用 用 用户 户 id "),
            ("🎉 _ --", ""),
        ] {
            assert_eq!(Analyzer::default().terms(text), terms, "{text}");
        }
    }
}
