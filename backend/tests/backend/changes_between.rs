//! Every change is in the history and in a comparison of two moments, and a deletion never reads as a fix.

use goliash_shared::api::Diff;
use goliash_shared::matrix::diff::markdown;
use serde_json::json;

use crate::harness::*;

fn api(tag: &str, envoy: &str, migrate: &str, revision: &str) -> Built {
    let with_sidecar = service("api", tag, 2).with("envoy", &format!("envoy:{envoy}"), 2);
    let whole = with_sidecar.with("migrate", &format!("flyway:{migrate}"), 0).having(json!({"role": "init"}));
    whole.set("revision", revision)
}

#[tokio::test]
async fn an_hour_that_ends_as_it_began_lists_all_that_happened() {
    let world = World::new().await;
    let start = world.report("prod", &[api("1", "1.30", "9", "a")]).await;
    let job = workload("backfill", "backfill:4", 1).set("kind", "job");
    for workloads in [
        vec![api("1", "1.31", "9", "b")],
        vec![api("1", "1.31", "10", "c"), job],
        vec![api("1", "1.31", "10", "d")],
        vec![api("1", "1.31", "10", "e").pulling("1.5")],
        vec![api("1", "1.31", "10", "d")],
        vec![api("2", "1.31", "10", "f").digest(1)],
        vec![api("1", "1.31", "10", "d")],
    ] {
        world.report_at("prod", world.wait("1m"), &workloads).await;
    }
    let story = [
        "version_changed api 2 1 rollback",
        "version_changed api 1 2 -",
        "rollout_abandoned api 1 1.5 -",
        "config_changed - - - -",
        "container_changed migrate 9 10 -",
        "container_changed envoy 1.30 1.31 -",
    ];
    assert_eq!(world.rows("events", "type container from to note").await, story);
    assert_eq!(
        world.rows("inventory", "container role running").await,
        ["api main 2", "envoy sidecar 2", "migrate init 0"]
    );

    let diff: Diff =
        serde_json::from_value(world.get(&format!("diff?from={start}&environment=prod")).await).unwrap();
    let text = markdown(&diff);
    assert_eq!((diff.differences.len(), diff.period.unwrap().changes.len()), (0, story.len()));
    for part in [
        "Both ends are the same, but",
        "| 2 → 1 | rollback |",
        "api, container envoy",
        "| backfill | prod | prod | docker.io/library/backfill:4 |",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[tokio::test]
async fn a_change_across_a_restart_and_a_new_repository_are_events() {
    let world = World::new().await;
    let mut moved = api("1", "1.31", "9", "c");
    moved.0["containers"][0]["image"] = json!("quay.io/other/api:1");
    for workloads in [vec![api("1", "1.30", "9", "a")], vec![], vec![api("1", "1.31", "9", "b")], vec![moved]]
    {
        world.report("prod", &workloads).await;
    }
    assert_eq!(
        world.rows("events", "type container from to").await,
        ["container_changed api ghcr.io/acme/api:1 quay.io/other/api:1", "container_changed envoy 1.30 1.31"]
    );
}

#[tokio::test]
async fn a_target_that_was_not_reporting_yet_added_nothing() {
    let world = World::new().await;
    let start = world.report("staging", &[]).await;
    world.report("staging", &[service("web", "1", 1)]).await;
    let first = world.report("prod", &[service("api", "1", 1)]).await;
    let diff = world.get(&format!("diff?from={start}")).await;
    let changes: Vec<&str> =
        diff["differences"].as_array().unwrap().iter().map(|one| text(&one["change"])).collect();
    assert_eq!(changes, ["first_seen", "added"]);
    assert_eq!(diff["period"]["late_targets"], json!([{"name": "prod", "since": first}]));
}

#[tokio::test]
async fn a_comparison_names_the_targets_that_were_not_observed() {
    let world = World::new().await;
    for target in ["staging", "prod"] {
        world.report(target, &[service("api", "1", 1)]).await;
    }
    world.wait("1s");
    let unobserved = async |query: &str| world.get(&format!("diff?{query}")).await["unobserved"].clone();
    assert_eq!(unobserved("from_env=staging&to_env=prod").await, json!([]));
    assert_eq!(unobserved("from=1h").await, json!(["dev"]));
    world.add_target("partial", "prod", "kubernetes").await;
    world.report_incomplete("partial", &[]).await;
    world.wait("1s");
    assert_eq!(unobserved("from_env=staging&to_env=prod").await, json!(["partial"]));
    assert_eq!(unobserved("from=1h&environment=staging").await, json!([]));
}

#[tokio::test]
async fn a_drift_that_ends_says_why() {
    let world = World::new().await;
    let at = |tag: &str| ["fixed", "dropped", "moved", "deleted"].map(|name| service(name, tag, 1));
    let [fixed, _, moved, deleted] = at("1");
    for _ in 0..2 {
        world.report("staging", &at("2")).await;
        world.report("prod", &at("1")).await;
        world.tick().await;
        world.wait("8d");
    }
    let last = || async {
        world.tick().await;
        world.rows("events?type=drift_resolved&limit=1", "service reason").await
    };
    world.report("staging", &at("2")).await;
    world
        .report("prod", &[service("fixed", "2", 1), at("1")[1].clone(), moved.clone(), deleted.clone()])
        .await;
    assert_eq!(last().await, ["fixed upgraded"]);
    let rest = [
        fixed.having(json!({"image": "ghcr.io/acme/fixed:2"})),
        moved.label("goliash.service", "other"),
        deleted,
    ];
    world.report("prod", &rest).await;
    assert_eq!(last().await, ["moved remapped"]);
    world.report_at("prod", world.wait("16m"), &rest).await;
    assert_eq!(last().await, ["dropped removed"]);

    let before = world.now();
    world.wait("1m");
    world.delete("targets/prod").await;
    assert_eq!(last().await, ["deleted removed"]);
    assert_eq!(
        world.rows("events?type=target_removed&target=prod", "environment target").await,
        ["prod prod"]
    );

    world.delete("environments/prod").await;
    let places = world.get("places").await;
    let gone = json!({"name": "prod", "deleted": true});
    assert_eq!((&places["targets"][2], &places["environments"][2]), (&gone, &gone));
    assert_eq!(
        world.rows(&format!("inventory?at={before}&environment=prod&target=prod"), "service").await.len(),
        3
    );
}

#[tokio::test]
async fn the_history_as_csv_has_every_event_and_no_formula() {
    let world = World::new().await;
    let many = |tag: &str| {
        (0..120).map(|n| service(&format!("s{n}"), tag, 1).set("name", "=cmd").digest(7)).collect::<Vec<_>>()
    };
    world.report("prod", &many("1")).await;
    let at = world.report("prod", &many("2")).await;
    let csv = world.fetch("events?format=csv").await.text;
    let lines: Vec<&str> = csv.lines().collect();
    assert_eq!(
        (lines.len(), lines[0]),
        (
            121,
            "id,at,type,service,component,app,environment,target,workload,container,from,to,digest,note,reason"
        )
    );
    assert!(
        lines[1].ends_with(&format!(",{at},version_changed,s99,,,prod,prod,'=cmd,s99,1,2,{},,", digest(7))),
        "{}",
        lines[1]
    );
}
