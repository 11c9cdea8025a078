//! Renaming and merging services.

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn a_renamed_service_keeps_its_past_rules_policy_acknowledgements_and_labelled_workloads() {
    let world = World::new().await;
    world.add_rule("workload_name", "legacy", "api").await;
    let legacy = workload("legacy", "ghcr.io/acme/api:1.0.0", 1);
    let then = world.report("prod", std::slice::from_ref(&legacy)).await;
    for tag in ["1.0.0", "1.1.0"] {
        world.report("staging", &[service("api", tag, 1)]).await;
    }
    world.patch("services/api", json!({"owner": "pay", "version_policy": {"pin_major": 1}})).await;
    world
        .post("acknowledgements", json!({"service": "api", "kind": "drift", "until_version": "2.0.0"}))
        .await;
    world.tick().await;
    let since = world.rows("drifts", "since").await;

    world.wait("1m");
    let renamed = world.patch("services/api", json!({"name": "payments"})).await;
    world.report("dev", &[service("api", "1.1.0", 1)]).await;
    assert_eq!((&renamed["owner"], &renamed["version_policy"]["pin_major"]), (&json!("pay"), &json!(1)));
    assert_eq!(world.matrix().await, ["payments: dev 1.1.0x1, staging 1.1.0x1, prod 1.0.0x1 [env]"]);
    assert_eq!(world.matrix_at(then).await, ["payments: prod 1.0.0x1"]);
    assert_eq!(world.history().await, ["version_changed payments staging 1.0.0 1.1.0 -"]);
    assert_eq!(world.rows("rules", "service").await, ["payments"]);
    assert_eq!(world.rows("updates", "service acknowledged").await, ["payments true"]);
    assert_eq!(world.rows("drifts", "since").await, since);
    assert_eq!(world.get("verify?service=api&environment=prod&version=1.0.0").await["verified"], true);
    assert!(world.app.store.rebuild(true, |_, _| ()).await.unwrap().identical);
}

#[tokio::test]
async fn a_merge_joins_two_pasts_and_a_rename_never_merges() {
    let world = World::new().await;
    let old = workload("old", "ghcr.io/acme/api:1.0.0", 1);
    world.add_rule("workload_name", "old", "old-api").await;
    world.report("prod", &[old]).await;
    let then = world.report("staging", &[service("api", "1.1.0", 1)]).await;
    world.patch("services/old-api", json!({"owner": "pay"})).await;
    world
        .post("acknowledgements", json!({"service": "old-api", "kind": "drift", "until_version": "2.0.0"}))
        .await;
    world.wait("1m");

    world.call("PATCH", "services/old-api", json!({"name": "API"})).await.refused(409, "merge");
    assert_eq!(world.call("POST", "services/api/merge", json!({"into": "api"})).await.status, 400);
    world.post("services/old-api/merge", json!({"into": "api"})).await;
    assert_eq!(world.rows("services", "name owner").await, ["api pay"]);
    assert_eq!(world.matrix_at(then).await, ["api: staging 1.1.0x1, prod 1.0.0x1"]);
    assert_eq!(world.rows("rules", "service").await, ["api"]);
    assert_eq!(world.rows("updates", "service acknowledged").await, ["api true"]);
    assert_eq!(world.history().await, [""; 0]);
    assert!(world.app.store.rebuild(true, |_, _| ()).await.unwrap().identical);
}
