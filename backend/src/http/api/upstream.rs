//! A service's standing against its repository, its releases, and checking now.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use goliash_shared::api::{
    CheckRequest, Checked, Explanation, Releases, ServiceChange, Upstream, UpstreamQuery,
};

use crate::decide::{names, policy};
use crate::failure::Failure;
use crate::http::extract::{Named, Payload, Query};
use crate::http::{Answer, Shared};
use crate::upstream::{notes, request, status};
use crate::views::upstream::mapped_workloads;

pub async fn show(app: Shared, name: Named, query: Query<UpstreamQuery>) -> Answer<Json<Upstream>> {
    preview(app, name, query, Payload(ServiceChange::default())).await
}

pub async fn preview(
    State(app): Shared,
    Named(name): Named,
    Query(query): Query<UpstreamQuery>,
    Payload(change): Payload<ServiceChange>,
) -> Answer<Json<Upstream>> {
    let reader = Arc::clone(&app);
    app.read(move |lens| {
        let id = names::service(lens.estate, &name)?;
        let policy = policy::changed(&lens.estate.service(id).policy, &change)?;
        Ok(Json(status::of_service(&reader, lens, id, &policy, &query)?))
    })
    .await?
}

pub async fn explain(
    State(app): Shared,
    Named(name): Named,
    Query(query): Query<UpstreamQuery>,
) -> Answer<Json<Explanation>> {
    let reader = Arc::clone(&app);
    app.read(move |lens| {
        let id = names::service(lens.estate, &name)?;
        let service = lens.estate.service(id);
        let upstream = status::of_service(&reader, lens, id, &service.policy, &query)?;
        Ok(Json(Explanation {
            service: service.name.clone(),
            workloads: mapped_workloads(lens.estate, id),
            upstream,
        }))
    })
    .await?
}

pub async fn releases(State(app): Shared, Named(name): Named) -> Answer<Json<Releases>> {
    // It may save what it fetches, which a client that hangs up must not cut short.
    let finished = tokio::spawn(notes::releases(app, name)).await;
    Ok(Json(finished.map_err(|error| Failure::Bug(error.to_string()))??))
}

pub async fn check(State(app): Shared, Payload(asked): Payload<CheckRequest>) -> Answer<Json<Vec<Checked>>> {
    Ok(Json(request::check_now(&app, asked.service).await?))
}
