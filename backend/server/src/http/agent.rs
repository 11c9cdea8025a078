//! The agent protocol.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use goliash_core::decide::agents;
use goliash_core::decide::dating::{self, Sender};
use goliash_core::decide::text::shortened;
use goliash_core::estate::PRESENT;
use goliash_core::log::SealedRecord;
use goliash_core::refusal::Refusal;
use goliash_core::state::{Contact, EstateAt, WorkspaceState};
use goliash_shared::protocol::{
    Config, Enrol, Enrolled, HEARTBEAT_INTERVAL_SECONDS, Heartbeat, HeartbeatReply, Registered, Registration,
    RegistryCheck, RegistryResults, Snapshot, SnapshotReceipt, header,
};
use goliash_shared::scan::{NextScan, ScanOffer, ScanReceipt, ScanResult};
use goliash_shared::time::TimeError;
use tokio::time::timeout;
use uuid::Uuid;

use super::api::WithStatus;
use super::extract::{Delivery, Message};
use super::guard::Caller;
use super::signature::Described;
use super::{Answer, Shared, caching};
use crate::access::enrolments::{self, EnrolmentId};
use crate::access::pins;
use crate::app::App;
use crate::encoded::Encoded;
use crate::failure::Failure;
use crate::{checks, scans, target_secrets};

/// After this long, a heartbeat is answered from the last plan of checks. The next one brings the new plan.
const PLAN_TIMEOUT: Duration = Duration::from_millis(25);

/// An agent's call, as its token and its headers describe it. It is read before the body, which can take long to come.
pub struct FromAgent(Sender);

impl Described for FromAgent {}

impl FromRequestParts<Arc<App>> for FromAgent {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Answer<Self> {
        let Caller(id) = *parts.extensions.get().ok_or(Failure::Bug("the route has no agent".to_owned()))?;
        let text = |name: &str| {
            parts.headers.get(name)?.to_str().ok().map(str::trim).filter(|text| !text.is_empty())
        };
        let sent_at = text(header::SENT_AT).map(str::parse).transpose();
        let sent_at = sent_at.map_err(|error: TimeError| Refusal::invalid(header::SENT_AT, error))?;
        let skew = sent_at.map(|sent_at| dating::skew(sent_at, app.now()));
        Ok(Self(Sender { id, instance: text(header::INSTANCE).map(shortened), skew }))
    }
}

pub async fn enrol(
    State(app): Shared,
    Extension(enrolment): Extension<EnrolmentId>,
    Message(request): Message<Enrol>,
) -> Answer<Json<Enrolled>> {
    Ok(Json(Enrolled { token: enrolments::enrol(&app, &enrolment, &request).await?.reveal() }))
}

pub async fn register(
    State(app): Shared,
    FromAgent(agent): FromAgent,
    Message(request): Message<Registration>,
) -> Answer<Json<Registered>> {
    app.heard_from(agent.id, |_, contact| agents::registered(contact, agent.instance.as_deref(), &request))
        .await?;
    let workspace_id = SealedRecord::WORKSPACE.to_string();
    let credential_pins = pins::load(&app.store, agent.id).await?;
    Ok(Json(Registered {
        agent_id: agent.id.to_string(),
        workspace_id,
        server_time: app.now(),
        credential_pins,
    }))
}

pub async fn config(State(app): Shared, FromAgent(agent): FromAgent, headers: HeaderMap) -> Answer<Response> {
    let config = encoded_config(&app, agent.id, planned_checks(&app, agent.id).await?);
    let is_challenged = |name: &String| {
        app.store
            .state()
            .latest
            .contacts
            .get(&agent.id)
            .is_some_and(|contact| contact.instances.is_challenged(name))
    };
    // This call is the most frequent, so it answers a challenge soonest.
    if let Some(name) = agent.instance.filter(is_challenged) {
        app.heard_from(agent.id, |_, contact| _ = contact.instances.heard(&name, false, contact.at)).await?;
    }
    Ok(caching::tagged(&headers, &config))
}

pub async fn snapshot(
    State(app): Shared,
    FromAgent(agent): FromAgent,
    Delivery(snapshot): Delivery<Snapshot>,
) -> Answer<WithStatus<202, SnapshotReceipt>> {
    let snapshot_id = shortened(&snapshot.snapshot_id);
    Ok(WithStatus(SnapshotReceipt { snapshot_id, status: app.ingest(agent, snapshot).await? }))
}

pub async fn heartbeat(
    State(app): Shared,
    FromAgent(agent): FromAgent,
    Message(mut heartbeat): Message<Heartbeat>,
) -> Answer<Json<HeartbeatReply>> {
    let reported_pins = heartbeat.credential_pins.take();
    let (writer, sender) = (Arc::clone(&app), agent.clone());
    let noted = tokio::spawn(async move {
        let beat = |state: &WorkspaceState, contact: &mut Contact| {
            let collectors = target_secrets::statuses(&writer, state, sender.id, heartbeat.collectors);
            agents::beat(contact, &sender, Heartbeat { collectors, ..heartbeat });
        };
        writer.heard_from(sender.id, beat).await
    });
    // It is no part of the record, so behind a long computation it is answered first and stored afterwards.
    tokio::select! {
        noted = noted => noted.map_err(|error| Failure::Bug(error.to_string()))??,
        () = app.store.held_up() => {}
    }
    if let Some(reported) = reported_pins {
        pins::merge(&app.store, agent.id, reported).await?;
    }
    let checks = match (timeout(PLAN_TIMEOUT, planned_checks(&app, agent.id)).await, app.plan.last()) {
        (Ok(checks), _) => checks?,
        (Err(_), None) => planned_checks(&app, agent.id).await?,
        (Err(_), Some(plan)) => {
            let state = app.store.state();
            checks::status::checks_for(&app, &EstateAt::new(&state, PRESENT, app.now()), &plan, agent.id)?
        }
    };
    Ok(Json(HeartbeatReply { config_etag: encoded_config(&app, agent.id, checks).etag }))
}

pub async fn registry_results(
    State(app): Shared,
    Extension(Caller(agent)): Extension<Caller>,
    Delivery(results): Delivery<RegistryResults>,
) -> Answer<Response> {
    checks::from_agent(&app, agent, results).await?;
    Ok(StatusCode::ACCEPTED.into_response())
}

pub async fn scan_job(
    State(app): Shared,
    Extension(Caller(agent)): Extension<Caller>,
    Message(offer): Message<ScanOffer>,
) -> Answer<Json<NextScan>> {
    Ok(Json(NextScan { job: scans::next_job(&app, agent, offer).await? }))
}

pub async fn scan_result(
    State(app): Shared,
    Extension(Caller(agent)): Extension<Caller>,
    Delivery(result): Delivery<ScanResult>,
) -> Answer<Json<ScanReceipt>> {
    Ok(Json(ScanReceipt { kept: scans::take_result(&app, agent, result).await? }))
}

async fn planned_checks(app: &Arc<App>, agent: Uuid) -> Answer<Vec<RegistryCheck>> {
    let own = Arc::clone(app);
    Ok(app.read(move |view| checks::status::checks_for(&own, view, &own.plan.recent(view), agent)).await??)
}

fn encoded_config(app: &App, agent: Uuid, registries: Vec<RegistryCheck>) -> Encoded {
    Encoded::json(&Config {
        targets: target_secrets::assignments(app, &app.store.state(), agent),
        heartbeat_interval_seconds: HEARTBEAT_INTERVAL_SECONDS,
        registries,
        registry_check_interval_seconds: app.settings.checks.interval.as_seconds().try_into().ok(),
    })
}
