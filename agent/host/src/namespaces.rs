//! Which namespaces a target covers.

use goliash_shared::settings::{KubernetesSettings, fits_pattern, namespaces};

/// Names, and patterns with `*`. Including nothing means including everything.
pub struct NamespaceFilter {
    included: Vec<String>,
    excluded: Vec<String>,
}

impl NamespaceFilter {
    pub fn new(included: Vec<String>, excluded: Vec<String>) -> Self {
        Self { included, excluded }
    }

    pub fn of_cluster(settings: &KubernetesSettings) -> Self {
        Self::new(namespaces(&settings.include_namespaces), namespaces(&settings.exclude_namespaces))
    }

    pub fn allows(&self, namespace: &str) -> bool {
        let fits = |patterns: &[String]| patterns.iter().any(|pattern| fits_pattern(pattern, namespace));
        (self.included.is_empty() || fits(&self.included)) && !fits(&self.excluded)
    }

    /// No platform lists by pattern, so a pattern takes a list across all namespaces.
    pub fn needs_all(&self) -> bool {
        self.included.is_empty() || self.included.iter().any(|name| name.contains('*'))
    }

    /// The namespaces that are included by their exact name, and can be listed one by one.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        self.included.iter().map(String::as_str).filter(|name| !name.contains('*') && self.allows(name))
    }

    /// What to list when the list across all namespaces is forbidden: the named ones, else the account's `own`.
    pub fn fallback<'a>(&'a self, own: &'a str) -> Vec<&'a str> {
        let named: Vec<&str> = self.named().collect();
        if named.is_empty() && self.allows(own) { vec![own] } else { named }
    }
}
