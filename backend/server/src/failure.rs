//! Why a request did not succeed: it was refused, or the server could not do it.

use goliash_core::refusal::Refusal;
use goliash_store::StoreError;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Something that the server needs has failed, such as a full disk.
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
