//! `tenter check` and `tenter rules`.

use serde_json::json;

use crate::support::{Sandbox, feed};

const MANUAL: &str = include_str!("../../../docs/rules.md");

#[test]
fn check_explains_and_logs_nothing() {
    let sandbox = Sandbox::new();
    let said = sandbox.run(&["check", "cd src && git reset --hard"]);
    assert!(
        said.starts_with("review\n") && said.contains("git.reset-hard") && said.contains("git stash"),
        "{said}"
    );
    assert!(MANUAL.contains(&said));
    assert_eq!(sandbox.run(&["check", "git status"]), "pass\n");
    assert!(sandbox.run(&["check", "echo 'open"]).contains("not valid bash"));
    let data = sandbox.json(&["check", "rm -rf ../x"]);
    assert_eq!(data["verdict"], "review");
    assert_eq!(data["findings"][0]["matched"], json!(sandbox.user.join("x")));
    assert_eq!(sandbox.json(&["verdicts", "-n", "1"]), json!([]));
}

#[test]
fn check_asks_for_quotes_and_bounds_its_input() {
    let sandbox = Sandbox::new();
    assert!(sandbox.fail(&["check", "git", "reset", "--hard"]).contains("tenter check 'git reset --hard'"));
    assert!(sandbox.run(&["check", "ls", "--json"]).starts_with('{'));
    let refused = feed(&mut sandbox.command(&["check", "-"]), &vec![b'a'; 17 << 20]);
    assert!(String::from_utf8_lossy(&refused.stderr).contains("at most 16 MiB"));
}

#[test]
fn every_example_holds_and_the_manual_lists_every_rule() {
    let sandbox = Sandbox::new();
    for rule in sandbox.json(&["rules"]).as_array().unwrap() {
        assert!(MANUAL.contains(&format!("`{}`", rule["id"].as_str().unwrap())), "{rule}");
    }
    let blocks: Vec<_> =
        MANUAL.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    sandbox.configure(&blocks.concat());
    assert!(sandbox.run(&["rules"]).contains("yours"));
}

#[test]
fn rules_reports_what_does_not_hold() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "[guard]\ndisable = ['git.rest-hard', 'tenter.allow']\n\
         [[rule]]\nid = 'mine'\nmatch.program = 'make'\nreason = 'No.'\nexamples = { match = ['cmake'], pass = ['make'] }",
    );
    let error = sandbox.fail(&["rules"]);
    for expected in
        ["mine should match \"cmake\"", "mine should pass \"make\"", "git.rest-hard", "can't be turned off"]
    {
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_example_with_a_tool_is_read_as_a_real_call() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        r#"[[rule]]
id = "mine"
match.paths = ".env"
reason = "No."
examples.match = [
  { tool = "Bash", input = { command = "cat .env" } },
  { tool = "read_file", input = { file_path = "api/.env" } },
  { tool = "mcp__files__open", path = ".env" },
]
examples.pass = [{ tool = "Bash", input = { command = "echo .env" } }]"#,
    );
    assert!(sandbox.run(&["rules"]).contains("mine"));
}

#[test]
fn the_guards_rules_and_standing_rules_point_to_each_other() {
    let sandbox = Sandbox::new();
    assert!(sandbox.hints(&["rules"]).contains("`tenter list --kind rule`"));
    assert!(sandbox.hints(&["list", "--kind", "rule"]).contains("`tenter rules`"));
    assert_eq!(sandbox.hints(&["rules", "--json"]), "");
}
