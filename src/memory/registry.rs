//! Which project a description means.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::protocol::{GLOBAL, Project, ProjectNumber};

/// The project name of the global notes.
pub const GLOBAL_NAME: &str = "global";

/// The oldest are dropped; a clone is still found by its remote.
const MAX_SITES: usize = 32;

pub type Registry = BTreeMap<ProjectNumber, KnownProject>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownProject {
    /// As it was described when something new about it was last learnt.
    pub project: Project,
    sites: Vec<Site>,
}

/// One clone or plain folder of a project, as it was last seen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Site {
    host: Option<String>,
    root: PathBuf,
    checkout: Option<String>,
    remote: Option<String>,
    real_remote: Option<String>,
}

/// With only the global notes in it.
pub fn empty() -> Registry {
    Registry::from([(GLOBAL, KnownProject::named(GLOBAL_NAME))])
}

/// The entries that `project` describes; new memories go to the first. There are several if a clone was
/// used before its origin was seen with the remote that joins them.
pub fn find(registry: &Registry, project: &Project) -> Vec<ProjectNumber> {
    let having = |test: fn(&Site, &Project) -> bool| {
        let entries = registry.iter();
        entries
            .filter(move |(_, entry)| entry.sites.iter().any(|site| test(site, project)))
            .map(|(key, _)| *key)
    };
    let mut found: Vec<_> = having(Site::is_checkout).collect();
    for number in having(Site::shares_remote) {
        if !found.contains(&number) {
            found.push(number);
        }
    }
    if found.is_empty() {
        found.extend(having(Site::is_plain_folder).chain(having(Site::has_lost_git)).take(1));
    }
    found
}

impl KnownProject {
    /// An entry that no description finds yet.
    pub fn named(name: &str) -> Self {
        Self { project: Project { name: name.to_owned(), ..Project::default() }, ..Self::default() }
    }

    pub fn knows(&self, project: &Project) -> bool {
        self.sites.contains(&Site::of(project))
            || self.sites.iter().any(|site| site.has_lost_git(project))
            || self.is_one_clone_too_many(project)
    }

    /// A large team's clones would push each other out, and each of their requests would change the registry.
    fn is_one_clone_too_many(&self, project: &Project) -> bool {
        let is_alike =
            |site: &Site| (&site.remote, &site.real_remote) == (&project.remote, &project.real_remote);
        self.sites.len() >= MAX_SITES
            && project.host.is_some()
            && project.remote.is_some()
            && self.sites.iter().any(is_alike)
            && !self.sites.iter().any(|site| site.is_checkout(project))
    }

    /// Notes where the project is now. Its old path and remote are given up, since another repository may
    /// take either.
    pub fn learn(&mut self, project: &Project) {
        // Another machine's folder does not replace the one that the project is known by.
        let describes = self.sites.is_empty() || project.host.is_none() || project.host == self.project.host;
        self.sites.retain(|site| !site.is_checkout(project) && !site.is_plain_folder(project));
        self.sites.insert(0, Site::of(project));
        self.sites.truncate(MAX_SITES);
        if describes {
            self.project = Project { branch: None, area: None, worktree: None, ..project.clone() };
        }
        if self.project.name == GLOBAL_NAME {
            // An export would bring the notes of a project of that name back as global ones.
            self.project.name.insert_str(0, "./");
        }
    }
}

impl Site {
    fn of(project: &Project) -> Self {
        let Project { host, root, checkout, remote, real_remote, .. } = project.clone();
        Self { host, root, checkout, remote, real_remote }
    }

    fn is_checkout(&self, project: &Project) -> bool {
        self.checkout.is_some() && self.checkout == project.checkout && self.host == project.host
    }

    fn shares_remote(&self, project: &Project) -> bool {
        self.remote.iter().chain(&self.real_remote).any(|own| project.remotes().any(|remote| remote == own))
    }

    /// Its folder, or just its `.git`, is gone. This is never learnt, so the next repository there is a new one.
    fn has_lost_git(&self, project: &Project) -> bool {
        project.checkout.is_none() && project.remote.is_none() && self.is_at(project)
    }

    /// Only a folder outside git is known by its path, and stays itself after `git init`.
    fn is_plain_folder(&self, project: &Project) -> bool {
        self.checkout.is_none() && self.remote.is_none() && self.is_at(project)
    }

    fn is_at(&self, project: &Project) -> bool {
        self.root == project.root && self.host == project.host
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `root checkout remote host`, with `-` for none.
    fn project(words: &str) -> Project {
        let mut words = words.split(' ').map(|word| (word != "-").then(|| word.to_owned()));
        let mut next = || words.next().flatten();
        let root = next().unwrap().into();
        Project {
            name: "api".into(),
            root,
            checkout: next(),
            remote: next(),
            host: next(),
            ..Project::default()
        }
    }

    #[test]
    fn a_large_teams_clones_stop_changing_their_project() {
        let clones: Vec<_> =
            (0..100).map(|number| project(&format!("/a c{number} r host{number}"))).collect();
        let mut known = KnownProject::default();
        clones[..MAX_SITES].iter().for_each(|clone| known.learn(clone));
        assert!(clones.iter().all(|clone| known.knows(clone)));
        assert!(!known.knows(&project("/a c0 renamed host0")));
    }

    #[test]
    fn descriptions_find_their_projects() {
        let cases: &[(&str, &[&str], &str, &[ProjectNumber])] = &[
            ("the same plain folder", &["/a"], "/a", &[1]),
            ("a shared name", &["/a/api"], "/b/api", &[]),
            ("git init", &["/a"], "/a c1", &[1]),
            ("a clone", &["/a c1 r"], "/b c2 r", &[1]),
            ("a clone on another host", &["/a c1 r"], "/b c2 r far", &[1]),
            ("a renamed folder", &["/a c1"], "/b c1", &[1]),
            ("a remote added later", &["/a c1", "/a c1 r"], "/b c2 r", &[1]),
            ("a renamed remote", &["/a c1 old", "/a c1 new"], "/b c2 new", &[1]),
            ("a template that was left", &["/a c1 template", "/a c1 mine"], "/b c2 template", &[]),
            ("a clone seen before its origin", &["/a c1", "/b c2 r", "/a c1 r"], "/b c2 r", &[2, 1]),
            ("another repository at the path", &["/a c1 r"], "/a c2 other", &[]),
            ("another one, without remotes", &["/a", "/a c1"], "/a c2", &[]),
            ("a known repository at a folder's path", &["/a", "/b c1 r"], "/a c2 r", &[2]),
            ("a repository that is gone", &["/a c1"], "/a", &[1]),
            ("the one after it", &["/a c1", "/a"], "/a c2", &[]),
            ("the path on another host", &["/a"], "/a - - far", &[]),
            ("the mark on another host", &["/a c1"], "/a c1 - far", &[]),
        ];
        for (case, history, asked, expected) in cases {
            let mut registry = empty();
            for seen in history.iter().map(|words| project(words)) {
                let number = find(&registry, &seen).first().copied().unwrap_or(registry.len() as u32);
                let entry = registry.entry(number).or_default();
                if !entry.knows(&seen) {
                    entry.learn(&seen);
                }
            }
            assert_eq!(find(&registry, &project(asked)), *expected, "{case}");
        }
    }
}
