use anyhow::{Context as _, Result, ensure};

use crate::{
    doors::{
        cli::context::Context,
        import::{self, Target},
    },
    memory::backend::embedded,
    runtime::link::Link,
};

#[derive(Debug, clap::Args)]
pub struct Join {
    /// Those of all projects, and the global notes. The token must cover all projects
    #[arg(long)]
    all: bool,
    /// Also turns, lessons and imported lines
    #[arg(long)]
    history: bool,
}

impl Join {
    pub fn run(self, context: &Context) -> Result<()> {
        let Context { home, config, link, .. } = context;
        let newcomer =
            link.newcomer().context("set TENTER_URL and TENTER_TOKEN to the team's gateway first")?;
        ensure!(embedded::exists(&home.state), "this machine has no memories of its own to bring along");
        // Such a token would file every project that has no remote under its own.
        ensure!(
            !self.all || newcomer.covers_all,
            "--all needs a token that covers all projects; run this in each project instead"
        );
        let target =
            Target { home, config, project: context.project(), overrides: false, restore_forgotten: false };
        let report =
            import::bring_along(&Link::local(newcomer.home.clone()), link, &target, self.all, self.history)?;
        newcomer.mark_joined();
        let rest = if self.all {
            ""
        } else {
            " Other projects and the global notes stay here, unless you add --all."
        };
        context.print(&report, |report| format!("{report}\nThis machine keeps its copy.{rest}"))
    }
}
