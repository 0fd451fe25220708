//! `status`: what runs and what is stored. It starts an owner only to reach a database.

use std::path::PathBuf;

use anyhow::Result;
use indicatif::HumanBytes;
use serde::Serialize;

use super::{context::Context, owner::OWNER};
use crate::{
    base::{
        access::{self, Access},
        text::counted,
    },
    doors::gateway::{self, Serving},
    hooks::HookStatus,
    protocol::{ModelState, Operation, Stats, VERSION},
    runtime::{
        link::http::Newcomer,
        owner::{self, Crashes, OwnerLock},
        spool,
    },
};

#[derive(Debug, Serialize)]
struct Status {
    version: &'static str,
    home: PathBuf,
    owner_pid: Option<u32>,
    owner_version: Option<String>,
    socket: Option<PathBuf>,
    /// The URL of the gateway that this process uses in place of an owner.
    gateway: Option<String>,
    /// The address of the database in `TENTER_DATABASE_URL`.
    database: Option<String>,
    /// The gateways that run on this home.
    serving: Vec<Serving>,
    project: String,
    memory: Access,
    /// Why memory is not on.
    memory_limited_by: Option<String>,
    /// Without an owner, as the last one left them, and `memories` covers all projects.
    store: Option<Stats>,
    /// Whether this machine has memories that its gateway lacks.
    left_behind: bool,
    spool: spool::Usage,
    hooks: Vec<HookStatus>,
    problems: Vec<String>,
}

impl Status {
    /// Whether others change the store too, so that what the last owner left says nothing.
    fn is_remote(&self) -> bool {
        self.gateway.is_some() || self.database.is_some()
    }
}

pub fn run(context: &Context) -> Result<()> {
    context.print(&gather(context), describe)
}

fn gather(context: &Context) -> Status {
    let mut status = Status {
        version: VERSION,
        home: context.home.state.clone(),
        owner_pid: None,
        owner_version: None,
        socket: None,
        gateway: context.link.gateway().map(str::to_owned),
        database: context.home.database.as_ref().map(ToString::to_string),
        serving: gateway::running(&context.home),
        project: context.project().name,
        memory: context.access(),
        memory_limited_by: access::limit(&context.home, &context.config, &context.project()),
        store: None,
        left_behind: context.link.newcomer().is_some_and(|newcomer| newcomer.has_left_memories_behind()),
        spool: spool::Usage::default(),
        hooks: Vec::new(),
        problems: context.config.problem.iter().cloned().collect(),
    };
    let owner = context.link.local.status();
    if status.is_remote() || matches!(owner, Ok(Some(_))) {
        match context.ask(Operation::Stats {}) {
            Ok(stats) => status.store = Some(stats),
            Err(error) => status.problems.push(error.to_string()),
        }
    }
    match owner {
        Ok(Some(owner)) => {
            status.problems.extend(owner.store_problem);
            (status.owner_pid, status.owner_version) = (Some(owner.pid), Some(owner.version));
            (status.socket, status.hooks) = (Some(owner.socket), owner.hooks);
        }
        Ok(None) => {
            if !status.is_remote() {
                status.store = owner::last_stats(&context.home);
            }
            status.problems.extend(Crashes::repeated(&context.home).map(|crashes| crashes.describe()));
            status.problems.extend(owner::disk_problem(&context.home));
        }
        Err(refusal) => {
            status.owner_pid = OwnerLock::holder(&context.home);
            status.problems.push(refusal.error);
        }
    }
    status.problems.extend(status.store.iter().flat_map(|stats| stats.problems.clone()));
    status.spool = context.link.spool_usage();
    if status.spool.full {
        status.problems.push("the spool is full, so nothing new is being remembered".to_owned());
    }
    status.problems.extend(status.spool.set_aside_problem());
    status.problems.dedup();
    status
}

fn describe(status: &Status) -> String {
    let owner = match (status.owner_pid, &status.socket) {
        (Some(pid), Some(socket)) => format!("pid {pid}, on {}", socket.display()),
        (Some(pid), None) => format!("pid {pid}, not answering"),
        (None, _) => format!("none; {OWNER} starts when it is needed"),
    };
    let memory = match status.memory {
        Access::On => "on",
        Access::ReadOnly => "read-only",
        Access::Off => "off",
    };
    let cause = status.memory_limited_by.as_ref().map(|cause| format!(", by {cause}")).unwrap_or_default();
    let mut rows = vec![
        ("home", status.home.display().to_string()),
        status.gateway.clone().map_or(("owner", owner), |url| ("gateway", url)),
        ("project", format!("{} (memory is {memory}{cause})", status.project)),
    ];
    rows.extend(status.database.clone().map(|address| ("database", address)));
    rows.extend(status.serving.iter().map(|Serving { pid, url }| ("serving", format!("{url}, pid {pid}"))));
    if let Some(stats) = &status.store {
        let store = describe_store(stats, status.owner_pid.is_some() || status.is_remote());
        // A project's token is not told the figures of the whole store.
        let is_told =
            |name| status.gateway.is_none() || stats.disk_bytes > 0 || matches!(name, "memories" | "model");
        rows.extend(store.into_iter().filter(|&(name, _)| is_told(name)));
    }
    if status.left_behind {
        rows.push(("local", format!("{}; {}", Newcomer::NEWS, Newcomer::REMEDY)));
    }
    if status.spool.writes > 0 {
        let writes = counted(status.spool.writes, "write waits", "writes wait");
        rows.push(("spool", format!("{writes} ({})", HumanBytes(status.spool.bytes))));
    }
    rows.extend(status.hooks.iter().map(|hook| {
        let HookStatus { hook, calls, failures, mean_ms, last_error, .. } = hook;
        let error = last_error.as_ref().map(|error| format!("; last error: {error}")).unwrap_or_default();
        ("hook", format!("{hook}: {calls} calls, {failures} failed, {mean_ms:.1} ms each{error}"))
    }));
    rows.extend(status.problems.iter().map(|problem| ("problem", problem.clone())));
    rows.iter().map(|(name, value)| format!("{name:<9} {value}\n")).collect()
}

fn describe_store(stats: &Stats, is_live: bool) -> [(&'static str, String); 4] {
    let all = format!("{} in {}", stats.total_memories, counted(stats.projects, "project", "projects"));
    let memories = if is_live {
        format!("{} here, {all}", stats.memories)
    } else {
        format!("{all}, when the last owner left")
    };
    let state = match &stats.model_state {
        ModelState::Unavailable(why) => format!("unavailable: {why}"),
        _ if !is_live => "not loaded".to_owned(),
        ModelState::Loading => "loading".to_owned(),
        ModelState::Downloading => "downloading".to_owned(),
        ModelState::Ready => "ready".to_owned(),
    };
    let injections = counted(stats.injections, "time", "times");
    [
        ("memories", memories),
        ("disk", HumanBytes(stats.disk_bytes).to_string()),
        ("model", format!("{}, {state}; {} still to embed", stats.model, stats.backlog)),
        ("injected", format!("{injections}, {} of text", HumanBytes(stats.injected_bytes))),
    ]
}
