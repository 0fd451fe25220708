//! Chooses the tokens that stand for a prompt which is too long for the model to read in time. The model's cost
//! grows with each token, and the telling words give nearly the vector that the whole text does.

/// A word or a sign, as the model reads it.
pub struct Word {
    pub tokens: Vec<u32>,
    /// False for stop words and punctuation.
    pub has_content: bool,
}

/// A word this far into the text counts half as much as the first.
const HALF_WAY: f32 = 40.0;
/// The vocabulary lists whole words from common to rare, starting here.
const COMMONEST_TOKEN: u32 = 2000;
/// A word that the vocabulary has only in pieces counts as being this far down that list.
const UNLISTED_TOKEN: u32 = 20_000;

/// At most `room` tokens, in the order of the text.
pub fn gist(mut words: Vec<Word>, room: usize) -> Vec<u32> {
    let content: usize = words.iter().filter(|word| word.has_content).map(|word| word.tokens.len()).sum();
    if content > room {
        return most_telling(&words, room);
    }
    // The words that join the others stay as far as there is room, the first ones first.
    let mut spare = room - content;
    words.retain(|word| word.has_content || take(&mut spare, word.tokens.len()));
    words.into_iter().flat_map(|word| word.tokens).collect()
}

/// Each word once. It counts for more the rarer it is, and the earlier and the more often it comes.
fn most_telling(words: &[Word], mut room: usize) -> Vec<u32> {
    let mut distinct: Vec<(&[u32], f32)> = Vec::new();
    for (place, word) in words.iter().enumerate().filter(|(_, word)| word.has_content) {
        let listed_at =
            if let [token] = word.tokens[..] { token.max(COMMONEST_TOKEN) } else { UNLISTED_TOKEN };
        let rarity = (listed_at as f32 / 1000.0).ln_1p();
        let worth = (rarity / word.tokens.len() as f32).sqrt() / (1.0 + place as f32 / HALF_WAY);
        let tokens = &word.tokens[..word.tokens.len().min(room)];
        match distinct.iter_mut().find(|(known, _)| *known == tokens) {
            Some((_, total)) => *total += worth,
            None => distinct.push((tokens, worth)),
        }
    }
    let mut chosen: Vec<_> = (0..distinct.len()).collect();
    chosen.sort_by(|&one, &other| distinct[other].1.total_cmp(&distinct[one].1));
    chosen.retain(|&word| take(&mut room, distinct[word].0.len()));
    chosen.sort_unstable();
    chosen.into_iter().flat_map(|word| distinct[word].0).copied().collect()
}

/// Takes `count` from `room`, if it has that many.
fn take(room: &mut usize, count: usize) -> bool {
    room.checked_sub(count).inspect(|left| *room = *left).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tokens under 3,000 stand for stop words.
    fn check(words: &[&[u32]], room: usize, expected: &[u32]) {
        let words =
            words.iter().map(|tokens| Word { tokens: tokens.to_vec(), has_content: tokens[0] >= 3000 });
        assert_eq!(gist(words.collect(), room), expected);
    }

    #[test]
    fn a_text_loses_its_last_stop_words_first_and_then_its_least_telling_words() {
        let text: &[&[u32]] = &[&[2001], &[3000], &[2002], &[25_000], &[2003], &[3001], &[4000], &[3001]];
        check(text, 8, &text.concat());
        check(text, 6, &[2001, 3000, 25_000, 3001, 4000, 3001]);
        check(text, 2, &[25_000, 3001]);
    }

    #[test]
    fn a_word_longer_than_the_room_is_cut() {
        check(&[&[5000, 5001, 5002]], 2, &[5000, 5001]);
    }
}
