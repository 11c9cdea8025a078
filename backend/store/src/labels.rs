//! Each target's latest full labels. They may hold secrets, so they are overwritten rather than logged,
//! and only a rule preview reads them.

use std::collections::{BTreeMap, HashMap, HashSet};

use futures::TryStreamExt;
use goliash_core::state::TargetLabels;
use uuid::Uuid;
use xxhash_rust::xxh3::xxh3_64;

use super::{Store, StoreError, Write};

/// A row ends after one workload in so many, chosen by its id. A change then rewrites one row, and moves no other.
const WORKLOADS_PER_ROW: u64 = 8;

impl Write<'_> {
    /// `labels` are by the collector's workload id, and sorted. Each row is named by its target and its content.
    pub async fn set_labels(
        &mut self,
        target: Uuid,
        labels: &[(&str, &[(String, String)])],
    ) -> Result<(), StoreError> {
        let query = sqlx::query_scalar("SELECT target_id FROM target_labels WHERE target_id LIKE $1");
        let stored: Vec<String> = query.bind(format!("{target}%")).fetch_all(self.connection()).await?;
        let mut outdated = HashSet::<String>::from_iter(stored);
        for row in labels.split_inclusive(|(id, _)| xxh3_64(id.as_bytes()).is_multiple_of(WORKLOADS_PER_ROW))
        {
            let body = serde_json::to_string(&BTreeMap::from_iter(row.iter().copied()))?;
            let id = format!("{target}/{:016x}", xxh3_64(body.as_bytes()));
            if !outdated.remove(&id) {
                let insert = sqlx::query("INSERT INTO target_labels (target_id, body) VALUES ($1, $2)");
                insert.bind(id).bind(body).execute(self.connection()).await?;
            }
        }
        for id in outdated {
            sqlx::query("DELETE FROM target_labels WHERE target_id = $1")
                .bind(id)
                .execute(self.connection())
                .await?;
        }
        Ok(())
    }
}

impl Store {
    /// By target id, and only those with one of `keys`.
    pub async fn labels(&self, keys: &[String]) -> Result<HashMap<String, TargetLabels>, StoreError> {
        let mut all: HashMap<String, TargetLabels> = HashMap::new();
        let query = sqlx::query_as::<_, (String, String)>("SELECT target_id, body FROM target_labels");
        let mut rows = query.fetch(&self.database.pool);
        while let Some((id, body)) = rows.try_next().await? {
            let mut row: TargetLabels = serde_json::from_str(&body)?;
            for labels in row.values_mut() {
                labels.retain(|(key, _)| keys.iter().any(|wanted| wanted.eq_ignore_ascii_case(key)));
                labels.shrink_to_fit();
            }
            all.entry(id.split_once('/').map_or(&*id, |(target, _)| target).to_owned())
                .or_default()
                .extend(row);
        }
        Ok(all)
    }
}
