//! What a rule is for and against, to tell whether a later one repeats or overturns it.

use std::collections::BTreeSet;

use super::{
    rule::{RIVALS, clauses},
    words::{Phrases, words},
};
use crate::memory::recall::{Analyzer, is_stop_word};

type Terms = BTreeSet<String>;

pub struct Stance {
    claims: Vec<Claim>,
    tells_of_a_change: bool,
}

/// How a later rule stands to an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Repeats,
    /// It says the same, and more.
    Extends,
    Contradicts,
}

/// "pnpm" or "not npm".
#[derive(Default)]
struct Claim {
    is_against: bool,
    terms: Terms,
    choice: Option<Choice>,
}

/// One of several things that exclude each other.
struct Choice {
    /// From `RIVALS`, or else what kind of choice it is.
    among: &'static str,
    terms: Terms,
}

const AGAINST: &str = "never|do not|dont|not|no longer|no|avoid|stop|quit|shouldnt|mustnt|hate|dislike|instead of|rather than|over";
const ASIDES: &str = "unless|because|since|without";
const MOVES: &str = "switched|switch|moved|move|migrated";
/// Words that any rule may have.
const LIGHT: &str = "always|ever|use|uses|using|used|add|adding|write|writing|put|include|run|running|make|keep|code|\
    prefer|want|like|need|pls|every|new|stick|repo|project|codebase|going|forward|future|anymore|instead|actually|\
    fine|ok|okay|allowed|feel|free|everything|everywhere|remember|rule|said|directly|straight|line|lines|weve|im|id";

impl Stance {
    pub fn of(rule: &str) -> Self {
        let mut claims: Vec<_> = clauses(rule).iter().flat_map(|clause| Claim::all_in(clause)).collect();
        claims.retain(|claim| !claim.terms.is_empty());
        let words = words(rule);
        Self { claims, tells_of_a_change: words.has(MOVES) || words.has("now|instead|anymore") }
    }

    /// Such as "never do that again", which tells a later session nothing.
    pub fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }

    pub fn towards(&self, earlier: &Self) -> Option<Relation> {
        let clashes =
            |claim: &Claim| earlier.claims.iter().any(|old| claim.overturns(old, self.tells_of_a_change));
        if earlier.is_empty() || self.is_empty() {
            None
        } else if earlier.covers(self) {
            Some(Relation::Repeats)
        } else if self.covers(earlier) {
            Some(Relation::Extends)
        } else {
            self.claims.iter().any(clashes).then_some(Relation::Contradicts)
        }
    }

    fn covers(&self, other: &Self) -> bool {
        let has = |claim: &Claim| {
            self.claims.iter().any(|own| (own.is_against, &own.terms) == (claim.is_against, &claim.terms))
        };
        other.claims.iter().all(has)
    }
}

/// Whether one of the user's `later` messages repeats or overturns a statement.
pub fn is_superseded<'a>(statement: &str, later: impl Iterator<Item = &'a str>) -> bool {
    const SHORT_MESSAGE: usize = 300;
    let own: Vec<_> = words(statement).into_iter().filter(|word| !is_stop_word(word)).collect();
    let rivals: Vec<_> = RIVALS.into_iter().filter(|rivals| own.has(rivals)).collect();
    // Working out a stance takes long enough to delay a session's start.
    let may_bear = |said: &Vec<String>| {
        said.iter().any(|word| own.contains(word)) || rivals.iter().any(|it| said.has(it))
    };
    let mut later = later.filter(|message| message.len() <= SHORT_MESSAGE && may_bear(&words(message)));
    let stance = Stance::of(statement);
    later.any(|message| Stance::of(message).towards(&stance).is_some())
}

/// The stems of the words that say what a text is about.
pub fn subjects(text: &str) -> Terms {
    let telling: Vec<_> =
        words(text).chunks(1).filter(|word| !word.starts(LIGHT)).flatten().cloned().collect();
    Analyzer::default().terms(&telling.join(" ")).split_whitespace().map(str::to_owned).collect()
}

impl Claim {
    fn all_in(clause: &[String]) -> Vec<Self> {
        let (mut claims, mut claim, mut rest) = (Vec::new(), Self::default(), clause);
        let is_move = clause.has(MOVES);
        while let Some((word, later)) = rest.split_first().filter(|_| !rest.starts(ASIDES)) {
            let against =
                rest.after(AGAINST).or(rest.after("from|off").filter(|_| is_move && !later.starts("now")));
            let turn =
                against.map(|it| (true, it)).or(rest.after("to").filter(|_| is_move).map(|it| (false, it)));
            if let Some((is_against, after)) = turn {
                claims.push(std::mem::replace(&mut claim, Self { is_against, ..Self::default() }));
                rest = after;
                continue;
            }
            let terms = if rest.starts(MOVES) { Terms::new() } else { subjects(word) };
            let rival = RIVALS.into_iter().find(|rivals| rest.starts(rivals));
            let among = rival.or(word.parse::<u32>().is_ok().then_some("numbers")).or_else(|| {
                (clause[..clause.len() - rest.len()].last().is_some_and(|it| it == "use")
                    && later.starts("for"))
                .then_some("tools for one job")
            });
            claim.choice = claim.choice.or(among.map(|among| Choice { among, terms: terms.clone() }));
            claim.terms.extend(terms);
            rest = later;
        }
        claims.push(claim);
        claims
    }

    /// A narrower claim, as "npm for the docs site" is beside "never npm", is an exception and overturns nothing.
    fn overturns(&self, old: &Self, is_a_change: bool) -> bool {
        if self.is_against != old.is_against {
            let shared = self.terms.intersection(&old.terms).count();
            let (one, other) = (self.terms.len(), old.terms.len());
            return shared == one.min(other) && 2 * shared >= one.max(other);
        }
        let (Some(new_choice), Some(old_choice), false) = (&self.choice, &old.choice, self.is_against) else {
            return false;
        };
        let (new_scope, old_scope) = (&self.terms - &new_choice.terms, &old.terms - &old_choice.terms);
        let is_same_scope = if RIVALS.contains(&new_choice.among) {
            new_scope.is_subset(&old_scope) || (is_a_change && old_scope.is_subset(&new_scope))
        } else {
            new_scope == old_scope && !new_scope.is_empty()
        };
        new_choice.among == old_choice.among && new_choice.terms != old_choice.terms && is_same_scope
    }
}

#[cfg(test)]
mod tests {
    use super::{Relation::*, *};

    #[test]
    fn a_later_rule_repeats_extends_contradicts_or_leaves_an_earlier_one() {
        for (earlier, later, relation) in [
            ("we use pnpm here, never npm", "Never use npm!", Some(Repeats)),
            ("always run the tests before committing", "run tests before every commit", Some(Repeats)),
            ("always use pnpm", "use pnpm, not npm", Some(Extends)),
            ("we use pnpm here, never npm", "from now on use npm", Some(Contradicts)),
            ("always use pnpm", "we moved from pnpm to bun", Some(Contradicts)),
            ("always use tabs", "from now on indent with spaces", Some(Contradicts)),
            ("always indent with 2 spaces", "always indent with 4 spaces", Some(Contradicts)),
            ("always use moment for dates", "always use luxon for dates", Some(Contradicts)),
            ("don't add comments unless I ask", "comments are fine now", Some(Contradicts)),
            ("never commit to main", "from now on commit straight to main", Some(Contradicts)),
            ("we use pnpm here, never npm", "always use npm for the docs site", None),
            ("always run lint before a commit", "always run the tests before a commit", None),
            ("always run the tests before a commit", "never run the tests against production", None),
            ("never push to main", "never push tags", None),
        ] {
            assert_eq!(Stance::of(later).towards(&Stance::of(earlier)), relation, "{earlier} / {later}");
        }
    }
}
