//! Agents' tokens. After a rotation the old one lasts until a newer one is first used.

use std::collections::HashSet;

use uuid::Uuid;

use super::{Secret, api_tokens, stored, unauthenticated};
use crate::failure::Failure;
use crate::store::{Store, Write};

pub(super) const PREFIX: &str = "glsh_agent_";

pub async fn issue(write: &mut Write<'_>, agent: Uuid) -> Result<Secret, Failure> {
    let token = Secret::generate(PREFIX);
    sqlx::query(
        "INSERT INTO agent_tokens (token_hash, agent_id, serial)
         SELECT $1, $2, COALESCE(MAX(serial), 0) + 1 FROM agent_tokens WHERE agent_id = $2",
    )
    .bind(token.hash())
    .bind(agent.to_string())
    .execute(write.connection())
    .await?;
    Ok(token)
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
    ids.iter().map(|id| Ok(stored(id)?)).collect()
}

/// The agent that a token belongs to.
pub async fn check(store: &Store, token: &Secret) -> Result<Uuid, Failure> {
    if token.has_prefix(api_tokens::PREFIX) {
        return Err(unauthenticated(format!(
            "this is an API token; /agent/v1 takes an agent token ({PREFIX}…)"
        )));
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
    Ok(stored(&agent)?)
}
