//! Services.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use goliash_shared::api::{Lanes, NewService, Service, ServiceChange};

use super::{Created, Who, created};
use crate::decide::{self, names};
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};
use crate::views::{lanes, services};

pub async fn list(State(app): Shared) -> Answer<Json<Vec<Service>>> {
    app.read_board(|lens, board| Json(services::list(lens, board))).await
}

pub async fn one(State(app): Shared, Named(name): Named) -> Answer<Json<Service>> {
    app.read_board(move |lens, board| {
        Ok(Json(services::one(lens, board, names::service(lens.estate, &name)?)))
    })
    .await?
}

pub async fn lanes(State(app): Shared, Named(name): Named) -> Answer<Json<Lanes>> {
    let horizon = app.horizon();
    app.read_board(move |lens, board| {
        Ok(Json(lanes::of_service(lens, board, names::service(lens.estate, &name)?, horizon)))
    })
    .await?
}

pub async fn create(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewService>,
) -> Answer<Created<Service>> {
    app.command(&who.actor, |lens| decide::services::create(lens.estate, &request.name)).await?;
    Ok(created(one(app, Named(request.name)).await?.0))
}

pub async fn change(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(change): Payload<ServiceChange>,
) -> Answer<Json<Service>> {
    app.command(&who.actor, |lens| decide::services::change(lens.estate, &name, &change)).await?;
    one(app, Named(name)).await
}

pub async fn delete(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |lens| decide::services::delete(lens.estate, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}
