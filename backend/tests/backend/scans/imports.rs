//! Uploaded reports: each format, what is refused, and when an image counts as scanned.

use goliash_shared::scan::MAX_DOCUMENT_BYTES;

use super::*;

#[tokio::test]
async fn every_format_gives_findings_under_the_cve_and_an_index_is_one_image_with_its_platforms() {
    let world = watched().await;
    world.report("prod", &[service("api", "1", 1).digest(1)]).await;
    world.report("dev", &[service("api", "1", 1).digest(2)]).await;
    let operator = json!({"kind": "VulnerabilityReport", "report": {
        "artifact": {"digest": digest(1)}, "updateTimestamp": world.now(),
        "vulnerabilities": [{"vulnerabilityID": "CVE-2026-3", "resource": "musl", "installedVersion": "1", "fixedVersion": "", "severity": "LOW"}],
    }});
    let harbor = json!({"application/vnd.security.vulnerability.report; version=1.1": {"vulnerabilities": [
        {"id": "CVE-2026-4", "package": "zlib", "version": "1", "severity": "Critical", "artifact_digests": [digest(2)]},
    ]}});
    let reports = [
        trivy(&world, 1, &["cve-2026-1 HIGH 1.1"]),
        grype(&world, 1, 2, "CVE-2026-2", false),
        operator,
        harbor,
    ];
    for report in reports {
        assert_eq!(world.post("scans", report).await["vulnerabilities"], 1);
    }
    assert_eq!(
        world.rows("vulnerabilities", "id severity packages fixed_in services environments").await,
        [
            "CVE-2026-1 high [libssl] [1.1] [api] [dev,prod]",
            "CVE-2026-2 medium [parser] [2.1] [api] [dev,prod]",
            "CVE-2026-4 critical [zlib] [] [api] [dev,prod]",
            "CVE-2026-3 low [musl] [] [api] [dev,prod]",
        ]
    );
    assert_eq!(coverage(&world).await, ["1 of 1 image scanned."]);
    let by_alias = world.get("exposure?vulnerability=ghsa-AAAA-bbbb-cccc").await;
    assert_eq!(by_alias["rows"].as_array().unwrap().len(), 2, "{by_alias}");
    let log = world.fetch("log/export").await.text;
    assert!(!log.contains("hunter2") && !log.contains(&hex::encode("hunter2")));
}

#[tokio::test]
async fn a_report_as_powershell_or_an_editor_saves_it_is_the_same_report() {
    let world = watched().await;
    let clean = serde_json::to_string_pretty(&trivy(&world, 1, &["CVE-2026-1 HIGH"])).unwrap();
    assert_eq!(upload(&world, clean.clone().into()).await.json()["changed"], true);
    let (saved, position) = (format!("\u{feff}{}", clean.replace('\n', "\r\n")), world.position().await);
    for file in [saved.encode_utf16().flat_map(u16::to_le_bytes).collect(), saved.into_bytes()] {
        assert_eq!(upload(&world, file).await.json()["changed"], false);
    }
    assert_eq!(world.position().await, position);
}

#[tokio::test]
async fn a_bad_report_is_refused_with_its_cause_and_changes_nothing() {
    let world = watched().await;
    let (position, good) = (world.position().await, trivy(&world, 1, &["CVE-2026-1 HIGH"]));
    let edited = |pointer: &str, value: Value| {
        let mut report = good.clone();
        *report.pointer_mut(pointer).unwrap() = value;
        report.to_string()
    };
    for (file, status, cause) in [
        (good.to_string()[..90].to_owned(), 400, "not valid JSON"),
        (String::new(), 400, "not valid JSON"),
        ("[]".to_owned(), 400, "no report of a known schema"),
        (r#"{"bomFormat": "CycloneDX", "vulnerabilities": []}"#.to_owned(), 400, "is an SBOM"),
        (r#"{"statements": []}"#.to_owned(), 400, "VEX"),
        (edited("/SchemaVersion", json!(3)), 400, "SchemaVersion 3"),
        (edited("/Results/0/Vulnerabilities", json!(SECRET)), 400, "Results[0].Vulnerabilities"),
        (edited("/Results/0/Vulnerabilities/0/VulnerabilityID", json!(" ")), 400, "no advisory's id"),
        (edited("/Metadata/RepoDigests", Value::Null), 400, "names no image's digest"),
        (" ".repeat(MAX_DOCUMENT_BYTES + 1), 413, "50 MiB"),
    ] {
        assert!(!upload(&world, file.into()).await.refused(status, cause).detail.contains("hunter2"));
    }
    world.call("POST", "scans?digest=sha256:abc", good).await.refused(400, "all 64 digits");
    assert_eq!(world.position().await, position);
    assert_eq!(world.get("scans").await["has_scanner"], false);
}

#[tokio::test]
async fn a_report_of_only_a_part_makes_no_image_scanned() {
    let world = watched().await;
    let all: Vec<Built> = (1..=5).map(|seed| service(&format!("s{seed}"), "1", 1).digest(seed)).collect();
    world.report("prod", &all).await;
    let configured = |seed: u8, configuration: Value| {
        let mut report = grype(&world, seed, 10 + seed, "CVE-2026-4", false);
        report["descriptor"]["configuration"] = configuration;
        report
    };
    let mut of_folder = trivy(&world, 4, &[]);
    of_folder["ArtifactType"] = "filesystem".into();
    let cut = json!({"updateTimestamp": world.now(), "artifact": {"digest": digest(5)}, "os": {"family": "debian"}, "summary": {"criticalCount": 3}});
    for report in [
        configured(1, json!({"exclude": [], "ignore": [{"match-type": "exact-indirect-match"}]})),
        configured(2, json!({"exclude": ["/bin/**"]})),
        configured(3, json!({"ignore": [{"vulnerability": "CVE-2026-9"}]})),
        of_folder,
        json!({"apiVersion": "aquasecurity.github.io/v1alpha1", "kind": "VulnerabilityReport", "report": cut}),
    ] {
        world.post("scans", report).await;
    }
    let said = coverage(&world).await;
    assert_eq!(said[0], "1 of 5 images scanned.");
    assert_eq!(said[1..5], ["Not scanned: the report leaves some findings out."; 4]);
}

#[tokio::test]
async fn only_a_recent_and_conclusive_report_makes_an_image_scanned() {
    let world = watched().await;
    let mut all: Vec<Built> = (1..=6).map(|seed| service(&format!("s{seed}"), "1", 1).digest(seed)).collect();
    all.push(service("s7", "1", 1));
    world.report("prod", &all).await;
    import(&world, 1, &[]).await;
    let mut empty = trivy(&world, 2, &[]);
    empty.as_object_mut().unwrap().remove("Results");
    let mut of_sbom = trivy(&world, 3, &[]);
    of_sbom["ArtifactType"] = "cyclonedx".into();
    let mut filtered = grype(&world, 4, 14, "CVE-2026-4", false);
    filtered["descriptor"]["configuration"] = json!({"only-fixed": true});
    for report in [empty, of_sbom, filtered] {
        world.post("scans", report).await;
    }
    world.post(&format!("scans?digest={}", digest(5)), trivy(&world, 9, &["CVE-2026-5 LOW"])).await;
    assert_eq!(found(&world).await, ["CVE-2026-4", "CVE-2026-5"]);
    assert_eq!(
        coverage(&world).await,
        [
            "1 of 7 images scanned.",
            "Not scanned: the scanner recognised nothing in it.",
            "Not scanned: the report was made from an SBOM, which may be another tool's.",
            "Not scanned: the report leaves some findings out.",
            "Not scanned: the report names another digest.",
            "Not scanned: it has no scan yet.",
            "Not scanned: its platform reports no digest.",
        ]
    );

    world.wait("8d");
    assert_eq!(
        coverage(&world).await[..2],
        ["0 of 7 images scanned.", "Not scanned: its scan knows only the advisories up to 2026-09-01."]
    );
    let remarks = world.get("scans").await["remarks"].to_string();
    assert!(remarks.contains("prod") && remarks.contains("catalogue"), "{remarks}");
    let position = world.position().await;
    assert_eq!(import(&world, 1, &[]).await["changed"], false);
    assert_eq!(
        (coverage(&world).await[0].as_str(), world.position().await),
        ("1 of 7 images scanned.", position)
    );
}

#[tokio::test]
async fn a_filtered_or_older_report_withdraws_nothing() {
    let world = watched().await;
    world.report("prod", &[service("api", "1", 1).digest(1)]).await;
    let older = trivy(&world, 1, &["CVE-2026-9 LOW"]);
    world.wait("1h");
    import(&world, 1, &["CVE-2026-1 CRITICAL", "CVE-2026-2 CRITICAL", "CVE-2026-3 LOW"]).await;
    world.post("scans", older).await;
    // As `--severity CRITICAL` makes it, after one advisory was rejected.
    import(&world, 1, &["CVE-2026-1 CRITICAL"]).await;
    assert_eq!(found(&world).await, ["CVE-2026-1", "CVE-2026-9", "CVE-2026-3"]);
}

#[tokio::test]
async fn the_command_line_imports_and_never_shows_an_unscanned_estate_as_clean() {
    let world = World::on_the_real_clock().await;
    world
        .report_at("prod", world.now(), &[service("api", "1", 1).digest(1), service("web", "1", 1).digest(2)])
        .await;
    let run = async |arguments: &str| {
        let output = goliash(&world.scratch, arguments).output().await.unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (_, nothing) = run("vulnerabilities").await;
    assert!(
        nothing.contains("Nothing is known.") && nothing.contains("0 of 2 images scanned. Put trivy"),
        "{nothing}"
    );

    let mut report = trivy(&world, 1, &["CVE-2026-1 HIGH 1.1"]);
    report["Metadata"]["RepoDigests"] = Value::Null;
    std::fs::write(world.scratch.folder.path().join("scan.json"), report.to_string()).unwrap();
    assert!(fail(&mut goliash(&world.scratch, "scan import scan.json")).await.contains("give the digest"));
    assert_eq!(
        run(&format!("scan import scan.json -digest api@{}", digest(1))).await,
        (0, format!("Imported a report of 1 vulnerability for {}.\n", digest(1)))
    );
    let (_, listed) = run("vulnerabilities -env PROD -service api").await;
    assert!(listed.contains("CVE-2026-1") && listed.contains("1 of 1 image scanned."), "{listed}");
    assert!(run("scan status").await.1.contains("ghcr.io/acme/web:1"));
    assert!(fail(&mut goliash(&world.scratch, "vulnerabilities -service apu")).await.contains("apu"));
    assert_eq!(run("exposure -vulnerability CVE-2026-1 -fail").await.0, 1);
}
