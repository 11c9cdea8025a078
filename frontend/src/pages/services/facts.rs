//! The summary at the top of a service's page.

use goliash_shared::api::{Jump, Service, VersionPolicy};
use goliash_view_model::text::{count, full_sentence, sentence};
use leptos::prelude::*;

use crate::components::{clipped, code, or_dash, state_word, status};

/// `whole` is false when the service has been narrowed to one program.
pub fn facts(service: Service, whole: bool) -> AnyView {
    let fact = |term: &'static str, value: AnyView| view! { <div><dt>{term}</dt><dd>{value}</dd></div> };
    let delays = service.version_policy.drift_alert_after.iter().flatten();
    let delays: Vec<String> = delays.map(|(kind, delay)| format!("{kind} {delay}")).collect();
    let policy = policy_summary(&service.version_policy);
    let word = if service.workloads == 0 { "Runs nowhere" } else { state_word(service.state) };
    let repository = match (service.upstream, service.upstream_set_by_hand) {
        (Some(name), true) if name == "none" => fact("Compared with", clipped("Its other environments only")),
        (name, true) => fact("Compared with", or_dash(name.map(code))),
        (_, false) if whole && !service.components.is_empty() => {
            fact("Programs", service.components.len().into_any())
        }
        (name, false) => fact("Image", or_dash(name.map(code))),
    };
    view! {
        <dl class="summary">
            {fact("State", status(service.state, word))}
            {fact("Owner", or_dash(service.owner.map(clipped)))}
            {repository}
            {fact("Applications", or_dash((!service.apps.is_empty()).then(|| clipped(service.apps.join(", ")))))}
            {whole.then(|| fact("Runs as", count(service.workloads, "workload").into_any()))}
            {(!policy.is_empty()).then(|| fact("Version policy", clipped(policy)))}
            {(!delays.is_empty()).then(|| fact("Drift announced after", clipped(delays.join(", "))))}
        </dl>
        <p class="muted state-reason">{full_sentence(&service.state_reason)}</p>
    }
    .into_any()
}

/// What differs from the default.
fn policy_summary(policy: &VersionPolicy) -> String {
    let parts = [
        policy.track.filter(|track| *track != Jump::Patch).map(|track| format!("tracks {track} releases")),
        policy.pin_major.flatten().map(|pin| format!("pinned to major {pin}")),
        policy.tag_filter.clone().flatten().map(|filter| format!("tags matching {filter}")),
        (policy.prerelease == Some(true)).then(|| "accepts pre-releases".to_owned()),
    ];
    sentence(&parts.into_iter().flatten().collect::<Vec<String>>().join(", "))
}
