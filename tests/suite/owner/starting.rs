use std::{
    fs,
    io::read_to_string,
    os::unix::{
        fs::MetadataExt,
        net::{UnixListener, UnixStream},
    },
    process::Stdio,
    thread,
};

use nix::sys::signal::Signal;
use serde_json::json;

use super::{hook_turn, texts};
use crate::support::{Sandbox, TENTER, eventually, process_state, signal, stdout_of};

#[test]
fn fifty_cold_hooks_start_one_owner_which_leaves_when_idle() {
    let sandbox = Sandbox::new();
    thread::scope(|scope| {
        for session in 0..50 {
            let sandbox = &sandbox;
            scope.spawn(move || {
                hook_turn(sandbox, &session.to_string(), &format!("question {session}"), "answer")
            });
        }
    });
    assert_eq!(texts(&sandbox).len(), 50);
    let log = fs::read_to_string(sandbox.home.join("tenter.log")).unwrap();
    assert_eq!(log.matches("became the owner").count(), 1, "{log}");
    let owner = sandbox.owner_pid().unwrap();
    sandbox.configure("[owner]\nidle_seconds = 1");
    eventually("the idle owner leaves, though it is watched", || sandbox.owner_pid().is_none());
    eventually("its process ends", || matches!(process_state(owner), None | Some('Z')));
}

#[test]
fn a_detached_owner_holds_none_of_its_callers_streams() {
    let sandbox = Sandbox::new();
    let mut shell = sandbox.program("sh");
    shell.args(["-c", "\"$0\" remember kept 7>&1 2>&1", TENTER]).stdout(Stdio::piped());
    let mut child = shell.spawn().unwrap();
    // This returns only when nobody holds the pipe.
    read_to_string(child.stdout.take().unwrap()).unwrap();
    assert!(child.wait().unwrap().success());
    let owner = sandbox.owner_pid().unwrap();
    assert_eq!(
        nix::unistd::getsid(Some(nix::unistd::Pid::from_raw(owner as i32))).unwrap().as_raw(),
        owner as i32
    );
    #[cfg(target_os = "linux")]
    assert_eq!(fs::read_link(format!("/proc/{owner}/cwd")).unwrap(), std::path::Path::new("/"));
}

#[test]
fn serve_status_and_stop() {
    let sandbox = Sandbox::new();
    let status = sandbox.json(&["status"]);
    assert_eq!(json!([status["owner_pid"], status["socket"]]), json!([null, null]));
    assert!(!sandbox.home.exists());
    for by_signal in [false, true] {
        let mut served = sandbox.command(&["serve"]).stderr(Stdio::null()).spawn().unwrap();
        eventually("it serves", || sandbox.owner_pid() == Some(served.id()));
        assert!(sandbox.fail(&["serve"]).contains(&served.id().to_string()));
        sandbox.run(&["remember", &format!("note {by_signal}")]);
        if by_signal {
            signal(served.id(), Signal::SIGTERM)
        } else {
            drop(sandbox.run(&["stop"]))
        }
        assert!(served.wait().unwrap().success());
    }
    assert!(sandbox.run(&["stop"]).contains("No owner"));
    assert!(sandbox.run(&["status"]).contains("2 in 1 project"));
}

#[test]
fn a_stale_socket_is_replaced_and_a_deleted_one_is_bound_again() {
    let sandbox = Sandbox::new();
    sandbox.configure("");
    drop(UnixListener::bind(sandbox.home.join("owner.sock")).unwrap());
    sandbox.run(&["remember", "one"]);
    let owner = sandbox.owner_pid();
    fs::remove_file(sandbox.json(&["status"])["socket"].as_str().unwrap()).unwrap();
    sandbox.run(&["remember", "two"]);
    assert_eq!(sandbox.owner_pid(), owner);
    assert_eq!(texts(&sandbox), ["one", "two"]);
}

#[test]
fn a_home_of_any_length_works_and_is_private() {
    let mut sandbox = Sandbox::new();
    sandbox.home = sandbox.root.join("long ".repeat(40)).join("long ".repeat(40));
    hook_turn(&sandbox, "s", "question", "answer");
    assert_eq!(texts(&sandbox), ["question\n\nanswer"]);
    let socket = std::path::PathBuf::from(sandbox.json(&["status"])["socket"].as_str().unwrap());
    for path in [&sandbox.home, &socket, socket.parent().unwrap()] {
        assert_eq!(fs::metadata(path).unwrap().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn an_owner_whose_home_is_deleted_leaves() {
    let sandbox = Sandbox::new();
    sandbox.run(&["list"]);
    let owner = sandbox.owner_pid().unwrap();
    fs::rename(&sandbox.home, sandbox.root.join("trash")).unwrap();
    eventually("it leaves", || matches!(process_state(owner), None | Some('Z')));
}

#[test]
fn more_sessions_are_served_than_a_low_limit_on_open_files_would_allow() {
    let sandbox = Sandbox::new();
    stdout_of(
        sandbox.program("sh").args(["-c", "ulimit -Sn 64; \"$0\" remember kept", TENTER]).output().unwrap(),
    );
    let connect = |_| UnixStream::connect(sandbox.home.join("owner.sock")).unwrap();
    let _sessions: Vec<_> = (0..100).map(connect).collect();
    assert_eq!(texts(&sandbox), ["kept"]);
}
