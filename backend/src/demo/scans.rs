//! What the demo's scanner finds. The advisories are real, and the company's images that have them are not.
//!
//! Three weeks ago an exploited flaw in Tomcat came out. Two teams shipped the fix, and `cart` is stuck before it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use goliash_core::estate::{ImageView, PRESENT};
use goliash_core::scans::uses;
use goliash_server::app::App;
use goliash_server::{checks, scans};
use goliash_shared::scan::ScanSeverity::{self, Critical, High, Medium};
use goliash_shared::scan::{ScanFinding, ScanReport, Scanner};
use goliash_shared::time::{Span, Timestamp};
use serde_json::{Value, json};

use super::schedule::{Deploy, Pipeline};
use super::workloads::OWN_REGISTRY;
use crate::client::Client;

/// How long before the end the scanner was installed.
const SCANNED_FOR: Span = Span::days(100);
const DISCLOSED_AGO: Span = Span::days(22);
const EXPLOITED: &str = "CVE-2025-24813";
const STUCK: &str = "cart";
const ACCEPTED: (&str, &str) = ("CVE-2024-45337", "sessions");

struct Advisory {
    id: &'static str,
    title: &'static str,
    severity: ScanSeverity,
    /// Its name, the version that is installed, and the one with the fix.
    package: [&'static str; 3],
    services: &'static [&'static str],
    /// Images that are built this long before the end, or later, have the fix.
    fixed_ago: Span,
}

const NEVER: Span = Span::days(-1);
const ADVISORIES: [Advisory; 6] = [
    Advisory {
        id: EXPLOITED,
        title: "Tomcat: a partial PUT can lead to remote code execution",
        severity: Critical,
        package: ["org.apache.tomcat.embed:tomcat-embed-core", "10.1.34", "10.1.35"],
        services: &[STUCK, "orders-api", "ledger"],
        fixed_ago: Span::days(21),
    },
    Advisory {
        id: ACCEPTED.0,
        title: "Go's SSH server can authorise the wrong public key",
        severity: Critical,
        package: ["golang.org/x/crypto", "v0.27.0", "0.31.0"],
        services: &[ACCEPTED.1],
        fixed_ago: NEVER,
    },
    Advisory {
        id: "CVE-2025-22868",
        title: "Go's OAuth 2 library spends much memory on a malformed token",
        severity: High,
        package: ["golang.org/x/oauth2", "v0.23.0", "0.27.0"],
        services: &["accounts-api", "indexer", "event-collector"],
        fixed_ago: NEVER,
    },
    Advisory {
        id: "CVE-2025-29927",
        title: "Next.js: a request header skips the middleware",
        severity: Critical,
        package: ["next", "15.1.6", "15.2.3"],
        services: &["storefront-web"],
        fixed_ago: Span::days(70),
    },
    Advisory {
        id: "CVE-2024-35195",
        title: "Requests keeps certificate checks off for the rest of a session",
        severity: Medium,
        package: ["requests", "2.31.0", "2.32.0"],
        services: &["fraud-scoring", "invoice-pdf"],
        fixed_ago: NEVER,
    },
    Advisory {
        id: "CVE-2023-45853",
        title: "zlib: a long file name overflows a buffer in MiniZip",
        severity: Critical,
        package: ["zlib1g", "1:1.2.13.dfsg-1", ""],
        services: &["catalog-api", "image-resizer", "search-api", "shipping", "returns", "payments-api"],
        fixed_ago: NEVER,
    },
];

pub struct Scanning {
    end: Timestamp,
    /// The tags of the stuck service, up to the one that it stays on.
    unfixed: Vec<String>,
}

impl Scanning {
    pub fn new(pipelines: &[Pipeline], past: &[Deploy], end: Timestamp) -> Self {
        let of_stuck = |(index, own): (usize, &Pipeline)| {
            let last =
                past.iter().rfind(|deploy| (deploy.pipeline, deploy.slot + 1) == (index, own.slots.len()))?;
            (own.program.service == STUCK).then(|| own.releases[..=last.release].to_vec())
        };
        Self { end, unfixed: pipelines.iter().enumerate().find_map(of_stuck).unwrap_or_default() }
    }

    /// Scans all that has run since the scanner came. One registry is out of its reach.
    pub async fn scan(&self, app: &Arc<App>) -> Result<()> {
        let (now, start) = (app.now(), self.end - SCANNED_FOR);
        if now < start {
            return Ok(());
        }
        let reports = {
            let (estate, mut first_used) = (&app.store.state().estate, BTreeMap::new());
            for (workload, one) in estate
                .workloads
                .iter()
                .flat_map(|own| uses::between(estate, own, start, PRESENT).map(move |one| (own, one)))
            {
                let image = estate.catalog.image(one.image);
                let runs = workload.revisions.at(one.from).into_iter().flat_map(|revision| revision.runs);
                let since =
                    runs.filter(|run| run.image == one.image).map(|run| workload.first_seen(run)).min();
                if let Some(digest) =
                    image.digest.filter(|_| !image.repository.starts_with("public.ecr.aws/"))
                {
                    let (_, first) = first_used.entry(digest).or_insert((image, PRESENT));
                    *first = since.unwrap_or(one.from).min(*first);
                }
            }
            let report = |(image, built_at): (ImageView<'_>, Timestamp)| ScanReport {
                source: Scanner::Trivy.to_string(),
                as_of: Some(now),
                findings: ADVISORIES
                    .iter()
                    .filter(|one| self.finds(one, image, built_at, now))
                    .map(finding)
                    .collect(),
                ..ScanReport::default()
            };
            first_used.into_iter().map(|(digest, image)| (digest.clone(), report(image))).collect()
        };
        scans::as_if_scanned(app, reports).await?;
        checks::as_if_read(app, BTreeSet::from([EXPLOITED.to_owned()])).await?;
        Ok(scans::announce(app).await?)
    }

    fn finds(&self, advisory: &Advisory, image: ImageView<'_>, built_at: Timestamp, now: Timestamp) -> bool {
        let service = image.repository.strip_prefix(OWN_REGISTRY).unwrap_or_default().trim_start_matches('/');
        let lacks_the_fix = match service {
            STUCK => self.unfixed.iter().any(|tag| Some(tag.as_str()) == image.tag),
            _ => built_at < self.end - advisory.fixed_ago,
        };
        advisory.services.contains(&service)
            && lacks_the_fix
            && (advisory.id != EXPLOITED || now >= self.end - DISCLOSED_AGO)
    }
}

/// Sets the deadlines, and accepts one finding.
pub async fn configure(api: &Client) -> Result<()> {
    api.patch::<Value>(
        "workspace",
        json!({"deadlines": {"exploited": "7d", "critical": "14d", "high": "30d", "eol": "90d"}}),
    )
    .await?;
    let accepted = json!({
        "service": ACCEPTED.1, "kind": "vulnerability", "vulnerability": ACCEPTED.0, "for": "450d",
        "reason": "It uses only bcrypt from this module, and runs no SSH server.",
    });
    api.post::<Value>("acknowledgements", accepted).await.map(drop)
}

fn finding(
    Advisory { id, title, severity, package: [package, installed, fixed_in], .. }: &Advisory,
) -> ScanFinding {
    ScanFinding {
        id: (*id).to_owned(),
        alias: None,
        title: Some((*title).to_owned()),
        severity: *severity,
        package: (*package).to_owned(),
        installed: (*installed).to_owned(),
        fixed_in: Some((*fixed_in).to_owned()),
        known_exploited: false,
    }
}
