//! A cache of one kind's objects in one scope, kept current by a watch.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use futures::StreamExt;
use goliash_host::errors::describe;
use goliash_host::kubernetes::sanitize_error;
use kube::api::ApiResource;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::object::{Kind, Object, WatchedObject};

/// A watch is renewed this often, which bounds how long a dead connection goes unnoticed.
const WATCH_SECONDS: u32 = 60;
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(30);
/// For a kind that the agent can do without, whose refusals would fill the cluster's audit log.
const OPTIONAL_RETRY_DELAY: Duration = Duration::from_secs(300);
/// Objects of a custom kind can be hundreds of kilobytes each.
const OPTIONAL_PAGE_SIZE: u32 = 100;

/// By [`super::object::key`].
pub type Objects<T = Object> = BTreeMap<String, T>;

#[derive(Debug)]
pub enum State<T = Object> {
    Listing,
    Current(Objects<T>),
    Forbidden,
    Failed(String),
}

pub struct Reflector<T = Object> {
    pub state: watch::Receiver<State<T>>,
    _task: AbortOnDropHandle<()>,
}

impl Reflector {
    pub fn start(client: Client, kind: Kind, namespace: Option<&str>, changed: Arc<Notify>) -> Self {
        Self::of_resource(client, &kind.resource(), namespace, changed, false)
    }
}

impl<T: Clone + Debug + PartialEq + Send + Sync + 'static> Reflector<T>
where
    WatchedObject<T>: DeserializeOwned,
{
    pub fn of_resource(
        client: Client,
        resource: &ApiResource,
        namespace: Option<&str>,
        changed: Arc<Notify>,
        is_optional: bool,
    ) -> Self {
        let api = match namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, resource),
            None => Api::all_with(client, resource),
        };
        let (sender, state) = watch::channel(State::Listing);
        let task = tokio::spawn(Watcher { api, state: sender, changed, is_optional }.run());
        Self { state, _task: AbortOnDropHandle::new(task) }
    }

    /// Waits for a list that is under way. If the task has ended, the state stays `Listing`.
    pub async fn wait_for_list(&mut self) {
        let _ = self.state.wait_for(|state| !matches!(state, State::Listing)).await;
    }
}

struct Watcher<T> {
    api: Api<WatchedObject<T>>,
    state: watch::Sender<State<T>>,
    changed: Arc<Notify>,
    is_optional: bool,
}

impl<T: Clone + Debug + PartialEq + Send + Sync + 'static> Watcher<T>
where
    WatchedObject<T>: DeserializeOwned,
{
    async fn run(self) {
        let mut delay = FIRST_RETRY_DELAY;
        loop {
            let started = Instant::now();
            let state = self.list_and_watch().await;
            if started.elapsed() > MAX_RETRY_DELAY {
                delay = FIRST_RETRY_DELAY;
            }
            let is_refused = self.is_optional && matches!(state, None | Some(State::Forbidden));
            match state {
                // A server whose versions keep expiring must not hold up the other kinds for ever.
                Some(State::Listing) if delay == MAX_RETRY_DELAY => {
                    self.set(State::Failed("the list keeps expiring or the watch keeps breaking".to_owned()));
                }
                Some(state) => self.set(state),
                None => {}
            }
            sleep(if is_refused { OPTIONAL_RETRY_DELAY } else { delay }).await;
            delay = (delay * 2).min(MAX_RETRY_DELAY);
        }
    }

    /// Lists, then watches until something goes wrong, and gives the state that this leaves.
    ///
    /// kube's watcher would carry on after an error, but never says when it has caught up again.
    async fn list_and_watch(&self) -> Option<State<T>> {
        let config = watcher::Config::default().timeout(WATCH_SECONDS);
        let config = if self.is_optional { config.page_size(OPTIONAL_PAGE_SIZE) } else { config };
        let mut events = watcher::watcher(self.api.clone(), config).boxed();
        let mut listed = Some(Objects::new());
        loop {
            let limit = if listed.is_some() { PAGE_TIMEOUT } else { Duration::MAX };
            let Ok(Some(event)) = timeout(limit, events.next()).await else {
                return Some(State::Failed(format!("no answer in {} seconds", PAGE_TIMEOUT.as_secs())));
            };
            match event {
                Ok(Event::Init) => listed = Some(Objects::new()),
                Ok(Event::InitApply(watched)) => {
                    listed.get_or_insert_default().insert(watched.key, watched.object);
                }
                Ok(Event::InitDone) => self.set(State::Current(listed.take().unwrap_or_default())),
                Ok(Event::Apply(WatchedObject { key, object, .. })) => {
                    self.update(|objects| objects.insert(key, object.clone()) != Some(object));
                }
                Ok(Event::Delete(watched)) => self.update(|objects| objects.remove(&watched.key).is_some()),
                Err(error) => return state_after(error),
            }
        }
    }

    fn set(&self, state: State<T>) {
        let is_forbidden = matches!(state, State::Forbidden);
        let before = self.state.send_replace(state);
        if !(is_forbidden && matches!(before, State::Forbidden)) {
            self.changed.notify_one();
        }
    }

    fn update(&self, change: impl FnOnce(&mut Objects<T>) -> bool) {
        let modified = self.state.send_if_modified(|state| match state {
            State::Current(objects) => change(objects),
            _ => false,
        });
        if modified {
            self.changed.notify_one();
        }
    }
}

fn state_after<T>(error: watcher::Error) -> Option<State<T>> {
    use watcher::Error::{InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed};
    let cause = match error {
        // Without the right to watch, the list stands until it is taken again, which amounts to polling.
        WatchStartFailed(kube::Error::Api(status)) if status.code == 403 => return None,
        InitialListFailed(cause) | WatchStartFailed(cause) | WatchFailed(cause) => cause,
        WatchError(status) => kube::Error::Api(status),
        NoResourceVersion => return Some(State::Failed(describe(&anyhow!(error)))),
    };
    Some(match cause {
        kube::Error::Api(status) if status.code == 403 => State::Forbidden,
        kube::Error::Api(status) if status.code == 410 => State::Listing,
        // A broken connection says nothing yet about the cluster. The new list will.
        kube::Error::ReadEvents(_) => State::Listing,
        other => State::Failed(describe(&sanitize_error(other))),
    })
}
