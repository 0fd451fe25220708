//! `tenter doctor`.

use std::{collections::BTreeSet, path::Path};

use anyhow::Result;
use semver::Version;
use serde::Serialize;

use super::check::{Check, Status};
use crate::{
    agents::{
        self,
        install::{
            self, Setup, Wiring,
            own_copy::{OwnCopy, version_of},
        },
    },
    doors::cli::{
        context::{Context, Reported, local},
        owner::OWNER,
    },
    guard, hooks,
    memory::recall::model_problem,
    protocol::{Agent, Author, Code, ModelState, Operation, Refusal, Request, Scope, Stats, VERSION},
    runtime::{
        link::http::Newcomer,
        owner::{OwnerStatus, disk_problem},
        spool::Usage,
    },
};

#[derive(Debug, Serialize)]
struct Report {
    ok: bool,
    checks: Vec<Check>,
}

pub fn run(context: &Context) -> Result<()> {
    let wirings = Agent::ALL.map(|agent| (agent, install::inspect(&context.home, agent, &context.folder)));
    let setups: Vec<&Setup> = wirings
        .iter()
        .filter_map(|(_, wiring)| if let Ok(Wiring::Wired(setup, _)) = wiring { Some(setup) } else { None })
        .collect();
    let mut checks = settings(context);
    let owner = context.link.local.status();
    checks.push(owner_check(&owner));
    checks.extend(hosted_hooks(context, owner.as_ref().ok().and_then(Option::as_ref)));
    for (agent, _) in wirings.iter().filter(|(_, wiring)| matches!(wiring, Ok(Wiring::Wired(..)))) {
        let shortfalls = context.config.hooks.iter().flat_map(|hook| hooks::shortfalls(hook, *agent));
        checks.extend(shortfalls.map(|(lack, remedy)| Check::note("hooks", lack, remedy)));
    }
    // Asking an owner that doesn't answer would only make the user wait.
    if owner.is_ok() && (setups.is_empty() || setups.iter().any(|setup| setup.has_memory())) {
        checks.extend(memory(context));
    }
    if context.link.newcomer().is_some_and(|newcomer| newcomer.has_left_memories_behind()) {
        checks.push(Check::note("gateway", Newcomer::NEWS, Newcomer::REMEDY));
    }
    checks.push(spool_check(context));
    let programs: BTreeSet<&Path> = setups.iter().map(|setup| Path::new(&setup.program)).collect();
    // One that is gone is reported with its agent.
    checks.extend(programs.into_iter().filter(|program| program.exists()).map(program_check));
    for (agent, wiring) in &wirings {
        checks.extend(agent_checks(context, *agent, wiring, !setups.is_empty()));
    }
    let report = Report { ok: checks.iter().all(|check| check.status != Status::Fail), checks };
    context.print(&report, |report| report.checks.iter().map(|check| format!("{check}\n")).collect())?;
    if report.ok { Ok(()) } else { Err(Reported.into()) }
}

fn settings(Context { home, config, folder, .. }: &Context) -> Vec<Check> {
    let file = home.config_file.display();
    let found = if home.config_file.exists() {
        file.to_string()
    } else {
        format!("the defaults; there is no {file}")
    };
    let mut checks =
        Check::each("config", config.problem.iter().cloned().collect(), &format!("edit {file}"), found);
    let remedy = "edit the rule, and try it with `tenter check`";
    checks.extend(Check::each(
        "rules",
        guard::problems(home, config, folder),
        remedy,
        "the guard's rules are sound",
    ));
    checks
}

fn owner_check(owner: &Result<Option<OwnerStatus>, Refusal>) -> Check {
    let restart = "run `tenter stop`; the next event starts the background process anew";
    match owner {
        Ok(Some(OwnerStatus { store_problem: Some(problem), .. })) => {
            Check::fail("owner", problem, format!("mend that, and {restart}"))
        }
        Ok(Some(OwnerStatus { pid, version, .. })) => {
            Check::ok("owner", format!("{OWNER} is pid {pid}, version {version}"))
        }
        Ok(None) => Check::ok("owner", format!("{OWNER} starts when it is needed")),
        Err(refusal) => Check::fail("owner", &refusal.error, restart),
    }
}

fn hosted_hooks(Context { home, config, folder, .. }: &Context, owner: Option<&OwnerStatus>) -> Vec<Check> {
    let remedy = format!("mend the hook, or its [[hook]] entry in {}", home.config_file.display());
    let problems = hooks::problems(config, folder);
    let mut checks: Vec<Check> =
        problems.into_iter().map(|problem| Check::fail("hooks", problem, &remedy)).collect();
    for status in owner.iter().flat_map(|owner| &owner.hooks) {
        let record = format!("{}: {} calls, {:.1} ms each", status.hook, status.calls, status.mean_ms);
        checks.push(match &status.last_error {
            Some(error) => {
                let detail = format!("{record}, {} failed, the last with: {error}", status.failures);
                Check::fail("hooks", detail, format!("{remedy}; `tenter stop` then clears this record"))
            }
            None => Check::ok("hooks", record),
        });
        let remedy = "accept that, or limit the hook with `agents`";
        checks.extend(
            status
                .unmet
                .iter()
                .map(|unmet| Check::note("hooks", format!("{}: {unmet}", status.hook), remedy)),
        );
    }
    if checks.is_empty() && !config.hooks.is_empty() {
        checks.push(Check::ok("hooks", format!("{} configured, not called yet", config.hooks.len())));
    }
    checks
}

fn memory(context: &Context) -> Vec<Check> {
    let gateway = context.link.gateway();
    // Before the owner starts, since that may begin to fetch the model.
    let local_problem = gateway
        .is_none()
        .then(|| model_problem(&context.home.models, context.config.model.as_deref()))
        .flatten();
    let request = Request::new(Operation::Stats {}, Scope::of(context.project(), Author::Person));
    let stats = context.link.ask::<Stats>(request);
    let mut checks = Vec::from_iter(model(local_problem, stats.as_ref().ok()));
    let name = if gateway.is_some() { "gateway" } else { "store" };
    let state = context.home.state.display();
    let store_remedy = match &context.home.database {
        Some(_) => "check TENTER_DATABASE_URL, and the database's own log".to_owned(),
        None => format!("check that {state} is yours and its disk has room, then run `tenter stop`"),
    };
    match stats {
        Ok(mut stats) => {
            stats.problems.extend(disk_problem(&context.home));
            let detail = format!("memories in this project: {}", stats.memories);
            checks.extend(Check::each(name, stats.problems, &store_remedy, detail));
        }
        Err(Refusal { code, error }) => {
            let remedy = match code {
                Code::Unauthorized | Code::Forbidden => {
                    "set TENTER_TOKEN to a token from `tenter token` on the gateway"
                }
                _ if gateway.is_some() => "check TENTER_URL, and that `tenter serve --http` runs there",
                _ => &store_remedy,
            };
            checks.push(Check::fail(name, error, remedy));
        }
    }
    checks
}

fn model(local_problem: Option<String>, stats: Option<&Stats>) -> Option<Check> {
    let remedy = "run `tenter install` while online, or set TENTER_MODEL_DIR to a folder that has the model";
    if let Some(problem) = local_problem {
        return Some(Check::fail("model", problem, remedy));
    }
    let Stats { model, model_state, backlog, .. } = stats?;
    Some(match model_state {
        ModelState::Unavailable(why) => {
            Check::fail("model", why, format!("{remedy}; then run `tenter stop`"))
        }
        ModelState::Downloading => Check::note("model", format!("{model} is being fetched"), "wait for it"),
        _ if *backlog > 0 => Check::ok("model", format!("{model}; memories still to embed: {backlog}")),
        _ => Check::ok("model", model),
    })
}

fn spool_check(context: &Context) -> Check {
    let remedy = "mend any failure above; the writes are stored once the store can be reached";
    let usage = context.link.spool_usage();
    if let Some(problem) = usage.set_aside_problem() {
        let remedy = "upgrade or restart tenter where the store is, and they are tried again";
        return Check::fail("spool", problem, remedy);
    }
    match usage {
        Usage { full: true, .. } => Check::fail("spool", "it is full, so new turns are not kept", remedy),
        Usage { writes: 0, .. } => Check::ok("spool", "no write is waiting"),
        Usage { writes, .. } => {
            Check::note("spool", format!("writes waiting for the store: {writes}"), remedy)
        }
    }
}

/// The binary that agents run, which need not be this one.
fn program_check(program: &Path) -> Check {
    let (name, shown, remedy) = ("program", program.display(), "run `tenter install`");
    let version = match version_of(program) {
        Ok(version) => version,
        Err(error) => return Check::fail(name, format!("{shown}: {error:#}"), remedy),
    };
    let found = format!("agents run {shown}, version {version}");
    if Version::parse(VERSION).is_ok_and(|ours| version < ours) {
        return Check::fail(name, format!("{found}, which is older than this {VERSION}"), remedy);
    }
    match OwnCopy::of_user().ok().filter(|copy| copy.program() == program).and_then(|copy| copy.package()) {
        Some(package) if package.exists() => {
            Check::ok(name, format!("{found}, a copy of {}", package.display()))
        }
        Some(_) => Check::note(
            name,
            format!("{found}, whose npm package is gone"),
            "it goes on working; to upgrade it, install the package again and run `tenter install`",
        ),
        None => Check::ok(name, found),
    }
}

/// An agent that is left out while others are wired is the user's choice.
fn agent_checks(context: &Context, agent: Agent, wiring: &Result<Wiring>, any_is_wired: bool) -> Vec<Check> {
    let (name, install) = (agent.name(), format!("run `tenter install {agent}`"));
    vec![match wiring {
        Err(error) => Check::fail(name, format!("{error:#}"), format!("mend that file, and {install}")),
        Ok(_) if !agents::is_present(agent) => Check::ok(name, "not found"),
        Ok(Wiring::None) if any_is_wired => Check::note(name, "not wired", install),
        Ok(Wiring::None) => Check::fail(name, "not wired", install),
        Ok(Wiring::Lost) => Check::fail(name, "not wired: its hooks have been removed", install),
        Ok(Wiring::Wired(setup, faults)) if faults.is_empty() => last_heard(context, agent, setup),
        Ok(Wiring::Wired(_, faults)) => {
            return faults.iter().map(|fault| Check::fail(name, &fault.problem, &fault.remedy)).collect();
        }
    }]
}

fn last_heard(context: &Context, agent: Agent, setup: &Setup) -> Check {
    let part = setup.flags().last().map(|part| format!(" ({part} only)")).unwrap_or_default();
    let wired = format!("wired{part}{}", if agents::facts(agent).needs_trust { " and trusted" } else { "" });
    let (name, remedy) = (agent.name(), format!("start a new {agent} session"));
    match agents::last_heard(&context.home, agent) {
        Some(time) => Check::ok(name, format!("{wired}; last heard from {}", local(time, "%F %R"))),
        None => Check::note(name, format!("{wired}; never heard from"), remedy),
    }
}
