//! What kind of thing a sentence says, by a linear model over its words. `tools/fit_sentences.rs` writes the weights.

mod features;

use std::{collections::HashMap, sync::LazyLock};

pub use features::features;

use super::{Phrases, follow_up::words, is_stop_word, sentences::sentences};
use crate::{base::text::head, memory::backend::term_hash};

/// An answer's opening pleasantries end within this many bytes.
const FILLER_BYTES: usize = 300;
/// In both tables, the column of the kind that has no subject: routine, and filler.
const EMPTY_KIND: usize = 1;
/// From this weight on, a word leans towards a kind.
const LEANING: f32 = 0.25;

/// The chances for a sentence of the user. What they leave is the chance that it is about a task.
#[derive(Debug, Clone, Copy)]
pub struct Said {
    /// It says how things are done, beyond the task at hand.
    pub rule: f32,
    /// A chore, small talk or a follow-up: it has no subject of its own.
    pub routine: f32,
}

/// The chances for a sentence of an answer. What they leave is the chance that it reports something.
#[derive(Debug, Clone, Copy)]
pub struct Answered {
    /// Whoever changes the code next should know it.
    pub caveat: f32,
    /// Such as "All tests pass", which any answer may say.
    pub filler: f32,
    /// It tells of work that is left.
    pub open: f32,
}

impl Said {
    pub fn of(sentence: &str) -> Self {
        static MODEL: LazyLock<Model<2>> = LazyLock::new(|| Model::read(include_str!("prompts.tsv")));
        let [rule, routine] = MODEL.chances(sentence);
        Self { rule, routine: MODEL.if_all_lean(routine, sentence) }
    }
}

impl Answered {
    pub fn of(sentence: &str) -> Self {
        static MODEL: LazyLock<Model<3>> = LazyLock::new(|| Model::read(include_str!("answers.tsv")));
        let [caveat, filler, open] = MODEL.chances(sentence);
        Self { caveat, filler: MODEL.if_all_lean(filler, sentence), open }
    }

    pub fn is_filler(self) -> bool {
        self.filler > 0.6
    }
}

/// An answer from where it begins to say something of its own, or all of one that never does.
pub fn past_filler(answer: &str) -> &str {
    let mut rest = answer;
    for sentence in sentences(head(answer, FILLER_BYTES)) {
        let is_the_verdict = words(sentence.text).starts("yes|no|not");
        match rest.trim_start().strip_prefix(sentence.text) {
            Some(after) if !is_the_verdict && Answered::of(sentence.text).is_filler() => {
                rest = after.trim_start()
            }
            _ => break,
        }
    }
    if rest.is_empty() { answer } else { rest }
}

/// For each feature, what it adds to the log of the odds of each kind against the usual one.
struct Model<const KINDS: usize>(HashMap<u64, [f32; KINDS]>);

impl<const KINDS: usize> Model<KINDS> {
    /// Each line is a feature and its weights, with tabs between.
    fn read(table: &str) -> Self {
        let row = |line: &str| {
            let mut cells = line.split('\t');
            let feature = term_hash(cells.next().unwrap_or_default());
            (feature, std::array::from_fn(|_| cells.next().and_then(|it| it.parse().ok()).unwrap_or(0.0)))
        };
        Self(table.lines().map(row).collect())
    }

    /// The `chance` of the kind that has no subject, unless a word does not lean that way. Short sentences are mostly
    /// of that kind, but "webhook" names something, and so does a word that the model has never met.
    fn if_all_lean(&self, chance: f32, sentence: &str) -> f32 {
        let leans = |word: &str| {
            let may_name = word.starts_with(char::is_alphabetic) && word != "NUMBER" && !is_stop_word(word);
            let weight = || self.0.get(&term_hash(word)).map_or(0.0, |weights| weights[EMPTY_KIND]);
            !may_name || weight() >= LEANING
        };
        if features::tokens(sentence).split(' ').all(leans) { chance } else { 0.0 }
    }

    fn chances(&self, sentence: &str) -> [f32; KINDS] {
        let mut sums = [0.0; KINDS];
        for (feature, value) in features(sentence, term_hash) {
            let weights = self.0.get(&feature).into_iter().flatten();
            sums.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * value);
        }
        let odds = sums.map(|sum| sum.min(40.0).exp());
        odds.map(|own| own / (1.0 + odds.iter().sum::<f32>()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_is_known_in_words_that_no_list_has() {
        assert!(Said::of("the auditors want a ticket number on each migration").rule > 0.5);
        assert!(Said::of("kick off the linter").routine > 0.5);
        let task = Said::of("the invoice page shows the wrong total for refunds");
        assert!(task.rule + task.routine < 0.5, "{task:?}");

        assert!(Answered::of("The printer drops the first page without that pause.").caveat > 0.5);
        assert!(Answered::of("All 31 tests pass, and lint is clean.").is_filler());
        assert!(Answered::of("The export button isn't wired up yet.").open > 0.5);
        let report = Answered::of("Added a date column to the invoice table.");
        assert!(report.caveat + report.filler + report.open < 0.5, "{report:?}");
    }

    #[test]
    fn a_short_sentence_that_names_something_is_not_taken_for_empty() {
        for sentence in [
            "用户",
            "kubeconfig",
            "webhook",
            "fix the cache",
            "relance les paiements",
            "Der Zeiger war leer.",
        ] {
            assert!(Said::of(sentence).routine < 0.5 && !Answered::of(sentence).is_filler(), "{sentence}");
        }
    }

    #[test]
    fn an_answer_is_quoted_from_its_first_telling_sentence() {
        let telling = "The cache key lacked the locale. All tests pass.";
        assert_eq!(past_filler(&format!("All done. Here's a summary of the changes:\n\n{telling}")), telling);
        for whole in ["All tests pass.", "No. The cache is per user."] {
            assert_eq!(past_filler(whole), whole);
        }
    }
}
