//! The audit trail: who changed what.
//!
//! It merges two sources. Changes to the estate are the log's events that neither the server nor an agent
//! caused. Changes to people, tokens and channels hold personal data, so they are notes in an ordinary table.

pub(crate) mod facts;
mod incidents;
mod narrator;
mod service_settings;
mod told;
mod trail;

pub use trail::{csv, read};

use goliash_store::{Store, Write};

use crate::failure::Failure;

/// The actor of a role that the identity provider's groups changed.
pub const PROVIDER: &str = "oidc";

/// Puts a change on the trail, as part of the transaction that makes it. `action` is words that `subject`
/// completes, such as `created the channel`. Neither may hold a secret.
pub async fn note(write: &mut Write<'_>, actor: &str, action: &str, subject: &str) -> Result<(), Failure> {
    note_with(write, actor, action, subject, None).await
}

/// For an action that has no transaction of its own.
pub async fn note_alone(store: &Store, actor: &str, action: &str, subject: &str) -> Result<(), Failure> {
    let mut write = store.write().await?;
    note(&mut write, actor, action, subject).await?;
    Ok(write.commit().await?)
}

pub async fn note_with(
    write: &mut Write<'_>,
    actor: &str,
    action: &str,
    subject: &str,
    detail: Option<String>,
) -> Result<(), Failure> {
    sqlx::query(
        "INSERT INTO audit_notes (serial, after_position, recorded_at, actor, action, subject, detail)
         SELECT (SELECT COALESCE(MAX(serial), 0) + 1 FROM audit_notes), position, $1, $2, $3, $4, $5 FROM log_head",
    )
    .bind(write.now().micros())
    .bind(actor)
    .bind(action)
    .bind(subject)
    .bind(detail)
    .execute(write.connection())
    .await?;
    Ok(())
}
