//! Who may talk to the viewer. The page itself is tested in `tests/browser`.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use super::rig::{Listening, request, status};
use crate::support::{Sandbox, eventually};

const LIST: &str =
    r#"{"op":"list","params":{},"scope":{"project":null,"reach":"everything","author":"person"}}"#;

#[test]
fn only_the_page_with_the_key_reads_anything() {
    let user = Sandbox::new();
    user.run(&["remember", "a private note"]);
    let viewer = Listening::spawn(&mut user.command(&["ui", "--no-open"]));
    let (address, key) = (viewer.address(), viewer.url.rsplit('=').next().unwrap());
    assert!(address.starts_with("127.0.0.1:"));
    let (host, bearer) = (format!("Host: {address}\r\n"), format!("Authorization: Bearer {key}\r\n"));
    let page = format!("GET /?key={key}");
    let cases = [
        ("POST /request", format!("{host}{bearer}Origin: http://{address}\r\n"), 200),
        (&page, host.clone(), 200),
        ("GET /", host.clone(), 401),
        ("GET /?key=0", host.clone(), 401),
        ("GET /verdicts", host.clone(), 401),
        ("GET /here", host.clone(), 401),
        ("POST /request", format!("{host}Authorization: Bearer 0\r\n"), 401),
        ("POST /request", format!("{host}{bearer}Origin: http://127.0.0.1:1\r\n"), 403),
        ("POST /request", format!("{host}{bearer}Origin: null\r\n"), 403),
        ("OPTIONS /request", format!("{host}Origin: https://example.com\r\n"), 403),
        ("POST /request", format!("Host: localhost.example.com\r\n{bearer}"), 403),
        (&page, String::new(), 403),
    ];
    for (number, (route, headers, expected)) in cases.iter().enumerate() {
        let response = viewer.raw(request(route, headers, LIST).as_bytes());
        assert_eq!(status(&response), *expected, "{route} {headers}");
        assert_eq!(response.contains("a private note"), number == 0);
        assert!(response.contains("content-security-policy: default-src 'none'"));
        assert!(!response.contains("access-control-") && !response.contains("set-cookie"));
    }
}

#[test]
fn the_browser_is_opened_without_the_key_on_a_command_line() {
    let user = Sandbox::new();
    let programs = user.folder("bin");
    for name in ["xdg-open", "open"] {
        fs::write(programs.join(name), "#!/bin/sh\necho \"$@\" > \"$HOME/opened\"\n").unwrap();
        fs::set_permissions(programs.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut viewer = Listening::spawn(user.command(&["ui"]).env("PATH", programs));
    let arguments = || fs::read_to_string(user.user.join("opened")).unwrap_or_default();
    eventually("the browser is opened", || arguments().ends_with('\n'));
    let arguments = arguments();
    assert!(!arguments.contains(viewer.url.rsplit('=').next().unwrap()));
    let file = Path::new(arguments.trim_end());
    assert!(fs::read_to_string(file).unwrap().contains(&viewer.url));
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o077, 0);
    assert!(viewer.end().success() && !file.exists());
}
