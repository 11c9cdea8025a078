//! Creating, changing and deleting notification rules.

use std::sync::Arc;

use goliash_core::decide::names;
use goliash_core::estate::{Estate, same_name};
use goliash_core::etag;
use goliash_core::refusal::Refusal;
use goliash_shared::api::{EventType, NotificationRule, NotificationRuleChange};
use goliash_store::Write;
use sqlx::AnyConnection;

use super::stored_channel::StoredChannel;
use super::stored_rule::{StoredRule, Terms};
use super::trail::rule_facts;
use super::{enqueue, warnings};
use crate::app::App;
use crate::audit;
use crate::audit::facts::{differences, listed};
use crate::failure::Failure;

const MAX_FILTER_NAMES: usize = 1000;

impl Terms {
    fn apply(&mut self, estate: &Estate, change: &NotificationRuleChange) -> Result<(), Refusal> {
        if let Some(events) = &change.events {
            self.events = EventType::ALL.iter().copied().filter(|kind| events.contains(kind)).collect();
        }
        // These need not exist yet: a rule may be there before the first snapshot.
        for (field, typed, own) in [
            ("services", &change.services, &mut self.services),
            ("owners", &change.owners, &mut self.owners),
            ("applications", &change.applications, &mut self.applications),
        ] {
            if let Some(typed) = typed {
                *own = distinct_names(field, typed)?;
            }
        }
        if let Some(typed) = &change.environments {
            let typed = distinct_names("environments", typed)?;
            let ids: Result<_, _> = typed.iter().map(|name| names::environment(estate, name)).collect();
            self.environments = ids.map_err(|refusal| refusal.in_field("environments"))?;
        }
        self.min_jump = change.min_jump.unwrap_or(self.min_jump);
        self.schedule.apply(change)
    }
}

pub async fn list(app: &Arc<App>) -> Result<Vec<NotificationRule>, Failure> {
    let (rules, channels) = {
        let connection = &mut *app.store.database.pool.acquire().await?;
        (StoredRule::all(connection).await?, StoredChannel::all(connection).await?)
    };
    let board = app.current_board().await?;
    let state = app.store.state();
    let shown = |StoredRule { id, terms, created_at, .. }| {
        let environments = terms.environments.iter().map(|id| state.estate.config.environment_name(*id));
        Some(NotificationRule {
            etag: etag::of(&terms),
            id,
            channel: channels.iter().find(|channel| channel.id == terms.channel)?.name.clone(),
            warnings: warnings::of_rule(&terms, &state.estate, &board),
            events: terms.events,
            services: terms.services,
            owners: terms.owners,
            applications: terms.applications,
            environments: environments.map(str::to_owned).collect(),
            min_jump: terms.min_jump,
            next_digest_at: terms.schedule.next_after(app.now()),
            mode: terms.schedule.mode,
            hour: terms.schedule.hour,
            weekday: terms.schedule.weekday,
            time_zone: terms.schedule.time_zone,
            created_at,
        })
    };
    Ok(rules.into_iter().filter_map(shown).collect())
}

pub async fn one(app: &Arc<App>, id: &str) -> Result<NotificationRule, Failure> {
    let found = list(app).await?.into_iter().find(|rule| id.trim().parse() == Ok(rule.id));
    Ok(found.ok_or_else(|| Refusal::no_such("notification rule", id))?)
}

pub async fn create(
    app: &Arc<App>,
    actor: &str,
    new: &NotificationRuleChange,
) -> Result<NotificationRule, Failure> {
    if new.channel.is_none() {
        return Err(Refusal::invalid("channel", "it is required").into());
    }
    let mut write = app.store.write().await?;
    let terms = changed(app, &mut write, None, new).await?;
    let next = sqlx::query_scalar("SELECT COALESCE(MAX(id), 0) + 1 FROM notification_rules");
    let id: i64 = next.fetch_one(write.connection()).await?;
    let position = app.store.state().estate.link.position;
    sqlx::query("INSERT INTO notification_rules (id, terms, position, created_at) VALUES ($1, $2, $3, $4)")
        .bind(id)
        .bind(serde_json::json!(terms).to_string())
        .bind(position.cast_signed())
        .bind(write.now().micros())
        .execute(write.connection())
        .await?;
    note(app, &mut write, actor, "created the notification rule", id, None, &terms).await?;
    write.commit().await?;
    one(app, &id.to_string()).await
}

pub async fn change(
    app: &Arc<App>,
    actor: &str,
    id: &str,
    change: &NotificationRuleChange,
) -> Result<NotificationRule, Failure> {
    let mut write = app.store.write().await?;
    let rule = numbered(write.connection(), id).await?;
    etag::check(change.etag.as_deref(), &etag::of(&rule.terms))?;
    let terms = changed(app, &mut write, Some(&rule), change).await?;
    if terms != rule.terms {
        // What has happened so far is judged by the terms that held when it did.
        enqueue::queue(app, &mut write).await?;
        super::told_changes::restart(write.connection(), rule.id, app.now()).await?;
        sqlx::query("UPDATE notification_rules SET terms = $1 WHERE id = $2")
            .bind(serde_json::json!(terms).to_string())
            .bind(i64::from(rule.id))
            .execute(write.connection())
            .await?;
        note(
            app,
            &mut write,
            actor,
            "changed the notification rule",
            rule.id.into(),
            Some(&rule.terms),
            &terms,
        )
        .await?;
    }
    write.commit().await?;
    one(app, id).await
}

pub async fn delete(app: &App, actor: &str, id: &str) -> Result<(), Failure> {
    let mut write = app.store.write().await?;
    let rule = numbered(write.connection(), id).await?;
    let delete = sqlx::query("UPDATE notification_rules SET deleted_at = $1 WHERE id = $2");
    delete.bind(write.now().micros()).bind(i64::from(rule.id)).execute(write.connection()).await?;
    enqueue::take_gathered(write.connection(), rule.id).await?;
    note(app, &mut write, actor, "deleted the notification rule", rule.id.into(), None, &rule.terms).await?;
    Ok(write.commit().await?)
}

async fn numbered(connection: &mut AnyConnection, id: &str) -> Result<StoredRule, Failure> {
    let found = StoredRule::all(connection).await?.into_iter().find(|rule| id.trim().parse() == Ok(rule.id));
    Ok(found.ok_or_else(|| Refusal::no_such("notification rule", id))?)
}

/// The terms of `rule`, or of a new one, with `change` made.
async fn changed(
    app: &App,
    write: &mut Write<'_>,
    rule: Option<&StoredRule>,
    change: &NotificationRuleChange,
) -> Result<Terms, Failure> {
    let mut terms = rule.map(|rule| rule.terms.clone()).unwrap_or_default();
    if let Some(name) = &change.channel {
        terms.channel = match StoredChannel::named(write.connection(), name).await {
            Err(Failure::Refused(refusal)) => return Err(refusal.in_field("channel").into()),
            found => found?.id,
        };
    }
    terms.apply(&app.store.state().estate, change)?;
    let others = StoredRule::all(write.connection()).await?;
    match others.iter().find(|other| other.terms == terms && rule.is_none_or(|own| own.id != other.id)) {
        Some(twin) => {
            Err(Refusal::conflict(format!("notification rule {} says just the same", twin.id)).into())
        }
        None => Ok(terms),
    }
}

/// With `before` it tells what changed, and otherwise all the terms.
async fn note(
    app: &App,
    write: &mut Write<'_>,
    actor: &str,
    action: &str,
    id: i64,
    before: Option<&Terms>,
    terms: &Terms,
) -> Result<(), Failure> {
    let channels = StoredChannel::all(write.connection()).await?;
    let channel = channels.iter().find(|channel| channel.id == terms.channel);
    let subject = format!("{id} for {}", channel.map_or("", |channel| &channel.name));
    let values = |terms| rule_facts(terms, &channels, &app.store.state().estate);
    let detail = match before {
        Some(before) => differences(values(before), values(terms)),
        None => listed(values(terms)),
    };
    audit::note_with(write, actor, action, &subject, Some(detail)).await
}

fn distinct_names(field: &str, typed: &[String]) -> Result<Vec<String>, Refusal> {
    if typed.len() > MAX_FILTER_NAMES {
        return Err(Refusal::invalid(field, format!("it is over the limit of {MAX_FILTER_NAMES} names")));
    }
    let mut kept: Vec<String> = Vec::new();
    for name in typed {
        let name = names::optional(field, name)?;
        kept.extend(name.filter(|name| !kept.iter().any(|known| same_name(known, name))));
    }
    Ok(kept)
}
