//! The inbox and the mapping rules.

use std::collections::HashSet;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use goliash_core::decide;
use goliash_core::log::event::Event;
use goliash_core::log::mapping::MappingEvent;
use goliash_core::refusal::Refusal;
use goliash_core::state::EstateAt;
use goliash_core::views::{self};
use goliash_shared::api::{
    InboxAction, InboxEffect, InboxGroup, InboxUndo, InboxUndone, NewRule, Rule, RuleMatch,
};

use super::{Created, Who, created};
use crate::access::locks::{self, Lock};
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
    add_rules(&app, &who.actor, |view| decide::inbox::apply(view.estate, &actions)).await.map(Json)
}

pub async fn preview_inbox(
    app: Shared,
    Payload(actions): Payload<Vec<InboxAction>>,
) -> Answer<Json<Vec<InboxEffect>>> {
    app.read(move |view| {
        Ok(Json(views::rules::inbox_effects(view.estate, &decide::inbox::plan(view.estate, &actions)?)))
    })
    .await?
}

pub async fn undo_inbox(
    app: Shared,
    who: Who,
    Payload(InboxUndo { rules }): Payload<InboxUndo>,
) -> Answer<Json<InboxUndone>> {
    locks::refuse_any_held(&app.store, rules.iter().map(|id| Lock::new("DELETE", &format!("rules/{id}"))))
        .await?;
    let mut undone = InboxUndone { rules: 0, services: Vec::new() };
    let note = |event: &Event| match event {
        Event::Mapping(MappingEvent::RulesUndone { ids }) => undone.rules = ids.len(),
        Event::ServiceDeleted { service } => undone.services.push(service.clone()),
        _ => {}
    };
    app.command(&who.actor, |view| {
        decide::inbox::undo(view.estate, &rules, view.now).inspect(|events| events.iter().for_each(note))
    })
    .await?;
    Ok(Json(undone))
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
    let draft = app.read(move |view| {
        let rule = decide::rules::draft(view.estate, &request)?;
        let keys = view.estate.config.read_label_keys().into_iter().chain(rule.label_key());
        let keys: Vec<String> = keys.map(str::to_owned).collect();
        Ok::<_, Refusal>((rule, keys))
    });
    let (rule, keys) = draft.await??;
    let labels = app.store.labels(&keys).await?;
    app.read(move |view| Json(views::rules::preview(view, &rule, &labels))).await
}

async fn add_rules(
    app: &Arc<App>,
    actor: &str,
    decide: impl FnOnce(&EstateAt<'_>) -> Result<Vec<Event>, Refusal>,
) -> Answer<Vec<Rule>> {
    let mut ids = HashSet::new();
    let id = |event: &Event| {
        if let Event::Mapping(MappingEvent::RuleAdded { id, .. }) = event { Some(*id) } else { None }
    };
    app.command(actor, |view| decide(view).inspect(|events| ids.extend(events.iter().filter_map(id))))
        .await?;
    app.read(move |view| views::rules::list(view).into_iter().filter(|rule| ids.contains(&rule.id)).collect())
        .await
}
