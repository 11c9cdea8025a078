//! Badges: addresses that show one cell as a picture, with no sign-in.

use std::sync::Arc;

use goliash_core::decide::names;
use goliash_core::estate::{EnvironmentId, Estate, same_name};
use goliash_core::refusal::{Refusal, RefusalKind};
use goliash_core::state::EstateAt;
use goliash_core::views::Board;
use goliash_core::views::badge::{self, Choice};
use goliash_shared::api::{Badge, IssuedBadge, NewBadge};
use goliash_shared::names::find_named;
use goliash_shared::time::Timestamp;
use goliash_store::Store;
use sqlx::AnyConnection;

use super::Secret;
use crate::app::App;
use crate::audit;
use crate::failure::Failure;

const PREFIX: &str = "glsh_badge_";

#[derive(sqlx_macros::FromRow)]
struct Stored {
    name: String,
    service: String,
    component: Option<String>,
    app: Option<String>,
    environment_id: i64,
    created_at: i64,
}

pub async fn create(app: &Arc<App>, actor: &str, request: NewBadge) -> Result<IssuedBadge, Failure> {
    let typed = request.name.as_deref().map(|name| names::checked("name", name)).transpose()?;
    let new = app.read_board(move |view, board| checked(view, board, &request)).await??;
    let (mut write, token) = (app.store.write().await?, Secret::generate(PREFIX));
    let known = all(write.connection()).await?;
    let is_free = |name: &String| known.iter().all(|other| !same_name(&other.name, name));
    let mut numbered =
        [new.name.clone()].into_iter().chain((2..).map(|number: u32| format!("{}-{number}", new.name)));
    let name = typed.or_else(|| numbered.find(is_free)).unwrap_or_default();
    if !is_free(&name) {
        return Err(Refusal::duplicate("badge", &name).into());
    }
    sqlx::query(
        "INSERT INTO badges (token_hash, name, service, component, app, environment_id, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7)",
    )
    .bind(token.hash())
    .bind(&name)
    .bind(&new.service)
    .bind(&new.component)
    .bind(&new.app)
    .bind(new.environment_id)
    .bind(new.created_at)
    .execute(write.connection())
    .await?;
    let detail = format!("for {} in {}", new.service, new.environment(&app.store.state().estate));
    audit::note_with(&mut write, actor, "created the badge", &name, Some(detail)).await?;
    write.commit().await?;
    let base = app.settings.public_url.as_deref().unwrap_or_default();
    Ok(IssuedBadge { name, link: format!("{base}/badge/{}.svg", token.reveal()) })
}

/// A mistyped program or application would give a badge that says "not deployed" for ever.
fn checked(view: &EstateAt<'_>, board: &Board, request: &NewBadge) -> Result<Stored, Refusal> {
    let estate = view.estate;
    let service = names::service(estate, &request.service).map_err(|refusal| refusal.in_field("service"))?;
    let id = names::environment(estate, &request.environment)
        .map_err(|refusal| refusal.in_field("environment"))?;
    let (name, environment) = (&estate.service(service).name, estate.config.environment_name(id));
    let component = names::optional("component", request.component.as_deref().unwrap_or_default())?;
    let app = names::optional("app", request.app.as_deref().unwrap_or_default())?;
    let lines = || board.named_lines_of(service).map(|(_, line)| line);
    if let Some(own) = component.as_ref().filter(|own| lines().all(|line| !line.is_program(own))) {
        return Err(Refusal::invalid("component", format!("{name} has no program {own}")));
    }
    if let Some(own) = app.as_ref().filter(|own| lines().all(|line| !line.is_in_app(own, environment))) {
        return Err(Refusal::invalid("app", format!("{name} is in no application {own}")));
    }
    let (service, created_at) = (name.clone(), view.now.micros());
    Ok(Stored {
        name: format!("{name}-{environment}"),
        service,
        component,
        app,
        environment_id: id.0.into(),
        created_at,
    })
}

pub async fn list(store: &Store) -> Result<Vec<Badge>, Failure> {
    if store.database.is_read_only {
        return Ok(Vec::new());
    }
    let all = all(&mut *store.database.pool.acquire().await?).await?;
    store.catch_up().await?;
    let estate = &store.state().estate;
    let describe = |one: Stored| Badge {
        environment: one.environment(estate).to_owned(),
        service: one
            .choice(estate)
            .map_or(&one.service, |choice| &estate.service(choice.service).name)
            .clone(),
        created_at: Timestamp::from_micros(one.created_at),
        name: one.name,
        component: one.component,
        app: one.app,
    };
    Ok(all.into_iter().map(describe).collect())
}

pub async fn revoke(store: &Store, actor: &str, name: &str) -> Result<(), Failure> {
    let mut write = store.write().await?;
    let found = find_named(all(write.connection()).await?, name, |one| &one.name);
    let found = found.ok_or_else(|| Refusal::no_such("badge", name))?;
    sqlx::query("DELETE FROM badges WHERE name = $1").bind(&found.name).execute(write.connection()).await?;
    audit::note(&mut write, actor, "revoked the badge", &found.name).await?;
    Ok(write.commit().await?)
}

pub async fn svg(app: &Arc<App>, token: &Secret) -> Result<String, Failure> {
    let query = sqlx::query_as("SELECT * FROM badges WHERE token_hash = $1").bind(token.hash());
    let found: Option<Stored> = query.fetch_optional(&app.store.database.pool).await?;
    let own =
        found.ok_or_else(|| Refusal::new(RefusalKind::NotFound, "this badge was revoked, or is mistyped"))?;
    app.read_board(move |view, board| {
        badge::svg(view.estate, board, own.choice(view.estate).as_ref(), own.environment(view.estate))
    })
    .await
}

async fn all(connection: &mut AnyConnection) -> sqlx::Result<Vec<Stored>> {
    sqlx::query_as("SELECT * FROM badges ORDER BY created_at, name").fetch_all(connection).await
}

impl Stored {
    fn environment<'a>(&self, estate: &'a Estate) -> &'a str {
        estate.config.environment_name(EnvironmentId(self.environment_id as u32))
    }

    fn choice<'a>(&'a self, estate: &'a Estate) -> Option<Choice<'a>> {
        Some(Choice {
            service: estate.service_id_by_any_name(&self.service)?,
            component: self.component.as_deref(),
            app: self.app.as_deref(),
            environment: self.environment(estate),
        })
    }
}
