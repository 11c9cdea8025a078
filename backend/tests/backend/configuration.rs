//! Managing environments, targets, agents and services.

use serde_json::{Value, json};

use crate::harness::*;

#[tokio::test]
async fn environments_are_renamed_reordered_and_deleted_once_empty() {
    let world = World::new().await;
    world.report("staging", &[service("api", "1", 1)]).await;
    assert_eq!(
        world.rows("environments", "name position targets").await,
        ["dev 10 1", "staging 20 1", "prod 30 1"]
    );
    world.patch("environments/staging", json!({"name": "pre prod/eu", "position": 5})).await;
    assert_eq!(world.get("matrix").await["environments"], json!(["pre prod/eu", "dev", "prod"]));
    assert_eq!(world.matrix().await, ["api: pre prod/eu 1x1"]);

    let route = goliash_server::address::item("environments", "pre prod/eu");
    world.call("DELETE", &route, Value::Null).await.refused(409, "still has targets (staging)");
    world.patch("targets/staging", json!({"environment": "dev"})).await;
    world.delete(&route).await;
    assert_eq!(world.rows("environments", "name targets").await, ["dev 2", "prod 1"]);
}

#[tokio::test]
async fn a_target_of_every_platform_takes_its_settings() {
    let world = World::with(with_secret_key()).await;
    for settings in [
        json!({"kubernetes": {"kubeconfig_context": "", "include_namespaces": [], "exclude_namespaces": ["kube-system"]}}),
        json!({"ecs": {"region": "eu-west-1", "clusters": ["prod"]}}),
        json!({"nomad": {"address": "https://nomad.example:4646", "region": "", "namespaces": []}}),
        json!({"swarm": {"docker_host": "tcp://socket-proxy:2375"}}),
        json!({"docker": {"docker_host": "unix:///var/run/docker.sock", "projects": ["shop"]}}),
        json!({"lambda": {"region": "eu-west-1", "name_prefixes": ["shop-"], "alias_environments": {"live": "prod", "canary": "-"}}}),
        json!({"compose": {"files": ["https://git.example/compose.yaml"], "project": "shop", "variables": {"TAG": "1.3.0"}}}),
    ] {
        let platform = settings.as_object().unwrap().keys().next().unwrap();
        let target = json!({"name": platform, "environment": "PROD", "platform": platform.to_uppercase(), "settings": settings});
        let created = world.post("targets", target).await;
        assert_eq!((&created["poll_interval_seconds"], &created["status"]), (&json!(300), &json!("pending")));
        assert_eq!(world.get(&format!("targets/{}/settings", text(&created["id"]))).await, settings);
    }
}

#[tokio::test]
async fn deleting_a_target_wipes_its_secrets() {
    let world = World::with(with_secret_key()).await;
    let settings =
        json!({"compose": {"files": ["https://git.example/c.yaml"], "variables": {"KEY": "SECRET"}}});
    world
        .post(
            "targets",
            json!({"name": "files", "environment": "prod", "platform": "compose", "settings": settings}),
        )
        .await;
    let holding = "UPDATE latest SET kind = kind WHERE body LIKE '%secrets%'";
    assert_eq!(world.sql(holding).await.unwrap(), 1);
    world.delete("targets/files").await;
    assert_eq!(world.sql(holding).await.unwrap(), 0);
}

#[tokio::test]
async fn an_agent_is_deleted_only_once_it_has_no_targets() {
    let world = World::new().await;
    world.call("DELETE", "agents/scout", Value::Null).await.refused(409, "still collects dev, staging, prod");
    for target in ["dev", "staging", "prod"] {
        assert_eq!(
            world.patch(&format!("targets/{target}"), json!({"agent": ""})).await["agent"],
            Value::Null
        );
    }
    world.delete("agents/scout").await;
    assert!(world.rows("agents", "name").await.is_empty());
    world.as_agent("heartbeat", json!({})).await.refused(401, "not known");
}

#[tokio::test]
async fn a_service_that_runs_nowhere_is_deleted_with_its_rules_and_its_history_stays() {
    let world = World::new().await;
    world.add_rule("workload_name", "web", "shop").await;
    world.add_rule("workload_name", "other", "other").await;
    let then = world.report("prod", &[workload("web", "r.io/web:1", 1)]).await;
    world.patch("services/shop", json!({"owner": "team"})).await;
    world.call("DELETE", "services/shop", Value::Null).await.refused(409, "still runs, as web on prod");
    world.report("prod", &[]).await;
    world.delete("services/shop").await;
    assert_eq!(
        (world.rows("services", "name").await, world.rows("rules", "service").await),
        (vec!["other".to_owned()], vec!["other".to_owned()])
    );
    assert_eq!(world.rows("events?service=shop", "type").await, ["removed"]);
    assert_eq!(world.matrix_at(then).await, ["shop: prod 1x1"]);

    world.report("prod", &[service("shop", "2", 1)]).await;
    assert_eq!(world.get("services/shop").await["owner"], Value::Null);
}
