//! Concurrent callers share one query, but never one that started before they arrived.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use tokio::sync::Mutex;

pub struct SingleFlight<T> {
    begun: AtomicU64,
    /// The last query's number and outcome.
    last: Mutex<Option<(u64, T)>>,
}

/// A [`SingleFlight`] for each key that is in use.
pub struct SingleFlights<T>(parking_lot::Mutex<HashMap<String, Weak<SingleFlight<T>>>>);

impl<T> Default for SingleFlight<T> {
    fn default() -> Self {
        Self { begun: AtomicU64::new(0), last: Mutex::new(None) }
    }
}

impl<T> Default for SingleFlights<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Clone> SingleFlight<T> {
    /// The outcome of `query`, or of another caller's that began after this call did.
    pub async fn share(&self, query: impl Future<Output = T>) -> T {
        let begun_before = self.begun.load(Ordering::SeqCst);
        let mut last = self.last.lock().await;
        match &*last {
            Some((number, outcome)) if *number > begun_before => outcome.clone(),
            _ => last.insert((self.begun.fetch_add(1, Ordering::SeqCst) + 1, query.await)).1.clone(),
        }
    }
}

impl<T> SingleFlights<T> {
    pub fn for_key(&self, key: String) -> Arc<SingleFlight<T>> {
        let mut flights = self.0.lock();
        flights.retain(|_, flight| flight.strong_count() > 0);
        let flight = flights.get(&key).and_then(Weak::upgrade).unwrap_or_default();
        flights.insert(key, Arc::downgrade(&flight));
        flight
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;

    use super::*;

    #[tokio::test]
    async fn callers_share_only_a_query_for_their_key_that_started_after_they_arrived() {
        let (flights, count) = (SingleFlights::default(), AtomicU64::new(0));
        let ask = async |key: &'static str| {
            let query = async {
                let number = count.fetch_add(1, Ordering::SeqCst);
                tokio::task::yield_now().await;
                (key, number)
            };
            flights.for_key(key.to_owned()).share(query).await
        };
        let answers = join_all(["a", "a", "b", "a"].map(ask)).await;
        assert_eq!(answers, [("a", 0), ("a", 2), ("b", 1), ("a", 2)]);
        assert_eq!(ask("a").await, ("a", 3));
        assert_eq!(flights.0.lock().len(), 1, "keys that are not in use are forgotten");
    }
}
