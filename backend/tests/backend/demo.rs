//! The demo estate.

use std::collections::BTreeSet;

use goliash::demo::Demo;
use goliash_server::settings::{AllowedRegistries, Settings};
use goliash_shared::time::Span;
use serde_json::json;

use crate::harness::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_demo_shows_every_platform_state_drift_and_finding_over_400_days() {
    let allowed_registries = AllowedRegistries::parse(Demo::ALLOWED_REGISTRIES);
    let world = World::empty(Settings { allowed_registries, ..with_secret_key() }).await;
    // Its log starts 400 days before the clock, which must not be before the events that the harness wrote.
    let end = world.wait("400d");
    let mut demo = Demo::generate(&world.app).await.unwrap();
    world.set_clock(end);

    let distinct =
        async |route: &str, field: &str| world.rows(route, field).await.into_iter().collect::<BTreeSet<_>>();
    assert!((48..=58).contains(&distinct("services", "name").await.len()));
    assert!((12..=14).contains(&distinct("applications", "name").await.len()));
    assert_eq!(distinct("environments", "name").await.len(), 5);
    assert_eq!(distinct("targets", "platform").await.len(), 7);
    assert_eq!(distinct("services", "state").await.len(), 4);
    assert_eq!(distinct("hygiene", "kind").await.len(), 4);
    assert!(
        distinct("drifts", "kind")
            .await
            .is_superset(&["declared", "env", "eol", "inconsistent", "upstream"].map(str::to_owned).into())
    );
    assert!(
        !distinct("inbox", "id").await.is_empty()
            && !distinct("events?since=1d&type=version_changed", "id").await.is_empty()
    );
    assert_eq!(distinct("updates?group=change", "urgency").await.len(), 7);
    let worst = world.rows("vulnerabilities", "id known_exploited services").await;
    assert_eq!(worst[0], "CVE-2025-24813 true [cart]", "{worst:?}");
    let report = world.get("report?from=90d&format=json").await;
    for outcome in [",overdue,", ",fixed_late,", ",excepted,"] {
        assert!(text(&report["files"]["exposure.csv"]).contains(outcome), "{outcome}");
    }
    let platforms = world.rows("platforms", "target platform_version/support").await;
    for expected in ["k8s-dev supported", "k8s-prod-us ends_soon", "k8s-prod-eu ended", "swarm-warehouse -"] {
        assert!(platforms.contains(&expected.to_owned()), "{platforms:?}");
    }
    let changes = world.rows("updates?group=change", "title sidecar running safe latest").await;
    assert!(changes.contains(&"istio-proxy true 1.26.3 1.26.8 1.28.1".to_owned()), "{changes:?}");
    assert!(changes.len() < world.rows("updates", "service").await.len());
    let mut charts = world.rows("charts", "chart installations/0/source/tool installations/0/state").await;
    charts.sort();
    assert_eq!(
        charts,
        [
            "argo-cd flux behind",
            "kube-prometheus-stack flux behind",
            "loki argocd behind",
            "opensearch helm unknown",
            "redis-cluster argocd attention",
            "traefik helm behind"
        ]
    );
    let recent = ["config_changed", "container_changed", "rollout_abandoned", "target_removed"];
    assert!(distinct("events?since=6h", "type").await.is_superset(&recent.map(str::to_owned).into()));
    assert!(distinct("events?type=version_changed&limit=1000", "note").await.contains("rollback"));
    assert_eq!(
        distinct("drifts", "detail/status?").await,
        ["-", "failing", "stuck"].map(str::to_owned).into()
    );
    assert_eq!(distinct("inventory", "role").await.len(), 3);
    assert_eq!(world.get("diff?from=1h").await["period"]["job_count"], 1);
    assert_eq!(world.rows("channels", "name rules").await, ["deploys 1", "platform-team 1"]);
    assert_eq!(world.rows("notification-deliveries", "status").await, ["simulated"]);
    assert_eq!(distinct("warnings", "kind").await.len(), 2);
    for service in ["payments-api", "indexer", "settlement"] {
        let found = world.get(&format!("commits?service={service}&from_env=prod&to_env=dev")).await;
        assert!(found["status"] != "unknown" && found["status"] != "pending", "{found}");
    }
    let found = world.get("commits?service=indexer&from_env=prod&to_env=staging").await;
    let places = world.get(&format!("where?commit={}", text(&found["commits"][0]["sha"]))).await;
    assert!(text(&places["summary"]).contains("runs in dev, staging."), "{places}");
    for days in [1, 100, 399] {
        let past = world.matrix_at(end - Span::days(days)).await;
        assert!(past.len() > 35 && !past.concat().contains("[stale]"), "{past:?}");
    }
    assert!(world.call("POST", "rebuild", json!({"verify": true})).await.text.contains("\"identical\":true"));

    // It outlives whatever a visitor does to its targets.
    world.delete("targets/k8s-dev").await;
    world.wait("1m");
    demo.report_everything().await.unwrap();
    assert_eq!(world.get("targets/k8s-staging").await["last_snapshot_at"], json!(world.now()));
}
