//! Repositories that get no more releases, so that their newest tag proves nothing.

use std::fmt;

/// A frozen repository and where its releases went. A name that ends in `/` stands for everything below it.
const MOVED: &[(&str, &str)] = &[
    ("k8s.gcr.io/", "registry.k8s.io/"),
    ("gcr.io/google-containers/", "registry.k8s.io/"),
    ("gcr.io/google_containers/", "registry.k8s.io/"),
    ("gcr.io/kubebuilder/kube-rbac-proxy", "quay.io/brancz/kube-rbac-proxy"),
    ("mcr.microsoft.com/dotnet/core/", "mcr.microsoft.com/dotnet/"),
    ("docker.io/jboss/keycloak", "quay.io/keycloak/keycloak"),
    ("docker.io/library/consul", "docker.io/hashicorp/consul"),
    ("docker.io/library/jenkins", "docker.io/jenkins/jenkins"),
    ("docker.io/library/owncloud", "docker.io/owncloud/server"),
    ("docker.io/library/piwik", "docker.io/library/matomo"),
    ("docker.io/library/vault", "docker.io/hashicorp/vault"),
    ("docker.io/portainer/portainer", "docker.io/portainer/portainer-ce"),
    ("quay.io/coreos/flannel", "docker.io/flannel/flannel"),
    ("quay.io/coreos/kube-state-metrics", "registry.k8s.io/kube-state-metrics/kube-state-metrics"),
    ("quay.io/coreos/prometheus-operator", "quay.io/prometheus-operator/prometheus-operator"),
    (
        "quay.io/kubernetes-ingress-controller/nginx-ingress-controller",
        "registry.k8s.io/ingress-nginx/controller",
    ),
];

/// An archive and the name that its images were published under, which has no later releases of them either.
const ARCHIVES: &[(&str, &str)] = &[("docker.io/bitnamilegacy/", "docker.io/bitnami/")];

/// Repositories with no successor that continues their tags.
const ENDED: &[&str] = &[
    "docker.io/library/adoptopenjdk",
    "docker.io/library/centos",
    "docker.io/library/java",
    "docker.io/library/openjdk",
    "gcr.io/kaniko-project/executor",
];

/// `Display` gives it as a sentence.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Frozen {
    /// Where later releases are published.
    pub moved_to: Option<String>,
    /// The name that end-of-life data knows an archive's images by.
    pub formerly: Option<String>,
}

/// `None` unless the repository (`registry/path`) is known to be frozen.
pub fn frozen(repository: &str) -> Option<Frozen> {
    let rename = |table: &[(&str, &str)]| {
        table.iter().find_map(|(from, to)| {
            let rest = repository.strip_prefix(from).filter(|rest| rest.is_empty() != from.ends_with('/'))?;
            Some(format!("{to}{rest}"))
        })
    };
    let found = Frozen { moved_to: rename(MOVED), formerly: rename(ARCHIVES) };
    (found != Frozen::default() || ENDED.contains(&repository)).then_some(found)
}

impl fmt::Display for Frozen {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.moved_to {
            Some(repository) => {
                write!(formatter, "The repository is frozen. Its releases moved to {repository}.")
            }
            None => write!(formatter, "The repository is frozen and gets no more releases."),
        }
    }
}
