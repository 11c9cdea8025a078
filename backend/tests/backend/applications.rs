//! Applications, and one service in several of them.

use serde_json::json;

use crate::harness::*;

fn postgres(app: &str, tag: &str) -> Built {
    workload("postgres", &format!("postgres:{tag}"), 1)
        .set("id", app)
        .label("goliash.service", "postgres")
        .label("goliash.app", app)
}

async fn apps(world: &World) -> Vec<String> {
    let line = |line: &serde_json::Value| {
        [&line["app"], &line["app_source"]["origin"], &line["app_source"]["label"]].map(text).join(" ")
    };
    world.get("matrix").await["services"].as_array().unwrap().iter().map(line).collect()
}

#[tokio::test]
async fn the_application_is_the_first_label_that_a_workload_has() {
    let world = World::new().await;
    world.patch("workspace", json!({"app_label": " example.com/app "})).await;
    let keys = [
        "example.com/app",
        "goliash.app",
        "app.kubernetes.io/part-of",
        "app.kubernetes.io/instance",
        "release",
        "com.docker.compose.project",
        "com.docker.stack.namespace",
    ];
    let from = |first: usize| {
        let built = service(&format!("s{first}"), "1", 1).set("namespace", "space");
        (first..keys.len()).fold(built, |built, index| built.label(keys[index], &format!("app{index}")))
    };
    world.report("prod", &(0..=keys.len()).map(from).collect::<Vec<_>>()).await;
    world.add_target("nomad", "prod", "nomad").await;
    world
        .report("nomad", &[service("x-job", "1", 1).set("kind", "cronjob").set("namespace", "default")])
        .await;
    world.report("dev", &[service("y-nothing", "1", 1)]).await;
    let expected = [
        "app0 label example.com/app",
        "app1 label goliash.app",
        "app2 label app.kubernetes.io/part-of",
        "app3 label app.kubernetes.io/instance",
        "app4 label release",
        "app5 compose_project com.docker.compose.project",
        "app6 swarm_stack com.docker.stack.namespace",
        "space namespace -",
        "x-job nomad_job -",
        "- - -",
    ];
    assert_eq!(apps(&world).await, expected);
}

#[tokio::test]
async fn a_new_label_key_applies_from_the_next_snapshot() {
    let world = World::new().await;
    let workloads = [service("api", "1", 1).set("namespace", "space").label("example.com/app", "shop")];
    world.report("prod", &workloads).await;
    world.patch("workspace", json!({"app_label": "example.com/app"})).await;
    assert_eq!(apps(&world).await, ["space namespace -"]);
    world.report("prod", &workloads).await;
    assert_eq!(apps(&world).await, ["shop label example.com/app"]);
}

#[tokio::test]
async fn generated_suffixes_are_dropped_and_a_project_s_parts_are_grouped() {
    let world = World::new().await;
    let projects = [
        "cefiro",
        "cefiro-db-wruzyw",
        "cefiro-redis-k3x9qa",
        "shop-api-worker",
        "shop-api-server",
        "team-a",
        "team-b",
    ];
    let mut workloads: Vec<Built> = projects
        .iter()
        .zip(0..)
        .map(|(name, index)| service(&format!("s{index}"), "1", 1).label("com.docker.compose.project", name))
        .collect();
    workloads.push(service("labelled", "1", 1).label("goliash.app", "cefiro-web-wruzyw"));
    world.report("prod", &workloads).await;
    let expected = [
        "cefiro [cefiro,cefiro-db,cefiro-redis]",
        "cefiro-web-wruzyw []",
        "shop-api-server []",
        "shop-api-worker []",
        "team-a []",
        "team-b []",
    ];
    assert_eq!(world.rows("applications", "name parts").await, expected);
}

#[tokio::test]
async fn a_service_of_two_applications_is_compared_within_each() {
    let world = World::new().await;
    world.report("staging", &[postgres("auth", "16.4"), postgres("chat", "18.1")]).await;
    world.add_target("prod-2", "prod", "docker").await;
    world.report("prod", &[postgres("auth", "16.4")]).await;
    world.report("prod-2", &[postgres("chat", "18.0")]).await;
    let expected = [
        "postgres in auth: staging 16.4x1, prod 16.4x1",
        "postgres in chat: staging 18.1x1, prod 18.0x1 [env]",
    ];
    assert_eq!(world.matrix().await, expected);
    assert_eq!(world.rows("services", "name apps").await, ["postgres [auth,chat]"]);
    world.wait("7d");
    world.tick().await;
    assert_eq!(
        world.rows("events?type=drift_detected", "service app environment").await,
        ["postgres chat prod"]
    );
}

#[tokio::test]
async fn one_application_per_environment_is_one_line_whatever_its_names() {
    let world = World::new().await;
    world.report("staging", &[postgres("pay-staging", "16.4")]).await;
    world
        .report("prod", &[postgres("pay-prod", "16.3"), postgres("pay-prod", "16.3").set("id", "replica")])
        .await;
    assert_eq!(world.matrix().await, ["postgres: staging 16.4x1, prod 16.3x2 [env]"]);
    assert_eq!(apps(&world).await, ["pay label goliash.app"]);
}

#[tokio::test]
async fn a_label_on_half_of_a_release_does_not_split_it() {
    let world = World::new().await;
    let part = |name: &str| {
        workload(name, "grafana/loki:3.5.0", 1)
            .set("namespace", "logs")
            .label("app.kubernetes.io/name", "loki")
            .label("app.kubernetes.io/instance", "loki")
    };
    world
        .report("prod", &[part("read").label("app.kubernetes.io/part-of", "memberlist"), part("ruler")])
        .await;
    assert_eq!(world.matrix().await, ["loki: prod 3.5.0x2"]);
    assert_eq!(world.rows("applications", "name").await, ["loki"]);
}
