//! The demo's Helm releases, what Argo CD and Flux say of them, and what their repositories would answer.

use goliash_shared::api::SyncState;
use goliash_shared::protocol::{
    ChartDetails, RegistryResult, RegistryTag, Source, SourceChart, Workload, label, source_kind,
};
use goliash_shared::settings::Platform;
use goliash_shared::time::{Span, Timestamp};

use super::catalog::{ENVIRONMENTS, SITES};
use super::schedule::Pipeline;

/// The cluster whose Argo CD deploys to all of them.
const HUB: usize = 2;
const PLATFORM_FILES: &str = "https://github.com/acme/platform.git";
const FLUX_NAMESPACE: &str = "flux-system";
/// The company's own applications, which are plain manifests.
const ARGO_APP: &str = "storefront";
const FLUX_APP: &str = "payments";
/// Someone has named its repository by hand.
pub const NAMED: (&str, &str) = ("traefik", "https://traefik.github.io/charts");

#[derive(PartialEq)]
enum Tool {
    Helm,
    ArgoCd,
    Flux,
}

struct Release {
    name: &'static str,
    namespace: &'static str,
    chart: &'static str,
    /// Empty for one that nobody has named.
    repository: &'static str,
    tool: Tool,
    /// The first leads: each of its releases comes with the next chart version.
    services: &'static [&'static str],
    /// Oldest first, each as the chart's and the application's.
    versions: &'static str,
}

const SUBCHARTS: [(&str, &str); 2] = [("grafana", "grafana-9.3.2"), ("loki-cache", "memcached-7.8.6")];
const DEPRECATED: &str = "redis-cluster";
const RELEASES: [Release; 6] = [
    Release {
        name: "argocd",
        namespace: "argocd",
        chart: "argo-cd",
        repository: "https://argoproj.github.io/argo-helm",
        tool: Tool::Flux,
        services: &[
            "argocd-server",
            "argocd-repo-server",
            "argocd-application-controller",
            "argocd-applicationset-controller",
            "argocd-notifications-controller",
            "argocd-dex-server",
        ],
        versions: "8.1.2=v3.0.6 8.5.4=v3.1.5 8.6.4=v3.1.9 9.1.5=v3.2.1",
    },
    Release {
        name: "loki",
        namespace: "platform",
        chart: "loki",
        repository: "https://grafana.github.io/helm-charts",
        tool: Tool::ArgoCd,
        services: &["loki", "loki-gateway", "loki-cache"],
        versions: "6.24.0=3.3.2 6.29.0=3.4.3 6.37.0=3.5.3 6.37.2=3.5.3 6.40.0=3.5.3 6.41.1=3.5.3",
    },
    Release {
        name: "monitoring",
        namespace: "platform",
        chart: "kube-prometheus-stack",
        repository: "oci://ghcr.io/prometheus-community/charts",
        tool: Tool::Flux,
        services: &["prometheus", "grafana"],
        versions: "66.7.1=v0.79.0 70.4.2=v0.81.0 75.9.0=v0.83.0 76.4.0=v0.84.1 76.4.1=v0.84.1 76.5.1=v0.84.1 77.6.2=v0.85.0",
    },
    Release {
        name: "traefik",
        namespace: "platform",
        chart: NAMED.0,
        repository: NAMED.1,
        tool: Tool::Helm,
        services: &["traefik"],
        versions: "32.1.1=v3.1.6 33.2.1=v3.2.3 35.0.1=v3.3.5 36.3.0=v3.4.4 37.1.1=v3.5.2 37.1.2=v3.5.3",
    },
    Release {
        name: "cart-cache",
        namespace: "storefront",
        chart: DEPRECATED,
        repository: "https://charts.acme.example/legacy",
        tool: Tool::ArgoCd,
        services: &["redis"],
        versions: "9.1.0=7.2.4 9.1.3=7.2.5 9.4.0=7.4.0 9.4.2=7.4.1 9.4.5=7.4.2",
    },
    Release {
        name: "opensearch",
        namespace: "search",
        chart: "opensearch",
        repository: "",
        tool: Tool::Helm,
        services: &["opensearch"],
        versions: "2.26.1=2.17.1 2.27.0=2.18.0 2.32.0=2.19.1 2.35.0=2.19.3",
    },
];

impl Release {
    fn versions(&self) -> impl DoubleEndedIterator<Item = (&'static str, &'static str)> {
        self.versions.split(' ').filter_map(|pair| pair.split_once('='))
    }

    fn version_at(&self, pipelines: &[Pipeline], site: usize) -> Option<&'static str> {
        let lead = pipelines
            .iter()
            .find(|one| (one.program.app, one.program.service) == (self.namespace, self.services[0]))?;
        let slot = lead.program.places.iter().position(|(own, _)| *own == site)?;
        Some(self.versions().nth(lead.slots[slot].release)?.0)
    }

    fn holds(&self, workload: &Workload) -> bool {
        workload.namespace.as_deref() == Some(self.namespace)
            && self.services.contains(&workload.name.as_str())
    }
}

/// Adds the marks that Helm and Flux leave.
pub fn mark(workloads: &mut [Workload], pipelines: &[Pipeline], site: usize) {
    for workload in workloads.iter_mut().filter(|_| SITES[site].platform == Platform::Kubernetes) {
        let mut marks: Vec<(&str, String)> = Vec::new();
        if let Some((release, version)) = RELEASES
            .iter()
            .filter(|one| one.holds(workload))
            .find_map(|one| Some((one, one.version_at(pipelines, site)?)))
        {
            let subchart = SUBCHARTS.iter().find(|(service, _)| *service == workload.name);
            marks.push((
                label::CHART,
                subchart.map_or(format!("{}-{version}", release.chart), |(_, chart)| (*chart).to_owned()),
            ));
            marks.push((label::RELEASE_NAME, release.name.to_owned()));
            if release.tool == Tool::Flux {
                marks.extend(
                    label::FLUX_HELM_RELEASE
                        .into_iter()
                        .zip([FLUX_NAMESPACE, release.name].map(str::to_owned)),
                );
            }
        } else if workload.namespace.as_deref() == Some(FLUX_APP) {
            marks.extend(
                label::FLUX_KUSTOMIZATION.into_iter().zip([FLUX_NAMESPACE, FLUX_APP].map(str::to_owned)),
            );
        }
        workload.labels.extend(marks.into_iter().map(|(key, value)| (key.to_owned(), value)));
    }
}

/// The objects that a site holds.
pub fn sources(pipelines: &[Pipeline], site: usize) -> Option<Vec<Source>> {
    let clusters = || (0..SITES.len()).filter(|site| SITES[*site].platform == Platform::Kubernetes);
    clusters().find(|cluster| *cluster == site)?;
    let mut sources = vec![source(source_kind::KUSTOMIZATION, FLUX_APP, site)];
    let flux =
        RELEASES.iter().filter(|one| one.tool == Tool::Flux && one.version_at(pipelines, site).is_some());
    sources.extend(flux.map(|release| of_release(source_kind::HELM_RELEASE, release, pipelines, site)));
    for cluster in clusters().filter(|_| site == HUB) {
        let ids = |kind: &str, namespace: &str, names: &[&str]| {
            names.iter().map(|name| format!("{kind}/{namespace}/{name}")).collect()
        };
        let is_there = |one: &&Release| one.version_at(pipelines, cluster).is_some();
        for release in RELEASES.iter().filter(|one| one.tool == Tool::ArgoCd).filter(is_there) {
            let workloads = ids("statefulset", release.namespace, release.services);
            sources.push(Source {
                workloads,
                ..of_release(source_kind::APPLICATION, release, pipelines, cluster)
            });
        }
        let own = pipelines
            .iter()
            .map(|one| &one.program)
            .filter(|program| program.app == ARGO_APP && program.image.is_empty());
        let workloads = ids("deployment", ARGO_APP, &own.map(|program| program.service).collect::<Vec<_>>());
        sources.push(Source { workloads, ..source(source_kind::APPLICATION, ARGO_APP, cluster) });
    }
    Some(sources)
}

fn of_release(kind: &str, release: &Release, pipelines: &[Pipeline], site: usize) -> Source {
    let version = release.version_at(pipelines, site).map(str::to_owned);
    let chart = SourceChart {
        name: release.chart.to_owned(),
        version,
        repository: Some(release.repository.to_owned()),
    };
    Source { charts: vec![chart], ..source(kind, release.name, site) }
}

fn source(kind: &str, name: &str, site: usize) -> Source {
    let (cluster, is_argo) = (&SITES[site], kind == source_kind::APPLICATION);
    let sync = match (name, cluster.name) {
        ("monitoring", "k8s-prod-us") => SyncState::Suspended,
        (ARGO_APP, "k8s-prod-us") => SyncState::OutOfSync,
        _ => SyncState::Synced,
    };
    Source {
        kind: kind.to_owned(),
        namespace: if is_argo { "argocd" } else { FLUX_NAMESPACE }.to_owned(),
        name: if is_argo { format!("{name}-{}", cluster.name) } else { name.to_owned() },
        cluster: (is_argo && site != HUB).then(|| cluster.name.to_owned()),
        repository: Some(PLATFORM_FILES.to_owned()),
        path: Some(format!("{}/{name}", ENVIRONMENTS[cluster.environment])),
        branch: Some("main".to_owned()),
        sync: Some(sync.to_string()),
        ..Source::default()
    }
}

/// The dates are made up, and count from `now`.
pub fn published(address: &str, now: Timestamp) -> Option<RegistryResult> {
    let release = RELEASES.iter().find(|one| address == format!("{}/{}", one.repository, one.chart))?;
    let details = |(age, (version, app_version)): (i64, (&str, &str))| ChartDetails {
        version: version.to_owned(),
        app_version: Some(app_version.to_owned()),
        created_at: Some(now - Span::days(3 + 19 * age)),
        deprecated: release.chart == DEPRECATED && age == 0,
    };
    let tags = release
        .versions()
        .map(|(version, _)| RegistryTag { name: version.to_owned(), ..RegistryTag::default() });
    Some(RegistryResult {
        tags: tags.collect(),
        chart_details: (0..).zip(release.versions().rev()).map(details).collect(),
        ..RegistryResult::default()
    })
}
