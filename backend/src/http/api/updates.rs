//! Updates, and the acknowledgements that put them off.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use goliash_shared::api::{Acknowledgement, AcknowledgementQuery, NewAcknowledgement, Update, UpdateQuery};

use super::{Created, Who, created};
use crate::decide::acknowledgements;
use crate::http::extract::{Named, Payload, Query};
use crate::http::{Answer, Shared};
use crate::refusal::Refusal;
use crate::views::updates;

pub async fn list(State(app): Shared, Query(query): Query<UpdateQuery>) -> Answer<Json<Vec<Update>>> {
    app.read_board(move |lens, board| Json(updates::list(lens, board, &query))).await
}

pub async fn acknowledgements(
    State(app): Shared,
    Query(query): Query<AcknowledgementQuery>,
) -> Answer<Json<Vec<Acknowledgement>>> {
    app.read(move |lens| Json(updates::acknowledgements(lens, query.service.as_deref()))).await
}

pub async fn acknowledge(
    app: Shared,
    who: Who,
    Payload(new): Payload<NewAcknowledgement>,
) -> Answer<Created<Acknowledgement>> {
    let mut id = 0;
    app.command(&who.actor, |lens| {
        let (own, events) = acknowledgements::add(lens.estate, &new, lens.now)?;
        id = own;
        Ok(events)
    })
    .await?;
    let made = app
        .read(move |lens| updates::acknowledgements(lens, None).into_iter().find(|one| one.id == id))
        .await?;
    Ok(created(made.ok_or_else(|| Refusal::conflict("the acknowledgement has already ended"))?))
}

pub async fn withdraw(app: Shared, who: Who, Named(id): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |lens| acknowledgements::withdraw(lens.estate, &id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
