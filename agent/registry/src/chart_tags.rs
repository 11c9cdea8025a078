//! A chart in an OCI registry, where its versions are tags.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use goliash_host::errors::describe;
use goliash_shared::chart::ChartVersion;
use goliash_shared::protocol::{ChartCheck, ChartDetails, RegistryTag};

use crate::manifests::Manifests;

const CREATED: &str = "org.opencontainers.image.created";
/// Details are kept by the server, so later checks work through the rest.
const MAX_PULLS: usize = 10;
/// Of the versions above one that runs, how many are ever read.
const MAX_DESCRIBED: usize = 50;

/// The details that are most wanted and not known yet. A failure only leaves them to the next check.
pub async fn describe_versions(
    registry: &mut impl Manifests,
    check: &ChartCheck,
    tags: &[RegistryTag],
) -> Vec<ChartDetails> {
    let tags: BTreeMap<ChartVersion, &String> =
        tags.iter().filter_map(|tag| Some((ChartVersion::parse(&tag.name)?, &tag.name))).collect();
    let running: Vec<ChartVersion> =
        check.running.iter().filter_map(|text| ChartVersion::parse(text)).collect();
    // The newest says whether the chart is deprecated.
    let mut wanted = Vec::from_iter(tags.keys().rfind(|version| !version.is_prerelease()));
    let mut others = Vec::new();
    for version in &running {
        let upgrades = version.upgrades(tags.keys());
        wanted.extend(
            [upgrades.last().copied(), version.safe_step(&upgrades), Some(version)].into_iter().flatten(),
        );
        others.extend(upgrades.into_iter().take(MAX_DESCRIBED));
    }
    let wanted: Vec<_> =
        wanted.into_iter().chain(others).filter_map(|version| tags.get_key_value(version)).collect();
    let mut details: Vec<ChartDetails> = Vec::new();
    for (version, tag) in wanted {
        if details.len() == MAX_PULLS
            || check.described.contains(&version.text)
            || details.iter().any(|one| one.version == version.text)
        {
            continue;
        }
        match read(registry, tag).await {
            Ok(found) => details.push(ChartDetails { version: version.text.clone(), ..found }),
            Err(error) => {
                tracing::warn!(tag = tag.as_str(), error = describe(&error), "cannot read a chart's details");
                break;
            }
        }
    }
    details
}

/// A chart's configuration is its `Chart.yaml`.
async fn read(registry: &mut impl Manifests, tag: &str) -> Result<ChartDetails> {
    let manifest = registry.manifest(tag).await?.context("the registry has no manifest for it")?;
    let chart = registry.config(manifest.config().context("it has no configuration")?).await?;
    Ok(ChartDetails {
        version: tag.to_owned(),
        app_version: chart["appVersion"].as_str().map(str::to_owned),
        created_at: manifest.annotations.get(CREATED).and_then(|date| date.parse().ok()),
        deprecated: chart["deprecated"] == true,
    })
}
