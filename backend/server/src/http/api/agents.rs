//! Agents and their tokens.

use axum::Json;
use axum::http::StatusCode;
use goliash_core::decide::{agents, names};
use goliash_core::views::configuration;
use goliash_shared::api::{Agent, IssuedToken, NewAgent};
use uuid::Uuid;

use super::{Created, Who, created};
use crate::access::agent_tokens;
use crate::audit;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};

pub async fn list(app: Shared) -> Answer<Json<Vec<Agent>>> {
    let with_token = agent_tokens::holders(&app.store).await?;
    app.read(move |view| Json(configuration::agents(view, &with_token))).await
}

pub async fn create(
    app: Shared,
    who: Who,
    Payload(request): Payload<NewAgent>,
) -> Answer<Created<IssuedToken>> {
    let (mut write, id) = (app.store.write().await?, Uuid::now_v7());
    write.append(&who.actor, agents::create(&app.store.state().estate, id, &request.name)?);
    let token = agent_tokens::issue(&mut write, id).await?.reveal();
    write.commit().await?;
    Ok(created(IssuedToken { name: request.name.trim().to_owned(), token }))
}

pub async fn rotate(app: Shared, who: Who, Named(name): Named) -> Answer<Json<IssuedToken>> {
    let mut write = app.store.write().await?;
    let id = names::agent(&app.store.state().estate, &name)?;
    let token = agent_tokens::issue(&mut write, id).await?.reveal();
    let name = app.store.state().estate.agents[&id].name.clone();
    audit::note(&mut write, &who.actor, "rotated the token of the agent", &name).await?;
    write.commit().await?;
    Ok(Json(IssuedToken { name, token }))
}

pub async fn revoke(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    let mut write = app.store.write().await?;
    let id = names::agent(&app.store.state().estate, &name)?;
    agent_tokens::revoke(&mut write, id).await?;
    let name = app.store.state().estate.agents[&id].name.clone();
    audit::note(&mut write, &who.actor, "revoked the tokens of the agent", &name).await?;
    write.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn delete(app: Shared, who: Who, Named(name): Named) -> Answer<StatusCode> {
    let mut write = app.store.write().await?;
    let id = names::agent(&app.store.state().estate, &name)?;
    write.append(&who.actor, agents::delete(&app.store.state().estate, id)?);
    agent_tokens::revoke(&mut write, id).await?;
    write.commit().await?;
    Ok(StatusCode::NO_CONTENT)
}
