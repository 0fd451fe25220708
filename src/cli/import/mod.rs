mod progress;
mod wait;

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::import::{self, Importer};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Add your agents' past sessions, a JSONL file or an export
    Import {
        paths: Vec<PathBuf>,
        /// Return only once everything is embedded
        #[arg(long)]
        wait: bool,
    },
    /// Print the project's memories as JSONL that `import` reads
    Export {
        /// All projects, and the global notes
        #[arg(long)]
        all: bool,
    },
}

impl Command {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        match self {
            Self::Import { paths, wait } => {
                let Context { link, home, config, .. } = context;
                let mut importer =
                    Importer::new(link, home, config, context.project(), context.folder_is_explicit);
                for path in paths {
                    let name = path.display().to_string();
                    if name == "-" {
                        importer.read_lines("stdin", io::stdin().lock())?;
                    } else {
                        importer
                            .read_lines(&name, BufReader::new(File::open(&path).context(name.clone())?))?;
                    }
                }
                let report = importer.finish()?;
                for problem in &report.problems {
                    eprintln!("tenter: {}", crate::text::printable(problem));
                }
                context.print(&report, ToString::to_string)?;
                if wait {
                    wait::until_embedded(context)?;
                }
                Ok(if report.is_all_problems() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
            }
            Self::Export { all } => {
                let mut output = BufWriter::new(io::stdout().lock());
                if all {
                    import::export_all(&context.link, &mut output)?;
                } else {
                    import::export_project(&context.link, context.project(), &mut output)?;
                }
                output.flush()?;
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}
