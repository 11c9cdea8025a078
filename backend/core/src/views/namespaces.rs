//! Where a target's namespaces are, and where another map would put them.

use std::collections::BTreeMap;

use goliash_shared::api::{NamespaceChange, NamespacePlan, PlannedNamespace};
use goliash_shared::protocol::label;
use goliash_shared::settings::PREVIEW;
use uuid::Uuid;

use crate::decide::namespaces::Regrouping;
use crate::estate::{Estate, PRESENT, Target, WorkloadAt, same_name};
use crate::etag;
use crate::mapping::namespaces::most_specific;
use crate::mapping::proposal::{self, Namespace, STAGE_LABELS};
use crate::refusal::Refusal;

/// The target's map, extended by what its namespaces' names and labels suggest.
pub fn proposal(estate: &Estate, target: Uuid) -> Result<NamespacePlan, Refusal> {
    let own = &estate.targets[&target];
    let namespaces = by_namespace(estate, own).into_iter().map(|(name, workloads)| Namespace {
        name: name.to_lowercase(),
        stage_label: workloads[0].subject().first_namespace_label(&[
            label::ENVIRONMENT,
            STAGE_LABELS[0],
            STAGE_LABELS[1],
        ]),
    });
    let environments: Vec<&str> =
        estate.config.live_environments().map(|(_, one)| one.name.as_str()).collect();
    let map = proposal::extended(
        &estate.namespace_environments(own),
        &namespaces.collect::<Vec<_>>(),
        &environments,
    );
    plan(estate, target, &NamespaceChange { namespace_environments: map, ..NamespaceChange::default() })
}

pub fn plan(estate: &Estate, target: Uuid, change: &NamespaceChange) -> Result<NamespacePlan, Refusal> {
    let own = &estate.targets[&target];
    let after = Regrouping::new(estate, own, change)?;
    let now = Regrouping::unchanged(estate, own);
    let planned = |(name, workloads): (&str, Vec<WorkloadAt<'_>>)| {
        let labelled = workloads[0].subject().first_namespace_label(&[label::ENVIRONMENT]);
        let (planned, reason) = place(estate, &after, name, labelled);
        PlannedNamespace {
            name: name.to_owned(),
            workloads: workloads.len(),
            now: place(estate, &now, name, labelled).0,
            planned,
            reason,
        }
    };
    Ok(NamespacePlan {
        namespaces: by_namespace(estate, own).into_iter().map(planned).collect(),
        new_environments: after.new_environments(estate).cloned().collect(),
        namespace_environments: after.map,
        environment: after.environment,
        environments: after.environments,
        etag: etag::of_target(estate, target),
    })
}

fn by_namespace<'a>(estate: &'a Estate, target: &Target) -> BTreeMap<&'a str, Vec<WorkloadAt<'a>>> {
    let mut found: BTreeMap<&str, Vec<WorkloadAt<'a>>> = BTreeMap::new();
    for seen in target.present.values().filter_map(|id| estate.workload_at(*id, PRESENT)) {
        seen.namespace().into_iter().for_each(|namespace| found.entry(namespace).or_default().push(seen));
    }
    found
}

/// A namespace's environment, and why.
fn place(
    estate: &Estate,
    regrouping: &Regrouping,
    namespace: &str,
    labelled: Option<&str>,
) -> (String, String) {
    let by_label = labelled.and_then(|name| {
        let former = || {
            Some(
                estate
                    .config
                    .environment_name(estate.config.environment_by_any_name(name, estate.config.epoch())?),
            )
        };
        regrouping
            .environments
            .iter()
            .map(String::as_str)
            .chain([PREVIEW])
            .find(|own| same_name(own, name))
            .or_else(former)
    });
    match (by_label, most_specific(&regrouping.map, namespace)) {
        (Some(environment), _) => (environment.to_owned(), format!("its label {}", label::ENVIRONMENT)),
        (None, Some((pattern, environment))) => (environment.clone(), format!("the entry {pattern}")),
        (None, None) => (regrouping.environment.clone(), "the target's environment".to_owned()),
    }
}
