//! Checks rules against their own examples.

use std::{collections::BTreeSet, path::Path};

use serde_json::json;

use super::{
    builtin, loss::Disk, matching, pattern, repository::RepositoryRules, rewrite, rulebook::Active,
    scene::Scene, subject::Subjects,
};
use crate::{
    agents::tool_call,
    base::config::{Config, Example, Home, Rule},
    protocol::ToolCall,
};

/// The examples of built-in rules are written for these folders, which need not exist.
const EXAMPLE_SCENE: [&str; 5] = [
    "/users/dev/code/shop",
    "/users/dev/code/shop",
    "/users/dev",
    "/users/dev/.tenter/config.toml",
    "/users/dev/.tenter",
];

/// What is wrong with the rules that apply in `folder`, such as an example that does not hold. For `doctor`.
pub fn problems(home: &Home, config: &Config, folder: &Path) -> Vec<String> {
    let mut scene = Scene::new(home, folder);
    let files = RepositoryRules::default().of(&scene);
    let built_in = builtin::with_examples();
    let written = || config.rules.iter().chain(files.iter().flat_map(|file| &file.rules));
    let mut problems: Vec<String> = files.iter().filter_map(|file| file.problem.clone()).collect();
    let mut example_scene = Scene::of(EXAMPLE_SCENE.map(Path::new));
    (scene.disk, example_scene.disk) = (Disk::imagined(), Disk::imagined());
    problems.extend(built_in.iter().flat_map(|rule| failed_examples(rule, &example_scene)));
    problems.extend(written().flat_map(|rule| failed_examples(rule, &scene)));
    let mut ids = BTreeSet::new();
    for rule in built_in.iter().chain(written()) {
        if !ids.insert(rule.id.as_str()) {
            problems.push(format!("two rules have the id {}; both apply", rule.id));
        }
    }
    for named in config.guard.disable.iter().chain(config.guard.except.keys()).map(|ids| ids.0.as_str()) {
        if builtin::LOCKED.contains(&named) {
            problems.push(format!("[guard] names the rule {named}, which can't be turned off or narrowed"));
        } else if !ids.iter().any(|id| pattern::name_matches(named, id)) {
            problems.push(format!("[guard] names {named}, but no rule has that id; see `tenter rules`"));
        }
    }
    problems
}

/// A call that runs one command line.
pub fn shell_call(command: &str) -> ToolCall {
    tool_call(String::new(), "shell".to_owned(), json!({"command": command}))
}

fn failed_examples(rule: &Rule, scene: &Scene) -> Vec<String> {
    let active = Active::bare(rule);
    let applies = |example: &Example| {
        let call = call_of(example);
        let changes = || rule.rewrite.is_none() || rewrite::apply(&active, scene, &call) != Ok(None);
        !matching::hits(&active, &Subjects::of(&call, scene)).is_empty() && changes()
    };
    let missed =
        rule.examples.matching.iter().filter(|example| !applies(example)).map(|example| ("match", example));
    let caught =
        rule.examples.passing.iter().filter(|example| applies(example)).map(|example| ("pass", example));
    missed
        .chain(caught)
        .map(|(verb, example)| format!("rule {} should {verb} {}, but does not", rule.id, json!(example)))
        .collect()
}

/// Its tool and input are read as those of a real call are.
fn call_of(example: &Example) -> ToolCall {
    match example {
        Example::Command(command) => shell_call(command),
        Example::Call { tool, path, input } => {
            let input = input.clone().unwrap_or_else(|| json!({"path": path}));
            let call = tool_call(String::new(), tool.clone(), input);
            ToolCall { paths: path.clone().map_or(call.paths, |path| vec![path]), ..call }
        }
    }
}
