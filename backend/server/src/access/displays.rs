//! Display links: addresses that show the live tiles on a wall screen with no sign-in.

use goliash_core::decide::names;
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_shared::api::{DisplayLink, IssuedToken};
use goliash_shared::names::find_named;
use goliash_shared::time::Timestamp;
use goliash_store::Store;
use sqlx::AnyConnection;

use super::Secret;
use crate::audit;
use crate::failure::Failure;

const PREFIX: &str = "glsh_display_";

pub async fn create(store: &Store, actor: &str, name: &str) -> Result<IssuedToken, Failure> {
    let (name, token) = (names::checked("name", name)?, Secret::generate(PREFIX));
    let mut write = store.write().await?;
    if named(write.connection(), &name).await?.is_some() {
        return Err(Refusal::duplicate("display link", &name).into());
    }
    let insert = sqlx::query("INSERT INTO display_links (token_hash, name, created_at) VALUES ($1, $2, $3)");
    insert.bind(token.hash()).bind(&name).bind(write.now().micros()).execute(write.connection()).await?;
    audit::note(&mut write, actor, "created the display link", &name).await?;
    write.commit().await?;
    Ok(IssuedToken { name, token: token.reveal() })
}

pub async fn list(store: &Store) -> Result<Vec<DisplayLink>, Failure> {
    Ok(all(&mut *store.database.pool.acquire().await?).await?)
}

pub async fn revoke(store: &Store, actor: &str, name: &str) -> Result<(), Failure> {
    let mut write = store.write().await?;
    let link =
        named(write.connection(), name).await?.ok_or_else(|| Refusal::no_such("display link", name))?;
    sqlx::query("DELETE FROM display_links WHERE name = $1")
        .bind(&link.name)
        .execute(write.connection())
        .await?;
    audit::note(&mut write, actor, "revoked the display link", &link.name).await?;
    Ok(write.commit().await?)
}

pub async fn check(store: &Store, token: &Secret) -> Result<DisplayLink, Failure> {
    let query =
        sqlx::query_as("SELECT name, created_at FROM display_links WHERE token_hash = $1").bind(token.hash());
    let unknown = || Refusal::new(RefusalKind::NotFound, "this display link was revoked, or is mistyped");
    Ok(query.fetch_optional(&store.database.pool).await?.map(link).ok_or_else(unknown)?)
}

async fn named(connection: &mut AnyConnection, name: &str) -> sqlx::Result<Option<DisplayLink>> {
    Ok(find_named(all(connection).await?, name, |link| &link.name))
}

async fn all(connection: &mut AnyConnection) -> sqlx::Result<Vec<DisplayLink>> {
    let query = sqlx::query_as("SELECT name, created_at FROM display_links ORDER BY created_at, name");
    Ok(query.fetch_all(connection).await?.into_iter().map(link).collect())
}

fn link((name, created_at): (String, i64)) -> DisplayLink {
    DisplayLink { name, created_at: Timestamp::from_micros(created_at) }
}
