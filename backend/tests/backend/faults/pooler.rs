//! A real PgBouncer before PostgreSQL.

use std::process::Stdio;

use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};
use url::Url;

use super::Caller;
use crate::harness::*;

/// Gives the process, and the address of the scratch database through it.
async fn pgbouncer(scratch: &Scratch, settings: &str) -> (Child, String) {
    let mut url = Url::parse(&scratch.location).expect("GOLIASH_TEST_POSTGRES_URL is set");
    // It cannot bind port 0.
    let port = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap().port();
    let folder = scratch.folder.path();
    let configuration = format!(
        "[databases]\n* = host=127.0.0.1 port={} user={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = any\n{settings}\n",
        url.port().unwrap(),
        url.username(),
    );
    std::fs::write(folder.join("pgbouncer.ini"), configuration).unwrap();
    // It refuses to run as root, and reads its file before it changes user.
    let script = "if [ \"$(id -u)\" = 0 ]; then set -- -u nobody; fi; PATH=$PATH:/usr/sbin exec pgbouncer \"$@\" pgbouncer.ini";
    let mut command = Command::new("sh");
    let child = command
        .args(["-c", script])
        .current_dir(folder)
        .stderr(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    eventually(async || TcpStream::connect(("127.0.0.1", port)).await.is_ok()).await;
    url.set_port(Some(port)).unwrap();
    (child, url.into())
}

const IGNORING: &str = "ignore_startup_parameters = extra_float_digits";

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it needs PostgreSQL, on which `scripts/test` runs it"]
async fn settings_that_cannot_work_stop_the_start_and_say_what_to_change() {
    let scratch = Scratch::new().await;
    let shared_sessions = format!("{IGNORING}\npool_mode = transaction\nmax_prepared_statements = 0");
    let version = succeed(Command::new("sh").args(["-c", "PATH=$PATH:/usr/sbin pgbouncer --version"])).await;
    // Before 1.21 it has no such setting, and refuses a file that names it.
    let minor: u32 = version.split('.').nth(1).unwrap().parse().unwrap();
    let shared_sessions =
        if minor < 21 { shared_sessions.rsplit_once('\n').unwrap().0 } else { &shared_sessions };
    for (settings, advice) in [("", IGNORING), (shared_sessions, "pool_mode = session")] {
        let (_running, url) = pgbouncer(&scratch, settings).await;
        let error =
            fail(goliash(&scratch, "serve -listen 127.0.0.1:0").env("GOLIASH_DATABASE_URL", url)).await;
        assert!(error.contains(advice), "{error}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it needs PostgreSQL, on which `scripts/test` runs it"]
async fn in_session_mode_a_server_migrates_and_serves() {
    let scratch = Scratch::new().await;
    let (_running, url) = pgbouncer(&scratch, IGNORING).await;
    let server =
        Server::of(goliash(&scratch, "serve -listen 127.0.0.1:0").env("GOLIASH_DATABASE_URL", &url)).await;
    let run = async |arguments: &str| {
        succeed(goliash(&scratch, arguments).env("GOLIASH_DATABASE_URL", &url)).await.trim().to_owned()
    };
    let (admin, agent) =
        (run("token create -name admin -role admin").await, run("agent create -name scout").await);
    run("env create -name prod").await;
    run("target create -env prod -platform docker -name prod -agent scout").await;
    let targets: serde_json::Value = serde_json::from_str(&run("target list -json").await).unwrap();
    let caller = Caller {
        http: super::http(),
        url: server.url.clone(),
        admin,
        agent,
        target: targets[0]["id"].clone(),
    };
    assert_eq!((caller.deploy("1").await, caller.running().await.as_deref()), (202, Ok("1")));
    run("backup -out copy").await;
}
