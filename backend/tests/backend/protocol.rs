//! The agent protocol.

use axum::body::Body;
use axum::http::Request;
use goliash_shared::time::Span;
use serde_json::{Value, json};

use crate::harness::*;

async fn deliver(world: &World, encoding: &str, body: impl Into<Body>) -> Reply {
    let request =
        Request::post("/agent/v1/snapshot").header("authorization", format!("Bearer {}", world.agent));
    world.send(request.header("content-encoding", encoding).body(body.into()).unwrap()).await
}

#[tokio::test]
async fn an_agent_registers_and_shows_as_online() {
    let world = World::new().await;
    assert_eq!(world.rows("agents", "name status").await, ["scout pending"]);
    let hello = json!({"version": "9.0.0", "hostname": "node-1", "platforms": ["kubernetes", "mainframe"], "later": 1});
    let registered = world.as_agent("register", hello).await.json();
    assert_eq!(
        registered,
        json!({"agent_id": world.get("agents").await[0]["id"], "workspace_id": "1", "server_time": T0})
    );
    assert_eq!(world.rows("agents", "status version hostname").await, ["online 9.0.0 node-1"]);
}

#[tokio::test]
async fn the_config_holds_only_the_agent_s_own_targets_and_its_tag_follows_them() {
    let world = World::new().await;
    world.post("targets", json!({"name": "own", "environment": "dev", "platform": "docker"})).await;
    let config = async |etag: &str| {
        let request =
            Request::get("/agent/v1/config").header("authorization", format!("Bearer {}", world.agent));
        world.send(request.header("if-none-match", etag).body(Body::empty()).unwrap()).await
    };
    let first = config("").await;
    let names: Vec<Value> =
        first.json()["targets"].as_array().unwrap().iter().map(|target| target["name"].clone()).collect();
    assert_eq!(names, ["dev", "staging", "prod"]);
    assert_eq!(config(first.header("etag")).await.status, 304);
    let heartbeat = world.as_agent("heartbeat", json!({"sent_at": T0, "collectors": null})).await.json();
    assert_eq!(heartbeat["config_etag"], first.header("etag"));

    let settings = json!({"kubernetes": {"exclude_namespaces": ["kube-system"]}, "credentials_ref": "eu"});
    world.patch("targets/dev", json!({"poll_interval_seconds": 60, "settings": settings})).await;
    let target = &config(first.header("etag")).await.json()["targets"][0];
    assert_eq!((&target["poll_interval_seconds"], &target["credentials_ref"]), (&json!(60), &json!("eu")));
    assert_eq!(target["kubernetes"]["exclude_namespaces"], json!(["kube-system"]));
}

#[tokio::test]
async fn a_nomad_target_is_told_the_namespaces_that_it_last_reported() {
    let world = World::new().await;
    world.add_target("jobs", "prod", "nomad").await;
    for target in ["prod", "jobs"] {
        world.report(target, &[service("api", "1", 1).set("namespace", "shop")]).await;
    }
    let targets = world.as_agent_with(&[], "config", Value::Null).await.json()["targets"].take();
    assert_eq!(
        [&targets[2]["known_namespaces"], &targets[3]["known_namespaces"]],
        [&Value::Null, &json!(["shop"])]
    );
}

#[tokio::test]
async fn a_heartbeat_gives_each_target_its_status_and_cause() {
    let world = World::new().await;
    world.report("dev", &[]).await;
    world.report_incomplete("staging", &[]).await;
    let failing = json!({"target_id": world.get("targets/prod").await["id"], "status": "failing", "last_error": "connection refused"});
    world
        .as_agent("heartbeat", json!({"sent_at": T0, "collectors": [failing], "buffered_snapshots": 4}))
        .await
        .json();
    let expected =
        ["dev ok -", "staging degraded the namespace shop is forbidden", "prod failing connection refused"];
    assert_eq!(world.rows("targets", "name status last_error").await, expected);
    assert_eq!(world.rows("agents", "buffered_snapshots").await, ["4"]);
}

#[tokio::test]
async fn a_retried_or_older_snapshot_changes_nothing() {
    let world = World::new().await;
    let snapshot = world.snapshot("prod", world.wait("1m"), &[service("api", "2", 1)]).await;
    let reply = world.as_agent("snapshot", snapshot.clone()).await;
    assert_eq!(
        (reply.status, reply.json()),
        (202, json!({"snapshot_id": snapshot["snapshot_id"], "status": "accepted"}))
    );
    let position = world.position().await;
    assert_eq!(world.as_agent("snapshot", snapshot).await.json()["status"], "duplicate");
    world.report_at("prod", world.now(), &[service("api", "3", 1)]).await;
    world.report_at("prod", T0, &[service("api", "1", 1)]).await;
    assert_eq!((world.position().await, world.matrix().await), (position, vec!["api: prod 2x1".to_owned()]));
}

#[tokio::test]
async fn a_snapshot_from_the_far_future_takes_the_server_s_time() {
    let world = World::new().await;
    world.report_at("prod", T0 + Span::minutes(6), &[service("api", "1", 1)]).await;
    world.report_at("dev", T0 + Span::minutes(5), &[service("api", "1", 1)]).await;
    assert_eq!(
        world.rows("inventory", "target first_seen").await,
        ["dev 2026-09-01T00:05:00Z", "prod 2026-09-01T00:00:00Z"]
    );
}

#[tokio::test]
async fn gzip_a_byte_order_mark_and_unknown_fields_are_read() {
    let world = World::new().await;
    let mut snapshot = world
        .snapshot("prod", T0, &[service("api", "1", 1).set("colour", "blue").set("kind", "rollout")])
        .await;
    snapshot["from_a_newer_agent"] = json!({"a": [1]});
    assert_eq!(
        deliver(&world, "GZIP", gzip(format!("\u{feff}{snapshot:#}\r\n").as_bytes())).await.status,
        202
    );
    assert_eq!(world.rows("inventory", "workload kind").await, ["api rollout"]);
}

#[tokio::test]
async fn a_bad_delivery_names_its_cause_and_changes_nothing() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    let good = world.snapshot("prod", world.wait("1s"), &[service("api", "2", 1)]).await;
    let stranger = text(&world.post("agents", json!({"name": "other"})).await["token"]).to_owned();
    let before = (world.position().await, world.answers(&[]).await);
    let altered = |pointer: &str, value: Value| {
        let mut snapshot = good.clone();
        *snapshot.pointer_mut(pointer).unwrap() = value;
        snapshot.to_string()
    };
    let whole = good.to_string();
    for (body, status, cause) in [
        (whole[..whole.len() - 9].to_owned(), 400, "not valid JSON"),
        (format!("{whole}}}"), 400, "not valid JSON: trailing characters"),
        (whole.replace("\"complete\"", "\"finished\""), 400, "complete: it is required"),
        (whole.replace("\"image\"", "\"picture\""), 400, "workloads[0].containers[0].image: it is required"),
        (
            altered("/workloads/0/containers/0/running", json!(-1)),
            400,
            "workloads[0].containers[0].running: the number is out of range",
        ),
        (altered("/collected_at", json!("soon")), 400, "collected_at: \"soon\" is not a time"),
        (altered("/snapshot_id", json!("")), 400, "snapshot_id"),
        (altered("/target_id", json!("nowhere")), 404, "no target \"nowhere\""),
        (
            altered(
                "/workloads",
                json!(vec![json!({"id": "", "kind": "", "name": "", "containers": []}); 50_001]),
            ),
            413,
            "limit is 50000",
        ),
        (" ".repeat((10 << 20) + 1), 413, "10 MiB"),
    ] {
        deliver(&world, "identity", body).await.refused(status, cause);
    }
    deliver(&world, "gzip", whole.clone()).await.refused(400, "not valid gzip");
    deliver(&world, "gzip", gzip(&vec![b' '; 1 << 20]).repeat(101)).await.refused(413, "100 MiB");
    deliver(&world, "br", whole).await.refused(400, "gzip");
    for (token, status, cause) in [
        ("", 401, "Authorization: Bearer"),
        ("glsh_agent_wrong", 401, "not known"),
        (world.admin.as_str(), 401, "this is an API token"),
        (stranger.as_str(), 404, "this agent has no target"),
    ] {
        world.call_as(token, "POST", "/agent/v1/snapshot", good.clone()).await.refused(status, cause);
    }
    assert_eq!((world.position().await, world.answers(&[]).await), before);
}

#[tokio::test]
async fn one_bad_workload_costs_the_others_nothing() {
    let world = World::new().await;
    let twin = workload("twin", "redis:7", 1).set("id", "api");
    let odd =
        workload("odd", "Not An/Image::", 1).label("goliash.service", "odd\0\u{202e}").label("note", "\0");
    world.report("prod", &[service("api", "1", 1), twin, odd]).await;
    let expected = ["api ghcr.io/acme/api 1", "odd Not An/Image:: -", "twin docker.io/library/redis 7"];
    assert_eq!(world.another_server().await.rows("inventory", "workload image tag").await, expected);
    assert_eq!(world.matrix().await, ["api: prod 1x1"]);
}

#[tokio::test]
async fn a_fault_in_the_one_workload_that_changed_is_named() {
    let world = World::new().await;
    let workloads = [service("api", "1", 1), service("web", "1", 1)];
    world.report("prod", &workloads).await;
    let mut snapshot = world.snapshot("prod", world.wait("1s"), &workloads).await;
    snapshot["workloads"][1]["containers"][0]["running"] = json!(-1);
    world.as_agent("snapshot", snapshot).await.refused(400, "workloads[1].containers[0].running");
}
