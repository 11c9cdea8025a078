//! The server's side of the agent protocol.

use std::sync::{Arc, Mutex, MutexGuard};

use flate2::read::GzDecoder;
use goliash_shared::protocol::{CollectorStatus, Heartbeat, Snapshot};
use serde_json::{Value, json};

use super::{Call, Mock, Reply};

pub const TOKEN: &str = "glsh_agent_0123456789";

type Fault = Box<dyn Fn(&Call, Option<&Snapshot>) -> Option<Reply> + Send>;

pub struct Server {
    pub mock: Mock,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub targets: Vec<Value>,
    pub snapshots: Vec<Snapshot>,
    pub heartbeats: Vec<Heartbeat>,
    pub fault: Option<Fault>,
}

/// A target whose id is its name.
pub fn target(name: &str, platform: &str, settings: Value) -> Value {
    json!({"id": name, "name": name, "platform": platform, "poll_interval_seconds": 300, platform: settings})
}

impl Server {
    pub async fn start(targets: Vec<Value>) -> Self {
        Self::on(tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), targets)
    }

    pub fn on(
        listener: impl axum::serve::Listener<Addr = std::net::SocketAddr>,
        targets: Vec<Value>,
    ) -> Self {
        let state = Arc::new(Mutex::new(State { targets, ..State::default() }));
        let shared = Arc::clone(&state);
        Self { mock: Mock::on(listener, move |call| shared.lock().unwrap().answer(call)), state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Lets `fault` answer in the server's place whenever it wants to.
    pub fn fail(&self, fault: impl Fn(&Call, Option<&Snapshot>) -> Option<Reply> + Send + 'static) {
        self.state().fault = Some(Box::new(fault));
    }

    pub fn snapshots_of(&self, target: &str) -> Vec<Snapshot> {
        self.state().snapshots.iter().filter(|snapshot| snapshot.target_id == target).cloned().collect()
    }

    /// According to the last heartbeat.
    pub fn status_of(&self, target: &str) -> Option<CollectorStatus> {
        self.state().heartbeats.last()?.collectors.iter().find(|status| status.target_id == target).cloned()
    }

    pub fn problem(status: u16, detail: &str) -> Reply {
        Reply::status(status, json!({"status": status, "title": "Refused", "detail": detail}))
    }
}

impl State {
    fn answer(&mut self, call: &Call) -> Reply {
        let snapshot: Option<Snapshot> = (call.path == "/agent/v1/snapshot")
            .then(|| serde_json::from_reader(GzDecoder::new(&call.body[..])).unwrap());
        if let Some(reply) = self.fault.as_ref().and_then(|fault| fault(call, snapshot.as_ref())) {
            return reply;
        }
        if call.header("authorization") != format!("Bearer {TOKEN}") {
            return Server::problem(401, &format!("{} is not a token", call.header("authorization")));
        }
        let config = json!({"targets": self.targets, "heartbeat_interval_seconds": 1, "later_field": 1});
        let etag = format!("\"{}\"", config.to_string().len());
        match (call.path.as_str(), snapshot) {
            (_, Some(snapshot)) => {
                let receipt = json!({"snapshot_id": snapshot.snapshot_id, "status": "accepted"});
                self.snapshots.push(snapshot);
                Reply::status(202, receipt)
            }
            ("/agent/v1/register", _) => {
                let now = goliash_host::process::now();
                Reply::ok(json!({"agent_id": "a", "workspace_id": "w", "server_time": now}))
            }
            ("/agent/v1/config", _) if call.header("if-none-match") == etag => Reply::status(304, ""),
            ("/agent/v1/config", _) => Reply::ok(config).header("etag", &etag),
            ("/agent/v1/heartbeat", _) => {
                self.heartbeats.push(serde_json::from_slice(&call.body).unwrap());
                Reply::ok(json!({"config_etag": etag}))
            }
            _ => Reply::status(404, ""),
        }
    }
}
