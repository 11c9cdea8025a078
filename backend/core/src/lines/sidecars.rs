//! The sidecars and init containers of mapped workloads. They have no line, and are followed by image.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::time::Timestamp;

use crate::drift::UpstreamComparison;
use crate::estate::{Estate, ImageView, PRESENT, Policy, Run, WorkloadAt};

/// The starts of the names of containers that a webhook adds to a pod, so that no chart decides their version.
const INJECTED: [&str; 7] =
    ["istio-", "linkerd-", "vault-agent", "daprd", "kuma-", "consul-", "opentelemetry-auto-instrumentation"];

#[derive(Clone, Copy)]
pub struct Sidecar<'a> {
    pub seen: WorkloadAt<'a>,
    pub run: &'a Run,
}

impl<'a> Sidecar<'a> {
    pub fn image(&self) -> ImageView<'a> {
        self.seen.image(self.run)
    }

    pub fn container(&self) -> &'a str {
        self.seen.estate.catalog.text(self.run.container)
    }

    pub fn is_injected(&self) -> bool {
        INJECTED.iter().any(|start| self.container().starts_with(start))
    }
}

/// Those that run now, by repository.
///
/// One that runs the very image of a main container in its namespace, as a migration does, moves with that line
/// and under its policy, so it is left out.
pub fn by_repository(estate: &Estate) -> BTreeMap<&str, Vec<Sidecar<'_>>> {
    let mapped = || {
        let all = estate.workloads_at(PRESENT);
        all.filter(|seen| seen.service.is_some() && seen.is_followed() && !seen.target.only_declares())
    };
    let mut found: BTreeMap<&str, Vec<Sidecar<'_>>> = BTreeMap::new();
    for seen in mapped() {
        for run in
            seen.revision.runs.iter().filter(|run| Some(run.container) != seen.main && !seen.is_ignored(run))
        {
            found.entry(seen.image(run).repository).or_default().push(Sidecar { seen, run });
        }
    }
    let mut mains = BTreeSet::new();
    for seen in mapped() {
        let shared = seen.main_images().filter(|image| found.contains_key(image.repository));
        mains.extend(
            shared.map(|image| (seen.workload.target, seen.namespace(), image.repository, image.version())),
        );
    }
    found.retain(|repository, sidecars| {
        sidecars.retain(|one| {
            !mains.contains(&(
                one.seen.workload.target,
                one.seen.namespace(),
                *repository,
                one.image().version(),
            ))
        });
        !sidecars.is_empty()
    });
    found
}

/// A service's policy describes its own program, so a sidecar is judged by the default.
pub fn comparison<'a>(
    estate: &'a Estate,
    sidecars: &[Sidecar<'a>],
    now: Timestamp,
) -> UpstreamComparison<'a> {
    UpstreamComparison::of_images(estate, sidecars.iter().map(Sidecar::image), Policy::default(), now)
}
