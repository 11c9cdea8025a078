//! The commits between two versions, where a commit runs, and the versions that deserve a second look.

use axum::Json;
use axum::extract::State;
use goliash_core::estate::PRESENT;
use goliash_core::state::EstateAt;
use goliash_core::views;
use goliash_shared::api::{Commits, CommitsQuery, VersionWarning, WarningsQuery, WhereQuery, Whereabouts};

use super::to_the_end;
use crate::commits;
use crate::http::extract::Query;
use crate::http::{Answer, Shared};

pub async fn between(State(app): Shared, Query(query): Query<CommitsQuery>) -> Answer<Json<Commits>> {
    to_the_end(commits::between(app, query)).await
}

pub async fn whereabouts(State(app): Shared, Query(query): Query<WhereQuery>) -> Answer<Json<Whereabouts>> {
    to_the_end(commits::whereabouts(app, query)).await
}

pub async fn warnings(app: Shared, Query(query): Query<WarningsQuery>) -> Answer<Json<Vec<VersionWarning>>> {
    let is_narrow = query.service.is_some();
    let list = move |view: &EstateAt<'_>| views::warnings::list(view, &query);
    Ok(Json(if is_narrow { app.read(list).await?? } else { app.read_whole(PRESENT, list).await?? }))
}
