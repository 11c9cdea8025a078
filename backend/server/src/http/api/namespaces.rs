//! A target's map from namespaces to environments.

use axum::Json;
use goliash_core::decide::{names, namespaces};
use goliash_core::views;
use goliash_shared::api::{NamespaceChange, NamespacePlan};

use super::{Who, targets};
use crate::access::locks::Lock;
use crate::address::item;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn propose(app: Shared, Named(name): Named) -> Answer<Json<NamespacePlan>> {
    app.read(move |view| {
        Ok(Json(views::namespaces::proposal(view.estate, names::target(view.estate, &name)?)?))
    })
    .await?
}

pub async fn preview(
    app: Shared,
    Named(name): Named,
    Payload(change): Payload<NamespaceChange>,
) -> Answer<Json<NamespacePlan>> {
    app.read(move |view| {
        Ok(Json(views::namespaces::plan(view.estate, names::target(view.estate, &name)?, &change)?))
    })
    .await?
}

/// Answers what moved: `now` is where each namespace was before.
pub async fn save(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(change): Payload<NamespaceChange>,
) -> Answer<Json<NamespacePlan>> {
    Lock::new("PATCH", &item("targets", &name)).refuse_if_held(&app.store).await?;
    let plan = preview(app.clone(), Named(name.clone()), Payload(change.clone())).await?;
    if !plan.new_environments.is_empty() {
        Lock::new("PUT", "environment-order").refuse_if_held(&app.store).await?;
        app.command(&who.actor, |view| namespaces::create_environments(view.estate, &name, &change)).await?;
    }
    targets::define(&app, &who.actor, |state| goliash_core::decide::targets::regroup(state, &name, &change))
        .await?;
    Ok(plan)
}
