use std::{
    env,
    io::{self, BufRead, IsTerminal, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result, ensure};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    access::{self, Access},
    config::{Config, Home},
    link::Link,
    project,
    protocol::{Author, Operation, Project, Request, Scope},
};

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

    /// Asks about this folder's project, as the user.
    pub fn ask<T: DeserializeOwned>(&self, operation: Operation) -> Result<T> {
        Ok(self.link.ask(Request { operation, scope: Scope::of(self.project(), Author::Person) })?)
    }

    /// Prints `data` as JSON under `--json`, and else as `readable` writes it.
    pub fn print<T: Serialize>(&self, data: &T, readable: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { write_line(&serde_json::to_string(data)?) } else { say(&readable(data)) }
    }
}

/// Prints a line for a person. Stored text in it can't steer the terminal.
pub fn say(text: &str) -> Result<()> {
    write_line(&crate::text::printable(text.trim_end()))
}

/// Unlike `println!`, this does not panic on a closed pipe.
fn write_line(line: &str) -> Result<()> {
    Ok(writeln!(io::stdout().lock(), "{line}")?)
}

/// Asks a yes-or-no question at the terminal. Without a terminal it fails, and names `--yes`.
pub fn confirm(question: &str) -> Result<bool> {
    ensure!(io::stdin().is_terminal(), "{question} There is no terminal to ask at; pass --yes to go ahead");
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    io::stdin().lock().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
