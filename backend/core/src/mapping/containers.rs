//! Tells the container that carries a workload's version from those that only help it.

use goliash_shared::protocol::label;

use super::subject::{ContainerRef, Subject};

/// Snapshots of format 1 have no ranking, and were read with this list. Changing it would rewrite their past.
const SIDECARS: [&str; 13] = [
    "istio-proxy",
    "linkerd-proxy",
    "envoy",
    "datadog-agent",
    "vault-agent",
    "cloud-sql-proxy",
    "fluent-bit",
    "fluentd",
    "otel-collector",
    "aws-otel-collector",
    "xray-daemon",
    "log-router",
    "oauth2-proxy",
];

/// The name of the main one among `tracked`, which are sorted by name.
pub fn main_container<'a>(
    subject: &Subject<'a>,
    tracked: &[ContainerRef<'a>],
    service: Option<&str>,
) -> Option<&'a str> {
    let named = |name: &str| tracked.iter().find(|container| container.name.eq_ignore_ascii_case(name));
    let wanted = [subject.label(label::CONTAINER), Some(subject.name), service];
    let by_name = wanted.into_iter().flatten().find_map(named);
    let by_rank =
        || subject.ranking.iter().find_map(|(name, _)| tracked.iter().find(|own| own.name == *name));
    let unranked = || tracked.iter().find(|container| !is_sidecar(container)).or(tracked.first());
    let main = by_name.or_else(by_rank).or_else(unranked);
    main.map(|container| container.name)
}

pub(super) fn is_helper(subject: &Subject<'_>, container: &ContainerRef<'_>) -> bool {
    let ranked = subject.ranking.iter().find(|(name, _)| *name == container.name);
    ranked.map_or_else(|| is_sidecar(container), |(_, is_helper)| *is_helper)
}

/// Known by its name, or by its image when it was given a name of its own.
pub(super) fn is_sidecar(container: &ContainerRef<'_>) -> bool {
    // ECS spells these with underscores, as in `log_router`.
    let name = container.name.to_ascii_lowercase().replace('_', "-");
    let image = container.repository.rsplit('/').next().unwrap_or_default();
    name.starts_with("connect-proxy-") || SIDECARS.contains(&name.as_str()) || SIDECARS.contains(&image)
}
