//! A channel as the database holds it.

use goliash_core::etag;
use goliash_core::refusal::Refusal;
use goliash_shared::api::ChannelType;
use goliash_shared::names::find_named;
use goliash_shared::time::Timestamp;
use goliash_store::{StoreError, parse_column};
use sqlx::AnyConnection;

use super::attempt::ChannelId;
use crate::failure::Failure;
use crate::vault::Vault;

#[derive(sqlx_macros::FromRow)]
struct ChannelRow {
    id: String,
    name: String,
    kind: String,
    host: String,
    recipients: String,
    sealed_url: String,
    sealed_secret: String,
    created_at: i64,
}

#[derive(Clone, PartialEq)]
pub(super) struct StoredChannel {
    pub id: ChannelId,
    pub name: String,
    pub kind: ChannelType,
    pub host: String,
    pub to: Vec<String>,
    /// Sealed, and empty for none, as is `secret`.
    pub url: String,
    pub secret: String,
    pub created_at: Timestamp,
}

impl StoredChannel {
    pub async fn all(connection: &mut AnyConnection) -> Result<Vec<Self>, StoreError> {
        let query = sqlx::query_as(
            "SELECT id, name, kind, host, recipients, sealed_url, sealed_secret, created_at FROM channels
             ORDER BY created_at, id",
        );
        let channel = |row: ChannelRow| {
            Ok(Self {
                id: ChannelId(row.id),
                name: row.name,
                kind: parse_column(&row.kind)?,
                host: row.host,
                to: serde_json::from_str(&row.recipients)?,
                url: row.sealed_url,
                secret: row.sealed_secret,
                created_at: Timestamp::from_micros(row.created_at),
            })
        };
        query.fetch_all(connection).await?.into_iter().map(channel).collect()
    }

    pub async fn named(connection: &mut AnyConnection, name: &str) -> Result<Self, Failure> {
        let found = find_named(Self::all(connection).await?, name, |channel| &channel.name);
        Ok(found.ok_or_else(|| Refusal::no_such("channel", name))?)
    }

    pub fn etag(&self) -> String {
        etag::of(&(&self.id, &self.name, &self.to, &self.url, &self.secret))
    }

    pub fn url(&self, vault: &Vault) -> Result<String, String> {
        vault.open(&self.place("url"), &self.url)
    }

    pub fn secret(&self, vault: &Vault) -> Result<Option<String>, String> {
        (!self.secret.is_empty()).then(|| vault.open(&self.place("secret"), &self.secret)).transpose()
    }

    /// The associated data that a field is encrypted with.
    pub fn place(&self, field: &str) -> String {
        format!("{}/{field}", self.id.0)
    }
}
