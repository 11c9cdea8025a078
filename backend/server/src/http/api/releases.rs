//! A service's standing against its repository, its releases, and checking now.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use goliash_core::decide::names;
use goliash_core::views::releases::{Program, mapped_workloads, program_names};
use goliash_shared::api::{
    CheckRequest, Checked, Explanation, Releases, ServiceChange, Upstream, UpstreamQuery,
};

use super::to_the_end;
use crate::checks::{notes, request, status};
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
        let program = Program::find(view, id, query.component.as_deref(), &change)?;
        Ok(Json(status::with_status(&reader, view, program.standing(view, &query))?))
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
        let standing = |component: Option<&str>| {
            let program = Program::find(view, id, component, &ServiceChange::default())?;
            status::with_status(&reader, view, program.standing(view, &query))
        };
        let others = program_names(view.estate, id).into_iter().skip(1).filter(|_| query.component.is_none());
        Ok(Json(Explanation {
            service: view.estate.service(id).name.clone(),
            workloads: mapped_workloads(view.estate, id),
            upstream: standing(query.component.as_deref())?,
            other_components: others.map(|name| standing(Some(&name))).collect::<Result<_, _>>()?,
        }))
    })
    .await?
}

pub async fn releases(
    State(app): Shared,
    Named(name): Named,
    Query(query): Query<UpstreamQuery>,
) -> Answer<Json<Releases>> {
    to_the_end(notes::releases(app, name, query.component)).await
}

pub async fn check(State(app): Shared, Payload(asked): Payload<CheckRequest>) -> Answer<Json<Vec<Checked>>> {
    Ok(Json(request::check_now(&app, asked.service).await?))
}
