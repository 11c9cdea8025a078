use crate::api::{
    Change, ChangeKind, ChangeSource, SourceTool, SyncState, Unchecked, UncheckedKind, Urgency,
};
use crate::names::listed;
use crate::time::Timestamp;

/// A version to move to.
pub struct Step<'a> {
    pub version: &'a str,
    /// Why one would, such as `safe` or `supported, newest`.
    pub label: String,
    pub released_at: Option<Timestamp>,
}

/// The smallest first, and each version once.
pub fn steps(change: &Change) -> Vec<Step<'_>> {
    let promotes = change.urgency == Urgency::Behind;
    let kind = if change.safe_is_patch() { "safe" } else { "same major" };
    let is_safer = !promotes && (change.safe != change.latest || change.urgency == Urgency::Patch);
    let all = [
        (change.safe.as_ref().filter(|_| is_safer), kind, change.safe_released_at),
        (change.supported.as_ref(), "supported", None),
        (change.latest.as_ref(), if promotes { "to promote" } else { "newest" }, change.latest_released_at),
    ];
    let mut steps: Vec<Step<'_>> = Vec::new();
    for (version, label, released_at) in all {
        let Some(version) = version.filter(|version| **version != change.running) else { continue };
        match steps.iter_mut().find(|step| step.version == version) {
            Some(step) => {
                step.label = format!("{}, {label}", step.label);
                step.released_at = step.released_at.or(released_at);
            }
            None => steps.push(Step { version, label: label.to_owned(), released_at }),
        }
    }
    steps
}

/// An entry is `behind` only when promotion is all that it needs.
pub const fn urgency_title(urgency: Urgency) -> &'static str {
    match urgency {
        Urgency::Behind => "Waits for promotion",
        other => other.title(),
    }
}

/// What it is, such as `chart argo-cd` or `sidecar docker.io/istio/proxyv2`.
pub fn caption(change: &Change) -> String {
    match change.kind {
        ChangeKind::Image if change.sidecar => format!("sidecar {}", change.name),
        kind => format!("{kind} {}", change.name),
    }
}

/// Such as `Argo CD argocd/shop: https://git.example/deploy, apps/shop at main (out of sync)`.
pub fn source_text(source: &ChangeSource) -> String {
    let mut text = match source.tool {
        SourceTool::Helm => "Helm",
        SourceTool::ArgoCd => "Argo CD",
        SourceTool::Flux => "Flux",
    }
    .to_owned();
    let within = if source.repository.is_some() { ", " } else { ": " };
    let place = source.path.as_ref().or(source.chart.as_ref());
    for (joint, part) in [
        (" ", source.name.as_ref()),
        (": ", source.repository.as_ref()),
        (within, place),
        (" at ", source.revision.as_ref()),
    ] {
        text.extend(part.map(|part| format!("{joint}{part}")));
    }
    text + match source.sync {
        None => "",
        Some(SyncState::Synced) => " (in sync)",
        Some(SyncState::OutOfSync) => " (out of sync)",
        Some(SyncState::Failed) => " (sync failed)",
        Some(SyncState::Suspended) => " (suspended)",
        Some(SyncState::Unknown) => " (sync unknown)",
    }
}

/// Such as `2 services and 1 sidecar could not be checked`.
pub fn unchecked_summary(unchecked: &[Unchecked]) -> Option<String> {
    let counted = |kind: &UncheckedKind| {
        let count = unchecked.iter().filter(|one| one.kind == *kind).count();
        let unmapped = if *kind == UncheckedKind::Workload { "unmapped " } else { "" };
        (count > 0).then(|| format!("{count} {unmapped}{kind}{}", if count == 1 { "" } else { "s" }))
    };
    let counts: Vec<String> = UncheckedKind::ALL.iter().filter_map(counted).collect();
    (!counts.is_empty()).then(|| format!("{} could not be checked", listed(&counts)))
}
