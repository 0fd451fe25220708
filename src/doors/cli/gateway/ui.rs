use std::{
    io::Write,
    net::Ipv4Addr,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    thread,
};

use anyhow::{Context as _, Result};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::doors::{
    cli::context::{Context, tell},
    gateway::{Server, viewer::Viewer},
};

const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(Debug, clap::Args)]
pub struct Ui {
    /// Only print the address
    #[arg(long)]
    no_open: bool,
}

impl Ui {
    pub fn run(self, context: &Context) -> Result<()> {
        let server =
            Server::bind((Ipv4Addr::LOCALHOST, 0).into(), None).context("can't listen on loopback")?;
        let viewer = Viewer::new(context.home.clone(), context.link.clone(), context.project());
        let url = viewer.url(server.address);
        context.print(&json!({ "url": url }), |_| url.clone())?;
        tell("The viewer runs at this address until Ctrl-C. Keep the address to yourself.");
        let _forwarder = (!self.no_open).then(|| open_browser(context, &url)).transpose()?;
        server.run(&context.link, viewer.routes());
        Ok(())
    }
}

/// Any user can read a command line, so the browser is given a private file that leads on to the address.
fn open_browser(context: &Context, url: &str) -> Result<NamedTempFile> {
    let mut forwarder = NamedTempFile::with_suffix_in(".html", context.home.folder("viewer")?)?;
    write!(
        forwarder,
        r#"<!doctype html><meta http-equiv="refresh" content="0; url={url}"><a href="{url}">Open tenter</a>"#
    )?;
    let mut opener = Command::new(OPENER);
    opener.arg(forwarder.path()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, so that Ctrl-C here does not close the browser.
    opener.process_group(0);
    thread::spawn(move || {
        if !opener.status().is_ok_and(|status| status.success()) {
            tell(&format!("`{OPENER}` did not open a browser; open the address yourself."));
        }
    });
    Ok(forwarder)
}
