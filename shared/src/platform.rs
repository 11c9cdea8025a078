//! The products that run workloads, and how they spell their versions.

vocabulary! {
    /// Those with a calendar of their own, by their names on endoflife.date.
    Product {
        Kubernetes = "kubernetes",
        Eks = "amazon-eks",
        Gke = "google-kubernetes-engine",
        Aks = "azure-kubernetes-service",
        Docker = "docker-engine",
        Podman = "podman",
        Nomad = "nomad",
    }
}

/// How the builds of Kubernetes that follow upstream's calendar go on after their numbers.
const UPSTREAM_SUFFIXES: [&str; 6] = ["+k3s", "+rke2", "+k0s", "-alpha", "-beta", "-rc"];

impl Product {
    pub const fn title(self) -> &'static str {
        match self {
            Self::Kubernetes => "Kubernetes",
            Self::Eks => "Amazon EKS",
            Self::Gke => "Google GKE",
            Self::Aks => "Azure AKS",
            Self::Docker => "Docker Engine",
            Self::Podman => "Podman",
            Self::Nomad => "Nomad",
        }
    }
}

/// A version such as `v1.31.4-eks-2d5f260`, taken apart.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release<'a> {
    /// `1.31.4`.
    pub name: &'a str,
    pub numbers: Vec<u64>,
    /// `-eks-2d5f260`.
    pub suffix: &'a str,
}

impl<'a> Release<'a> {
    /// None unless it starts with a number. A build from source calls itself `0.0.0`, which is none.
    pub fn parse(version: &'a str) -> Option<Self> {
        let bare = version.strip_prefix(['v', 'V']).unwrap_or(version);
        let end = bare.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(bare.len());
        let name = bare[..end].trim_end_matches('.');
        let numbers: Vec<u64> = name.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let suffix = &bare[name.len()..];
        numbers.iter().any(|number| *number > 0).then_some(Self { name, numbers, suffix })
    }

    /// Whose calendar a build of Kubernetes follows. None for a vendor's that Goliash does not know.
    ///
    /// AKS mostly adds nothing to upstream's version, so an empty suffix settles nothing.
    pub fn kubernetes_product(&self) -> Option<Product> {
        let starts = |prefix: &str| self.suffix.starts_with(prefix);
        match self.suffix.strip_prefix("-eks-") {
            // EKS Distro, which is not the managed service, counts its builds as `-eks-1-31-9`.
            Some(build) => (!build.contains('-')).then_some(Product::Eks),
            None if starts("-gke.") => Some(Product::Gke),
            None if starts("-akslts") => Some(Product::Aks),
            None => (self.suffix.is_empty() || UPSTREAM_SUFFIXES.into_iter().any(starts))
                .then_some(Product::Kubernetes),
        }
    }
}

/// The oldest of some machines' versions, since support ends for that one first.
pub fn oldest(versions: impl IntoIterator<Item = String>) -> Option<String> {
    // One that cannot be read sorts first, so that it is never hidden behind the others.
    versions
        .into_iter()
        .min_by_key(|version| (Release::parse(version).map(|own| own.numbers), version.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kubernetes_version_names_its_calendar() {
        for (version, name, product) in [
            ("v1.31.4-eks-2d5f260", "1.31.4", Some(Product::Eks)),
            ("v1.31.4-eks-1-31-9", "1.31.4", None),
            ("v1.30.8-gke.1162001", "1.30.8", Some(Product::Gke)),
            ("v1.27.100-akslts", "1.27.100", Some(Product::Aks)),
            ("v1.31.4+k3s1", "1.31.4", Some(Product::Kubernetes)),
            ("v1.31.4+rke2r1", "1.31.4", Some(Product::Kubernetes)),
            ("v1.32.0-rc.1+k3s1", "1.32.0", Some(Product::Kubernetes)),
            ("1.31", "1.31", Some(Product::Kubernetes)),
            ("v1.29.8+f10c92d", "1.29.8", None),
            ("v1.30.1-aliyun.1", "1.30.1", None),
        ] {
            let release = Release::parse(version).unwrap();
            assert_eq!((release.name, release.kubernetes_product()), (name, product), "{version}");
        }
    }

    #[test]
    fn what_has_no_number_is_no_release() {
        for version in ["", "v", "dev", "v0.0.0-master", "1..2", ".1", "99999999999999999999999"] {
            assert_eq!(Release::parse(version), None, "{version}");
        }
    }

    #[test]
    fn the_oldest_is_found_by_number() {
        let oldest_of = |all: &str| oldest(all.split(' ').map(str::to_owned)).unwrap();
        assert_eq!(oldest_of("1.10.2 1.9.7 1.11.0"), "1.9.7");
        assert_eq!(oldest_of("28.1.1 dev"), "dev");
    }
}
