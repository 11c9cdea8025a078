//! Agents' tokens. After a rotation the old one lasts until a newer one is first used.

use std::collections::HashSet;

use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::protocol::ENROLMENT_TOKEN_PREFIX;
use goliash_store::{Store, Write, parse_column};
use uuid::Uuid;

use super::secret::{AGENT_TOKEN_PREFIX, API_TOKEN_PREFIX};
use super::{Secret, unauthenticated};
use crate::audit;
use crate::failure::Failure;

const SHORTEST_CHOSEN: usize = 20;

pub async fn issue(write: &mut Write<'_>, agent: Uuid) -> Result<Secret, Failure> {
    let token = Secret::generate(AGENT_TOKEN_PREFIX);
    add(write, agent, &token).await?;
    Ok(token)
}

/// A token that an operator made up.
pub fn chosen(text: &str) -> Result<Secret, Refusal> {
    let own = text.strip_prefix(AGENT_TOKEN_PREFIX).unwrap_or_default();
    if own.len() < SHORTEST_CHOSEN || !own.bytes().all(|byte| byte.is_ascii_graphic()) {
        let reason = format!(
            "a token is {AGENT_TOKEN_PREFIX} and at least {SHORTEST_CHOSEN} random characters, as from `openssl rand -hex 24`"
        );
        return Err(Refusal::new(RefusalKind::Invalid, reason));
    }
    Ok(Secret::presented(text))
}

/// Makes a chosen token the agent's newest, unless it has that one already.
pub async fn adopt(store: &Store, agent: Uuid, token: &Secret) -> Result<(), Failure> {
    let mut write = store.write().await?;
    let query =
        sqlx::query_scalar("SELECT agent_id FROM agent_tokens WHERE token_hash = $1").bind(token.hash());
    match query.fetch_optional(write.connection()).await?.map(|holder: String| holder == agent.to_string()) {
        Some(true) => {}
        Some(false) => return Err(Refusal::invalid("token_file", "another agent has this token").into()),
        None => {
            add(&mut write, agent, token).await?;
            let name = store.state().estate.agents[&agent].name.clone();
            audit::note(&mut write, "bootstrap", "set the token of the agent", &name).await?;
        }
    }
    Ok(write.commit().await?)
}

pub(super) async fn add(write: &mut Write<'_>, agent: Uuid, token: &Secret) -> Result<(), Failure> {
    sqlx::query(
        "INSERT INTO agent_tokens (token_hash, agent_id, serial)
         SELECT $1, $2, COALESCE(MAX(serial), 0) + 1 FROM agent_tokens WHERE agent_id = $2",
    )
    .bind(token.hash())
    .bind(agent.to_string())
    .execute(write.connection())
    .await?;
    Ok(())
}

pub async fn revoke(write: &mut Write<'_>, agent: Uuid) -> Result<(), Failure> {
    let revoke = sqlx::query("DELETE FROM agent_tokens WHERE agent_id = $1").bind(agent.to_string());
    revoke.execute(write.connection()).await?;
    Ok(())
}

/// The agents that have a token.
pub async fn holders(store: &Store) -> Result<HashSet<Uuid>, Failure> {
    let ids: Vec<String> =
        sqlx::query_scalar("SELECT agent_id FROM agent_tokens").fetch_all(&store.database.pool).await?;
    ids.iter().map(|id| Ok(parse_column(id)?)).collect()
}

/// The agents that have a newer token than the one which they use.
pub async fn rotating(store: &Store) -> Result<HashSet<String>, Failure> {
    let query = "SELECT agent_id FROM agent_tokens GROUP BY agent_id HAVING COUNT(*) > 1 AND COUNT(first_used_at) > 0";
    Ok(sqlx::query_scalar(query).fetch_all(&store.database.pool).await?.into_iter().collect())
}

/// The agent that a token belongs to.
pub async fn check(store: &Store, token: &Secret) -> Result<Uuid, Failure> {
    if token.has_prefix(API_TOKEN_PREFIX) {
        return Err(unauthenticated(format!(
            "this is an API token; /agent/v1 takes an agent token ({AGENT_TOKEN_PREFIX}…)"
        )));
    }
    if token.has_prefix(ENROLMENT_TOKEN_PREFIX) {
        return Err(unauthenticated(
            "an enrolment token serves only POST /agent/v1/enrol; an older agent cannot use one",
        ));
    }
    let query =
        sqlx::query_as("SELECT agent_id, serial, first_used_at FROM agent_tokens WHERE token_hash = $1");
    let found: Option<(String, i64, Option<i64>)> =
        query.bind(token.hash()).fetch_optional(&store.database.pool).await?;
    let (agent, serial, first_used_at) = found.ok_or_else(|| {
        unauthenticated("the agent token is not known, or was replaced or revoked; `goliash agent rotate` makes a new one")
    })?;
    if first_used_at.is_none() {
        let mut write = store.write().await?;
        let retire = sqlx::query("DELETE FROM agent_tokens WHERE agent_id = $1 AND serial < $2");
        retire.bind(&agent).bind(serial).execute(write.connection()).await?;
        let note = sqlx::query("UPDATE agent_tokens SET first_used_at = $1 WHERE token_hash = $2");
        note.bind(write.now().micros()).bind(token.hash()).execute(write.connection()).await?;
        write.commit().await?;
    }
    Ok(parse_column(&agent)?)
}
