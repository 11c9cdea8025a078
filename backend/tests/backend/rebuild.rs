//! Projections are disposable.

use goliash_shared::time::Timestamp;
use serde_json::{Value, json};

use crate::harness::*;

/// Deploys, with rules added and deleted, a rename, drift and a deleted target in between. Gives the moments.
pub async fn eventful(world: &World) -> Vec<Timestamp> {
    let estate = |tag: &str| {
        let web = workload("web", &format!("ghcr.io/acme/web:{tag}"), 2)
            .with("box", "busybox:1", 2)
            .label("tier", "front");
        [service("api", tag, 2).digest(1).label("goliash.app", "shop"), web]
    };
    let mut moments =
        vec![world.report("dev", &estate("1.1.0")).await, world.report("prod", &estate("1.0.0")).await];
    let image_rule = world.add_rule("image_repo", r"ghcr\.io/acme/w.*", "web").await;
    moments.push(world.report("dev", &estate("1.2.0")).await);
    world.add_rule("ignore", "box", "").await;
    world.add_rule("label", "tier=front", "front").await;
    moments.push(world.report("prod", &estate("1.1.0")).await);
    world.delete(&format!("rules/{image_rule}")).await;
    world.tick().await;
    moments.push(world.wait("8d"));
    world.tick().await;
    world.patch("environments/dev", json!({"name": "test"})).await;
    world.patch("services/api", json!({"owner": "team-shop"})).await;
    moments.push(world.report("prod", &estate("1.2.0")).await);
    world.report_incomplete("prod", &[]).await;
    world.delete("targets/dev").await;
    world.tick().await;
    moments
}

pub async fn rebuild(world: &World, verify: bool) -> Value {
    let reply = world.call("POST", "rebuild", json!({"verify": verify})).await;
    let lines: Vec<Value> = reply.text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(lines[0]["stage"], "folding");
    lines.last().unwrap().clone()
}

#[tokio::test]
async fn with_every_projection_dropped_the_answers_are_identical() {
    let world = World::new().await;
    let moments = eventful(&world).await;
    let (before, events) = (world.answers(&moments).await, world.position().await);
    assert!(world.history().await.iter().any(|event| event.starts_with("drift_resolved")));

    assert_eq!(
        rebuild(&world, false).await,
        json!({"stage": "finished", "events": events, "identical": true})
    );
    assert_eq!(world.answers(&moments).await, before);
    assert_eq!(world.another_server().await.answers(&moments).await, before);
    assert_eq!(world.sql("DELETE FROM checkpoints").await.unwrap(), 1);
    let fresh = world.another_server().await;
    assert_eq!(fresh.answers(&moments).await, before);
    fresh.tick().await;
    assert_eq!(fresh.position().await, events, "a rebuild announces nothing again");
}

#[tokio::test]
async fn a_checkpoint_and_the_tail_give_the_same_as_the_whole_log() {
    let world = World::new().await;
    world.report("staging", &[service("api", "1.0.0", 1)]).await;
    world.app.store.save_checkpoint().await.unwrap();
    let moments = eventful(&world).await;
    let restored = world.another_server().await;
    assert_eq!(restored.answers(&moments).await, world.answers(&moments).await);
    assert_eq!(rebuild(&restored, true).await["identical"], true);
}

/// Saves a checkpoint that is whole, but in which the service `api` is called `abi`.
async fn plant_wrong_checkpoint(world: &World, fold_version: i64, is_whole: bool) {
    use sha2::{Digest, Sha256};
    let mut estate: goliash_core::estate::Estate =
        postcard::from_bytes(&world.app.store.state().estate.to_bytes()).unwrap();
    estate.services[0].name = "abi".to_owned();
    let body = estate.to_bytes();
    world.sql("DELETE FROM checkpoints").await.unwrap();
    let insert = sqlx::query("INSERT INTO checkpoints (fold_version, checksum, body) VALUES ($1, $2, $3)")
        .bind(fold_version);
    let checksum = if is_whole { Sha256::digest(&body).to_vec() } else { vec![0] };
    insert.bind(checksum).bind(body).execute(&world.app.store.database.pool).await.unwrap();
}

#[tokio::test]
async fn verify_finds_wrong_projections_and_a_rebuild_mends_every_server() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    plant_wrong_checkpoint(&world, goliash_core::estate::FOLD_VERSION, true).await;
    let (one, other) = (world.another_server().await, world.another_server().await);
    assert_eq!(rebuild(&one, true).await["identical"], false);
    assert_eq!(
        (one.matrix().await, other.matrix().await),
        (vec!["abi: prod 1x1".to_owned()], vec!["abi: prod 1x1".to_owned()])
    );

    assert_eq!(rebuild(&one, false).await["identical"], false);
    other.app.store.follow_rebuild().await.unwrap();
    for server in [one, other] {
        assert_eq!(server.matrix().await, ["api: prod 1x1"]);
    }
}

#[tokio::test]
async fn a_damaged_checkpoint_or_one_of_another_fold_is_ignored() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    for (later, is_whole) in [(0, false), (1, true)] {
        plant_wrong_checkpoint(&world, goliash_core::estate::FOLD_VERSION + later, is_whole).await;
        assert_eq!(world.another_server().await.matrix().await, ["api: prod 1x1"]);
    }
}

#[tokio::test]
async fn the_fold_depends_on_neither_clock_nor_settings() {
    let world = World::new().await;
    eventful(&world).await;
    let database = world.app.store.database.clone();
    let settings = goliash_server::settings::Settings { retention_days: 1, ..Default::default() };
    let today = goliash_server::app::App::open(database, settings, Default::default()).await.unwrap();
    let folded = today.store.state_at(world.position().await, Default::default()).await.unwrap();
    assert!(folded.estate.to_bytes() == world.app.store.state().estate.to_bytes());
}
