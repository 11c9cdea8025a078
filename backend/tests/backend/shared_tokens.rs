//! Two agents with one token: a mistake, or a rolling update.

use serde_json::{Value, json};

use crate::harness::*;

async fn report(world: &World, instance: &str, tag: &str) -> u16 {
    let snapshot = world.snapshot("prod", world.wait("1s"), &[service("api", tag, 1)]).await;
    world.as_agent_with(&[("instance", instance)], "snapshot", snapshot).await.status
}

async fn beat(world: &World, instance: &str, stopping: bool) {
    let heartbeat = json!({"sent_at": world.now(), "collectors": [], "stopping": stopping});
    world.as_agent_with(&[("instance", instance)], "heartbeat", heartbeat).await.json();
}

async fn held_by_a() -> World {
    let world = World::new().await;
    beat(&world, "a", false).await;
    assert_eq!(report(&world, "a", "1").await, 202);
    world
}

async fn warning(world: &World) -> Value {
    world.get("targets/prod").await["last_error"].take()
}

#[tokio::test]
async fn a_second_host_invents_no_history_and_is_named() {
    let world = held_by_a().await;
    for _ in 0..30 {
        beat(&world, "b", false).await;
        assert_eq!(report(&world, "b", "2").await, 429);
        world.wait("10s");
        world.as_agent_with(&[("instance", "a")], "config", Value::Null).await.json();
        assert_eq!(report(&world, "a", "1").await, 202);
    }
    assert_eq!(world.history().await, [""; 0]);
    assert!(text(&warning(&world).await).starts_with("two agents use one token, so a is shown and b is not"));
    assert!(world.unverified("prod", "1").await.unwrap().contains("two agents"));
}

#[tokio::test]
async fn a_successor_takes_over_when_the_holder_says_goodbye_or_stays_silent() {
    for says_goodbye in [true, false] {
        let world = held_by_a().await;
        assert_eq!(report(&world, "b", "1").await, 202, "what both see needs no holder");
        assert_eq!(report(&world, "b", "2").await, 429);
        match says_goodbye {
            true => beat(&world, "a", true).await,
            false => _ = world.wait("30s"),
        }
        assert_eq!(report(&world, "b", "2").await, 202);
        assert_eq!(
            (world.matrix().await, warning(&world).await),
            (vec!["api: prod 2x1".to_owned()], Value::Null)
        );
    }
}

#[tokio::test]
async fn two_hosts_that_run_from_cron_do_not_take_turns() {
    let world = World::new().await;
    let mut statuses = Vec::new();
    for (instance, tag) in [("a", "1"), ("b", "2")].repeat(3) {
        world.wait("3m");
        statuses.push(report(&world, instance, tag).await);
        beat(&world, instance, true).await;
    }
    assert_eq!(statuses, [202, 202, 429, 202, 429, 202]);
    assert!(text(&warning(&world).await).contains("b is shown and a is not"));
}

#[tokio::test]
async fn older_agents_that_share_a_token_are_told_by_their_uptimes() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    let mut warned = Vec::new();
    // A rolling update, and then a second host for good.
    for uptime in [9000, 1, 9060, 61, 91, 121, 151, 9210] {
        world
            .as_agent(
                "heartbeat",
                json!({"sent_at": world.wait("30s"), "collectors": [], "uptime_seconds": uptime}),
            )
            .await
            .json();
        warned.push(!warning(&world).await.is_null());
    }
    assert_eq!(warned, [false, false, false, false, false, false, false, true]);
}
