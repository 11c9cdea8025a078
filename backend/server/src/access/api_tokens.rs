//! Tokens for the JSON API.

use goliash_core::decide::names;
use goliash_core::estate::same_name;
use goliash_core::refusal::Refusal;
use goliash_shared::api::{ApiToken, IssuedToken, NewApiToken, Role};
use goliash_shared::names::find_named;
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{Store, parse_column};
use sqlx::AnyConnection;
use uuid::Uuid;

use super::secret::{AGENT_TOKEN_PREFIX, API_TOKEN_PREFIX};
use super::stored_account::end_links_made_by;
use super::{Principal, Secret, unauthenticated};
use crate::audit;
use crate::failure::Failure;

#[derive(sqlx_macros::FromRow)]
struct TokenRow {
    id: String,
    name: String,
    role: String,
    created_at: i64,
    expires_at: Option<i64>,
    revoked_at: Option<i64>,
}

pub async fn create(store: &Store, actor: &str, request: NewApiToken) -> Result<IssuedToken, Failure> {
    let (name, role) = (names::checked("name", &request.name)?, request.role.unwrap_or(Role::Viewer));
    if role == Role::Owner {
        return Err(Refusal::invalid(
            "role",
            "a token is viewer, member or admin; only a person can be owner",
        )
        .into());
    }
    if request.expires.is_some_and(|expires| expires <= Span::seconds(0)) {
        return Err(
            Refusal::invalid("expires", "it must be longer than zero; leave it out for no expiry").into()
        );
    }
    let mut write = store.write().await?;
    if live(write.connection()).await?.iter().any(|token| same_name(&token.name, &name)) {
        return Err(Refusal::duplicate("token", &name).into());
    }
    let (token, now) = (Secret::generate(API_TOKEN_PREFIX), write.now());
    sqlx::query(
        "INSERT INTO api_tokens (id, token_hash, name, role, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(Uuid::now_v7().to_string())
    .bind(token.hash())
    .bind(&name)
    .bind(role.as_str())
    .bind(now.micros())
    .bind(request.expires.map(|expires| (now + expires).micros()))
    .execute(write.connection())
    .await?;
    let expiry = request.expires.map(|expires| format!(", for {expires}")).unwrap_or_default();
    audit::note_with(&mut write, actor, "created the API token", &name, Some(format!("as {role}{expiry}")))
        .await?;
    write.commit().await?;
    Ok(IssuedToken { name, token: token.reveal() })
}

pub async fn list(store: &Store) -> Result<Vec<ApiToken>, Failure> {
    let describe = |token: TokenRow| {
        Ok(ApiToken {
            role: parse_column(&token.role)?,
            name: token.name,
            created_at: Timestamp::from_micros(token.created_at),
            expires_at: token.expires_at.map(Timestamp::from_micros),
        })
    };
    live(&mut *store.database.pool.acquire().await?).await?.into_iter().map(describe).collect()
}

pub async fn revoke(store: &Store, actor: &str, name: &str) -> Result<(), Failure> {
    let mut write = store.write().await?;
    let token = find_named(live(write.connection()).await?, name, |token| &token.name);
    let token = token.ok_or_else(|| Refusal::no_such("token", name))?;
    let revoke = sqlx::query("UPDATE api_tokens SET revoked_at = $1 WHERE id = $2");
    revoke.bind(write.now().micros()).bind(&token.id).execute(write.connection()).await?;
    end_links_made_by(&mut write, &format!("token:{}", token.id)).await?;
    audit::note(&mut write, actor, "revoked the API token", &token.name).await?;
    Ok(write.commit().await?)
}

pub(super) async fn check(store: &Store, token: &Secret) -> Result<Principal, Failure> {
    if token.has_prefix(AGENT_TOKEN_PREFIX) {
        return Err(unauthenticated(format!(
            "an agent token serves only /agent/v1; use an API token ({API_TOKEN_PREFIX}…)"
        )));
    }
    let query = sqlx::query_as("SELECT * FROM api_tokens WHERE token_hash = $1").bind(token.hash());
    let found: Option<TokenRow> = query.fetch_optional(&store.database.pool).await?;
    let token =
        found.ok_or_else(|| unauthenticated("the token is not known; `goliash token create` makes one"))?;
    if token.revoked_at.is_some() {
        return Err(unauthenticated("the token was revoked"));
    }
    if let Some(end) = token.expires_at.map(Timestamp::from_micros).filter(|end| *end <= store.clock.now()) {
        return Err(unauthenticated(format!("the token expired at {end}")));
    }
    Ok(Principal { actor: format!("token:{}", token.id), name: token.name, role: parse_column(&token.role)? })
}

async fn live(connection: &mut AnyConnection) -> sqlx::Result<Vec<TokenRow>> {
    sqlx::query_as("SELECT * FROM api_tokens WHERE revoked_at IS NULL ORDER BY id")
        .fetch_all(connection)
        .await
}
