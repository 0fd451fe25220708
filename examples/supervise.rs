//! Asks a worker about a shell command: `cargo run --example supervise -- 'rm -rf ~' tenter worker`.

use std::{env, error::Error, process::Command, time::Duration};

use serde_json::json;
use tenter::supervisor::Supervisor;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [shell_command, program, rest @ ..] = arguments.as_slice() else {
        return Err("usage: supervise SHELL_COMMAND WORKER [ARGUMENT…]".into());
    };
    let worker = || {
        let mut command = Command::new(program);
        command.args(rest);
        command
    };
    // `tenter worker` also answers a bare payload, so it can be its own fallback.
    let supervisor = Supervisor::builder(worker()).timeout(Duration::from_secs(2)).fallback(worker()).build();

    let payload = json!({
        "hookName": "tool_call",
        "taskId": "example",
        "workspaceRoots": [env::current_dir()?],
        "tool_call": {"id": "1", "name": "run_commands", "input": {"commands": [shell_command]}},
    });
    let response = supervisor.event(&payload).await;
    supervisor.shutdown().await;

    let response = response?;
    println!("{} (route: {:?})", json!(response.control), response.route);
    Ok(())
}
