//! The pins of the server's own credentials, and a copy of each agent's. No route shows or changes a pin.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use goliash_core::refusal::Refusal;
use goliash_core::state::SERVER;
use goliash_host::credentials::PinStore;
use goliash_shared::pins::CredentialPins;
use goliash_store::{Store, StoreError};
use sqlx::AnyConnection;
use uuid::Uuid;

use crate::failure::Failure;

const MAX_BYTES: usize = 1 << 20;

/// In the database, so that every server which leads has the same.
pub struct ServerPins(pub Arc<Store>);

impl PinStore for ServerPins {
    fn load(&self) -> BoxFuture<'_, anyhow::Result<Option<CredentialPins>>> {
        async { Ok(load(&self.0, SERVER).await?) }.boxed()
    }

    fn merge(&self, pins: CredentialPins) -> BoxFuture<'_, anyhow::Result<CredentialPins>> {
        async { Ok(merge(&self.0, SERVER, pins).await?) }.boxed()
    }
}

pub async fn load(store: &Store, holder: Uuid) -> Result<Option<CredentialPins>, Failure> {
    Ok(read(&mut *store.database.pool.acquire().await?, holder).await?)
}

pub async fn merge(store: &Store, holder: Uuid, pins: CredentialPins) -> Result<CredentialPins, Failure> {
    // Nearly every heartbeat repeats the last, and needs no lock.
    if let Some(stored) =
        load(store, holder).await?.filter(|stored| stored.clone().merged(pins.clone()) == *stored)
    {
        return Ok(stored);
    }
    let mut write = store.write().await?;
    let merged = read(write.connection(), holder).await?.unwrap_or_default().merged(pins);
    let body = serde_json::to_string(&merged).map_err(StoreError::from)?;
    if body.len() > MAX_BYTES {
        return Err(Refusal::invalid("credential_pins", "one host's pins may take 1 MiB in all").into());
    }
    let upsert = sqlx::query(
        "INSERT INTO credential_pins (holder, body) VALUES ($1, $2) ON CONFLICT (holder) DO UPDATE SET body = excluded.body",
    );
    upsert.bind(holder.to_string()).bind(body).execute(write.connection()).await?;
    write.commit().await?;
    Ok(merged)
}

async fn read(connection: &mut AnyConnection, holder: Uuid) -> Result<Option<CredentialPins>, StoreError> {
    let query =
        sqlx::query_scalar("SELECT body FROM credential_pins WHERE holder = $1").bind(holder.to_string());
    let body: Option<String> = query.fetch_optional(connection).await?;
    Ok(body.as_deref().map(serde_json::from_str).transpose()?)
}
