//! The inbox and the mapping rules.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use goliash_core::decide;
use goliash_core::log::event::Event;
use goliash_core::refusal::Refusal;
use goliash_core::state::EstateAt;
use goliash_core::views::{self};
use goliash_shared::api::{InboxAction, InboxGroup, NewRule, Rule, RuleMatch};

use super::{Created, Who, created};
use crate::app::App;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn inbox(app: Shared) -> Answer<Json<Vec<InboxGroup>>> {
    app.read(|view| Json(views::inbox::groups(view))).await
}

pub async fn clear_inbox(
    app: Shared,
    who: Who,
    Payload(actions): Payload<Vec<InboxAction>>,
) -> Answer<Json<Vec<Rule>>> {
    let decide =
        |view: &EstateAt<'_>| decide::rules::clear_inbox(view.estate, &views::inbox::groups(view), &actions);
    add_rules(&app, &who.actor, decide).await.map(Json)
}

pub async fn rules(app: Shared) -> Answer<Json<Vec<Rule>>> {
    app.read(|view| Json(views::rules::list(view))).await
}

pub async fn create_rule(app: Shared, who: Who, Payload(request): Payload<NewRule>) -> Answer<Created<Rule>> {
    let mut added = add_rules(&app, &who.actor, |view| decide::rules::create(view.estate, &request)).await?;
    Ok(created(
        added.pop().ok_or_else(|| Refusal::conflict("someone deleted the rule as soon as it was added"))?,
    ))
}

pub async fn delete_rule(app: Shared, who: Who, Named(id): Named) -> Answer<StatusCode> {
    let id = id.trim().parse().map_err(|_| Refusal::no_such("rule", &id))?;
    app.command(&who.actor, |view| decide::rules::delete(view.estate, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn preview(app: Shared, Payload(request): Payload<NewRule>) -> Answer<Json<Vec<RuleMatch>>> {
    let labels = app.store.labels().await?;
    app.read(move |view| {
        Ok(Json(views::rules::preview(view, &decide::rules::draft(view.estate, &request)?, &labels)))
    })
    .await?
}

async fn add_rules(
    app: &Arc<App>,
    actor: &str,
    decide: impl FnOnce(&EstateAt<'_>) -> Result<Vec<Event>, Refusal>,
) -> Answer<Vec<Rule>> {
    let mut ids = Vec::new();
    let id = |event: &Event| if let Event::RuleAdded { id, .. } = event { Some(*id) } else { None };
    app.command(actor, |view| decide(view).inspect(|events| ids.extend(events.iter().filter_map(id))))
        .await?;
    app.read(move |view| views::rules::list(view).into_iter().filter(|rule| ids.contains(&rule.id)).collect())
        .await
}
