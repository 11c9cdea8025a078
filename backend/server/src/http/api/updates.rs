//! Updates, and the acknowledgements and put-offs that set them aside.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use goliash_core::decide::{acknowledgements, put_offs};
use goliash_core::refusal::Refusal;
use goliash_core::views::{changes, updates};
use goliash_shared::api::{
    Acknowledgement, AcknowledgementQuery, NewAcknowledgement, NewPutOff, PutOff, Unchecked, UpdateGrouping,
    UpdateOrChange, UpdateQuery,
};

use super::{Created, Who, created};
use crate::app::App;
use crate::http::extract::{Named, Payload, Query};
use crate::http::{Answer, Shared};

pub async fn list(State(app): Shared, Query(query): Query<UpdateQuery>) -> Answer<Json<Vec<UpdateOrChange>>> {
    app.read_board(move |view, board| {
        updates::check_filters(view, board, &query)?;
        Ok(Json(match query.group {
            Some(UpdateGrouping::Change) => {
                let entries = changes::all(view, board).entries.into_iter();
                entries
                    .filter(|one| query.accepts_change(one))
                    .map(Box::new)
                    .map(UpdateOrChange::Change)
                    .collect()
            }
            Some(UpdateGrouping::None) | None => updates::list(view, board, &query)
                .into_iter()
                .map(Box::new)
                .map(UpdateOrChange::Update)
                .collect(),
        }))
    })
    .await?
}

pub async fn unchecked(State(app): Shared) -> Answer<Json<Vec<Unchecked>>> {
    app.read_board(|view, board| Json(changes::all(view, board).unchecked)).await
}

pub async fn put_offs(State(app): Shared) -> Answer<Json<Vec<PutOff>>> {
    app.read(|view| Json(changes::put_offs::list(view))).await
}

pub async fn put_off(app: Shared, who: Who, Payload(new): Payload<NewPutOff>) -> Answer<Created<PutOff>> {
    // Listing takes too long for the log's lock. What is put off is the entry as it stood a moment before.
    let entries = app.read_board(|view, board| changes::all(view, board).entries).await?;
    let mut id = 0;
    app.command(&who.actor, |view| {
        let (own, events) = put_offs::add(view.estate, &entries, &new, view.now)?;
        id = own;
        Ok(events)
    })
    .await?;
    let made =
        app.read(move |view| changes::put_offs::list(view).into_iter().find(|one| one.id == id)).await?;
    Ok(created(made.ok_or_else(|| Refusal::conflict("the put-off has already ended"))?))
}

pub async fn withdraw_put_off(app: Shared, who: Who, Named(id): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |view| put_offs::withdraw(view.estate, &id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn acknowledgements(
    State(app): Shared,
    Query(query): Query<AcknowledgementQuery>,
) -> Answer<Json<Vec<Acknowledgement>>> {
    judged(&app, query.service).await.map(Json)
}

async fn judged(app: &Arc<App>, service: Option<String>) -> Answer<Vec<Acknowledgement>> {
    app.read_board(move |view, board| {
        let all = updates::acknowledgements(view, service.as_deref()).into_iter();
        all.map(|one| Acknowledgement { idle: updates::idle_reason(view, board, &one), ..one }).collect()
    })
    .await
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
    let made = judged(&app, None).await?.into_iter().find(|one| one.id == id);
    Ok(created(made.ok_or_else(|| Refusal::conflict("the acknowledgement has already ended"))?))
}

pub async fn withdraw(app: Shared, who: Who, Named(id): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |view| acknowledgements::withdraw(view.estate, &id)).await?;
    Ok(StatusCode::NO_CONTENT)
}
