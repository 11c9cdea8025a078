//! The versions of clusters and engines themselves.

use axum::Json;
use goliash_core::decide::names;
use goliash_core::views::platforms;
use goliash_shared::api::{PlatformPeriod, PlatformQuery, TargetPlatform};

use crate::http::extract::{Named, Query};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared, Query(query): Query<PlatformQuery>) -> Answer<Json<Vec<TargetPlatform>>> {
    app.read_at(app.moment("at", query.at)?, |view| Json(platforms::list(view))).await
}

pub async fn periods(app: Shared, Named(name): Named) -> Answer<Json<Vec<PlatformPeriod>>> {
    let horizon = app.horizon();
    app.read(move |view| Ok(Json(platforms::periods(view, names::target(view.estate, &name)?, horizon))))
        .await?
}
