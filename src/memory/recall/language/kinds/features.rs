//! What the models of sentences see of one.

use crate::{base::text::head, memory::recall::language::is_stop_word};

/// A sentence shows its kind in this many bytes.
const READ_BYTES: usize = 400;
/// So many first letters stand for all forms of a word.
const STEM_BYTES: usize = 5;
const SIGNS: [char; 7] = [',', ':', ';', '?', '!', '—', '('];

/// The sentence's words and pairs of words, each once, under the `key` of its name and with its value.
pub fn features<Key: Ord>(sentence: &str, key: impl Fn(&str) -> Key) -> Vec<(Key, f32)> {
    let tokens = tokens(sentence);
    let tokens: Vec<_> = tokens.split(' ').collect();
    let (mut keys, mut name) = (Vec::with_capacity(4 * tokens.len()), String::new());
    let mut add = |parts: [&str; 3]| {
        name.clear();
        name.extend(parts);
        keys.push(key(&name));
    };
    for token in &tokens[1..tokens.len() - 1] {
        add([token, "", ""]);
        token.get(..STEM_BYTES).into_iter().for_each(|stem| add([stem, "~", ""]));
    }
    let shapes: Vec<_> = tokens.iter().map(|token| shape(token)).collect();
    tokens.windows(2).chain(shapes.windows(2)).for_each(|pair| add([pair[0], " ", pair[1]]));
    add(["LENGTH ", &(tokens.len() - 1).ilog2().to_string(), ""]);
    keys.sort_unstable();
    keys.dedup();
    // So a long sentence is no surer of its kind than a short one.
    let value = (keys.len() as f32).sqrt().recip();
    keys.into_iter().map(|key| (key, value)).chain([(key("ANY"), 1.0)]).collect()
}

/// Words in small letters and signs, between `^` and `$`, with spaces. Names and numbers lose what is their own.
pub fn tokens(sentence: &str) -> String {
    let mut tokens = String::from("^ ");
    for (number, part) in head(sentence, READ_BYTES).split('`').enumerate() {
        if number % 2 == 1 {
            tokens.push_str("CODE ");
            continue;
        }
        for piece in part.split_inclusive(|it: char| !it.is_alphanumeric() && !"'’@/._-".contains(it)) {
            let word = piece.trim_end_matches(|it: char| !it.is_alphanumeric());
            let word = word.trim_start_matches(['\'', '’', '-', '.']);
            let has_hump =
                word.as_bytes().windows(2).any(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
            if has_hump || word.contains(['_', '/', '@', '.']) {
                tokens.push_str("CODE ");
            } else if word.contains(char::is_numeric) {
                tokens.push_str("NUMBER ");
            } else if !word.is_empty() {
                tokens.extend(word.chars().filter(|it| !"'’".contains(*it)).flat_map(char::to_lowercase));
                tokens.push(' ');
            }
            tokens.extend(
                piece
                    .chars()
                    .next_back()
                    .filter(|it| SIGNS.contains(it))
                    .into_iter()
                    .flat_map(|it| [it, ' ']),
            );
        }
    }
    tokens + "$"
}

/// A word with a meaning of its own leaves only its ending, so that grammar carries over to other subjects.
fn shape(token: &str) -> &str {
    if !token.starts_with(char::is_lowercase) || is_stop_word(token) {
        return token;
    }
    let endings = ["-ing", "-ed", "-ly", "-ss", "-s"];
    endings.into_iter().find(|ending| token.ends_with(&ending[1..])).unwrap_or("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_numbers_become_placeholders() {
        assert_eq!(
            tokens("Don't call `a b`, parseDate or @src/a.rs 3 times (EVER)!"),
            "^ dont call CODE , CODE or CODE NUMBER times ( ever ! $"
        );
    }

    #[test]
    fn any_text_has_features_of_one_line() {
        let pieces = ["a", "É", "İ", " ", "`", "\t", "\n", "’", "用户", "🎉", "—", "7", ".", "longer"];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..2000 {
            let text: String =
                (0..random.usize(..20)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let found = features(&text, str::to_owned);
            assert!(
                found.iter().all(|(name, value)| !name.contains(['\t', '\n']) && value.is_finite()),
                "{text}"
            );
        }
    }
}
