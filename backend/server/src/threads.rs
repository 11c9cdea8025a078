//! Runs long computations off the threads that serve connections.

use goliash_host::threads::spawn_cpu;

use crate::failure::Failure;

/// A panic in `work` is a [`Failure::Bug`].
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    spawn_cpu(work).await.map_err(|error| Failure::Bug(error.to_string()))
}

/// Like [`blocking`] for work that `is_long`. Other work takes less time than handing it over would.
pub async fn blocking_if<T: Send + 'static>(
    is_long: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    if is_long { blocking(work).await } else { Ok(work()) }
}
