//! The lease that picks one of the servers on a database to run background work.

use goliash_shared::time::Span;
use uuid::Uuid;

use super::{Store, StoreError};

/// One server's claim to lead.
pub struct Lease {
    holder: String,
}

impl Default for Lease {
    fn default() -> Self {
        Self { holder: Uuid::now_v7().to_string() }
    }
}

impl Lease {
    /// How long a dead leader keeps the others waiting.
    pub const TERM: Span = Span::seconds(10);
    /// A lease that ends later than this was taken by a clock that was ahead.
    const LONGEST: Span = Span::seconds(20);

    /// Takes or extends the lease, and says whether this server holds it.
    pub async fn renew(&self, store: &Store) -> Result<bool, StoreError> {
        let now = store.clock.now();
        let renewed = sqlx::query(
            "UPDATE leader SET holder = $1, expires_at = $2 WHERE holder = $1 OR expires_at NOT BETWEEN $3 AND $4",
        )
        .bind(&self.holder)
        .bind((now + Self::TERM).micros())
        .bind(now.micros())
        .bind((now + Self::LONGEST).micros())
        .execute(&store.database.pool)
        .await?;
        Ok(renewed.rows_affected() == 1)
    }

    /// Whether any server leads now.
    pub async fn is_held(store: &Store) -> Result<bool, StoreError> {
        let end: i64 =
            sqlx::query_scalar("SELECT expires_at FROM leader").fetch_one(&store.database.pool).await?;
        let now = store.clock.now();
        Ok((now.micros()..=(now + Self::LONGEST).micros()).contains(&end))
    }

    pub async fn release(&self, store: &Store) -> Result<(), StoreError> {
        let release =
            sqlx::query("UPDATE leader SET holder = '', expires_at = 0 WHERE holder = $1").bind(&self.holder);
        release.execute(&store.database.pool).await?;
        Ok(())
    }
}
