//! Secrets and mail addresses stay out of the log, the tables and viewers' sight.

mod released;
mod reports;
mod targets;

use serde_json::{Value, json};

use crate::harness::*;

/// Every planted secret holds this, in some letter case.
const CANARY: &str = "zq7x";
const PATH_TOKEN: &str = "a8Kq2ZQ7XLm4Pw7Rt";

async fn keyed_world() -> World {
    World::with(with_secret_key()).await
}

async fn add_compose(world: &World, compose: Value) -> Reply {
    let settings = json!({"compose": compose});
    let target = json!({"name": "files", "environment": "prod", "platform": "compose", "agent": "scout", "settings": settings});
    world.call("POST", "targets", target).await
}

/// The settings that the agent is given for `files`, or null.
async fn handed_out(world: &World) -> Value {
    let config = world.call_as(&world.agent, "GET", "/agent/v1/config", Value::Null).await.json();
    let files = config["targets"].as_array().unwrap().iter().find(|target| target["name"] == "files");
    files.map_or(Value::Null, |target| target["compose"].clone())
}

/// A Compose service as an agent reports it from a file in the folder [`PATH_TOKEN`].
fn declared(name: &str) -> Built {
    let project = PATH_TOKEN.to_lowercase();
    service(name, "1", 0)
        .set("kind", "compose_service")
        .set("id", format!("compose_service/{project}/{name}"))
        .set("namespace", &project)
        .label("com.docker.compose.project", &project)
}

#[track_caller]
fn assert_clean(place: &str, bytes: impl AsRef<[u8]>) {
    let text = String::from_utf8_lossy(bytes.as_ref()).to_lowercase();
    if let Some(at) = text.find(CANARY) {
        panic!(
            "{place} holds {:?}",
            &text[text.floor_char_boundary(at.saturating_sub(60))..at + CANARY.len()]
        );
    }
}

async fn assert_no_answer_has_one(world: &World) {
    assert_clean("an answer", world.answers(&[world.now()]).await.concat());
    for route in ["audit", "log/export", "inventory?format=csv", "targets/prod/workloads"] {
        let reply = world.fetch(route).await;
        assert_eq!(reply.status, 200, "{route}");
        assert_clean(route, reply.text);
    }
    assert_clean("the metrics", world.call_as(&world.admin, "GET", "/metrics", Value::Null).await.text);
}

/// A backup holds every table, the log among them.
async fn assert_no_table_has_one(world: &World) {
    let backup = world.call("POST", "backup", Value::Null).await;
    assert!(backup.text.starts_with("SQLite format 3") && backup.text.contains("scout"));
    assert_clean("the backup", backup.text);
}

#[tokio::test]
async fn a_connection_string_makes_no_file_and_is_not_repeated() {
    let scratch = Scratch::new().await;
    for location in [
        "host=db user=ci password=zq7x dbname=goliash",
        " Password = 'zq7x://' host=db",
        "Server=db;Uid=ci;Pwd=zq7x",
        "postgres:/ci:zq7x@db",
        "\"postgres://ci:zq7x@db\"",
        "jdbc:postgresql://db?password=zq7x",
        "sqlite://ci:zq7x@db",
        "ci:zq7x@db",
        "u:zq7x@db:1",
        "mysql://ci:zq7x@db",
    ] {
        for command in ["env list", "log verify", "serve -listen 127.0.0.1:0"] {
            let error = fail(goliash(&scratch, command).args(["-database", location])).await;
            assert!(error.contains("postgres://"), "{error}");
            assert_clean("the error", error);
        }
    }
    assert_eq!(std::fs::read_dir(scratch.folder.path()).unwrap().count(), 0);
    for file in ["env=prod.db", "me@laptop.db"] {
        succeed(goliash(&scratch, "env list").args(["-database", file])).await;
    }
}
