//! Credentials' pins, with the real server and the real agent.

use std::path::Path;

use super::*;
use crate::upstream::mock::{Mock, Reply as MockReply};

async fn site() -> Mock {
    Mock::start(|_| MockReply::ok("services: {web: {image: 'web:1'}}")).await
}

fn settings(site: &Mock) -> Value {
    json!({"credentials_ref": "git", "compose": {"files": [format!("{}/compose.yaml", site.url())]}})
}

async fn world_reading(site: &Mock, agent: Option<&str>) -> World {
    let world = World::empty(with_secret_key()).await;
    world.set_clock(goliash_host::process::now());
    world.post("environments", json!({"name": "prod"})).await;
    let target = json!({"name": "files", "environment": "prod", "platform": "compose", "agent": agent, "settings": settings(site)});
    world.post("targets", target).await;
    world
}

async fn error(world: &World) -> String {
    text(&world.get("targets/files").await["last_error"]).to_owned()
}

#[tokio::test]
async fn an_agent_that_lost_its_data_folder_takes_its_pins_from_the_server() {
    let (own, other) = (site().await, site().await);
    let world = world_reading(&own, Some("scout")).await;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, world.router.clone()).into_future());
    let run_afresh = async || {
        let folder = tempfile::tempdir().unwrap();
        let program = Path::new(env!("CARGO_BIN_EXE_goliash")).with_file_name("goliash-agent");
        let mut agent = tokio::process::Command::new(program);
        agent.args(["-once", "-server", &url, "-data-dir"]).arg(folder.path()).env_clear();
        agent.env("GOLIASH_OFFLINE", "true").env("GOLIASH_AGENT_TOKEN", &world.agent);
        agent.env("GOLIASH_CREDENTIAL_GIT", "hunter2").output().await.unwrap().status.success()
    };
    assert!(run_afresh().await);

    world.set_clock(goliash_host::process::now());
    world.patch("targets/files", json!({"settings": settings(&other)})).await;
    // An admin can get a token of the agent's, but a pin that is set stays.
    let pins = json!({"GIT": {"first_seen_at": world.now(), "origins": [other.url()]}});
    world
        .as_agent("heartbeat", json!({"sent_at": world.now(), "collectors": [], "credential_pins": pins}))
        .await
        .json();
    assert!(!run_afresh().await);
    assert!(error(&world).await.contains("GOLIASH_HOSTS_FOR_GIT"), "{}", error(&world).await);
    assert_eq!((own.calls().len(), other.calls().len()), (1, 0));
}

#[tokio::test]
async fn the_server_keeps_its_own_pins_through_a_restart() {
    let (own, other) = (site().await, site().await);
    let world = world_reading(&own, None).await;
    let serve = async || {
        let mut command = goliash(&world.scratch, "serve -listen 127.0.0.1:0");
        command.env("GOLIASH_SECRET_KEY", with_secret_key().secret_key.unwrap());
        Server::of(command.env("GOLIASH_CREDENTIAL_GIT", "hunter2").env("GOLIASH_DRAIN", "0s")).await
    };
    let mut first = serve().await;
    eventually(async || own.count(|call| call.header("authorization") == "Bearer hunter2") > 0).await;
    first.terminate().await;
    first.child.wait().await.unwrap();

    world.patch("targets/files", json!({"settings": settings(&other)})).await;
    let _second = serve().await;
    let advice = format!("set GOLIASH_HOSTS_FOR_GIT=\"{} {}\" on the server", own.url(), other.url());
    eventually(async || error(&world).await.contains(&advice)).await;
    assert_eq!(other.calls().len(), 0);
}
