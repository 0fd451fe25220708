use anyhow::Result;
use serde_json::json;

use crate::{
    base::{access::shares_turns, project, text::one_line},
    doors::{
        cli::context::{Context, local, tell},
        gateway::tokens::{Grant, Tokens},
    },
    memory::backend::postgres,
    protocol::Project,
};

const MAX_NAME_CHARACTERS: usize = 60;

#[derive(Debug, clap::Args)]
pub struct Token {
    #[command(subcommand)]
    action: Option<Action>,
    /// The token can search and recall, and changes nothing
    #[arg(long)]
    read_only: bool,
    /// The token covers all projects and the global notes
    #[arg(long)]
    all: bool,
    /// The token covers the project of this git remote, in place of this folder's
    #[arg(long, value_name = "URL", conflicts_with = "all", value_parser = remote_project)]
    remote: Option<Project>,
    /// The token is for another machine of your own: it reads your turns, and writes as you
    #[arg(long)]
    me: bool,
    /// Who holds it. Tokens with the same name read and erase the same memories
    #[arg(long, value_parser = holder_name)]
    name: Option<String>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the tokens, without their secrets
    List,
    /// Revoke one token, at once
    Revoke {
        /// Its id or name in the list, or the token itself
        id: String,
    },
}

impl Token {
    pub fn run(self, context: &Context) -> Result<()> {
        let database =
            context.home.database.as_ref().map(|url| postgres::open_records(&url.0)).transpose()?;
        let tokens = database.as_deref().map_or(Tokens::Files(&context.home), Tokens::Database);
        match &self.action {
            None => self.create(context, tokens),
            Some(Action::List) => context.print(&tokens.list()?, |grants| table(grants)),
            Some(Action::Revoke { id }) => {
                let id = tokens.revoke(id)?;
                context.print(&json!({ "revoked": id }), |_| format!("Revoked the token {id}."))
            }
        }
    }

    fn create(self, context: &Context, tokens: Tokens<'_>) -> Result<()> {
        let project = (!self.all).then(|| self.remote.unwrap_or_else(|| context.project()));
        let (token, grant) = tokens.create(self.name, self.me, self.read_only, project)?;
        context.print(&json!({ "token": token, "id": grant.id }), |_| token.clone())?;
        let (id, access, coverage, turns) =
            (&grant.id, access(&grant), coverage(&grant), turns(context, &grant));
        tell(&format!(
            "Token {id} ({access}) reads the notes, lessons and imported lines of {coverage}, and {turns}."
        ));
        tell("It is not shown again.");
        if context.link.gateway().is_some() && context.home.database.is_none() {
            tell("It opens a gateway on this machine, which need not be the one in TENTER_URL.");
        }
        Ok(())
    }
}

fn table(grants: &[Grant]) -> String {
    if grants.is_empty() {
        return "There are no tokens. `tenter token` makes one.".to_owned();
    }
    let row = |grant: &Grant| {
        let day = local(grant.created, "%F");
        let holder = match (&grant.holder, &grant.name) {
            (Some(holder), _) => holder.clone(),
            (None, Some(name)) => format!("--me, {}", one_line(name, MAX_NAME_CHARACTERS)),
            (None, None) => "--me".to_owned(),
        };
        format!("{}  {day}  {:<10}  {}  ({holder})\n", grant.id, access(grant), coverage(grant))
    };
    grants.iter().map(row).collect()
}

fn remote_project(remote: &str) -> Result<Project, &'static str> {
    project::of_remote(remote).ok_or("write a remote's URL, or HOST/OWNER/REPOSITORY")
}

/// A name is shown to agents, beside its holder's notes.
fn holder_name(name: &str) -> Result<String, String> {
    if name.is_empty() || one_line(name, MAX_NAME_CHARACTERS) != name {
        return Err(format!(
            "a name is 1 to {MAX_NAME_CHARACTERS} printable characters, with single spaces between words"
        ));
    }
    Ok(name.to_owned())
}

fn turns(context: &Context, grant: &Grant) -> String {
    let own = match &grant.holder {
        Some(holder) => format!("only the turns recorded under the name {holder}"),
        None => "your own turns".to_owned(),
    };
    match &grant.project {
        Some(project) if shares_turns(&context.config, project) => {
            "everyone's turns, by `share_turns`".to_owned()
        }
        Some(_) => own,
        None => format!("{own}, unless a project sets `share_turns`"),
    }
}

fn access(grant: &Grant) -> &'static str {
    if grant.read_only { "read-only" } else { "read-write" }
}

fn coverage(grant: &Grant) -> String {
    grant.project.as_ref().map_or("all projects".to_owned(), |project| one_line(&project.name, 80))
}
