//! Every route, who may call it and what it is for. A route cannot be added without saying so.

use axum::http::{Method, StatusCode};
use goliash_shared::api::{AuditEntry, HistoryEvent, InventoryRow, Matrix, ReportFiles, Role, Vulnerability};
use goliash_shared::protocol::Config;

use super::api::{
    agents, applications, archive, audit, badges, charts, commits, comparisons, delivery, displays,
    enrolments, environments, exposure, inventory, live, mapping, namespaces, notifications, platforms,
    releases, report, reports, services, targets, tokens, updates, users, vulnerabilities, workspace,
};
use super::route::{delete, get, patch, post, put, route, section};
use super::{Access, Route, agent, auth, mcp, monitoring, oidc, openapi};

const PUBLIC: Access = Access::Public;
const AGENT: Access = Access::Agent;
const DISPLAY: Access = Access::Display;
const VIEWER: Access = Access::Role(Role::Viewer);
const MEMBER: Access = Access::Role(Role::Member);
const ADMIN: Access = Access::Role(Role::Admin);

const JSON_LINES: &str = "application/x-ndjson";

pub fn routes() -> Vec<Route> {
    let sections = [
        pages(),
        section("Estate", estate()),
        section("Services", services()),
        section("Charts", charts()),
        section("Vulnerabilities", scans()),
        section("Mapping", mapping()),
        section("Configuration", configuration()),
        section("Notifications", notifying()),
        section("Access", access()),
        section("Log", log()),
        section("Agent protocol", agent_protocol()),
    ];
    sections.into_iter().flatten().collect()
}

fn pages() -> Vec<Route> {
    vec![
        route(Method::GET, "/healthz", PUBLIC, monitoring::health),
        route(Method::GET, "/readyz", PUBLIC, monitoring::readiness),
        route(Method::GET, "/metrics", VIEWER, monitoring::metrics),
        route(Method::GET, "/auth/status", PUBLIC, auth::status),
        route(Method::GET, "/auth/setup", PUBLIC, auth::check_setup),
        route(Method::POST, "/auth/setup", PUBLIC, auth::set_up),
        route(Method::POST, "/auth/login", PUBLIC, auth::log_in),
        route(Method::POST, "/auth/logout", PUBLIC, auth::log_out),
        route(Method::GET, "/auth/link", PUBLIC, auth::follow_link),
        route(Method::GET, "/auth/invitation", PUBLIC, auth::invitation),
        route(Method::POST, "/auth/invitation", PUBLIC, auth::accept),
        route(Method::GET, "/auth/oidc/start", PUBLIC, oidc::start),
        route(Method::GET, "/auth/oidc/callback", PUBLIC, oidc::callback),
        route(Method::POST, "/auth/password", VIEWER, auth::change_password),
        route(Method::GET, "/display/{token}", PUBLIC, displays::page),
        route(Method::GET, "/display/{token}/status", DISPLAY, displays::status),
        route(Method::GET, "/display/{token}/live", DISPLAY, live::stream),
        route(Method::GET, "/badge/{file}", PUBLIC, badges::picture),
        route(Method::POST, "/mcp", VIEWER, mcp::serve),
    ]
}

fn estate() -> Vec<Route> {
    vec![
        get("/api/v1/matrix", VIEWER, reports::matrix, "Versions by service and environment, now or then")
            .also(|route| route.answers::<Matrix>(StatusCode::OK)),
        get("/api/v1/live", VIEWER, live::stream, "The matrix, and then its changes as they happen")
            .also(|route| route.streams("text/event-stream")),
        get("/api/v1/inventory", VIEWER, inventory::list, "Every container, now or then, as JSON or CSV")
            .also(|route| route.answers::<Vec<InventoryRow>>(StatusCode::OK))
            .also(|route| route.streams("text/csv")),
        get("/api/v1/events", VIEWER, reports::events, "The history, newest first, as JSON or CSV")
            .also(|route| route.answers::<Vec<HistoryEvent>>(StatusCode::OK))
            .also(|route| route.streams("text/csv")),
        get("/api/v1/timeline", VIEWER, reports::timeline, "When events happened, counted in slots"),
        get(
            "/api/v1/exposure",
            VIEWER,
            exposure::find,
            "Where an image's versions or a vulnerability ran and when, as JSON or CSV",
        )
        .also(|route| route.answers::<goliash_shared::api::Exposure>(StatusCode::OK))
        .also(|route| route.streams("text/csv")),
        get("/api/v1/gaps", VIEWER, exposure::unobserved, "The times at which targets were not observed"),
        get("/api/v1/places", VIEWER, reports::places, "Every environment and target, deleted ones too"),
        get("/api/v1/diff", VIEWER, comparisons::diff, "Compare two moments or two environments"),
        get("/api/v1/drifts", VIEWER, reports::drifts, "Open drift"),
        get("/api/v1/updates", VIEWER, updates::list, "What to upgrade, most urgent first"),
        get("/api/v1/updates/unchecked", VIEWER, updates::unchecked, "What could not be checked for updates"),
        get("/api/v1/hygiene", VIEWER, reports::hygiene, "Images that are hard to know or to trust"),
        get("/api/v1/applications", VIEWER, applications::list, "Applications and their services"),
        patch("/api/v1/applications/{name}", MEMBER, applications::change, "Set an application's owner"),
        get("/api/v1/promotions", VIEWER, delivery::promotions, "Versions that wait for promotion"),
        get("/api/v1/delivery", VIEWER, delivery::figures, "Deploys per week, and lead times"),
        get(
            "/api/v1/commits",
            VIEWER,
            commits::between,
            "The commits and pull requests between two versions",
        ),
        get(
            "/api/v1/where",
            VIEWER,
            commits::whereabouts,
            "The environments whose version contains a commit",
        ),
        get(
            "/api/v1/warnings",
            VIEWER,
            commits::warnings,
            "Versions that skipped an environment, or were rolled back",
        ),
        get("/api/v1/verify", VIEWER, delivery::verify, "Whether only one version runs in an environment"),
        get(
            "/api/v1/feeds/renovate/{service}/{environment}",
            VIEWER,
            delivery::renovate,
            "The version that runs there and is ready, as a Renovate datasource",
        ),
        get("/api/v1/platforms", VIEWER, platforms::list, "Clusters' and engines' versions, now or then"),
    ]
}

fn services() -> Vec<Route> {
    vec![
        get("/api/v1/services", VIEWER, services::list, "List the services"),
        post("/api/v1/services", MEMBER, services::create, "Add a service before anything runs it"),
        get("/api/v1/services/{name}", VIEWER, services::one, "One service"),
        patch("/api/v1/services/{name}", MEMBER, services::change, "Change its name, owner or policy"),
        post("/api/v1/services/{name}/merge", ADMIN, services::merge, "Merge it into another, with its past"),
        delete("/api/v1/services/{name}", ADMIN, services::delete, "Delete a service that runs nowhere"),
        get("/api/v1/services/{name}/lanes", VIEWER, services::lanes, "Its versions over 30 days"),
        get("/api/v1/services/{name}/upstream", VIEWER, releases::show, "What its registry offers, and why"),
        post("/api/v1/services/{name}/upstream/preview", MEMBER, releases::preview, "Try a policy"),
        get("/api/v1/services/{name}/explain", VIEWER, releases::explain, "Why it is mapped and judged so"),
        get("/api/v1/services/{name}/releases", VIEWER, releases::releases, "Its releases, with notes"),
        post("/api/v1/check", MEMBER, releases::check, "Check upstream now, and wait for the result"),
        get("/api/v1/acknowledgements", VIEWER, updates::acknowledgements, "List what has been put off"),
        post(
            "/api/v1/acknowledgements",
            MEMBER,
            updates::acknowledge,
            "Put off a release, a drift or a vulnerability",
        ),
        delete("/api/v1/acknowledgements/{id}", MEMBER, updates::withdraw, "Withdraw an acknowledgement"),
        get("/api/v1/put-offs", VIEWER, updates::put_offs, "List the entries of Updates that were put off"),
        post("/api/v1/put-offs", MEMBER, updates::put_off, "Put off an entry of Updates, with all its items"),
        delete("/api/v1/put-offs/{id}", MEMBER, updates::withdraw_put_off, "Withdraw a put-off"),
    ]
}

fn charts() -> Vec<Route> {
    vec![
        get("/api/v1/charts", VIEWER, charts::list, "Helm releases and their charts, now or then"),
        get("/api/v1/charts/{name}/versions", VIEWER, charts::versions, "What a chart's repository offers"),
        get("/api/v1/chart-repositories", VIEWER, charts::repositories, "List those that were named by hand"),
        // The server sends requests to that address, so it is for admins, as a channel's is.
        put("/api/v1/chart-repositories/{name}", ADMIN, charts::set_repository, "Name a chart's repository"),
        delete("/api/v1/chart-repositories/{name}", ADMIN, charts::forget_repository, "Forget it"),
    ]
}

fn scans() -> Vec<Route> {
    vec![
        get(
            "/api/v1/vulnerabilities",
            VIEWER,
            vulnerabilities::list,
            "What scans have found, the worst first",
        )
        .also(|route| route.answers::<Vec<Vulnerability>>(StatusCode::OK)),
        get("/api/v1/scans", VIEWER, vulnerabilities::coverage, "How many images are scanned, and which not"),
        post("/api/v1/scans", MEMBER, vulnerabilities::import, "Import Trivy's or Grype's JSON report"),
    ]
}

fn mapping() -> Vec<Route> {
    vec![
        get("/api/v1/inbox", VIEWER, mapping::inbox, "Unmapped workloads, by image"),
        post("/api/v1/inbox", MEMBER, mapping::clear_inbox, "Map or ignore workloads, all or none"),
        post("/api/v1/inbox-preview", MEMBER, mapping::preview_inbox, "What else those actions would catch"),
        post("/api/v1/inbox-undo", MEMBER, mapping::undo_inbox, "Take back the rules that they added"),
        get("/api/v1/rules", VIEWER, mapping::rules, "List the rules in the order they are tried"),
        post("/api/v1/rules", MEMBER, mapping::create_rule, "Add a rule"),
        delete("/api/v1/rules/{id}", MEMBER, mapping::delete_rule, "Delete a rule"),
        // A preview can probe labels that the log leaves out, so it is not for viewers.
        post("/api/v1/rule-preview", MEMBER, mapping::preview, "The workloads that a rule would catch"),
    ]
}

fn configuration() -> Vec<Route> {
    vec![
        get("/api/v1/environments", VIEWER, environments::list, "List the environments in order"),
        post("/api/v1/environments", ADMIN, environments::create, "Add an environment"),
        patch("/api/v1/environments/{name}", ADMIN, environments::change, "Rename or move an environment"),
        delete("/api/v1/environments/{name}", ADMIN, environments::delete, "Delete an empty environment"),
        put("/api/v1/environment-order", ADMIN, environments::reorder, "Put all environments in order"),
        get("/api/v1/targets", VIEWER, targets::list, "List the targets, and how each is doing"),
        post("/api/v1/targets", ADMIN, targets::create, "Add a target"),
        get("/api/v1/targets/{target}", VIEWER, targets::one, "One target, by id or name"),
        patch("/api/v1/targets/{target}", ADMIN, targets::change, "Change a target"),
        delete("/api/v1/targets/{target}", ADMIN, targets::delete, "Delete a target, and keep its past"),
        get("/api/v1/targets/{target}/settings", ADMIN, targets::settings, "Its settings, secrets included"),
        get("/api/v1/targets/{target}/workloads", VIEWER, targets::workloads, "What it runs"),
        get("/api/v1/targets/{target}/platforms", VIEWER, platforms::periods, "Its platform's versions"),
        get("/api/v1/targets/{target}/namespaces", VIEWER, namespaces::propose, "Propose their environments"),
        post(
            "/api/v1/targets/{target}/namespaces/preview",
            ADMIN,
            namespaces::preview,
            "Try a namespace map",
        ),
        put("/api/v1/targets/{target}/namespaces", ADMIN, namespaces::save, "Save a namespace map"),
        get("/api/v1/agents", VIEWER, agents::list, "List the agents, and how each is doing"),
        post("/api/v1/agents", ADMIN, agents::create, "Add an agent, and get its token"),
        delete("/api/v1/agents/{agent}", ADMIN, agents::delete, "Delete an agent that has no targets"),
        post("/api/v1/agents/{agent}/rotate", ADMIN, agents::rotate, "Get a new token for an agent"),
        post("/api/v1/agents/{agent}/revoke", ADMIN, agents::revoke, "End all of an agent's tokens"),
        get("/api/v1/workspace", VIEWER, workspace::show, "The workspace's settings"),
        patch("/api/v1/workspace", ADMIN, workspace::change, "Set the application label, or the deadlines"),
        get("/api/v1/openapi.json", VIEWER, |headers| openapi::serve(headers, routes), "This document")
            .also(|route| route.answers::<serde_json::Value>(StatusCode::OK)),
    ]
}

fn access() -> Vec<Route> {
    vec![
        get("/api/v1/me", VIEWER, auth::me, "Who the caller is"),
        get("/api/v1/users", ADMIN, users::list, "List the people"),
        post("/api/v1/users", ADMIN, users::invite, "Invite a person, and get their link"),
        patch("/api/v1/users/{email}", ADMIN, users::change, "Change a person's role"),
        delete("/api/v1/users/{email}", ADMIN, users::delete, "Remove a person"),
        post("/api/v1/users/{email}/link", ADMIN, users::link, "Get a link that signs a person in once"),
        get("/api/v1/tokens", ADMIN, tokens::list, "List the API tokens"),
        post("/api/v1/tokens", ADMIN, tokens::create, "Add an API token"),
        delete("/api/v1/tokens/{name}", ADMIN, tokens::revoke, "Revoke an API token"),
        get("/api/v1/display-links", ADMIN, displays::list, "List the display links"),
        post("/api/v1/display-links", ADMIN, displays::create, "Add a display link"),
        delete("/api/v1/display-links/{name}", ADMIN, displays::revoke, "Revoke a display link"),
        get("/api/v1/enrolments", ADMIN, enrolments::list, "List the enrolment tokens"),
        post(
            "/api/v1/enrolments",
            ADMIN,
            enrolments::create,
            "Add a token with which agents enrol themselves",
        ),
        delete("/api/v1/enrolments/{name}", ADMIN, enrolments::revoke, "Let it admit no new agent"),
        get("/api/v1/badges", ADMIN, badges::list, "List the badges"),
        post("/api/v1/badges", ADMIN, badges::create, "Add a badge, and get its address"),
        delete("/api/v1/badges/{name}", ADMIN, badges::revoke, "Revoke a badge"),
        get("/api/v1/audit", ADMIN, audit::list, "Who changed what, newest first, as JSON or CSV")
            .also(|route| route.answers::<Vec<AuditEntry>>(StatusCode::OK))
            .also(|route| route.streams("text/csv")),
    ]
}

fn log() -> Vec<Route> {
    vec![
        get("/api/v1/log/verify", VIEWER, archive::verify, "Check every event against the hash chain"),
        get("/api/v1/report", VIEWER, report::make, "A period's audit report, as a ZIP file or as JSON")
            .also(|route| route.answers::<ReportFiles>(StatusCode::OK))
            .also(|route| route.streams("application/zip")),
        post("/api/v1/report/verify", VIEWER, report::verify, "The manifest that the log gives for a report"),
        get("/api/v1/log/export", ADMIN, archive::export, "The whole log, an event to a line")
            .also(|route| route.streams(JSON_LINES)),
        post("/api/v1/backup", ADMIN, archive::backup, "Download the database as a SQLite file")
            .also(|route| route.streams("application/vnd.sqlite3")),
        post("/api/v1/rebuild", ADMIN, workspace::rebuild, "Fold the projections from the log again")
            .also(|route| route.streams(JSON_LINES)),
    ]
}

fn agent_protocol() -> Vec<Route> {
    vec![
        post(
            "/agent/v1/enrol",
            Access::Enrolment,
            agent::enrol,
            "Trade an enrolment token for an agent's own",
        ),
        post("/agent/v1/register", AGENT, agent::register, "Introduce an agent"),
        get("/agent/v1/config", AGENT, agent::config, "What the agent is to collect and check")
            .also(|route| route.answers::<Config>(StatusCode::OK)),
        post("/agent/v1/snapshot", AGENT, agent::snapshot, "Deliver all that one target runs"),
        post("/agent/v1/heartbeat", AGENT, agent::heartbeat, "Report each collector's status"),
        post("/agent/v1/registry-results", AGENT, agent::registry_results, "Deliver repositories' tags")
            .also(|route| route.answers_nothing(StatusCode::ACCEPTED)),
        post("/agent/v1/scan-jobs", AGENT, agent::scan_job, "Take the next image to scan"),
        post("/agent/v1/scan-results", AGENT, agent::scan_result, "Deliver what a scanner found in an image"),
    ]
}

fn notifying() -> Vec<Route> {
    vec![
        get("/api/v1/channels", VIEWER, notifications::list_channels, "The channels, and how each is doing"),
        post("/api/v1/channels", ADMIN, notifications::create_channel, "Add a channel"),
        get("/api/v1/channels/{name}", VIEWER, notifications::channel, "One channel"),
        patch("/api/v1/channels/{name}", ADMIN, notifications::change_channel, "Change a channel"),
        delete("/api/v1/channels/{name}", ADMIN, notifications::delete_channel, "Delete a channel"),
        post("/api/v1/channels/{name}/test", ADMIN, notifications::test_channel, "Send a test message"),
        get("/api/v1/notification-rules", VIEWER, notifications::list_rules, "The notification rules"),
        post("/api/v1/notification-rules", MEMBER, notifications::create_rule, "Add a rule"),
        get("/api/v1/notification-rules/{id}", VIEWER, notifications::rule, "One rule"),
        patch("/api/v1/notification-rules/{id}", MEMBER, notifications::change_rule, "Change a rule"),
        delete("/api/v1/notification-rules/{id}", MEMBER, notifications::delete_rule, "Delete a rule"),
        get(
            "/api/v1/notification-deliveries",
            VIEWER,
            notifications::deliveries,
            "Recent messages, newest first",
        ),
        post(
            "/api/v1/notification-deliveries/resend",
            MEMBER,
            notifications::resend_deliveries,
            "Send a channel's failed messages again",
        ),
        post(
            "/api/v1/notification-deliveries/{id}/resend",
            MEMBER,
            notifications::resend_delivery,
            "Send a failed message again",
        ),
    ]
}
