//! The recent verdicts. A call that simply passes is never written.

use std::{
    fs::{self, OpenOptions},
    io::{self, Read},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Occasion, UNPARSED, private,
    scene::STATE_FOLDER,
    verdict::{Finding, excerpt},
};
use crate::{
    base::{
        access::{self, Access},
        config::Home,
        files::{self, RotatingLog},
        project, text,
    },
    protocol::{Agent, Digest},
};

const CURRENT: &str = "verdicts.jsonl";
const PREVIOUS: &str = "verdicts.old.jsonl";
/// Past this size, the current file replaces the previous one.
const SIZE_LIMIT: u64 = 256 * 1024;
const NOT_KEPT: &str = "(not kept, as memory is off there)";

/// One rule's verdict on one call. It holds no secrets.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// What `tenter allow` takes; absent if there is nothing that it could lift.
    pub id: Option<String>,
    pub time: Timestamp,
    pub agent: Agent,
    pub session: String,
    /// The folder that the session was opened in. For a private call, a hash of its worktree.
    pub workspace: PathBuf,
    pub tool: String,
    /// The command line around the match, or the paths or input of another tool.
    pub subject: String,
    /// The command or path that the rule matched.
    pub matched: Option<String>,
    pub rule: Option<String>,
    pub verdict: Fate,
    pub reason: String,
    /// What would have gone that exists nowhere else.
    pub loss: Option<String>,
    /// The safer way, if the rule names one.
    pub instead: Option<String>,
}

/// What became of a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Asked,
    Refused,
    Rewritten,
    /// The user had lifted the objection.
    Allowed,
    /// The guard only observes.
    Observed,
    /// It is not valid bash, and no rule matched what could be read.
    Unparsed,
}

/// The latest entries of all projects, newest first.
pub fn recent(home: &Home, limit: usize) -> Vec<Entry> {
    let files = [CURRENT, PREVIOUS]
        .map(|name| fs::read(home.state.join(STATE_FOLDER).join(name)).unwrap_or_default());
    let lines = files.iter().flat_map(|bytes| bytes.rsplit(|byte| *byte == b'\n'));
    lines.filter_map(|line| serde_json::from_slice(line).ok()).take(limit).collect()
}

/// Erases the entries that `is_doomed` picks, and any damaged line. They are overwritten in place with blanks,
/// which needs no lock against appends and no free space, and leaves no copy. Grants hold no text.
pub fn erase(home: &Home, is_doomed: impl Fn(&Entry) -> bool) -> io::Result<()> {
    // In this order, a rotation in between only moves what is already done.
    for name in [CURRENT, PREVIOUS] {
        let opened = OpenOptions::new().read(true).write(true).open(home.state.join(STATE_FOLDER).join(name));
        let Some(mut file) = files::if_present(opened)? else { continue };
        let (mut bytes, mut offset) = (Vec::new(), 0);
        file.read_to_end(&mut bytes)?;
        // A line that is being appended would look damaged. Writing the first byte again waits for that append.
        file.write_all_at(&bytes[..bytes.len().min(1)], 0)?;
        let length = bytes.len() as u64;
        file.read_to_end(&mut bytes)?;
        for line in bytes.split(|byte| *byte == b'\n') {
            if offset < length
                && !line.trim_ascii().is_empty()
                && serde_json::from_slice(line).ok().as_ref().is_none_or(&is_doomed)
            {
                file.write_all_at(&vec![b' '; line.len()], offset)?;
            }
            offset += line.len() as u64 + 1;
        }
        file.sync_data()?;
    }
    Ok(())
}

impl Entry {
    /// Whether its session worked in the worktree with this top.
    pub fn is_in(&self, top: &Path) -> bool {
        self.workspace == hashed(top) || project::resolve(&self.workspace).0.starts_with(top)
    }
}

fn hashed(top: &Path) -> PathBuf {
    format!("#{}", Digest::of(&[project::resolve(top).0.as_os_str().as_encoded_bytes()])).into()
}

/// A failure to write costs the entry, and never changes the verdict.
impl Occasion<'_> {
    pub fn log_finding(&self, finding: &Finding, verdict: Fate) {
        let (id, rule) =
            (self.grant_id(finding).filter(|_| finding.objects()), Some(excerpt(&finding.rule, 200)));
        let mut entry = Entry { id, rule, verdict, ..self.entry(finding.subject.clone(), &finding.reason) };
        entry.instead = finding.instead.as_ref().map(|instead| excerpt(instead, 500));
        if !self.is_private() {
            (entry.matched, entry.loss) = (Some(finding.matched.clone()), finding.loss.clone());
        }
        self.append(&entry);
    }

    pub fn log_unparsed(&self) {
        self.append(&self.entry(excerpt(&self.call.commands.join("\n"), 1000), UNPARSED));
    }

    fn is_private(&self) -> bool {
        let Self { home, config, event, call, .. } = self;
        *self.is_private.get_or_init(|| {
            access::decide(home, config, &project::identify(&event.workspace), Some(event.agent))
                != Access::On
                || private::call_touches(home, config, event, call, &Value::Null)
        })
    }

    fn entry(&self, subject: String, reason: &str) -> Entry {
        let Self { event, call, .. } = self;
        let (session, workspace, subject) = if self.is_private() {
            (String::new(), hashed(&project::worktree_root(&event.workspace)), NOT_KEPT.to_owned())
        } else {
            (
                excerpt(&event.session, 200),
                text::head(&event.workspace.to_string_lossy(), 4096).into(),
                subject,
            )
        };
        Entry {
            id: None,
            time: event.time,
            agent: event.agent,
            session,
            workspace,
            tool: excerpt(&call.name, 200),
            subject,
            matched: None,
            loss: None,
            instead: None,
            rule: None,
            verdict: Fate::Unparsed,
            reason: excerpt(reason, 500),
        }
    }

    fn append(&self, entry: &Entry) {
        let written = self.home.folder(STATE_FOLDER).and_then(|folder| {
            let log = RotatingLog {
                current: folder.join(CURRENT),
                previous: folder.join(PREVIOUS),
                limit: SIZE_LIMIT,
            };
            // The newline comes first, so that a line that a full disk cut short does not spoil the next.
            log.append(format!("\n{}", serde_json::to_string(entry)?).as_bytes())
        });
        if let Err(error) = written {
            tracing::warn!("can't log a verdict: {error}");
        }
    }
}
