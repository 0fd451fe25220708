//! What the rules say about one call.

use std::fmt;

use serde::Serialize;

use super::{
    loss,
    matching::{self, Hit},
    rewrite,
    rulebook::{Active, Rulebook, Source},
    scene::Scene,
    subject::Subjects,
    target::below,
};
use crate::{
    base::{
        config::{Action, Unreadable},
        redact::redact,
        text,
    },
    guard::shell,
    protocol::{Digest, ToolCall},
};

#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    /// The strictest first.
    pub findings: Vec<Finding>,
    /// The call after all rewrites, if there were any.
    pub rewritten: Option<ToolCall>,
    /// A command line is not valid bash.
    pub unparsed: bool,
    /// The disk was asked what would be lost, and did not answer.
    pub unanswered: bool,
    /// The files that the call writes.
    #[serde(skip)]
    pub written: Vec<String>,
    /// What is wrong with a `.tenter.toml`.
    pub problems: Vec<String>,
}

/// One rule that matched one command line, or a call without any.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub rule: String,
    pub source: Source,
    pub action: Action,
    pub reason: String,
    pub instead: Option<String>,
    /// The command or path that matched, short and without secrets.
    pub matched: String,
    /// What would go that exists nowhere else, if the rule asked.
    pub loss: Option<String>,
    /// The guard only observes, so this changes nothing.
    pub observed: bool,
    /// No setting and no grant lifts it.
    pub locked: bool,
    /// The command line around the match, or what else the call acts on; short and without secrets.
    #[serde(skip)]
    pub subject: String,
    /// The same for the same rule, subject and folder.
    #[serde(skip)]
    pub fingerprint: Digest,
}

impl Verdict {
    pub(super) fn reach(book: &Rulebook<'_>, scene: &Scene, call: &ToolCall) -> Self {
        let mut verdict = Self { problems: book.problems(), ..Self::default() };
        let mut rewrites: Vec<ToolCall> = Vec::new();
        for active in book.rewrites() {
            let call = rewrites.last().unwrap_or(call);
            let subjects = Subjects::of(call, scene);
            let hits = matching::hits(&active, &subjects);
            let Some(hit) = hits.first() else { continue };
            let mut finding = Finding::new(&active, &subjects, hit);
            match rewrite::apply(&active, scene, call) {
                Ok(None) => continue,
                Ok(Some(_)) if finding.observed => {}
                Ok(Some(rewritten)) => rewrites.push(rewritten),
                Err(why) => (finding.action, finding.instead) = (Action::Review, Some(why.to_owned())),
            }
            verdict.findings.push(finding);
        }
        // No rewrite gets a call past another rule. A rule that matches several forms speaks of the last.
        let mut matched = Vec::new();
        for form in rewrites.iter().rev().chain([call]) {
            let subjects = Subjects::of(form, scene);
            verdict.unparsed |=
                subjects.all.iter().any(|subject| subject.unreadable == Some(Unreadable::Syntax));
            verdict.written.extend(subjects.written().map(str::to_owned));
            let in_later_forms = matched.len();
            for active in book.others(&subjects) {
                for hit in matching::hits(&active, &subjects) {
                    let key = (std::ptr::from_ref(active.rule), hit.subject.line);
                    if !matched[..in_later_forms].contains(&key) {
                        matched.push(key);
                        verdict.findings.push(Finding::new(&active, &subjects, &hit));
                    }
                }
            }
        }
        verdict.unanswered = scene.disk.gave_up();
        verdict.rewritten = rewrites.pop();
        verdict.findings.sort_by_key(|finding| std::cmp::Reverse(finding.action));
        verdict
    }

    /// The strictest thing that would happen; `None` if the call simply passes.
    pub fn action(&self) -> Option<Action> {
        self.findings.iter().filter(|finding| !finding.observed).map(|finding| finding.action).max()
    }
}

impl Finding {
    fn new(active: &Active<'_>, subjects: &Subjects<'_>, hit: &Hit<'_>) -> Self {
        let Active { rule, source, locked, observed, .. } = *active;
        let subject = subjects.text_of(hit.subject);
        let matched = match (hit.target, &hit.subject.command) {
            (Some(target), _) => excerpt(&target.shown(), 160),
            (None, Some(command)) => excerpt(&format!("{} {}", command.program, command.args.join(" ")), 160),
            (None, None) => excerpt(&subject, 160),
        };
        // Within the project, so that a replay in another folder gives the same ids.
        let Scene { folder, project, .. } = subjects.scene;
        let parts = [&rule.id, &subjects.call.name, &*subject, below(folder, project).unwrap_or(folder)];
        Self {
            rule: rule.id.clone(),
            source,
            action: rule.action,
            reason: rule.reason.clone(),
            instead: rule.instead.clone(),
            matched,
            loss: loss::described(subjects, hit.subject, hit.target).map(|loss| excerpt(&loss, 400)),
            observed,
            locked,
            subject: around(&subject, hit.subject.command.as_ref()),
            fingerprint: Digest::of(&parts.map(|part: &str| part.as_bytes())),
        }
    }

    /// Whether it holds the call up.
    pub fn objects(&self) -> bool {
        self.action >= Action::Review && !self.observed
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = if self.source == Source::Repository { " of this repository" } else { "" };
        write!(formatter, "tenter rule {}{origin} matched `{}`: {}", self.rule, self.matched, self.reason)?;
        self.loss.iter().try_for_each(|loss| write!(formatter, " It would lose {loss}."))?;
        self.instead.iter().try_for_each(|instead| write!(formatter, " {instead}"))
    }
}

/// `whole` with its lines and without secrets. Of a long one, only the part where `command` stands.
fn around(whole: &str, command: Option<&shell::Command>) -> String {
    const BEFORE: usize = 300;
    const AFTER: usize = 700;
    let whole = text::printable(&shell::display(&redact(text::head(whole, 16 * 1024))));
    let whole = whole.trim();
    // Quotes and variables make the words differ from what was typed, so as many are looked for as can be found.
    let words = command.into_iter().flat_map(|command| [&command.program].into_iter().chain(&command.args));
    let words: Vec<_> = words.take(6).map(String::as_str).collect();
    let found = (1..=words.len()).rev().find_map(|count| whole.find(&words[..count].join(" ")));
    let start = found.unwrap_or(0).saturating_sub(BEFORE).min(whole.len().saturating_sub(BEFORE + AFTER));
    let rest = &whole[whole.ceil_char_boundary(start)..];
    let part = text::head(rest, BEFORE + AFTER);
    let cut = |is_cut| if is_cut { "…" } else { "" };
    [cut(start > 0), part, cut(part.len() < rest.len())].concat()
}

/// The start of `whole` on one line. Secrets go before it is cut, since half of one can't be recognised.
pub(super) fn excerpt(whole: &str, characters: usize) -> String {
    text::one_line(&shell::display(&redact(text::head(whole, 16 * 1024))), characters)
}
