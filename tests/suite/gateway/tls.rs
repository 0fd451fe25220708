// macOS takes its roots from the keychain, which a test must not change.
#![cfg(target_os = "linux")]

use super::rig::{Client, Listening, stored, token};
use crate::support::{Sandbox, stdout_of};

const PROXY: &str = r#"
const [tls, net, fs] = ["tls", "net", "fs"].map(require);
const proxy = tls.createServer({ key: fs.readFileSync("key.pem"), cert: fs.readFileSync("cert.pem") }, (client) => {
  client.on("error", () => {}).pipe(net.connect(process.argv[1], "127.0.0.1").on("error", () => {})).pipe(client);
});
proxy.listen(0, "127.0.0.1", () => console.log(`https://127.0.0.1:${proxy.address().port}`));
"#;

#[test]
fn the_client_speaks_https_to_a_proxy_that_it_trusts_and_to_no_other() {
    let host = Sandbox::new();
    let gateway = Listening::gateway(&host);
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
        -subj /CN=gateway -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    stdout_of(host.program("openssl").args(certify.split(' ')).output().unwrap());
    let port = gateway.url.rsplit(':').next().unwrap();
    let proxy = Listening::spawn(host.program("node").args(["-e", PROXY, port]));
    let client = Client::new(&proxy.url, &token(&host, &[]));

    assert!(client.fail(&["list"]).contains("certificate"));
    let mut remember = client.command(&["remember", "over TLS"]);
    stdout_of(remember.env("SSL_CERT_FILE", host.project.join("cert.pem")).output().unwrap());
    assert_eq!(stored(&host), ["over TLS"]);
}
