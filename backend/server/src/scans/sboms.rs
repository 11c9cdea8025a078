//! The table of SBOMs, which are too large for the log.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use goliash_core::scans::queue::Queue;
use goliash_store::Write;
use sha2::{Digest, Sha256};

use crate::app::App;
use crate::failure::Failure;
use crate::threads::blocking;

pub struct Packed {
    pub hash: String,
    body: Vec<u8>,
}

impl Packed {
    pub fn of(sbom: &str) -> Self {
        let mut body = Vec::new();
        GzEncoder::new(sbom.as_bytes(), Compression::default())
            .read_to_end(&mut body)
            .expect("memory can be read");
        Self { hash: hex::encode(Sha256::digest(sbom)), body }
    }

    pub async fn save(self, write: &mut Write<'_>) -> sqlx::Result<()> {
        let insert = "INSERT INTO sboms (hash, body) VALUES ($1, $2) ON CONFLICT (hash) DO UPDATE SET body = excluded.body";
        sqlx::query(insert).bind(self.hash).bind(self.body).execute(write.connection()).await.map(drop)
    }
}

/// None if it is missing, as after an import of the log alone, or is not what the log says.
pub async fn load(app: &App, hash: String) -> Result<Option<String>, Failure> {
    let query = sqlx::query_scalar("SELECT body FROM sboms WHERE hash = $1").bind(&hash);
    let body: Option<Vec<u8>> = query.fetch_optional(&app.store.database.pool).await?;
    let unpack = move || {
        io::read_to_string(GzDecoder::new(&*body?))
            .ok()
            .filter(|text| hex::encode(Sha256::digest(text)) == hash)
    };
    blocking(unpack).await
}

/// Deletes those that were replaced, and those of images that have left the retention.
pub async fn prune(app: &Arc<App>) -> Result<(), Failure> {
    // Listed first, so that one which is stored meanwhile is not among them.
    let stored: Vec<String> =
        sqlx::query_scalar("SELECT hash FROM sboms").fetch_all(&app.store.database.pool).await?;
    if stored.is_empty() {
        return Ok(());
    }
    let horizon = app.horizon();
    let wanted = app.read(move |view| {
        let queue = Queue::of(view.estate, view.now, horizon);
        let records = queue.0.iter().flat_map(|one| view.estate.scans.of_image(&one.digest));
        records.filter_map(|(_, record)| record.sbom_hash.clone()).collect::<BTreeSet<String>>()
    });
    let wanted = wanted.await?;
    for hash in stored.into_iter().filter(|hash| !wanted.contains(hash)) {
        sqlx::query("DELETE FROM sboms WHERE hash = $1").bind(hash).execute(&app.store.database.pool).await?;
    }
    Ok(())
}
