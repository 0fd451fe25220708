//! Many processes sharing one store.

mod dying;
mod faults;
mod hand_over;
#[cfg(target_os = "linux")]
mod slow_disk;
mod socket;
mod starting;

use serde_json::Value;

use crate::support::Sandbox;

/// The texts of the project's memories, sorted.
fn texts(sandbox: &Sandbox) -> Vec<String> {
    let mut texts: Vec<_> =
        sandbox.export().iter().map(|memory| memory["text"].as_str().unwrap().to_owned()).collect();
    texts.sort();
    texts
}

/// Sends one turn through one-shot hooks.
fn hook_turn(sandbox: &Sandbox, session: &str, prompt: &str, answer: &str) -> [Value; 2] {
    let session = sandbox.session(session);
    [session.prompt(prompt), session.answer(answer)].map(|payload| sandbox.hook("cline", &payload))
}
