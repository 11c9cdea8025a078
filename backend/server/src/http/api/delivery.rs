//! Promotions, deploy figures, and the check that a pipeline waits on.

use axum::Json;
use goliash_core::views::{self, delivery};
use goliash_shared::api::{Delivery, Promotion, Verification, VerifyQuery};

use crate::http::extract::Query;
use crate::http::{Answer, Shared};

pub async fn promotions(app: Shared) -> Answer<Json<Vec<Promotion>>> {
    app.read_board(|view, board| Json(delivery::promotions(view, board))).await
}

pub async fn figures(app: Shared) -> Answer<Json<Delivery>> {
    let horizon = app.horizon();
    app.read_board(move |view, board| Json(delivery::delivery(view, board, horizon))).await
}

pub async fn verify(app: Shared, Query(query): Query<VerifyQuery>) -> Answer<Json<Verification>> {
    Ok(Json(app.read(move |view| views::verify::verify(view, &query)).await??))
}
