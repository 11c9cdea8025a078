//! A service's standing against its repository, its releases, and checking now.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use goliash_core::decide::{names, policy};
use goliash_core::views::releases::mapped_workloads;
use goliash_shared::api::{
    CheckRequest, Checked, Explanation, Releases, ServiceChange, Upstream, UpstreamQuery,
};

use crate::checks::{notes, request, status};
use crate::failure::Failure;
use crate::http::extract::{Named, Payload, Query};
use crate::http::{Answer, Shared};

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
    app.read(move |view| {
        let id = names::service(view.estate, &name)?;
        let policy = policy::changed(&view.estate.service(id).policy, &change)?;
        Ok(Json(status::of_service(&reader, view, id, &policy, &query)?))
    })
    .await?
}

pub async fn explain(
    State(app): Shared,
    Named(name): Named,
    Query(query): Query<UpstreamQuery>,
) -> Answer<Json<Explanation>> {
    let reader = Arc::clone(&app);
    app.read(move |view| {
        let id = names::service(view.estate, &name)?;
        let service = view.estate.service(id);
        let upstream = status::of_service(&reader, view, id, &service.policy, &query)?;
        Ok(Json(Explanation {
            service: service.name.clone(),
            workloads: mapped_workloads(view.estate, id),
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
