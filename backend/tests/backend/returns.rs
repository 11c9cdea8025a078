//! Workloads that are away for minutes, as while a host reboots.

use serde_json::{Value, json};

use crate::harness::*;

/// Prod has been behind dev for 19 days, and every event from here on is sent to a channel.
async fn world() -> World {
    let world = World::with(with_secret_key()).await;
    world.report("dev", &[service("api", "2", 1), service("web", "1", 1)]).await;
    world.report("prod", &estate("1")).await;
    world.wait("19d");
    world.report("dev", &[service("api", "2", 1), service("web", "1", 1)]).await;
    world.report("prod", &estate("1")).await;
    world.tick().await;
    world.post("channels", json!({"name": "ops", "type": "webhook", "url": "http://127.0.0.1:1"})).await;
    world.post("notification-rules", json!({"channel": "ops", "environments": ["prod"]})).await;
    world
}

fn estate(web: &str) -> [Built; 2] {
    [service("api", "1", 1), service("web", web, 1)]
}

/// How many events have been queued for the channel, a few minutes after this snapshot.
async fn report(world: &World, workloads: &[Built]) -> u64 {
    world.report("prod", workloads).await;
    world.wait("5m");
    world.heartbeat().await;
    world.tick().await;
    goliash_server::notify::tick(&world.app).await.unwrap();
    let deliveries = world.get("notification-deliveries").await;
    deliveries.as_array().unwrap().iter().map(|delivery| delivery["items"].as_u64().unwrap()).sum()
}

async fn in_prod(world: &World) -> Vec<String> {
    world.history().await.into_iter().filter(|event| event.contains(" prod ")).skip(1).collect()
}

#[tokio::test]
async fn a_return_within_minutes_is_no_deploy_no_new_drift_and_no_news() {
    for left in [&[][..], &estate("1")[1..]] {
        let world = world().await;
        let facts = async || -> [Value; 2] {
            [world.get("drifts").await, world.get("delivery").await["services"].take()]
        };
        let before = facts().await;
        assert_eq!(report(&world, left).await, 0);
        let away = world.now();
        assert_eq!(in_prod(&world).await[0], "removed api prod 1 - -");
        assert_eq!(report(&world, &estate("1")).await, 0);
        assert_eq!((in_prod(&world).await, facts().await), (vec![], before));
        assert_eq!(world.matrix_at(away).await[0], "api: dev 2x1");
    }
}

#[tokio::test]
async fn a_return_with_another_version_is_one_change() {
    let world = world().await;
    report(&world, &[]).await;
    assert_eq!(report(&world, &estate("2")).await, 1);
    assert_eq!(in_prod(&world).await, ["version_changed web prod 1 2 -"]);
}

#[tokio::test]
async fn a_workload_that_stays_away_is_told_once_and_its_drift_ends() {
    let (world, mut told) = (world().await, Vec::new());
    for _ in 0..5 {
        told.push(report(&world, &estate("1")[1..]).await);
    }
    assert_eq!(told, [0, 0, 0, 2, 2]);
    assert_eq!(report(&world, &estate("1")).await, 3);
    assert_eq!(
        in_prod(&world).await,
        ["removed api prod 1 - -", "drift_resolved api prod 1 - env", "deployed api prod - 1 -"]
    );
}
