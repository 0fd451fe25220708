use std::{fs, path::PathBuf};

use anyhow::{Context as _, Result, bail, ensure};

use super::{past, progress::Progress, tell, wait};
use crate::{
    agents::transcripts::files_in,
    base::access,
    doors::{
        cli::context::{Context, Reported},
        import::{self, Report, Target},
    },
};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// Transcripts, exports, or JSONL of {"text","source"?,"session"?,"time"?}: files, folders, or - for stdin
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Return only once everything is embedded
    #[arg(long)]
    wait: bool,
    /// Import the sessions that are found without asking
    #[arg(long, short)]
    yes: bool,
    /// Also bring back the memories of an export that were forgotten here since
    #[arg(long)]
    restore_forgotten: bool,
}

pub fn import(context: &Context, Arguments { paths, wait, yes, restore_forgotten }: Arguments) -> Result<()> {
    let Context { home, config, link, .. } = context;
    if let Some(problem) = config.problem.as_ref().filter(|_| config.projects_unreadable) {
        bail!("memory is off until the [[project]] entries can be read: {problem}");
    }
    let target = Target {
        home,
        config,
        project: context.project(),
        overrides: context.folder_is_explicit,
        restore_forgotten,
    };
    if target.overrides || access::is_off_by_env() {
        target.check()?;
    }
    let files = if paths.is_empty() { past::choose(&target, yes)? } else { expand(paths)? };

    let total = files.iter().filter_map(|file| fs::metadata(file).ok()).map(|file| file.len()).sum();
    let (mut progress, mut done) = (Progress::new("Importing"), 0);
    let report = import::import(link, &target, &files, &mut move |length| {
        done += length as u64;
        progress.show(done, total);
    })?;

    report.problems.iter().for_each(|problem| tell(&format!("tenter: {problem}")));
    context.print(&report, |report| summary(report, &target))?;
    if wait {
        wait::until_embedded(context)?;
    }
    if report.failed > 0 || report.is_all_problems() { Err(Reported.into()) } else { Ok(()) }
}

/// Replaces each folder with its files. A wrong path stops the import before it starts.
fn expand(paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let name = path.display().to_string();
        if name != "-" && fs::metadata(&path).with_context(|| name.clone())?.is_dir() {
            let before = files.len();
            files.extend(
                files_in(&path)
                    .filter_map(|file| file.map_err(|error| tell(&format!("tenter: {error}"))).ok()),
            );
            ensure!(files.len() > before, "{name} holds no transcripts or .jsonl files");
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

/// Says where sessions went if that is not here, since `tenter list` will not show them.
fn summary(report: &Report, target: &Target<'_>) -> String {
    let here = target.project.root.to_string_lossy();
    match Vec::from_iter(&report.projects)[..] {
        [] => report.to_string(),
        [only] if *only == here => report.to_string(),
        [only] => {
            format!("{report}\nFiled under {only}, where the work was done. `--project DIR` picks another.")
        }
        ref several => format!(
            "{report}\nFiled under {} projects, where the work was done. `tenter list --all` shows them.",
            several.len()
        ),
    }
}
