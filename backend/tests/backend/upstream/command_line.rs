use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;

/// Standard output with single spaces, and whether the command succeeded.
pub async fn run(world: &World, arguments: &str) -> (String, bool) {
    let output = goliash(&world.scratch, arguments).output().await.unwrap();
    let words: Vec<String> =
        String::from_utf8(output.stdout).unwrap().split_whitespace().map(str::to_owned).collect();
    (words.join(" "), output.status.success())
}

#[tokio::test]
async fn a_command_has_the_running_server_check_with_its_own_settings() {
    let (internet, world) = (Internet::start().await, World::new().await);
    internet.publish("acme/api", "1.0.0 1.0.1 1.1.0-alpine 2.0.0");
    internet.serve("/v2/acme/gone/tags/list", 500, json!({}));
    world.app.store.clock.release();
    world
        .report_at(
            "prod",
            world.now(),
            &[service("api", "1.0.0", 1).with("istio-proxy", "acme/gone:1.0.0", 1)],
        )
        .await;
    let mut serve = goliash(&world.scratch, "serve -listen 127.0.0.1:0");
    let mut server = serve
        .envs(internet.variables())
        .env("GOLIASH_LOG_LEVEL", "debug")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines();
    while !log.next_line().await.unwrap().unwrap().contains("runs the background work") {}
    tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });

    for (arguments, said) in [
        ("check -service api", "ghcr.io/acme/api api ok 4 server"),
        ("check", "docker.io/acme/gone (sidecars) failed"),
        ("updates", "major api - prod 1.0.0 2.0.0"),
        ("service set -name api -pin-major 1 -prerelease", "Saved"),
        ("service set -name api -owner team", "Saved"),
        ("explain -service api", "the label goliash.service=api"),
        ("explain -service api", "1.0.1 is offered, a patch jump. TAG VERDICT WHY 2.0.0 pinned"),
        ("explain -service api -tag ALPINE", "WHY 1.1.0-alpine other_flavour"),
        ("updates -markdown", "- [ ] **api** (prod): `1.0.0` → `1.0.1` — patch"),
        (
            "updates -group change",
            "patch image api prod 1.0.0 1.0.1 1.0.1 - team - 2.0.0 is out, above the pinned major.",
        ),
        (
            "updates -group Change -markdown",
            "- [ ] **api**: `1.0.0` → `1.0.1` (safe, newest) — patch - image ghcr.io/acme/api in prod; owner team",
        ),
        ("ack -service api -kind release -until-version 1.0.1", "It holds up to 1.0.1."),
        ("ack list", "1 api release"),
        ("ack delete -id 1", "Deleted"),
        ("put-off -change API -until-version 1.0.1", "Added put-off 1 for api. It holds up to 1.0.1."),
        ("updates -group change", "team up to 1.0.1"),
        ("put-off list", "1 api up to 1.0.1"),
        ("put-off delete -id 1", "Deleted the put-off 1."),
        ("service set -name api -pin-major=", "Saved"),
        ("releases -service api", "2.0.0 - - - 1.0.1 - - - 1.0.0 prod"),
    ] {
        let (output, succeeded) = run(&world, arguments).await;
        assert!(succeeded && output.contains(said), "{arguments}: {output}");
    }
    internet.serve("/v2/acme/api/tags/list", 500, json!({}));
    let (output, succeeded) = run(&world, "check").await;
    assert!(!succeeded && output.contains("failed 4 server cannot read ghcr.io"), "{output}");
}
