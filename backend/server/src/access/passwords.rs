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
use crate::settings::SignInSettings;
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

/// The hash of the password that came with a setup, invitation or sign-in link. Empty text is no password.
pub async fn hash_for_link(
    settings: &SignInSettings,
    typed: String,
    is_needed: bool,
) -> Result<Option<String>, Failure> {
    if typed.is_empty() && !(is_needed && settings.password_login) {
        return Ok(None);
    }
    settings.require_passwords()?;
    hash_new(typed).await.map(Some)
}

pub async fn verify(stored: Option<String>, password: String) -> Result<bool, Failure> {
    /// Checked in place of a missing hash, so that timing does not tell which addresses exist.
    static DECOY: LazyLock<String> = LazyLock::new(|| hash(&Secret::generate("").reveal()));

    hashing(move || {
        PasswordHash::new(stored.as_ref().unwrap_or_else(|| &DECOY))
            .is_ok_and(|hash| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
    })
    .await
}

async fn hashing<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    let _permit = HASHING.acquire().await;
    blocking(work).await
}

fn hash(password: &str) -> String {
    let hash = Argon2::default().hash_password(password.as_bytes());
    hash.expect("the default parameters take any password that fits in a request").to_string()
}
