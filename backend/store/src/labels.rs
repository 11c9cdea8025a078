//! Each target's latest full labels. They may hold secrets, so they are overwritten rather than logged,
//! and only a rule preview reads them.

use std::collections::HashMap;

use futures::TryStreamExt;
use goliash_core::state::TargetLabels;
use uuid::Uuid;

use super::{Store, StoreError, Write};

/// A row is copied several times on its way to the disk, so a large target's labels go into many. The first has the
/// target's id, and the others `id/1` and so on.
const BYTES_PER_ROW: usize = 1 << 20;

impl Write<'_> {
    /// `labels` are by the collector's workload id.
    pub async fn set_labels(
        &mut self,
        target: Uuid,
        labels: &[(&str, &[(String, String)])],
    ) -> Result<(), StoreError> {
        let delete = sqlx::query("DELETE FROM target_labels WHERE target_id LIKE $1");
        delete.bind(format!("{target}%")).execute(self.connection()).await?;
        let (mut rest, mut id) = (labels, target.to_string());
        for number in 1.. {
            let mut bytes = 0;
            let fitting = rest.iter().take_while(|(workload, labels)| {
                let has_room = bytes < BYTES_PER_ROW;
                bytes +=
                    workload.len() + labels.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>();
                has_room
            });
            let row: HashMap<_, _> = fitting.copied().collect();
            if row.is_empty() {
                break;
            }
            let insert = sqlx::query("INSERT INTO target_labels (target_id, body) VALUES ($1, $2)");
            insert.bind(id).bind(serde_json::to_string(&row)?).execute(self.connection()).await?;
            (rest, id) = (&rest[row.len()..], format!("{target}/{number}"));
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
