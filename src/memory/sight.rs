//! Which memories a reader may be given. It is plain data, so that a back end applies it before any limit.

use jiff::Timestamp;

use crate::{
    base::digest::digest,
    protocol::{Memory, MemoryKind, ProjectNumber},
};

/// What [`Sight`] needs to know of a memory. It never changes, and holds no text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Label {
    /// A turn, or a rule, which is as much its holder's own.
    pub is_personal: bool,
    pub is_bare_prompt: bool,
    /// From [`Label::tag`].
    pub holder: u64,
}

/// The default sees everything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Sight {
    /// If set, only the turns of the holder with this tag are seen…
    pub turns_of: Option<u64>,
    /// …but in these projects everyone's are.
    pub shared: Vec<ProjectNumber>,
    pub skips_bare_prompts: bool,
    /// The reader asks only for turns that changed this file. Without a `/` it is a name, in any folder.
    pub changed: Option<String>,
    /// The reader asks for nothing older.
    pub since: Option<Timestamp>,
}

impl Label {
    pub fn of(memory: &Memory) -> Self {
        Self {
            is_personal: Self::is_personal(memory.kind),
            is_bare_prompt: memory.is_bare_prompt(),
            holder: Self::tag(memory.holder.as_deref()),
        }
    }

    pub fn is_personal(kind: MemoryKind) -> bool {
        matches!(kind, MemoryKind::Turn | MemoryKind::Rule)
    }

    /// A holder's name as a number; 0 for the store's own user.
    pub fn tag(holder: Option<&str>) -> u64 {
        holder.map_or(0, |name| u128::from_le_bytes(digest(&[name.as_bytes()]).0) as u64 | 1)
    }
}

impl Sight {
    /// An agent's, without the turns and rules that others share.
    pub fn only_of(holder: Option<&str>) -> Self {
        Self { turns_of: Some(Label::tag(holder)), skips_bare_prompts: true, ..Self::default() }
    }

    /// Whether the reader asks for less than they may see.
    pub fn is_narrowed(&self) -> bool {
        self.changed.is_some() || self.since.is_some()
    }

    /// The one holder whose memories of this kind are seen in this project, if there is such a limit.
    pub fn only_holder(&self, project: ProjectNumber, kind: MemoryKind) -> Option<u64> {
        self.turns_of.filter(|_| Label::is_personal(kind) && !self.shared.contains(&project))
    }

    /// By rights alone. A back end applies `changed` and `since` by its indexes.
    pub fn admits(&self, project: ProjectNumber, label: Label) -> bool {
        let is_own = self.turns_of.is_none_or(|holder| holder == label.holder);
        // Nobody is shown what another person's hook has blocked.
        let is_shared = || !label.is_bare_prompt && self.shared.contains(&project);
        !(label.is_bare_prompt && self.skips_bare_prompts) && (!label.is_personal || is_own || is_shared())
    }
}
