//! Which of a step's candidates its session is given. One that it has seen leaves its place empty.

use super::{
    backend::{Result, Transaction},
    block::{self, Section},
    candidates::{Candidates, as_an_aside},
    excerpt::{Excerpt, certain},
    pins::Pins,
    recall::is_an_aside,
    state::Session,
};
use crate::{
    base::{digest::digest, text::counted},
    protocol::{Hit, MemoryId, Observation, Relation, Step},
};

pub struct Selection<'a> {
    records: &'a dyn Transaction,
    session: &'a Session,
    limit: usize,
    /// These come whole or not at all, and are sure to fit.
    pub entries: Vec<(Section, String)>,
    /// The memories of the entries.
    pub given: Vec<(Section, Hit)>,
    /// These share the room that is left.
    pub hits: Vec<Hit>,
    /// What the session has seen once it has the entries.
    pub seen: Vec<MemoryId>,
    pub pins_left_out: usize,
}

impl<'a> Selection<'a> {
    pub fn of(
        records: &'a dyn Transaction,
        session: &'a Session,
        found: Candidates,
        observation: &Observation,
    ) -> Result<Self> {
        let (entries, given, hits) = Default::default();
        let limit = observation.context_limit;
        let mut selection =
            Self { records, session, limit, entries, given, hits, seen: found.marks, pins_left_out: 0 };
        selection.add_pins(found.pins)?;
        for hit in found.hits {
            if selection.lacks(&hit, &found.excerpts, &observation.step)? {
                selection.hits.push(hit);
            }
        }
        if selection.hits.iter().all(is_an_aside) {
            selection.hits.clear();
        }
        found.excerpts.into_iter().try_for_each(|excerpt| selection.add_excerpt(excerpt))?;
        if found.rules_left_out > 0 && selection.entries.iter().any(|(section, _)| *section == Section::Rules)
        {
            let rules = counted(found.rules_left_out, "more rule is", "more rules are");
            selection.add(Section::Rules, format!("{rules} left out for lack of room.\n"));
        }
        Ok(selection)
    }

    fn add_pins(&mut self, Pins { fitting, left_out }: Pins) -> Result<()> {
        for (pin, entry) in fitting {
            if self.is_new(pin.id)? && self.add(Section::Notes, entry) {
                self.seen.push(pin.id);
                let text = pin.text.clone();
                self.given.push((Section::Notes, certain(pin, text, "It is pinned.")));
            }
        }
        // The count of the others is given once too, as if it were a memory.
        let count = digest(&[b"pins left out", &left_out.len().to_le_bytes()]);
        if !left_out.is_empty() && self.is_new(count)? {
            let pins = counted(left_out.len(), "pinned note is", "pinned notes are");
            if self.add(Section::Notes, format!("{pins} left out for lack of room.\n")) {
                self.seen.push(count);
                self.pins_left_out = left_out.len();
            }
        }
        Ok(())
    }

    fn lacks(&self, hit: &Hit, excerpts: &[Excerpt], step: &Step) -> Result<bool> {
        let (id, thread) = (hit.memory.id, &hit.memory.thread);
        let is_new = if matches!(step, Step::Tool { .. }) {
            !self.session.taught.contains(&id)
        } else if is_an_aside(hit) {
            let is_told = excerpts.iter().any(|excerpt| excerpt.hit.memory.id == id);
            !is_told && self.is_new(id)? && self.is_new(as_an_aside(id))?
        } else {
            // A turn that the session was given without its correction comes again with it.
            let correction = thread.iter().rfind(|turn| turn.relation == Relation::Correction);
            self.is_new(id)? || correction.map_or(Ok(false), |turn| self.is_new(turn.id))?
        };
        let quotes_the_forgotten = || thread.iter().any(|turn| self.records.is_buried(turn.id) != Ok(false));
        Ok(is_new && !self.records.is_buried(id)? && !quotes_the_forgotten() && !self.seen.contains(&id))
    }

    fn add_excerpt(&mut self, Excerpt { section, hit, entry, seen_as }: Excerpt) -> Result<()> {
        let id = hit.memory.id;
        if section == Section::Rules {
            self.hits.retain(|other| other.memory.id != id);
        }
        // What the search picked from a turn serves a prompt better than the turn's gist.
        let is_a_hit = self.hits.iter().any(|other| {
            other.memory.id == id
                && (section != Section::FileNotes || other.passage.len() == other.memory.text.len())
        });
        let is_wanted = !is_a_hit
            && !self.seen.contains(&seen_as)
            && self.is_new(seen_as)?
            && !self.records.is_buried(id)?;
        if is_wanted && self.add(section, entry) {
            self.seen.push(seen_as);
            self.given.push((section, hit));
        }
        Ok(())
    }

    /// Adds an entry if it fits. Pins, the briefing and notes on files each have a limit, but may not fit together.
    fn add(&mut self, section: Section, entry: String) -> bool {
        self.entries.push((section, entry));
        let fits = block::room_after(&self.entries, self.limit).is_some();
        self.entries.pop_if(|_| !fits);
        fits
    }

    /// Since the search, a memory may have been forgotten, or given to a parallel hook of this session.
    fn is_new(&self, id: MemoryId) -> Result<bool> {
        Ok(!self.records.has_seen(self.session.key, id)? && !self.records.is_buried(id)?)
    }
}
