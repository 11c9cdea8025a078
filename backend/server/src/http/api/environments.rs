//! Environments.

use axum::Json;
use axum::http::StatusCode;
use goliash_core::decide::environments;
use goliash_core::refusal::Refusal;
use goliash_core::views::configuration;
use goliash_shared::api::{Environment, EnvironmentChange, EnvironmentOrder, NewEnvironment};
use goliash_shared::names::find_named;

use super::{Created, Who, created};
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared) -> Answer<Json<Vec<Environment>>> {
    app.read(|view| Json(configuration::environments(view))).await
}

pub async fn create(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewEnvironment>,
) -> Answer<Created<Environment>> {
    app.command(&who.actor, |view| environments::create(view.estate, &request)).await?;
    one(app, &request.name).await.map(created)
}

pub async fn change(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(change): Payload<EnvironmentChange>,
) -> Answer<Json<Environment>> {
    app.command(&who.actor, |view| environments::change(view.estate, &name, &change)).await?;
    one(app, &change.name.unwrap_or(name)).await.map(Json)
}

pub async fn reorder(
    app: Shared,
    who: Who,
    Payload(order): Payload<EnvironmentOrder>,
) -> Answer<Json<Vec<Environment>>> {
    app.command(&who.actor, |view| environments::reorder(view.estate, &order)).await?;
    list(app).await
}

pub async fn delete(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    app.command(&who.actor, |view| environments::delete(view.estate, &name)).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn one(app: Shared, name: &str) -> Answer<Environment> {
    let found = find_named(list(app).await?.0, name, |environment| &environment.name);
    Ok(found.ok_or_else(|| Refusal::no_such("environment", name))?)
}
