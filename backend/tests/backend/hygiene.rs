//! Image hygiene, and the metrics.

use goliash_server::settings::{AllowedRegistries, Settings};
use serde_json::Value;

use crate::harness::*;

async fn findings(allowed: &str, workloads: &[Built]) -> Vec<String> {
    let world = World::with(Settings {
        allowed_registries: AllowedRegistries::parse(allowed),
        ..Settings::default()
    })
    .await;
    world.report("prod", workloads).await;
    world.rows("hygiene", "severity kind image").await
}

fn known(image: &str) -> Built {
    workload(image, image, 1).digest(1)
}

#[tokio::test]
async fn a_moving_tag_is_found_in_any_spelling_and_a_port_or_a_pin_is_none() {
    let pin = format!("r.io/pinned@{}", digest(2));
    let images = ["nginx", "r.io/a:Stable", "r.io:5000/b", "r.io:5000/c:1.2", "r.io/d:main-1.2", &pin];
    let expected = [
        "warning moving-tag docker.io/library/nginx:latest",
        "warning moving-tag r.io/a:Stable",
        "warning moving-tag r.io:5000/b:latest",
    ];
    assert_eq!(findings("", &images.map(known)).await, expected);
}

#[tokio::test]
async fn one_tag_with_two_digests_is_retagged_and_none_is_unpinned() {
    let workloads = [
        workload("a", "redis:7", 1).digest(1).with("envoy", "r.io/envoy:1", 1),
        workload("b", "docker.io/library/redis:7", 1).digest(2),
        workload("c", "redis:8", 1).digest(3),
        workload("d", &format!("r.io/pinned:1@{}", digest(4)), 1),
    ];
    assert_eq!(
        findings("", &workloads).await,
        ["warning retagged docker.io/library/redis:7", "info unpinned r.io/envoy:1"]
    );
}

#[tokio::test]
async fn allowed_registries_match_whole_path_segments() {
    let images = [
        "ghcr.io/acme/api:1",
        "ghcr.io/acme-evil/api:1",
        "nginx:1",
        "bitnami/nginx:1",
        "r.io:5000/a:1",
        "r.io:5001/a:1",
    ];
    let expected = ["docker.io/bitnami/nginx:1", "ghcr.io/acme-evil/api:1", "r.io:5001/a:1"]
        .map(|image| format!("warning untrusted-registry {image}"));
    for allowed in [
        "ghcr.io/acme,docker.io/library,r.io:5000",
        " https://GHCR.io/acme/ , index.docker.io/library/*\r\nr.io:5000,",
    ] {
        assert_eq!(findings(allowed, &images.map(known)).await, expected);
    }
}

#[tokio::test]
async fn the_metrics_show_the_same_and_compose_files_are_left_out() {
    let world = World::new().await;
    world.add_target("files", "prod", "compose").await;
    world.report("files", &[service("declared", "latest", 0)]).await;
    world
        .report(
            "staging",
            &[
                service("api", "2.0.0", 1).digest(1),
                workload("web", "nginx", 1).label("goliash.service", "a\"b\\c"),
            ],
        )
        .await;
    world.report("prod", &[service("api", "1.0.0", 1).digest(2)]).await;
    assert_eq!(
        world.rows("hygiene", "kind where").await,
        ["moving-tag [staging / staging / web / web]", "unpinned [staging / staging / web / web]"]
    );
    world.wait("36h");
    let metrics =
        world.call_as(&world.admin, "GET", "/metrics", Value::Null).await.text.replace(".0\n", "\n");
    for line in [
        r#"goliash_image_hygiene_findings{kind="moving-tag"} 1"#,
        r#"goliash_image_hygiene_findings{kind="retagged"} 0"#,
        r#"goliash_image_hygiene_findings{kind="untrusted-registry"} 0"#,
        r#"goliash_image_hygiene_findings{kind="unpinned"} 1"#,
        r#"goliash_deployed_version_info{service="api",environment="prod",version="1.0.0"} 1"#,
        r#"goliash_deployed_version_info{service="a\"b\\c",environment="staging",version="latest"} 1"#,
        r#"goliash_outdated{service="api",environment="prod"} 1"#,
        r#"goliash_outdated{service="api",environment="staging"} 0"#,
        r#"goliash_drift_days{service="api",environment="prod",kind="env"} 1.5"#,
        r#"goliash_agents{status="stale"} 1"#,
        r#"goliash_target_last_success_timestamp_seconds{target="prod"} 1788220803"#,
    ] {
        assert!(metrics.lines().any(|own| own == line), "{line} is not in\n{metrics}");
    }
    assert!(!metrics.contains("declared"));
}
