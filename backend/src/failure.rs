//! Why a request did not succeed: it was refused, or the server could not do it.

use crate::refusal::Refusal;
use crate::store::StoreError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Trouble around the server, such as a full disk.
    #[error("{0}")]
    Unavailable(String),
    #[error("Goliash has a bug: {0}")]
    Bug(String),
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

/// Like [`blocking`] for work that `is_long`. Other work takes less time than handing it over would.
pub async fn blocking_if<T: Send + 'static>(
    is_long: bool,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    if is_long { blocking(work).await } else { Ok(work()) }
}

/// Runs long computations off the threads that serve connections.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Failure::Bug(error.to_string()))
}
