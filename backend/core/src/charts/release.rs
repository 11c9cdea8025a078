//! The installations that are one release in several environments.

use std::collections::{BTreeMap, BTreeSet};

use goliash_shared::stage::{without_environment, without_word};
use goliash_shared::time::Timestamp;

use super::{Installation, Sources, installations};
use crate::estate::Estate;

pub struct Release<'a> {
    /// Without the words that stand for an environment or a target.
    pub name: String,
    pub chart: Option<&'a str>,
    /// Given when one target has releases of this name and chart in several namespaces of an environment, or they
    /// run unrelated images.
    pub namespace: Option<String>,
    /// In promotion order, and never empty.
    pub installations: Vec<Installation<'a>>,
}

/// By name.
pub fn releases(estate: &Estate, moment: Timestamp) -> Vec<Release<'_>> {
    let mut namesakes: BTreeMap<(String, Option<&str>), Vec<Installation<'_>>> = BTreeMap::new();
    for one in installations(estate.workloads_at(moment), &Sources::at(estate, moment)) {
        namesakes.entry((without_place(one.release, &one), one.chart)).or_default().push(one);
    }
    let mut releases = Vec::new();
    for ((name, chart), mut all) in namesakes {
        all.sort_by_key(|one| {
            (one.workloads[0].environment_rank(), &one.workloads[0].target.name, one.namespace)
        });
        let places: BTreeSet<_> =
            all.iter().map(|one| (one.environment(), one.workloads[0].workload.target)).collect();
        // Two teams may each use one generic chart, under one name, for a program of their own.
        let programs = all[0].programs();
        let is_split =
            places.len() < all.len() || all.iter().any(|one| one.programs().is_disjoint(&programs));
        let mut by_namespace: BTreeMap<Option<String>, Vec<Installation<'_>>> = BTreeMap::new();
        for one in all {
            by_namespace.entry(is_split.then(|| without_place(one.namespace, &one))).or_default().push(one);
        }
        releases.extend(by_namespace.into_iter().map(|(namespace, installations)| Release {
            name: name.clone(),
            chart,
            namespace,
            installations,
        }));
    }
    releases
}

impl Release<'_> {
    pub fn title(&self) -> String {
        self.namespace.as_ref().map_or(self.name.clone(), |namespace| format!("{} in {namespace}", self.name))
    }

    pub fn services(&self) -> BTreeSet<&str> {
        self.installations
            .iter()
            .flat_map(|one| &one.workloads)
            .filter_map(|seen| seen.service_name())
            .collect()
    }
}

/// An ApplicationSet names each copy after its cluster.
fn without_place(name: &str, installation: &Installation<'_>) -> String {
    let name = without_word(name, &installation.workloads[0].target.name).unwrap_or_else(|| name.to_owned());
    without_environment(&name, installation.environment()).unwrap_or(name)
}
