//! A database that goes back in time under running servers.

use goliash_shared::time::Span;
use serde_json::{Value, json};

use crate::harness::*;

const REWOUND: &str = "recorded a reporting gap, because the database went back in time";

async fn assert_whole(world: &World) {
    assert_eq!(world.get("log/verify").await["fault"], Value::Null);
    assert_eq!(world.another_server().await.answers(&[]).await, world.answers(&[]).await);
}

async fn is_stale(world: &World, at: goliash_shared::time::Timestamp) -> bool {
    world.rows(&format!("inventory?target=prod&at={at}"), "stale").await == ["true"]
}

#[tokio::test]
async fn a_lost_deploy_is_a_gap_and_the_old_version_is_not_shown_as_fresh() {
    let world = World::new().await;
    world.report("dev", &[service("api", "2", 1)]).await;
    let kept = world.report("prod", &[service("api", "1", 1)]).await;
    world.save_point().await;
    world.wait("1m");
    let lost = world.report("prod", &[service("api", "2", 1)]).await;
    world.rewind().await;

    assert_eq!(world.matrix().await, ["api: dev 2x1, prod 1x1 [env] [stale]"]);
    assert!(world.unverified("prod", "1").await.unwrap().contains("stale"));
    assert_eq!(world.incidents().await, [REWOUND]);
    world.wait("1m");
    world.report("prod", &[service("api", "2", 1)]).await;
    assert_eq!(world.matrix().await, ["api: dev 2x1, prod 2x1"]);
    assert_eq!((is_stale(&world, kept).await, is_stale(&world, lost).await), (false, true));
    assert_whole(&world).await;
}

#[tokio::test]
async fn a_write_is_the_first_to_notice_and_is_decided_on_what_the_database_holds() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    world.save_point().await;
    world.report("prod", &[service("api", "2", 1)]).await;
    let snapshot = world.snapshot("prod", world.wait("1m"), &[service("api", "2", 3)]).await;
    let agent: uuid::Uuid = text(&world.get("agents").await[0]["id"]).parse().unwrap();
    world.rewind().await;
    world.app.ingest(agent, serde_json::from_value(snapshot).unwrap()).await.unwrap();
    assert_eq!(world.matrix().await, ["api: prod 2x3"]);
    assert_whole(&world).await;
}

#[tokio::test]
async fn a_server_that_saw_lost_events_does_not_chain_to_them_when_another_has_written_past_them() {
    // After the last, the head no longer lists the commits of that time.
    for writes in [1, 2, 80] {
        let world = World::new().await;
        world.report("prod", &[service("api", "1", 1)]).await;
        world.save_point().await;
        let others = [world.another_server().await, world.another_server().await];
        let lost = world.report("prod", &[service("api", "lost", 1)]).await;
        others[1].position().await;
        world.rewind().await;
        for number in 0..writes {
            others[0].report("prod", &[service("api", &format!("2.{number}"), 1)]).await;
        }
        for (server, name) in [(&world, "qa"), (&others[1], "canary")] {
            server.post("environments", json!({"name": name})).await;
        }
        assert_eq!(world.incidents().await, [REWOUND], "after {writes} writes");
        assert!(is_stale(&world, lost).await);
        assert_eq!(world.answers(&[lost]).await, others[0].answers(&[lost]).await);
        assert_whole(&world).await;
    }
}

#[tokio::test]
async fn one_lost_last_seen_update_is_noticed_even_once_its_number_is_used_again() {
    for is_overwritten in [false, true] {
        let world = World::new().await;
        let kept = world.report("prod", &[service("api", "1", 1)]).await;
        world.save_point().await;
        let other = world.another_server().await;
        world.report("prod", &[service("api", "1", 1)]).await;
        world.rewind().await;
        if is_overwritten {
            other.heartbeat().await;
        }
        assert_eq!(world.get("targets/prod").await["last_snapshot_at"], json!(kept));
        world.report("prod", &[service("api", "2", 1)]).await;
        assert_eq!(
            (world.incidents().await, other.matrix().await),
            (vec![REWOUND.into()], vec!["api: prod 2x1".into()])
        );
        assert_whole(&world).await;
    }
}

#[tokio::test]
async fn a_snapshot_that_names_a_lost_one_leaves_a_gap_though_no_server_saw_the_loss() {
    let world = World::new().await;
    let mut previous = Value::Null;
    let mut moments = Vec::new();
    for (tag, is_delivered) in [("1", true), ("1", true), ("2", false), ("1", true)] {
        let mut snapshot = world.snapshot("prod", world.wait("3m"), &[service("api", tag, 1)]).await;
        snapshot["follows"] = std::mem::replace(&mut previous, snapshot["snapshot_id"].clone());
        if is_delivered {
            world.as_agent("snapshot", snapshot).await.json();
        }
        moments.push(world.now() + Span::seconds(1));
    }
    let stale = futures::future::join_all(moments.into_iter().map(|at| is_stale(&world, at))).await;
    assert_eq!(stale, [false, true, true, false]);
}
