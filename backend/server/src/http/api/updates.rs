//! Updates, and the acknowledgements that put them off.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use goliash_core::decide::acknowledgements;
use goliash_core::refusal::Refusal;
use goliash_core::views::updates;
use goliash_shared::api::{Acknowledgement, AcknowledgementQuery, NewAcknowledgement, Update, UpdateQuery};

use super::{Created, Who, created};
use crate::http::extract::{Named, Payload, Query};
use crate::http::{Answer, Shared};

pub async fn list(State(app): Shared, Query(query): Query<UpdateQuery>) -> Answer<Json<Vec<Update>>> {
    app.read_board(move |view, board| Json(updates::list(view, board, &query))).await
}

pub async fn acknowledgements(
    State(app): Shared,
    Query(query): Query<AcknowledgementQuery>,
) -> Answer<Json<Vec<Acknowledgement>>> {
    app.read(move |view| Json(updates::acknowledgements(view, query.service.as_deref()))).await
}

pub async fn acknowledge(
    app: Shared,
    who: Who,
    Payload(new): Payload<NewAcknowledgement>,
) -> Answer<Created<Acknowledgement>> {
    let mut id = 0;
    app.command(&who.actor, |view| {
        let (own, events) = acknowledgements::add(view.estate, &new, view.now)?;
        id = own;
        Ok(events)
    })
    .await?;
    let made = app
        .read(move |view| updates::acknowledgements(view, None).into_iter().find(|one| one.id == id))
        .await?;
    Ok(created(made.ok_or_else(|| Refusal::conflict("the acknowledgement has already ended"))?))
}

pub async fn withdraw(app: Shared, who: Who, Named(id): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |view| acknowledgements::withdraw(view.estate, &id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
