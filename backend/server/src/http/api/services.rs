//! Services.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use goliash_core::decide::{self, names};
use goliash_core::views::{lanes, services};
use goliash_shared::api::{Lanes, NewService, Service, ServiceChange};

use super::{Created, Who, created};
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
    app.read_board(move |view, board| {
        Ok(Json(lanes::of_service(view, board, names::service(view.estate, &name)?, horizon)))
    })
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
    app.command(&who.actor, |view| decide::services::change(view.estate, &name, &change)).await?;
    one(app, Named(name)).await
}

pub async fn delete(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |view| decide::services::delete(view.estate, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}
