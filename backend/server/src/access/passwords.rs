//! Passwords, hashed with argon2id.

use std::sync::LazyLock;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use goliash_core::refusal::Refusal;
use goliash_shared::api::MIN_PASSWORD_LENGTH;
use tokio::sync::Semaphore;

use super::Secret;
use crate::failure::Failure;
use crate::threads::blocking;

/// Each hash takes 19 MB, which a burst of sign-ins must not multiply.
static HASHING: Semaphore = Semaphore::const_new(2);

/// The hash to store, if the password is long enough.
pub async fn hash_new(password: String) -> Result<String, Failure> {
    if password.chars().count() < MIN_PASSWORD_LENGTH {
        let reason = format!("it needs at least {MIN_PASSWORD_LENGTH} characters");
        return Err(Refusal::invalid("password", reason).into());
    }
    hashing(move || hash(&password)).await
}

pub async fn fits(stored: Option<String>, password: String) -> Result<bool, Failure> {
    /// Checked in place of a missing hash, so that timing does not tell which addresses exist.
    static DECOY: LazyLock<String> = LazyLock::new(|| hash(&Secret::generate("").reveal()));

    hashing(move || {
        PasswordHash::new(stored.as_ref().unwrap_or_else(|| &DECOY))
            .is_ok_and(|hash| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
    })
    .await
}

async fn hashing<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    let _turn = HASHING.acquire().await;
    blocking(work).await
}

fn hash(password: &str) -> String {
    let hash = Argon2::default().hash_password(password.as_bytes());
    hash.expect("the default parameters take any password that fits in a request").to_string()
}
