//! The names that a workload's labels and place offer for its application.

use goliash_shared::api::AppOrigin;
use goliash_shared::protocol::{kind, label};
use goliash_shared::settings::Platform;

use super::subject::Subject;

pub const PART_OF: &str = "app.kubernetes.io/part-of";
/// The labels that name a Helm release.
pub const RELEASE_LABELS: [&str; 2] = ["app.kubernetes.io/instance", "release"];

/// In the order they are tried, after the workspace's own key.
pub(super) const APPLICATION_LABELS: [(&str, AppOrigin); 6] = [
    (label::APPLICATION, AppOrigin::Label),
    (PART_OF, AppOrigin::Label),
    (RELEASE_LABELS[0], AppOrigin::Label),
    (RELEASE_LABELS[1], AppOrigin::Label),
    (label::COMPOSE_PROJECT, AppOrigin::ComposeProject),
    (label::SWARM_STACK, AppOrigin::SwarmStack),
];

pub struct AppLabel<'a> {
    pub name: &'a str,
    pub origin: AppOrigin,
    pub key: Option<&'a str>,
}

/// Best first.
pub fn applications<'a>(
    subject: &Subject<'a>,
    own_key: Option<&'a str>,
) -> impl Iterator<Item = AppLabel<'a>> {
    let keys = own_key.map(|key| (key, AppOrigin::Label)).into_iter().chain(APPLICATION_LABELS);
    let labelled =
        keys.filter_map(|(key, origin)| Some(AppLabel { name: subject.label(key)?, origin, key: Some(key) }));
    let is_nomad_job = subject.platform == Platform::Nomad || subject.kind == kind::NOMAD_JOB;
    let places = [
        (is_nomad_job.then_some(subject.name), AppOrigin::NomadJob),
        (subject.namespace, AppOrigin::Namespace),
    ];
    labelled.chain(
        places.into_iter().filter_map(|(name, origin)| Some(AppLabel { name: name?, origin, key: None })),
    )
}
