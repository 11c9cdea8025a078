//! What findings do to the list, the matrix, Updates, the metrics and exposure.

use goliash_host::Host;
use goliash_server::settings::{CheckSettings, Settings};

use super::*;
use crate::upstream::mock::{self, Mock};

async fn states(world: &World) -> Vec<String> {
    world.tick().await;
    world.rows("services", "name state").await
}

#[tokio::test]
async fn the_exploited_lead_then_severity_with_a_fix_then_prod_and_the_accepted_come_last() {
    let world = watched().await;
    world.report("dev", &[service("api", "2", 1).digest(2)]).await;
    world
        .report(
            "prod",
            &[service("api", "1", 1).digest(1), service("web", "1", 1).with("proxy", "proxy:1", 1).digest(3)],
        )
        .await;
    import(&world, 1, &["CVE-2026-1 HIGH 1.1", "CVE-2026-3 CRITICAL", "CVE-2026-4 CRITICAL 1.1"]).await;
    import(&world, 2, &["CVE-2026-2 HIGH 1.1"]).await;
    assert_eq!(found(&world).await, ["CVE-2026-4", "CVE-2026-1", "CVE-2026-2", "CVE-2026-3"]);
    assert!(!states(&world).await.concat().contains("attention"));

    world.post("scans", grype(&world, 3, 13, "CVE-2026-5", true)).await;
    accept(&world, "api", "cve-2026-4", "2h").await;
    assert_eq!(found(&world).await, ["CVE-2026-5", "CVE-2026-1", "CVE-2026-2", "CVE-2026-3", "CVE-2026-4"]);
    assert_eq!(world.rows("vulnerabilities?environment=dev", "id").await, ["CVE-2026-2"]);
    assert_eq!(states(&world).await[1], "web attention");
    assert_eq!(
        world.rows("updates?group=change", "urgency name vulnerabilities?").await[0],
        "exploited docker.io/library/proxy [CVE-2026-5]"
    );
    let metrics = world.call_as(&world.admin, "GET", "/metrics", Value::Null).await.text;
    let series = metrics.lines().filter(|line| line.starts_with("goliash_vulnerabilities{"));
    assert!(
        series
            .clone()
            .any(|line| ["\"api\"", "\"prod\"", "\"high\"", "} 1"].iter().all(|part| line.contains(part))),
        "{metrics}"
    );
    world.wait("3h");
    assert_eq!(found(&world).await[1], "CVE-2026-4");

    world
        .report(
            "prod",
            &[service("api", "1", 1).digest(1), service("web", "1", 1).with("proxy", "proxy:2", 1).digest(4)],
        )
        .await;
    assert_eq!(states(&world).await[1], "web unknown");
    assert!(world.call("POST", "rebuild", json!({"verify": true})).await.text.contains("\"identical\":true"));
}

#[tokio::test]
async fn the_catalogue_marks_a_finding_as_exploited() {
    let catalogue = json!({"vulnerabilities": [{"cveID": "CVE-2026-1"}]});
    let mock = Mock::start(move |_| mock::Reply::ok(catalogue.clone())).await;
    let variables = [("GOLIASH_OFFLINE", "true".to_owned()), ("GOLIASH_KEV_URL", mock.url())];
    let checks = CheckSettings::new(Host::from_variables(variables).unwrap());
    let world = World::with(Settings { checks, ..Settings::default() }).await;
    watch(&world).await;
    world.report("prod", &[service("api", "1", 1).digest(1)]).await;
    import(&world, 1, &["CVE-2026-1 LOW", "CVE-2026-2 CRITICAL 1.1"]).await;
    assert!(world.get("scans").await["remarks"].to_string().contains("has not been read"));
    assert_eq!(states(&world).await, ["api unknown"]);

    goliash_server::checks::tick(&world.app).await.unwrap();
    assert_eq!(
        world.rows("vulnerabilities", "id known_exploited").await,
        ["CVE-2026-1 true", "CVE-2026-2 false"]
    );
    assert_eq!(world.get("scans").await["remarks"], json!([]));
    // Accepting it quiets the to-do list, and leaves the colour.
    accept(&world, "api", "CVE-2026-1", "1d").await;
    assert_eq!(states(&world).await, ["api attention"]);
    assert_eq!(world.get("updates?group=change").await, json!([]));
}

#[tokio::test]
async fn an_advisory_reaches_an_image_that_is_gone_and_no_all_clear_covers_the_unscanned() {
    let world = watched().await;
    let from = world.report("prod", &[service("api", "1", 1).digest(1)]).await;
    import(&world, 1, &[]).await;
    let to = world.report("prod", &[service("api", "2", 1).digest(2)]).await;
    let exposure = async || world.get("exposure?vulnerability=CVE-2026-1").await;
    let before = exposure().await;
    assert!(
        text(&before["summary"])
            .contains("1 of 2 images scanned; it may be in the others, 1 of them still in use."),
        "{before}"
    );
    assert_eq!((&before["still_runs"], &before["ruled_out"]), (&json!(false), &json!(false)));

    world.report_at("prod", world.wait("1d"), &[service("api", "2", 1).digest(2)]).await;
    import(&world, 1, &["CVE-2026-1 HIGH"]).await;
    import(&world, 2, &[]).await;
    let after = exposure().await;
    assert_eq!((&after["rows"][0]["from"], &after["rows"][0]["to"]), (&json!(from), &json!(to)));
    assert_eq!(
        after["summary"],
        "CVE-2026-1 was last seen at 2026-09-01 00:00 UTC, and not since. 2 of 2 images scanned."
    );
    assert_eq!(after["ruled_out"], true);
    assert_eq!(found(&world).await, [""; 0]);
    assert_eq!(world.rows(&format!("vulnerabilities?at={from}"), "id").await, ["CVE-2026-1"]);

    // Nomad reports no digest.
    world.report("dev", &[service("api", "1", 1)]).await;
    assert!(text(&exposure().await["summary"]).starts_with("CVE-2026-1 may still be in use"));
    world.fetch("exposure?vulnerability=log4shell").await.refused(400, "advisory's id");
}

#[tokio::test]
async fn accepting_a_vulnerability_needs_its_id_and_an_end_in_time() {
    let world = watched().await;
    world.report("prod", &[service("api", "1", 1)]).await;
    for (terms, cause) in [
        (json!({"service": "api", "kind": "vulnerability", "for": "1d"}), "advisory's id"),
        (
            json!({"service": "api", "kind": "drift", "vulnerability": "CVE-2026-1", "for": "1d"}),
            "goes with the kind",
        ),
        (
            json!({"service": "api", "kind": "vulnerability", "vulnerability": "CVE-2026-1", "until_version": "2"}),
            "for a time",
        ),
        (
            json!({"service": "api", "kind": "drift", "for": "1d", "reason": "x".repeat(1001)}),
            "limit is 1000",
        ),
    ] {
        world.call("POST", "acknowledgements", terms).await.refused(400, cause);
    }
    accept(&world, "api", " cve\u{2011}2026\u{2011}1 ", "1d").await;
    assert_eq!(
        world.rows("acknowledgements", "vulnerability reason").await,
        ["CVE-2026-1 =It is <b>never</b> called."]
    );
}
