//! Argo CD's and Flux's objects, where their CRDs are installed. The right to read them is optional, so a failure
//! here is never a gap.

mod argo;
mod flux;
mod resource;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use goliash_host::fetch::REQUEST_TIMEOUT;
use goliash_host::namespaces::NamespaceFilter;
use goliash_shared::protocol::{Source, Workload};
use kube::Client;
use kube::api::{ApiResource, GroupVersionKind};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use super::reflector::{Reflector, State};
use resource::{KINDS, Resource, Resources};

/// A busy cluster is collected every few seconds, which must not cost a discovery each time.
const DISCOVERY_MAX_AGE: Duration = Duration::from_secs(25);
/// Where the tools keep their objects by default. They are tried when the whole cluster is forbidden.
const HOME_NAMESPACES: [&str; 2] = ["argocd", "flux-system"];

pub struct GitOps {
    client: Client,
    changed: Arc<Notify>,
    discovered_at: Option<Instant>,
    /// By kind, for those that the cluster serves.
    watches: BTreeMap<&'static str, Watch>,
}

struct Watch {
    resource: ApiResource,
    everywhere: Reflector<Resource>,
    /// One for each namespace, while `everywhere` is forbidden.
    fallback: Vec<Reflector<Resource>>,
}

impl GitOps {
    pub fn new(client: &Client, changed: &Arc<Notify>) -> Self {
        Self {
            client: client.clone(),
            changed: Arc::clone(changed),
            discovered_at: None,
            watches: BTreeMap::new(),
        }
    }

    /// What deploys `workloads`, and what deploys to other clusters. `None` when a read failed.
    pub async fn read(&mut self, filter: &NamespaceFilter, workloads: &[Workload]) -> Option<Vec<Source>> {
        if self.discovered_at.is_none_or(|at| at.elapsed() > DISCOVERY_MAX_AGE) {
            if let Ok(Ok(())) = timeout(REQUEST_TIMEOUT, self.discover()).await {
                self.discovered_at = Some(Instant::now());
            }
            self.discovered_at?;
        }
        for watch in self.watches.values_mut() {
            watch.everywhere.wait_for_list().await;
            if !matches!(*watch.everywhere.state.borrow(), State::Forbidden) {
                watch.fallback.clear();
            } else if watch.fallback.is_empty() {
                let mut names = BTreeSet::from(HOME_NAMESPACES);
                names.extend(filter.fallback(self.client.default_namespace()));
                let start = |name| {
                    Reflector::of_resource(
                        self.client.clone(),
                        &watch.resource,
                        Some(name),
                        Arc::clone(&self.changed),
                        true,
                    )
                };
                watch.fallback = names.into_iter().map(start).collect();
            }
            for reflector in &mut watch.fallback {
                reflector.wait_for_list().await;
            }
        }
        let mut held = Vec::new();
        for (kind, watch) in &self.watches {
            held.extend(
                watch
                    .fallback
                    .iter()
                    .chain([&watch.everywhere])
                    .map(|reflector| (*kind, reflector.state.borrow())),
            );
        }
        let mut resources = Resources::new();
        for (kind, state) in &held {
            match &**state {
                State::Current(objects) => resources.extend(
                    objects.values().map(|one| ((*kind, one.namespace.as_str(), one.name.as_str()), one)),
                ),
                State::Forbidden => {}
                State::Listing | State::Failed(_) => return None,
            }
        }
        Some([argo::sources(&resources, filter, workloads), flux::sources(&resources, workloads)].concat())
    }

    /// Without the right, a list is refused whether or not its CRD is there. Discovery needs no right.
    async fn discover(&mut self) -> kube::Result<()> {
        let mut served = BTreeMap::new();
        for group in self.client.list_api_groups().await?.groups {
            let wanted = || KINDS.into_iter().filter(|(own, _)| *own == group.name).map(|(_, kind)| kind);
            // The cluster lists its preferred version first, which need not have every kind.
            for version in &group.versions {
                if wanted().all(|kind| served.contains_key(kind)) {
                    break;
                }
                for listed in self.client.list_api_group_resources(&version.group_version).await?.resources {
                    if let Some(kind) =
                        wanted().find(|kind| *kind == listed.kind && !listed.name.contains('/'))
                    {
                        let name = GroupVersionKind::gvk(&group.name, &version.version, kind);
                        served.entry(kind).or_insert(ApiResource::from_gvk_with_plural(&name, &listed.name));
                    }
                }
            }
        }
        self.watches.retain(|kind, watch| served.get(kind) == Some(&watch.resource));
        for (kind, resource) in served {
            self.watches.entry(kind).or_insert_with(|| Watch {
                everywhere: Reflector::of_resource(
                    self.client.clone(),
                    &resource,
                    None,
                    Arc::clone(&self.changed),
                    true,
                ),
                resource,
                fallback: Vec::new(),
            });
        }
        Ok(())
    }
}
