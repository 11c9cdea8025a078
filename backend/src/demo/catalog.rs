//! The demo's company: its targets, applications and services.

use goliash_shared::settings::Platform::{self, Compose, Docker, Ecs, Kubernetes, Lambda, Nomad, Swarm};

pub const ENVIRONMENTS: [&str; 5] = ["dev", "integration", "staging", "prod", "prod-regulated-finance"];
pub const DEV: usize = 0;
pub const INTEGRATION: usize = 1;
pub const STAGING: usize = 2;
pub const PROD: usize = 3;
pub const REGULATED: usize = 4;

/// This agent fell silent a few hours ago, so its target shows stale data.
pub const SILENT_AGENT: &str = "warehouse";

pub struct Site {
    pub name: &'static str,
    pub platform: Platform,
    pub environment: usize,
    pub agent: &'static str,
    pub settings: &'static str,
}

const fn site(
    name: &'static str,
    platform: Platform,
    environment: usize,
    agent: &'static str,
    settings: &'static str,
) -> Site {
    Site { name, platform, environment, agent, settings }
}

const CLUSTER: &str = r#"{"kubernetes": {"exclude_namespaces": ["kube-system"]}}"#;

const CLUSTER_WITH_PREVIEWS: &str = r#"{"kubernetes": {"exclude_namespaces": ["kube-system"], "namespace_environments": {"storefront-pr-*": "-"}}}"#;

pub const SITES: [Site; 15] = [
    site("k8s-dev", Kubernetes, DEV, "cloud-test", CLUSTER_WITH_PREVIEWS),
    site("k8s-staging", Kubernetes, STAGING, "cloud-test", CLUSTER),
    site("k8s-prod-eu", Kubernetes, PROD, "cloud-eu", CLUSTER),
    site("k8s-prod-us", Kubernetes, PROD, "cloud-us", CLUSTER),
    site(
        "ecs-staging",
        Ecs,
        STAGING,
        "cloud-test",
        r#"{"ecs": {"region": "eu-west-1", "clusters": ["staging"]}}"#,
    ),
    site("ecs-prod", Ecs, PROD, "cloud-eu", r#"{"ecs": {"region": "eu-west-1", "clusters": ["prod"]}}"#),
    site("lambda-eu", Lambda, PROD, "cloud-eu", r#"{"lambda": {"region": "eu-west-1"}}"#),
    site(
        "nomad-staging",
        Nomad,
        STAGING,
        "datacentre",
        r#"{"nomad": {"address": "https://nomad.staging.example:4646"}}"#,
    ),
    site(
        "nomad-prod",
        Nomad,
        PROD,
        "datacentre",
        r#"{"nomad": {"address": "https://nomad.prod.example:4646"}}"#,
    ),
    site(
        "swarm-warehouse",
        Swarm,
        PROD,
        SILENT_AGENT,
        r#"{"swarm": {"docker_host": "tcp://socket-proxy:2375"}}"#,
    ),
    site(
        "docker-staging",
        Docker,
        STAGING,
        "datacentre",
        r#"{"docker": {"docker_host": "tcp://staging.example:2375"}}"#,
    ),
    site(
        "docker-office",
        Docker,
        PROD,
        "datacentre",
        r#"{"docker": {"docker_host": "tcp://office.example:2375"}}"#,
    ),
    site(
        "infra-repo",
        Compose,
        PROD,
        "datacentre",
        r#"{"compose": {"files": ["https://git.example/infra/compose.yaml"]}}"#,
    ),
    site("k8s-integration", Kubernetes, INTEGRATION, "cloud-test", CLUSTER),
    site("k8s-prod-regulated-frankfurt", Kubernetes, REGULATED, "cloud-eu", CLUSTER),
];

/// Pairs of an index into [`SITES`] and an environment, in promotion order.
pub type Places = &'static [(usize, usize)];

const CLUSTERS: Places = &[(0, DEV), (13, INTEGRATION), (1, STAGING), (2, PROD), (3, PROD)];
const ALL_CLUSTERS: Places =
    &[(0, DEV), (13, INTEGRATION), (1, STAGING), (2, PROD), (3, PROD), (14, REGULATED)];
const HUB: Places = &[(2, PROD)];
const EU_CLUSTERS: Places = &[(0, DEV), (1, STAGING), (2, PROD)];
const ECS: Places = &[(4, STAGING), (5, PROD)];
const ALIASES: Places = &[(6, DEV), (6, STAGING), (6, PROD)];
const NOMAD: Places = &[(7, STAGING), (8, PROD)];
const WAREHOUSE: Places = &[(10, STAGING), (9, PROD)];
const OFFICE: Places = &[(10, STAGING), (11, PROD)];
/// The file changes first, and the host follows.
const DECLARED_OFFICE: Places = &[(10, STAGING), (12, PROD), (11, PROD)];
const ONLY_DECLARED: Places = &[(12, PROD)];

#[derive(Clone, Copy)]
pub enum Tags {
    /// Semantic versions, counting up from this one.
    Counting(u32, u32),
    Commits,
    /// Someone else's releases, oldest first.
    Listed(&'static [&'static str]),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Trait {
    Plain,
    /// Its last place has not taken the latest releases.
    Stuck,
    Scheduled,
    /// It has no service label, and so waits in the inbox.
    Unmapped,
    /// It has no service label, and a rule maps it.
    ByRule,
    /// A chart runs it under the label of this other service.
    PartOf(&'static str),
}

pub struct Program {
    pub service: &'static str,
    pub app: &'static str,
    pub team: &'static str,
    /// Empty for the company's own registry.
    pub image: &'static str,
    pub tags: Tags,
    pub places: Places,
    pub replicas: u32,
    pub mark: Trait,
}

pub fn programs() -> Vec<Program> {
    use Tags::{Commits, Counting, Listed};
    use Trait::{ByRule, PartOf, Plain, Scheduled, Stuck, Unmapped};
    type Row = (&'static str, &'static str, Tags, u32, Trait);
    let mut programs = Vec::new();
    let mut add = |app: &'static str, team: &'static str, places: Places, rows: &[Row]| {
        let program = |&(service, image, tags, replicas, mark): &Row| Program {
            service,
            app,
            team,
            image,
            tags,
            places,
            replicas,
            mark,
        };
        programs.extend(rows.iter().map(program));
    };
    add(
        "storefront",
        "team-shop",
        CLUSTERS,
        &[
            ("storefront-web", "", Counting(4, 2), 6, Plain),
            ("catalog-api", "", Counting(2, 8), 4, Plain),
            ("cart", "", Counting(1, 14), 3, Stuck),
            ("image-resizer", "", Commits, 2, Plain),
            ("redis", "redis", Listed(&["7.2.4", "7.2.5", "7.4.0", "7.4.1", "7.4.2"]), 3, Plain),
        ],
    );
    add(
        "payments",
        "team-payments",
        EU_CLUSTERS,
        &[
            ("payments-api", "", Counting(3, 1), 4, Stuck),
            ("ledger", "", Counting(5, 0), 3, Plain),
            ("fraud-scoring", "", Counting(0, 9), 2, ByRule),
            ("settlement", "", Counting(1, 3), 1, Scheduled),
            ("postgres", "postgres", Listed(&["13.14", "13.16", "13.18", "13.20"]), 2, Plain),
            (
                "pgbouncer",
                "quay.io/enterprisedb/pgbouncer",
                Listed(&["1.22.1", "1.23.1", "1.24.1"]),
                3,
                PartOf("postgres"),
            ),
        ],
    );
    add(
        "identity",
        "team-identity",
        ALL_CLUSTERS,
        &[
            ("accounts-api", "", Counting(2, 0), 3, Plain),
            ("sessions", "", Counting(1, 6), 4, Plain),
            (
                "keycloak",
                "quay.io/keycloak/keycloak",
                Listed(&["25.0.6", "26.0.7", "26.1.4", "26.2.5"]),
                2,
                Plain,
            ),
            ("postgres", "postgres", Listed(&["17.2", "17.4", "17.5", "17.6"]), 2, Plain),
        ],
    );
    add(
        "search",
        "team-shop",
        EU_CLUSTERS,
        &[
            ("search-api", "", Counting(1, 21), 3, Plain),
            ("indexer", "", Commits, 2, Stuck),
            (
                "opensearch",
                "opensearchproject/opensearch",
                Listed(&["2.17.1", "2.18.0", "2.19.1", "2.19.3"]),
                3,
                Plain,
            ),
            ("synonyms-sync", "", Counting(0, 3), 1, Unmapped),
        ],
    );
    add(
        "platform",
        "team-platform",
        ALL_CLUSTERS,
        &[
            ("traefik", "traefik", Listed(&["v3.1.6", "v3.2.3", "v3.3.5", "v3.4.4", "v3.5.2"]), 3, Plain),
            (
                "cert-manager",
                "quay.io/jetstack/cert-manager-controller",
                Listed(&["v1.16.2", "v1.17.2", "v1.18.2"]),
                1,
                Plain,
            ),
            ("loki", "grafana/loki", Listed(&["3.3.2", "3.4.3", "3.5.3"]), 3, Plain),
            ("loki-gateway", "nginx", Listed(&["1.27.3-alpine", "1.27.5-alpine"]), 2, PartOf("loki")),
            ("loki-cache", "memcached", Listed(&["1.6.32", "1.6.38", "1.6.39"]), 2, PartOf("loki")),
            (
                "prometheus",
                "quay.io/prometheus/prometheus",
                Listed(&["v3.0.1", "v3.2.1", "v3.4.2", "v3.5.0"]),
                2,
                Plain,
            ),
            (
                "grafana",
                "grafana/grafana",
                Listed(&["11.3.1", "11.5.2", "11.6.3", "12.0.2", "12.1.1"]),
                1,
                Plain,
            ),
        ],
    );
    add(
        "orders",
        "team-fulfilment",
        ECS,
        &[
            ("orders-api", "", Counting(6, 4), 5, Plain),
            ("shipping", "", Counting(2, 11), 3, Plain),
            ("returns", "", Counting(1, 2), 2, Plain),
            ("invoice-pdf", "", Counting(0, 17), 2, Stuck),
        ],
    );
    add(
        "messaging",
        "team-growth",
        ALIASES,
        &[
            ("email-sender", "", Counting(1, 9), 1, Plain),
            ("push-gateway", "", Counting(0, 12), 1, Plain),
            ("webhook-relay", "public.ecr.aws/lambda/nodejs", Listed(&["18", "20", "22"]), 1, Stuck),
            ("bounce-handler", "public.ecr.aws/lambda/python", Listed(&["3.11", "3.12"]), 1, Plain),
        ],
    );
    add(
        "analytics",
        "team-data",
        NOMAD,
        &[
            ("event-collector", "", Counting(3, 5), 4, Plain),
            ("nightly-export", "", Counting(1, 1), 1, Scheduled),
            (
                "clickhouse",
                "clickhouse/clickhouse-server",
                Listed(&["24.8.4", "24.8.14", "25.3.2", "25.3.6"]),
                3,
                Plain,
            ),
            ("metabase", "metabase/metabase", Listed(&["v0.51.6", "v0.53.7", "v0.55.8"]), 1, Plain),
        ],
    );
    add(
        "warehouse",
        "team-fulfilment",
        WAREHOUSE,
        &[
            ("picking", "", Counting(2, 3), 3, Plain),
            ("label-printer", "", Counting(1, 0), 2, Plain),
            (
                "rabbitmq",
                "rabbitmq",
                Listed(&["3.13.7-management", "4.0.7-management", "4.1.2-management"]),
                1,
                Plain,
            ),
        ],
    );
    add(
        "intranet",
        "team-platform",
        DECLARED_OFFICE,
        &[
            (
                "wiki",
                "ghcr.io/requarks/wiki",
                Listed(&["2.5.305", "2.5.306", "2.5.307", "2.5.308"]),
                1,
                Stuck,
            ),
            ("nginx", "nginx", Listed(&["1.26.2-alpine", "1.27.3-alpine", "1.28.0-alpine"]), 1, Plain),
        ],
    );
    add(
        "intranet",
        "team-platform",
        ONLY_DECLARED,
        &[("backup", "restic/restic", Listed(&["0.17.3", "0.18.0"]), 1, Plain)],
    );
    add(
        "intranet",
        "team-platform",
        OFFICE,
        &[
            ("status-page", "louislam/uptime-kuma", Listed(&["latest"]), 1, Plain),
            ("adminer", "adminer", Listed(&["4.8.1"]), 1, Unmapped),
            ("mailpit", "axllent/mailpit", Listed(&["v1.21.8", "v1.27.4"]), 1, Unmapped),
        ],
    );
    // Named as Dokploy would.
    add("helpdesk-app-x7k2qp", "team-support", OFFICE, &[("helpdesk", "", Counting(0, 6), 2, Plain)]);
    add(
        "helpdesk-db-wruzyw",
        "team-support",
        OFFICE,
        &[("mariadb", "mariadb", Listed(&["11.4.4", "11.4.8"]), 1, Plain)],
    );
    let part = |service, image, tags| (service, image, Listed(tags), 1, Plain);
    let argo = |service| part(service, "quay.io/argoproj/argocd", &["v3.0.6", "v3.1.5"]);
    add(
        "argocd",
        "team-platform",
        HUB,
        &[
            argo("argocd-server"),
            argo("argocd-repo-server"),
            argo("argocd-application-controller"),
            argo("argocd-applicationset-controller"),
            argo("argocd-notifications-controller"),
            part("argocd-dex-server", "ghcr.io/dexidp/dex", &["v2.43.1", "v2.44.0"]),
        ],
    );
    let minio = &["RELEASE.2025-04-22T22-12-26Z", "RELEASE.2025-07-23T15-54-02Z"];
    add(
        "customer-documents",
        "team-compliance",
        ALL_CLUSTERS,
        &[
            ("customer-document-retention-scheduler", "", Commits, 2, Plain),
            ("customer-document-retention-reporter", "", Commits, 2, Plain),
            part("minio", "quay.io/minio/minio", minio),
        ],
    );
    programs
}
