//! Targets.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use goliash_shared::api::{NewTarget, Target, TargetChange, TargetWorkload};
use goliash_shared::settings::TargetSettings;
use uuid::Uuid;

use super::{Created, Who, created};
use crate::app::App;
use crate::decide::names;
use crate::decide::targets::{self, Defined};
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};
use crate::log::event::Event;
use crate::refusal::Refusal;
use crate::store::{Row, State, TargetLabels};
use crate::views::{self, configuration};

pub async fn list(app: Shared) -> Answer<Json<Vec<Target>>> {
    app.read(|lens| Json(configuration::targets(lens))).await
}

pub async fn one(app: Shared, Named(name): Named) -> Answer<Json<Target>> {
    app.read(move |lens| Ok(Json(configuration::target(lens, names::target(lens.estate, &name)?)))).await?
}

pub async fn workloads(app: Shared, Named(name): Named) -> Answer<Json<Vec<TargetWorkload>>> {
    app.read(move |lens| Ok(Json(views::workloads::of_target(lens, names::target(lens.estate, &name)?))))
        .await?
}

pub async fn settings(app: Shared, Named(name): Named) -> Answer<Json<TargetSettings>> {
    app.read(move |lens| {
        let id = names::target(lens.estate, &name)?;
        Ok(Json(lens.latest.settings.get(&id).cloned().unwrap_or_default()))
    })
    .await?
}

pub async fn create(app: Shared, who: Who, Payload(request): Payload<NewTarget>) -> Answer<Created<Target>> {
    define(&app, &who.actor, |state| targets::define(state, Uuid::now_v7(), request)).await.map(created)
}

pub async fn change(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(change): Payload<TargetChange>,
) -> Answer<Json<Target>> {
    let decide = |state: &State| targets::change(state, names::target(&state.estate, &name)?, change);
    define(&app, &who.actor, decide).await.map(Json)
}

pub async fn delete(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    let mut write = app.store.write().await?;
    let id = names::target(&app.store.state().estate, &name)?;
    write.append(&who.actor, [Event::TargetDeleted { id }]);
    // Its past needs neither, and both can hold secrets.
    write.put(id, Row::Settings(Box::default()));
    write.set_labels(id, &TargetLabels::new()).await?;
    write.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn define(
    app: &Arc<App>,
    actor: &str,
    decide: impl FnOnce(&State) -> Result<Defined, Refusal>,
) -> Answer<Target> {
    let mut write = app.store.write().await?;
    let Defined { id, definition, settings } = decide(&app.store.state())?;
    if !targets::is_so_already(&app.store.state(), id, &definition, &settings) {
        write.append(actor, [Event::TargetSet { id, definition }]);
        write.put(id, Row::Settings(Box::new(settings)));
    }
    write.commit().await?;
    app.read(move |lens| configuration::target(lens, id)).await
}
