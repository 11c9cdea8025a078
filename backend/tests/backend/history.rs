//! The history.

use crate::harness::*;

#[tokio::test]
async fn the_first_snapshot_is_a_baseline_and_differences_are_events() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1), service("old", "1", 1)]).await;
    assert!(world.history().await.is_empty());
    let at = world
        .report("prod", &[service("api", "2", 1), service("new", "1", 1).label("goliash.app", "shop")])
        .await;
    let expected = ["version_changed api prod 1 2 -", "deployed new prod - 1 -", "removed old prod 1 - -"];
    assert_eq!(world.history().await, expected);
    assert_eq!(world.rows("events?service=new", "app target at").await, [format!("shop prod {at}")]);
}

#[tokio::test]
async fn scaling_makes_no_event_and_a_sidecar_is_no_deploy() {
    let world = World::new().await;
    for (replicas, proxy) in [(1, "1"), (5, "1"), (0, "2"), (2, "3")] {
        world
            .report(
                "prod",
                &[service("api", "1", replicas).with(
                    "istio-proxy",
                    &format!("istio/proxyv2:{proxy}"),
                    replicas,
                )],
            )
            .await;
    }
    assert_eq!(world.rows("events", "type container").await, ["container_changed istio-proxy"; 2]);
}

#[tokio::test]
async fn a_new_digest_under_one_tag_is_a_retag_even_across_an_idle_spell() {
    let world = World::new().await;
    let api = |running| service("api", "1", running);
    for workload in [api(1), api(1).digest(1), api(0), api(1).digest(1)] {
        world.report("prod", &[workload]).await;
    }
    assert!(world.history().await.is_empty(), "learning or losing a digest is no retag");
    for workload in [api(1).digest(2), api(0), api(1).digest(3)] {
        world.report("prod", &[workload]).await;
    }
    assert_eq!(world.history().await, ["version_changed api prod 1 1 retag"; 2]);
}

#[tokio::test]
async fn an_incomplete_snapshot_removes_nothing_and_what_it_misses_turns_stale() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 1), service("hidden", "1", 1)]).await;
    for _ in 0..2 {
        world.report_incomplete("prod", &[service("api", "2", 1)]).await;
        assert_eq!(world.matrix().await, ["api: prod 2x1", "hidden: prod 1x1"]);
        world.wait("8m");
    }
    assert_eq!(world.matrix().await, ["api: prod 2x1", "hidden: prod 1x1 [stale]"]);
    assert_eq!(world.history().await, ["version_changed api prod 1 2 -"]);
    world.report("prod", &[service("api", "2", 1)]).await;
    assert_eq!(world.history().await[1], "removed hidden prod 1 - -");
}

#[tokio::test]
async fn a_failed_first_snapshot_is_no_baseline_but_an_empty_one_is() {
    let world = World::new().await;
    world.report_incomplete("prod", &[]).await;
    world.report("dev", &[]).await;
    for target in ["dev", "prod"] {
        world.report(target, &[service("api", "1", 1)]).await;
    }
    assert_eq!(world.history().await, ["deployed api dev - 1 -"]);
}

#[tokio::test]
async fn filters_narrow_the_history_and_pages_miss_nothing() {
    let world = World::new().await;
    let all = |tag: &str| (0..40).map(|number| service(&format!("s{number}"), tag, 1)).collect::<Vec<_>>();
    for (target, workloads) in
        [("dev", vec![]), ("prod", all("1")), ("dev", all("1")), ("prod", all("2")), ("dev", all("2"))]
    {
        world.wait("1h");
        world.report(target, &workloads).await;
    }
    for (query, count) in [
        ("", 100),
        ("limit=1000", 120),
        ("service=S7", 3),
        ("service=nobody", 0),
        ("environment=prod", 40),
        ("target=dev&type=deployed", 40),
        ("type=Deployed,version-changed&limit=500&service=", 120),
        ("since=90m", 80),
        ("before=2026-09-01T03:30", 40),
    ] {
        assert_eq!(world.rows(&format!("events?{query}"), "id").await.len(), count, "{query}");
    }
    let mut paged: Vec<String> = Vec::new();
    for _ in 0..18 {
        paged.extend(
            world
                .rows(&format!("events?limit=7&before={}", paged.last().map_or("", String::as_str)), "id")
                .await,
        );
    }
    assert_eq!(paged, world.rows("events?limit=1000", "id").await);
}
