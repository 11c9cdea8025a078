//! Two moments, or two environments, side by side.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Json;
use goliash_core::estate::PRESENT;
use goliash_core::refusal::Refusal;
use goliash_core::state::EstateAt;
use goliash_core::views::{gaps, past, period, warnings};
use goliash_shared::api::{Diff, DiffQuery, GapCause, Matrix, Unobserved, WarningsQuery};
use goliash_shared::matrix::diff::{between_environments, between_moments, with_period};
use goliash_shared::names::{find_named, natural_order};
use goliash_shared::time::Timestamp;

use crate::app::App;
use crate::http::extract::Query;
use crate::http::{Answer, Shared};
use crate::threads::blocking;

pub async fn diff(app: Shared, Query(query): Query<DiffQuery>) -> Answer<Json<Diff>> {
    let is_present = query.to.is_none();
    let diff = compare(&app, query).await?;
    app.read_whole(PRESENT, move |view| {
        let query = WarningsQuery { service: None, environment: diff.to.environment.clone() };
        // It is refused only for an environment that has been deleted, where nothing runs.
        let warnings = warnings::list(view, &query).unwrap_or_default();
        Json(Diff { warnings, unobserved: unobserved(view, &diff, is_present), ..diff })
    })
    .await
}

fn unobserved(view: &EstateAt<'_>, diff: &Diff, is_present: bool) -> Vec<String> {
    let from = diff.from.at.min(diff.to.at);
    let to = if is_present { view.now.max(from) } else { diff.from.at.max(diff.to.at) };
    let environments = BTreeSet::from([&diff.from, &diff.to].map(|side| side.environment.as_deref()));
    let all =
        environments.into_iter().flat_map(|environment| gaps::including_doubts(view, from, to, environment));
    let is_late = |gap: &Unobserved| gap.cause == GapCause::NotStarted && gap.to < to;
    let mut names: Vec<String> = all.filter(|gap| !is_late(gap)).map(|gap| gap.target).collect();
    names.sort_by(|one, other| natural_order(one, other));
    names.dedup();
    names
}

async fn compare(app: &Arc<App>, query: DiffQuery) -> Answer<Diff> {
    match query {
        DiffQuery { from: Some(from), to, environment, from_env: None, to_env: None } => {
            let (from, to) = (side(app, "from", Some(from)).await?, side(app, "to", to).await?);
            let environment =
                environment.map(|name| known("environment", &name, &[&from.1, &to.1])).transpose()?;
            app.read(move |view| {
                let period = period::between(view.estate, from.0, to.0, environment.as_deref());
                with_period(between_moments((from.0, &from.1), (to.0, &to.1), environment.as_deref()), period)
            })
            .await
        }
        DiffQuery { from: None, to: None, environment: None, from_env: Some(from), to_env: Some(to) } => {
            let (now, matrix) = side(app, "to", None).await?;
            let (from, to) = (known("from_env", &from, &[&matrix])?, known("to_env", &to, &[&matrix])?);
            blocking(move || between_environments(now, &matrix, &from, &to)).await
        }
        _ => {
            let reason =
                "give `from` (and perhaps `to` and `environment`), or else only `from_env` and `to_env`";
            Err(Refusal::invalid("from", reason).into())
        }
    }
}

/// The matrix at a typed time, or now.
async fn side(app: &Arc<App>, field: &str, typed: Option<String>) -> Answer<(Timestamp, Matrix)> {
    let at = typed.map(|typed| Timestamp::parse_relative(&typed, app.now())).transpose();
    match app.moment(field, at.map_err(|error| Refusal::invalid(field, error))?)? {
        PRESENT => app.read_board(|view, board| (view.now, board.matrix())).await,
        moment => Ok((moment, app.read_whole(moment, past::matrix).await?)),
    }
}

/// The environment's name as it is stored.
fn known(field: &str, typed: &str, matrices: &[&Matrix]) -> Result<String, Refusal> {
    let found = find_named(matrices.iter().flat_map(|matrix| &matrix.environments), typed, |name| name);
    found.cloned().ok_or_else(|| Refusal::no_such("environment", typed).in_field(field))
}
