//! Rollout health: what is failing or stuck, now and in the past.

use serde_json::json;

use crate::harness::*;

const TROUBLE: &str = "kind detail/status detail/running detail/reason?";

/// Reports the same every few minutes, so that it stays fresh.
async fn hold(world: &World, minutes: u32, workloads: &[Built]) {
    for _ in 0..minutes / 2 {
        world.report_at("prod", world.wait("2m"), workloads).await;
    }
}

#[tokio::test]
async fn a_crash_loop_is_red_at_once_fails_verify_and_stays_in_the_past() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 3)]).await;
    let crashing = [service("api", "2", 3).crashing()];
    let during = world.report("prod", &crashing).await;
    assert_eq!(world.rows("drifts", TROUBLE).await, ["rollout failing 2 CrashLoopBackOff"]);
    assert_eq!(world.unverified("prod", "2").await.unwrap(), "2 is failing on prod: CrashLoopBackOff");
    let line = &world.get("matrix").await["services"][0];
    assert_eq!((&line["state"], &line["cells"][0]["versions"][0]["ready"]), (&json!("attention"), &json!(0)));

    // Between two tries the platform gives no reason.
    world.report("prod", &[service("api", "2", 3).having(json!({"ready": 0}))]).await;
    assert_eq!(world.rows("drifts", TROUBLE).await, ["rollout failing 2 CrashLoopBackOff"]);
    hold(&world, 6, &crashing).await;
    world.tick().await;
    world.report("prod", &[service("api", "1", 3)]).await;
    world.tick().await;
    assert_eq!(
        world.history().await,
        [
            "version_changed api prod 1 2 -",
            "drift_detected api prod 2 - rollout",
            "version_changed api prod 2 1 rollback",
            "drift_resolved api prod 2 1 rollout"
        ]
    );
    assert_eq!(world.get("events").await[0]["reason"], "recovered");
    assert_eq!(world.unverified("prod", "1").await, None);
    assert_eq!(world.matrix_at(during).await, ["api: prod 2x3 [rollout]"]);
}

#[tokio::test]
async fn replicas_that_are_merely_unready_fail_after_five_minutes_and_never_verify() {
    for unready in [json!({"ready": 0}), json!({"running": 0, "pending": 2}), json!({"running": 0})] {
        let world = World::new().await;
        let workloads = [service("api", "2", 2).having(unready.clone()).set("desired_replicas", 2)];
        world.report("prod", &workloads).await;
        hold(&world, 4, &workloads).await;
        assert_eq!(world.rows("drifts", TROUBLE).await, [""; 0], "{unready}");
        assert!(world.unverified("prod", "2").await.is_some(), "{unready}");
        let position = world.position().await;
        hold(&world, 2, &workloads).await;
        assert_eq!(world.rows("drifts", TROUBLE).await, ["rollout failing 2 -"], "{unready}");
        assert_eq!(world.position().await, position);
    }
}

#[tokio::test]
async fn one_bad_replica_or_an_idle_workload_is_no_failure() {
    let world = World::new().await;
    let workloads = [
        service("api", "2", 3).having(json!({"ready": 2, "reason": "CrashLoopBackOff"})),
        service("off", "1", 0).set("desired_replicas", 0),
        service("nightly", "1", 0).set("kind", "cronjob"),
    ];
    hold(&world, 40, &workloads).await;
    assert_eq!(world.rows("drifts", TROUBLE).await, [""; 0]);
    assert!(world.unverified("prod", "2").await.unwrap().contains("not ready"));
}

#[tokio::test]
async fn most_replicas_failing_is_no_good_news_and_a_sidecar_fails_its_workload() {
    let world = World::new().await;
    world.report("staging", &[service("api", "2", 1).digest(1)]).await;
    world.patch("services/api", json!({"upstream": "none"})).await;
    let api = |running| service("api", "2", running).digest(1);
    for (workload, state, reason) in [
        (api(10), "current", ""),
        (
            api(10).having(json!({"ready": 1, "reason": "Error"})),
            "unknown",
            "9 of 10 replicas on prod are not ready: Error.",
        ),
        (api(1).having(json!({"pending": 9, "reason": "ErrImagePull"})), "unknown", "9 of 10 replicas"),
        (
            api(2).with("envoy", "envoy:1", 2).crashing(),
            "attention",
            "2 is failing on prod: CrashLoopBackOff.",
        ),
    ] {
        world.report("prod", &[workload]).await;
        let cell = &world.get("matrix").await["services"][0]["cells"][1];
        assert!(cell["state"] == state && text(&cell["state_reason"]).contains(reason), "{cell}");
        assert_eq!(world.unverified("prod", "2").await.is_none(), state == "current", "{cell}");
    }
}

#[tokio::test]
async fn a_host_that_restarts_or_cannot_be_read_verifies_nothing() {
    let world = World::new().await;
    world.add_target("other", "prod", "docker").await;
    world.report("prod", &[service("api", "2", 1)]).await;
    world.report("other", &[service("api", "1", 1)]).await;
    world.report("other", &[]).await;
    assert_eq!(
        world.unverified("prod", "2").await.unwrap(),
        "other ran 1 until it fell empty, and may return with it"
    );
    world.report("other", &[service("api", "2", 1)]).await;
    assert_eq!(world.unverified("prod", "2").await, None);
    let failing = json!([{"target_id": world.get("targets/other").await["id"], "status": "failing"}]);
    world.as_agent("heartbeat", json!({"sent_at": world.now(), "collectors": failing})).await.json();
    assert_eq!(world.unverified("prod", "2").await.unwrap(), "other cannot be read at present");
}

#[tokio::test]
async fn two_versions_are_stuck_after_half_an_hour_unless_that_is_meant() {
    let world = World::new().await;
    let mixed = |name: &str| service(name, "1", 3).with(name, &format!("ghcr.io/acme/{name}:2"), 1);
    let workloads = [
        mixed("api"),
        mixed("canary").set("paused", true),
        mixed("alias").set("kind", "lambda_function"),
        service("late", "1", 1).set("stuck", true),
    ];
    hold(&world, 30, &workloads).await;
    assert_eq!(world.rows("drifts", "service detail/status").await, ["late stuck"]);
    hold(&world, 2, &workloads).await;
    assert_eq!(world.rows("drifts", "service detail/status").await, ["api stuck", "late stuck"]);
}

#[tokio::test]
async fn one_snapshot_between_two_silences_shows_a_stuck_rollout() {
    let world = World::new().await;
    let mixed = [service("api", "1", 3).with("api", "ghcr.io/acme/api:2", 1)];
    world.report("prod", &mixed).await;
    world.wait("1h");
    assert_eq!(world.rows("drifts", "service").await, [""; 0]);
    world.report_at("prod", world.now(), &mixed).await;
    world.wait("1h");
    assert_eq!(world.rows("drifts", "service detail/status").await, ["api stuck"]);
}

#[tokio::test]
async fn a_version_that_never_started_is_no_deploy() {
    let world = World::new().await;
    world.report("prod", &[service("api", "1", 2)]).await;
    world.report("prod", &[service("api", "1", 2).pulling("2")]).await;
    assert_eq!(world.rows("drifts", TROUBLE).await, ["rollout failing 2 ImagePullBackOff"]);
    world.report("prod", &[service("api", "1", 2)]).await;
    // With the strategy Recreate, the old replicas go first.
    let unstarted =
        |name: &str| service(name, "3", 0).having(json!({"pending": 2, "reason": "ErrImagePull"}));
    world.report("prod", &[unstarted("api"), unstarted("new")]).await;
    world.report("prod", &[service("api", "1", 2)]).await;
    assert_eq!(
        world.history().await,
        ["rollout_abandoned api prod 1 2 -", "rollout_abandoned api prod 1 3 -"]
    );
    assert_eq!(world.get("delivery").await["services"][0]["deploys"], json!([null, null, 0]));

    world.report("prod", &[unstarted("api")]).await;
    world.report("prod", &[service("api", "3", 2)]).await;
    assert_eq!(world.history().await[2..], ["version_changed api prod 1 3 -"]);
}

#[tokio::test]
async fn flapping_readiness_shows_at_once_and_hardly_grows_the_log() {
    let world = World::new().await;
    let flapping = |ready: u32| [service("api", "2", 2).having(json!({"ready": ready}))];
    world.report("prod", &flapping(2)).await;
    let position = world.position().await;
    for ready in [1, 2].repeat(30) {
        world.report_at("prod", world.wait("20s"), &flapping(ready)).await;
        assert_eq!(world.get("matrix").await["services"][0]["cells"][0]["versions"][0]["ready"], ready);
        assert_eq!(world.unverified("prod", "2").await.is_some(), ready < 2);
    }
    assert!(world.position().await - position <= 6);

    // A state that lasts is logged, however much went before.
    hold(&world, 8, &[service("api", "2", 2).crashing()]).await;
    assert_eq!(world.matrix_at(world.now()).await, ["api: prod 2x2 [rollout]"]);
}

#[tokio::test]
async fn a_reason_is_only_ever_a_code() {
    let world = World::new().await;
    let leaky = json!({"ready": 0, "reason": "cannot log in as bob with hunter2"});
    world.report("prod", &[service("api", "2", 1).having(leaky)]).await;
    assert_eq!(world.rows("drifts", TROUBLE).await, ["rollout failing 2 Failing"]);
}

#[tokio::test]
async fn each_workload_of_a_target_is_judged_by_its_own_version() {
    let world = World::new().await;
    world.report("staging", &[service("api", "2.0", 1)]).await;
    let named =
        |name: &str, tag: &str, running| service("api", tag, running).set("id", name).set("name", name);
    let unmapped = workload("stray", "stray:1", 1).crashing();
    world
        .report(
            "prod",
            &[
                named("broken", "2.0", 1).crashing(),
                named("canary", "2.1", 1),
                named("main", "1.0", 9),
                named("old", "0.9", 1),
                unmapped,
            ],
        )
        .await;
    assert_eq!(
        world
            .rows(
                "targets/prod/workloads",
                "name state drifts/0/kind? drifts/0/detail/running? drifts/1/kind?"
            )
            .await,
        [
            "broken attention rollout 2.0 -",
            "canary unknown - - -",
            "main behind env 1.0 -",
            "old behind env 0.9 -",
            "stray attention rollout 1 -"
        ]
    );
}
