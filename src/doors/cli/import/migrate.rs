//! `tenter migrate`: from the embedded store to a database.

use anyhow::{Context as _, Result, ensure};
use serde_json::json;

use super::progress::Progress;
use crate::{
    base::{config::Home, text::counted},
    doors::{cli::context::Context, gateway::tokens::Tokens, import::Report, shell_author},
    memory::{
        backend::{embedded, postgres},
        transfer,
    },
    protocol::{Author, Operation, Request, Scope},
    runtime::{link::Link, owner::OwnerLock},
};

pub fn migrate(context: &Context) -> Result<()> {
    let url = context
        .home
        .database
        .as_ref()
        .context("set TENTER_DATABASE_URL to the database that should get this store")?;
    let home = &Home { database: None, ..context.home.clone() };
    ensure!(
        shell_author() == Author::Person,
        "only the user can move the whole store, at their own terminal"
    );
    ensure!(embedded::exists(&home.state), "{} holds no store to move", home.state.display());
    let database = postgres::open_records(&url.0)?;

    let _lock = take_store(home)?;
    let (store, _) = embedded::open(&home.state)?;
    let mut progress = Progress::new("Copying");
    let copied = transfer(home, &*store, &*database, move |done, total| progress.show(done, total));
    store.close();
    let mut report = Report::default();
    report.count(copied?);
    let tokens = Tokens::Files(home).copy_to(Tokens::Database(&*database))?;

    let Report { added, known, forgotten, .. } = report;
    context.print(&json!({ "added": added, "known": known, "forgotten": forgotten, "tokens": tokens }), |_| {
        let (tokens, state) = (counted(tokens, "token", "tokens"), home.state.display());
        format!("{report} Copied {tokens}.\nThe store in {state} stays as it is, and `forget` on the database does not reach it.")
    })
}

/// Ends the owner, after it has applied its spool, and keeps the next one out.
fn take_store(home: &Home) -> Result<OwnerLock> {
    let link = Link::local(home.clone());
    if link.spool_usage().writes > 0 {
        link.send(Request::new(Operation::Stats {}, Scope::everything()))?;
    }
    loop {
        match OwnerLock::try_take(home)? {
            Some(lock) => return Ok(lock),
            None => _ = link.local.stop()?,
        }
    }
}
