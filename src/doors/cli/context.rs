use std::{
    env,
    io::{self, IsTerminal, Read, Write},
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result, ensure};
use jiff::{Timestamp, tz::TimeZone};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    base::{
        access::{self, Access},
        config::{Config, Home},
        project,
        text::printable,
    },
    doors::shell_author,
    protocol::{Author, Operation, Project, Request, Scope},
    runtime::link::Link,
};

/// Ends a command with status 1, once it has said what is wrong in its own way.
#[derive(Debug, thiserror::Error)]
#[error("the command failed")]
pub struct Reported;

/// What every command starts from.
pub struct Context {
    pub home: Home,
    pub config: Config,
    /// `--project`, or the current folder. Absolute.
    pub folder: PathBuf,
    /// Whether `--project` was given.
    pub folder_is_explicit: bool,
    pub json: bool,
    pub link: Link,
}

impl Context {
    pub fn new(home: Home, project: Option<&Path>, json: bool) -> Result<Self> {
        let folder = match project {
            Some(folder) => {
                folder.canonicalize().with_context(|| format!("--project {}", folder.display()))?
            }
            None => env::current_dir().context("the current folder is gone; change to another")?,
        };
        ensure!(folder.is_dir(), "--project {} is not a folder", folder.display());
        let config = Config::load(&home.config_file);
        let link = Link::new(home.clone());
        Ok(Self { home, config, folder, folder_is_explicit: project.is_some(), json, link })
    }

    pub fn project(&self) -> Project {
        project::identify(&self.folder)
    }

    pub fn access(&self) -> Access {
        access::decide(&self.home, &self.config, &self.project(), None)
    }

    pub fn permit(&self, operation: &Operation) -> Result<()> {
        Ok(access::permit_user(&self.home, &self.config, &self.project(), operation)?)
    }

    /// This folder's project, for whoever runs the command.
    pub fn scope(&self) -> Scope {
        Scope::of(self.project(), shell_author())
    }

    /// Asks about this folder's project.
    pub fn ask<T: DeserializeOwned>(&self, operation: Operation) -> Result<T> {
        Ok(self.link.ask(Request::new(operation, self.scope()))?)
    }

    /// The notice is given only once, so it is kept for a person and not spent on an agent's shell.
    pub fn tell_newcomer(&self) {
        let newcomer = self.link.newcomer().filter(|_| shell_author() == Author::Person);
        newcomer.and_then(|newcomer| newcomer.take_notice()).inspect(|notice| tell(notice));
    }

    /// Points a reader to another command. A script that asked for JSON has no use for that.
    pub fn hint(&self, text: &str) {
        if !self.json {
            tell(text);
        }
    }

    /// Prints `data` as JSON under `--json`, and else as `readable` writes it.
    pub fn print<T: Serialize>(&self, data: &T, readable: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { write_line(&serde_json::to_string(data)?) } else { say(&readable(data)) }
    }
}

/// Prints a line for a person. Stored text in it can't steer the terminal.
pub fn say(text: &str) -> Result<()> {
    write_line(&printable(text.trim_end()))
}

/// Tells the user something beside the result, which alone goes to stdout.
pub fn tell(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn local(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

/// Unlike `println!`, this does not panic on a closed pipe.
fn write_line(line: &str) -> Result<()> {
    Ok(writeln!(io::stdout().lock(), "{line}")?)
}

/// Reads `what` from stdin, and stops as soon as it is too long.
pub fn read_stdin(what: &str, most_bytes: usize) -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin().take(most_bytes as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= most_bytes, "{what} holds at most {} MiB; split it", most_bytes >> 20);
    let text = String::from_utf8(bytes).ok().with_context(|| format!("{what} must be UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Asks a yes-or-no question. Without a terminal it takes an answer that is piped in, or else names `--yes`.
pub fn confirm(question: &str) -> Result<bool> {
    let read_line = || io::stdin().lines().next().and_then(Result::ok);
    let answer = if io::stdin().is_terminal() {
        eprint!("{question} [y/N] ");
        read_line().unwrap_or_default()
    } else {
        // A script's stdin may be a pipe that nobody ever writes to.
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(read_line()));
        let piped = receiver.recv_timeout(PIPED_ANSWER_WAIT).ok().flatten();
        piped.with_context(|| format!("{question} There is no terminal to ask at; pass --yes to go ahead"))?
    };
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

const PIPED_ANSWER_WAIT: Duration = Duration::from_secs(2);
