//! Several servers on one database, and stopping one.

use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};

use super::{Caller, http};
use crate::harness::*;

async fn leader(world: &World) -> String {
    sqlx::query_scalar("SELECT holder FROM leader").fetch_one(&world.app.store.database.pool).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn another_server_leads_within_20_seconds_of_the_leader_s_death_and_announces_nothing_twice() {
    let world = World::on_the_real_clock().await;
    world.report("staging", &[service("api", "2.0.0", 1)]).await;
    world.patch("services/api", json!({"version_policy": {"drift_alert_after": {"env": "0s"}}})).await;
    let mut first = Server::start(&world.scratch).await;
    eventually(async || !leader(&world).await.is_empty()).await;
    let second = Server::start(&world.scratch).await;
    let (through_first, through_second) =
        (Caller::new(&world, &first, "prod").await, Caller::new(&world, &second, "prod").await);
    let mut stream = through_second.get("/api/v1/live").send().await.unwrap();
    let announced = async || world.rows("events?type=drift_detected,drift_resolved", "type").await;

    assert_eq!(through_first.deploy("1.0.0").await, 202);
    while !String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap()).contains("\"1.0.0\"") {}
    eventually(async || announced().await == ["drift_detected"]).await;

    let old = leader(&world).await;
    first.child.kill().await.unwrap();
    within(Duration::from_secs(20), async || leader(&world).await != old).await;
    assert_eq!(through_second.deploy("2.0.0").await, 202);
    eventually(async || announced().await.len() > 1).await;
    assert_eq!(announced().await, ["drift_resolved", "drift_detected"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn servers_and_commands_can_start_together_on_an_empty_database() {
    let scratch = Scratch::new().await;
    let command =
        async |name: &str| succeed(&mut goliash(&scratch, &format!("env create -name {name}"))).await;
    tokio::join!(join_all([(); 2].map(|()| Server::start(&scratch))), join_all(["a", "b"].map(command)));
    assert_eq!(succeed(&mut goliash(&scratch, "env list")).await.lines().count(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stopping_server_is_unready_while_it_still_serves_and_then_hands_over() {
    let world = World::on_the_real_clock().await;
    let mut command = goliash(&world.scratch, "serve -listen 127.0.0.1:0");
    let mut server = Server::of(command.env("GOLIASH_DRAIN", "1h").env("GOLIASH_LOG_FORMAT", "json")).await;
    assert!(server.log.lines().all(|line| serde_json::from_str::<Value>(line).unwrap()["level"].is_string()));
    let caller = Caller::new(&world, &server, "prod").await;
    let stream = caller.get("/api/v1/live").send().await.unwrap();
    let readiness = async || http().get(format!("{}/readyz", caller.url)).send().await.unwrap().status();
    assert_eq!(readiness().await, 200);
    eventually(async || !leader(&world).await.is_empty()).await;

    server.terminate().await;
    eventually(async || readiness().await == 503).await;
    assert_eq!(caller.deploy("1").await, 202);
    // A second signal cuts the wait short.
    server.terminate().await;
    assert!(stream.text().await.unwrap().contains("hello") && server.child.wait().await.unwrap().success());
    assert_eq!(leader(&world).await, "");
    assert_eq!(world.sql("DELETE FROM checkpoints").await.unwrap(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn running_servers_start_over_by_themselves_each_time_the_database_goes_back() {
    let world = World::on_the_real_clock().await;
    let servers = [Server::start(&world.scratch).await, Server::start(&world.scratch).await];
    let callers = join_all(servers.iter().map(|server| Caller::new(&world, server, "prod"))).await;
    for round in 0..rounds(2, 40) as usize {
        let (one, other) = (&callers[round % 2], &callers[1 - round % 2]);
        assert_eq!(one.deploy(&format!("kept-{round}")).await, 202);
        world.save_point().await;
        assert_eq!(other.deploy("lost").await, 202);
        world.rewind().await;
        let tag = format!("next-{round}");
        assert_eq!(one.deploy(&tag).await, 202);
        assert_eq!(other.running().await, Ok(tag));
    }
    succeed(&mut goliash(&world.scratch, "log verify")).await;
    let fresh = world.another_server().await;
    assert!(fresh.incidents().await.len() as u64 >= rounds(2, 40));
    assert!(!fresh.history().await.concat().contains("lost"));
}

#[tokio::test(flavor = "multi_thread")]
async fn saving_a_checkpoint_does_not_touch_the_lease() {
    let world = World::new().await;
    world.sql("ALTER TABLE leader RENAME TO away").await.unwrap();
    for tag in ["1", "2"] {
        world.report("prod", &[service("api", tag, 1)]).await;
        world.app.store.save_checkpoint().await.unwrap();
    }
    // What a save that was cut short leaves behind.
    world
        .sql("INSERT INTO checkpoints SELECT fold_version, part * 2, checksum, checksum FROM checkpoints")
        .await
        .unwrap();
    assert_eq!(world.another_server().await.app.store.tail(), 0);
}
