//! Folds the replicas of one workload into container entries and labels.

use std::collections::BTreeMap;

use goliash_shared::protocol::Container;

pub type Labels = BTreeMap<String, String>;

/// Containers, counted by name, image and digest.
#[derive(Default)]
pub struct Replicas {
    counts: BTreeMap<Entry, Counts>,
    placements: BTreeMap<String, Placement>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    name: String,
    image: String,
    digest: Option<String>,
}

#[derive(Default)]
struct Counts {
    running: u32,
    unready: u32,
    pending: u32,
    reason: Option<String>,
}

/// How one replica is doing, with the platform's code for a failure.
#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    Ready,
    Unready(Option<String>),
    /// It has not started.
    Pending(Option<String>),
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
    /// Adds replicas that are ready.
    pub fn add(&mut self, name: &str, image: &str, digest: Option<&str>, running: u32) {
        self.add_in(Condition::Ready, name, image, digest, running);
    }

    /// A digest in `image` wins over `digest`, since a runtime may report another digest of the same image.
    pub fn add_in(
        &mut self,
        condition: Condition,
        name: &str,
        image: &str,
        digest: Option<&str>,
        count: u32,
    ) {
        let digest = digest_of(image).or(digest).filter(|digest| !digest.is_empty()).map(str::to_owned);
        let entry = Entry { name: name.to_owned(), image: image.to_owned(), digest };
        self.counts.entry(entry).or_default().absorb(match condition {
            Condition::Ready => Counts { running: count, ..Counts::default() },
            Condition::Unready(reason) => Counts { running: count, unready: count, pending: 0, reason },
            Condition::Pending(reason) => Counts { pending: count, reason, ..Counts::default() },
        });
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
        // A replica that has not started has no digest yet, and is no other image for that.
        let mut counts: Vec<(Entry, Counts)> = self.counts.into_iter().collect();
        counts.dedup_by(|(entry, counts), (kept, waiting)| {
            let is_same = (&entry.name, &entry.image) == (&kept.name, &kept.image)
                && kept.digest.is_none()
                && waiting.running == 0;
            if is_same {
                kept.digest = entry.digest.take();
                waiting.absorb(std::mem::take(counts));
            }
            is_same
        });
        let placement = |name: &str| self.placements.get(name);
        let container = |(Entry { name, image, digest }, Counts { running, unready, pending, reason })| {
            let role = placement(&name).and_then(|placement| placement.role).map(str::to_owned);
            let (ready, pending) =
                ((unready > 0).then(|| running - unready), (pending > 0).then_some(pending));
            Container { name, image, running, digest, role, ready, pending, reason }
        };
        let mut containers: Vec<Container> = counts.into_iter().map(container).collect();
        containers.sort_by_key(|container| {
            let place = placement(&container.name).map(|placement| (placement.source, placement.position));
            (place.is_none(), place)
        });
        containers
    }
}

impl Counts {
    fn absorb(&mut self, other: Self) {
        self.running = self.running.saturating_add(other.running);
        self.unready = self.unready.saturating_add(other.unready);
        self.pending = self.pending.saturating_add(other.pending);
        self.reason = self.reason.take().into_iter().chain(other.reason).min();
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
