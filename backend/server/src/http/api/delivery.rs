//! Promotions, deploy figures, the check that a pipeline waits on, and the feed for Renovate.

use axum::Json;
use goliash_core::views::{self, delivery};
use goliash_shared::api::{Delivery, FeedQuery, Promotion, RenovateFeed, Verification, VerifyQuery};

use crate::http::extract::{Named, Query};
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

pub async fn renovate(
    app: Shared,
    Named((service, environment)): Named<(String, String)>,
    Query(query): Query<FeedQuery>,
) -> Answer<Json<RenovateFeed>> {
    Ok(Json(app.read(move |view| views::feed::renovate(view, &service, &environment, &query)).await??))
}
