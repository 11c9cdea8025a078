//! Every route, and who may call it. A route cannot be added without saying so.

use std::sync::Arc;

use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use goliash_shared::api::Role;

use super::api::{
    agents, comparisons, displays, environments, inventory, live, mapping, reports, services, targets,
    tokens, updates, upstream, workspace,
};
use super::{Access, agent, auth, monitoring};
use crate::app::App;

const PUBLIC: Access = Access::Public;
const AGENT: Access = Access::Agent;
const DISPLAY: Access = Access::Display;
const VIEWER: Access = Access::Role(Role::Viewer);
const MEMBER: Access = Access::Role(Role::Member);
const ADMIN: Access = Access::Role(Role::Admin);

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub access: Access,
    pub(super) handler: MethodRouter<Arc<App>>,
}

pub fn routes() -> Vec<Route> {
    vec![
        route(Method::GET, "/healthz", PUBLIC, monitoring::health),
        route(Method::GET, "/readyz", PUBLIC, monitoring::readiness),
        route(Method::GET, "/metrics", VIEWER, monitoring::metrics),
        route(Method::GET, "/auth/status", PUBLIC, auth::status),
        route(Method::POST, "/auth/setup", PUBLIC, auth::set_up),
        route(Method::POST, "/auth/login", PUBLIC, auth::log_in),
        route(Method::POST, "/auth/logout", PUBLIC, auth::log_out),
        route(Method::GET, "/auth/link", PUBLIC, auth::follow_link),
        route(Method::POST, "/agent/v1/register", AGENT, agent::register),
        route(Method::GET, "/agent/v1/config", AGENT, agent::config),
        route(Method::POST, "/agent/v1/snapshot", AGENT, agent::snapshot),
        route(Method::POST, "/agent/v1/heartbeat", AGENT, agent::heartbeat),
        route(Method::POST, "/agent/v1/registry-results", AGENT, agent::registry_results),
        route(Method::GET, "/display/{token}", PUBLIC, displays::page),
        route(Method::GET, "/display/{token}/status", DISPLAY, displays::status),
        route(Method::GET, "/display/{token}/live", DISPLAY, live::stream),
        route(Method::GET, "/api/v1/me", VIEWER, tokens::me),
        route(Method::GET, "/api/v1/live", VIEWER, live::stream),
        route(Method::GET, "/api/v1/matrix", VIEWER, reports::matrix),
        route(Method::GET, "/api/v1/events", VIEWER, reports::events),
        route(Method::GET, "/api/v1/timeline", VIEWER, reports::timeline),
        route(Method::GET, "/api/v1/diff", VIEWER, comparisons::diff),
        route(Method::GET, "/api/v1/hygiene", VIEWER, reports::hygiene),
        route(Method::GET, "/api/v1/drifts", VIEWER, reports::drifts),
        route(Method::GET, "/api/v1/applications", VIEWER, reports::applications),
        route(Method::GET, "/api/v1/inventory", VIEWER, inventory::list),
        route(Method::GET, "/api/v1/services", VIEWER, services::list),
        route(Method::GET, "/api/v1/services/{name}", VIEWER, services::one),
        route(Method::PATCH, "/api/v1/services/{name}", MEMBER, services::change),
        route(Method::DELETE, "/api/v1/services/{name}", ADMIN, services::delete),
        route(Method::GET, "/api/v1/services/{name}/lanes", VIEWER, services::lanes),
        route(Method::GET, "/api/v1/services/{name}/upstream", VIEWER, upstream::show),
        route(Method::POST, "/api/v1/services/{name}/upstream/preview", MEMBER, upstream::preview),
        route(Method::GET, "/api/v1/services/{name}/explain", VIEWER, upstream::explain),
        route(Method::GET, "/api/v1/services/{name}/releases", VIEWER, upstream::releases),
        route(Method::POST, "/api/v1/check", MEMBER, upstream::check),
        route(Method::GET, "/api/v1/updates", VIEWER, updates::list),
        route(Method::GET, "/api/v1/acknowledgements", VIEWER, updates::acknowledgements),
        route(Method::POST, "/api/v1/acknowledgements", MEMBER, updates::acknowledge),
        route(Method::DELETE, "/api/v1/acknowledgements/{id}", MEMBER, updates::withdraw),
        route(Method::GET, "/api/v1/inbox", VIEWER, mapping::inbox),
        route(Method::POST, "/api/v1/inbox", MEMBER, mapping::clear_inbox),
        route(Method::GET, "/api/v1/rules", VIEWER, mapping::rules),
        route(Method::POST, "/api/v1/rules", MEMBER, mapping::create_rule),
        route(Method::DELETE, "/api/v1/rules/{id}", MEMBER, mapping::delete_rule),
        // A preview can probe labels that the log leaves out, so it is not for viewers.
        route(Method::POST, "/api/v1/rule-preview", MEMBER, mapping::preview),
        route(Method::GET, "/api/v1/environments", VIEWER, environments::list),
        route(Method::POST, "/api/v1/environments", ADMIN, environments::create),
        route(Method::PATCH, "/api/v1/environments/{name}", ADMIN, environments::change),
        route(Method::DELETE, "/api/v1/environments/{name}", ADMIN, environments::delete),
        route(Method::PUT, "/api/v1/environment-order", ADMIN, environments::reorder),
        route(Method::GET, "/api/v1/targets", VIEWER, targets::list),
        route(Method::POST, "/api/v1/targets", ADMIN, targets::create),
        route(Method::GET, "/api/v1/targets/{target}", VIEWER, targets::one),
        route(Method::PATCH, "/api/v1/targets/{target}", ADMIN, targets::change),
        route(Method::DELETE, "/api/v1/targets/{target}", ADMIN, targets::delete),
        route(Method::GET, "/api/v1/targets/{target}/settings", ADMIN, targets::settings),
        route(Method::GET, "/api/v1/targets/{target}/workloads", VIEWER, targets::workloads),
        route(Method::GET, "/api/v1/agents", VIEWER, agents::list),
        route(Method::POST, "/api/v1/agents", ADMIN, agents::create),
        route(Method::DELETE, "/api/v1/agents/{agent}", ADMIN, agents::delete),
        route(Method::POST, "/api/v1/agents/{agent}/rotate", ADMIN, agents::rotate),
        route(Method::POST, "/api/v1/agents/{agent}/revoke", ADMIN, agents::revoke),
        route(Method::GET, "/api/v1/tokens", ADMIN, tokens::list),
        route(Method::POST, "/api/v1/tokens", ADMIN, tokens::create),
        route(Method::DELETE, "/api/v1/tokens/{name}", ADMIN, tokens::revoke),
        route(Method::GET, "/api/v1/display-links", ADMIN, displays::list),
        route(Method::POST, "/api/v1/display-links", ADMIN, displays::create),
        route(Method::DELETE, "/api/v1/display-links/{name}", ADMIN, displays::revoke),
        route(Method::GET, "/api/v1/workspace", VIEWER, workspace::show),
        route(Method::PATCH, "/api/v1/workspace", ADMIN, workspace::change),
        route(Method::POST, "/api/v1/rebuild", ADMIN, workspace::rebuild),
    ]
}

fn route<T: 'static>(
    method: Method,
    path: &'static str,
    access: Access,
    handler: impl Handler<T, Arc<App>>,
) -> Route {
    let filter = MethodFilter::try_from(method.clone()).expect("the table holds only standard methods");
    Route { method, path, access, handler: on(filter, handler) }
}
