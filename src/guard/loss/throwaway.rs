//! Places that are made to be thrown away: temporary repositories, test databases and local clusters.

use std::{env, path::Path};

use super::{Inquiry, earlier::real, git::Repository, kinds};
use crate::{
    base::{
        config::{Effect, Place},
        files,
        text::is_one_of,
    },
    guard::{
        pattern::name_matches,
        scene::Scene,
        shell::{
            Command, Host,
            options::{has, operands, values},
            path,
        },
        statements,
        target::Target,
    },
};

const LOCAL_CLUSTERS: &str =
    "kind|kind-*|k3d-*|minikube|docker-desktop|docker-for-desktop|rancher-desktop|orbstack|colima|microk8s";
/// The options of database clients whose value is not the database.
const CLIENT_OPTIONS: &str =
    "-c|-e|-f|-h|-p|-P|-U|-u|-v|-cmd|-init|--command|--execute|--eval|--host|--port|--user|--username";
const DATABASE_VARIABLES: &str = "DATABASE_URL|PGDATABASE|DB_NAME|DB_DATABASE|MYSQL_DATABASE";

/// A linked worktree is part of its repository, wherever it lies.
pub fn is_temporary(scene: &Scene, file: &str) -> bool {
    scene.place(&Target::new(Effect::Read, Host::Local, "/", file)) == Place::Temporary
        && Repository::around(scene, file).is_none_or(|repository| !repository.is_linked())
}

/// Whether the command works on nothing but such a database or cluster.
pub fn is_used_by(inquiry: Inquiry<'_>, command: &Command) -> bool {
    if is_one_of(&command.program, "kubectl|oc|helm|helmfile") {
        return cluster(inquiry, command).is_some_and(|name| name_matches(LOCAL_CLUSTERS, &name));
    }
    let is_throwaway = |name: &&str| {
        let name = name.split('?').next().unwrap_or_default();
        let is_scratch_file = || {
            let file = real(command, name.trim_start_matches("sqlite:///").trim_start_matches("file:"));
            name.contains('.')
                && (is_temporary(inquiry.scene, &file) || inquiry.scene.disk.is_made_by_session(&file))
        };
        kinds::is_throwaway(path::name(name)) || (!name.contains('@') && is_scratch_file())
    };
    let names = databases(command);
    // As in `docker exec test-db psql`, where the wrapper comes just before.
    let wrapper = inquiry.before.last().and_then(|subject| subject.command.as_ref());
    if let Some(wrapper) =
        wrapper.filter(|wrapper| command.host == Host::Container && wrapper.host == Host::Local)
    {
        let mut own = wrapper.args.iter().take_while(|arg| **arg != command.program);
        if own.any(|arg| !arg.contains(['=', '/']) && kinds::is_throwaway(arg)) {
            return true;
        }
    }
    !names.is_empty() && names.iter().all(is_throwaway)
}

/// The databases that it drops by name, or else the one that it opens.
fn databases(command: &Command) -> Vec<&str> {
    let args = &command.args[..];
    let statements = args.iter().chain(command.input.iter()).flat_map(|text| statements::split(text));
    let drops = statements
        .filter(|words| words.len() > 2 && words[..2].join(" ").eq_ignore_ascii_case("drop database"));
    let dropped = drops.filter_map(|words| {
        words[2..].iter().copied().find(|word| !is_one_of(&word.to_ascii_lowercase(), "if|exists"))
    });
    let words = operands(args, CLIENT_OPTIONS);
    let positional = match command.program.as_str() {
        "sqlite" | "sqlite3" | "litecli" | "duckdb" => Some(words.first().copied().unwrap_or(":memory:")),
        "psql" | "pgcli" | "mysql" | "mariadb" | "mycli" | "mongo" | "mongosh" | "dropdb" => {
            words.first().copied()
        }
        "mysqladmin" | "mariadb-admin" => words.last().copied(),
        _ => None,
    };
    let variables = command.env.iter().filter_map(|pair| pair.split_once('='));
    let sources: [Vec<&str>; 4] = [
        dropped.collect(),
        values(args, "-d|-D|--dbname|--database|--db").collect(),
        Vec::from_iter(positional),
        variables.filter(|(name, _)| is_one_of(name, DATABASE_VARIABLES)).map(|(_, value)| value).collect(),
    ];
    sources.into_iter().find(|names| !names.is_empty()).unwrap_or_default()
}

/// The name of the Kubernetes context that it uses.
fn cluster(inquiry: Inquiry<'_>, command: &Command) -> Option<String> {
    if let Some(name) = values(&command.args, "--context|--kube-context").last() {
        return Some(name.to_owned());
    }
    let has_own_config = has(&command.args, "--kubeconfig|--server|--cluster")
        || command.env.iter().any(|pair| pair.starts_with("KUBECONFIG="));
    if has_own_config || command.host != Host::Local {
        return None;
    }
    for before in inquiry.commands_before().rev() {
        match (before.program.as_str(), &operands(&before.args, "")[..]) {
            ("kubectl", ["config", "use-context", name]) | ("kubectx", [name]) => {
                return Some((*name).to_owned());
            }
            ("kubectl" | "helm" | "cd" | "echo", _) => {}
            // Any other program may choose a cluster, as a cloud's login does.
            _ => return None,
        }
    }
    let config = env::var("KUBECONFIG").unwrap_or_else(|_| format!("{}/.kube/config", inquiry.scene.home));
    let config = files::read_text(Path::new(&config), 1024 * 1024).ok()?;
    let name = config.lines().find_map(|line| line.strip_prefix("current-context:"))?;
    Some(name.trim_matches([' ', '"']).to_owned())
}
