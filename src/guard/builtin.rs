//! The built-in rules. A hook is a fresh process, so it parses only the families that its call can concern.

use std::{
    collections::BTreeSet,
    sync::{LazyLock, OnceLock},
};

use serde::Deserialize;

use super::{pattern::name_matches, subject::Subjects};
use crate::base::config::{Effect, Glob, Many, Matcher, Rule};

/// The rules that keep an agent from lifting the others.
pub const LOCKED: [&str; 2] = ["tenter.allow", "tenter.settings"];

/// With one of these, no program does anything.
const DRY_RUNS: &str = "--dry-run|--dryrun|--pretend|--preview|--preview-only|--what-if|--help|-help";

/// The first family is about changed files and unreadable lines, whatever the program. Each rule of the others
/// names its programs.
const FAMILIES: [&str; 10] = [
    include_str!("builtin/files.toml"),
    include_str!("builtin/packages.toml"),
    include_str!("builtin/git.toml"),
    include_str!("builtin/database.toml"),
    include_str!("builtin/frameworks.toml"),
    include_str!("builtin/cloud.toml"),
    include_str!("builtin/hosting.toml"),
    include_str!("builtin/infrastructure.toml"),
    include_str!("builtin/containers.toml"),
    include_str!("builtin/machine.toml"),
];

/// The rules that may match these subjects, without their examples.
pub fn needed_for(subjects: &Subjects<'_>) -> impl Iterator<Item = &'static Rule> {
    static PARSED: [OnceLock<Vec<Rule>>; FAMILIES.len()] = [const { OnceLock::new() }; FAMILIES.len()];
    let is_general = subjects.all.iter().any(|subject| {
        subject.unreadable.is_some() || subject.changed.iter().any(|target| target.effect != Effect::Discard)
    });
    let commands = subjects.all.iter().filter_map(|subject| subject.command.as_ref());
    let programs: BTreeSet<&str> = commands.map(|command| command.program.as_str()).collect();
    let needed = (0..FAMILIES.len()).filter(move |&family| {
        (family == 0 && is_general) || programs.iter().any(|program| names(family, program))
    });
    needed.flat_map(|family| PARSED[family].get_or_init(|| parse(&without_examples(FAMILIES[family]))))
}

pub fn with_examples() -> Vec<Rule> {
    FAMILIES.into_iter().flat_map(parse).collect()
}

/// Whether a rule of this family names the program. It is read from the text, which is far quicker than parsing.
fn names(family: usize, program: &str) -> bool {
    const KEY: &str = "program = \"";
    static LISTS: LazyLock<[Vec<&str>; FAMILIES.len()]> = LazyLock::new(|| {
        FAMILIES.map(|toml| {
            let values = memchr::memmem::find_iter(toml.as_bytes(), KEY).map(|at| &toml[at + KEY.len()..]);
            values.filter_map(|value| value.split('"').next()).collect()
        })
    });
    LISTS[family].iter().any(|names| name_matches(names, program))
}

/// In these files, the examples close each rule.
fn without_examples(toml: &str) -> String {
    let rules = toml.split("[[rule]]").map(|rule| rule.split("[rule.examples]").next().unwrap_or(rule));
    rules.collect::<Vec<_>>().join("[[rule]]")
}

#[expect(clippy::expect_used, reason = "the text is part of the program, and a test parses it")]
fn parse(toml: &str) -> Vec<Rule> {
    #[derive(Deserialize)]
    struct File {
        #[serde(deserialize_with = "crate::base::config::checked")]
        rule: Vec<Rule>,
    }
    let mut rules = toml::from_str::<File>(toml).expect("built-in rules are valid").rule;
    for rule in rules.iter_mut().filter(|rule| !LOCKED.contains(&rule.id.as_str())) {
        rule.unless.0.push(Matcher { args: Many(vec![Glob(DRY_RUNS.to_owned())]), ..Matcher::default() });
    }
    rules
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::config::Examples;

    #[test]
    fn each_family_is_found_by_the_programs_of_its_rules() {
        for (family, toml) in FAMILIES.into_iter().enumerate() {
            let matchers: Vec<Matcher> = parse(toml).into_iter().flat_map(|rule| rule.matchers.0).collect();
            let lists = matchers.iter().flat_map(|matcher| matcher.program.iter());
            for program in lists.flat_map(|names| names.0.split('|')) {
                assert!(names(family, program), "{program} is not found");
            }
            assert!(!names(family, "ls"));
            assert_eq!(family == 0, matchers.iter().any(|matcher| matcher.program.is_empty()));
        }
    }

    #[test]
    fn only_the_examples_are_left_out() {
        for family in FAMILIES {
            let mut whole = parse(family);
            for rule in &mut whole {
                let Examples { matching, passing } = std::mem::take(&mut rule.examples);
                assert!(!matching.is_empty() && !passing.is_empty() && rule.instead.is_some(), "{}", rule.id);
            }
            assert_eq!(parse(&without_examples(family)), whole);
        }
    }
}
