use std::{
    net::SocketAddr,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context as _, Result};

use crate::{
    base::config::{DatabaseUrl, Home},
    doors::{
        cli::context::{Context, tell},
        gateway::{self, Database, Server, Serving, Store},
    },
    runtime::{link::Link, owner::Ending},
};

/// How long the requests of this machine's own sessions get to finish, if the gateway is their owner.
const HAND_OVER_WAIT: Duration = Duration::from_millis(1200);

/// Runs the gateway until a signal ends the process.
pub fn serve(context: &Context, address: SocketAddr) -> Result<()> {
    let home = &context.home;
    let threads = home.database.as_ref().map(|_| Database::THREADS);
    let server = Server::bind(address, threads).with_context(|| format!("can't listen on {address}"))?;
    let (serving, listing) = Serving::announce(home, format!("http://{}", server.address))
        .with_context(|| format!("can't use {}", home.state.display()))?;
    // With TENTER_URL in its own environment, it would otherwise forward to itself.
    let link = Link::local(home.clone());
    let store = match &home.database {
        Some(url) => Store::Database(keep_database(home, url)?),
        None => {
            link.offer_to_own(true);
            Store::Embedded(Arc::new(home.clone()), link.clone())
        }
    };
    context.print(&serving, |serving| format!("Listening on {}", serving.url))?;
    if !address.ip().is_loopback() {
        tell("This is plain HTTP. Unless you trust the network, put a TLS proxy in front.");
    }
    server.run(&link, gateway::routes(store));
    drop(listing);
    // Other threads still use the model, which must not be torn down under them.
    link.local.give_up_role(Ending::Exit(Instant::now() + HAND_OVER_WAIT), || signal_hook::low_level::exit(0))
}

/// A refusal ends the process, whether it comes now or when a database that was down first answers.
fn keep_database(home: &Home, url: &DatabaseUrl) -> Result<Arc<Database>> {
    let database = Arc::new(Database::open(home, url, tell)?);
    let kept = database.clone();
    thread::spawn(move || {
        tell(&format!("tenter: {}", kept.keep()));
        signal_hook::low_level::exit(1)
    });
    Ok(database)
}
