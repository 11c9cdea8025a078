//! The bootstrap file.

use serde_json::{Value, json};

use crate::harness::*;

const TOKEN: &str = "glsh_agent_0123456789abcdef0123456789abcdef";
const FILE: &str = r"
environments:
  - name: staging
  - name: prod
agents:
  - name: eu
    token_file: eu.token
targets:
  - name: Prod EU
    environment: prod
    platform: kubernetes
    agent: eu
    settings:
      kubernetes: {exclude_namespaces: [kube-system]}
rules:
  - {match: image_repo, pattern: 'ghcr\.io/acme/pay.*', service: payments}
services:
  - name: postgres
    owner: team-data
    version_policy: {track: minor, pin_major: 16, drift_alert_after: {env: 3d}}
channels:
  - {name: ops, type: webhook, url: 'http://127.0.0.1:9/hook', secret_file: eu.token}
notification_rules:
  - {channel: OPS, events: [removed, deployed], environments: [Prod]}
charts:
  - {name: Traefik, repository: 'https://charts.test/'}
";

async fn apply(world: &World, text: &str) -> Result<(), String> {
    let folder = world.scratch.folder.path();
    std::fs::write(folder.join("eu.token"), format!("\u{feff}{TOKEN}\r\n")).unwrap();
    std::fs::write(folder.join("bootstrap.yaml"), text).unwrap();
    goliash::bootstrap::apply(&world.app, Some(&folder.join("bootstrap.yaml")))
        .await
        .map_err(|error| format!("{error:#}"))
}

#[tokio::test]
async fn it_declares_everything_and_a_second_start_adds_no_event() {
    let world = World::empty(with_secret_key()).await;
    apply(&world, FILE).await.unwrap();
    assert_eq!(world.rows("environments", "name position").await, ["staging 10", "prod 20"]);
    assert_eq!(world.rows("rules", "match service").await, ["image_repo payments"]);
    assert_eq!(
        world.rows("services", "name owner version_policy/track").await,
        ["payments - patch", "postgres team-data minor"]
    );
    assert_eq!(world.rows("notification-rules", "channel environments").await, ["ops [prod]"]);
    assert_eq!(world.rows("chart-repositories", "name repository").await, ["traefik https://charts.test"]);
    let config = world.call_as(TOKEN, "GET", "/agent/v1/config", Value::Null).await.json();
    assert_eq!(config["targets"][0]["kubernetes"]["exclude_namespaces"], json!(["kube-system"]));

    let position = world.position().await;
    let as_json: Value = serde_saphyr::from_str(FILE).unwrap();
    for text in [
        FILE.to_owned(),
        format!("\u{feff}{}", FILE.replace('\n', "\r\n")),
        format!("{as_json:#}").replace("  ", "\t"),
    ] {
        apply(&world, &text).await.unwrap();
        assert_eq!(world.position().await, position);
    }
}

#[tokio::test]
async fn an_edit_applies_and_what_the_file_does_not_declare_is_untouched() {
    let world = World::with(with_secret_key()).await;
    world.add_rule("workload_name", "web", "web").await;
    apply(&world, FILE).await.unwrap();
    let edited = FILE
        .replace("service: payments", "service: billing")
        .replace("track: minor, pin_major: 16, ", "")
        .replace("agent: eu", "poll_interval_seconds: 60");
    world.post("notification-rules", json!({"channel": "ops", "mode": "weekly"})).await;
    apply(&world, &edited.replace("events: [removed, deployed]", "mode: daily")).await.unwrap();
    assert_eq!(world.rows("notification-rules", "id mode events").await, ["1 daily []", "2 weekly []"]);
    assert_eq!(world.rows("rules", "service").await, ["web", "billing"]);
    let policy = &world.get("services/postgres").await["version_policy"];
    assert_eq!((&policy["track"], &policy["pin_major"]), (&json!("patch"), &Value::Null));
    let targets = ["dev scout 300", "staging scout 300", "prod scout 300", "Prod EU - 60"];
    assert_eq!(world.rows("targets", "name agent poll_interval_seconds").await, targets);
}

#[tokio::test]
async fn what_it_declares_is_read_only_until_it_no_longer_does() {
    let world = World::with(with_secret_key()).await;
    apply(&world, FILE).await.unwrap();
    let id = text(&world.get("targets/prod eu").await["id"]).replace('-', "").to_uppercase();
    let other = world.another_server().await;
    for request in [
        "PATCH environments/PROD",
        "PUT environment-order",
        "POST agents/eu/rotate",
        "POST agents/%65u/revoke",
        "PATCH targets/prod eu",
        &format!("DELETE targets/{id}"),
        "DELETE rules/01",
        "DELETE services/payments",
        "PATCH services/postgres",
        "PUT chart-repositories/traefik",
        "PATCH channels/ops",
        "DELETE notification-rules/1",
    ] {
        let (method, route) = request.split_once(' ').unwrap();
        other.call(method, route, json!({})).await.refused(409, "the bootstrap file declares this");
    }
    assert!(
        fail(&mut goliash(&world.scratch, "rule delete -id 1"))
            .await
            .contains("the bootstrap file declares this")
    );
    other.patch("environments/dev", json!({"position": 1})).await;
    other.patch("services/payments", json!({"owner": "team-payments"})).await;

    apply(&world, "# Nothing any more.\nrules:\n").await.unwrap();
    other.delete("rules/1").await;
}

#[tokio::test]
async fn a_server_without_the_file_keeps_its_locks_until_they_are_released() {
    let world = World::with(with_secret_key()).await;
    apply(&world, FILE).await.unwrap();
    let server = Server::start(&world.scratch).await;
    assert!(server.log.contains("stays read-only"), "{}", server.log);
    world.call("DELETE", "rules/1", Value::Null).await.refused(409, "goliash bootstrap release");

    let release = || goliash(&world.scratch, "bootstrap release");
    let remotely = fail(release().env("GOLIASH_URL", &server.url).env("GOLIASH_TOKEN", &world.admin)).await;
    assert!(remotely.contains("only on the database itself"), "{remotely}");
    assert!(succeed(&mut release()).await.contains("can be edited again"));
    assert_eq!(world.rows("audit?q=released", "actor").await, ["command line"]);
    world.delete("rules/1").await;
    assert!(succeed(&mut release()).await.contains("No bootstrap file holds"));
}

#[tokio::test]
async fn a_mistake_is_named_by_its_place_in_the_file() {
    let world = World::empty(with_secret_key()).await;
    std::fs::write(world.scratch.folder.path().join("weak.token"), "glsh_agent_123").unwrap();
    let position = world.position().await;
    for (from, to, cause) in [
        (
            "\nrules:",
            "\nrulez:",
            "line 15: rulez: there is no key `rulez`; the keys here are environments, agents,",
        ),
        (
            "exclude_namespaces",
            "exclude",
            "line 14: targets[0].settings.kubernetes.exclude: there is no such key",
        ),
        ("track: minor", "trak: minor", "line 20: services[0].version_policy.trak: there is no key"),
        ("- name: staging", "- name: PROD", "line 4: environments[1].name: \"prod\" is declared twice"),
        (
            "name: staging",
            "{name: a, position: first}",
            "line 3: environments[0].position: it must be a whole number, but it is text",
        ),
        ("name: staging", "{name: a, position: 9999999999}", "position: the number is out of range"),
        ("name: staging", "staging", "line 3: environments[0]: it must be keys with values, but it is text"),
        (
            "name: staging",
            "[a, 1, 2]",
            "line 3: environments[0]: it must be keys with values, but it is a list",
        ),
        (FILE, "- name: prod", "it must be made of sections"),
        ("name: staging", "name: 2026", "name: it must be text, but it is a number; put it in quotes"),
        ("name: staging", "{name: a, name: b}", "line 3"),
        ("pin_major: 16", "prerelease: maybe", "prerelease: it must be true or false, but it is text"),
        ("env: 3d", "env: 3", "it must be a duration like 90s, 15m, 72h or 7d, but it is a number"),
        ("env: 3d", "env: 3M", "could mean minutes or months"),
        ("[Prod]", "Prod", "line 24: notification_rules[0].environments: it must be a list, but it is text"),
        ("    platform: kubernetes\n", "", "line 9: targets[0].platform: it is required"),
        ("token_file: eu", "token_file: missing", "line 7: agents[0].token_file: cannot read"),
        ("secret_file: eu", "secret_file: missing", "line 22: channels[0].secret_file: cannot read"),
        ("token_file: eu", "token_file: weak", "at least 20 random characters"),
        ("    agent: eu", "   agent: eu", "line 12"),
    ] {
        let error = apply(&world, &FILE.replace(from, to)).await.unwrap_err();
        assert!(error.contains("bootstrap.yaml") && error.contains(cause), "{error}");
    }
    assert_eq!(world.position().await, position);
    let error = apply(&world, &FILE.replace("environment: prod", "environment: live")).await.unwrap_err();
    assert!(error.contains("line 10: targets[0]: environment: there is no environment \"live\""), "{error}");
    let refused = fail(
        goliash(&world.scratch, "serve -listen 127.0.0.1:0").env("GOLIASH_BOOTSTRAP_FILE", "bootstrap.yaml"),
    )
    .await;
    assert!(refused.contains("targets[0]"));
}
