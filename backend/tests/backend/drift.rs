//! Drift that needs no registry, and stale data.

use serde_json::{Value, json};

use crate::harness::*;

async fn state(world: &World) -> Value {
    world.get("matrix").await["services"][0]["state"].clone()
}

/// Lets time pass with the agent alive, and runs the drift clock.
async fn pass(world: &World, span: &str) {
    world.wait(span);
    world.heartbeat().await;
    world.tick().await;
}

async fn announcements(world: &World) -> Vec<String> {
    world.history().await.into_iter().filter(|event| event.starts_with("drift_")).collect()
}

#[tokio::test]
async fn an_environment_is_compared_with_the_nearest_earlier_one_that_runs_the_service() {
    let world = World::new().await;
    world
        .report("dev", &[service("a", "1.10.0", 1), service("b", "3.0.0", 1), service("c", "1.0.0", 1)])
        .await;
    world.report("staging", &[service("b", "2.0.0", 1)]).await;
    world
        .report("prod", &[service("a", "1.9.0", 1), service("b", "2.0.0", 1), service("c", "1.0.1", 1)])
        .await;
    let expected = [
        "a: dev 1.10.0x1, prod 1.9.0x1 [env]",
        "b: dev 3.0.0x1, staging 2.0.0x1 [env], prod 2.0.0x1",
        "c: dev 1.0.0x1, prod 1.0.1x1",
    ];
    assert_eq!(world.matrix().await, expected);
    let fields = "service environment kind detail/running detail/other detail/other_in detail/jump";
    assert_eq!(
        world.rows("drifts", fields).await,
        ["a prod env 1.9.0 1.10.0 dev minor", "b staging env 2.0.0 3.0.0 dev major"]
    );
}

#[tokio::test]
async fn a_rollout_is_judged_by_the_version_with_most_replicas() {
    let world = World::new().await;
    world.report("staging", &[service("api", "2.0.0", 1)]).await;
    let rollout = |old, new| [service("api", "1.0.0", old).with("api", "ghcr.io/acme/api:2.0.0", new)];
    world.report("prod", &rollout(2, 1)).await;
    assert_eq!(world.matrix().await, ["api: staging 2.0.0x1, prod 1.0.0x2 2.0.0x1 [env]"]);
    world.report("prod", &rollout(1, 2)).await;
    assert_eq!(world.matrix().await, ["api: staging 2.0.0x1, prod 2.0.0x2 1.0.0x1"]);
}

#[tokio::test]
async fn commit_hashes_are_ordered_by_their_arrival_in_the_earlier_environment() {
    let world = World::new().await;
    for tag in ["f00dfee", "0badc0d"] {
        world.report("staging", &[service("api", tag, 1)]).await;
    }
    for (tag, expected) in [("f00dfee", "behind"), ("0badc0d", "current"), ("c0ffee1", "unknown")] {
        world.report("prod", &[service("api", tag, 1)]).await;
        assert_eq!(state(&world).await, expected, "{tag}");
    }
}

#[tokio::test]
async fn what_cannot_be_compared_is_never_current() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    assert_eq!(state(&world).await, "unknown");
    let unreadable = workload("api", "Not An Image", 1).label("goliash.service", "api");
    for (staging, prod, expected) in [
        (service("api", "latest", 1), service("api", "latest", 1), "unknown"),
        (service("api", "latest", 1).digest(1), service("api", "latest", 1).digest(2), "unknown"),
        (service("api", "latest", 1).digest(1), service("api", "latest", 1).digest(1), "unknown"),
        (unreadable.clone(), unreadable, "unknown"),
    ] {
        world.report("staging", &[staging]).await;
        world.report("prod", &[prod]).await;
        assert_eq!(state(&world).await, expected);
    }

    world.patch("services/api", json!({"upstream": "none"})).await;
    for (seed, expected) in [(1, "current"), (2, "unknown")] {
        world.report("staging", &[service("api", "latest", 1).digest(1)]).await;
        world.report("prod", &[service("api", "latest", 1).digest(seed)]).await;
        assert_eq!(state(&world).await, expected);
    }
}

#[tokio::test]
async fn env_drift_shows_at_once_and_is_announced_once_after_seven_days() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1.0.0", 1)]).await;
    let since = world.report("staging", &[service("api", "1.1.0", 1)]).await;
    pass(&world, "1d").await;
    // A later change does not restart the wait.
    world.report("staging", &[service("api", "1.2.0", 1)]).await;
    pass(&world, "518398s").await;
    assert_eq!(world.rows("drifts", "since").await, [since.to_string()]);
    assert!(announcements(&world).await.is_empty());
    for _ in 0..2 {
        pass(&world, "1s").await;
        assert_eq!(announcements(&world).await, ["drift_detected api prod 1.0.0 1.2.0 env"]);
    }
    world.report("prod", &[service("api", "1.2.0", 1)]).await;
    world.tick().await;
    assert_eq!(announcements(&world).await[1], "drift_resolved api prod 1.0.0 1.2.0 env");
}

#[tokio::test]
async fn drift_that_ends_before_its_delay_is_never_announced_and_a_policy_can_shorten_it() {
    let world = World::new().await;
    world.report("staging", &[service("api", "2.0.0", 1)]).await;
    for tag in ["1.0.0", "2.0.0", "1.0.0"] {
        world.report("prod", &[service("api", tag, 1)]).await;
        pass(&world, "4d").await;
    }
    assert!(announcements(&world).await.is_empty());
    world.patch("services/api", json!({"version_policy": {"drift_alert_after": {"env": "72h"}}})).await;
    world.tick().await;
    assert_eq!(announcements(&world).await.len(), 1);
}

#[tokio::test]
async fn targets_disagree_only_when_two_share_no_version() {
    let world = World::new().await;
    world.add_target("prod-us", "prod", "kubernetes").await;
    world.report("prod", &[service("api", "1.0.0", 2)]).await;
    world.report("prod-us", &[service("api", "1.0.0", 1).with("api", "ghcr.io/acme/api:1.1.0", 1)]).await;
    assert_eq!(world.matrix().await, ["api: prod 1.0.0x3 1.1.0x1"]);
    world.report("prod-us", &[service("api", "1.1.0", 1)]).await;
    assert_eq!(state(&world).await, "attention");
    assert_eq!(
        world.rows("drifts", "kind detail/targets").await,
        ["inconsistent {prod:[1.0.0],prod-us:[1.1.0]}"]
    );
    pass(&world, "899s").await;
    assert!(announcements(&world).await.is_empty());
    pass(&world, "1s").await;
    assert_eq!(announcements(&world).await, ["drift_detected api prod 1.0.0 - inconsistent"]);
}

#[tokio::test]
async fn a_compose_file_declares_and_never_runs() {
    let world = World::new().await;
    world.add_target("files", "prod", "compose").await;
    world.report("staging", &[service("api", "2.0.0", 1)]).await;
    world.report("files", &[service("api", "1.1.0", 0)]).await;
    assert_eq!(world.matrix().await, ["api: staging 2.0.0x1, prod 1.1.0x0 [from_declared]"]);
    assert_eq!(world.rows("inventory", "target").await, ["staging"]);
    world.delete("targets/staging").await;

    world.report("prod", &[service("api", "1.0.0", 2)]).await;
    assert_eq!(world.matrix().await, ["api: prod 1.0.0x2 [declared]"]);
    assert_eq!(world.get("matrix").await["services"][0]["cells"][0]["declared"], json!(["1.1.0"]));
    pass(&world, "1799s").await;
    assert!(announcements(&world).await.is_empty());
    pass(&world, "1s").await;
    assert_eq!(announcements(&world).await, ["drift_detected api prod 1.0.0 1.1.0 declared"]);
    world.report("prod", &[service("api", "1.1.0", 2)]).await;
    assert!(world.rows("drifts", "kind").await.is_empty());
}

#[tokio::test]
async fn reordering_environments_judges_drift_again() {
    let world = World::new().await;
    world.report("staging", &[service("api", "1.0.0", 1)]).await;
    world.report("prod", &[service("api", "2.0.0", 1)]).await;
    assert!(world.rows("drifts", "kind").await.is_empty());
    let reordered = world.wait("1m");
    world.call("PUT", "environment-order", json!({"names": ["dev", "prod", "staging"]})).await.json();
    assert_eq!(world.rows("drifts", "environment since").await, [format!("staging {reordered}")]);
}

#[tokio::test]
async fn data_is_stale_after_three_polls_but_at_least_fifteen_minutes() {
    let world = World::new().await;
    world.patch("targets/staging", json!({"poll_interval_seconds": 30})).await;
    world.patch("targets/prod", json!({"poll_interval_seconds": 600})).await;
    for target in ["staging", "prod"] {
        world.report_at(target, T0, &[service("api", "1", 1).digest(1)]).await;
    }
    world.patch("services/api", json!({"upstream": "none"})).await;
    for (span, expected, line_state) in [
        ("15m", "api: staging 1x1, prod 1x1", "current"),
        ("1s", "api: staging 1x1 [stale], prod 1x1", "unknown"),
        ("15m", "api: staging 1x1 [stale], prod 1x1 [stale]", "unknown"),
    ] {
        pass(&world, span).await;
        assert_eq!(
            (world.matrix().await, state(&world).await),
            (vec![expected.to_owned()], json!(line_state))
        );
    }
}

#[tokio::test]
async fn a_silent_agent_makes_its_data_stale_and_is_announced_once() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    world.wait("10m");
    assert_eq!(world.matrix().await, ["api: prod 1x1"]);
    for span in ["1s", "1h"] {
        world.wait(span);
        world.tick().await;
        assert_eq!(world.matrix().await, ["api: prod 1x1 [stale]"]);
        assert_eq!(world.history().await, ["agent_stale - - - - scout"]);
    }
    assert_eq!(world.rows("agents", "status").await, ["stale"]);
    world.report("prod", &[service("api", "1", 1)]).await;
    world.tick().await;
    assert_eq!((world.matrix().await.join(""), world.history().await.len()), ("api: prod 1x1".to_owned(), 1));
}

#[tokio::test]
async fn a_target_that_stops_while_its_agent_lives_is_announced_and_recovers() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    for _ in 0..4 {
        pass(&world, "5m").await;
    }
    world.report("prod", &[service("api", "1", 1)]).await;
    world.tick().await;
    assert_eq!(world.rows("events", "type target").await, ["target_recovered prod", "target_stale prod"]);
}
