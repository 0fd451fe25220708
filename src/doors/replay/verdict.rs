//! Compares what a fixture expects with what it got.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::fixture::Fixture;
use crate::base::{diff::unified, text::counted};

/// How one fixture fared.
#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    pub fixture: PathBuf,
    pub steps: usize,
    /// Steps with no `expect`.
    pub unchecked: usize,
    /// Steps whose `expect` was rewritten.
    pub blessed: usize,
    /// Diffs, or why it could not be played. None means that it passed.
    pub failures: Vec<String>,
}

impl Verdict {
    /// The paths must agree even when blessing, so a fixture that can't repeat itself is never blessed.
    pub(super) fn of(
        fixture: &Fixture,
        persistent: &[Value],
        one_shot: &[Value],
        bless: bool,
    ) -> Result<Self> {
        let mut verdict = Self { fixture: fixture.path.clone(), steps: persistent.len(), ..Self::default() };
        for (((line, step), persistent), one_shot) in fixture.steps().zip(persistent).zip(one_shot) {
            let expected = step.expect.as_ref().filter(|_| !bless);
            let difference = expected
                .and_then(|expected| diff(("expected", expected), ("persistent path", persistent)))
                .or_else(|| diff(("persistent path", persistent), ("one-shot path", one_shot)));
            verdict.failures.extend(difference.map(|diff| format!("line {line} differs\n{diff}")));
            if let Some(live) =
                step.live.as_ref().filter(|live| bless && verdict_of(live) != verdict_of(persistent))
            {
                let diff = diff(("recorded session", live), ("replay", persistent)).unwrap_or_default();
                verdict.failures.push(format!(
                    "line {line} would lose its verdict. Add the `files` that it rests on, or remove its `live`\n{diff}"
                ));
            }
            verdict.unchecked += usize::from(step.expect.is_none() && !bless);
        }
        if bless && verdict.failures.is_empty() {
            verdict.blessed = fixture.bless(persistent)?;
        }
        Ok(verdict)
    }

    pub(super) fn broken(fixture: &Path, error: &anyhow::Error) -> Self {
        Self { fixture: fixture.to_owned(), failures: vec![format!("{error:#}")], ..Self::default() }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fixture, steps, unchecked, blessed, failures } = self;
        if !failures.is_empty() {
            return failures
                .iter()
                .try_for_each(|failure| writeln!(formatter, "FAILED {}: {failure}", fixture.display()));
        }
        let steps = counted(steps, "step", "steps");
        write!(formatter, "ok {}: {steps}, persistent and one-shot", fixture.display())?;
        if *blessed > 0 {
            write!(formatter, "; blessed {blessed}")?;
        }
        if *unchecked > 0 {
            write!(formatter, "; {unchecked} with no `expect`, which --bless adds")?;
        }
        Ok(())
    }
}

/// What a control does, whatever its words. `None` if it has no objection.
pub(super) fn verdict_of(control: &Value) -> Option<&'static str> {
    ["stop", "cancel", "review", "overrideInput"].into_iter().find(|field| !control[field].is_null())
}

fn diff((old_name, old): (&str, &Value), (new_name, new): (&str, &Value)) -> Option<String> {
    // A context is one long string; its own lines make the better diff.
    let lines = |value: &Value| {
        let mut value = value.clone();
        value.sort_all_objects();
        format!("{value:#}\n").replace("\\n", "\\n\n    ")
    };
    (old != new).then(|| format!("--- {old_name}\n+++ {new_name}\n{}", unified(&lines(old), &lines(new), 3)))
}
