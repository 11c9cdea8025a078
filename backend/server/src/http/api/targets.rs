//! Targets.

use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use goliash_core::decide::names;
use goliash_core::decide::targets::{self, Defined};
use goliash_core::log::event::Event;
use goliash_core::refusal::Refusal;
use goliash_core::state::{Row, WorkspaceState, target_settings};
use goliash_core::views::{self, configuration};
use goliash_shared::api::{NewTarget, Target, TargetChange, TargetWorkload};
use goliash_shared::settings::{Secrets, TargetSettings};
use uuid::Uuid;

use super::{Created, Who, created};
use crate::app::App;
use crate::audit;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};
use crate::target_secrets;

pub async fn list(app: Shared) -> Answer<Json<Vec<Target>>> {
    app.read(|view| Json(configuration::targets(view))).await
}

pub async fn one(app: Shared, Named(name): Named) -> Answer<Json<Target>> {
    app.read(move |view| Ok(Json(configuration::target(view, names::target(view.estate, &name)?)))).await?
}

pub async fn workloads(app: Shared, Named(name): Named) -> Answer<Json<Vec<TargetWorkload>>> {
    app.read_board(move |view, board| {
        Ok(Json(views::workloads::of_target(view, board, names::target(view.estate, &name)?)))
    })
    .await?
}

pub async fn settings(app: Shared, Named(name): Named) -> Answer<Json<TargetSettings>> {
    let reader = Arc::clone(&app);
    app.read(move |view| {
        let id = names::target(view.estate, &name)?;
        let settings = target_settings(view.estate, view.latest, id);
        // Without the key the masks stay, so that an admin can still open the form and enter the secrets again.
        let whole = target_secrets::whole(&reader, view.latest, id);
        Ok(Json(Secrets::of(whole.as_ref().unwrap_or(&settings)).put_into(settings)))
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
    let decide =
        |state: &WorkspaceState| targets::change(state, names::target(&state.estate, &name)?, change);
    define(&app, &who.actor, decide).await.map(Json)
}

pub async fn delete(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    let mut write = app.store.write().await?;
    let id = names::target(&app.store.state().estate, &name)?;
    write.append(&who.actor, [Event::TargetDeleted { id }]);
    // Its past needs neither, and both can hold secrets.
    write.put(id, Row::Settings(Box::default()));
    write.set_labels(id, &[]).await?;
    write.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(super) async fn define(
    app: &Arc<App>,
    actor: &str,
    decide: impl FnOnce(&WorkspaceState) -> Result<Defined, Refusal>,
) -> Answer<Target> {
    let mut write = app.store.write().await?;
    let Defined { id, events, settings, differs_besides_settings } = decide(&app.store.state())?;
    let row = target_secrets::row(app, &app.store.state(), id, settings)?;
    let resealed = row.as_ref().and_then(|row| with_new_secrets(&app.store.state(), id, row));
    if let Some(name) = resealed {
        // The event holds only masks, which are the same before and after.
        let detail = Some("their values are not recorded".to_owned());
        audit::note_with(&mut write, actor, "changed the secrets of the target", &name, detail).await?;
    }
    if differs_besides_settings || row.is_some() {
        write.append(actor, events);
    }
    if let Some(row) = row {
        write.put(id, row);
    }
    write.commit().await?;
    app.read(move |view| configuration::target(view, id)).await
}

/// The target's name, if `row` replaces its sealed secrets.
fn with_new_secrets(state: &WorkspaceState, id: Uuid, row: &Row) -> Option<String> {
    let Row::SealedSettings { secrets, .. } = row else { return None };
    (state.latest.sealed.get(&id)? != secrets).then(|| state.estate.targets[&id].name.clone())
}
