//! Verdicts that ask the disk what a command would lose, in a small repository and a large one.

use std::fs;

use crate::{hooks::hook, measure::median, report::Report, support::Sandbox};

/// Each with whether it is stopped. One file is edited, and one is not in git.
const COMMANDS: [(&str, bool); 6] = [
    ("rm -rf part-3", false),
    ("rm -rf part-0", true),
    ("git checkout -- part-0/0.txt", true),
    ("git reset --hard", true),
    ("git clean -fd", true),
    ("rm -rf *", true),
];

pub fn run(report: &mut Report) {
    let repositories = [500, 50_000].map(repository);
    report.table("Verdicts that ask the disk", &["command", "500 files", "50,000 files", "target"]);
    for (command, is_stopped) in COMMANDS {
        let [small, large] = repositories.each_ref().map(|sandbox| {
            report.cell(median(21, |_| {
                let (elapsed, reply) = hook(sandbox, &sandbox.session("guarded").shell_call(command));
                assert_eq!(reply.contains("reason"), is_stopped, "{command}: {reply}");
                elapsed
            }))
        });
        report.row(&[&format!("`{command}`"), &small, &large, "≤ 3 N"]);
    }
}

fn repository(files: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for file in 0..files {
        let folder = sandbox.project.join(format!("part-{}", file / 50));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(format!("{file}.txt")), (file % 100).to_string()).unwrap();
    }
    // git reads again each file that is no older than its index.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    for command in ["init -q", "add .", "-c gc.auto=0 commit -qm first"] {
        sandbox.git(&sandbox.project, command);
    }
    fs::write(sandbox.project.join("part-0/0.txt"), "edited").unwrap();
    fs::write(sandbox.project.join("part-1/draft.txt"), "a day's work").unwrap();
    sandbox
}
