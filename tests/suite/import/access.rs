//! Memory on, read-only or off, and what stays out of imports.

use std::{os::unix::fs::symlink, path::Path};

use serde_json::json;
use tenter::{
    internal::{Access, Config, Home, decide, decide_for_other_agent, identify},
    protocol::Agent,
};

use super::{
    import, jsonl, run_in,
    samples::{self, claude_turn, with},
    texts, write,
};
use crate::support::{Sandbox, feed, stdout_of};

#[test]
fn entries_select_by_path_or_remote_and_the_last_decides() {
    let sandbox = Sandbox::new();
    let shop = sandbox.folder("clients/[acme]/shop");
    sandbox.git(&shop, "init -q");
    sandbox.git(&shop, "remote add origin git@example.com:Acme/shop.git");
    sandbox.git(&shop, "commit -q --allow-empty -m start");
    sandbox.git(&shop, "worktree add -q ../../../trees/fix");
    symlink(sandbox.user.join("clients"), sandbox.user.join("link")).unwrap();
    let folder = sandbox.folder("trees/fix/web");
    for (selector, matches) in [
        ("path = '~/clients'", true),
        ("path = '~/clients/**'", true),
        ("path = '~/clients/*/shop/'", true),
        ("path = '~/clients/[acme]'", true),
        ("path = '~/clients/*/shop/web'", true),
        ("path = '~/link/*'", true),
        ("path = '~/trees'", true),
        ("path = '**/shop'", true),
        ("path = '/'", true),
        ("path = '~/client'", false),
        ("path = '~/*/shop'", false),
        ("remote = 'example.com/acme/*'", true),
        ("remote = 'example.com'", true),
        ("remote = '*/acme'", true),
        ("remote = 'git@example.com:acme/shop.git'", true),
        ("remote = 'https://example.com/'", true),
        ("remote = 'example.com/acme/sho'", false),
    ] {
        let selector = selector.replace('~', sandbox.user.to_str().unwrap());
        sandbox.configure(&format!(
            "[[project]]\npath = '/'\nmemory = 'read-only'\n[[project]]\n{selector}\nmemory = 'on'"
        ));
        assert_eq!(
            access(&sandbox, &folder, None),
            if matches { Access::On } else { Access::ReadOnly },
            "{selector}"
        );
    }
}

#[test]
fn a_list_of_agents_shuts_out_the_others() {
    let sandbox = Sandbox::new();
    sandbox.configure("[[project]]\npath = '**/shop'\nagents = ['codex']");
    for (agent, expected) in
        [(Some(Agent::Codex), Access::On), (Some(Agent::Claude), Access::Off), (None, Access::On)]
    {
        assert_eq!(access(&sandbox, &sandbox.project, agent), expected);
    }
    let (home, config) = settings(&sandbox);
    assert_eq!(decide_for_other_agent(&home, &config, &identify(&sandbox.project)), Access::Off);
    assert_eq!(import(&sandbox, jsonl(&samples::claude(&sandbox.project)))["left_out"], 1);
    assert_eq!(import(&sandbox, jsonl(&samples::codex(&sandbox.project)))["added"], 1);
}

#[test]
fn an_entry_with_a_mistake_turns_memory_off() {
    let sandbox = Sandbox::new();
    for entry in [
        "path = '/a'\nmemory = 'of'",
        "path = 'clients'\nmemory = 'off'",
        "memory = 'off'",
        "path = '/a'",
        "paths = '/a'",
    ] {
        sandbox.configure(&format!("[[project]]\n{entry}"));
        assert_eq!(access(&sandbox, &sandbox.project, None), Access::Off, "{entry}");
        assert!(sandbox.fail(&["import", "--yes"]).contains("config.toml, line"));
    }
}

#[test]
fn whatever_is_unreadable_and_may_be_a_privacy_setting_turns_memory_off() {
    let sandbox = Sandbox::new();
    let hook = "[[hook]]\ncommand = ['x']\nevents = ['agent_end']";
    let above = [
        "[[Project]]",
        "[project]",
        "[[projects]]",
        "[[porject]]",
        "[[project]",
        "",
        "# [[project]]",
        "[memory]",
        "[guard]",
        hook,
        &format!("{hook}\n[hook.env]"),
    ];
    let mut private: Vec<_> = above.map(|above| format!("{above}\npath = '/a'\nmemory = 'off'")).into();
    private.extend(["[memory]\nenabled = false", "[privacy]\nMemory: off"].map(str::to_owned));
    for config in private {
        sandbox.configure(&config);
        let prompt = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "cwd": sandbox.project, "prompt": "Plan the merger"});
        sandbox.hook("claude", &prompt);
        assert_eq!(access(&sandbox, &sandbox.project, None), Access::Off, "{config}");
        assert!(sandbox.fail(&["remember", "a note"]).contains("a fault in"), "{config}");
    }
    assert!(sandbox.files_holding("merger").is_empty());
    for harmless in
        ["[memory]\ninject = 'three'", "[[rule]]\nid = 'x'\nmatch.path = 'a'", "[guard]\nobserv = true"]
    {
        sandbox.configure(harmless);
        assert_eq!(access(&sandbox, &sandbox.project, None), Access::On, "{harmless}");
    }
}

#[test]
fn a_turn_that_touches_a_private_place_is_not_recorded_and_the_next_is() {
    let sandbox = Sandbox::new();
    sandbox.configure(
        "[[project]]\npath = '~/clients'\nmemory = 'off'\n[[project]]\npath = '~/shop/hr'\nmemory = 'read-only'",
    );
    let (plan, _) = (write(&sandbox, "clients/acme/plan.md", ""), write(&sandbox, "shop/hr/pay.md", ""));
    symlink(&plan, sandbox.project.join("link.md")).unwrap();
    run_in(&sandbox, &sandbox.folder("diary"), &["pause"]);
    let session = sandbox.session("s");
    let tool = |name: &str, input| {
        session.event("tool_result", json!({"tool_result": {"name": name, "input": input}}))
    };
    let touches = [
        tool("read_files", json!({"files": [{"path": plan}]})),
        tool("read_files", json!({"path": "link.md"})),
        tool("editor", json!({"path": "hr/pay.md", "new_text": ""})),
        tool("mcp__files__open", json!({"uri": "../diary/monday.md"})),
        session.shell_call("cd .. && cat clients/acme/plan.md"),
        session.shell_call("cat $HOME/cli*/*/plan.md"),
        session.shell_result("python3 -c 'print(open(\"hr/pay.md\").read())'", "", true),
        session.shell_result("grep -r salary .", "./hr/pay.md:salary", true),
    ];
    let mut worker = sandbox.worker();
    for (number, touch) in touches.iter().enumerate() {
        let later = session.shell_result("echo merger", "", true);
        let (prompt, answer) = (session.prompt("Plan the merger"), session.answer("The merger is planned."));
        let public = [
            session.prompt(&format!("Fix cart {number}")),
            session.shell_result("ls . ~", "hr", true),
            session.answer("Done."),
        ];
        for event in [&prompt, touch, &later, &answer].into_iter().chain(&public) {
            worker.event(event);
        }
    }
    let expected: Vec<_> = (0..touches.len()).map(|number| format!("Fix cart {number}\n\nDone.")).collect();
    assert_eq!(texts(&sandbox), expected);
}

#[test]
fn an_import_passes_by_a_turn_that_touches_a_private_place() {
    let sandbox = Sandbox::new();
    sandbox.configure("[[project]]\npath = '~/clients'\nmemory = 'off'");
    let folder = &sandbox.project;
    let read = json!({"type": "tool_use", "id": "t", "name": "Read", "input": {"file_path": sandbox.user.join("clients/plan.md")}});
    let private = jsonl(&[
        samples::claude_user(folder, "s", "Plan the merger".into()),
        samples::claude_reply(folder, "s", read, "tool_use".into()),
        samples::claude_user(
            folder,
            "s",
            json!([{"type": "tool_result", "tool_use_id": "t", "content": "…"}]),
        ),
        samples::claude_reply(folder, "s", samples::text("Planned."), "end_turn".into()),
    ]);
    assert_eq!(import(&sandbox, private + &claude_turn(folder, "s", "Fix the cart", "Done."))["left_out"], 1);
    assert_eq!(texts(&sandbox), ["Fix the cart\n\nDone."]);
}

#[test]
fn a_project_that_is_off_is_not_imported_even_into_another() {
    let sandbox = Sandbox::new();
    sandbox.configure("[[project]]\npath = '~/clients'\nmemory = 'off'");
    let client = sandbox.folder("clients/acme");
    let file = write(&sandbox, ".claude/projects/acme/1.jsonl", jsonl(&samples::claude(&client)));
    assert_eq!(sandbox.json(&["import", "--yes"])["added"], 0);
    assert_eq!(sandbox.json(&["import", "--project", ".", file.to_str().unwrap()])["left_out"], 1);
    let output = feed(sandbox.command(&["import", "-"]).current_dir(&client), br#"{"text":"a"}"#);
    assert!(String::from_utf8_lossy(&output.stderr).contains("memory is off"));
    assert_eq!(sandbox.run(&["export", "--all"]), "");
}

#[test]
fn what_was_left_out_stays_out() {
    let sandbox = Sandbox::new();
    let prompt = |session: &str, memory: &str| {
        let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": sandbox.project, "prompt": "Plan the merger"});
        let mut hook = sandbox.command(&["hook", "--agent", "claude"]);
        stdout_of(feed(hook.env("TENTER_MEMORY", memory), payload.to_string().as_bytes()));
    };
    prompt("by-env", "off");
    sandbox.run(&["pause"]);
    prompt("by-pause", "");
    sandbox.run(&["resume"]);
    for memory in ["off", "read-only"] {
        sandbox.configure(&format!("[[project]]\npath = '~'\nmemory = '{memory}'"));
        prompt(memory, "");
    }
    sandbox.configure("");
    for session in ["by-env", "by-pause", "off", "read-only"] {
        assert_eq!(
            import(&sandbox, claude_turn(&sandbox.project, session, "Plan the merger", "Done."))["left_out"],
            1,
            "{session}"
        );
    }
    assert!(texts(&sandbox).is_empty() && sandbox.files_holding("merger").is_empty());
}

#[test]
fn a_pause_also_covers_an_agent_with_no_hooks() {
    let sandbox = Sandbox::new();
    let turn = |prompt: &str| {
        let rows = super::parse(&claude_turn(&sandbox.project, "s", prompt, "Done."));
        jsonl(&Vec::from_iter(
            rows.into_iter().map(|row| with(row, "timestamp", jiff::Timestamp::now().to_string())),
        ))
    };
    let mut transcript = turn("Fix the cart");
    sandbox.run(&["pause"]);
    transcript += &turn("Plan the merger");
    sandbox.run(&["resume"]);
    import(&sandbox, transcript + &turn("Fix the footer"));
    assert_eq!(texts(&sandbox), ["Fix the cart\n\nDone.", "Fix the footer\n\nDone."]);
}

#[test]
fn a_pause_holds_for_one_project_or_for_all() {
    let sandbox = Sandbox::new();
    let folders = [sandbox.folder("shop/web"), sandbox.folder("other")];
    let states = || folders.each_ref().map(|folder| access(&sandbox, folder, None));
    sandbox.run(&["pause"]);
    run_in(&sandbox, &folders[1], &["resume"]);
    assert_eq!(states(), [Access::Off, Access::On]);
    sandbox.run(&["pause", "--all"]);
    assert!(sandbox.fail(&["resume"]).contains("resume --all"));
    assert_eq!(states(), [Access::Off; 2]);
    sandbox.run(&["resume", "--all"]);
    assert_eq!(states(), [Access::On; 2]);
    assert!(sandbox.files_holding("shop").is_empty());
}

fn settings(sandbox: &Sandbox) -> (Home, Config) {
    let config_file = sandbox.home.join("config.toml");
    let config = Config::load(&config_file);
    (
        Home { state: sandbox.home.clone(), config_file, models: sandbox.models.clone(), database: None },
        config,
    )
}

fn access(sandbox: &Sandbox, folder: &Path, agent: Option<Agent>) -> Access {
    let (home, config) = settings(sandbox);
    decide(&home, &config, &identify(folder), agent)
}

#[test]
fn the_user_is_told_which_setting_turned_memory_off() {
    let sandbox = Sandbox::new();
    sandbox.configure("[[project]]\npath = '~/shop'\nmemory = 'read-only'");
    assert!(sandbox.fail(&["remember", "a note"]).contains("read-only here, by a [[project]] entry in /"));
    sandbox.run(&["pause"]);
    assert!(sandbox.fail(&["recall", "a note"]).ends_with("until `tenter resume`\n"));
    assert!(sandbox.run(&["status"]).contains("memory is off, by `tenter pause`"));
}
