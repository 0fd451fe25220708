//! Memory as tools for a model. `tenter mcp` serves them on stdio, and a gateway over HTTP.

mod input;
mod render;
mod session;
mod tools;

use std::path::Path;

use anyhow::Result;
use rmcp::{ServiceExt, service::ServerInitializeError};

use self::session::Session;
pub use self::tools::Tools;
use crate::base::config::Home;

/// Serves until stdin ends: the project of `folder`, unless that is not fixed and the session is in another.
pub fn serve(home: &Home, folder: &Path, is_fixed: bool) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let tools = Tools::Local(Session::new(home, folder, is_fixed));
        match tools.serve((input::mended_stdin(), tokio::io::stdout())).await {
            Ok(server) => Ok(server.waiting().await.map(drop)?),
            // A client may leave after `server/discover`, or before saying anything.
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    // A read of stdin, or a request to a frozen owner, may still block its thread.
    runtime.shutdown_background();
    served
}
