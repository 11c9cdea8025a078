//! The agent and its server: start, configuration, outages and shutdown.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::UNIX_EPOCH;

use goliash_host::process::now;
use goliash_shared::protocol::{CollectorHealth, Snapshot};
use serde_json::{Value, json};
use tokio::process::{Child, Command};

use crate::rig::{Agent, Mock, Reply, SECRET, Server, TOKEN, assert_says, eventually, target};

/// A Compose file whose image's tag counts how often it was read.
async fn moving_file() -> Mock {
    let reads = AtomicUsize::new(1);
    let file =
        move || format!("services: {{web: {{image: 'web:{}'}}}}", reads.fetch_add(1, Ordering::SeqCst));
    Mock::start(move |_| Reply::ok(file())).await
}

fn compose(name: &str, file: &Mock) -> Value {
    target(name, "compose", json!({"files": [file.url()]}))
}

fn images(snapshots: &[Snapshot]) -> Vec<&str> {
    snapshots.iter().map(|snapshot| snapshot.workloads[0].containers[0].image.as_str()).collect()
}

async fn terminate(mut agent: Child) {
    let signal = format!("kill -TERM {}", agent.id().unwrap());
    assert!(Command::new("sh").args(["-c", &signal]).status().await.unwrap().success());
    assert!(agent.wait().await.unwrap().success());
}

#[tokio::test]
async fn it_follows_its_configuration_and_a_hung_target_delays_neither_others_nor_shutdown() {
    let (file, hung) = (moving_file().await, Mock::start(|_| Reply::never()).await);
    let server = Server::start(vec![compose("hung", &hung), target("later", "mainframe", json!({}))]).await;
    let agent = Agent::new().env("GOLIASH_SERVER_URL", server.mock.url() + "/");
    let running = agent.spawn(&[]);
    eventually("an unchanged configuration", || {
        server.mock.count(|call| !call.header("if-none-match").is_empty()) > 0 && !hung.calls().is_empty()
    })
    .await;

    server.state().targets.push(compose("web", &file));
    eventually("the new target", || {
        server.status_of("web").is_some() && !server.snapshots_of("web").is_empty()
    })
    .await;
    let status = server.status_of("web").unwrap();
    assert_eq!(status.status, CollectorHealth::Ok);
    assert_eq!(status.last_success_at, Some(server.snapshots_of("web")[0].collected_at));
    assert_says(&server.status_of("later").unwrap().last_error.unwrap(), &["upgrade", "mainframe"]);
    assert_eq!(server.status_of("hung"), None);

    server.state().targets.pop();
    eventually("the target to be dropped", || server.status_of("web").is_none()).await;
    terminate(running).await;
    let registration = server.mock.calls()[0].json();
    assert_eq!(registration["platforms"].as_array().unwrap().len(), 7);
    assert_eq!(registration["version"], env!("CARGO_PKG_VERSION"));
}

#[tokio::test]
async fn the_health_check_passes_while_an_agent_works_even_without_its_server() {
    let server = Server::start(Vec::new()).await;
    server.fail(|_, _| Some(Reply::status(503, "<html>")));
    let agent = Agent::new().env("GOLIASH_SERVER_URL", server.mock.url());
    assert!(!agent.run(&["-healthcheck"]).await);

    let running = agent.spawn(&[]);
    eventually("a call", || !server.mock.calls().is_empty()).await;
    let lock = File::open(agent.path(".local/state/goliash-agent/lock")).unwrap();
    lock.set_modified(UNIX_EPOCH).unwrap();
    eventually("a sign of life", || lock.metadata().unwrap().modified().unwrap() > UNIX_EPOCH).await;
    assert!(agent.run(&["-healthcheck"]).await);
    terminate(running).await;
    assert!(!agent.run(&["-healthcheck"]).await);

    // Held, and not marked for long.
    lock.lock().unwrap();
    lock.set_modified(UNIX_EPOCH).unwrap();
    assert!(!agent.run(&["-healthcheck"]).await);
    assert_says(&agent.log(), &["no agent is using", "has been stuck"]);
}

#[tokio::test]
async fn snapshots_outlast_an_outage_and_crashes_and_arrive_in_order_with_their_own_times() {
    let file = moving_file().await;
    let server = Server::start(vec![compose("web", &file)]).await;
    let agent = Agent::new().env("GOLIASH_SERVER_URL", server.mock.url());
    assert!(agent.run(&["--once"]).await);

    // What an ingress says with no server behind it, and a captive portal's page.
    let mut windows = Vec::new();
    for (waiting, status) in [(1, 503), (2, 404), (3, 200)] {
        server.fail(move |_, _| Some(Reply::status(status, "<html>")));
        let (start, mut running) = (now(), agent.spawn(&[]));
        eventually("a snapshot on disk", || agent.buffered() == waiting).await;
        windows.push(start..=now());
        running.kill().await.unwrap();
    }
    server.state().fault = None;
    let running = agent.spawn(&[]);
    eventually("the replay", || server.snapshots_of("web").len() == 5).await;
    terminate(running).await;

    let snapshots = server.snapshots_of("web");
    assert_eq!(images(&snapshots), ["web:1", "web:2", "web:3", "web:4", "web:5"]);
    for (window, snapshot) in windows.iter().zip(&snapshots[1..]) {
        assert!(window.contains(&snapshot.collected_at), "{window:?} {}", snapshot.collected_at);
    }
    assert_eq!(agent.buffered(), 0);
    for pair in snapshots[1..].windows(2) {
        assert_eq!(pair[1].follows.as_ref(), Some(&pair[0].snapshot_id));
    }
    let calls = server.mock.calls();
    assert!(
        calls.iter().all(|call| call.header("x-goliash-instance") == calls[0].header("x-goliash-instance"))
    );
    assert!(
        calls[0].header("x-goliash-instance").contains('/')
            && server.state().heartbeats.last().unwrap().stopping
    );
}

#[tokio::test]
async fn a_single_run_while_the_server_is_away_fails_and_leaves_its_snapshot_for_the_next() {
    let file = moving_file().await;
    let server = Server::start(vec![compose("web", &file)]).await;
    let agent = Agent::new().env("GOLIASH_SERVER_URL", server.mock.url());
    assert!(agent.run(&["-once"]).await);
    server.fail(|_, _| Some(Reply::status(400, "<html>A proxy's own refusal")));
    assert!(!agent.run(&["-once"]).await);
    assert_says(&agent.log(), &["snapshots wait on disk"]);
    server.state().fault = None;
    assert!(agent.run(&["-once"]).await);
    assert_eq!(images(&server.snapshots_of("web")), ["web:1", "web:2", "web:3"]);
}

#[tokio::test]
async fn a_retry_sends_the_same_snapshot_after_the_pause_that_was_asked_for() {
    let file = moving_file().await;
    let server = Server::start(vec![compose("web", &file)]).await;
    let attempts = Arc::new(std::sync::Mutex::new(Vec::new()));
    let seen = Arc::clone(&attempts);
    server.fail(move |call, snapshot| {
        seen.lock().unwrap().push((snapshot?.snapshot_id.clone(), now()));
        match call.repeats {
            0 => Some(Server::problem(429, "busy").header("retry-after", "2")),
            1 => Some(Server::problem(500, "broken")),
            _ => None,
        }
    });
    let agent = Agent::new();
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    eventually("the delivery", || !server.snapshots_of("web").is_empty()).await;
    let id = server.snapshots_of("web")[0].snapshot_id.clone();
    let attempts = attempts.lock().unwrap();
    assert_eq!(attempts.iter().map(|attempt| &attempt.0).collect::<Vec<_>>(), [&id; 3]);
    assert!(attempts[1].1.micros() - attempts[0].1.micros() >= 1_990_000);
}

#[tokio::test]
async fn a_snapshot_that_the_server_turns_away_holds_up_no_other_and_shows_in_the_status() {
    let file = moving_file().await;
    let server = Server::start(["big", "poison", "web"].map(|name| compose(name, &file)).into()).await;
    server.fail(|_, snapshot| match snapshot?.target_id.as_str() {
        "big" => Some(Server::problem(413, "larger than 10 MiB")),
        "poison" => Some(Server::problem(500, "it broke")),
        _ => None,
    });
    let agent = Agent::new();
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    let error = |name: &str| server.status_of(name).and_then(|status| status.last_error);
    eventually("all three to be settled", || {
        error("big").and(error("poison")).is_some()
            && server.snapshots_of("web").len() == 1
            && agent.buffered() == 1
    })
    .await;
    assert_says(&error("big").unwrap(), &["not accepted", "larger than 10 MiB"]);
    server.state().fault = None;
    eventually("the recovery", || server.snapshots_of("poison").len() == 1 && error("poison").is_none())
        .await;
    assert_eq!(server.snapshots_of("big"), []);
}

#[tokio::test]
async fn a_failing_target_is_tried_again_before_its_next_poll() {
    let file = Mock::start(|call| match call.repeats {
        0 => Reply::status(500, ""),
        _ => Reply::ok("services: {web: {image: 'web:1'}}"),
    })
    .await;
    let server = Server::start(vec![compose("web", &file)]).await;
    let agent = Agent::new();
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    eventually("a snapshot", || !server.snapshots_of("web").is_empty()).await;
    assert_eq!(images(&server.snapshots_of("web")), ["web:1"]);
    assert_says(&agent.log(), &["target is failing", "500"]);
}

#[tokio::test]
async fn a_rotated_token_file_needs_no_restart() {
    let server = Server::start(Vec::new()).await;
    let agent = Agent::new().env("GOLIASH_AGENT_TOKEN", "").env("GOLIASH_AGENT_TOKEN_FILE", "token");
    let agent = agent.file("token", format!("\u{feff}{TOKEN}\r\n"));
    let _running = agent.spawn(&["-server", &server.mock.url()]);
    eventually("a heartbeat", || !server.state().heartbeats.is_empty()).await;
    let agent = agent.file("token", SECRET);
    eventually("the refusal", || agent.log().contains("401")).await;
    let (before, _agent) = (server.state().heartbeats.len(), agent.file("token", TOKEN));
    eventually("another heartbeat", || server.state().heartbeats.len() > before).await;
}

#[tokio::test]
async fn a_start_that_cannot_work_ends_with_its_cause() {
    let server = Server::start(Vec::new()).await;
    let url = server.mock.url();
    let token = |token: &str| Agent::new().env("GOLIASH_AGENT_TOKEN", token);
    for (agent, arguments, cause) in [
        (Agent::new(), vec![], "GOLIASH_SERVER_URL"),
        (Agent::new(), vec!["-server", "goliash"], "https://"),
        (token(""), vec!["-server", &url], "no token is set"),
        (token(SECRET), vec!["-server", &url], "check GOLIASH_AGENT_TOKEN"),
        (Agent::new().file("taken", ""), vec!["-server", &url, "-data-dir=taken"], "cannot write to taken"),
        (Agent::new().env("GOLIASH_CA_FILE", "absent"), vec!["-server", &url], "GOLIASH_CA_FILE"),
    ] {
        assert!(!agent.run(&arguments).await);
        assert_says(&agent.log(), &[cause]);
    }

    let agent = Agent::new();
    let _first = agent.spawn(&["-server", &url]);
    eventually("the first agent", || !server.state().heartbeats.is_empty()).await;
    assert!(!agent.run(&["-server", &url]).await);
    assert_says(&agent.log(), &["another agent is using"]);
}
