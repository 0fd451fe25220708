//! Wires an agent to tenter, undoes that, and tells how things stand.
//!
//! Each kind of file has a `rewire` that takes its text and gives the new text, with tenter's entries as
//! wanted, or without them. Only [`Change::apply`] writes.

pub mod file;
pub(super) mod hooks;
mod inspect;
pub(super) mod json;
pub mod own_copy;
mod plugin;
mod receipt;
pub(super) mod servers;
mod setup;
mod target;
mod timeouts;
mod wired;

use std::path::PathBuf;

use anyhow::{Context, Result};

use self::receipt::Receipt;
pub(super) use self::target::{Content, Target};
pub use self::{
    inspect::{Fault, Wiring, inspect},
    setup::{Part, Setup},
    wired::{runs_command, wired_events},
};
use crate::{base::config::Home, protocol::Agent};

/// One file's new content.
#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    /// What of tenter's the file is for, such as "hooks".
    pub holds: &'static str,
    /// `None` if there is no such file.
    pub before: Option<String>,
    /// `None` if the file is to go.
    pub after: Option<String>,
    /// How to undo this later; `None` if nothing of tenter's stays in the file.
    receipt: Option<Receipt>,
}

/// The changes that wire `agent` as `setup` says, or that unwire it if there is no setup. Writes nothing,
/// so one file that can't be parsed leaves all of the agent's files alone.
pub fn plan(home: &Home, agent: Agent, setup: Option<&Setup>) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for target in Target::all(agent)? {
        let before = file::read(&target.path)?;
        changes.extend(
            plan_file(home, &target, before, setup).with_context(|| target.path.display().to_string())?,
        );
    }
    if setup.is_none() {
        // The first file written knows which folders are new, so it goes last.
        changes.reverse();
    }
    Ok(changes)
}

/// Notes that `agent` is unwired on purpose, also if its hooks had already been taken away by hand.
pub fn forget(home: &Home, agent: Agent) -> Result<()> {
    Target::all(agent)?.iter().for_each(|target| Receipt::discard(home, &target.path));
    Ok(())
}

/// Whether any file is still wired, even one that this environment does not lead to.
pub fn has_receipts(home: &Home) -> bool {
    Receipt::any_exists(home)
}

impl Change {
    pub fn apply(&self, home: &Home) -> Result<()> {
        let old_receipt = Receipt::load(home, &self.path);
        let state = || home.state.display().to_string();
        // A file is not changed if there is nowhere to keep its receipt.
        self.receipt.iter().try_for_each(|_| home.create()).with_context(state)?;
        match &self.after {
            Some(text) => file::write(&self.path, text),
            None => file::remove(&self.path, &old_receipt.new_folders),
        }
        .with_context(|| format!("{} can't be changed", self.path.display()))?;
        match &self.receipt {
            Some(receipt) => receipt.save(home, &self.path).with_context(state)?,
            None => Receipt::discard(home, &self.path),
        }
        Ok(())
    }
}

fn plan_file(
    home: &Home,
    target: &Target,
    before: Option<String>,
    setup: Option<&Setup>,
) -> Result<Option<Change>> {
    let text = before.as_deref().unwrap_or_default();
    let old_receipt = Receipt::load(home, &target.path);
    let setup = setup.filter(|setup| target.is_needed_by(setup));
    let rewired = target.rewire(text, setup, &old_receipt.empty_keys)?;
    if rewired == text {
        return Ok(None);
    }
    let unwired = target.rewire(text, None, &old_receipt.empty_keys)?;
    let was_wired = unwired != text;
    let original = if was_wired { old_receipt.restore(unwired, target) } else { before.clone() };
    let (after, receipt) = match setup {
        Some(_) => {
            let mut receipt = Receipt::new(target, original.as_deref(), &rewired)?;
            if was_wired {
                receipt.new_folders = old_receipt.new_folders;
            }
            (Some(rewired), Some(receipt))
        }
        None => (original, None),
    };
    Ok(Some(Change { path: target.path.clone(), holds: target.holds(), before, after, receipt }))
}
