//! Runs long computations off the threads that serve connections.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

use crate::failure::Failure;

/// Enough that a short computation does not wait for the few long ones.
const THREADS_PER_CORE: usize = 4;

/// The main runtime's pool grows to hundreds of threads in a burst. Steady work would keep them all alive,
/// and each would hold memory of its own.
static POOL: LazyLock<Runtime> = LazyLock::new(|| {
    let threads = THREADS_PER_CORE * rayon::current_num_threads();
    Builder::new_current_thread().max_blocking_threads(threads).build().expect("it has no driver to fail")
});

/// `work` takes one of a few threads, so it must not wait for the network.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    POOL.spawn_blocking(work).await.map_err(|error| Failure::Bug(error.to_string()))
}

/// Like [`blocking`] for work that `is_long`. Other work takes less time than handing it over would.
pub async fn blocking_if<T: Send + 'static>(
    is_long: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    if is_long { blocking(work).await } else { Ok(work()) }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::thread;
    use std::time::Duration;

    use futures::future::try_join_all;

    use super::*;

    #[tokio::test]
    async fn a_burst_shares_a_few_threads() {
        let most = THREADS_PER_CORE * rayon::current_num_threads();
        let work = || {
            thread::sleep(Duration::from_millis(10));
            thread::current().id()
        };
        let used = try_join_all((0..5 * most).map(|_| blocking(work))).await.unwrap();
        assert!(HashSet::<_>::from_iter(used).len() <= most);
    }
}
