use std::{
    process::Command,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use serde::Serialize;
use serde_json::Value;
use tokio::{task::yield_now, time};

use super::{
    Error, Response, Route,
    process::{Activity, Process},
    tail::Tail,
};
use crate::protocol::{MAX_FRAME_BYTES, parse_json, to_line};

/// A command that is run once for each event: it reads a bare payload, prints a bare control and exits 0.
///
/// Printing nothing is the empty control. If stdout holds more than the control, the last line that starts
/// with `{` counts. Whatever the command leaves running in its process group is killed when it exits.
#[derive(Debug)]
pub struct OneShot {
    command: Mutex<tokio::process::Command>,
}

impl OneShot {
    /// The command's stdio and its process group are set at each run.
    pub fn new(command: Command) -> Self {
        Self { command: Mutex::new(command.into()) }
    }

    /// Runs the command. It is killed after `timeout`, or if this future is dropped.
    pub async fn event(&self, payload: &impl Serialize, timeout: Duration) -> Result<Response, Error> {
        let line = to_line(payload).map_err(Error::BadRequest)?;
        let tail = Tail::default();
        let mut process =
            Process::spawn(&mut self.command.lock().unwrap_or_else(PoisonError::into_inner), tail.clone())?;
        process.send(line);
        let stdout = time::timeout(timeout, read_to_exit(&mut process, &tail)).await;
        process.group.end().await;
        let stdout = stdout.map_err(|_| Error::Timeout { after: timeout, stderr: tail.text() })??;
        Response::new(printed_control(&stdout)?, Route::OneShot)
    }
}

async fn read_to_exit(process: &mut Process, tail: &Tail) -> Result<Vec<u8>, Error> {
    let mut stdout = Vec::new();
    while stdout.len() <= MAX_FRAME_BYTES {
        if process.unsent_bytes() == 0 {
            process.close_stdin();
        }
        match process.next(true).await {
            Activity::Stdout(bytes) => stdout.extend_from_slice(bytes),
            Activity::Stderr => yield_now().await,
            Activity::Progress => {}
            Activity::Ended(status) if status.success() => return Ok(stdout),
            Activity::Ended(status) => return Err(Error::Exited { status, stderr: tail.text() }),
        }
    }
    Err(Error::BadReply(format!("stdout is larger than {} MiB", MAX_FRAME_BYTES >> 20)))
}

fn printed_control(stdout: &[u8]) -> Result<Value, Error> {
    if stdout.trim_ascii().is_empty() {
        return Ok(Value::Null);
    }
    parse_json(stdout).or_else(|whole| {
        let last = stdout.rsplit(|&byte| byte == b'\n').find(|line| line.starts_with(b"{"));
        last.and_then(|line| parse_json(line).ok())
            .ok_or_else(|| Error::BadReply(format!("stdout holds no control: {whole}")))
    })
}
