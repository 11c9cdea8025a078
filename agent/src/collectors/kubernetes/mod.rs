//! Kubernetes: lists once, then watches.

mod feed;
mod object;
mod workloads;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, bail};
use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_host::Host;
use goliash_host::kubernetes::Cluster;
use goliash_shared::settings::{KubernetesSettings, namespaces};
use tokio::sync::{Notify, watch};

use super::{Collection, Collector};
use feed::{Feed, State};
use object::Kind;

pub struct Kubernetes {
    cluster: Cluster,
    scopes: Vec<Scope>,
    /// The account's own namespace, read while the whole cluster is asked for but forbidden.
    own_namespace: Option<Scope>,
    excluded: Vec<String>,
    changed: Arc<Notify>,
}

/// One namespace, or all of them.
struct Scope {
    namespace: Option<String>,
    feeds: BTreeMap<Kind, Feed>,
}

impl Kubernetes {
    pub async fn open(host: &Host, settings: KubernetesSettings) -> Result<Self> {
        let cluster = Cluster::connect(host, settings.kubeconfig_context.trim()).await?;
        let (included, excluded) =
            (namespaces(&settings.include_namespaces), namespaces(&settings.exclude_namespaces));
        let changed = Arc::default();
        let scopes: Vec<Scope> = if included.is_empty() {
            vec![Scope::start(&cluster, None, &changed)]
        } else {
            let wanted = included.iter().filter(|name| !excluded.contains(name));
            wanted.map(|name| Scope::start(&cluster, Some(name), &changed)).collect()
        };
        if scopes.is_empty() {
            bail!("exclude_namespaces leaves nothing of include_namespaces");
        }
        Ok(Self { cluster, scopes, own_namespace: None, excluded, changed })
    }

    async fn read(&mut self) -> Result<Collection> {
        self.cluster.check_alive().await?;
        let mut collection = Collection::default();
        let mut any_read = false;
        for scope in &mut self.scopes {
            any_read |= scope.read(&self.excluded, &mut collection).await;
        }
        let is_refused = |scope: &Scope| {
            scope.namespace.is_none() && matches!(*scope.feeds[&Kind::Pod].state.borrow(), State::Forbidden)
        };
        if !any_read && self.scopes.iter().any(is_refused) {
            let name = self.cluster.client.default_namespace();
            let start = || Scope::start(&self.cluster, Some(name), &self.changed);
            any_read =
                self.own_namespace.get_or_insert_with(start).read(&self.excluded, &mut collection).await;
            if any_read {
                collection
                    .gaps
                    .push(format!("only namespace {name} was read; name yours in include_namespaces"));
            }
        } else {
            self.own_namespace = None;
        }
        if !any_read {
            bail!(collection.gaps.join("; "));
        }
        Ok(collection)
    }
}

impl Collector for Kubernetes {
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>> {
        self.read().boxed()
    }

    fn changed(&mut self) -> BoxFuture<'_, ()> {
        self.changed.notified().boxed()
    }
}

impl Scope {
    fn start(cluster: &Cluster, namespace: Option<&str>, changed: &Arc<Notify>) -> Self {
        let feed =
            |kind: Kind| (kind, Feed::start(cluster.client.clone(), kind, namespace, Arc::clone(changed)));
        Self { namespace: namespace.map(str::to_owned), feeds: Kind::ALL.map(feed).into() }
    }

    /// Adds this scope's workloads and problems, and says whether it could be read at all.
    async fn read(&mut self, excluded: &[String], collection: &mut Collection) -> bool {
        for feed in self.feeds.values_mut() {
            // A feed that has ended is still `Listing` below, which is a gap.
            let _ = feed.state.wait_for(|state| !matches!(state, State::Listing)).await;
        }
        let held: Vec<(Kind, watch::Ref<'_, State>)> =
            self.feeds.iter().map(|(kind, feed)| (*kind, feed.state.borrow())).collect();
        let states: workloads::States<'_> = held.iter().map(|(kind, state)| (*kind, &**state)).collect();
        let place =
            self.namespace.as_ref().map_or("all namespaces".to_owned(), |name| format!("namespace {name}"));
        // Without pods every workload would look idle, so none is reported.
        let has_pods = matches!(states[&Kind::Pod], State::Current(_));
        for (kind, state) in states.iter().filter(|(kind, _)| has_pods || **kind == Kind::Pod) {
            let problem = |cause: &str| format!("cannot list {} in {place}: {cause}", kind.resource().plural);
            match (state, kind) {
                (State::Current(_), _) => {}
                (State::Forbidden, Kind::ReplicaSet | Kind::Job) => {
                    collection.notes.push(problem("forbidden, so pods are matched to their owners by name"));
                }
                (State::Forbidden, _) => {
                    collection.gaps.push(problem("forbidden; grant get, list and watch"))
                }
                (State::Failed(cause), _) => collection.gaps.push(problem(cause)),
                (State::Listing, _) => collection.gaps.push(problem("the list is being taken again")),
            }
        }
        if has_pods {
            collection.workloads.extend(workloads::assemble(&states, excluded));
        }
        has_pods
    }
}
