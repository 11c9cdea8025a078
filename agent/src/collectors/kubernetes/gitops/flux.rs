//! What a Flux HelmRelease or Kustomization deploys, and from where.

use std::collections::HashSet;

use goliash_shared::api::SyncState;
use goliash_shared::chart::ChartVersion;
use goliash_shared::protocol::{Source, SourceChart, Workload, label};

use super::resource::{
    ChartField, Files, HELM_CHART, HELM_RELEASE, HELM_REPOSITORY, KUSTOMIZATION, OCI_REPOSITORY, Reference,
    Resource, Resources,
};
use crate::collectors::replicas::Labels;

pub fn sources(resources: &Resources<'_>, workloads: &[Workload]) -> Vec<Source> {
    let mut used = HashSet::new();
    for (kind, keys) in [(HELM_RELEASE, label::FLUX_HELM_RELEASE), (KUSTOMIZATION, label::FLUX_KUSTOMIZATION)]
    {
        used.extend(
            workloads
                .iter()
                .filter_map(|workload| named_by(&workload.labels, keys))
                .map(|(namespace, name)| (kind, namespace, name)),
        );
    }
    let mut sources = Vec::new();
    for (key, one) in
        resources.iter().filter(|(key, one)| used.contains(*key) || one.spec.kube_config.is_some())
    {
        let (chart, files) = if key.0 == HELM_RELEASE {
            release(resources, one)
        } else {
            (None, kustomization(resources, one))
        };
        let Files { repository, path, branch, revision } = files;
        sources.push(Source {
            kind: key.0.to_lowercase(),
            namespace: one.namespace.clone(),
            name: one.name.clone(),
            // Cluster API names the Secret so.
            cluster: one
                .spec
                .kube_config
                .as_ref()
                .map(|config| config.secret_ref.name.trim_end_matches("-kubeconfig").to_owned()),
            workloads: Vec::new(),
            charts: Vec::from_iter(chart),
            repository,
            path,
            branch,
            revision,
            sync: Some(sync(one).to_string()),
        });
    }
    sources
}

/// The files of the Kustomization that applied `object`.
pub fn declared_in(resources: &Resources<'_>, object: &Resource) -> Option<Files> {
    let (namespace, name) = named_by(&object.labels, label::FLUX_KUSTOMIZATION)?;
    Some(kustomization(resources, resources.get(&(KUSTOMIZATION, namespace, name))?))
        .filter(|files| files.repository.is_some())
}

fn named_by<'a>(labels: &'a Labels, [namespace, name]: [&str; 2]) -> Option<(&'a str, &'a str)> {
    Some((labels.get(namespace)?, labels.get(name)?))
}

fn follow<'a>(
    resources: &Resources<'a>,
    from: &'a Resource,
    reference: &'a Reference,
) -> Option<&'a Resource> {
    let namespace = reference.namespace.as_deref().filter(|name| !name.is_empty()).unwrap_or(&from.namespace);
    resources.get(&(reference.kind.as_str(), namespace, reference.name.as_str())).copied()
}

fn files_in(repository: Option<&Resource>, path: Option<String>) -> Files {
    let reference = repository.map(|one| &one.spec.r#ref);
    let branch = reference.and_then(|reference| {
        reference.name.as_ref().or(reference.tag.as_ref()).or(reference.branch.as_ref())
    });
    Files {
        repository: repository.and_then(|one| one.spec.url.clone()),
        path,
        branch: branch.cloned(),
        revision: None,
    }
}

fn kustomization<'a>(resources: &Resources<'a>, one: &'a Resource) -> Files {
    let repository = one.spec.source_ref.as_ref().and_then(|reference| follow(resources, one, reference));
    // It reads `main@sha1:HEX`.
    let revision =
        one.status.last_applied_revision.as_deref().and_then(|text| text.rsplit([':', '/']).next());
    Files { revision: revision.map(str::to_owned), ..files_in(repository, one.spec.path.clone()) }
}

fn release<'a>(resources: &Resources<'a>, one: &'a Resource) -> (Option<SourceChart>, Files) {
    let referred = one
        .spec
        .chart_ref
        .as_ref()
        .and_then(|reference| Some((reference.kind.as_str(), follow(resources, one, reference)?)));
    let template = match (&one.spec.chart, referred) {
        (Some(ChartField::Template { spec }), _) => Some((one, &**spec)),
        (_, Some((HELM_CHART, chart))) => Some((chart, &chart.spec)),
        _ => None,
    };
    let (mut address, mut name, mut own_files) = (None, None, None);
    if let Some((holder, spec)) = template
        && let (Some(ChartField::Name(chart)), Some(reference)) = (&spec.chart, &spec.source_ref)
    {
        let repository = follow(resources, holder, reference);
        if reference.kind == HELM_REPOSITORY {
            address =
                repository.and_then(|repository| Some(format!("{}/{chart}", repository.spec.url.as_ref()?)));
            name = chart.rsplit('/').next();
        } else {
            own_files = Some(files_in(repository, Some(chart.clone())));
        }
    } else if let Some((OCI_REPOSITORY, repository)) = referred {
        address.clone_from(&repository.spec.url);
    }
    let published = address.as_deref().and_then(|address| address.rsplit_once('/'));
    let deployed = one.status.history.iter().find(|entry| entry.status.as_deref() == Some("deployed"));
    let deployed_name = deployed.and_then(|entry| entry.chart_name.as_deref());
    // While it moves to another chart, the new repository says nothing of the one that runs.
    let published =
        published.filter(|_| name.zip(deployed_name).is_none_or(|(wanted, deployed)| wanted == deployed));
    let chart = published.map(|(_, name)| name).or(deployed_name).or(name).map(|name| SourceChart {
        name: name.to_owned(),
        version: deployed
            .and_then(|entry| ChartVersion::parse(entry.chart_version.as_ref()?))
            .map(|version| version.text),
        repository: published.map(|(repository, _)| repository.to_owned()),
    });
    (chart, declared_in(resources, one).or(own_files).unwrap_or_default())
}

fn sync(one: &Resource) -> SyncState {
    let Some(ready) = one.status.conditions.iter().find(|condition| condition.r#type == "Ready") else {
        return if one.spec.suspend { SyncState::Suspended } else { SyncState::Unknown };
    };
    match ready.status.as_str() {
        _ if one.spec.suspend => SyncState::Suspended,
        "True" if ready.observed_generation.is_none_or(|seen| Some(seen) >= one.generation) => {
            SyncState::Synced
        }
        "False" => SyncState::Failed,
        _ => SyncState::OutOfSync,
    }
}
