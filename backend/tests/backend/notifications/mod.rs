//! Notifications, to real HTTP and SMTP servers on loopback.

mod channels;
mod clocks;
mod command_line;
mod formats;
mod mail;
mod outbox;
mod owners;
mod resending;
mod restores;
mod rollouts;
mod rules;
mod vulnerabilities;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use goliash_host::Host;
use goliash_server::settings::{Settings, SmtpSettings};
use serde_json::{Value, json};

use crate::harness::*;
use crate::upstream::mock::{Call, Mock, Reply};

const KEY: &str = "a key for the tests and for nothing else";
/// A name that tries to be a mention, a link, markup and a mail header.
const HOSTILE: &str = "<!channel> @here `[x](https://a.test)` www.b.test\r\nBcc: c@d.test";

/// Names are those after `GOLIASH_`.
fn settings(variables: &[(&str, &str)]) -> anyhow::Result<Settings> {
    let all: BTreeMap<&str, &str> = variables.iter().copied().collect();
    let host = Host::from_variables(all.iter().map(|(name, value)| (format!("GOLIASH_{name}"), value)))?;
    let setting = |name: &str| Ok(all.get(name).map(|value| (*value).to_owned()));
    let (secret_key, smtp) = (setting("SECRET_KEY")?, SmtpSettings::read(setting)?);
    Ok(Settings {
        host,
        secret_key,
        smtp,
        public_url: Some("https://goliash.test".to_owned()),
        ..Settings::default()
    })
}

/// Its targets have reported once, so whatever appears next is an event.
async fn world_with(variables: &[(&str, &str)]) -> World {
    let world = World::with(settings(variables).unwrap()).await;
    for target in ["dev", "staging", "prod"] {
        world.report(target, &[]).await;
    }
    world
}

async fn world() -> World {
    world_with(&[("SECRET_KEY", KEY)]).await
}

/// What the leader does.
async fn deliver(world: &World) {
    goliash_server::notify::tick(&world.app).await.unwrap();
}

async fn deploy(world: &World, tag: &str) {
    world.report("prod", &[service("api", tag, 1)]).await;
    deliver(world).await;
}

/// Lets the leader work after each of `count` waits.
async fn pass(world: &World, count: usize, wait: &str) {
    for _ in 0..count {
        world.wait(wait);
        deliver(world).await;
    }
}

async fn token(world: &World, role: &str) -> String {
    text(&world.post("tokens", json!({"name": role, "role": role})).await["token"]).to_owned()
}

/// The reason that a member is given for the newest delivery.
async fn cause(world: &World, member: &str) -> String {
    let seen = world.call_as(member, "GET", "/api/v1/notification-deliveries", Value::Null).await.json();
    text(&seen[0]["error"]).to_owned()
}

async fn deliveries(world: &World) -> Vec<String> {
    world.rows("notification-deliveries", "channel status attempts").await
}

/// Stands in for any HTTP service, with a path per channel.
struct Receiver {
    mock: Mock,
    /// What it answers, where 0 is never.
    status: Arc<AtomicU16>,
}

impl Receiver {
    async fn start() -> Self {
        let status = Arc::new(AtomicU16::new(200));
        let answer = Arc::clone(&status);
        let mock = Mock::start(move |call| match answer.load(Ordering::SeqCst) {
            0 => Reply::never(),
            302 => Reply::status(302, "").header("location", "/elsewhere"),
            410 => Reply::status(410, "channel_is_archived"),
            429 => Reply::status(429, "").header("retry-after", "90"),
            status => Reply::status(status, format!("you called {}", call.path)),
        });
        Self { mock: mock.await, status }
    }

    /// One that answers as `script` says.
    async fn scripted(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        Self { mock: Mock::start(script).await, status: Arc::default() }
    }

    fn answer(&self, status: u16) {
        self.status.store(status, Ordering::SeqCst);
    }

    fn url(&self, name: &str) -> String {
        format!("{}/{name}", self.mock.url())
    }

    /// Adds a channel and a rule for it.
    async fn subscribe(&self, world: &World, name: &str, kind: &str, mut rule: Value) {
        world.post("channels", json!({"name": name, "type": kind, "url": self.url(name)})).await;
        rule["channel"] = name.into();
        world.post("notification-rules", rule).await;
    }

    fn calls(&self, name: &str) -> Vec<Call> {
        self.mock.calls().into_iter().filter(|call| call.path[1..] == *name).collect()
    }

    /// A webhook's messages, each as these fields of its items, with commas between the items.
    fn heard(&self, name: &str, fields: &str) -> Vec<String> {
        let item =
            |item: &Value| fields.split(' ').map(|field| text(&item[field])).collect::<Vec<_>>().join(" ");
        let message = |call: &Call| {
            call.json()["items"].as_array().unwrap().iter().map(item).collect::<Vec<_>>().join(", ")
        };
        self.calls(name).iter().map(message).collect()
    }
}

fn is_signed_with(call: &Call, secret: &str) -> bool {
    let signed = [call.header("x-goliash-timestamp").as_bytes(), b".", &call.body].concat();
    let signature = hex::decode(call.header("x-goliash-signature").strip_prefix("sha256=").unwrap()).unwrap();
    let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, secret.as_bytes());
    ring::hmac::verify(&key, &signed, &signature).is_ok()
}
