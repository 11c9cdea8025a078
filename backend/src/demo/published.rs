//! What the demo's registries, endoflife.date and GitHub would answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use goliash_core::log::SYSTEM;
use goliash_core::log::event::Event;
use goliash_core::log::published::{Cycle, UpstreamEvent};
use goliash_registry::{GitHubRelease, ProductIndex, ReleasePage};
use goliash_server::app::App;
use goliash_server::checks::{self, notes};
use goliash_shared::image::ImageRef;
use goliash_shared::protocol::LAMBDA_PRODUCT;
use goliash_shared::protocol::{RegistryCheck, RegistryResult, RegistryTag, Resolved};
use goliash_shared::time::{Span, Timestamp};
use serde_json::{Value, json};

use super::schedule::Pipeline;
use super::workloads::OWN_REGISTRY;
use crate::client::Client;

/// Tags that nothing runs, by the last part of the repository. The last of each is new today.
const UNUSED_TAGS: [(&str, &str); 15] = [
    ("argocd", "v3.1.9 v3.2.0-rc4 v3.2.1"),
    ("minio", "RELEASE.2025-09-07T16-13-09Z-cpuv1 RELEASE.2025-09-07T16-13-09Z"),
    ("postgres", "13.22 16.10 17.6-alpine 18beta2 18.0 18.0-alpine 17.7"),
    ("traefik", "3.5.3 v3.5 v3.6.0-rc1 v3.5.3-nanoserver-ltsc2022 v3.5.3"),
    ("grafana", "12.1.1-ubuntu 12.1.4 9799770991 12.2.0-ubuntu 12.2.0"),
    ("keycloak", "26.3 26.3.4 26.3.5"),
    ("nginx", "1.29.1 1.29.1-alpine-perl 1.28.0-alpine3.21"),
    ("uptime-kuma", "1.23.13 1.23.15 1.23.16 2.0.0-beta.3"),
    ("python", "3.13"),
    ("nodejs", "22-arm64"),
    ("opensearch", "2.19.4 3.2.0 3.3.1 3.3.2"),
    ("clickhouse-server", "25.3.8 25.8.10 25.8.11"),
    ("cert-manager-controller", "v1.18.3 v1.19.0-alpha.0"),
    ("proxyv2", "1.26.3 1.26.4 1.26.8 1.26.8-distroless 1.27.4 1.28.0 1.29.0-alpha.0 1.28.1"),
    ("aws-for-fluent-bit", "stable 2.34.1 2.34.0"),
];
/// What each host got when it pulled `latest`.
const BEHIND_LATEST: [&str; 2] = ["1.23.16", "1.23.13"];
const BEHIND_STABLE: &str = "2.34.1";
/// How many days ago some of the newest images were built.
const AGES: [(&str, &str, i64); 15] = [
    ("docker.io/library/redis", "7.4.2", 62),
    ("docker.io/library/nginx", "1.29.1", 20),
    ("docker.io/louislam/uptime-kuma", "1.23.16", 760),
    ("docker.io/library/postgres", "13.22", 130),
    ("docker.io/grafana/grafana", "12.1.4", 26),
    ("docker.io/opensearchproject/opensearch", "2.19.4", 54),
    ("docker.io/opensearchproject/opensearch", "3.2.0", 132),
    ("docker.io/opensearchproject/opensearch", "3.3.2", 9),
    ("docker.io/clickhouse/clickhouse-server", "25.3.8", 41),
    ("docker.io/clickhouse/clickhouse-server", "25.8.11", 6),
    ("quay.io/jetstack/cert-manager-controller", "v1.18.3", 17),
    ("docker.io/istio/proxyv2", "1.26.4", 118),
    ("docker.io/istio/proxyv2", "1.26.8", 12),
    ("docker.io/istio/proxyv2", "1.28.1", 3),
    ("quay.io/keycloak/keycloak", "26.3.4", 33),
];
const CHANGES: [&str; 7] = [
    "Requests are retried once when the database restarts.",
    "The health check no longer waits for the cache.",
    "Added `POST /v2/batches`, which takes up to 500 items.",
    "Amounts keep their currency's own number of decimals.",
    "Start-up takes half as long.",
    "Timeouts name the service that did not answer.",
    "Updated the base image.",
];

/// Gives every repository its tags: those that run, and those that do not, with or without today's.
pub async fn tags(app: &Arc<App>, pipelines: &[Pipeline], with_newest: bool) -> Result<()> {
    let mut by_repository: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for pipeline in pipelines {
        by_repository
            .entry(repository(pipeline)?)
            .or_default()
            .extend(pipeline.releases.iter().map(String::as_str));
    }
    let answer = |check: &RegistryCheck| {
        if check.chart.is_some() {
            return super::charts::published(&check.repository, app.now());
        }
        let (_, name) = check.repository.rsplit_once('/')?;
        let unused =
            UNUSED_TAGS.iter().filter(|(own, _)| *own == name).flat_map(|(_, tags)| tags.rsplit(' '));
        let names = by_repository
            .get(&check.repository)
            .into_iter()
            .flatten()
            .copied()
            .chain(unused.skip(usize::from(!with_newest)));
        let moving =
            check.resolve.iter().filter(|image| image.tag.as_deref() == Some("latest")).zip(BEHIND_LATEST);
        let stable =
            check.resolve.iter().filter(|image| image.tag.as_deref() == Some("stable")).zip([BEHIND_STABLE]);
        let own =
            check.repository.strip_prefix(OWN_REGISTRY).map(|name| format!("https://github.com/acme{name}"));
        let tags: Vec<RegistryTag> =
            names.map(|name| RegistryTag { name: name.to_owned(), ..RegistryTag::default() }).collect();
        (!tags.is_empty()).then(|| RegistryResult {
            tags,
            resolved: moving
                .chain(stable)
                .map(|(image, tag)| Resolved {
                    digest: image.digest.clone(),
                    tag: Some(tag.to_owned()),
                    ..Resolved::default()
                })
                .collect(),
            source: Some(own.unwrap_or_default()),
            ..RegistryResult::default()
        })
    };
    Ok(checks::as_if_checked(app, answer).await?)
}

/// Release cycles, release notes and a policy. The dates are made up, and count from now.
pub async fn the_rest(app: &Arc<App>, pipelines: &[Pipeline]) -> Result<()> {
    let today = Timestamp::from_seconds(app.now().seconds() / 86_400 * 86_400);
    let cycles = |product: &str, days: &[(&str, i64)]| {
        let cycle = |&(name, days): &(&str, i64)| Cycle {
            name: name.to_owned(),
            codename: None,
            ends: Some(today + Span::days(days)),
            has_ended: false,
        };
        UpstreamEvent::CyclesChanged { product: product.to_owned(), cycles: days.iter().map(cycle).collect() }
    };
    let mut events = vec![
        cycles("postgresql", &[("13", -35), ("17", 1_420), ("18", 1_790)]),
        cycles("istio", &[("1.26", 23), ("1.27", 120), ("1.28", 215)]),
        UpstreamEvent::ProductMatched {
            repository: "docker.io/istio/proxyv2".to_owned(),
            product: Some("istio".to_owned()),
        },
        cycles("redis", &[("7.4", 340)]),
        cycles(LAMBDA_PRODUCT, &[("nodejs20.x", 44), ("nodejs22.x", 410), ("python3.12", 960)]),
    ];
    events.extend(AGES.map(|(repository, tag, days)| UpstreamEvent::TagDated {
        repository: repository.to_owned(),
        tag: tag.to_owned(),
        built_at: Some(today - Span::days(days)),
    }));
    for pipeline in pipelines {
        let repository = repository(pipeline)?;
        let product = ProductIndex::default().product(&repository).map(str::to_owned);
        if repository.starts_with(OWN_REGISTRY) {
            notes::keep(
                app,
                &format!("acme/{}", pipeline.program.service),
                &release_notes(&pipeline.releases, today),
            )
            .await?;
        } else if product.is_some() {
            events.push(UpstreamEvent::ProductMatched { repository, product });
        }
    }
    app.command(SYSTEM, |_| Ok(events.into_iter().map(Event::Upstream).collect())).await?;
    let api = Client::local(app);
    let policy = json!({"pin_major": 17, "changelog": "https://www.postgresql.org/docs/release/{version}/"});
    api.patch::<Value>("services/postgres", json!({"version_policy": policy})).await?;
    api.post::<Value>("acknowledgements", json!({"service": "keycloak", "kind": "release", "for": "30d"}))
        .await?;
    Ok(())
}

fn release_notes(tags: &[String], today: Timestamp) -> notes::Kept {
    let release = |(age, tag): (usize, &String)| {
        let change = |offset: usize| CHANGES[(age * 3 + tag.len() + offset) % CHANGES.len()];
        GitHubRelease {
            tag_name: format!("v{tag}"),
            body: Some(format!("## Changes\n- {}\n- {}\n- {}", change(0), change(1), change(2))),
            published_at: Some(today - Span::days(18 + 34 * age as i64)),
            ..GitHubRelease::default()
        }
    };
    let page = ReleasePage { releases: tags.iter().rev().enumerate().map(release).collect(), etag: None };
    notes::Kept { page, fetched_at: Some(today), ..notes::Kept::default() }
}

fn repository(Pipeline { program, .. }: &Pipeline) -> Result<String> {
    Ok(match program.image {
        "" => format!("{OWN_REGISTRY}/{}", program.service),
        image => image.parse::<ImageRef>()?.repository(),
    })
}
