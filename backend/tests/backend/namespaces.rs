//! Environments and owners that come from namespaces.

use serde_json::{Value, json};

use crate::harness::*;

fn web(namespace: &str, tag: &str) -> Built {
    service("web", tag, 1).set("id", namespace).set("namespace", namespace)
}

/// A complete snapshot from prod, in which one namespace has a label.
async fn report_labelled(world: &World, workloads: &[Built], [namespace, key, value]: [&str; 3]) {
    let mut snapshot = world.snapshot("prod", world.wait("1s"), workloads).await;
    snapshot["namespace_labels"] = json!({namespace: {key: value}});
    world.as_agent("snapshot", snapshot).await.json();
}

async fn map(world: &World, map: Value) {
    world.call("PUT", "targets/prod/namespaces", json!({"namespace_environments": map})).await.json();
}

#[tokio::test]
async fn the_workloads_label_then_its_namespaces_then_the_most_specific_pattern_then_the_target() {
    let world = World::new().await;
    map(&world, json!({"*-a": "dev", "shop-*-a": "staging"})).await;
    for (workload, environment) in [
        (web("told-a", "1").label("goliash.env", "prod"), "prod"),
        (web("told-a", "1"), "staging"),
        (web("shop-x-a", "1"), "staging"),
        (web("x-a", "1"), "dev"),
        (web("other", "1"), "prod"),
    ] {
        report_labelled(&world, &[workload], ["told-a", "goliash.env", "staging"]).await;
        assert_eq!(world.matrix().await, [format!("web: {environment} 1x1")]);
    }
}

#[tokio::test]
async fn a_preview_is_in_the_inventory_and_in_no_line_history_or_figure() {
    let world = World::new().await;
    map(&world, json!({"shop-dev": "dev", "shop-pr-*": "-"})).await;
    let usual = [web("shop-dev", "1.1"), web("shop", "1.1")];
    world.report("prod", &usual).await;
    let delivery = world.get("delivery").await["services"].take();
    for tag in ["0.1", "9.0"] {
        world.report("prod", &[&usual[..], &[web("shop-pr-7", tag)]].concat()).await;
    }
    assert_eq!(world.matrix().await, ["web: dev 1.1x1, prod 1.1x1"]);
    assert!(
        world.rows("inventory", "namespace environment tag").await.contains(&"shop-pr-7 - 9.0".to_owned())
    );
    world.report("prod", &usual).await;
    assert_eq!((world.history().await, world.get("delivery").await["services"].take()), (vec![], delivery));
}

#[tokio::test]
async fn a_proposal_saves_nothing_and_applying_it_is_no_deploy() {
    let world = World::new().await;
    let workloads = [
        web("shop-dev", "1.2"),
        web("shop-qa", "1.1"),
        web("shop-prod", "1.0"),
        web("shop-pr-41", "1.3"),
        service("api", "1", 1).set("namespace", "blue"),
    ];
    report_labelled(&world, &workloads, ["blue", "environment", "Staging"]).await;
    let position = world.position().await;
    let plan = world.get("targets/prod/namespaces").await;
    assert_eq!(plan["environments"], json!(["dev", "qa", "staging", "prod"]));
    let change = json!({"namespace_environments": plan["namespace_environments"]});
    assert_eq!(
        world.post("targets/prod/namespaces/preview", change).await["new_environments"],
        json!(["qa"])
    );
    assert_eq!(world.position().await, position);

    map(&world, plan["namespace_environments"].clone()).await;
    world.report("prod", &workloads).await;
    assert_eq!(
        world.matrix().await,
        ["api: staging 1x1", "web: dev 1.2x1, qa 1.1x1 [env], prod 1.0x1 [env]"]
    );
    assert_eq!(world.history().await, [""; 0]);
}

#[tokio::test]
async fn a_renamed_environment_keeps_the_workloads_that_name_it() {
    let world = World::new().await;
    map(&world, json!({"*-stage": "staging"})).await;
    let workloads = [web("shop-stage", "1"), service("api", "1", 1).label("goliash.env", "staging")];
    world.report("prod", &workloads).await;
    world.patch("environments/staging", json!({"name": "preprod"})).await;
    world
        .report("prod", &[&workloads[..], &[service("new", "1", 1).label("goliash.env", "staging")]].concat())
        .await;
    assert_eq!(world.matrix().await, ["api: preprod 1x1", "new: preprod 1x1", "web: preprod 1x1"]);
    world.report("staging", &[]).await;
    assert_eq!(world.get("verify?service=api&environment=staging&version=1").await["verified"], true);
    let settings = world.get("targets/prod/settings").await;
    assert_eq!(settings["kubernetes"]["namespace_environments"], json!({"*-stage": "preprod"}));
}

#[tokio::test]
async fn an_owner_is_set_by_hand_or_labelled_or_the_applications_or_the_namespaces() {
    let world = World::new().await;
    let owner = async || world.get("matrix").await["services"][0]["owner"].take();
    let workload = web("shop", "1").label("goliash.app", "store");
    report_labelled(&world, std::slice::from_ref(&workload), ["shop", "team", "of-namespace"]).await;
    assert_eq!(owner().await, "of-namespace");
    // Labels that could not be read stand as they were.
    world.report("prod", std::slice::from_ref(&workload)).await;
    assert_eq!(owner().await, "of-namespace");
    world.patch("applications/Store", json!({"owner": "of-app"})).await;
    assert_eq!(owner().await, "of-app");
    world.report("prod", &[workload.label("owner", "of-workload")]).await;
    assert_eq!(owner().await, "of-workload");
    world.patch("services/web", json!({"owner": "by-hand"})).await;
    assert_eq!(owner().await, "by-hand");
}
