//! The tools' answers. A browser test runs the official client.

use axum::http::Request;
use serde_json::{Value, json};

use crate::harness::*;

async fn post(world: &World, origin: Option<&str>, tool: &str, arguments: Value) -> Reply {
    let request = Request::post("/mcp")
        .header("host", "goliash.test")
        .header("authorization", format!("Bearer {}", world.admin))
        .header("content-type", "application/json")
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", "2025-11-25");
    let request = origin.into_iter().fold(request, |request, origin| request.header("origin", origin));
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    world.send(request.body(call.to_string().into()).unwrap()).await
}

async fn call(world: &World, tool: &str, arguments: Value) -> Value {
    let mut result = post(world, None, tool, arguments).await.json()["result"].take();
    assert_ne!(result["isError"], true, "{result}");
    result["structuredContent"].take()
}

#[tokio::test]
async fn answers_are_paged_on_any_server_and_say_what_was_not_observed() {
    let world = World::new().await;
    let all = |tag: &str| ["a", "b", "c"].map(|name| service(name, tag, 1));
    world.report("prod", &all("1.0")).await;
    world.wait("2h");
    world.report("prod", &all("1.1")).await;

    let first = call(&world, "what_changed", json!({"since": "1h", "environment": "prod", "limit": 2})).await;
    assert_eq!((text(&first["events"][0]["to"]), text(&first["unobserved"][0]["target"])), ("1.1", "prod"));
    let next = json!({"since": "1h", "limit": 2, "before": first["next_before"]});
    let second = call(&world.another_server().await, "what_changed", next).await;
    assert_eq!((second["events"].as_array().unwrap().len(), second.get("next_before")), (1, None));

    let runs = call(&world, "what_runs", json!({"environment": "Prod", "limit": "1", "offset": 1})).await;
    assert_eq!(
        (&runs["total"], &runs["next_offset"], text(&runs["services"][0]["service"])),
        (&json!(3), &json!(2), "b")
    );
    assert!(!call(&world, "what_to_upgrade", json!({})).await["unchecked"].as_array().unwrap().is_empty());
    assert_eq!(
        call(&world, "exposure", json!({"image": "acme/a", "version": "<1.1"})).await["still_runs"],
        false
    );
}

#[tokio::test]
async fn a_mistake_is_told_and_never_reads_as_nothing() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0", 1)]).await;
    for (tool, arguments, cause) in [
        ("what_changed", json!({"env": "prod"}), "no argument"),
        ("what_changed", json!({"environment": "pord"}), "pord"),
        ("what_changed", json!({"service": "apo"}), "apo"),
        ("what_runs", json!({"environment": "pord"}), "dev, staging, prod"),
        ("what_runs", json!({"limit": -1}), "whole number"),
        ("what_to_upgrade", json!({"environment": "pord"}), "pord"),
        ("what_to_upgrade", json!({"owner": "nobody"}), "nobody"),
        ("what_runs", json!({"filter": "apo"}), "apo"),
        ("vulnerabilities", json!({"service": "apo"}), "apo"),
        ("commits_between", json!({}), "service"),
    ] {
        let result = post(&world, None, tool, arguments).await.json()["result"].take();
        assert!(
            result["isError"] == true && text(&result["content"][0]["text"]).contains(cause),
            "{tool}: {result}"
        );
    }
    assert_eq!(post(&world, Some("https://elsewhere.test"), "what_runs", json!({})).await.status, 403);
}
