//! Helm releases, and the repositories of their charts.

use axum::Json;
use axum::http::StatusCode;
use goliash_core::decide;
use goliash_core::views::charts;
use goliash_shared::api::{
    ChartQuery, ChartRelease, ChartRepository, ChartRepositoryChange, PublishedChart, PublishedChartQuery,
};

use super::Who;
use crate::http::extract::{Named, Payload, Query};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared, Query(query): Query<ChartQuery>) -> Answer<Json<Vec<ChartRelease>>> {
    let (moment, horizon) = (app.moment("at", query.at)?, app.horizon());
    Ok(Json(app.read_at(moment, move |view| charts::list(view, &query, horizon)).await??))
}

pub async fn versions(
    app: Shared,
    Named(name): Named,
    Query(query): Query<PublishedChartQuery>,
) -> Answer<Json<Vec<PublishedChart>>> {
    Ok(Json(app.read(move |view| charts::versions(view, &name, &query)).await??))
}

pub async fn repositories(app: Shared) -> Answer<Json<Vec<ChartRepository>>> {
    app.read(|view| Json(charts::repositories(view.estate))).await
}

pub async fn set_repository(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(change): Payload<ChartRepositoryChange>,
) -> Answer<Json<ChartRepository>> {
    let named = decide::charts::checked(&name, &change.repository)?;
    app.command(&who.actor, |view| Ok(decide::charts::set(view.estate, &named))).await?;
    Ok(Json(named))
}

pub async fn forget_repository(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |view| decide::charts::forget(view.estate, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}
