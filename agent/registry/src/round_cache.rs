//! Values that the checks of one round share, such as tokens.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow};
use goliash_host::errors::describe;
use tokio::time::Instant;

/// A single-flight cache. A check only gets a value fetched after it started, so no token is used near its expiry.
pub struct RoundCache<T>(Mutex<HashMap<String, Arc<Slot<T>>>>);

type Slot<T> = tokio::sync::Mutex<Option<(Instant, Result<T, String>)>>;

impl<T> Default for RoundCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> RoundCache<T> {
    /// The value under `key` if it was fetched after `started_at`, and otherwise what `fetch` gives.
    pub async fn since(
        &self,
        started_at: Instant,
        key: &str,
        fetch: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let slot = Arc::clone(
            self.0.lock().expect("nothing panics under this lock").entry(key.to_owned()).or_default(),
        );
        let mut slot = slot.lock().await;
        let (_, value) = match slot.take().filter(|(fetched_at, _)| *fetched_at > started_at) {
            Some(recent) => slot.insert(recent),
            None => {
                let value = fetch.await.map_err(|error| describe(&error));
                slot.insert((Instant::now(), value))
            }
        };
        value.clone().map_err(|error| anyhow!(error))
    }
}
