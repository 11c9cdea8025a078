//! Tokens for the JSON API. One never outranks or outlasts the person behind it.

use goliash_core::decide::names;
use goliash_core::estate::same_name;
use goliash_core::refusal::Refusal;
use goliash_shared::api::{ApiToken, IssuedToken, NewApiToken, Role};
use goliash_shared::names::find_named;
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{Store, Write, parse_column};
use sqlx::{AnyConnection, AssertSqlSafe};
use uuid::Uuid;

use super::secret::{AGENT_TOKEN_PREFIX, API_TOKEN_PREFIX};
use super::stored_account::{Account, end_links_made_by};
use super::{Principal, Secret, unauthenticated};
use crate::audit;
use crate::failure::Failure;

const WITH_PEOPLE: &str =
    "SELECT api_tokens.*, users.email AS person, users.role AS person_role FROM api_tokens
    LEFT JOIN token_people ON token_id = api_tokens.id LEFT JOIN users ON users.id = user_id";

#[derive(sqlx_macros::FromRow)]
struct TokenRow {
    id: String,
    name: String,
    role: String,
    created_at: i64,
    expires_at: Option<i64>,
    revoked_at: Option<i64>,
    #[sqlx(default)]
    person: Option<String>,
    #[sqlx(default)]
    person_role: Option<String>,
}

impl TokenRow {
    fn role(&self) -> Result<Role, Failure> {
        let (own, persons) = (parse_column::<Role>(&self.role)?, self.person_role.as_deref());
        Ok(own.min(persons.map(parse_column).transpose()?.unwrap_or(own)))
    }

    fn principal(self, now: Timestamp) -> Result<Principal, Failure> {
        if self.revoked_at.is_some() {
            return Err(unauthenticated("the token was revoked, or the person who made it was removed"));
        }
        if let Some(end) = self.expires_at.map(Timestamp::from_micros).filter(|end| *end <= now) {
            return Err(unauthenticated(format!("the token expired at {end}")));
        }
        Ok(Principal { actor: format!("token:{}", self.id), role: self.role()?, name: self.name })
    }
}

pub async fn create(store: &Store, who: &Principal, request: NewApiToken) -> Result<IssuedToken, Failure> {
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
    let actor = who.as_admin(&mut write).await?.actor;
    if live(write.connection()).await?.iter().any(|token| same_name(&token.name, &name)) {
        return Err(Refusal::duplicate("token", &name).into());
    }
    let (id, token, now) = (Uuid::now_v7().to_string(), Secret::generate(API_TOKEN_PREFIX), write.now());
    sqlx::query(
        "INSERT INTO api_tokens (id, token_hash, name, role, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6)",
    )
    .bind(&id)
    .bind(token.hash())
    .bind(&name)
    .bind(role.as_str())
    .bind(now.micros())
    .bind(request.expires.map(|expires| (now + expires).micros()))
    .execute(write.connection())
    .await?;
    let note_person = sqlx::query(
        "INSERT INTO token_people (token_id, user_id)
         SELECT $1, id FROM users WHERE 'user:' || id = $2
         UNION ALL SELECT $1, user_id FROM token_people WHERE 'token:' || token_id = $2",
    );
    note_person.bind(&id).bind(&actor).execute(write.connection()).await?;
    let expiry = request.expires.map(|expires| format!(", for {expires}")).unwrap_or_default();
    audit::note_with(&mut write, &actor, "created the API token", &name, Some(format!("as {role}{expiry}")))
        .await?;
    write.commit().await?;
    Ok(IssuedToken { name, token: token.reveal() })
}

pub async fn list(store: &Store) -> Result<Vec<ApiToken>, Failure> {
    let describe = |token: TokenRow| {
        Ok(ApiToken {
            role: token.role()?,
            name: token.name,
            person: token.person,
            created_at: Timestamp::from_micros(token.created_at),
            expires_at: token.expires_at.map(Timestamp::from_micros),
        })
    };
    let mut connection = store.database.pool.acquire().await?;
    // A database that is not migrated yet does not say whose its tokens are.
    let tokens = if store.database.is_read_only {
        sqlx::query_as("SELECT * FROM api_tokens WHERE revoked_at IS NULL ORDER BY id")
            .fetch_all(&mut *connection)
            .await?
    } else {
        live(&mut connection).await?
    };
    tokens.into_iter().map(describe).collect()
}

pub async fn revoke(store: &Store, actor: &str, name: &str) -> Result<(), Failure> {
    let mut write = store.write().await?;
    let token = find_named(live(write.connection()).await?, name, |token| &token.name);
    let token = token.ok_or_else(|| Refusal::no_such("token", name))?;
    end(&mut write, actor, &token, None).await?;
    Ok(write.commit().await?)
}

/// For a person who is being removed.
pub(super) async fn revoke_all_of(
    write: &mut Write<'_>,
    actor: &str,
    account: &Account,
    fate: &str,
) -> Result<(), Failure> {
    for token in live(write.connection()).await? {
        if token.person.as_ref() == Some(&account.email) {
            end(write, actor, &token, Some(format!("since {} {fate}", account.email))).await?;
        }
    }
    Ok(())
}

pub(super) async fn check(store: &Store, token: &Secret) -> Result<Principal, Failure> {
    if token.has_prefix(AGENT_TOKEN_PREFIX) {
        return Err(unauthenticated(format!(
            "an agent token serves only /agent/v1; use an API token ({API_TOKEN_PREFIX}…)"
        )));
    }
    let query =
        sqlx::query_as(AssertSqlSafe(format!("{WITH_PEOPLE} WHERE token_hash = $1"))).bind(token.hash());
    let found: Option<TokenRow> = query.fetch_optional(&store.database.pool).await?;
    let unknown = || unauthenticated("the token is not known; `goliash token create` makes one");
    found.ok_or_else(unknown)?.principal(store.clock.now())
}

pub(super) async fn present_role(write: &mut Write<'_>, id: &str) -> Result<Role, Failure> {
    let query = sqlx::query_as(AssertSqlSafe(format!("{WITH_PEOPLE} WHERE api_tokens.id = $1"))).bind(id);
    let token: TokenRow = query.fetch_one(write.connection()).await?;
    Ok(token.principal(write.now())?.role)
}

async fn end(
    write: &mut Write<'_>,
    actor: &str,
    token: &TokenRow,
    why: Option<String>,
) -> Result<(), Failure> {
    let revoke = sqlx::query("UPDATE api_tokens SET revoked_at = $1 WHERE id = $2");
    revoke.bind(write.now().micros()).bind(&token.id).execute(write.connection()).await?;
    end_links_made_by(write, &format!("token:{}", token.id)).await?;
    audit::note_with(write, actor, "revoked the API token", &token.name, why).await
}

async fn live(connection: &mut AnyConnection) -> sqlx::Result<Vec<TokenRow>> {
    let query = format!("{WITH_PEOPLE} WHERE revoked_at IS NULL ORDER BY api_tokens.id");
    sqlx::query_as(AssertSqlSafe(query)).fetch_all(connection).await
}
