//! Where Compose files may come from.

use std::os::unix::fs::symlink;

use goliash_agent::Supervisor;
use goliash_host::Host;
use serde_json::{Value, json};

use crate::compose::with_files;
use crate::rig::{Agent, Mock, Reply, SECRET, assert_says, target};

const WEB: &str = "services: {web: {image: 'web:1'}}";

fn files(files: &[&str]) -> Value {
    target("t", "compose", json!({"files": files, "project": "p"}))
}

fn with_token(mut target: Value) -> Value {
    target["credentials_ref"] = json!("git");
    target
}

#[tokio::test]
async fn no_path_leaves_the_allowed_folders() {
    let private = format!("services: {{private: {{image: {SECRET}}}}}");
    let agent = with_files(&[
        ("compose.yaml", WEB),
        ("include.yaml", "include: [../private.yaml]"),
        ("extends.yaml", "services: {a: {extends: {file: link.yaml, service: private}}}"),
        ("env-file.yaml", "include: [{path: env/compose.yaml, env_file: ../private.env}]"),
        ("env/compose.yaml", "services: {a: {image: $IMAGE}}"),
    ]);
    let agent = agent.file("private.yaml", &private).file("stacks-private/compose.yaml", &private);
    let agent = agent.file("private.env", format!("IMAGE={SECRET}"));
    for (original, link) in [
        ("private.yaml", "link.yaml"),
        ("", "up"),
        ("private.env", "env/.env"),
        ("stacks/compose.yaml", "inner.yaml"),
    ] {
        symlink(agent.path(original), agent.path("stacks").join(link)).unwrap();
    }
    let absolute = |name: &str| agent.path(name).display().to_string();
    for path in [
        "../private.yaml",
        "../absent.yaml",
        "link.yaml",
        "up/private.yaml",
        "env/compose.yaml",
        &absolute("private.yaml"),
        &absolute("stacks-private/compose.yaml"),
        &format!("file://{}", absolute("private.yaml")),
    ] {
        agent.collect(files(&[path])).await.failed(&["GOLIASH_COMPOSE_DIRS"]);
    }
    for path in ["include.yaml", "extends.yaml", "env-file.yaml"] {
        assert_eq!(agent.collect(files(&[path])).await.incomplete(&["GOLIASH_COMPOSE_DIRS"]), [""; 0]);
    }
    for path in ["inner.yaml", "env/../compose.yaml", &absolute("stacks/compose.yaml")] {
        assert_eq!(agent.collect(files(&[path])).await.whole(), ["compose_service/p/web: web=web:1 x0"]);
    }
    agent.collect(files(&["compose.yaml", "absent.yaml"])).await.failed(&["absent.yaml", "No such file"]);
    let allowed_before = files(&[&absolute("stacks/compose.yaml")]);
    agent.env("GOLIASH_COMPOSE_DIRS", "").collect(allowed_before).await.failed(&["GOLIASH_COMPOSE_DIRS"]);
}

#[tokio::test]
async fn the_server_reads_no_local_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("compose.yaml"), WEB).unwrap();
    let host = Host::from_variables([("GOLIASH_COMPOSE_DIRS", folder.path().to_str().unwrap())]).unwrap();
    let (snapshots, _collected) = tokio::sync::mpsc::channel(1);
    let mut supervisor = Supervisor::new(host, snapshots);
    let target = files(&[folder.path().join("compose.yaml").to_str().unwrap()]);
    supervisor.apply(vec![serde_json::from_value(target).unwrap()]);
    supervisor.status_changed().await;
    assert_says(supervisor.statuses()[0].last_error.as_ref().unwrap(), &["only an agent reads local files"]);
}

#[tokio::test]
async fn a_url_gets_the_token_and_its_includes_stay_on_its_site() {
    let elsewhere = Mock::start(|_| Reply::ok(WEB)).await;
    let other = elsewhere.url();
    let site = Mock::start(move |call| match call.path.as_str() {
        _ if call.header("authorization") != format!("Bearer {SECRET}") => Reply::status(401, ""),
        _ if call.repeats == 0 => Reply::status(429, ""),
        "/main/compose.yaml" => {
            Reply::ok(format!("include: [../web.yaml, '{other}/x.yaml', 'file:///x.yaml']"))
        }
        "/web.yaml" => Reply::ok(WEB),
        "/moved" => Reply::status(302, "").header("location", "/web.yaml"),
        _ => Reply::status(302, "").header("location", &other),
    })
    .await;
    let agent = Agent::new().env("GOLIASH_CREDENTIAL_GIT", SECRET);
    let at = |path: &str| files(&[&format!("{}{path}", site.url())]);
    let lines = agent.collect(with_token(at("/main/compose.yaml"))).await.incomplete(&["same site"]);
    assert_eq!(lines, ["compose_service/p/web: web=web:1 x0"]);
    assert_eq!(agent.collect(with_token(at("/moved"))).await.whole(), lines);
    agent.collect(with_token(at("/away"))).await.failed(&["302"]);
    agent.collect(at("/web.yaml")).await.failed(&["401", "credentials_ref"]);
    assert_eq!(elsewhere.calls().len(), 0);
    site.assert_only_read();
}

#[tokio::test]
async fn a_secret_in_an_address_stays_out_of_errors() {
    let site = Mock::start(|call| match call.path.as_str() {
        "/large" => Reply::ok("#".repeat((5 << 20) + 1)),
        _ => Reply::status(404, call.query("token")),
    })
    .await;
    for (path, cause) in [("absent", "404"), ("large", "larger than 5 MiB")] {
        let url = format!("http://me:{SECRET}@{}/{path}?token={SECRET}", site.address);
        Agent::new().collect(files(&[&url])).await.failed(&[path, cause]);
    }
}
