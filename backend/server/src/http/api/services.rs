//! Services.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use goliash_core::decide::{self, names};
use goliash_core::views::{lanes, services};
use goliash_shared::api::{Lanes, NewService, Service, ServiceChange, ServiceMerge};

use super::{Created, Who, created};
use crate::access::locks::Lock;
use crate::address::item;
use crate::app::App;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn list(State(app): Shared) -> Answer<Json<Vec<Service>>> {
    app.read_board(|view, board| Json(services::list(view, board))).await
}

pub async fn one(State(app): Shared, Named(name): Named) -> Answer<Json<Service>> {
    app.read_board(move |view, board| {
        Ok(Json(services::one(view, board, names::service(view.estate, &name)?)))
    })
    .await?
}

pub async fn lanes(State(app): Shared, Named(name): Named) -> Answer<Json<Lanes>> {
    let horizon = app.horizon();
    app.read(move |view| Ok(Json(lanes::of_service(view, names::service(view.estate, &name)?, horizon))))
        .await?
}

pub async fn create(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewService>,
) -> Answer<Created<Service>> {
    app.command(&who.actor, |view| decide::services::create(view.estate, &request.name)).await?;
    Ok(created(one(app, Named(request.name)).await?.0))
}

pub async fn change(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(change): Payload<ServiceChange>,
) -> Answer<Json<Service>> {
    if change.name.is_some() {
        keep_declared_name(&app, &name).await?;
    }
    app.command(&who.actor, |view| decide::services::change(view.estate, &name, &change)).await?;
    one(app, Named(change.name.unwrap_or(name))).await
}

pub async fn merge(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(ServiceMerge { into }): Payload<ServiceMerge>,
) -> Answer<Json<Service>> {
    keep_declared_name(&app, &name).await?;
    app.command(&who.actor, |view| decide::services::merge(view.estate, &name, &into)).await?;
    one(app, Named(into)).await
}

/// The bootstrap file would bring a service that it names back at the next start.
async fn keep_declared_name(app: &App, name: &str) -> Answer<()> {
    Lock::new("DELETE", &item("services", name)).refuse_if_held(&app.store).await
}

pub async fn delete(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |view| decide::services::delete(view.estate, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}
