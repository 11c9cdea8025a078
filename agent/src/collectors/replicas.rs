//! Folds the replicas of one workload into container entries and labels.

use std::collections::BTreeMap;

use goliash_shared::protocol::Container;

pub type Labels = BTreeMap<String, String>;

/// Running containers, counted by name, image and digest.
#[derive(Default)]
pub struct Replicas(BTreeMap<(String, String, Option<String>), u32>);

impl Replicas {
    /// A digest in `image` wins over `digest`, since a runtime may report another digest of the same image.
    pub fn add(&mut self, name: &str, image: &str, digest: Option<&str>, running: u32) {
        let digest = digest_of(image).or(digest).filter(|digest| !digest.is_empty()).map(str::to_owned);
        let count = self.0.entry((name.to_owned(), image.to_owned(), digest)).or_default();
        *count = count.saturating_add(running);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_containers(self) -> Vec<Container> {
        let entries = self.0.into_iter();
        entries
            .map(|((name, image, digest), running)| Container { name, image, running, digest, role: None })
            .collect()
    }
}

/// Only what follows an `@` is a registry's digest. A bare `sha256:` is a local id.
pub fn digest_of(reference: &str) -> Option<&str> {
    reference
        .rsplit_once('@')
        .map(|(_, digest)| digest)
        .filter(|digest| digest.contains(':') && !digest.contains('$'))
}

/// The labels of a workload that has none but its replicas': those that no two replicas disagree on.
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
