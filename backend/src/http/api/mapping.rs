//! The inbox and the mapping rules.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use goliash_shared::api::{InboxAction, InboxGroup, NewRule, Rule, RuleMatch};

use super::{Created, Who, created};
use crate::app::App;
use crate::decide;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};
use crate::log::event::Event;
use crate::refusal::Refusal;
use crate::views::{self, Lens};

pub async fn inbox(app: Shared) -> Answer<Json<Vec<InboxGroup>>> {
    app.read(|lens| Json(views::inbox::groups(lens))).await
}

pub async fn clear_inbox(
    app: Shared,
    who: Who,
    Payload(actions): Payload<Vec<InboxAction>>,
) -> Answer<Json<Vec<Rule>>> {
    let decide =
        |lens: &Lens<'_>| decide::rules::clear_inbox(lens.estate, &views::inbox::groups(lens), &actions);
    add_rules(&app, &who.actor, decide).await.map(Json)
}

pub async fn rules(app: Shared) -> Answer<Json<Vec<Rule>>> {
    app.read(|lens| Json(views::rules::list(lens))).await
}

pub async fn create_rule(app: Shared, who: Who, Payload(request): Payload<NewRule>) -> Answer<Created<Rule>> {
    let mut added = add_rules(&app, &who.actor, |lens| decide::rules::create(lens.estate, &request)).await?;
    Ok(created(
        added.pop().ok_or_else(|| Refusal::conflict("someone deleted the rule as soon as it was added"))?,
    ))
}

pub async fn delete_rule(app: Shared, who: Who, Named(id): Named) -> Answer<StatusCode> {
    let id = id.trim().parse().map_err(|_| Refusal::no_such("rule", &id))?;
    app.command(&who.actor, |lens| decide::rules::delete(lens.estate, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn preview(app: Shared, Payload(request): Payload<NewRule>) -> Answer<Json<Vec<RuleMatch>>> {
    let labels = app.store.labels().await?;
    app.read(move |lens| {
        Ok(Json(views::rules::preview(lens, &decide::rules::draft(lens.estate, &request)?, &labels)))
    })
    .await?
}

async fn add_rules(
    app: &Arc<App>,
    actor: &str,
    decide: impl FnOnce(&Lens<'_>) -> Result<Vec<Event>, Refusal>,
) -> Answer<Vec<Rule>> {
    let mut ids = Vec::new();
    let id = |event: &Event| if let Event::RuleAdded { id, .. } = event { Some(*id) } else { None };
    app.command(actor, |lens| decide(lens).inspect(|events| ids.extend(events.iter().filter_map(id))))
        .await?;
    app.read(move |lens| views::rules::list(lens).into_iter().filter(|rule| ids.contains(&rule.id)).collect())
        .await
}
