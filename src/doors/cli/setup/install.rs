use anyhow::{Context as _, Result, ensure};

use super::report::{AgentReport, Report};
use crate::{
    agents::{
        self,
        install::{
            self, Part, Setup, Wiring,
            own_copy::{OwnCopy, packaged_binary},
        },
    },
    doors::cli::context::Context,
    memory::recall::fetch_model,
    protocol::Agent,
};

#[derive(Debug, clap::Args)]
pub struct Install {
    #[command(flatten)]
    selection: Selection,
    /// Install only memory, or only the guard
    #[arg(long, value_name = "PART")]
    only: Option<Part>,
}

#[derive(Debug, clap::Args)]
pub struct Selection {
    #[arg(value_name = "AGENT", help = format!("{} [default: all that are present]", Agent::choices()))]
    agents: Vec<Agent>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn install(context: &Context, Install { selection, only }: &Install) -> Result<()> {
    let chosen = selection.or(agents::is_present);
    let [others @ .., last] = Agent::ALL.map(|agent| agents::facts(agent).title);
    ensure!(
        !chosen.is_empty(),
        "found none of {} and {last}; name one, as in `tenter install {}`",
        others.join(", "),
        Agent::ALL[0]
    );
    let setup = Setup::for_this_binary(*only, context.config.hooks.clone())?;
    if let Some(binary) = packaged_binary().filter(|_| !selection.dry_run) {
        OwnCopy::of_user()?.take_from(&binary)?;
    }
    let mut report = rewire(context, &chosen, Some(&setup), selection.dry_run);
    let wired: Vec<Agent> =
        report.agents.iter().filter(|one| one.error.is_none()).map(|one| one.agent).collect();
    if !selection.dry_run && !wired.is_empty() {
        for &agent in &wired {
            if let Ok(Wiring::Wired(_, faults)) = install::inspect(&context.home, agent, &context.folder) {
                report.next.extend(
                    faults.iter().map(|fault| format!("For {agent}: {}; {}.", fault.remedy, fault.problem)),
                );
            }
        }
        if report.agents.iter().any(|one| !one.changes.is_empty()) {
            report.next.push("Restart any agent that is running.".to_owned());
        }
        if setup.has_memory() {
            report.model = Some(prepare_model(context));
            report.next.push("Run `tenter import` to make memories of your past sessions.".to_owned());
        }
    }
    report.print(context)
}

pub fn uninstall(context: &Context, selection: &Selection) -> Result<()> {
    let mut report = rewire(context, &selection.or(|_| true), None, selection.dry_run);
    if !selection.dry_run {
        for one in report.agents.iter().filter(|one| one.error.is_none()) {
            install::forget(&context.home, one.agent)?;
        }
        remove_unused_copy(context)?;
        if report.agents.iter().any(|one| !one.changes.is_empty()) {
            report.next.push("Restart any agent that is running.".to_owned());
            report.next.push(format!("Your memories stay in {}.", context.home.state.display()));
        }
    }
    report.print(context)
}

impl Selection {
    /// The agents that were named, or else those that `default` picks.
    fn or(&self, default: impl Fn(Agent) -> bool) -> Vec<Agent> {
        let is_chosen = |agent: &Agent| {
            if self.agents.is_empty() { default(*agent) } else { self.agents.contains(agent) }
        };
        Agent::ALL.into_iter().filter(is_chosen).collect()
    }
}

/// One agent's broken file does not hold up the others.
fn rewire(context: &Context, chosen: &[Agent], setup: Option<&Setup>, dry_run: bool) -> Report {
    let rewire_one = |&agent: &Agent| {
        let mut report = AgentReport { agent, changes: Vec::new(), error: None };
        let done = install::plan(&context.home, agent, setup).and_then(|changes| {
            for change in changes {
                if !dry_run {
                    change.apply(&context.home)?;
                }
                report.changes.push(change.into());
            }
            Ok(())
        });
        report.error = done.err().map(|error| format!("{error:#}"));
        report
    };
    let agents = chosen.iter().map(rewire_one).collect();
    Report { installs: setup.is_some(), dry_run, agents, model: None, next: Vec::new() }
}

fn remove_unused_copy(context: &Context) -> Result<()> {
    let copy = OwnCopy::of_user()?;
    let is_unwired =
        |agent| matches!(install::inspect(&context.home, agent, &context.folder), Ok(Wiring::None));
    if copy.package().is_some()
        && !install::has_receipts(&context.home)
        && Agent::ALL.into_iter().all(is_unwired)
    {
        copy.remove().with_context(|| format!("can't remove {}", copy.program().display()))?;
    }
    Ok(())
}

/// Being offline is no failure: recall works by keywords until the owner has fetched the model.
fn prepare_model(context: &Context) -> String {
    if context.link.gateway().is_some() {
        return "not needed here; the gateway has it".to_owned();
    }
    match fetch_model(&context.home.models, context.config.model.as_deref()) {
        Ok(()) => format!("ready in {}", context.home.models.display()),
        Err(error) => format!("not here yet, so recall goes by keywords for now: {error}"),
    }
}
