//! Promotions, deploy figures, and the check that a pipeline waits on.

use axum::Json;
use goliash_shared::api::{Delivery, Promotion, Verification, VerifyQuery};

use crate::http::extract::Query;
use crate::http::{Answer, Shared};
use crate::views::{self, delivery};

pub async fn promotions(app: Shared) -> Answer<Json<Vec<Promotion>>> {
    app.read_board(|lens, board| Json(delivery::promotions(lens, board))).await
}

pub async fn figures(app: Shared) -> Answer<Json<Delivery>> {
    let horizon = app.horizon();
    app.read_board(move |lens, board| Json(delivery::delivery(lens, board, horizon))).await
}

pub async fn verify(app: Shared, Query(query): Query<VerifyQuery>) -> Answer<Json<Verification>> {
    Ok(Json(app.read_board(move |lens, board| views::verify::verify(lens, board, &query)).await??))
}
