//! The agent protocol.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use goliash_core::decide::normalise::shortened;
use goliash_core::log::SealedRecord;
use goliash_shared::protocol::{
    Config, HEARTBEAT_INTERVAL_SECONDS, Heartbeat, HeartbeatReply, Registered, Registration, RegistryResults,
    Snapshot, SnapshotReceipt,
};
use uuid::Uuid;

use super::api::WithStatus;
use super::extract::{Delivery, Message};
use super::guard::Caller;
use super::{Answer, Shared, caching};
use crate::access::pins;
use crate::app::App;
use crate::encoded::Encoded;
use crate::{checks, target_secrets};

pub async fn register(
    State(app): Shared,
    Extension(Caller(agent)): Extension<Caller>,
    Message(request): Message<Registration>,
) -> Answer<Json<Registered>> {
    let (version, hostname) = (Some(shortened(&request.version)), Some(shortened(&request.hostname)));
    app.heard_from(agent, |_, contact| (contact.version, contact.hostname) = (version, hostname)).await?;
    let workspace_id = SealedRecord::WORKSPACE.to_string();
    let credential_pins = pins::load(&app.store, agent).await?;
    Ok(Json(Registered {
        agent_id: agent.to_string(),
        workspace_id,
        server_time: app.now(),
        credential_pins,
    }))
}

pub async fn config(
    State(app): Shared,
    Extension(Caller(agent)): Extension<Caller>,
    headers: HeaderMap,
) -> Answer<Response> {
    Ok(caching::tagged(&headers, &encoded_config(&app, agent).await?))
}

pub async fn snapshot(
    State(app): Shared,
    Extension(Caller(agent)): Extension<Caller>,
    Delivery(snapshot): Delivery<Snapshot>,
) -> Answer<WithStatus<202, SnapshotReceipt>> {
    let snapshot_id = shortened(&snapshot.snapshot_id);
    Ok(WithStatus(SnapshotReceipt { snapshot_id, status: app.ingest(agent, snapshot).await? }))
}

pub async fn heartbeat(
    State(app): Shared,
    Extension(Caller(agent)): Extension<Caller>,
    Message(heartbeat): Message<Heartbeat>,
) -> Answer<Json<HeartbeatReply>> {
    app.heard_from(agent, |state, contact| {
        contact.collectors = target_secrets::statuses(&app, state, agent, heartbeat.collectors);
        contact.buffered_snapshots = heartbeat.buffered_snapshots.unwrap_or_default();
    })
    .await?;
    if let Some(reported) = heartbeat.credential_pins {
        pins::merge(&app.store, agent, reported).await?;
    }
    Ok(Json(HeartbeatReply { config_etag: encoded_config(&app, agent).await?.etag }))
}

pub async fn registry_results(
    State(app): Shared,
    Extension(Caller(agent)): Extension<Caller>,
    Delivery(results): Delivery<RegistryResults>,
) -> Answer<Response> {
    checks::from_agent(&app, agent, results).await?;
    Ok(StatusCode::ACCEPTED.into_response())
}

async fn encoded_config(app: &Arc<App>, agent: Uuid) -> Answer<Encoded> {
    let reader = Arc::clone(app);
    let registries = app.read(move |view| checks::status::checks_for(&reader, view, agent)).await??;
    Ok(Encoded::json(&Config {
        targets: target_secrets::assignments(app, &app.store.state(), agent),
        heartbeat_interval_seconds: HEARTBEAT_INTERVAL_SECONDS,
        registries,
        registry_check_interval_seconds: app.settings.checks.interval.as_seconds().try_into().ok(),
    }))
}
