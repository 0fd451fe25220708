//! `serve` and `stop`.

use std::{net::SocketAddr, thread, time::Instant};

use anyhow::{Context as _, Result, bail};
use serde_json::json;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    iterator::Signals,
};

use super::context::{Context, tell};
use crate::{
    doors::gateway::{self, Serving},
    runtime::owner::{self, Ending, Owner, OwnerLock, Tenure},
};

/// What the owner is, for a reader who does not know that word yet.
pub const OWNER: &str = "the background process that holds the store";

#[derive(Debug, clap::Args)]
pub struct Serve {
    /// Be a gateway for other hosts, on PORT (loopback) or HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = gateway::listen_address)]
    http: Option<SocketAddr>,
    /// Set by tenter when it starts an owner itself.
    #[arg(long = "as", hide = true)]
    tenure: Option<Tenure>,
}

impl Serve {
    pub fn run(self, context: &Context) -> Result<()> {
        owner::this_build();
        if let Some(address) = self.http {
            return super::gateway::serve(context, address);
        }
        let home = &context.home;
        let mut signals = Signals::new([SIGTERM, SIGINT, SIGHUP])?;
        let lock = match self.tenure {
            Some(_) => owner::adopt_lock(home)?,
            None => take_lock(context)?,
        };
        let owner = Owner::start(home, lock, self.tenure.unwrap_or(Tenure::Foreground))
            .inspect_err(|error| tracing::error!(%error, "can't bind the owner's socket"))
            .context("can't bind the owner's socket")?;
        if self.tenure.is_none() {
            tell(&format!("Serving {} until `tenter stop` or Ctrl-C.", home.state.display()));
        }
        let endings = owner.endings.clone();
        thread::spawn(move || signals.forever().for_each(|_| _ = endings.send(Ending::Exit(Instant::now()))));
        owner.wait();
        // Other threads still use the model, which must not be torn down under them.
        signal_hook::low_level::exit(0)
    }
}

pub fn stop(context: &Context) -> Result<()> {
    let stopped = context.link.local.stop()?;
    let gateways = gateway::running(&context.home);
    let mut report = match stopped {
        Some(pid) => format!("Stopped the owner (pid {pid}), {OWNER}."),
        None => format!("No owner ({OWNER}) is running."),
    };
    report.extend(gateways.iter().map(|Serving { pid, url }| {
        format!("\nThe gateway on {url} goes on, and opens the store again for its next request. `kill {pid}` ends it.")
    }));
    context.print(&json!({ "stopped_pid": stopped, "serving": gateways }), |_| report)
}

fn take_lock(context: &Context) -> Result<OwnerLock> {
    loop {
        let taken = OwnerLock::try_take(&context.home);
        if let Some(lock) = taken.with_context(|| format!("can't use {}", context.home.state.display()))? {
            return Ok(lock);
        }
        // With no owner behind it, the lock was only being looked at.
        if let Some(owner) = context.link.local.status()? {
            bail!("an owner is running already (pid {}); `tenter stop` ends it", owner.pid);
        }
    }
}
