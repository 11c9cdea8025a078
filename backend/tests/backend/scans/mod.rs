//! Scanners' reports, what is made of them, and the audit report. Real scanners run in the platform tests.

mod imports;
mod jobs;
mod ranking;
mod report;

use axum::http::Request;
use serde_json::{Value, json};

use crate::harness::*;

pub const SECRET: &str = "DB_PASSWORD=hunter2";

/// A world whose targets all report from the same moment, and stay fresh for three days.
async fn watched() -> World {
    let world = World::new().await;
    watch(&world).await;
    world
}

async fn watch(world: &World) {
    for target in ["dev", "staging", "prod"] {
        world.patch(&format!("targets/{target}"), json!({"poll_interval_seconds": 86_400})).await;
        world.report_at(target, world.now(), &[]).await;
    }
}

/// Trivy's report, made now. Each finding is an id, a severity and any version with a fix: `CVE-1 HIGH 1.1`.
pub fn trivy(world: &World, seed: u8, findings: &[&str]) -> Value {
    let finding = |words: &&str| {
        let words: Vec<&str> = words.split(' ').collect();
        json!({"VulnerabilityID": words[0], "Severity": words[1], "FixedVersion": words.get(2), "PkgName": "libssl", "InstalledVersion": "1.0"})
    };
    json!({
        "SchemaVersion": 2, "CreatedAt": world.now(), "ArtifactType": "container_image",
        "Metadata": {"RepoDigests": [format!("ghcr.io/acme/api@{}", digest(seed))], "ImageConfig": {"config": {"Env": [SECRET]}}},
        "Results": [{"Class": "os-pkgs", "Vulnerabilities": findings.iter().map(finding).collect::<Vec<_>>()}],
    })
}

/// Grype's report of one finding, which it knows by a GHSA id.
pub fn grype(world: &World, index: u8, platform: u8, id: &str, is_exploited: bool) -> Value {
    let exploits = Vec::from_iter(is_exploited.then(|| json!({"cve": id})));
    json!({
        "matches": [{
            "vulnerability": {"id": "GHSA-aaaa-bbbb-cccc", "severity": "Medium", "fix": {"versions": ["2.1"]}, "knownExploited": exploits},
            "relatedVulnerabilities": [{"id": id}], "artifact": {"name": "parser", "version": "2.0"},
        }],
        "source": {"target": {"repoDigests": [format!("api@{}", digest(index))], "manifestDigest": digest(platform)}},
        "descriptor": {"db": {"status": {"built": world.now()}}},
    })
}

pub async fn import(world: &World, seed: u8, findings: &[&str]) -> Value {
    world.post("scans", trivy(world, seed, findings)).await
}

async fn upload(world: &World, file: Vec<u8>) -> Reply {
    let request = Request::post("/api/v1/scans").header("authorization", format!("Bearer {}", world.admin));
    world.send(request.body(file.into()).unwrap()).await
}

async fn found(world: &World) -> Vec<String> {
    world.rows("vulnerabilities", "id").await
}

/// The summary, and then why each other image is not scanned.
async fn coverage(world: &World) -> Vec<String> {
    let answer = world.get("scans").await;
    let reasons = answer["unscanned"].as_array().unwrap().iter().map(|one| &one["reason"]);
    [&answer["summary"]].into_iter().chain(reasons).map(|line| text(line).to_owned()).collect()
}

async fn accept(world: &World, service: &str, id: &str, duration: &str) -> Value {
    let terms = json!({"service": service, "kind": "vulnerability", "vulnerability": id, "for": duration, "reason": "=It is <b>never</b> called."});
    world.post("acknowledgements", terms).await
}
