//! Filled stores to measure on.

use std::{env, fs, path::Path, thread, time::Duration};

use tenter::internal::generate_vectors;

use crate::{
    corpus,
    history::History,
    support::{Sandbox, stdout_of},
};

/// The first memories, which the prompts are about, are really embedded. The rest get generated, clustered vectors.
const EMBEDDED: usize = 1000;

/// One project of that size, with its owner running and at rest.
pub fn with_memories(count: usize) -> Sandbox {
    filled(&format!("memories-{count}"), Sandbox::new, |sandbox| {
        import(sandbox, &sandbox.project, &corpus::jsonl(0..EMBEDDED), true);
        if count > EMBEDDED {
            import(sandbox, &sandbox.project, &corpus::jsonl(EMBEDDED..count), false);
        }
    })
}

/// One project of the lines in `TENTER_BENCH_MEMORIES`, if that is set. All are really embedded.
pub fn with_real_memories() -> Option<Sandbox> {
    let file = env::var_os("TENTER_BENCH_MEMORIES")?;
    Some(filled("real-memories", Sandbox::new, |sandbox| {
        import(sandbox, &sandbox.project, &fs::read_to_string(file).unwrap(), true);
    }))
}

/// A history's stored turns, after `others` memories: the real ones if there are any.
pub fn with_history(history: &History, others: usize) -> Sandbox {
    let base = || match others {
        0 => Sandbox::new(),
        _ => with_real_memories().unwrap_or_else(|| with_memories(others)),
    };
    filled(&format!("{}-history-{others}", history.name), base, |sandbox| {
        import(sandbox, &sandbox.project, &history.jsonl(), true);
    })
}

/// A project of 1,000 memories, among others of 200 each.
pub fn with_projects(count: usize) -> Sandbox {
    filled(&format!("projects-{count}"), Sandbox::new, |sandbox| {
        import(sandbox, &sandbox.project, &corpus::jsonl(0..EMBEDDED), true);
        for other in 1..count {
            let memories = corpus::jsonl(other * 1000..other * 1000 + 200);
            import(sandbox, &sandbox.folder(&format!("other-{other}")), &memories, false);
        }
    })
}

/// Waits until the owner has its model and the project's index loaded, and has no background work.
pub fn settle(sandbox: &Sandbox) {
    sandbox.run(&["recall", "warm"]);
    wait_for_rest(sandbox);
}

pub fn wait_for_rest(sandbox: &Sandbox) {
    wait_for(sandbox, |store| store["indexing"] == false && store["backlog"] == 0);
}

/// Building the largest store takes minutes, so a copy of each is kept in the target folder.
fn filled(name: &str, base: impl FnOnce() -> Sandbox, fill: impl FnOnce(&Sandbox)) -> Sandbox {
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let sandbox = if kept.exists() { Sandbox::new() } else { base() };
    // By its remote, the project is the same one in every sandbox.
    sandbox.git(&sandbox.project, "init -q");
    sandbox.git(&sandbox.project, "config remote.origin.url https://example.com/acme/shop");
    let copy = |from: &Path, to: &Path| {
        stdout_of(sandbox.program("cp").arg("-a").args([from, to]).output().unwrap())
    };
    if kept.exists() {
        copy(&kept, &sandbox.home);
    } else {
        fill(&sandbox);
        wait_for(&sandbox, |store| store["indexing"] == false);
        sandbox.run(&["stop"]);
        let seeds: Vec<_> = (0..EMBEDDED).map(corpus::memory).collect();
        let seeds: Vec<_> = seeds.iter().map(String::as_str).collect();
        generate_vectors(&sandbox.home.join("search"), &sandbox.models, &seeds).unwrap();
        settle(&sandbox);
        sandbox.run(&["stop"]);
        copy(&sandbox.home, &kept);
    }
    settle(&sandbox);
    sandbox
}

fn import(sandbox: &Sandbox, project: &Path, jsonl: &str, embed: bool) {
    let file = sandbox.root.join("memories.jsonl");
    fs::write(&file, jsonl).unwrap();
    let mut import = sandbox.command(&["import"]);
    stdout_of(import.arg(&file).args(embed.then_some("--wait")).current_dir(project).output().unwrap());
}

fn wait_for(sandbox: &Sandbox, holds: impl Fn(&serde_json::Value) -> bool) {
    while !holds(&sandbox.json(&["status"])["store"]) {
        thread::sleep(Duration::from_millis(25));
    }
}
