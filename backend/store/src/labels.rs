//! Each target's latest full labels. They may hold secrets, so they are overwritten rather than logged,
//! and only a rule preview reads them.

use std::collections::HashMap;

use goliash_core::state::TargetLabels;
use uuid::Uuid;

use super::{Store, StoreError, Write};

impl Write<'_> {
    pub async fn set_labels(&mut self, target: Uuid, labels: &TargetLabels) -> Result<(), StoreError> {
        sqlx::query(
            "INSERT INTO target_labels (target_id, body) VALUES ($1, $2)
             ON CONFLICT (target_id) DO UPDATE SET body = excluded.body",
        )
        .bind(target.to_string())
        .bind(serde_json::to_string(labels)?)
        .execute(self.connection())
        .await?;
        Ok(())
    }
}

impl Store {
    /// By target id.
    pub async fn labels(&self) -> Result<HashMap<String, TargetLabels>, StoreError> {
        let rows: Vec<(String, String)> = sqlx::query_as("SELECT target_id, body FROM target_labels")
            .fetch_all(&self.database.pool)
            .await?;
        rows.into_iter().map(|(target, body)| Ok((target, serde_json::from_str(&body)?))).collect()
    }
}
