//! The real binary under faults and floods. `scripts/test faults` runs these at length.

mod crashes;
mod floods;
mod memory;
mod outages;
mod pooler;
mod servers;

use goliash_shared::time::Timestamp;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::harness::*;

fn http() -> Client {
    goliash_host::Host::default().http_client().unwrap()
}

/// A world's tokens and `prod` target, for calling a server over the network.
#[derive(Clone)]
struct Caller {
    http: Client,
    url: String,
    admin: String,
    agent: String,
    target: Value,
}

impl Caller {
    async fn new(world: &World, server: &Server, target: &str) -> Self {
        let target = world.get(&format!("targets/{target}")).await["id"].take();
        Self {
            http: http(),
            url: server.url.clone(),
            admin: world.admin.clone(),
            agent: world.agent.clone(),
            target,
        }
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.http.get(format!("{}{path}", self.url)).bearer_auth(&self.admin)
    }

    fn post_snapshot(&self) -> RequestBuilder {
        self.http.post(format!("{}/agent/v1/snapshot", self.url)).bearer_auth(&self.agent)
    }

    fn snapshot(&self, at: Timestamp, workloads: &[Built]) -> RequestBuilder {
        let id = uuid::Uuid::now_v7();
        self.post_snapshot().json(&json!({"snapshot_id": id, "target_id": self.target, "collected_at": at, "complete": true, "workloads": workloads}))
    }

    /// Reports `api` at this tag now, and gives the status.
    async fn deploy(&self, tag: &str) -> u16 {
        self.snapshot(goliash_host::process::now(), &[service("api", tag, 1)])
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    }

    /// The tag of the first container, or the status of the refusal.
    async fn running(&self) -> Result<String, u16> {
        let response = self.get("/api/v1/inventory?limit=1").send().await.unwrap();
        match response.status().as_u16() {
            200 => Ok(text(&response.json::<Value>().await.unwrap()[0]["tag"]).to_owned()),
            status => Err(status),
        }
    }
}
