use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Request};
use goliash::client::Client;
use goliash_host::clock::Clock;
use goliash_server::app::App;
use goliash_server::settings::Settings;
use goliash_shared::api::{HistoryEvent, Matrix, Problem};
use goliash_shared::time::{Span, Timestamp};
use goliash_store::{Database, Upgrade};
use serde_json::{Value, json};
use tower::ServiceExt;

use super::{Built, Scratch};

/// Where every world's clock starts: 2026-09-01T00:00:00Z.
pub const T0: Timestamp = Timestamp::from_seconds(1_788_220_800);

pub fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("-")
}

/// Channels need a key on PostgreSQL. The recorded formats were sealed with this one.
pub fn with_secret_key() -> Settings {
    Settings {
        secret_key: Some("a key for the tests and for nothing else".to_owned()),
        ..Settings::default()
    }
}

/// A server with a clock that stands still, and an admin's and an agent's token.
#[derive(Clone)]
pub struct World {
    pub app: Arc<App>,
    pub router: Router,
    pub admin: String,
    pub agent: String,
    pub scratch: Arc<Scratch>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!((200..300).contains(&self.status), "{} {}", self.status, self.text);
        if self.text.is_empty() { Value::Null } else { serde_json::from_str(&self.text).unwrap() }
    }

    /// Asserts a problem+json answer whose detail holds `cause`.
    #[track_caller]
    pub fn refused(&self, status: u16, cause: &str) -> Problem {
        assert_eq!(self.status, status, "{}", self.text);
        assert_eq!(self.header("content-type"), "application/problem+json");
        let problem: Problem = serde_json::from_str(&self.text).unwrap();
        assert!(problem.detail.contains(cause), "{:?} does not say {cause:?}", problem.detail);
        problem
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl World {
    /// The environments dev, staging and prod, each with a Kubernetes target of the same name.
    pub async fn new() -> Self {
        Self::with(Settings::default()).await
    }

    pub async fn with(settings: Settings) -> Self {
        let world = Self::empty(settings).await;
        for name in ["dev", "staging", "prod"] {
            world.post("environments", json!({"name": name})).await;
            world.add_target(name, name, "kubernetes").await;
        }
        world
    }

    /// The same, with its clock stopped at the present, for the binary to read too.
    pub async fn on_the_real_clock() -> Self {
        let world = Self::new().await;
        world.set_clock(goliash_host::process::now());
        world
    }

    pub async fn empty(settings: Settings) -> Self {
        let world = Self::on(Scratch::new().await, settings, "", "").await;
        let api = Client::local(&world.app);
        let admin: Value = api.post("tokens", json!({"name": "tests", "role": "admin"})).await.unwrap();
        let agent: Value = api.post("agents", json!({"name": "scout"})).await.unwrap();
        Self { admin: text(&admin["token"]).to_owned(), agent: text(&agent["token"]).to_owned(), ..world }
    }

    /// On a database that has these tokens.
    pub async fn on(scratch: Scratch, settings: Settings, admin: &str, agent: &str) -> Self {
        let (scratch, clock, admin, agent) =
            (Arc::new(scratch), Clock::default(), admin.into(), agent.into());
        clock.set(T0);
        let app = open(&scratch, settings, clock).await;
        Self { router: goliash_server::http::router(&app), app, admin, agent, scratch }
    }

    /// Another server on the same database and clock.
    pub async fn another_server(&self) -> Self {
        let app = open(&self.scratch, self.app.settings.clone(), self.app.store.clock.clone()).await;
        Self { router: goliash_server::http::router(&app), app, ..self.clone() }
    }

    pub fn now(&self) -> Timestamp {
        self.app.now()
    }

    pub fn set_clock(&self, moment: Timestamp) {
        self.app.store.clock.set(moment);
    }

    pub fn wait(&self, span: &str) -> Timestamp {
        self.set_clock(self.now() + span.parse::<Span>().unwrap());
        self.now()
    }

    /// Runs the drift clock once.
    pub async fn tick(&self) {
        goliash_server::jobs::watch::tick(&self.app, T0).await.unwrap();
    }

    pub async fn position(&self) -> u64 {
        self.app.store.catch_up().await.unwrap();
        self.app.store.state().estate.link.position
    }

    pub async fn sql(&self, statement: &'static str) -> sqlx::Result<u64> {
        Ok(sqlx::raw_sql(statement).execute(&self.app.store.database.pool).await?.rows_affected())
    }

    pub async fn allow_tampering(&self) {
        let statement = match self.scratch.is_postgres() {
            true => "ALTER TABLE events DISABLE TRIGGER USER",
            false => {
                "DROP TRIGGER IF EXISTS events_are_not_updated; DROP TRIGGER IF EXISTS events_are_not_deleted"
            }
        };
        self.sql(statement).await.unwrap();
    }

    /// Notes the moment that [`Self::rewind`] goes back to.
    pub async fn save_point(&self) {
        let save = "DROP TABLE IF EXISTS saved_head; DROP TABLE IF EXISTS saved_rows;
            CREATE TABLE saved_head AS SELECT * FROM log_head; CREATE TABLE saved_rows AS SELECT * FROM latest";
        self.sql(save).await.unwrap();
        self.allow_tampering().await;
    }

    /// What a restore, or a failover to a lagging replica, does to the log and its rows.
    pub async fn rewind(&self) {
        let rewind = "UPDATE log_head SET (position, revision, generation, commit_ids) =
                (SELECT position, revision, generation, commit_ids FROM saved_head);
            DELETE FROM events WHERE position > (SELECT position FROM saved_head);
            DELETE FROM latest; INSERT INTO latest SELECT * FROM saved_rows";
        let mut transaction = self.app.store.database.begin().await.unwrap();
        sqlx::raw_sql(rewind).execute(&mut *transaction).await.unwrap();
        transaction.commit().await.unwrap();
    }

    /// What Goliash has put on the audit trail of its own accord, oldest first.
    pub async fn incidents(&self) -> Vec<String> {
        self.rows("audit?actor=Goliash", "action subject").await.into_iter().rev().collect()
    }

    pub async fn send(&self, request: Request<Body>) -> Reply {
        let (parts, body) = self.router.clone().oneshot(request).await.unwrap().into_parts();
        let text = String::from_utf8_lossy(&to_bytes(body, usize::MAX).await.unwrap()).into_owned();
        Reply { status: parts.status.as_u16(), headers: parts.headers, text }
    }

    /// With no credentials when `token` is empty.
    pub async fn call_as(&self, token: &str, method: &str, path: &str, body: Value) -> Reply {
        let mut request = Request::builder().method(method).uri(path.replace(' ', "%20"));
        if !token.is_empty() {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        self.send(request.body(if body.is_null() { Body::empty() } else { body.to_string().into() }).unwrap())
            .await
    }

    pub async fn call(&self, method: &str, route: &str, body: Value) -> Reply {
        self.call_as(&self.admin, method, &format!("/api/v1/{route}"), body).await
    }

    pub async fn fetch(&self, route: &str) -> Reply {
        self.call("GET", route, Value::Null).await
    }

    pub async fn get(&self, route: &str) -> Value {
        self.fetch(route).await.json()
    }

    pub async fn post(&self, route: &str, body: Value) -> Value {
        self.call("POST", route, body).await.json()
    }

    pub async fn patch(&self, route: &str, body: Value) -> Value {
        self.call("PATCH", route, body).await.json()
    }

    pub async fn delete(&self, route: &str) {
        self.call("DELETE", route, Value::Null).await.json();
    }

    /// A list, each item as these fields with spaces between them and `-` for none. One that ends in `?` may be absent.
    pub async fn rows(&self, route: &str, fields: &str) -> Vec<String> {
        let field = |item: &Value, field: &str| match item
            .pointer(&format!("/{}", field.trim_end_matches('?')))
            .or(field.ends_with('?').then_some(&Value::Null))
            .unwrap()
        {
            value @ (Value::String(_) | Value::Null) => text(value).to_owned(),
            other => other.to_string().replace('"', ""),
        };
        let row =
            |item: &Value| fields.split(' ').map(|name| field(item, name)).collect::<Vec<_>>().join(" ");
        self.get(route).await.as_array().unwrap().iter().map(row).collect()
    }

    pub async fn add_target(&self, name: &str, environment: &str, platform: &str) {
        self.post(
            "targets",
            json!({"name": name, "environment": environment, "platform": platform, "agent": "scout"}),
        )
        .await;
    }

    /// Gives the rule's id.
    pub async fn add_rule(&self, kind: &str, pattern: &str, service: &str) -> u64 {
        self.post("rules", json!({"match": kind, "pattern": pattern, "service": service})).await["id"]
            .as_u64()
            .unwrap()
    }

    pub async fn snapshot(&self, target: &str, at: Timestamp, workloads: &[Built]) -> Value {
        let id = self.get(&format!("targets/{target}")).await["id"].take();
        json!({"snapshot_id": uuid::Uuid::now_v7(), "target_id": id, "collected_at": at, "complete": true, "workloads": workloads})
    }

    pub async fn as_agent(&self, call: &str, body: Value) -> Reply {
        self.call_as(&self.agent, "POST", &format!("/agent/v1/{call}"), body).await
    }

    /// A call with some of an agent's own headers, named without `x-goliash-`.
    pub async fn as_agent_with(&self, headers: &[(&str, &str)], call: &str, body: Value) -> Reply {
        let request = Request::builder().method(if body.is_null() { "GET" } else { "POST" });
        let request = request
            .uri(format!("/agent/v1/{call}"))
            .header("authorization", format!("Bearer {}", self.agent));
        let request = headers
            .iter()
            .fold(request, |request, (name, value)| request.header(format!("x-goliash-{name}"), *value));
        self.send(request.body(body.to_string().into()).unwrap()).await
    }

    /// The detail of `verify`'s refusal.
    pub async fn unverified(&self, environment: &str, version: &str) -> Option<String> {
        let answer =
            self.get(&format!("verify?service=api&environment={environment}&version={version}")).await;
        (answer["verified"] == false).then(|| text(&answer["detail"]).to_owned())
    }

    /// A second later, a complete snapshot. Gives its time.
    pub async fn report(&self, target: &str, workloads: &[Built]) -> Timestamp {
        self.report_at(target, self.wait("1s"), workloads).await;
        self.now()
    }

    pub async fn report_at(&self, target: &str, at: Timestamp, workloads: &[Built]) {
        assert_eq!(
            self.as_agent("snapshot", self.snapshot(target, at, workloads).await).await.json()["status"],
            "accepted"
        );
    }

    pub async fn report_incomplete(&self, target: &str, workloads: &[Built]) {
        let mut snapshot = self.snapshot(target, self.wait("1s"), workloads).await;
        (snapshot["complete"], snapshot["errors"]) =
            (json!(false), json!(["the namespace shop is forbidden"]));
        self.as_agent("snapshot", snapshot).await.json();
    }

    pub async fn heartbeat(&self) {
        self.as_agent("heartbeat", json!({"sent_at": self.now(), "collectors": []})).await.json();
    }

    /// A line each, such as `api: dev 1.1x2, prod 1.0x3 1.1x1 [env]`. A split line starts `api in shop`,
    /// and a program's `db/pgbouncer`.
    pub async fn matrix(&self) -> Vec<String> {
        lines(self.get("matrix").await)
    }

    pub async fn matrix_at(&self, moment: Timestamp) -> Vec<String> {
        lines(self.get(&format!("matrix?at={moment}")).await)
    }

    /// Oldest first, such as `version_changed api prod 1.0 1.1 -`.
    pub async fn history(&self) -> Vec<String> {
        let events: Vec<HistoryEvent> = serde_json::from_value(self.get("events?limit=1000").await).unwrap();
        let line = |event: HistoryEvent| {
            let fields = [event.service, event.environment, event.from, event.to, event.note];
            format!("{} {}", event.kind, fields.map(|field| field.unwrap_or("-".to_owned())).join(" "))
        };
        events.into_iter().rev().map(line).collect()
    }

    /// The body of every read, now and at these moments.
    pub async fn answers(&self, moments: &[Timestamp]) -> Vec<String> {
        let present = "matrix inventory?include_ignored=true events?limit=1000 hygiene drifts services applications inbox rules \
                       environments targets agents workspace updates acknowledgements";
        let past = moments.iter().flat_map(|at| [format!("matrix?at={at}"), format!("inventory?at={at}")]);
        let mut answers = Vec::new();
        for route in present.split_whitespace().map(str::to_owned).chain(past) {
            let reply = self.fetch(&route).await;
            assert_eq!(reply.status, 200, "{route}: {}", reply.text);
            answers.push(reply.text);
        }
        answers
    }
}

async fn open(scratch: &Scratch, settings: Settings, clock: Clock) -> Arc<App> {
    App::open(
        Database::open(&scratch.location, Upgrade::Migrate).await.unwrap(),
        Settings { ui: goliash::UI, ..settings },
        clock,
    )
    .await
    .unwrap()
}

pub fn lines(matrix: Value) -> Vec<String> {
    let matrix: Matrix = serde_json::from_value(matrix).unwrap();
    let mut lines = Vec::new();
    for line in matrix.services {
        let cells = line.cells.iter().map(|cell| {
            let versions =
                cell.versions.iter().map(|version| format!(" {}x{}", version.label(), version.running));
            let flags = [(cell.stale, "stale"), (cell.from_declared, "from_declared")];
            let marks = cell
                .drifts
                .iter()
                .map(|drift| drift.kind.as_str())
                .chain(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
            cell.environment.clone()
                + &versions.chain(marks.map(|mark| format!(" [{mark}]"))).collect::<String>()
        });
        let app =
            if line.split { format!(" in {}", line.app.as_deref().unwrap_or("-")) } else { String::new() };
        let program = line.component.map(|component| format!("/{component}")).unwrap_or_default();
        lines.push(format!("{}{program}{app}: {}", line.service, cells.collect::<Vec<_>>().join(", ")));
    }
    lines
}
