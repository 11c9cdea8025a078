//! All that mapping may read of a workload.

use goliash_shared::settings::Platform;

#[derive(Debug, Clone)]
pub struct Subject<'a> {
    pub platform: Platform,
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: Option<&'a str>,
    pub labels: Vec<(&'a str, &'a str)>,
    pub namespace_labels: Vec<(&'a str, &'a str)>,
    /// Sorted by name.
    pub containers: Vec<ContainerRef<'a>>,
    /// Containers' names as they were ranked when the snapshot came, each with whether it is a helper.
    pub ranking: Vec<(&'a str, bool)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ContainerRef<'a> {
    pub name: &'a str,
    pub repository: &'a str,
}

impl<'a> Subject<'a> {
    /// A label's value without outer spaces. An empty one counts as absent.
    pub fn label(&self, key: &str) -> Option<&'a str> {
        self.raw_label(key).filter(|value| !value.is_empty())
    }

    pub fn first_label(&self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().find_map(|key| self.label(key))
    }

    pub fn first_namespace_label(&self, keys: &[&str]) -> Option<&'a str> {
        keys.iter().find_map(|key| value_of(&self.namespace_labels, key).filter(|value| !value.is_empty()))
    }

    /// All that a rule other than a label's is tested against.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.containers.iter().flat_map(|container| [container.name, container.repository]).chain([self.name])
    }

    pub(super) fn raw_label(&self, key: &str) -> Option<&'a str> {
        value_of(&self.labels, key)
    }
}

fn value_of<'a>(labels: &[(&str, &'a str)], key: &str) -> Option<&'a str> {
    labels.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
}
