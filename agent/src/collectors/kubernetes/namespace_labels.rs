//! The labels of namespaces. The right to read them is optional, so a failure here is never a gap.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use goliash_host::fetch::{CONCURRENCY, REQUEST_TIMEOUT};
use kube::{Api, Client};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use super::object::{Kind, WatchedObject};
use super::reflector::{Reflector, State};
use crate::collectors::replicas::Labels;

/// A busy cluster is collected every few seconds, which must not cost a request per namespace each time.
const MAX_AGE: Duration = Duration::from_secs(25);

pub struct NamespaceLabels {
    reflector: Reflector,
    api: Api<WatchedObject>,
    /// By namespace, while listing them is forbidden.
    fetched: BTreeMap<String, Fetched>,
}

struct Fetched {
    at: Instant,
    /// `None` when the namespace is forbidden or gone.
    labels: Option<Labels>,
}

impl NamespaceLabels {
    pub fn start(client: &Client, changed: &Arc<Notify>) -> Self {
        Self {
            reflector: Reflector::start(client.clone(), Kind::Namespace, None, Arc::clone(changed)),
            api: Api::all_with(client.clone(), &Kind::Namespace.resource()),
            fetched: BTreeMap::new(),
        }
    }

    /// The labels of those `wanted` that may be read. `None` when none may, or when a read failed.
    pub async fn read(&mut self, wanted: BTreeSet<String>) -> Option<BTreeMap<String, Labels>> {
        self.reflector.wait_for_list().await;
        match &*self.reflector.state.borrow() {
            State::Current(namespaces) => {
                let namespaces = namespaces.values().filter(|namespace| wanted.contains(&namespace.name));
                return Some(namespaces.map(|one| (one.name.clone(), one.labels.clone())).collect());
            }
            State::Listing | State::Failed(_) => return None,
            State::Forbidden => {}
        }
        self.fetch_each(wanted).await
    }

    /// A Role can grant `get` on its own namespace, though never `list`.
    async fn fetch_each(&mut self, mut wanted: BTreeSet<String>) -> Option<BTreeMap<String, Labels>> {
        self.fetched.retain(|name, fetched| fetched.at.elapsed() < MAX_AGE && wanted.remove(name));
        let api = &self.api;
        let get = |name: String| async move { (timeout(REQUEST_TIMEOUT, api.get(&name)).await, name) };
        let mut replies = stream::iter(wanted).map(get).buffer_unordered(CONCURRENCY);
        while let Some((reply, name)) = replies.next().await {
            let labels = match reply.ok()? {
                Ok(namespace) => Some(namespace.object.labels),
                Err(kube::Error::Api(status)) if matches!(status.code, 403 | 404) => None,
                Err(_) => return None,
            };
            self.fetched.insert(name, Fetched { at: Instant::now(), labels });
        }
        let readable =
            self.fetched.iter().filter_map(|(name, one)| Some((name.clone(), one.labels.clone()?)));
        Some(readable.collect::<BTreeMap<_, _>>()).filter(|readable| !readable.is_empty())
    }
}
