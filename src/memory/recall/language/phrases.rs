//! Matching phrases word by word.

/// In each method, `phrases` is a list such as `never|do not`.
pub trait Phrases {
    /// The words after the first of the phrases that these start with.
    fn after(&self, phrases: &str) -> Option<&Self>;

    /// Without any number of the phrases at the start.
    fn skip(&self, phrases: &str) -> &Self {
        let mut rest = self;
        while let Some(shorter) = rest.after(phrases) {
            rest = shorter;
        }
        rest
    }

    fn starts(&self, phrases: &str) -> bool {
        self.after(phrases).is_some()
    }

    fn has(&self, phrases: &str) -> bool;
}

// These run on each sentence of a briefing's turns, so they work on bytes, which split much faster than text.
impl Phrases for [String] {
    fn after(&self, phrases: &str) -> Option<&Self> {
        each_of(phrases).find_map(|phrase| after_phrase(self, phrase))
    }

    fn has(&self, phrases: &str) -> bool {
        // One bit for a word's initial and length rules out most phrases at once.
        let bit = |word: &[u8]| 1_u128 << ((word.first().map_or(0, |&it| it.into()) + 23 * word.len()) % 128);
        let present = self.iter().fold(0, |all, word| all | bit(word.as_bytes()));
        let mut possible =
            each_of(phrases).filter(|phrase| words_of(phrase).all(|word| present & bit(word) != 0));
        possible.any(|phrase| (0..self.len()).any(|at| after_phrase(&self[at..], phrase).is_some()))
    }
}

fn each_of(phrases: &str) -> impl Iterator<Item = &[u8]> {
    phrases.as_bytes().split(|&byte| byte == b'|')
}

fn words_of(phrase: &[u8]) -> impl Iterator<Item = &[u8]> {
    phrase.split(|&byte| byte == b' ')
}

fn after_phrase<'a>(words: &'a [String], phrase: &[u8]) -> Option<&'a [String]> {
    words_of(phrase).try_fold(words, |rest, word| (rest.first()?.as_bytes() == word).then(|| &rest[1..]))
}
