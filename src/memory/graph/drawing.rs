//! From memories to nodes and links. No I/O.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
    path::Path,
};

use super::survey::{Stored, Survey, was_learnt_in};
use crate::{
    base::text::one_line,
    memory::view::View,
    protocol::{Graph, Link, LinkKind, Memory, MemoryKind, Node, NodeKind, ProjectNumber},
};

const LABEL_CHARACTERS: usize = 160;
/// A longer path, or name of a session, gets no node.
const NAME_BYTES: usize = 300;
/// A turn is linked to this many files. One that changed more is a sweep, and shows none to belong together.
const FILES_A_TURN: usize = 20;
/// How many pairs of files are linked, the most frequent first.
const PAIRS: usize = 30;

pub struct Drawing<'a> {
    view: &'a View<'a>,
    survey: &'a Survey,
    graph: Graph,
    /// Of the nodes so far.
    ids: HashSet<String>,
}

impl<'a> Drawing<'a> {
    pub fn of(view: &'a View<'a>, survey: &'a Survey) -> Graph {
        let graph = Graph { more: survey.more, ..Graph::default() };
        let mut drawing = Self { view, survey, graph, ids: HashSet::new() };
        survey.shown.iter().for_each(|stored| drawing.add_memory(stored));
        survey.shown.iter().for_each(|stored| drawing.link_memory(stored));
        drawing.link_files_that_change_together();
        drawing.graph
    }

    fn add_memory(&mut self, (project, memory): &Stored) {
        let Memory { id, kind, text, time, holder, replaced_by, project: name, .. } =
            self.view.present(memory.clone());
        let text = if memory.prompt().is_empty() { &text } else { memory.prompt() };
        self.add(Node {
            id: id.to_string(),
            kind: NodeKind::Memory(kind),
            label: one_line(text, LABEL_CHARACTERS),
            project: name,
            project_number: *project,
            time: Some(time),
            holder,
            replaced: replaced_by.is_some(),
        });
    }

    fn link_memory(&mut self, stored: &Stored) {
        let (memory, id) = (&stored.1, stored.1.id.to_string());
        let mut files = changed_files(memory);
        files.sort_by_key(|path| !self.is_about(path));
        for path in files.into_iter().take(FILES_A_TURN) {
            let file = self.add_named(NodeKind::File, path, stored);
            self.link(&id, LinkKind::Changed, file, None);
        }
        if let Some(name) = memory.session.as_ref().filter(|name| (1..=NAME_BYTES).contains(&name.len())) {
            let session = self.add_named(NodeKind::Session, name, stored);
            self.link(&id, LinkKind::InSession, session, None);
        }
        let others = || self.survey.shown.iter().map(|(_, other)| other);
        let turn = others().filter(|turn| was_learnt_in(memory, turn)).max_by_key(|turn| turn.time);
        let rules = others().filter(|rule| rule.kind == MemoryKind::Rule && memory.rules.contains(&rule.id));
        let replacement = others().find(|other| memory.replaced_by == Some(other.id));
        let mut linked: Vec<_> = rules.take(FILES_A_TURN).map(|rule| (LinkKind::Stated, rule.id)).collect();
        linked.extend(turn.map(|turn| (LinkKind::LearntIn, turn.id)));
        linked.extend(replacement.map(|newer| (LinkKind::ReplacedBy, newer.id)));
        linked.into_iter().for_each(|(kind, other)| self.link(&id, kind, other.to_string(), None));
    }

    fn link_files_that_change_together(&mut self) {
        let mut pairs = BTreeMap::<_, (usize, &Stored)>::new();
        for stored in self.survey.shown.iter().chain(&self.survey.counted) {
            let files = Some(changed_files(&stored.1)).filter(|files| files.len() <= FILES_A_TURN);
            let files: Vec<_> = files.into_iter().flatten().map(|path| (path, self.is_about(path))).collect();
            for (at, &(one, is_about_one)) in files.iter().enumerate() {
                for &(other, _) in files[at + 1..].iter().filter(|(_, is_about)| is_about_one || *is_about) {
                    pairs.entry((self.number(stored.0), one, other)).or_insert((0, stored)).0 += 1;
                }
            }
        }
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by_key(|(_, (count, _))| Reverse(*count));
        for ((_, one, other), (count, stored)) in pairs.into_iter().take(PAIRS) {
            let mut paths = [one, other];
            paths.sort_by_key(|path| !self.is_about(path));
            let [from, to] = paths.map(|path| self.add_named(NodeKind::File, path, stored));
            self.link(&from, LinkKind::ChangesWith, to, Some(count));
        }
    }

    /// Whether this is one of the files that the graph is about.
    fn is_about(&self, path: &str) -> bool {
        let is_it = |asked: &String| {
            if asked.contains('/') {
                asked.trim_start_matches("./") == path
            } else {
                Path::new(path).ends_with(asked)
            }
        };
        self.survey.files.is_empty() || self.survey.files.iter().any(is_it)
    }

    /// One project may have several numbers.
    fn number(&self, project: ProjectNumber) -> ProjectNumber {
        if self.view.project.is_some() && self.view.own.contains(&project) {
            self.view.own[0]
        } else {
            project
        }
    }

    /// Adds a file or a session of this memory's project, and returns its id.
    fn add_named(&mut self, kind: NodeKind, name: &str, (project, memory): &Stored) -> String {
        let project_number = self.number(*project);
        let id =
            format!("{}:{project_number}:{name}", if kind == NodeKind::File { "file" } else { "session" });
        self.add(Node {
            id: id.clone(),
            kind,
            label: name.to_owned(),
            project: memory.project.clone(),
            project_number,
            time: None,
            holder: None,
            replaced: false,
        });
        id
    }

    fn add(&mut self, node: Node) {
        if self.ids.insert(node.id.clone()) {
            self.graph.nodes.push(node);
        }
    }

    fn link(&mut self, from: &str, kind: LinkKind, to: String, count: Option<usize>) {
        self.graph.links.push(Link { from: from.to_owned(), kind, to, count });
    }
}

/// In order, and each once.
fn changed_files(memory: &Memory) -> Vec<&str> {
    let paths = memory
        .changed_files()
        .iter()
        .filter(|path| memory.kind == MemoryKind::Turn && path.len() <= NAME_BYTES);
    paths.map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect()
}
