//! Keeps what the bootstrap file declares read-only elsewhere. The locks are in the database, so that they also
//! hold for other servers and for commands.

use std::collections::BTreeSet;

use goliash_core::refusal::Refusal;
use goliash_shared::names::comparable;
use goliash_store::Store;
use url::form_urlencoded;
use uuid::Uuid;

use crate::audit;
use crate::failure::Failure;

/// A request to the API, in a form that is the same however its path spells a name or an id.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Lock(String);

impl Lock {
    /// `route` is the path after `/api/v1/`.
    pub fn new(method: &str, route: &str) -> Self {
        let segment = |encoded: &str| {
            // Unlike a form, a path means these three literally.
            let escaped = encoded.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
            let name = form_urlencoded::parse(escaped.as_bytes())
                .map(|(name, _)| comparable(name.trim()))
                .next()
                .unwrap_or_default();
            let id = name
                .parse::<Uuid>()
                .map(|id| id.to_string())
                .ok()
                .or(name.parse::<u32>().map(|id| id.to_string()).ok());
            id.unwrap_or(name)
        };
        Self(serde_json::json!([method, route.split('/').map(segment).collect::<Vec<String>>()]).to_string())
    }

    pub async fn is_held(&self, store: &Store) -> Result<bool, Failure> {
        let held = sqlx::query("SELECT request FROM bootstrap_locks WHERE request = $1").bind(&self.0);
        Ok(held.fetch_optional(&store.database.pool).await?.is_some())
    }

    pub async fn refuse_if_held(&self, store: &Store) -> Result<(), Failure> {
        let reason = "the bootstrap file declares this; change it there and restart the server, or, if the file is \
                      no longer used, run `goliash bootstrap release`";
        if self.is_held(store).await? { Err(Refusal::conflict(reason).into()) } else { Ok(()) }
    }
}

/// For a request that does the work of others, each of which may be locked.
pub async fn refuse_any_held(store: &Store, locks: impl Iterator<Item = Lock> + Send) -> Result<(), Failure> {
    let query = sqlx::query_scalar("SELECT request FROM bootstrap_locks");
    let held: BTreeSet<String> = query.fetch_all(&store.database.pool).await?.into_iter().collect();
    for lock in locks.filter(|Lock(request)| held.contains(request)) {
        lock.refuse_if_held(store).await?;
    }
    Ok(())
}

pub async fn replace(store: &Store, locks: Vec<Lock>) -> Result<(), Failure> {
    let mut write = store.write().await?;
    sqlx::query("DELETE FROM bootstrap_locks").execute(write.connection()).await?;
    for Lock(request) in BTreeSet::from_iter(locks) {
        sqlx::query("INSERT INTO bootstrap_locks (request) VALUES ($1)")
            .bind(request)
            .execute(write.connection())
            .await?;
    }
    Ok(write.commit().await?)
}

pub async fn any_held(store: &Store) -> Result<bool, Failure> {
    let query = sqlx::query("SELECT request FROM bootstrap_locks LIMIT 1");
    Ok(query.fetch_optional(&store.database.pool).await?.is_some())
}

/// Makes all that the file declared editable again. False when nothing was locked.
pub async fn release(store: &Store, actor: &str) -> Result<bool, Failure> {
    let mut write = store.write().await?;
    let deleted = sqlx::query("DELETE FROM bootstrap_locks").execute(write.connection()).await?;
    if deleted.rows_affected() == 0 {
        return Ok(false);
    }
    let detail = Some("from read-only to editable".to_owned());
    audit::note_with(&mut write, actor, "released", "what the bootstrap file declared", detail).await?;
    write.commit().await?;
    Ok(true)
}
