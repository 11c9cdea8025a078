//! What an agent with a scanner is asked to do, and what it may report.

use super::*;

const SBOM: &str = r#"{"components": ["kept out of the log"]}"#;

async fn next_job(world: &World, scanner: &str) -> Value {
    world.as_agent("scan-jobs", json!({"scanner": scanner})).await.json()["job"].take()
}

async fn finish(world: &World, job: &Value, ids: &[&str]) -> Value {
    let finding = |id: &&str| json!({"id": id, "severity": "high", "package": "libssl", "installed": "1.0"});
    let report = json!({"source": "trivy", "as_of": world.now(), "findings": ids.iter().map(finding).collect::<Vec<_>>()});
    let result =
        json!({"digest": job["digest"], "report": report, "sbom": job["sbom"].is_null().then_some(SBOM)});
    world.as_agent("scan-results", result).await.json()["kept"].take()
}

#[tokio::test]
async fn an_image_is_pulled_once_and_its_own_sbom_is_matched_daily_also_after_it_is_gone() {
    let world = watched().await;
    world.report("prod", &[service("api", "1", 1).digest(1)]).await;
    let pull = next_job(&world, "trivy").await;
    assert_eq!(pull, json!({"repository": "ghcr.io/acme/api", "digest": digest(1), "sbom": null}));
    assert_eq!(finish(&world, &pull, &["CVE-2026-1"]).await, true);
    assert_eq!(next_job(&world, "trivy").await, Value::Null);
    assert_eq!(next_job(&world, "grype").await, Value::Null);

    world.wait("25h");
    let (again, position) = (next_job(&world, "trivy").await, world.position().await);
    assert_eq!(again["sbom"], SBOM);
    finish(&world, &again, &["CVE-2026-1"]).await;
    assert_eq!(world.position().await, position);

    world.report("prod", &[service("web", "1", 1)]).await;
    world.wait("100d");
    assert_eq!(next_job(&world, "grype").await, Value::Null);
    finish(&world, &next_job(&world, "trivy").await, &["CVE-2026-2"]).await;
    for (id, periods) in [("CVE-2026-1", 0), ("CVE-2026-2", 1)] {
        let exposure = world.get(&format!("exposure?vulnerability={id}")).await;
        assert_eq!(exposure["rows"].as_array().unwrap().len(), periods, "{exposure}");
    }
    let log = world.fetch("log/export").await.text;
    assert!(!log.contains("kept out") && !log.contains(&hex::encode("kept out")));
}

#[tokio::test]
async fn a_failed_scan_shows_its_cause_and_is_tried_again_later() {
    let world = watched().await;
    world.report("prod", &[service("api", "1", 1).digest(1)]).await;
    let failed =
        json!({"digest": next_job(&world, "trivy").await["digest"], "error": "the registry answered 401"});
    world.as_agent("scan-results", failed).await.json();
    assert_eq!(
        coverage(&world).await,
        ["0 of 1 image scanned.", "Its scan failed: the registry answered 401."]
    );
    assert_eq!(next_job(&world, "trivy").await, Value::Null);
    world.wait("2m");
    finish(&world, &next_job(&world, "trivy").await, &[]).await;
    assert_eq!(coverage(&world).await, ["1 of 1 image scanned."]);
}

#[tokio::test]
async fn an_agent_hears_and_speaks_only_of_what_its_own_targets_ran() {
    let world = watched().await;
    world.report("prod", &[service("api", "1", 1).digest(1)]).await;
    let agent = text(&world.post("agents", json!({"name": "other"})).await["token"]).to_owned();
    let other = World { agent, ..world.clone() };
    assert_eq!(next_job(&other, "trivy").await, Value::Null);
    assert_eq!(finish(&other, &json!({"digest": digest(1)}), &[]).await, false);
    assert_eq!(coverage(&world).await[0], "0 of 1 image scanned.");
}
