//! Kubernetes: lists once, then watches.

mod gitops;
mod namespace_labels;
mod object;
mod platform;
mod reflector;
mod workloads;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_host::Host;
use goliash_host::kubernetes::Cluster;
use goliash_host::namespaces::NamespaceFilter;
use goliash_host::process::now;
use goliash_shared::settings::KubernetesSettings;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout_at};

use super::{Collection, Collector};
use gitops::GitOps;
use namespace_labels::NamespaceLabels;
use object::Kind;
use platform::Provider;
use reflector::{Reflector, State};

pub struct Kubernetes {
    cluster: Cluster,
    scopes: Vec<Scope>,
    /// Single namespaces, read while the whole cluster is asked for but forbidden.
    fallback: Vec<Scope>,
    filter: NamespaceFilter,
    namespace_labels: NamespaceLabels,
    provider: Provider,
    gitops: GitOps,
    changed: Arc<Notify>,
}

/// One namespace, or all of them.
struct Scope {
    namespace: Option<String>,
    reflectors: BTreeMap<Kind, Reflector>,
    /// When time alone will make a pod ready.
    review_at: Option<Instant>,
}

impl Kubernetes {
    pub async fn open(host: &Host, settings: KubernetesSettings) -> Result<Self> {
        let cluster = Cluster::connect(host, settings.kubeconfig_context.trim()).await?;
        let (filter, changed) = (NamespaceFilter::of_cluster(&settings), Arc::default());
        let scopes: Vec<Scope> = if filter.needs_all() {
            vec![Scope::start(&cluster, None, &changed)]
        } else {
            filter.named().map(|name| Scope::start(&cluster, Some(name), &changed)).collect()
        };
        if scopes.is_empty() {
            bail!("exclude_namespaces leaves nothing of include_namespaces");
        }
        let namespace_labels = NamespaceLabels::start(&cluster.client, &changed);
        let gitops = GitOps::new(&cluster.client, &changed);
        Ok(Self {
            cluster,
            scopes,
            fallback: Vec::new(),
            filter,
            namespace_labels,
            provider: Provider::default(),
            gitops,
            changed,
        })
    }

    async fn read(&mut self) -> Result<Collection> {
        let version = self.cluster.check_alive().await?;
        let mut collection = Collection::default();
        let mut any_read = false;
        for scope in &mut self.scopes {
            any_read |= scope.read(&self.filter, &mut collection).await;
        }
        let is_refused = |scope: &Scope| {
            scope.namespace.is_none()
                && matches!(*scope.reflectors[&Kind::Pod].state.borrow(), State::Forbidden)
        };
        if !any_read && self.scopes.iter().any(is_refused) {
            let names = self.filter.fallback(self.cluster.client.default_namespace());
            if self.fallback.is_empty() {
                let start = |name: &&str| Scope::start(&self.cluster, Some(name), &self.changed);
                self.fallback = names.iter().map(start).collect();
            }
            for scope in &mut self.fallback {
                any_read |= scope.read(&self.filter, &mut collection).await;
            }
            if any_read {
                collection.gaps.push(format!(
                    "only namespace {} was read; name yours in include_namespaces, without *",
                    names.join(", ")
                ));
            }
        } else {
            self.fallback.clear();
        }
        if !any_read {
            bail!(collection.gaps.join("; "));
        }
        collection.namespace_labels = self.namespace_labels.read(collection.namespaces()).await;
        collection.platform = Some(self.provider.installation(&self.cluster, version).await);
        collection.sources = self.gitops.read(&self.filter, &collection.workloads).await;
        Ok(collection)
    }
}

impl Collector for Kubernetes {
    fn collect(&mut self) -> BoxFuture<'_, Result<Collection>> {
        self.read().boxed()
    }

    fn changed(&mut self) -> BoxFuture<'_, ()> {
        let review_at = self.scopes.iter().chain(&self.fallback).filter_map(|scope| scope.review_at).min();
        let changed = self.changed.notified();
        match review_at.filter(|at| *at > Instant::now()) {
            Some(at) => timeout_at(at, changed).map(drop).boxed(),
            None => changed.boxed(),
        }
    }
}

impl Scope {
    fn start(cluster: &Cluster, namespace: Option<&str>, changed: &Arc<Notify>) -> Self {
        let reflector = |kind: Kind| {
            (kind, Reflector::start(cluster.client.clone(), kind, namespace, Arc::clone(changed)))
        };
        Self {
            namespace: namespace.map(str::to_owned),
            reflectors: Kind::NAMESPACED.map(reflector).into(),
            review_at: None,
        }
    }

    /// Adds this scope's workloads and problems, and says whether it could be read at all.
    async fn read(&mut self, filter: &NamespaceFilter, collection: &mut Collection) -> bool {
        for reflector in self.reflectors.values_mut() {
            reflector.wait_for_list().await;
        }
        let held: Vec<(Kind, watch::Ref<'_, State>)> =
            self.reflectors.iter().map(|(kind, reflector)| (*kind, reflector.state.borrow())).collect();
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
            let now = now();
            collection.workloads.extend(workloads::assemble(&states, filter, now));
            if let State::Current(pods) = states[&Kind::Pod] {
                let ends =
                    pods.values().filter_map(|pod| pod.probation.as_ref().filter(|time| time.contains(&now)));
                let waits =
                    ends.map(|time| Duration::from_secs((time.end - now).as_seconds().unsigned_abs() + 1));
                self.review_at = waits.min().map(|wait| Instant::now() + wait);
            }
        }
        has_pods
    }
}
