//! Applications.

use axum::Json;
use goliash_core::decide;
use goliash_core::estate::same_name;
use goliash_core::etag;
use goliash_core::refusal::Refusal;
use goliash_core::views::services;
use goliash_shared::api::{Application, ApplicationChange};
use goliash_shared::application::names_application;

use super::Who;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared) -> Answer<Json<Vec<Application>>> {
    app.read_board(|view, board| Json(services::applications(view.estate, board))).await
}

pub async fn change(
    app: Shared,
    who: Who,
    Named(name): Named,
    Payload(change): Payload<ApplicationChange>,
) -> Answer<Json<Application>> {
    let found = find(&app, name.clone()).await?;
    let part = found.parts.iter().find(|part| same_name(part, &name) && **part != found.name).cloned();
    let mut all = found.parts;
    all.retain(|part| *part != found.name);
    all.push(found.name);
    let names = part.map_or_else(|| all.clone(), |part| vec![part]);
    app.command(&who.actor, |view| {
        let present = etag::of_application(view.estate, all.iter().map(String::as_str));
        etag::check(change.etag.as_deref(), &present)?;
        decide::services::set_application_owner(view.estate, &names, &change)
    })
    .await?;
    find(&app, name).await.map(Json)
}

/// By its own name, a part's, or the name that it has in one environment.
async fn find(app: &Shared, name: String) -> Answer<Application> {
    app.read_board(move |view, board| {
        let all = services::applications(view.estate, board);
        let by_name =
            all.iter().find(|one| [&one.name].into_iter().chain(&one.parts).any(|own| same_name(own, &name)));
        let in_environment = || {
            all.iter()
                .find(|one| board.environments.iter().any(|place| names_application(&name, &one.name, place)))
        };
        Ok(by_name.or_else(in_environment).cloned().ok_or_else(|| Refusal::no_such("application", &name))?)
    })
    .await?
}
