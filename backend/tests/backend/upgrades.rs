//! What each released format stored and said still opens, and means the same.
//!
//! `golden/formats/N` is recorded once, before format N is released, and never edited.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use flate2::read::GzDecoder;
use goliash_core::estate::FOLD_VERSION;
use goliash_shared::time::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::harness::*;
use crate::rebuild::eventful;
use crate::upstream::mock::{Mock, Reply as MockReply};

const FORMATS: u32 = 2;
const EMAIL: &str = "member@example.com";
const PASSWORD: &str = "correct horse battery";
const READS: &str = "matrix inventory?include_ignored=true events?limit=1000 hygiene drifts services applications inbox \
    rules environments targets agents acknowledgements users tokens display-links channels notification-rules audit log/verify";

#[derive(Serialize, Deserialize)]
struct Recording {
    at: Timestamp,
    admin: String,
    agent: String,
    /// By route, from the database as it was saved.
    answers: BTreeMap<String, Value>,
    /// What the real agent then said, and the matrix after it.
    exchange: Vec<Call>,
    matrix: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Call {
    method: String,
    path: String,
    headers: BTreeMap<String, String>,
    /// In hexadecimal, as it was sent.
    body: String,
    status: u16,
    answer: Value,
}

fn folder(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/backend/golden/formats/{format}"))
}

/// A folder with the format's database in it. On SQLite, that is the scratch database itself.
async fn unpack(format: u32) -> Scratch {
    let (scratch, mut database) = (Scratch::new().await, Vec::new());
    let packed = std::fs::read(folder(format).join("database.gz")).unwrap();
    GzDecoder::new(&packed[..]).read_to_end(&mut database).unwrap();
    std::fs::write(scratch.folder.path().join("goliash.db"), database).unwrap();
    scratch
}

async fn open(format: u32) -> (World, Recording) {
    let recording = std::fs::read(folder(format).join("recording.json")).unwrap();
    let (recording, scratch): (Recording, _) =
        (serde_json::from_slice(&recording).unwrap(), unpack(format).await);
    if scratch.is_postgres() {
        succeed(&mut goliash(&scratch, "restore -from goliash.db")).await;
    }
    let world = World::on(scratch, with_secret_key(), &recording.admin, &recording.agent).await;
    world.set_clock(recording.at);
    (world, recording)
}

async fn started_from_a_checkpoint(world: &World) -> bool {
    world.app.store.tail() < world.position().await
}

/// An answer may gain fields, the history may gain types of event, and an audit entry's detail may gain words. Nothing else changes.
#[track_caller]
fn assert_keeps(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => {
            for (key, old) in old {
                let new = new.get(key).unwrap_or_else(|| panic!("{path} has lost {key}"));
                assert_keeps(old, new, &format!("{path}.{key}"));
            }
        }
        (Value::Array(old), Value::Array(new)) if path.starts_with("events") => {
            let had_its_type = |event: &&Value| old.iter().any(|own| own["type"] == event["type"]);
            let new: Vec<&Value> = new.iter().filter(had_its_type).collect();
            assert_eq!(old.len(), new.len(), "{path}");
            old.iter().zip(new).for_each(|(old, new)| assert_keeps(old, new, "an event"));
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_keeps(old, new, &format!("{path}[]")));
        }
        (_, Value::String(new)) if path == "audit[].detail" => {
            assert!(new.contains(old.as_str().unwrap_or_default()), "{new:?} has lost {old}");
        }
        _ => assert_eq!(old, new, "{path}"),
    }
}

#[tokio::test]
async fn a_database_of_every_format_gives_its_answers_from_its_log_and_from_a_checkpoint() {
    for format in 1..=FORMATS {
        let (world, recording) = open(format).await;
        let query = sqlx::query_scalar::<_, Option<i64>>("SELECT MAX(fold_version) FROM checkpoints");
        let recorded_fold = query.fetch_one(&world.app.store.database.pool).await.unwrap();
        // The recorded checkpoint is read only while the fold is the one that wrote it.
        assert_eq!(started_from_a_checkpoint(&world).await, recorded_fold == Some(FOLD_VERSION));

        world.sql("DELETE FROM checkpoints").await.unwrap();
        let from_log = world.another_server().await;
        assert!(!started_from_a_checkpoint(&from_log).await);
        from_log.app.store.save_checkpoint().await.unwrap();
        let from_checkpoint = world.another_server().await;
        assert!(started_from_a_checkpoint(&from_checkpoint).await);

        for server in [&world, &from_log, &from_checkpoint] {
            assert!(server.app.store.rebuild(true, |_, _| ()).await.unwrap().identical);
            for (route, answer) in &recording.answers {
                assert_keeps(answer, &server.get(route).await, route);
            }
        }
        let login = json!({"email": EMAIL, "password": PASSWORD});
        assert_eq!(world.call_as("", "POST", "/auth/login", login).await.json()["role"], "member");
        // Nothing listens there, and finding that out takes the channel's encrypted address.
        let test = world.call("POST", "channels/hook/test", json!({})).await;
        assert!(test.text.contains("cannot reach 127.0.0.1:1"), "{}", test.text);
    }
}

#[tokio::test]
async fn a_command_reads_an_old_database_and_leaves_the_upgrade_to_a_server_or_to_try() {
    let scratch = unpack(1).await;
    let command = |arguments: &str| {
        let mut command = goliash(&scratch, arguments);
        command.env("GOLIASH_DATABASE_URL", "goliash.db");
        command
    };
    assert!(succeed(&mut command("log verify")).await.starts_with("The log is whole"));
    assert!(succeed(&mut command("channel list")).await.contains("hook"));
    assert!(succeed(&mut command("token list")).await.contains("tests"));
    assert!(succeed(&mut command("user list")).await.contains(EMAIL));
    assert!(fail(&mut command("env create -name new")).await.contains("run `goliash serve` once"));

    // `try` opens no database unless it finds something to collect from.
    let docker = Mock::start(|call| match call.path.ends_with("/json") {
        true => MockReply::ok(json!([])),
        false => MockReply::ok(json!({"ApiVersion": "1.47"})),
    });
    let docker = docker.await;
    let server = Server::of(
        command("try -listen 127.0.0.1:0")
            .env("DOCKER_HOST", docker.url().replace("http", "tcp"))
            .stdout(std::process::Stdio::null()),
    )
    .await;
    assert!(server.log.contains("Collecting from Docker"), "{}", server.log);
    succeed(&mut command("env create -name new")).await;
}

#[tokio::test]
async fn an_agent_of_every_format_is_understood_and_answered_as_before() {
    for format in 1..=FORMATS {
        let (world, recording) = open(format).await;
        assert_ne!(world.matrix().await, recording.matrix);
        for call in recording.exchange {
            let request = Request::builder().method(&*call.method).uri(&call.path);
            let request =
                call.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
            let reply = world.send(request.body(hex::decode(call.body).unwrap().into()).unwrap()).await;
            assert_eq!(reply.status, call.status, "{}: {}", call.path, reply.text);
            assert_keeps(&call.answer, &opaque_tags(reply.json()), &call.path);
        }
        assert_eq!(world.matrix().await, recording.matrix);
    }
}

/// A tag changes when the configuration gains a field, and agents only compare it.
fn opaque_tags(mut answer: Value) -> Value {
    if let Some(tag) = answer.get_mut("config_etag") {
        *tag = tag.is_string().into();
    }
    answer
}

#[tokio::test]
#[ignore = "it records a new format: raise FORMATS, build both binaries, and run it with --ignored"]
async fn record_the_newest_format() {
    let world = World::with(with_secret_key()).await;
    let moments = eventful(&world).await;
    let at = Timestamp::from_seconds(goliash_host::process::now().seconds());
    world.set_clock(at);
    let file = world.scratch.folder.path().join("compose.yaml");
    let agent = fill_tables(&world, &file).await;
    world.app.store.save_checkpoint().await.unwrap();
    world.patch("services/api", json!({"owner": "after the checkpoint"})).await;
    let past = moments.iter().flat_map(|at| [format!("matrix?at={at}"), format!("inventory?at={at}")]);
    let mut answers = BTreeMap::new();
    for route in READS.split_whitespace().map(str::to_owned).chain(past) {
        answers.insert(route.clone(), world.get(&route).await);
    }
    succeed(&mut goliash(&world.scratch, "backup -out saved")).await;
    let database = std::fs::read(world.scratch.folder.path().join("saved/goliash.db")).unwrap();

    std::fs::write(
        &file,
        "services: {api: {image: 'ghcr.io/acme/api:${TAG}', labels: {goliash.service: api}}}",
    )
    .unwrap();
    let exchange = overhear_agent(&world, &agent).await;
    let (admin, matrix) = (world.admin.clone(), world.matrix().await);
    let recording = Recording { at, admin, agent, answers, exchange, matrix };
    std::fs::create_dir(folder(FORMATS)).expect("a recorded format is never recorded again");
    std::fs::write(folder(FORMATS).join("database.gz"), gzip(&database)).unwrap();
    std::fs::write(folder(FORMATS).join("recording.json"), json!(recording).to_string() + "\n").unwrap();
}

/// Puts something in each kind of ordinary table. Gives the token of an agent that reads `file`.
async fn fill_tables(world: &World, file: &Path) -> String {
    let invited = world.post("users", json!({"email": EMAIL, "role": "member"})).await;
    let acceptance = json!({"token": crate::access::link_token(&invited), "password": PASSWORD});
    world.call_as("", "POST", "/auth/invitation", acceptance).await.json();
    world.post("display-links", json!({"name": "wall"})).await;
    world
        .post("channels", json!({"name": "hook", "type": "webhook", "url": "http://127.0.0.1:1/hook"}))
        .await;
    world.post("notification-rules", json!({"channel": "hook"})).await;
    let agent = world.post("agents", json!({"name": "reader"})).await;
    let settings = json!({"compose": {"files": [file], "project": "shop", "variables": {"TAG": "1.3.0"}}});
    let target = json!({"name": "files", "environment": "prod", "platform": "compose", "agent": "reader", "settings": settings});
    world.post("targets", target).await;
    text(&agent["token"]).to_owned()
}

async fn overhear_agent(world: &World, token: &str) -> Vec<Call> {
    let calls = Arc::new(Mutex::new(Vec::new()));
    let (router, heard) = (world.router.clone(), Arc::clone(&calls));
    let relay = async move |request: Request| {
        let (parts, body) = request.into_parts();
        let body = to_bytes(body, usize::MAX).await.unwrap();
        let request = Request::from_parts(parts.clone(), Body::from(body.clone()));
        let (head, answer) = router.oneshot(request).await.unwrap().into_parts();
        let answer = to_bytes(answer, usize::MAX).await.unwrap();
        let headers =
            parts.headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().to_owned()));
        heard.lock().push(Call {
            method: parts.method.to_string(),
            path: parts.uri.to_string(),
            headers: headers.collect(),
            body: hex::encode(body),
            status: head.status.as_u16(),
            answer: opaque_tags(serde_json::from_slice(&answer).unwrap_or_default()),
        });
        (head, answer)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(relay)).into_future());

    let folder = world.scratch.folder.path();
    let program = Path::new(env!("CARGO_BIN_EXE_goliash")).with_file_name("goliash-agent");
    let mut agent = tokio::process::Command::new(program);
    agent.args(["-once", "-server", &url, "-data-dir"]).arg(folder.join("agent")).env_clear();
    succeed(
        agent
            .env("GOLIASH_OFFLINE", "true")
            .env("GOLIASH_AGENT_TOKEN", token)
            .env("GOLIASH_COMPOSE_DIRS", folder),
    )
    .await;
    std::mem::take(&mut calls.lock())
}
