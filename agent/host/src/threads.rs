//! Runs long computations off the threads that serve connections.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Handle, Runtime, RuntimeFlavor};
use tokio::task::JoinError;

/// Enough that a short computation does not wait for the few long ones.
const THREADS_PER_CORE: usize = 4;

/// The main runtime's pool grows to hundreds of threads in a burst. Steady work would keep them all alive,
/// and each would hold memory of its own.
static POOL: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_current_thread()
        .max_blocking_threads(thread_limit())
        .build()
        .expect("it has no driver to fail")
});

/// `work` takes one of a few threads, so it must not wait for the network.
pub async fn spawn_cpu<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, JoinError> {
    POOL.spawn_blocking(work).await
}

/// For work that borrows, and so cannot move to another thread. This thread's other tasks move instead.
pub fn in_place<T>(work: impl FnOnce() -> T) -> T {
    match Handle::current().runtime_flavor() {
        RuntimeFlavor::MultiThread => tokio::task::block_in_place(work),
        _ => work(),
    }
}

fn thread_limit() -> usize {
    THREADS_PER_CORE * std::thread::available_parallelism().map_or(1, usize::from)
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
        let most = thread_limit();
        let work = || {
            thread::sleep(Duration::from_millis(10));
            thread::current().id()
        };
        let used = try_join_all((0..5 * most).map(|_| spawn_cpu(work))).await.unwrap();
        assert!(HashSet::<_>::from_iter(used).len() <= most);
    }
}
