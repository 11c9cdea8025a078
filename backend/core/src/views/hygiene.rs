//! Running images that make it hard to know, or to trust, what runs.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::api::{Finding, FindingKind};
use goliash_shared::image::{DOCKER_HUB, canonical_registry, is_moving_tag, names_a_registry, short_digest};

use super::inventory;
use crate::estate::{ImageView, Run, Version, WorkloadAt};
use crate::log::event::Digest;
use crate::state::EstateAt;

type Use<'a> = (WorkloadAt<'a>, &'a Run);

/// The registries, or paths within them, that images may come from. An empty list allows all.
#[derive(Debug, Clone, Default)]
pub struct AllowedRegistries(Vec<String>);

impl AllowedRegistries {
    /// Reads a list as people write it: any separator, letter case, scheme or trailing `/*`.
    pub fn parse(list: &str) -> Self {
        let entry = |typed: &str| {
            let lower = typed.to_lowercase();
            let bare =
                lower.split_once("://").map_or(lower.as_str(), |(_, rest)| rest).trim_end_matches(['/', '*']);
            let (first, path) = bare.split_at(bare.find('/').unwrap_or(bare.len()));
            if names_a_registry(first) {
                canonical_registry(first) + path
            } else {
                format!("{DOCKER_HUB}/{bare}")
            }
        };
        let entries = list.split(|c: char| c == ',' || c == ';' || c.is_whitespace());
        Self(entries.filter(|typed| !typed.is_empty()).map(entry).collect())
    }

    pub fn entries(&self) -> &[String] {
        &self.0
    }

    fn allow(&self, repository: &str) -> bool {
        let covers = |entry: &String| {
            repository.strip_prefix(entry).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.0.is_empty() || self.0.iter().any(covers)
    }
}

/// Warnings first. An idle scheduled workload counts, since it will run its image.
pub fn findings(view: &EstateAt<'_>, allowed: &AllowedRegistries) -> Vec<Finding> {
    let mut by_image: BTreeMap<(&str, Version<'_>), Vec<Use<'_>>> = BTreeMap::new();
    for seen in inventory::workloads(view) {
        for run in seen.revision.runs.iter().filter(|run| !seen.is_ignored(run)) {
            let image = seen.image(run);
            by_image.entry((image.repository, image.version())).or_default().push((seen, run));
        }
    }
    let mut findings: Vec<Finding> = by_image.values().flat_map(|uses| judge(view, allowed, uses)).collect();
    findings.sort_by_key(|finding| finding.kind);
    findings
}

/// `uses` all have one repository and version.
fn judge(view: &EstateAt<'_>, allowed: &AllowedRegistries, uses: &[Use<'_>]) -> Vec<Finding> {
    let image = uses[0].0.image(uses[0].1);
    let digests = uses.iter().filter_map(|(seen, run)| seen.image(run).digest);
    let digests: BTreeSet<&Digest> =
        digests.map(|digest| view.estate.upstreams.whole_image(image.repository, digest)).collect();
    let mut findings = Vec::new();
    let mut report = |kind: FindingKind, detail: String, applies: fn(ImageView<'_>) -> bool| {
        let affected = uses.iter().filter(|(seen, run)| applies(seen.image(run)));
        let mut places: Vec<String> = affected.map(|(seen, run)| place(view, seen, run)).collect();
        places.dedup();
        if !places.is_empty() {
            findings.push(Finding {
                kind,
                severity: kind.severity(),
                image: reference(image),
                detail,
                places,
            });
        }
    };
    if let Some(tag) = image.tag.filter(|tag| is_moving_tag(tag)) {
        let detail = format!("The tag {tag} names no version, and the next pull may bring another image.");
        report(FindingKind::MovingTag, detail, |_| true);
    }
    if digests.len() > 1 {
        let short: Vec<String> =
            digests.iter().map(|digest| short_digest(&digest.to_string()).to_owned()).collect();
        let detail = format!("One tag runs as {} different images: {}.", short.len(), short.join(", "));
        report(FindingKind::Retagged, detail, |image| image.digest.is_some());
    }
    if !allowed.allow(image.repository) {
        let detail = match image.is_readable() {
            true => format!("{} is not among the allowed registries.", image.repository),
            false => "This is no valid image reference, so where it comes from cannot be checked.".to_owned(),
        };
        report(FindingKind::UntrustedRegistry, detail, |_| true);
    }
    let detail = "The platform reports no digest, so the exact image cannot be told.".to_owned();
    report(FindingKind::Unpinned, detail, |image| image.digest.is_none());
    findings
}

fn reference(image: ImageView<'_>) -> String {
    match image.version() {
        Version::Tag(tag) => format!("{}:{tag}", image.repository),
        Version::Pin(digest) => format!("{}@{digest}", image.repository),
        Version::Unknown => image.repository.to_owned(),
    }
}

fn place(view: &EstateAt<'_>, seen: &WorkloadAt<'_>, run: &Run) -> String {
    let namespace = seen.namespace().map(|namespace| format!("{namespace}/")).unwrap_or_default();
    let container = view.estate.catalog.text(run.container);
    format!(
        "{} / {} / {namespace}{} / {container}",
        seen.environment().unwrap_or("preview"),
        seen.target.name,
        seen.name()
    )
}
