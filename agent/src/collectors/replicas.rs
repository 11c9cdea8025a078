//! Folds the replicas of one workload into container entries and labels.

use std::collections::BTreeMap;

use goliash_shared::protocol::Container;

pub type Labels = BTreeMap<String, String>;

/// Running containers, counted by name, image and digest.
#[derive(Default)]
pub struct Replicas {
    counts: BTreeMap<Entry, u32>,
    placements: BTreeMap<String, Placement>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: String,
    image: String,
    digest: Option<String>,
}

/// One of [`goliash_shared::protocol::role`], where the platform says so.
pub type Role = Option<&'static str>;

/// Which specification a container's place and role come from. The first wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpecSource {
    /// What the workload is meant to run. It outlasts the replicas, so it gives the stable answer.
    Template,
    /// What a replica runs, with injected containers and those of older versions.
    Replica,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Placement {
    source: SpecSource,
    position: usize,
    role: Role,
}

impl Replicas {
    /// A digest in `image` wins over `digest`, since a runtime may report another digest of the same image.
    pub fn add(&mut self, name: &str, image: &str, digest: Option<&str>, running: u32) {
        let digest = digest_of(image).or(digest).filter(|digest| !digest.is_empty()).map(str::to_owned);
        let entry = Entry { name: name.to_owned(), image: image.to_owned(), digest };
        let count = self.counts.entry(entry).or_default();
        *count = count.saturating_add(running);
    }

    /// Notes the order and roles in one specification. The result does not depend on the order of the calls.
    pub fn add_spec<'a>(
        &mut self,
        source: SpecSource,
        containers: impl IntoIterator<Item = (&'a str, Role)>,
    ) {
        for (position, (name, role)) in containers.into_iter().enumerate() {
            let new = Placement { source, position, role };
            let known = self.placements.entry(name.to_owned()).or_insert(new);
            *known = new.min(*known);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// In the order of the specifications. Containers that none names come last.
    pub fn into_containers(self) -> Vec<Container> {
        let placement = |name: &str| self.placements.get(name);
        let container = |(Entry { name, image, digest }, running)| {
            let role = placement(&name).and_then(|placement| placement.role).map(str::to_owned);
            Container { name, image, running, digest, role }
        };
        let mut containers: Vec<Container> = self.counts.into_iter().map(container).collect();
        containers.sort_by_key(|container| {
            let place = placement(&container.name).map(|placement| (placement.source, placement.position));
            (place.is_none(), place)
        });
        containers
    }
}

/// Only what follows an `@` is a registry's digest. A bare `sha256:` is a local id.
pub fn digest_of(reference: &str) -> Option<&str> {
    reference
        .rsplit_once('@')
        .map(|(_, digest)| digest)
        .filter(|digest| digest.contains(':') && !digest.contains('$'))
}

/// For a workload with no labels of its own: the labels that no two of its replicas disagree on.
#[derive(Default)]
pub struct AgreedLabels(BTreeMap<String, Option<String>>);

impl AgreedLabels {
    pub fn add<'a>(&mut self, labels: impl IntoIterator<Item = (&'a String, &'a String)>) {
        for (key, value) in labels {
            let agreed = self.0.entry(key.clone()).or_insert_with(|| Some(value.clone()));
            agreed.take_if(|agreed| agreed != value);
        }
    }

    pub fn into_labels(self) -> Labels {
        self.0.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }
}

/// Stands for an image that cannot be known. It never parses, so the server shows an unknown version.
pub fn unknown_image(reason: &str) -> String {
    format!("unknown ({reason})")
}
