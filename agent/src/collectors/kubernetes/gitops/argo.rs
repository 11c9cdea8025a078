//! What an Argo CD Application deploys, and from where.

use std::collections::{HashMap, HashSet};

use goliash_host::namespaces::NamespaceFilter;
use goliash_shared::api::SyncState;
use goliash_shared::chart::ChartVersion;
use goliash_shared::protocol::{Source, SourceChart, Workload, kind, source_kind};

use super::flux;
use super::resource::{APPLICATION, ArgoSource, Files, Reference, Resource, Resources};

/// What is a workload in another cluster, whose own are not known here.
const WORKLOAD_KINDS: [&str; 5] =
    [kind::DEPLOYMENT, kind::STATEFULSET, kind::DAEMONSET, kind::CRONJOB, "rollout"];
const OWN_CLUSTER: [&str; 2] = ["in-cluster", "https://kubernetes.default.svc"];

pub fn sources(resources: &Resources<'_>, filter: &NamespaceFilter, workloads: &[Workload]) -> Vec<Source> {
    let applications =
        || resources.iter().filter(|((kind, ..), _)| *kind == APPLICATION).map(|(_, one)| *one);
    let mut parents = HashMap::new();
    for parent in applications().filter(|one| other_cluster(one).is_none()) {
        let children = parent.status.resources.iter().filter(|listed| listed.kind == APPLICATION);
        parents
            .extend(children.map(|child| {
                ((child.namespace.as_deref().unwrap_or_default(), child.name.as_str()), parent)
            }));
    }
    let present: HashSet<&str> = workloads.iter().map(|workload| workload.id.as_str()).collect();
    let source = |application: &Resource| {
        let cluster = other_cluster(application);
        let workload = |listed: &Reference| {
            let (kind, namespace) = (listed.kind.to_lowercase(), listed.namespace.as_deref()?);
            let id = format!("{kind}/{namespace}/{}", listed.name);
            let is_workload = WORKLOAD_KINDS.contains(&kind.as_str())
                || (cluster.is_none() && present.contains(id.as_str()));
            (is_workload && (cluster.is_some() || filter.allows(namespace))).then_some(id)
        };
        let workloads: Vec<String> = application.status.resources.iter().filter_map(workload).collect();
        let charts: Vec<SourceChart> = applied(application)
            .filter_map(|(source, revision)| chart(application, source, revision))
            .collect();
        // A chart's version is written in the Application, so it is changed in the files that declare that.
        let declared_in = || {
            let parent = parents.get(&(application.namespace.as_str(), application.name.as_str()));
            parent.and_then(|parent| files(parent)).or_else(|| flux::declared_in(resources, application))
        };
        let place = if charts.is_empty() { None } else { declared_in() };
        let Files { repository, path, branch, revision } =
            place.or_else(|| files(application)).unwrap_or_default();
        (!workloads.is_empty()).then(|| Source {
            kind: source_kind::APPLICATION.to_owned(),
            namespace: application.namespace.clone(),
            name: application.name.clone(),
            cluster,
            workloads,
            charts,
            repository,
            path,
            branch,
            revision,
            sync: Some(sync(application).to_string()),
        })
    };
    applications().filter_map(source).collect()
}

fn other_cluster(application: &Resource) -> Option<String> {
    let destination = &application.spec.destination;
    let cluster =
        destination.name.as_ref().filter(|name| !name.is_empty()).or(destination.server.as_ref())?;
    let bare = cluster.trim_end_matches(":443").trim_end_matches(".cluster.local");
    (!OWN_CLUSTER.contains(&bare)).then(|| cluster.clone())
}

/// Each of its sources, with the revision that runs. Unless it is in sync, the one that it compared may never have run.
fn applied(application: &Resource) -> impl Iterator<Item = (&ArgoSource, Option<&String>)> {
    let (spec, status) = (&application.spec, &application.status);
    let single = spec.source.as_ref().or(spec.source_hydrator.as_ref().map(|hydrator| &hydrator.dry_source));
    let sources = spec.sources.iter().chain(single.filter(|_| spec.sources.is_empty()));
    sources.enumerate().map(move |(index, source)| {
        let compared = status.sync.revisions.get(index).or(status
            .sync
            .revision
            .as_ref()
            .filter(|_| spec.sources.len() < 2));
        let deployed = status.history.last().and_then(|last| {
            let mut pairs =
                last.sources.iter().zip(&last.revisions).chain(last.source.iter().zip(&last.revision));
            Some(
                pairs
                    .find(|(old, _)| {
                        old.chart == source.chart && (old.chart.is_some() || old.repo_url == source.repo_url)
                    })?
                    .1,
            )
        });
        (source, compared.filter(|_| status.sync.status == "Synced").or(deployed))
    })
}

fn chart(application: &Resource, source: &ArgoSource, revision: Option<&String>) -> Option<SourceChart> {
    let address = source.repo_url.as_deref()?;
    let (repository, name) = match source.chart.as_deref().filter(|name| !name.is_empty()) {
        Some(name) => format!("{address}/{name}")
            .rsplit_once('/')
            .map(|(repository, name)| (repository.to_owned(), name.to_owned()))?,
        // An OCI source names the chart at the end of its address, and its revision is a digest.
        None if address.starts_with("oci://")
            && application.status.source_type.as_deref() == Some("Helm") =>
        {
            address.rsplit_once('/').map(|(repository, name)| (repository.to_owned(), name.to_owned()))?
        }
        None => return None,
    };
    let version = revision.and_then(|revision| ChartVersion::parse(revision)).map(|version| version.text);
    Some(SourceChart { name, version, repository: Some(repository) })
}

/// Of several sources, one with manifests says more than one that only lends its values.
fn files(application: &Resource) -> Option<Files> {
    let others = applied(application).filter(|(source, _)| chart(application, source, None).is_none());
    let (source, revision) = others.min_by_key(|(source, _)| source.path.is_none())?;
    Some(Files {
        repository: source.repo_url.clone(),
        path: source.path.clone(),
        branch: source.target_revision.clone(),
        revision: revision.cloned(),
    })
}

fn sync(application: &Resource) -> SyncState {
    match (application.status.sync.status.as_str(), application.status.operation_state.phase.as_str()) {
        _ if application.skips_reconcile => SyncState::Suspended,
        ("Synced", _) => SyncState::Synced,
        (_, "Failed" | "Error") => SyncState::Failed,
        ("OutOfSync", _) => SyncState::OutOfSync,
        _ => SyncState::Unknown,
    }
}
