//! Settings files as other people and other tools leave them.

use super::{install::everything, read, write};
use crate::support::{Sandbox, TENTER};

#[test]
fn trailing_commas_nulls_and_flat_lists_are_wired_and_given_back() {
    let texts = [
        "{\n  \"a\": [1,],\n}\n",
        r#"{"hooks": null, "mcpServers": null, "mcp": null}"#,
        r#"{"hooks": {"SessionStart": null, "sessionStart": null,}}"#,
        r#"{"version": 1}"#,
        r#"{"version": 1, "hooks": {"stop": [{"command": "./own.sh"}]}, "mcp": {}}"#,
    ];
    let files = [
        ".claude/settings.json",
        ".gemini/settings.json",
        ".qwen/settings.json",
        ".copilot/mcp-config.json",
        ".cursor/hooks.json",
        ".config/opencode/opencode.json",
    ];
    let sandbox = Sandbox::new();
    for text in texts {
        files.iter().for_each(|file| drop(write(&sandbox, file, text)));
        let before = everything(&sandbox);
        sandbox.run(&["install"]);
        files.iter().for_each(|file| assert!(read(&sandbox, file).contains(TENTER), "{file}: {text}"));
        sandbox.run(&["uninstall"]);
        assert_eq!(everything(&sandbox), before);
    }
}

#[test]
fn the_user_is_told_of_a_file_that_the_agent_itself_cannot_read() {
    let sandbox = Sandbox::new();
    for (agent, file, text, is_read) in [
        ("claude", ".claude/settings.json", "{/* why */}", false),
        ("qwen", ".qwen/settings.json", "{/* why */}", true),
        ("gemini", ".gemini/settings.json", r#"{"a": [1,]}"#, false),
    ] {
        write(&sandbox, file, text);
        let said = sandbox.run(&["install", agent, "--only", "guard"]);
        assert_eq!(said.contains("can't read its settings"), !is_read, "{said}");
    }
}

const BLOCK: &str = "# BEGIN other\n[mcp_servers.other]\ncommand = 'other'\n# END other\n";

/// Deletes the other tool's block, as that tool would.
fn without_block(text: &str) -> String {
    let (before, rest) = text.split_once("# BEGIN other\n").unwrap();
    before.to_owned() + rest.split_once("# END other\n").unwrap().1
}

#[test]
fn codexs_table_stays_out_of_another_tools_block() {
    let sandbox = Sandbox::new();
    for text in [BLOCK.to_owned(), format!("model = 'm'\n{BLOCK}\n[features]\na = true\n")] {
        write(&sandbox, ".codex/config.toml", &text);
        sandbox.run(&["install", "codex"]);
        let wired = read(&sandbox, ".codex/config.toml");
        assert!(wired.starts_with(&text) && without_block(&wired).contains(TENTER), "{wired}");

        // With a change in between, the receipt does not help.
        let approval = "\n[mcp_servers.tenter.tools.recall]\napproval_mode = 'approve'\n";
        write(&sandbox, ".codex/config.toml", &format!("# mine\n{wired}{approval}"));
        sandbox.run(&["uninstall", "codex"]);
        assert_eq!(read(&sandbox, ".codex/config.toml"), format!("# mine\n{text}"));
    }
}

#[test]
fn an_earlier_table_moves_out_and_gets_the_missing_variables() {
    let sandbox = Sandbox::new();
    let own =
        format!("[mcp_servers.tenter]\ncommand = '{TENTER}'\nargs = ['mcp']\nenv_vars = ['MINE']\n# END");
    write(&sandbox, ".codex/config.toml", &BLOCK.replace("# END", &own));
    sandbox.run(&["install", "codex"]);
    let left = without_block(&read(&sandbox, ".codex/config.toml"));
    for name in [
        "MINE",
        "TENTER_HOME",
        "TENTER_DATABASE_URL",
        "HTTPS_PROXY",
        "no_proxy",
        "SSL_CERT_FILE",
        "HF_ENDPOINT",
        "ORT_DYLIB_PATH",
    ] {
        assert!(left.contains(name), "{name}: {left}");
    }
    assert!(sandbox.run(&["install", "codex"]).contains("already wired"));
}
