//! What `install` and `uninstall` do to the user's files.

use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
};

use serde_json::json;

use super::{read, read_json, run_without_path, write};
use crate::support::{Sandbox, TENTER, stdout_of};

const INSTALL_ALL: [&str; 9] =
    ["install", "claude", "codex", "gemini", "cline", "copilot", "opencode", "qwen", "cursor"];

/// Every file and folder of the scratch user.
pub fn everything(sandbox: &Sandbox) -> BTreeMap<PathBuf, Option<String>> {
    let paths = walkdir::WalkDir::new(&sandbox.user).into_iter().map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), fs::read_to_string(path).ok())).collect()
}

fn wired_events(sandbox: &Sandbox, file: &str) -> Vec<String> {
    read_json(sandbox, file)["hooks"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn twice_is_the_same_as_once_and_uninstall_leaves_no_trace() {
    let sandbox = Sandbox::new();
    let before = everything(&sandbox);
    let said = sandbox.run(&INSTALL_ALL);
    assert!(said.contains("/hooks") && said.contains("tenter import"), "{said}");
    let once = everything(&sandbox);
    for file in [".claude.json", ".gemini/settings.json", ".cline/data/settings/cline_mcp_settings.json"] {
        assert_eq!(read_json(&sandbox, file)["mcpServers"]["tenter"]["args"], json!(["mcp"]));
    }
    assert!(read(&sandbox, ".codex/config.toml").starts_with("[mcp_servers.tenter]"));
    assert_eq!(read_json(&sandbox, ".claude/settings.json").as_object().unwrap().len(), 1, "hooks alone");

    assert_eq!(sandbox.run(&INSTALL_ALL).matches("already wired").count(), 8);
    assert_eq!(everything(&sandbox), once);

    sandbox.run(&["remember", "Deploys go through staging."]);
    sandbox.run(&["uninstall"]);
    assert_eq!(everything(&sandbox), before);
    assert_eq!(sandbox.export().len(), 1);
}

#[test]
fn files_as_people_save_them_come_back_byte_for_byte() {
    let own_hook =
        r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "tenter-like"}]}]}}"#;
    let json_and_toml = [
        ("", ""),
        ("{}", "# only a comment"),
        (r#"{"z":1,"key":"hunter2","a":{"b":[1,2]}}"#, "model = 'm' # why\nkey = \"hunter2\""),
        (
            "\u{feff}{\r\n\t// why\r\n\t\"z\": 1.50 /* so */\r\n}",
            "\u{feff}# why\r\nz = 1\r\n\r\n[a]\r\nb = 2\r\n",
        ),
        (r#"{ "hooks": { "SessionStart": [ ] }, "mcpServers": {} }"#, "[mcp_servers]\n"),
        (own_hook, "[mcp_servers.db]\ncommand = 'db'\n\n[z]\n# last\n"),
        ("// why\n", "mcp_servers = { db = { command = 'db' } }\n"),
        ("{\n    \"z\": 1 // why\n}\n\n", "mcp_servers.db.command = 'db'\r\nz = 1\n"),
    ];
    let sandbox = Sandbox::new();
    for (json, toml) in json_and_toml {
        write(&sandbox, ".gemini/settings.json", json);
        write(&sandbox, ".codex/config.toml", toml);
        let before = everything(&sandbox);
        sandbox.run(&["install", "gemini", "codex"]);
        for (file, original) in [(".gemini/settings.json", json), (".codex/config.toml", toml)] {
            let wired = read(&sandbox, file);
            let mut left = wired.chars();
            assert!(wired.contains(TENTER), "{wired}");
            let is_kept = |letter: char| letter.is_whitespace() || left.any(|found| found == letter);
            assert!(original.chars().all(is_kept), "all is kept, in order: {wired}");
        }
        assert!(toml::from_str::<toml::Table>(&read(&sandbox, ".codex/config.toml")).is_ok());
        assert_eq!(sandbox.files_holding("hunter2"), [] as [PathBuf; 0]);
        sandbox.run(&["install", "gemini", "--only", "guard"]);
        sandbox.run(&["uninstall"]);
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn what_the_user_changes_after_install_survives_install_and_uninstall() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "claude"]);
    let own = json!({"type": "command", "command": "say done"});
    let mut settings = read_json(&sandbox, ".claude/settings.json");
    settings["theme"] = json!("dark");
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(own.clone());
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = json!(5);
    write(&sandbox, ".claude/settings.json", &settings.to_string());

    assert!(sandbox.run(&["install", "claude"]).contains("already wired"));
    sandbox.run(&["uninstall", "claude"]);
    let left = json!({"hooks": {"Stop": [{"hooks": [own]}]}, "theme": "dark"});
    assert_eq!(read_json(&sandbox, ".claude/settings.json"), left);
}

#[test]
fn a_server_that_the_user_set_up_stays() {
    let sandbox = Sandbox::new();
    let own = r#"{"mcpServers": {"tenter": {"command": "ssh", "args": ["box", "tenter", "mcp"]}}}"#;
    write(&sandbox, ".claude.json", own);
    for command in ["install", "uninstall"] {
        sandbox.run(&[command, "claude"]);
        assert_eq!(read(&sandbox, ".claude.json"), own);
    }
}

#[test]
fn symlinks_and_modes_survive() {
    let sandbox = Sandbox::new();
    let real = write(&sandbox, "dotfiles/claude.json", "{}\n");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink("../dotfiles/claude.json", sandbox.folder(".claude").join("settings.json")).unwrap();
    symlink("dotfiles/not-yet.json", sandbox.user.join(".claude.json")).unwrap();
    for (command, is_wired) in [("install", true), ("uninstall", false)] {
        sandbox.run(&[command, "claude"]);
        assert!(
            [".claude/settings.json", ".claude.json"].iter().all(|link| sandbox.user.join(link).is_symlink())
        );
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(read(&sandbox, "dotfiles/claude.json").contains("PreToolUse"), is_wired);
        assert_eq!(sandbox.user.join("dotfiles/not-yet.json").exists(), is_wired);
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_refused_and_the_agent_left_alone() {
    let cases = [
        ("claude", ".claude.json", "{\n\"a\": 1,,\n}", "line 2"),
        ("claude", ".claude/settings.json", "[]", "not a JSON object"),
        ("gemini", ".gemini/settings.json", r#"{"hooks": []}"#, "not an object"),
        ("gemini", ".gemini/settings.json", r#"{"hooks": {}, "hooks": {}}"#, "twice"),
        ("codex", ".codex/hooks.json", r#"{"hooks": {"Stop": 1}}"#, "not a list"),
        ("codex", ".codex/config.toml", "a = \n", "line 1"),
        ("cline", ".cline/plugins/tenter.js", "export default {}", "did not write"),
    ];
    for (agent, file, text, cause) in cases {
        let sandbox = Sandbox::new();
        write(&sandbox, file, text);
        let before = everything(&sandbox);
        let said = sandbox.fail(&["install", agent]);
        assert!(said.contains(file) && said.contains(cause), "{said}");
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn one_agents_broken_file_does_not_hold_up_the_others() {
    let sandbox = Sandbox::new();
    write(&sandbox, ".claude/settings.json", "{");
    sandbox.fail(&["install", "claude", "gemini"]);
    assert!(read(&sandbox, ".gemini/settings.json").contains("BeforeTool"));
}

#[test]
fn uninstalling_names_only_the_agents_that_are_present() {
    let sandbox = Sandbox::new();
    assert_eq!(run_without_path(&sandbox, &["uninstall"]), "There is nothing to undo.\n");
    sandbox.folder(".qwen");
    assert_eq!(run_without_path(&sandbox, &["uninstall"]), "qwen      not wired\n");
}

#[test]
fn a_dry_run_shows_the_changes_and_makes_none() {
    let sandbox = Sandbox::new();
    let before = everything(&sandbox);
    let said = sandbox.run(&["install", "codex", "--dry-run"]);
    assert!(said.contains("would create") && said.contains("+[mcp_servers.tenter]"), "{said}");
    assert_eq!(everything(&sandbox), before);
    assert!(!sandbox.home.exists());
}

#[test]
fn only_installs_one_half_in_place_of_the_whole() {
    let sandbox = Sandbox::new();
    let before = everything(&sandbox);
    sandbox.run(&INSTALL_ALL);
    sandbox.run(&["install", "--only", "guard"]);
    assert_eq!(wired_events(&sandbox, ".codex/hooks.json"), ["SessionStart", "PreToolUse"]);
    assert!(read(&sandbox, ".codex/hooks.json").contains("hook --agent codex --only guard"));
    assert!(read(&sandbox, ".cline/plugins/tenter.js").contains(r#""--only","guard"]"#));
    assert!(!sandbox.user.join(".claude.json").exists());

    sandbox.run(&["install", "--only", "memory"]);
    let events = ["SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"];
    assert_eq!(wired_events(&sandbox, ".codex/hooks.json"), events);
    assert!(sandbox.user.join(".claude.json").exists());

    sandbox.run(&["uninstall"]);
    assert_eq!(everything(&sandbox), before);
}

#[test]
fn it_wires_the_agents_that_are_present_where_they_keep_their_settings() {
    let sandbox = Sandbox::new();
    let none = sandbox.command(&["install"]).env_remove("PATH").output().unwrap();
    assert!(!none.status.success() && String::from_utf8_lossy(&none.stderr).contains("found none"));

    let mut install = sandbox.command(&["install"]);
    install
        .env("CLAUDE_CONFIG_DIR", sandbox.folder("work claude"))
        .env("CODEX_HOME", sandbox.folder("work codex"));
    stdout_of(install.env("PATH", write(&sandbox, "bin/gemini", "").parent().unwrap()).output().unwrap());
    let files = ["work claude/settings.json", "work claude/.claude.json", "work codex/hooks.json"];
    assert!(files.iter().chain(&[".gemini/settings.json"]).all(|file| read(&sandbox, file).contains(TENTER)));
    assert!(
        [".claude", ".claude.json", ".codex", ".cline"].iter().all(|name| !sandbox.user.join(name).exists())
    );
    assert!(run_without_path(&sandbox, &["install"]).starts_with("gemini    already wired"));
}

#[test]
fn a_model_that_cannot_be_fetched_is_no_failure() {
    let sandbox = Sandbox::new();
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut install = sandbox.command(&["install", "claude"]);
    install
        .env("TENTER_MODEL_DIR", sandbox.root.join("empty"))
        .env("HF_ENDPOINT", format!("http://{closed_port}"));
    assert!(stdout_of(install.output().unwrap()).contains("keywords"));
}

#[test]
fn any_layout_of_settings_comes_back() {
    let gaps = ["", " ", "\n", "\r\n", "\n\t", " /* a */ ", " // b\n"];
    let members = [
        &["\"z\"", ":", "[", "1", ",", "{", "}", "]"][..],
        &["\"mcpServers\"", ":", "{", "}"],
        &[
            "\"hooks\"",
            ":",
            "{",
            "\"AfterTool\"",
            ":",
            "[",
            "]",
            ",",
            "\"BeforeTool\"",
            ":",
            "[",
            "{",
            "}",
            "]",
            "}",
        ],
    ];
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..60 {
        let mut chosen: Vec<&[&str]> = members.into_iter().filter(|_| random.bool()).collect();
        random.shuffle(&mut chosen);
        let tokens = [vec!["{"], chosen.join(&","), vec!["}"]].concat();
        let text: String =
            tokens.into_iter().flat_map(|token| [token, random.choice(gaps).unwrap()]).collect();
        write(&sandbox, ".gemini/settings.json", &text);
        sandbox.run(&["install", "gemini", "--only", "guard"]);
        assert!(read(&sandbox, ".gemini/settings.json").contains("--agent gemini"), "{text}");
        sandbox.run(&["uninstall", "gemini"]);
        assert_eq!(read(&sandbox, ".gemini/settings.json"), text);
    }
}

#[test]
fn a_file_past_a_limit_is_refused_and_nothing_is_changed() {
    let many_values = format!("{{\"a\":[{}0]}}", "0,".repeat(1_100_000));
    let (long_comment, blank) = ("#".repeat(5 << 20), "\n".repeat(3_000_000));
    for (agent, name, text, length, words) in [
        ("claude", ".claude.json", "", 300 << 20, "64 MiB"),
        ("cline", ".cline/plugins/tenter.js", "", 300 << 20, "64 MiB"),
        ("gemini", ".gemini/settings.json", &many_values[..], many_values.len(), "1000000 values"),
        ("codex", ".codex/hooks.json", &blank[..], blank.len(), "2000000 lines"),
        ("codex", ".codex/config.toml", &long_comment[..], long_comment.len(), "4 MiB"),
    ] {
        let sandbox = Sandbox::new();
        let file = write(&sandbox, name, text);
        fs::File::options().write(true).open(&file).unwrap().set_len(length as u64).unwrap();
        let stamps = || {
            let entries = walkdir::WalkDir::new(&sandbox.user).sort_by_file_name().into_iter();
            Vec::from_iter(entries.map(|entry| entry.unwrap().metadata().unwrap().modified().unwrap()))
        };
        let before = stamps();
        for command in ["install", "uninstall"] {
            let output = sandbox.command(&[command, agent]).output().unwrap();
            let said = String::from_utf8(output.stderr).unwrap();
            assert!(!output.status.success() && said.contains(name) && said.contains(words), "{said}");
        }
        assert_eq!(stamps(), before);
    }
}

#[test]
fn settings_of_tens_of_megabytes_are_wired_and_given_back() {
    let sandbox = Sandbox::new();
    let text = json!({"history": "pasted text ".repeat(2 << 20)}).to_string();
    write(&sandbox, ".claude.json", &text);
    run_without_path(&sandbox, &["install", "claude"]);
    assert_eq!(read_json(&sandbox, ".claude.json")["mcpServers"]["tenter"]["command"], TENTER);
    run_without_path(&sandbox, &["uninstall", "claude"]);
    assert!(read(&sandbox, ".claude.json") == text);
}
