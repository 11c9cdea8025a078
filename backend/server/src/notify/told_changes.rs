//! Which entries of Updates a rule's digests have told.
//!
//! A sidecar, a chart or a platform falls behind with no event in the history. So at each of its hours a rule
//! compares the open entries with those that it told before.

use std::collections::BTreeMap;

use goliash_core::estate::CLOCK_TOLERANCE;
use goliash_shared::api::Change;
use goliash_shared::time::Timestamp;
use goliash_store::StoreError;
use sqlx::AnyConnection;

use super::stored_rule::StoredRule;

/// The rules whose hour has come since they last looked, each with that hour.
pub(super) async fn due(
    connection: &mut AnyConnection,
    rules: &[StoredRule],
    now: Timestamp,
) -> Result<BTreeMap<u32, Timestamp>, StoreError> {
    let query = sqlx::query_as::<_, (i64, i64)>("SELECT rule_id, looked_at FROM notification_changes");
    let looks: BTreeMap<i64, i64> = query.fetch_all(connection).await?.into_iter().collect();
    let hour = |rule: &StoredRule| {
        let since = looks.get(&i64::from(rule.id)).map_or(rule.created_at, |at| Timestamp::from_micros(*at));
        let next = rule.terms.schedule.next_after(since)?;
        // A look that a wrong clock dated must not hold the next one back.
        let hour = if since > now + CLOCK_TOLERANCE { now } else { next };
        (hour <= now).then_some((rule.id, hour))
    };
    Ok(rules.iter().filter_map(hour).collect())
}

/// Those of `open` that are new to the rule, or have another version or urgency. They then count as told.
pub(super) async fn take_untold<'a>(
    connection: &mut AnyConnection,
    rule: u32,
    mut open: Vec<&'a Change>,
    now: Timestamp,
) -> Result<Vec<&'a Change>, StoreError> {
    let query = sqlx::query_scalar("SELECT told FROM notification_changes WHERE rule_id = $1");
    let before: Option<String> = query.bind(i64::from(rule)).fetch_optional(&mut *connection).await?;
    let before: BTreeMap<String, String> = serde_json::from_str(before.as_deref().unwrap_or("{}"))?;
    let told: BTreeMap<&str, String> =
        open.iter().map(|one| (one.id.as_str(), format!("{} {}", one.urgency, one.newest()))).collect();
    sqlx::query(
        "INSERT INTO notification_changes (rule_id, looked_at, told) VALUES ($1, $2, $3)
         ON CONFLICT (rule_id) DO UPDATE SET looked_at = excluded.looked_at, told = excluded.told",
    )
    .bind(i64::from(rule))
    .bind(now.micros())
    .bind(serde_json::to_string(&told)?)
    .execute(connection)
    .await?;
    open.retain(|one| before.get(&one.id) != told.get(one.id.as_str()));
    Ok(open)
}

/// After a change of its schedule, a rule waits for its next hour.
pub(super) async fn restart(
    connection: &mut AnyConnection,
    rule: u32,
    now: Timestamp,
) -> Result<(), StoreError> {
    let query = sqlx::query(
        "INSERT INTO notification_changes (rule_id, looked_at, told) VALUES ($1, $2, '{}')
         ON CONFLICT (rule_id) DO UPDATE SET looked_at = excluded.looked_at",
    );
    query.bind(i64::from(rule)).bind(now.micros()).execute(connection).await?;
    Ok(())
}
