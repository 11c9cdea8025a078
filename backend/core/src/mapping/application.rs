//! Finds the application that a workload belongs to.

use goliash_shared::api::{AppOrigin, AppSource};
use goliash_shared::application::drop_generated_suffix;
use goliash_shared::protocol::{kind, label};
use goliash_shared::settings::Platform;

use super::Subject;

/// In the order they are tried, after the workspace's own key.
pub(super) const APPLICATION_LABELS: [(&str, AppOrigin); 6] = [
    (label::APPLICATION, AppOrigin::Label),
    ("app.kubernetes.io/part-of", AppOrigin::Label),
    ("app.kubernetes.io/instance", AppOrigin::Label),
    ("release", AppOrigin::Label),
    (label::COMPOSE_PROJECT, AppOrigin::ComposeProject),
    (label::SWARM_STACK, AppOrigin::SwarmStack),
];

pub fn application<'a>(subject: &Subject<'a>, own_key: Option<&str>) -> Option<(&'a str, AppSource)> {
    let mut keys = own_key.map(|key| (key, AppOrigin::Label)).into_iter().chain(APPLICATION_LABELS);
    let labelled = keys.find_map(|(key, origin)| Some((subject.label(key)?, origin, Some(key.to_owned()))));
    let is_nomad_job = subject.platform == Platform::Nomad || subject.kind == kind::NOMAD_JOB;
    let (name, origin, label) = labelled
        .or(is_nomad_job.then_some((subject.name, AppOrigin::NomadJob, None)))
        .or(subject.namespace.map(|namespace| (namespace, AppOrigin::Namespace, None)))?;
    let shortened = drop_generated_suffix(name).filter(|_| origin != AppOrigin::Label);
    Some((shortened.unwrap_or(name), AppSource { origin, label, generated: shortened.is_some() }))
}
