//! A notification rule as the database holds it.

use goliash_core::estate::{EnvironmentId, Estate};
use goliash_shared::api::{EventType, Jump};
use goliash_shared::time::Timestamp;
use goliash_store::StoreError;
use serde::{Deserialize, Serialize};
use sqlx::AnyConnection;

use super::attempt::ChannelId;
use super::schedule::Schedule;

pub(super) struct StoredRule {
    pub id: u32,
    pub terms: Terms,
    /// The events up to here have been dealt with.
    pub position: u64,
    pub created_at: Timestamp,
}

/// Stored as JSON, so a new field needs a default. It holds ids where a thing can be renamed.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub channel: ChannelId,
    pub events: Vec<EventType>,
    pub services: Vec<String>,
    pub owners: Vec<String>,
    pub applications: Vec<String>,
    pub environments: Vec<EnvironmentId>,
    pub min_jump: Option<Jump>,
    pub schedule: Schedule,
}

impl Terms {
    /// A service may be known to the rule, or to an event, by a former name.
    pub fn takes_service(&self, estate: &Estate, name: Option<&str>) -> bool {
        let service = name.and_then(|name| estate.service_id_by_any_name(name));
        let is_it = |name: &String| service.is_some() && estate.service_id_by_any_name(name) == service;
        self.services.is_empty() || self.services.iter().any(is_it)
    }
}

impl StoredRule {
    pub async fn all(connection: &mut AnyConnection) -> Result<Vec<Self>, StoreError> {
        let query = "SELECT id, terms, position, created_at FROM notification_rules WHERE deleted_at IS NULL ORDER BY id";
        let rule = |(id, terms, position, created_at): (i64, String, i64, i64)| {
            let (terms, created_at) = (serde_json::from_str(&terms)?, Timestamp::from_micros(created_at));
            Ok(Self { id: id as u32, terms, position: position.cast_unsigned(), created_at })
        };
        sqlx::query_as(query).fetch_all(connection).await?.into_iter().map(rule).collect()
    }
}
