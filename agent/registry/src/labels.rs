//! What an image says of the repository and the commit that it was built from.

use std::collections::BTreeMap;

use anyhow::Result;
use goliash_host::errors::describe;
use goliash_shared::image::{is_digest, is_tag};
use goliash_shared::protocol::{ImageLabels, MAX_TEXT_BYTES, RegistryCheck};
use goliash_shared::redact;

use crate::manifests::{Manifests, Tags};

const MAX_PULLS: usize = 20;

/// The labels that a check asks for. A failure leaves the rest for the next check.
pub async fn read_all(
    check: &RegistryCheck,
    registry: &mut impl Manifests,
    tags: &Tags,
) -> BTreeMap<String, ImageLabels> {
    let mut found = BTreeMap::new();
    let wanted = |reference: &&String| is_digest(reference) || tags.contains_key(*reference);
    let references: Vec<&String> = check.labels_of.iter().filter(wanted).take(MAX_PULLS).collect();
    for reference in references {
        match read(registry, reference).await {
            Ok(labels) => found.extend(labels.map(|labels| (reference.clone(), labels))),
            Err(error) => {
                tracing::warn!(check.repository, error = describe(&error), "cannot read an image's labels");
                break;
            }
        }
    }
    found
}

/// The answer to [`RegistryCheck::source_of`]. None after a failure.
pub async fn source(check: &RegistryCheck, registry: &mut impl Manifests) -> Option<String> {
    let labels = read(registry, check.source_of.as_deref().filter(|tag| is_tag(tag))?).await;
    let warn = |error: &anyhow::Error| {
        tracing::warn!(check.repository, error = describe(error), "cannot read the image's source");
    };
    Some(labels.inspect_err(warn).ok()?.unwrap_or_default().source.unwrap_or_default())
}

/// From the index, then one platform's manifest, then its configuration. None when the registry has no such image.
async fn read(registry: &mut impl Manifests, reference: &str) -> Result<Option<ImageLabels>> {
    let Some(mut manifest) = registry.manifest(reference).await? else { return Ok(None) };
    let mut labels = ImageLabels::default();
    let is_whole = |labels: &ImageLabels| labels.source.is_some() && labels.revision.is_some();
    fill(&mut labels, |key| manifest.annotations.get(key).map(String::as_str));
    if let Some(image) = manifest.first_image().filter(|_| !is_whole(&labels)) {
        manifest = registry.manifest(&image).await?.unwrap_or_default();
        fill(&mut labels, |key| manifest.annotations.get(key).map(String::as_str));
    }
    if let Some(config) = manifest.config().filter(|_| !is_whole(&labels)) {
        let config = registry.config(config).await?;
        fill(&mut labels, |key| config["config"]["Labels"][key].as_str());
    }
    Ok(Some(labels))
}

/// Adds what is missing, unless it comes with another source: it is then the base image's.
fn fill<'a>(labels: &mut ImageLabels, find: impl Fn(&str) -> Option<&'a str>) {
    let value = |name: &str| {
        let value = find(&format!("org.opencontainers.image.{name}"))?.trim();
        (1..=MAX_TEXT_BYTES).contains(&value.len()).then(|| value.to_owned())
    };
    let source = value("source").map(|source| match url::Url::parse(&source) {
        // A pipeline's clone address often holds its token.
        Ok(url) if url.has_host() => goliash_host::fetch::public_address(&url),
        _ => redact::links(&source).to_string(),
    });
    if source.is_none() || labels.source.is_none() || source == labels.source {
        labels.source = labels.source.take().or(source);
        labels.revision = labels.revision.take().or_else(|| value("revision"));
        labels.version = labels.version.take().or_else(|| value("version"));
    }
}
