//! Gives freed memory back to the system. The allocator does so only while it is busy, so a server that has
//! fallen quiet would stay as large as its last large answers made it.

use std::time::Duration;

use tokio::time::sleep;

use crate::threads::blocking;

const INTERVAL: Duration = Duration::from_secs(4);

pub(super) async fn run() {
    loop {
        sleep(INTERVAL).await;
        // Each thread keeps pages of its own, and rayon's are the ones that write large answers.
        drop(blocking(|| rayon::broadcast(|_| mimalloc::collect(true))).await);
    }
}
