//! People's accounts: the first owner's setup, and passwords.

use std::sync::LazyLock;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use goliash_shared::api::{Login, MIN_PASSWORD_LENGTH, Role, Setup};
use sqlx::AnyConnection;
use tokio::sync::Semaphore;
use uuid::Uuid;

use super::{Secret, unauthenticated};
use crate::decide::names;
use crate::failure::{Failure, blocking};
use crate::refusal::{Refusal, RefusalKind};
use crate::store::Store;

/// Each hash takes 19 MB, which a burst of sign-ins must not multiply.
static HASHING: Semaphore = Semaphore::const_new(2);

pub async fn needs_setup(store: &Store) -> Result<bool, Failure> {
    has_no_account(&mut *store.database.pool.acquire().await?).await
}

/// The token of a new setup link, while there is no account. Each server on a database logs its own.
pub async fn setup_link(store: &Store) -> Result<Option<Secret>, Failure> {
    if !needs_setup(store).await? {
        return Ok(None);
    }
    let token = Secret::generate("");
    let insert = sqlx::query("INSERT INTO setup_links (token_hash, created_at) VALUES ($1, $2)");
    insert.bind(token.hash()).bind(store.clock.now().micros()).execute(&store.database.pool).await?;
    Ok(Some(token))
}

/// Creates the first owner, and gives their id.
pub async fn set_up(store: &Store, request: Setup) -> Result<String, Failure> {
    let token = Secret::presented(&request.token);
    // Checked before the costly hash, and again under the lock.
    check_setup_link(&mut *store.database.pool.acquire().await?, &token).await?;
    let email = email(&request.email)?;
    if request.password.chars().count() < MIN_PASSWORD_LENGTH {
        return Err(Refusal::invalid(
            "password",
            format!("it needs at least {MIN_PASSWORD_LENGTH} characters"),
        )
        .into());
    }
    let password_hash = hashing(move || hash(&request.password)).await?;

    let mut write = store.write().await?;
    check_setup_link(write.connection(), &token).await?;
    let id = Uuid::now_v7().to_string();
    sqlx::query("INSERT INTO users (id, email, password_hash, role, created_at) VALUES ($1, $2, $3, $4, $5)")
        .bind(&id)
        .bind(email)
        .bind(password_hash)
        .bind(Role::Owner.as_str())
        .bind(write.now().micros())
        .execute(write.connection())
        .await?;
    sqlx::query("DELETE FROM setup_links").execute(write.connection()).await?;
    write.commit().await?;
    Ok(id)
}

/// The id of the account that the email address and password fit.
pub async fn verify(store: &Store, login: Login) -> Result<String, Failure> {
    /// Checked in place of a missing account's hash, so that timing does not tell which addresses exist.
    static DECOY: LazyLock<String> = LazyLock::new(|| hash(&Secret::generate("").reveal()));

    let query =
        sqlx::query_as("SELECT id, password_hash FROM users WHERE email = $1").bind(email(&login.email)?);
    let (id, stored): (Option<String>, Option<Option<String>>) =
        query.fetch_optional(&store.database.pool).await?.unzip();
    let fits = hashing(move || {
        let stored = stored.flatten().unwrap_or_else(|| DECOY.clone());
        PasswordHash::new(&stored)
            .is_ok_and(|hash| Argon2::default().verify_password(login.password.as_bytes(), &hash).is_ok())
    });
    let fits = fits.await?;
    id.filter(|_| fits).ok_or_else(|| unauthenticated("the email address or the password is wrong"))
}

async fn check_setup_link(connection: &mut AnyConnection, token: &Secret) -> Result<(), Failure> {
    if !has_no_account(connection).await? {
        return Err(Refusal::new(RefusalKind::Forbidden, "Goliash is set up already; sign in instead").into());
    }
    let query = sqlx::query("SELECT created_at FROM setup_links WHERE token_hash = $1").bind(token.hash());
    let reason = "this is not a setup link of this server; open the one in its log";
    let found = query.fetch_optional(connection).await?;
    found.map(drop).ok_or_else(|| Refusal::new(RefusalKind::Forbidden, reason).into())
}

async fn has_no_account(connection: &mut AnyConnection) -> Result<bool, Failure> {
    Ok(sqlx::query("SELECT id FROM users LIMIT 1").fetch_optional(connection).await?.is_none())
}

fn email(typed: &str) -> Result<String, Refusal> {
    let email = names::checked("email", typed)?.to_lowercase();
    let has_parts = email.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
    if !has_parts || email.contains(char::is_whitespace) {
        return Err(Refusal::invalid("email", "it is not an email address"));
    }
    Ok(email)
}

async fn hashing<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Failure> {
    let _turn = HASHING.acquire().await;
    blocking(work).await
}

fn hash(password: &str) -> String {
    let hash = Argon2::default().hash_password(password.as_bytes());
    hash.expect("the default parameters take any password that fits in a request").to_string()
}
