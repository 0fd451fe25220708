use std::{thread, time::Duration};

use anyhow::{Result, bail};

use super::progress::Progress;
use crate::{
    cli::context::Context,
    protocol::{ModelState, Operation, Stats},
};

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Returns once no memory waits to be embedded, or fails if none can be.
pub fn until_embedded(context: &Context) -> Result<()> {
    let mut progress = Progress::new("Embedding");
    let (mut total, mut pause) = (0, Duration::from_millis(5));
    loop {
        let stats: Stats = context.ask(Operation::Stats {})?;
        if stats.backlog == 0 {
            return Ok(());
        }
        if let ModelState::Unavailable(reason) = stats.model_state {
            bail!("the memories are stored and found by keywords, but can't be embedded yet: {reason}");
        }
        total = stats.backlog.max(total);
        progress.show(total - stats.backlog, total);
        thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
