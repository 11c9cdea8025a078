//! Browsers' sign-ins.

use goliash_shared::api::Role;
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{Store, Write, parse_column};

use super::{AccountId, Principal, Secret, unauthenticated};
use crate::failure::Failure;

pub const LIFETIME: Span = Span::days(30);
const IDLE_LIFETIME: Span = Span::days(14);
/// Use is noted no more often than this, so that reads do not write.
const USE_PRECISION: Span = Span::hours(1);

#[derive(sqlx_macros::FromRow)]
struct SignInRow {
    user_id: Option<String>,
    email: Option<String>,
    role: Option<String>,
    created_at: i64,
    last_used_at: i64,
}

/// Gives the cookie's value. No account means whoever ran `goliash try` or `goliash demo`.
pub async fn begin(store: &Store, account: Option<&AccountId>) -> Result<Secret, Failure> {
    let user_id = account.map(AccountId::as_str);
    let (cookie, now, pool) = (Secret::generate(""), store.clock.now(), &store.database.pool);
    sqlx::query("DELETE FROM sign_ins WHERE created_at < $1")
        .bind((now - LIFETIME).micros())
        .execute(pool)
        .await?;
    sqlx::query(
        "INSERT INTO sign_ins (token_hash, user_id, created_at, last_used_at) VALUES ($1, $2, $3, $3)",
    )
    .bind(cookie.hash())
    .bind(user_id)
    .bind(now.micros())
    .execute(pool)
    .await?;
    let note = sqlx::query("UPDATE users SET last_sign_in_at = $1 WHERE id = $2");
    note.bind(now.micros()).bind(user_id).execute(pool).await?;
    Ok(cookie)
}

pub async fn end(store: &Store, cookie: &Secret) -> Result<(), Failure> {
    sqlx::query("DELETE FROM sign_ins WHERE token_hash = $1")
        .bind(cookie.hash())
        .execute(&store.database.pool)
        .await?;
    Ok(())
}

pub(super) async fn end_all_of(write: &mut Write<'_>, account: &AccountId) -> Result<(), Failure> {
    sqlx::query("DELETE FROM sign_ins WHERE user_id = $1")
        .bind(account.as_str())
        .execute(write.connection())
        .await?;
    Ok(())
}

/// A link from `goliash try` was for loopback, and must not outlast the move to a real server.
pub async fn end_local(store: &Store) -> Result<(), Failure> {
    sqlx::query("DELETE FROM sign_ins WHERE user_id IS NULL").execute(&store.database.pool).await?;
    Ok(())
}

pub(super) async fn check(store: &Store, cookie: &Secret) -> Result<Principal, Failure> {
    let (now, pool) = (store.clock.now(), &store.database.pool);
    let found: Option<SignInRow> = sqlx::query_as(
        "SELECT user_id, email, role, sign_ins.created_at, last_used_at
         FROM sign_ins LEFT JOIN users ON users.id = user_id WHERE token_hash = $1",
    )
    .bind(cookie.hash())
    .fetch_optional(pool)
    .await?;
    let age = |micros: i64| now - Timestamp::from_micros(micros);
    let sign_in =
        found.filter(|found| age(found.created_at) < LIFETIME && age(found.last_used_at) < IDLE_LIFETIME);
    let ended = || unauthenticated("the sign-in has ended; sign in again");
    let sign_in = sign_in.ok_or_else(ended)?;
    if age(sign_in.last_used_at) > USE_PRECISION {
        let note = sqlx::query("UPDATE sign_ins SET last_used_at = $1 WHERE token_hash = $2");
        note.bind(now.micros()).bind(cookie.hash()).execute(pool).await?;
    }
    match (sign_in.user_id, sign_in.email.zip(sign_in.role)) {
        (None, _) => {
            Ok(Principal { actor: "local".to_owned(), name: "local user".to_owned(), role: Role::Owner })
        }
        (Some(id), Some((name, role))) => {
            Ok(Principal { actor: format!("user:{id}"), name, role: parse_column(&role)? })
        }
        (Some(_), None) => Err(ended()),
    }
}
