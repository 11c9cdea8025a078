//! Registries, end of life and release notes, through the real router and one stand-in for all that is outside.

mod ancestry;
mod changes;
mod charts;
mod command_line;
mod commits;
mod digests;
mod git_hosts;
mod gitea;
mod lifecycles;
#[allow(dead_code)]
#[path = "../../../../agent/tests/agent/rig/mock.rs"]
pub mod mock;
mod notes;
mod platforms;
mod private;
mod put_offs;
mod releases;
mod shrinking;
mod sidecars;
mod updates;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use goliash_host::Host;
use goliash_server::settings::{CheckSettings, Settings};
use serde_json::{Value, json};

use crate::harness::*;
use mock::{Call, Mock, Reply};

/// Docker Hub, ghcr.io, endoflife.date and GitHub.
struct Internet {
    mock: Mock,
    pages: Arc<Mutex<Pages>>,
}

#[derive(Default)]
struct Pages {
    /// By path: a status and a body.
    fixed: BTreeMap<String, (u16, Value)>,
    /// By tag or digest: the digest's seed, and the seeds of its platforms if it is an index.
    manifests: BTreeMap<String, (u8, Vec<u8>)>,
    /// A path that only this `Authorization` opens.
    locked: Option<(&'static str, &'static str)>,
}

impl Internet {
    async fn start() -> Self {
        let pages = Arc::<Mutex<Pages>>::default();
        let served = Arc::clone(&pages);
        Self { mock: Mock::start(move |call| served.lock().unwrap().answer(call)).await, pages }
    }

    fn variables(&self) -> [(&'static str, String); 4] {
        let url = self.mock.url();
        [
            ("GOLIASH_OFFLINE", "true".to_owned()),
            ("GOLIASH_REGISTRY_MIRRORS", format!("docker.io={url},ghcr.io={url}")),
            ("GOLIASH_EOL_URL", format!("{url}/eol")),
            ("GOLIASH_GITHUB_API_URL", url),
        ]
    }

    async fn world(&self, more: &[(&str, &str)]) -> World {
        let more = more.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
        let host = Host::from_variables(
            self.variables().map(|(name, value)| (name.to_owned(), value)).into_iter().chain(more),
        )
        .unwrap();
        World::with(Settings { checks: CheckSettings::new(host), ..Settings::default() }).await
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.pages.lock().unwrap()
    }

    fn serve(&self, path: &str, status: u16, body: Value) {
        self.pages().fixed.insert(path.to_owned(), (status, body));
    }

    fn publish(&self, name: &str, tags: &str) {
        self.serve(
            &format!("/v2/{name}/tags/list"),
            200,
            json!({"name": name, "tags": tags.split(' ').collect::<Vec<_>>()}),
        );
    }

    fn push(&self, tag: &str, seed: u8, platforms: &[u8]) {
        let manifests = &mut self.pages().manifests;
        manifests
            .extend([tag.to_owned(), digest(seed)].map(|reference| (reference, (seed, platforms.to_vec()))));
        manifests.extend(platforms.iter().map(|platform| (digest(*platform), (*platform, Vec::new()))));
    }

    /// Gives the image with this digest a configuration with these labels. Empty text is none.
    fn label(&self, name: &str, seed: u8, source: &str, revision: &str) {
        let labels =
            json!({"org.opencontainers.image.source": source, "org.opencontainers.image.revision": revision});
        self.serve(
            &format!("/v2/{name}/manifests/{}", digest(seed)),
            200,
            json!({"config": {"digest": digest(seed)}}),
        );
        self.serve(&format!("/v2/{name}/blobs/{}", digest(seed)), 200, json!({"config": {"Labels": labels}}));
    }

    fn calls(&self, part: &str) -> usize {
        self.mock.count(|call| call.path.contains(part))
    }
}

impl Pages {
    fn answer(&self, call: &Call) -> Reply {
        if self
            .locked
            .is_some_and(|(path, key)| call.path.starts_with(path) && call.header("authorization") != key)
        {
            return Reply::status(401, "");
        }
        if let Some((status, body)) = self.fixed.get(&call.path) {
            return Reply::status(*status, body);
        }
        let manifest =
            call.path.split_once("/manifests/").and_then(|(_, reference)| self.manifests.get(reference));
        let Some((seed, platforms)) = manifest else { return Reply::status(404, "<html>") };
        let kind = if platforms.is_empty() { "manifest" } else { "index" };
        let platforms: Vec<Value> = platforms.iter().map(|seed| json!({"digest": digest(*seed)})).collect();
        Reply::ok(json!({"manifests": platforms}))
            .header("docker-content-digest", &digest(*seed))
            .header("content-type", &format!("application/vnd.oci.image.{kind}.v1+json"))
    }
}

/// A workload of the service `name`, with any image.
fn running(name: &str, image: &str) -> Built {
    workload(name, image, 1).label("goliash.service", name)
}

/// What the leader does with what is due.
async fn lead(world: &World) {
    goliash_server::checks::tick(&world.app).await.unwrap();
    world.tick().await;
}

async fn check(world: &World) -> Vec<String> {
    let checked = world.post("check", json!({})).await;
    world.tick().await;
    let line = |one: &Value| {
        format!("{} {} {}", text(&one["repository"]), text(&one["status"]), text(&one["checked_by"][0]))
    };
    checked.as_array().unwrap().iter().map(line).collect()
}

/// A line each, such as `api 1.1.0 behind`.
async fn standings(world: &World) -> Vec<String> {
    let line = |line: &Value| {
        format!("{} {} {}", text(&line["service"]), text(&line["latest"]), text(&line["state"]))
    };
    world.get("matrix").await["services"].as_array().unwrap().iter().map(line).collect()
}

async fn drifts(world: &World) -> Vec<String> {
    world.rows("drifts", "service environment kind detail/running detail/other").await
}

async fn set_policy(world: &World, service: &str, policy: Value) -> Value {
    world.patch(&format!("services/{service}"), json!({"version_policy": policy})).await
}

/// These fields of each entry of the grouped Updates.
async fn changes(world: &World, fields: &str) -> Vec<String> {
    world.rows("updates?group=change", fields).await
}

fn cycles(internet: &Internet, product: &str, releases: Value) {
    internet.serve(&format!("/eol/products/{product}"), 200, json!({"result": {"releases": releases}}));
}

/// A service of a team, which is up to date, with a sidecar from `acme/proxy`.
fn proxied(internet: &Internet, name: &str, team: &str, tag: &str) -> Built {
    internet.publish(&format!("acme/{name}"), "1.0.0");
    service(name, "1.0.0", 1).label("team", team).with("proxy", &format!("acme/proxy:{tag}"), 1)
}

/// Ends the cycle 1.11 of `acme/proxy`.
fn end_proxy(internet: &Internet) {
    let index = json!([{"identifier": "pkg:docker/acme/proxy", "product": {"name": "proxy"}}]);
    internet.serve("/eol/identifiers/purl", 200, json!({"result": index}));
    cycles(
        internet,
        "proxy",
        json!([{"name": "1.11", "eolFrom": "2026-01-31"}, {"name": "1.15", "isEol": false}]),
    );
}
