//! Agents and their tokens.

use axum::Json;
use axum::http::StatusCode;
use goliash_core::decide::{agents, names};
use goliash_core::views::configuration;
use goliash_shared::api::{Agent, IssuedToken, NewAgent};
use semver::Version;
use uuid::Uuid;

use super::{Created, Who, created};
use crate::access::agent_tokens;
use crate::http::extract::{Named, Payload};
use crate::http::{Answer, Shared};
use crate::{VERSION, audit};

pub async fn list(app: Shared) -> Answer<Json<Vec<Agent>>> {
    let with_token = agent_tokens::holders(&app.store).await?;
    let mut agents = app.read(move |view| configuration::agents(view, &with_token)).await?;
    let rotating = agent_tokens::rotating(&app.store).await?;
    for agent in &mut agents {
        agent.rotating = rotating.contains(&agent.id);
        agent.outdated = agent.version.as_deref().is_some_and(|version| is_older(version, VERSION));
    }
    Ok(Json(agents))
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

/// False when either is not SemVer, since a program of one's own may report any text.
fn is_older(agent: &str, server: &str) -> bool {
    let parse = |version: &str| Version::parse(version.trim().trim_start_matches('v')).ok();
    parse(agent).zip(parse(server)).is_some_and(|(agent, server)| agent.cmp_precedence(&server).is_lt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_by_semver_precedence() {
        for (agent, older) in [
            ("0.9.0", true),
            ("v0.9.12", true),
            ("0.10.0-rc.1", true),
            ("0.10.0", false),
            ("0.10.0+build.1", false),
            ("0.11.0", false),
            ("nightly", false),
        ] {
            assert_eq!(is_older(agent, "0.10.0+build.2"), older, "{agent}");
        }
    }
}
