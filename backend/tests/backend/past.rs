//! What ran at a moment.

use goliash_server::settings::Settings;
use goliash_shared::time::Span;
use serde_json::json;

use crate::harness::*;

const SECOND: Span = Span::seconds(1);

#[tokio::test]
async fn a_version_that_went_one_two_one_answers_right_to_the_second() {
    let world = World::new().await;
    let rollout = |old, new| service("api", "1", old).with("api", "ghcr.io/acme/api:2", new);
    let steps = [
        (service("api", "1", 3), "api: prod 1x3"),
        (rollout(2, 1), "api: prod 1x2 2x1"),
        (rollout(1, 2), "api: prod 2x2 1x1"),
        (service("api", "2", 3), "api: prod 2x3"),
        (service("api", "2", 5), "api: prod 2x5"),
        (service("api", "1", 4), "api: prod 1x4"),
    ];
    let mut moments = Vec::new();
    for (workload, _) in &steps {
        world.wait("2m");
        moments.push(world.report("prod", std::slice::from_ref(workload)).await);
    }
    world.wait("1m");
    let mut before = vec![];
    for (moment, (_, expected)) in moments.iter().zip(steps) {
        assert_eq!(world.matrix_at(*moment - SECOND).await, before);
        assert_eq!(world.matrix_at(*moment).await, [expected]);
        assert_eq!(world.matrix_at(*moment + SECOND).await, [expected]);
        before = vec![expected];
    }
    assert_eq!(world.rows("inventory", "tag first_seen").await, [format!("1 {}", moments[5])]);
    assert_eq!(
        world.history().await,
        ["version_changed api prod 1 2 -", "version_changed api prod 2 1 rollback"]
    );
}

#[tokio::test]
async fn every_spelling_of_a_moment_gives_one_answer() {
    let world = World::new().await;
    world.set_clock(time("2026-09-12T13:59:58"));
    for tag in ["1", "2", "3"] {
        world.report("prod", &[service("api", tag, 1)]).await;
    }
    for at in [
        "2026-09-12T14:00",
        "2026-09-12 14:00",
        " 2026-09-12t14:00:00z ",
        "2026-09-12T16:00:00%2B02:00",
        "2026-09-12T16:00+02:00",
    ] {
        assert_eq!(world.rows(&format!("inventory?at={at}"), "tag").await, ["2"], "{at}");
    }
}

#[tokio::test]
async fn the_past_has_no_drift_and_no_release() {
    let world = World::new().await;
    world.report("staging", &[service("api", "2.0.0", 1)]).await;
    let then = world.report("prod", &[service("api", "1.0.0", 1)]).await;
    assert_eq!(world.matrix().await, ["api: staging 2.0.0x1, prod 1.0.0x1 [env]"]);
    assert_eq!(world.matrix_at(then).await, ["api: staging 2.0.0x1, prod 1.0.0x1"]);
    let line = &world.get(&format!("matrix?at={then}")).await["services"][0];
    assert_eq!((&line["state"], &line["latest"]), (&json!("unknown"), &json!(null)));
}

#[tokio::test]
async fn a_first_mapping_reaches_back_and_a_later_one_does_not() {
    let world = World::new().await;
    let first = world.report("prod", &[workload("web", "ghcr.io/acme/web:1", 1)]).await;
    world.wait("1m");
    let rule = world.add_rule("workload_name", "web", "shop").await;
    world.wait("1d");
    world.delete(&format!("rules/{rule}")).await;
    let unmapped = world.wait("1m");
    world.wait("1m");
    world.add_rule("workload_name", "web", "store").await;
    assert_eq!(world.matrix_at(first).await, ["shop: prod 1x1"]);
    assert!(world.matrix_at(unmapped).await.is_empty());
    assert_eq!(world.matrix().await, ["store: prod 1x1 [stale]"]);
}

#[tokio::test]
async fn a_mapping_that_is_replaced_within_a_day_is_not_the_first() {
    let world = World::new().await;
    let first = world.report("prod", &[workload("web", "ghcr.io/acme/web:1", 1)]).await;
    world.wait("1m");
    let rule = world.add_rule("workload_name", "web", "shpo").await;
    world.wait("23h");
    world.delete(&format!("rules/{rule}")).await;
    world.add_rule("workload_name", "web", "shop").await;
    assert_eq!(world.matrix_at(first).await, ["shop: prod 1x1"]);
}

#[tokio::test]
async fn moving_or_deleting_a_target_leaves_its_past_alone() {
    let world = World::new().await;
    let in_dev = world.report("dev", &[service("api", "1", 1)]).await;
    let moved = world.wait("1m");
    world.patch("targets/dev", json!({"environment": "prod"})).await;
    let deleted = world.wait("1m");
    world.delete("targets/dev").await;
    assert_eq!(world.matrix_at(in_dev).await, ["api: dev 1x1"]);
    assert_eq!(world.matrix_at(moved).await, ["api: prod 1x1"]);
    assert_eq!(world.matrix_at(deleted - SECOND).await, ["api: prod 1x1"]);
    assert!(world.matrix_at(deleted).await.is_empty() && world.matrix().await.is_empty());
}

#[tokio::test]
async fn a_target_that_was_not_reporting_is_stale_at_that_moment() {
    let world = World::new().await;
    let last = world.report("prod", &[service("api", "1", 1)]).await;
    world.wait("2h");
    let resumed = world.report("prod", &[service("api", "1", 1)]).await;
    assert_eq!(world.matrix_at(last + Span::minutes(15)).await, ["api: prod 1x1"]);
    assert_eq!(world.matrix_at(last + Span::minutes(15) + SECOND).await, ["api: prod 1x1 [stale]"]);
    assert_eq!(world.rows(&format!("inventory?at={}", resumed - SECOND), "stale").await, ["true"]);
    assert_eq!(world.matrix_at(resumed).await, ["api: prod 1x1"]);
}

#[tokio::test]
async fn a_replayed_buffer_keeps_its_times_and_leaves_no_gap() {
    let world = World::new().await;
    let start = world.report("prod", &[service("api", "1", 1)]).await;
    world.wait("40m");
    for (minutes, tag) in [(10, "2"), (20, "3"), (30, "4")] {
        world.report_at("prod", start + Span::minutes(minutes), &[service("api", tag, 1)]).await;
    }
    assert_eq!(world.matrix_at(start + Span::minutes(25)).await, ["api: prod 3x1"]);
    assert_eq!(world.rows("events?limit=1", "to at").await, [format!("4 {}", start + Span::minutes(30))]);
}

#[tokio::test]
async fn a_time_outside_what_is_kept_says_so() {
    let world = World::with(Settings { retention_days: 30, ..Settings::default() }).await;
    world.report("prod", &[service("api", "1", 1)]).await;
    world.report("prod", &[service("api", "2", 1)]).await;
    world.wait("31d");
    for route in ["matrix", "inventory"] {
        world.fetch(&format!("{route}?at={T0}")).await.refused(400, "before the retention of 30 days");
        world.fetch(&format!("{route}?at=2030-01-01")).await.refused(400, "in the future");
    }
    assert_eq!(world.matrix_at(T0 + Span::days(2)).await, ["api: prod 2x1 [stale]"]);
    assert!(world.history().await.is_empty());
}

#[tokio::test]
async fn two_moments_and_two_environments_are_compared() {
    let world = World::new().await;
    let before = world
        .report("prod", &[service("api", "1.0.0", 2), service("old", "1", 1), service("same", "1", 1)])
        .await;
    world.report("staging", &[service("api", "2.0.0", 1), service("same", "1", 1)]).await;
    world.report("prod", &[service("api", "1.1.0", 2), service("same", "1", 1)]).await;
    let changes = async |query: &str| -> Vec<String> {
        let diff = world.get(&format!("diff?{query}")).await;
        diff["differences"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| format!("{} {}", text(&one["service"]), text(&one["change"])))
            .collect()
    };
    assert_eq!(changes(&format!("from={before}&environment=PROD")).await, ["api upgraded", "old removed"]);
    assert_eq!(changes("from=2s&to=1s&environment=staging").await, ["api first_seen", "same first_seen"]);
    assert_eq!(changes("from_env=staging&to_env=prod").await, ["api downgraded"]);
    world.fetch("diff?from_env=staging&to_env=live").await.refused(400, "to_env: there is no environment");
    world.fetch("diff?from=yesterday").await.refused(400, "from: \"yesterday\" is not a time");
    world.fetch("diff").await.refused(400, "give `from`");
}

#[tokio::test]
async fn the_timeline_marks_a_target_s_deploys() {
    let world = World::new().await;
    let mut moments = Vec::new();
    for (target, tag) in [("prod", "1"), ("dev", "1"), ("prod", "2"), ("dev", "2"), ("prod", "3")] {
        moments.push(world.report(target, &[service("api", tag, 1)]).await);
    }
    let period = format!("timeline?from={T0}&to={}", T0 + Span::seconds(8));
    let timeline = world.get(&format!("{period}&slots=2&target=prod&at={}", moments[3])).await;
    let marks =
        json!([{"slot": 0, "events": 1, "at": moments[2]}, {"slot": 1, "events": 1, "at": moments[4]}]);
    assert_eq!(timeline, json!({"marks": marks, "previous": moments[2], "next": moments[4]}));
    world.fetch(&format!("{period}&slots=0")).await.refused(400, "slots: it must be from 1 to 1000");
}
